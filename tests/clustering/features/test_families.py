import numpy as np
import pandas as pd
import pytest
from scipy.signal import welch
from scipy.spatial.distance import cdist, pdist
from tslearn.piecewise import SymbolicAggregateApproximation

from clustering.cache import Cache
from clustering.core.series import Series
from clustering.features.extraction import extract_features
from clustering.features.registry import FEATURE_FAMILIES
from clustering.features.reservoir import compute_reservoir_models
from clustering.space.reduction import reduce_to_points, standardise_columns

RANDOM = np.random.default_rng(0)
WALKS = [RANDOM.normal(size=(n, 2)).cumsum(axis=0) for n in (64, 90, 64, 200, 64)]


def compute_features(family, arrays, item=0, channel=0):
    arrays = [np.array(array, float).reshape(len(array), -1) for array in arrays]
    series = Series.from_lengths(np.concatenate(arrays), list(map(len, arrays)))
    (actual,) = extract_features(series, [family], 0, Cache())
    return dict(zip(actual.names, actual.values[item, channel]))


def test_statistics_equal_pandas():
    x = pd.Series(WALKS[1][:, 1])
    gaps = x - x.mean()
    expected = {"mean": x.mean(), "sd": x.std(ddof=0), "min": x.min(), "max": x.max()}
    expected |= {f"q{q}": x.quantile(q / 100) for q in (5, 25, 50, 75, 95)}
    expected |= {f"change_q{q}": x.diff().quantile(q / 100) for q in (5, 95)}
    expected |= {"change_sd": x.diff().std(ddof=0), "skew": x.skew(), "kurtosis": x.kurt()}
    expected |= {
        f"autocorrelation_{n}": (gaps * gaps.shift(n)).mean() / x.var(ddof=0) for n in (1, 5)
    }
    assert compute_features("statistics", WALKS, 1, 1) == pytest.approx(expected)


def test_windows_on_a_ramp():
    # Windows of 4 start at 0, 2, … 36.
    actual = compute_features("windows", [3.0 * np.arange(40)])
    assert (actual["window_mean_min"], actual["window_mean_max"]) == (4.5, 112.5)
    assert (actual["window_slope_min"], actual["window_slope_sd"]) == pytest.approx(
        (3, 0), abs=1e-9
    )


def test_fourier_bands_equal_welchs():
    density = welch(WALKS[3][:, 0], nperseg=64)[1]
    expected = np.sqrt(np.add.reduceat(density, 2 ** np.arange(6)) / 64)
    assert list(compute_features("fourier", WALKS, 3).values()) == pytest.approx(expected)


def test_haar_energies_on_paper():
    actual = compute_features("wavelets", [[1, 1, -1, -1] * 4])
    assert list(actual.values()) == pytest.approx([0, 2, 0])


def test_structure_on_paper():
    actual = compute_features("structure", [[0, 1, 2, 9, 4, 4, 3, -3, 0, 0]])
    expected = {"peak_time": 3, "trough_time": 7, "longest_rise": 3, "longest_fall": 2}
    expected |= {"rising_share": 4, "turns": 2, "above_mean": 4, "mean_crossings": 2}
    assert {name: round(10 * value) for name, value in actual.items()} == expected


def test_entropies_equal_their_definitions():
    x = WALKS[3][:, 0]

    def compute_phi(size):
        runs = np.lib.stride_tricks.sliding_window_view(x, size)
        return np.log((cdist(runs, runs, "chebyshev") <= 0.2 * x.std()).mean(axis=1)).mean()

    fractions = np.histogram(x, 10)[0] / len(x)
    expected = [-(fractions * np.log(fractions)).sum(), abs(compute_phi(2) - compute_phi(3))]
    assert list(compute_features("entropy", WALKS, 3).values()) == pytest.approx(expected)


def test_sax_grams_count_tslearns_letters():
    rows = np.array([WALKS[index][:, 0] for index in (0, 2, 4)])
    letters = SymbolicAggregateApproximation(32, 3).fit_transform((rows - rows.mean()) / rows.std())
    word = "".join("abc"[letter] for letter in letters[1].ravel())
    for name, fraction in compute_features("sax", rows, 1).items():
        gram = name.removeprefix("sax_")
        positions = range(33 - len(gram))
        assert fraction == pytest.approx(
            np.mean([word.startswith(gram, index) for index in positions])
        )


def test_a_shapelet_fits_its_own_series_and_is_as_far_as_a_level_from_another():
    flat = [[0.0] * 40, [3.0] * 40]
    actual = [
        np.array(list(compute_features("shapelets", flat, index).values())) for index in (0, 1)
    ]
    assert (np.sort(actual, axis=0) == [[0], [3]]).all()


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("family", sorted(set(FEATURE_FAMILIES) - {"idec"}))
def test_blanks_are_passed_over_and_a_missing_channel_has_no_features(family):
    holed = np.insert(WALKS[0], [5, 5, 30], np.nan, axis=0)
    lacking = np.c_[WALKS[1][:, 0], np.full(90, np.nan)]
    rest = [lacking, np.ones((2, 2)), *WALKS[2:]]
    assert compute_features(family, [holed, *rest]) == compute_features(family, [WALKS[0], *rest])
    assert np.isnan(list(compute_features(family, [holed, *rest], 1, 1).values())).all()


@pytest.mark.parametrize("shape", [(50, 6), (6, 50)])
def test_pca_keeps_distances(shape):
    rows = RANDOM.normal(size=shape)
    np.testing.assert_allclose(pdist(reduce_to_points(rows, 1).values), pdist(rows))


def test_a_blank_takes_what_the_other_columns_suggest():
    rows = np.outer(np.linspace(-1, 1, 7), np.arange(1, 30))
    rows[0, 0] = np.nan
    assert standardise_columns(rows)[0, 0] < standardise_columns(rows)[2, 0]


def test_a_reservoir_vector_does_not_depend_on_its_batch(monkeypatch):
    series = Series.from_arrays(WALKS)
    together = compute_reservoir_models(series, 0)
    monkeypatch.setattr("clustering.features.reservoir.BATCH_POINT_COUNT", 1)
    np.testing.assert_allclose(
        compute_reservoir_models(series, 0)[:, :5] ** 2, together[:, :5] ** 2, atol=1e-4
    )
