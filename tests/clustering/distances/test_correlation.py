import numpy as np
import pytest
from scipy.spatial.distance import pdist, squareform
from tslearn.metrics import cdist_dtw

from clustering import pairwise


@pytest.mark.parametrize("metric", ["euclidean", "correlation"])
@pytest.mark.parametrize("channels, offset", [(1, 0), (4, 5e6)])
def test_lock_step_distances_equal_scipys(metric, channels, offset):
    series = np.random.default_rng(0).normal(size=(600, 30, channels)) + offset
    series[1] = series[0] + 1e-4
    expected = squareform(pdist(series.reshape(600, -1), metric))
    np.testing.assert_allclose(pairwise(series, metric), expected, rtol=1e-4, atol=1e-7)


@pytest.mark.parametrize("channels", [1, 3])
def test_cross_correlation_equals_numpys(channels):
    random = np.random.default_rng(1)
    series = [random.normal(0.3, 1, (n, channels)) for n in [1, 2, *random.integers(3, 60, 140)]]

    def compute_reference(a, b):
        shifts = sum(np.correlate(a[:, c], b[:, c], "full") for c in range(channels))
        return 1 - shifts.max() / np.linalg.norm(a) / np.linalg.norm(b)

    expected = [[compute_reference(a, b) for b in series] for a in series]
    np.testing.assert_allclose(pairwise(series, "sbd"), expected, atol=1e-6)


def test_flat_series_are_alike_and_unlike_any_other():
    assert pairwise([[3.3] * 7, [0.1] * 7, range(7)], "correlation")[0].tolist() == [0, 0, 1]
    assert pairwise([[0, 0], [0], [1, 2]], "sbd")[0].tolist() == [0, 0, 1]


def test_lock_step_needs_one_length():
    with pytest.raises(ValueError, match="2 to 3 points"):
        pairwise([[1, 2], [1, 2, 3]], "euclidean")


def test_dtw_on_many_channels_equals_tslearns():
    series = np.random.default_rng(2).normal(size=(11, 70, 25)).cumsum(axis=1)
    np.testing.assert_allclose(pairwise(series), cdist_dtw(series), rtol=1e-4)
