"""Clocks that start again, other units, stand-ins and copies read as the clean file does."""

import numpy as np
import pandas as pd
import pytest

from clustering import Settings, analyse, read
from clustering.simulation.following import simulate_following

SECONDS = np.arange(300)
TRIPS = [(40 + 10 * index) * np.sin(np.pi * SECONDS / 100) ** 2 for index in range(4)]
START = pd.Timestamp("2026-10-25 02:55")


@pytest.fixture
def saved(tmp_path):
    def save(analysis="cycle", **tables):
        for name, table in tables.items():
            pd.DataFrame(table).to_csv(tmp_path / f"{name}.csv", index=False)
        return read([tmp_path / f"{name}.csv" for name in tables], Settings(analysis))

    return save


def test_trips_that_each_start_at_zero_follow_one_another(saved):
    log = saved(a={"time_s": np.tile(SECONDS, 4), "speed_kmh": np.concatenate(TRIPS)})
    assert log.values[:, 0] * 3.6 == pytest.approx(np.concatenate(TRIPS))
    assert np.flatnonzero(np.diff(log.times) >= 3600).tolist() == [299, 599, 899]


def test_each_row_of_a_restarted_log_gets_its_own_phase(tmp_path):
    rows = simulate_following(3, seed=1)
    rows.to_csv(tmp_path / "named.csv", index=False)
    rows.drop(columns="vehicle_id").to_csv(tmp_path / "joined.csv", index=False)
    clusters = []
    for name in ("named", "joined"):
        analyse(tmp_path / f"{name}.csv", Settings("phases", k=3)).write(tmp_path / name)
        clusters.append(pd.read_csv(tmp_path / name / "points.csv")["cluster"])
    assert (clusters[0] == clusters[1]).mean() > 0.98


def test_the_hour_that_autumn_repeats_is_driven_through(saved):
    seconds = np.arange(7200)
    local_times = START + pd.to_timedelta(seconds - 3600 * (seconds >= 300 + 3600), "s")
    log = saved(a={"time": local_times, "speed_kmh": 50 + 30 * np.sin(seconds / 70)})
    assert (log.times - log.times[0]).tolist() == seconds.tolist()


def test_rows_that_are_only_out_of_order_or_repeated_are_one_trip(saved):
    rows = pd.DataFrame({"time_s": SECONDS, "speed_kmh": TRIPS[0]})
    log = saved(a=pd.concat([rows[200:], rows[:150], rows[100:200]]))
    assert log.times.tolist() == SECONDS.tolist()


@pytest.mark.parametrize("trips", [[1, 2, 1, 2], [1, 2, 3, 4]])
def test_a_trip_belongs_to_its_vehicle(saved, trips):
    rows = {"vehicle_id": np.repeat([*"aabb"], 300), "trip_id": np.repeat(trips, 300)}
    logs = saved(a=rows | {"time_s": np.tile(SECONDS, 4), "speed_kmh": np.concatenate(TRIPS)})
    assert logs.vehicles.tolist() == [*"aabb"] and logs.lengths.tolist() == [300] * 4


def test_empty_rows_and_a_vehicle_named_once_keep_trips_apart(saved):
    rows = {"vehicle_id": np.repeat([*"aabb"], 300), "trip_id": np.repeat([*"1212"], 300)}
    rows = pd.DataFrame(rows | {"time_s": np.tile(SECONDS, 4), "speed_kmh": np.concatenate(TRIPS)})
    rows["vehicle_id"] = rows["vehicle_id"].drop_duplicates()
    logs = saved(a=rows.reindex([*range(600), -1, *range(600, 1200)]))
    assert logs.ids == ["a/1", "a/2", "b/1", "b/2"]


@pytest.mark.parametrize(("headway", "metres"), [(5, 50), (12, 12)])
def test_a_bare_headway_is_in_seconds_or_metres_by_its_size(saved, headway, metres):
    logs = saved("phases", a={"time_s": SECONDS, "speed_mps": 10, "headway": headway})
    assert set(logs.values[:, logs.channels.index("gap")]) == {metres}


FEET = 1 / 0.3048
SPELLINGS = [
    {"speed (ft/s)": FEET, "accel (ft/s2)": FEET, "gap (ft)": FEET, "speed_diff (ft/s)": FEET},
    {"v_Vel": FEET, "v_Acc": FEET, "Space_Headway": FEET, "dv": FEET},
    {"speed": FEET, "accel": FEET, "gap_ft": FEET, "speed_diff": FEET},
    {"speed_knots": 3600 / 1852, "accel": 1, "gap": 1, "speed_diff": 3600 / 1852},
    {"speed_kmh": 3.6, "accel": 1, "gap": 1, "speed_diff": -1},
    {"speed_mps": 1, "accel": 1, "headway": None, "speed_diff": 1},
    {"speed_mps": 1, "accel": 1, "gap_s": None, "speed_diff": 1},
]


@pytest.mark.parametrize("factors", SPELLINGS, ids=" ".join)
def test_following_in_other_units(saved, factors):
    rows = simulate_following(5, seed=1).query("speed_mps > 1")
    clean = rows[["speed_mps", "accel_mps2", "gap_m", "speed_diff_mps"]]
    written = {
        name: clean[own] * (factor or 1 / rows["speed_mps"])
        for own, (name, factor) in zip(clean, factors.items())
    }
    logs = saved("phases", a=rows[["vehicle_id", "time_s"]].assign(**written))
    assert logs.values == pytest.approx(clean.to_numpy())


@pytest.mark.parametrize("nothing", [np.nan, 0, 999])
def test_driving_with_no_leader_gets_no_pattern(analyse_rows, nothing):
    rows = simulate_following(8, seed=1)
    rows.loc[rows["time_s"].between(20, 30), "gap_m"] = nothing
    phases = analyse_rows(rows, analysis="phases").tracks
    starts, ends = phases.spans[phases.entry_indices].T
    assert ((ends <= 20) | (starts >= 30)).all() and "no leader" in phases.exclusion_reasons


def test_logs_take_one_unit_and_lose_their_stand_ins(saved):
    lamp = 255 * (SECONDS % 2)
    logs = saved(
        "logs",
        a={"time": SECONDS, "speed_kmh": np.where(SECONDS == 7, 255, TRIPS[0]), "lamp": lamp},
        b={"time": SECONDS, "Speed (mph)": TRIPS[0] / 1.609344, "lamp": lamp},
    )
    assert logs.channels == ["speed_kmh", "lamp"]
    assert logs.series[1] == pytest.approx(np.c_[TRIPS[0], lamp])
    assert np.argwhere(np.isnan(logs.values)).tolist() == [[7, 0]]


def test_what_two_files_both_hold_counts_once(saved):
    seconds = np.arange(100)
    rows = pd.DataFrame({"id": seconds // 10, "x": seconds % 10, "y": seconds // 10})
    rows["time"] = START + pd.to_timedelta(seconds, "s")
    tracks = saved("routes", a=rows[:65], b=rows[35:], copy=rows)
    assert sorted(tracks.series[index][0, 1] for index in range(len(tracks.series))) == [*range(10)]
    assert set(tracks.lengths) == {10} and set(tracks.exclusion_reasons) == {
        "",
        "also in another file",
    }


@pytest.mark.parametrize("separator", ["\t", ","])
def test_a_header_of_several_words_is_not_split_at_its_spaces(tmp_path, separator):
    rows = pd.DataFrame({"Test Time, secs": SECONDS, "Target Speed, mph": TRIPS[0]})
    rows.to_csv(path := tmp_path / "cycle.txt", sep=separator, index=False)
    assert read(path, Settings("cycle")).values[:, 0] == pytest.approx(TRIPS[0] * 0.44704)
