"""Counts over breaks, quiet nights, several files, reused ids and other clocks."""

import numpy as np
import pandas as pd
import pytest

from app.analyses.routes.notes import list_findings
from clustering import Settings, analyse
from clustering.pipeline.tables import build_labels_table
from tests.builders import create_rows
from tests.clustering.analyses.routes.test_counts import (
    FROM_WEST,
    count_totals,
    create_crossroads,
    rotate_track,
)

MOVEMENTS = [rotate_track(track, n) for n in range(4) for track in FROM_WEST.values()]
DAY = pd.Timestamp("2026-05-12")


def create_passages(seconds):
    """The twelve movements take turns. `seconds` count from midnight."""
    rows = create_rows([MOVEMENTS[index % 12] for index in range(len(seconds))], seconds, tick=0.5)
    return rows.assign(time=DAY + pd.to_timedelta(rows["time"], "s"))


def create_times(seconds, start_h, end_h):
    return np.arange(start_h * 3600, end_h * 3600, seconds)


def as_times_of_day(rows):
    return rows.assign(time=rows["time"].dt.strftime("%H:%M:%S.%f"))


def test_a_short_outage_in_steady_traffic_makes_its_quarter_partial(analyse_rows):
    seconds = create_times(5, 7, 8.25)
    result = analyse_rows(
        create_passages(seconds[(seconds < 7.1 * 3600) | (seconds >= 7.2 * 3600)])
    )
    assert (
        result.counts.build_compass_sheet()[["total", "partial"]].values.tolist()
        == [[108, 1]] + [[180, 0]] * 4
    )
    assert "Not recorded: 2026-05-12 07:06 to 07:12." in list_findings(result)


@pytest.mark.parametrize("seed", range(3))
def test_a_quiet_night_is_no_break(analyse_rows, seed):
    hourly = [3, 2, 1, 1, 2, 8, 30, 80, 60, *[40] * 7, 90, 70, 45, 30, 20, 12, 8, 4]
    within = np.random.default_rng(seed).uniform(0, 3590, sum(hourly)).round()
    seconds = np.sort(np.r_[0, 86_390, np.repeat(np.arange(24), hourly) * 3600 + within])
    counts = analyse_rows(create_passages(seconds)).counts
    assert (
        counts.build_compass_sheet()["total"].tolist()
        == np.bincount((seconds // 900).astype(int)).tolist()
    )
    assert all(counts.quarters.values()) and len(counts.other_peaks) == 1


def test_two_days_with_no_dates_are_not_added_into_one(tmp_path):
    for delay, day in enumerate(("mon", "tue")):
        rows = as_times_of_day(create_passages(create_times(30, 7, 8) + delay))
        rows.to_csv(tmp_path / f"{day}.csv", index=False)
    result = analyse(tmp_path)
    assert result.counts.build_compass_sheet()[["start", "total"]].values.tolist() == [["", 240]]
    assert "mon.csv and tue.csv cover the same times" in list_findings(result)[1]


def test_files_of_different_classes_share_a_clock(tmp_path):
    for name, delay in (("car", 0), ("truck", 15)):
        rows = as_times_of_day(create_passages(create_times(30, 7, 8) + delay)).assign(type=name)
        rows.to_csv(tmp_path / f"{name}.csv", index=False)
    assert analyse(tmp_path).counts.peak.volume == 240


def test_a_quarter_that_two_clips_cover_together_is_whole(tmp_path):
    rows = create_rows(
        [MOVEMENTS[index % 12] for index in range(120)], create_times(30, 0, 1), tick=0.5
    )
    for number, clip in rows.groupby(rows["id"] > 50):
        clip.to_csv(tmp_path / f"{number}.csv", index=False)
    assert analyse(tmp_path, Settings(start_time="07:00")).counts.peak.volume == 120


def test_each_rush_hour_has_its_peak_in_the_order_of_the_day(analyse_rows):
    result = analyse_rows(
        as_times_of_day(create_passages(np.r_[create_times(60, 7, 8), create_times(30, 21, 22)]))
    )
    assert result.counts.build_compass_sheet()["start"].tolist()[::4] == ["07:00", "21:00"]
    assert list_findings(result)[1:3] == [
        "Peak hour from 21:00: 120 vehicles, peak-hour factor 1.00.",
        "Other half days peak from 07:00 (60).",
    ]


def test_a_start_time_turns_utc_into_local_time(analyse_rows):
    rows = create_passages(create_times(30, 23, 24) + 3)
    rows["time"] = (rows["time"] - pd.Timestamp(0)).dt.total_seconds()
    peak = analyse_rows(rows, start_time="07:00").counts.build_peak_sheet()
    assert peak.iloc[-1][["start", "total"]].tolist() == ["2026-05-13 07:00", 120]


def test_over_several_days_a_moment_has_its_date(analyse_rows):
    result = analyse_rows(
        create_passages(np.r_[create_times(60, 7, 7.5), create_times(60, 31, 31.5)])
    )
    assert result.clock.format_time(result.tracks.times[-1]) == "2026-05-13 07:29:07"


@pytest.mark.parametrize("ids", [2, 7, 12, 45])
def test_reused_ids_count_as_fresh_ones_do(analyse_rows, tmp_path, ids):
    rows = create_crossroads()
    rows["class"] = np.where(rows["id"] % 5, "car", "truck")
    expected, labels = (
        (fresh := analyse_rows(rows)).counts.build_long_table(),
        build_labels_table(fresh),
    )
    result = analyse_rows(rows.assign(id=rows["id"] % ids))
    pd.testing.assert_frame_equal(result.counts.build_long_table(), expected)
    assert {"1#1", "1#2"} < set(result.tracks.ids)
    result.write(tmp_path / "out")
    clusters = pd.read_csv(tmp_path / "out/points.csv")["cluster"]
    names = labels.set_index(labels["id"].astype(int))["cluster_name"][rows["id"]]
    assert [result.names[index] for index in clusters] == names.tolist()


def test_a_vehicle_that_is_hidden_in_a_queue_keeps_its_id(analyse_rows):
    rows = create_crossroads()
    rows.loc[rows.groupby("id").cumcount() > 6, "time"] += 60
    result = analyse_rows(rows)
    assert len(result.tracks.ids) == 60 and set(count_totals(result).values()) == {5}


def test_a_vehicle_that_resumes_after_a_layover_keeps_its_id(analyse_rows):
    rows = create_crossroads()
    rows.loc[(rows["id"] == 1) & (rows["time"] > 2), "time"] += 900
    assert len(analyse_rows(rows).tracks.ids) == 60


def test_a_walker_who_is_lost_for_a_moment_keeps_its_id(analyse_rows):
    angles = np.linspace(0, 6 * np.pi, 300)
    walks = [
        np.c_[np.cos(angles + index), np.sin(angles + index)] * (9 + index / 9)
        for index in range(9)
    ]
    rows = create_rows(walks, tick=0.1)
    assert len(analyse_rows(rows[~rows["time"].between(13, 14.2)]).tracks.ids) == 9
