import itertools
import tracemalloc

import numpy as np
import pytest
from scipy.spatial.distance import cdist, directed_hausdorff
from tslearn import metrics

from clustering import pairwise
from clustering.cache import Cache
from clustering.core.series import Series
from clustering.space.distance_space import DistanceSpace
from tests.builders import create_line


def get_band_options(band):
    return {} if band is None else {"global_constraint": "sakoe_chiba", "sakoe_chiba_radius": band}


def compute_frechet(a, b):
    """The discrete Frechet distance, by the recurrence of Eiter and Mannila."""
    table = np.full((len(a) + 1, len(b) + 1), np.inf).tolist()
    table[0][0] = 0
    for i, row in enumerate(cdist(a, b).tolist()):
        for j, distance in enumerate(row):
            table[i + 1][j + 1] = max(distance, min(table[i][j], table[i][j + 1], table[i + 1][j]))
    return table[-1][-1]


def compute_segment_distance(point, start, end):
    direction = end - start
    fraction = np.clip((point - start) @ direction / (direction @ direction), 0, 1)
    return np.linalg.norm(start + fraction * direction - point)


def compute_sspd(a, b):
    """The mean distance from each point to the other polyline, averaged over both directions."""
    directed_means = [
        np.mean(
            [
                min(compute_segment_distance(p, *ends) for ends in itertools.pairwise(polyline))
                for p in points
            ]
        )
        for points, polyline in ((a, b), (b, a))
    ]
    return np.mean(directed_means)


REFERENCES = {
    "dtw": lambda a, b, band=None: metrics.dtw(a, b, **get_band_options(band)),
    "hausdorff": lambda a, b: max(directed_hausdorff(a, b)[0], directed_hausdorff(b, a)[0]),
    "frechet": compute_frechet,
    "lcss": lambda a, b, tolerance, band=None: (
        1 - metrics.lcss(a, b, tolerance, **get_band_options(band))
    ),
    "sspd": compute_sspd,
}


def draw_walks(seed, count=21, lengths=(2, 30), channels=2, offset=0.0):
    random = np.random.default_rng(seed)
    sizes = random.integers(*lengths, count)
    return [random.normal(size=(size, channels)).cumsum(axis=0) + offset for size in sizes]


def assert_matches(series, metric, compute_reference=None, **options):
    compute_reference = compute_reference or REFERENCES[metric]
    expected = [[compute_reference(a, b, **options) for b in series] for a in series]
    extent = np.ptp(np.concatenate(series), axis=0).max()
    actual = pairwise(series, metric, **options)
    np.testing.assert_allclose(actual, expected, rtol=1e-4, atol=1e-6 * extent)


@pytest.mark.parametrize("offset", [0, (500_000, 5_400_000)], ids=["local", "utm"])
@pytest.mark.parametrize("metric", REFERENCES)
def test_matches_the_reference(metric, offset):
    options = {"tolerance": 1.5} if metric == "lcss" else {}
    assert_matches(draw_walks(1, offset=np.array(offset)), metric, **options)


@pytest.mark.parametrize("band", [0, 1, 5, 1000])
def test_bands_match_the_reference(band):
    series = draw_walks(band, lengths=(1, 25))
    assert_matches(series, "dtw", band=band)
    assert_matches(series, "lcss", band=band, tolerance=2.0)


def test_banded_frechet_matches_the_reference():
    def compute_reference(a, b, band):
        return metrics.frechet(a, b, **get_band_options(band))

    assert_matches(draw_walks(3, count=10), "frechet", compute_reference, band=2)


@pytest.mark.parametrize("channels", [1, 3, 7])
def test_any_number_of_channels(channels):
    series = draw_walks(channels, count=10, lengths=(1, 20), channels=channels)
    assert_matches(series, "dtw")
    assert_matches(series, "hausdorff")


def test_lcss_ties_on_a_grid_match():
    series = [walk.round() + 4_000_000 for walk in draw_walks(5, count=10)]
    for tolerance in (0, 1, 2**0.5, 5):
        assert_matches(series, "lcss", tolerance=float(tolerance))


@pytest.mark.parametrize("band", [None, 0, 7, 40])
def test_lcss_carries_from_word_to_word(band):
    sizes = (1, 30, 31, 32, 62, 63, 64, 95, 130)
    series = [np.random.default_rng(size).integers(4, size=(size, 2)) * 0.1 for size in sizes]
    assert_matches(series, "lcss", band=band, tolerance=0.15)


@pytest.mark.parametrize("channels", [1, 2, 5])
def test_lcss_tells_apart_what_float32_cannot(channels):
    path = np.random.default_rng(0).uniform(0, 1e5, (70, channels))
    steps = np.where(np.arange(70) % 5, 1 + 1e-9, 1 - 1e-9)[:, None] / channels**0.5
    assert pairwise([path, path + steps], "lcss", tolerance=1)[0, 1] == pytest.approx(0.8)
    assert pairwise([path, path + steps], "lcss", tolerance=1e300)[0, 1] == 0


@pytest.mark.parametrize("channels", [1, 2, 3])
def test_staggered_dtw_matches_the_reference(monkeypatch, channels):
    monkeypatch.setattr("clustering.distances.tile_calculator.STAGGERED_MIN_POINTS", 0)
    series = draw_walks(channels, lengths=(1, 90), channels=channels)
    assert_matches([*series, series[0], series[1][:1], series[2][:8]], "dtw")


def test_sspd_of_a_point_is_its_distance_to_the_line():
    # The point is 3 from the segment; the segment's ends are each 5 from the point.
    assert pairwise([[[4, 3]], [[0, 0], [8, 0]]], "sspd")[0, 1] == pytest.approx(4)


def test_many_tiles_agree_with_single_pairs():
    series = draw_walks(7, count=700, lengths=(1, 40))
    matrix = pairwise(series)
    assert (matrix == matrix.T).all() and not matrix.diagonal().any()
    for i, j in np.random.default_rng(0).integers(700, size=(200, 2)):
        assert matrix[i, j] == pytest.approx(metrics.dtw(series[i], series[j]), rel=1e-4)


@pytest.mark.parametrize("scale", [1e-20, 1e20])
def test_extreme_scales_neither_overflow_nor_vanish(scale):
    series = draw_walks(9, count=5)
    scaled = pairwise([walk * scale for walk in series])
    np.testing.assert_allclose(scaled, pairwise(series) * scale, rtol=1e-4)


def test_a_narrow_band_between_very_unequal_lengths():
    series = [*draw_walks(1, 1, (10, 11)), *draw_walks(2, 1, (100, 101))]
    matrix = pairwise(series, band=2)
    assert np.isfinite(matrix).all() and matrix[0, 1] == matrix[1, 0] >= pairwise(series)[0, 1]


def test_lcss_on_paper():
    series = [[0, 0, 0, 10, 20, 30], [10, 20, 30, 99, 99, 99]]
    assert pairwise(series, "lcss", tolerance=0.5)[0, 1] == 0.5
    assert pairwise(series, "lcss", tolerance=0.5, band=1)[0, 1] == 1


def test_parallel_tracks_on_paper():
    tracks = [create_line((0, 0), (3, 0), 4), create_line((0, 3), (3, 3), 4)]
    assert pairwise(tracks)[0, 1] == pairwise(tracks, band=0)[0, 1] == 6
    assert pairwise(tracks, "hausdorff")[0, 1] == pairwise(tracks, "frechet")[0, 1] == 3
    assert DistanceSpace(Series.from_arrays(tracks), "dtw", None, None, Cache()).matrix[0, 1] == 3


def test_long_lines_take_linear_memory():
    tracks = [create_line((0, 0), (800, 0), 8000), create_line((0, 3), (800, 3), 8000)]
    pairwise([track[:2] for track in tracks], "frechet")
    tracemalloc.start()
    distance = pairwise(tracks, "frechet")[0, 1]
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert distance == pytest.approx(3)
    assert peak < 8e6  # The full table would take 256 MB.


def test_a_path_and_its_reverse():
    path = create_line((0, 0), (100, 0), 21)
    assert pairwise([path, path[::-1]], "hausdorff")[0, 1] == 0
    assert pairwise([path, path[::-1]], "frechet")[0, 1] == 100


def test_none_or_one_series():
    assert pairwise([]).shape == (0, 0)
    assert pairwise([[1, 2]]).tolist() == [[0]]


@pytest.mark.parametrize(
    ("series", "options", "expected_text"),
    [
        ([[1], [np.nan]], {}, "series 1 holds NaN"),
        ([[1], []], {}, "at least one point"),
        ([[[1, 2]], [[1, 2, 3]]], {}, "3 channels"),
        ([[1]], {"metric": "nope"}, "unknown metric"),
        ([[1]], {"band": -1}, "band must be"),
        ([[1]], {"metric": "sspd", "band": 1}, "takes no band"),
    ],
)
def test_bad_input_is_named(series, options, expected_text):
    with pytest.raises(ValueError, match=expected_text):
        pairwise(series, **options)


def draw_drives(seed, count, lengths):
    """Smooth paths, some of them near copies, which the shortcuts cannot settle."""
    random = np.random.default_rng(seed)
    headings = [
        random.normal(0, size**-0.5, size).cumsum() + random.uniform(0, 7)
        for size in random.integers(*lengths, count)
    ]
    paths = [
        np.c_[np.cos(heading), np.sin(heading)].cumsum(axis=0) + random.normal(0, 5, 2)
        for heading in headings
    ]
    return (
        paths
        + [path[1:] + random.normal(0, 0.01, path[1:].shape) for path in paths[:4]]
        + paths[:1]
    )


@pytest.mark.parametrize("lengths", [(3, 60), (140, 260)])
@pytest.mark.parametrize("metric", ["frechet", "hausdorff", "lcss"])
def test_shortcuts_are_exact(metric, lengths):
    assert_matches(
        draw_drives(2, 14, lengths), metric, **({"tolerance": 4.0} if metric == "lcss" else {})
    )


@pytest.mark.parametrize("offset", [0, 30, 1e4])
def test_many_channels_stay_exact_for_copies_and_far_from_the_mean(offset):
    series = draw_walks(4, count=12, lengths=(40, 90), channels=9)
    series = [walk + offset * (index % 2) for index, walk in enumerate(series)]
    assert_matches([*series, series[0], series[1] + 0.01, series[2][:1]], "dtw")
