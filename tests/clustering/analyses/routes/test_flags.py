import re

import numpy as np
import pytest

from clustering.analyses.routes.preprocessing.jumps import find_jumps
from clustering.analyses.routes.preprocessing.scene_scale import measure_scale
from clustering.core.series import Series
from tests.builders import create_line, create_rows, draw_bundle

X = np.linspace(0, 100, 101)
STRAIGHT = np.c_[X, 0 * X]
ODD = {
    # The track, its reason, and the number that it was built with.
    "wrong way": (STRAIGHT[::-1], r"against the flow of route 0 for (\S+) m", 100),
    "off route": (np.c_[X, 25 * np.sin(np.pi * X / 100) ** 2], r"off every route for (\S+) m", 85),
    "swerve": (np.c_[X, 4 * np.exp(-(((X - 50) / 5) ** 2))], r"swerves (\S+) m", 4),
    "wiggle": (
        np.r_[STRAIGHT[:51], STRAIGHT[49:45:-1], STRAIGHT[47:]],
        r"wiggles, with (\S+) m",
        8,
    ),
    "jump": (
        STRAIGHT + (X == 50)[:, None] * (0, 12),
        r"tracker fault: position jumps by (\S+) m",
        12,
    ),
    "stop": (np.insert(STRAIGHT, 50, [(50, 0)] * 300, axis=0), r"stands or crawls for (\S+) s", 30),
    "speed": (STRAIGHT[::3], r"(\S+) times the usual speed", 3),
    "ghost": (np.full((20, 2), 15), r"tracker fault: a false detection .* (\S+) s", 1.9),
}


def create_traffic(*others):
    tracks = [*draw_bundle(0, 60, points=101), *others]
    return create_rows(
        tracks, starts=np.r_[np.arange(60) * 40, np.full(len(others), 1015)], tick=0.1
    )


@pytest.mark.parametrize("name", ODD)
def test_each_oddity_gets_its_reason_and_number(analyse_rows, name):
    track, reason, number = ODD[name]
    flags = analyse_rows(create_traffic(track), unit="m").anomalies
    assert np.flatnonzero(flags.flagged).tolist() == [60]
    assert float(re.match(reason, str(flags.explain(60)))[1]) == pytest.approx(number, rel=0.2)


def test_the_odd_stretch_is_where_it_happened(analyse_rows):
    stretch = analyse_rows(create_traffic(ODD["swerve"][0])).anomalies.get_anomalous_points(60)
    assert 30 < stretch[0, 0] < 47 and 53 < stretch[-1, 0] < 70


def test_a_queue_is_normal(analyse_rows):
    waiting = [np.insert(STRAIGHT, x, [(x, 0)] * 300, axis=0) for x in (50, 43, 36)]
    assert not analyse_rows(create_traffic(*waiting)).anomalies.flagged.any()


def test_sensitivity_moves_the_threshold(analyse_rows):
    rows = create_traffic(np.c_[X, 1.5 * np.exp(-(((X - 50) / 5) ** 2))])
    assert not analyse_rows(rows).anomalies.flagged.any()
    assert np.flatnonzero(analyse_rows(rows, sensitivity=8).anomalies.flagged).tolist() == [60]


def test_a_sharp_corner_is_no_jump(analyse_rows):
    corner = np.r_[
        create_line((0, 0), (45, 0), 10), [(48.5, 1.5)], create_line((50, 5), (50, 50), 10)
    ]
    assert not analyse_rows(
        create_rows([*draw_bundle(0, 40), *[corner] * 5])
    ).anomalies.flagged.any()


def test_a_wrong_way_reason_names_the_route_as_the_user_does(analyse_rows):
    rename = {"do": "name", "says": "", "of": ["rows.csv", "1"], "name": "High Street", "was": ""}
    flags = analyse_rows(create_traffic(STRAIGHT[::-1]), edits=[rename]).anomalies
    assert "against the flow of “High Street” for" in str(flags.explain(60))


def test_a_spike_in_a_bend_is_removed_and_its_neighbours_kept():
    random, angles = np.random.default_rng(0), np.radians([22, 45, 68])
    bend = np.c_[45 + 8 * np.sin(angles), 8 - 8 * np.cos(angles)]
    path = np.r_[create_line((0, 0), (45, 0), 15), bend, create_line((53, 8), (53, 53), 15)]
    tracks = path + random.normal(0, 0.15, (400, *path.shape))
    positions, ways = random.integers(12, 22, 80), random.uniform(0, 2 * np.pi, 80)
    tracks[np.arange(80), positions] += 20 * np.c_[np.cos(ways), np.sin(ways)]
    series, times = Series.from_arrays(tracks), np.tile(np.arange(len(path)) / 2, 400)
    spikes = find_jumps(series, times, measure_scale(series, times)).is_spike.reshape(400, -1)
    assert np.argwhere(spikes).tolist() == np.c_[np.arange(80), positions].tolist()


@pytest.mark.parametrize("degrees", range(10, 360, 45))
def test_braking_into_a_turn_at_the_first_step_is_no_jump(degrees):
    turning = np.r_[0, np.cumsum([10, 7 * np.exp(0.9j), *[8j] * 10])] * np.exp(
        1j * np.radians(degrees)
    )
    series = Series.from_arrays([*draw_bundle(0, 40, points=11), np.c_[turning.real, turning.imag]])
    times = np.concatenate([np.arange(float(length)) for length in series.lengths])
    jumps = find_jumps(series, times, measure_scale(series, times))
    assert jumps.scores.max() < 1 and not jumps.is_spike.any()
