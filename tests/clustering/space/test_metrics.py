import numpy as np
import pytest
from sklearn.metrics import silhouette_samples

from clustering.space.metrics import (
    compute_agreement,
    compute_cluster_sums,
    compute_mean_silhouette,
    compute_silhouettes,
)
from tests.builders import create_point_space, draw_blobs

pytestmark = pytest.mark.quick


def per_item(space, labels):
    labels = np.array(labels)
    return compute_silhouettes(compute_cluster_sums(space.matrix, labels), labels)


@pytest.mark.parametrize("seed", range(3))
def test_silhouettes_equal_scikit_learns(seed):
    points = draw_blobs(seed, count=50)
    labels = np.r_[np.random.default_rng(seed).integers(4, size=49), 4]
    expected = silhouette_samples(points, labels)
    np.testing.assert_allclose(per_item(create_point_space(points), labels), expected, atol=1e-5)


def test_noise_is_left_out_of_the_silhouette():
    values = per_item(create_point_space([0, 1, 10, 11, 50, 90]), [0, 0, 1, 1, -1, -1])
    assert compute_mean_silhouette(values) == pytest.approx(0.900, abs=5e-4)
    assert np.isnan(values[4:]).all()


def test_one_cluster_has_no_silhouette():
    assert np.isnan(compute_mean_silhouette(per_item(create_point_space([0, 1, 9]), [0, 0, -1])))


def test_agreement_on_paper():
    # Of the 6 pairs: 1 together in both, 2 together in the labels, 1 in the clusters.
    actual = compute_agreement(["a", "a", "b", "b", ""], np.array([0, 0, 1, -1, 0]))
    assert actual.ari == pytest.approx((1 - 2 / 6) / (1.5 - 2 / 6))
    assert (actual.homogeneity, actual.nmi) == pytest.approx((1, 0.8))
    assert (actual.clusters, actual.confusion.tolist()) == ([-1, 0, 1], [[0, 2, 0], [1, 0, 1]])
