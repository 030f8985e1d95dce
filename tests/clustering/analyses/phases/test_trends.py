import numpy as np
import pandas as pd
import pytest

from clustering.analyses.phases.shapes import resample_phases
from clustering.analyses.phases.trends import DECREASING, HIGH, INCREASING, LOW, classify_trends
from clustering.core.series import Series

pytestmark = pytest.mark.quick

# Seconds, and the speed then.
CORNERS = [(0, 5), (20, 5), (32, 20), (55, 20), (65, 8), (75, 16), (100, 16), (110, 15), (130, 15)]
EXPECTED = [(0, LOW), (20, INCREASING), (32, HIGH), (55, DECREASING), (65, INCREASING), (75, HIGH)]


def classify_segments(corners, step, noise=0.0, seed=0, gamma=2.5):
    times = np.arange(0, corners[-1][0] + step / 2, step)
    values = np.interp(times, *np.transpose(corners)) + np.random.default_rng(seed).normal(
        0, noise, len(times)
    )
    actual = classify_trends(values, step, 1.5, 14, gamma)
    starts = np.flatnonzero(np.diff(actual, prepend=-1))
    return times[starts], actual[starts].tolist()


@pytest.mark.parametrize("step", [0.1, 1])
@pytest.mark.parametrize(
    "noise, seed, slack", [(0, 0, 0.31), *((0.2, seed, 1.5) for seed in range(8))]
)
def test_known_corners_and_trends_are_found(step, noise, seed, slack):
    starts, kinds = classify_segments(CORNERS, step, noise, seed)
    assert kinds == [kind for _, kind in EXPECTED]
    np.testing.assert_allclose(
        starts, [start for start, _ in EXPECTED], atol=slack + step * bool(noise)
    )


def test_a_short_stable_piece_joins_a_neighbour():
    corners = [(0, 0), (10, 5), (14, 5), (24, 10)]
    assert classify_segments(corners, 0.1, gamma=5)[1] == [INCREASING]
    assert classify_segments(corners, 0.1, gamma=1)[1] == [INCREASING, LOW, INCREASING]


def test_only_a_change_beyond_theta_is_a_trend():
    assert classify_segments([(0, 5), (9, 5), (11, 6.3), (20, 6.3)], 0.1)[1] == [LOW]
    assert classify_segments([(0, 5), (9, 5), (11, 6.8), (20, 6.8)], 0.1)[1] == [
        LOW,
        INCREASING,
        LOW,
    ]
    assert classify_segments([(0, 5), (100, 10)], 1)[1] == [INCREASING]


def test_phases_are_cut_at_any_variables_change(analyse_rows):
    times = np.arange(0, 60.05, 0.1)
    rows = pd.DataFrame({"time_s": times, "accel_mps2": 0.0})
    rows["speed_mps"] = np.interp(times, [10, 30], [5, 15])
    rows["gap_m"] = np.interp(times, [20, 30.5], [30, 10])
    result = analyse_rows(rows, analysis="phases")
    assert result.tracks.spans.ravel() == pytest.approx(
        [0, 10, 10, 20, 20, 30, 30, 30.5, 30.5, 60], abs=0.11
    )
    assert result.tracks.exclusion_reasons == ["", "", "", "under 1 s", ""]
    assert result.phases.short_fractions == pytest.approx((1 / 5, 0.5 / 60), abs=0.003)
    both = result.library.query("speed_mps == 'increasing' and gap_m == 'decreasing'")
    assert both[["phases", "share", "mean_s"]].values[0] == pytest.approx([1, 0.25, 10], abs=0.11)


def test_upsampling_follows_the_curve_and_does_not_ring():
    def sample_curve(points):
        return 10 * np.linspace(0, 1, points) + np.sin(np.linspace(0, 2 * np.pi, points))

    ramp, wave, long = resample_phases(
        Series.from_arrays([np.linspace(0, 10, 5), sample_curve(6), sample_curve(61)]), 21
    )[..., 0]
    assert ramp == pytest.approx(np.linspace(0, 10, 21))
    assert wave == pytest.approx(sample_curve(21)) and long == pytest.approx(sample_curve(61)[::3])
