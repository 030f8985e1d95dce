import numpy as np
import pandas as pd
import pytest

from clustering import InputError, Settings, read
from clustering.analyses.cycle.cleaning import RULES, clean_logs
from clustering.analyses.cycle.indicators import compute_profile
from clustering.analyses.cycle.microtrips import find_micro_trip_bounds

pytestmark = pytest.mark.quick

UP, DOWN = [0, 10, 20, 30], [30, 20, 10, 0]


@pytest.fixture
def cleaned(tmp_path):
    """Each trip's speeds, and the seconds that each rule touched. None is a silent second."""

    def clean_speeds(speeds, step=1.0, **limits):
        rows = pd.DataFrame(
            {"time_s": step * np.arange(len(speeds)), "speed_kmh": np.array(speeds, float)}
        )
        rows.dropna().to_csv(path := tmp_path / "log.csv", index=False)
        settings = Settings("cycle", **limits)
        clean_speeds.trips = trips = clean_logs(read(path, settings), np.array([0]), settings)
        touched = {
            rule: seconds for rule, (count, seconds) in trips.count_changes().items() if count
        }
        return [trips.series[index].ravel().tolist() for index in range(len(trips.series))], touched

    return clean_speeds


def test_noise_on_both_sides_of_a_long_silence_is_two_places(cleaned):
    cleaned([10, 20, 10, *[2] * 8, *[None] * 1000, *[2] * 7, 10, 20, 10])
    noise = cleaned.trips.events[cleaned.trips.events[:, 0] == list(RULES).index("noise")]
    assert noise[:, 2:].tolist() == [[3, 10, 8], [1011, 1017, 7]]


def test_a_silence_at_rest_is_a_stop(cleaned):
    trips, touched = cleaned([30, 15, 2, *[None] * 40, 3, 15, 29])
    assert trips == [[30, 15, 2, *[0] * 40, 3, 15, 29]] and touched == {"stop": 40}


def test_zeros_before_a_leap_are_a_missing_fix(cleaned):
    assert cleaned([0, 0, 96, 97, 98]) == ([[96, 97, 98]], {"no_fix": 2})
    assert cleaned([60, 60, 0, 0, 63, 63])[0] == [[60, 60, 61, 62, 63, 63]]


def test_a_short_gap_is_filled_and_a_long_one_starts_a_trip(cleaned):
    assert cleaned([50, 50, None, None, 53, 53]) == ([[50, 50, 51, 52, 53, 53]], {"filled": 2})
    assert cleaned([50, 50, *[None] * 6, 53, 53])[0] == [[50, 50], [53, 53]]
    assert len(cleaned([50, 50, *[None] * 6, 53, 53], fill_gap=6)[0]) == 1
    assert len(cleaned([20, 3, *[None] * 181, 3, 15])[0]) == 2


@pytest.mark.parametrize("spike", [[120], [261], [110, 111], [5]])
def test_a_spike_is_bridged(cleaned, spike):
    assert cleaned([50, 50, 50, *spike, 50, 50, 50])[0] == [[50] * (6 + len(spike))]


def test_creeping_parking_and_long_idles(cleaned):
    assert cleaned([*DOWN, 4, 9, 4, *UP]) == ([[*DOWN, 0, 0, 0, *UP]], {"creep": 3})
    assert cleaned([*DOWN, *[0] * 298, *UP]) == ([[*DOWN, *[0] * 178, *UP]], {"idle": 120})
    assert cleaned([*DOWN, *[0] * 700, *UP]) == ([DOWN, UP], {"parking": 700})


def test_ten_a_second_become_one(cleaned):
    (trip,), _ = cleaned(20 + np.arange(101) / 10, step=0.1)
    assert trip == pytest.approx(20 + np.arange(11), abs=0.3)
    with pytest.raises(InputError, match="rows are 100 s apart"):
        cleaned([20, 20, 20], step=100)


def test_micro_trips_run_from_idle_to_idle(cleaned):
    cleaned([*DOWN, 0, *UP, *DOWN, *UP, 30])
    cuts = find_micro_trip_bounds(cleaned.trips)
    assert cuts.bounds.tolist() == [0, 3, 12, 18]
    assert (cuts.starts_at_rest & cuts.ends_at_rest).tolist() == [False, True, False]


@pytest.mark.parametrize("seed", range(30))
def test_whatever_comes_in_no_impossible_step_comes_out(cleaned, seed):
    random = np.random.default_rng(seed)
    speeds = np.abs(random.normal(0, 6, 600).cumsum()).round(random.choice([0, 2])) * np.repeat(
        random.random(30) > 0.3, 20
    )
    speeds[random.random(600) < 0.03] *= 4
    speeds[np.repeat(random.random(150) < 0.1, 4)] = np.nan
    trips, _ = cleaned(
        speeds, step=random.choice([1, 1, 0.4, 1.3]), smoothing=int(random.choice([0, 0, 4, 9]))
    )
    steps = np.concatenate([np.diff(trip) for trip in trips]) / 3.6
    assert steps.min() >= -8 and steps.max() <= 3.97 and max(map(max, trips)) <= 200
    assert not np.isclose(np.abs(steps), 0.1, rtol=0, atol=1e-9).any()


def test_the_indicators_on_paper():
    # Accelerations: 0, 1, 3, 0, -2, -2, 0. Idle: the first second and the last.
    actual = compute_profile(np.array([0, 0, 3.6, 14.4, 14.4, 7.2, 0]))
    mean = 39.6 / 7
    sd = ((3.6**2 + 2 * 14.4**2 + 7.2**2) / 7 - mean**2) ** 0.5
    expected = [mean, 39.6 / 5, 2, -2, 2 / 7, 2 / 7, 2 / 7, sd, 1, 3 / 11, 14.4, 1000 / 11]
    assert list(actual.indicators.values()) == pytest.approx(expected)
    assert actual.compute_total_variation(compute_profile(np.zeros(5))) == pytest.approx(5 / 7)


def test_a_logger_that_never_reads_zero_still_idles(cleaned):
    assert cleaned([30, 20, 10, *[1.8, 2.4] * 5, 10, 20])[0] == [[30, 20, 10, *[0] * 10, 10, 20]]


def test_two_rows_under_each_whole_second_are_averaged(tmp_path):
    rows = pd.DataFrame({"time_s": np.arange(100) // 2, "speed_mps": np.arange(100) / 10})
    rows.to_csv(tmp_path / "a.csv", index=False)
    assert read(tmp_path / "a.csv", Settings("cycle")).values[:2, 0] == pytest.approx([0.05, 0.25])
