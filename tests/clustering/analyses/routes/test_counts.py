import numpy as np
import pandas as pd
import pytest

from clustering.analyses.routes.junction.legs import serialise_legs
from clustering.pipeline.tables import build_labels_table
from clustering.simulation.junction import Scene, simulate_junction
from tests.builders import create_line, create_rows
from tests.scoring import compute_count_error, compute_flag_rates, join_truth, score_movements

# From the west, keeping right, at 15 m/s and 2 Hz. A quarter turn gives the next leg.
FROM_WEST = {
    "through": create_line((-60, -2), (60, -2), 17),
    "left": np.r_[
        create_line((-58, -2), (-5.5, -2), 8), [(0, 0)], create_line((2, 5.5), (2, 58), 8)
    ],
    "right": np.r_[create_line((-60, -2), (-7.5, -2), 8), create_line((-2, -7.5), (-2, -60), 8)],
}
QUARTER = np.array([[0, 1], [-1, 0]])


def rotate_track(track, quarters):
    return track @ np.linalg.matrix_power(QUARTER, quarters)


def create_crossroads(*extra, extra_starts=()):
    """Five vehicles on each of twelve movements, one every 20 s; then any extra tracks."""
    tracks = [
        rotate_track(track, n) for _ in range(5) for n in range(4) for track in FROM_WEST.values()
    ]
    return create_rows([*tracks, *extra], [*np.arange(60) * 20, *extra_starts], tick=0.5)


def count_totals(result):
    return (
        result.counts.build_long_table()
        .groupby(["from_leg", "to_leg", "turn"])["count"]
        .sum()
        .to_dict()
    )


def test_legs_and_turns_on_paper(analyse_rows):
    result = analyse_rows(create_crossroads())
    actual = count_totals(result)
    assert len(actual) == 12 and set(actual.values()) == {5}
    assert {
        ("W", "E", "through"),
        ("W", "N", "left"),
        ("W", "S", "right"),
        ("S", "W", "left"),
    } < set(actual)
    sheet = result.counts.build_compass_sheet().iloc[0]
    assert (sheet["EBL"], sheet["NBU"], sheet["total"], sheet["start"]) == (5, 0, 60, "")
    times = result.counts.build_movement_table().groupby("turn")["median"].mean().to_dict()
    assert times == {"left": 8, "right": 7.5, "through": 8}


def test_a_turn_split_over_two_ids_counts_once(analyse_rows):
    left = FROM_WEST["left"]
    result = analyse_rows(create_crossroads(left[:7], left[9:], extra_starts=(510, 514.5)))
    assert count_totals(result)["W", "N", "left"] == 6 and sum(count_totals(result).values()) == 61
    assert build_labels_table(result)["vehicle"].tolist()[-2:] == ["61", "61"]


def test_an_id_that_reverses_at_speed_is_flagged_and_no_u_turn(analyse_rows):
    swap = np.r_[create_line((-60, -2), (-15, -2), 7), create_line((-15, 2), (-60, 2), 7)]
    result = analyse_rows(create_crossroads(swap, extra_starts=[510]))
    last = build_labels_table(result).iloc[-1]
    assert (last["anomaly"], last["turn"]) == (1, "unknown") and "tracker fault" in last["reason"]
    assert "U" not in set(result.counts.build_long_table()["turn"])


def test_one_smooth_u_turn_is_a_small_route_counted_and_not_flagged(analyse_rows):
    bend = 2 * np.exp(1j * np.linspace(-np.pi / 2, np.pi / 2, 7)) - 6
    slowing = np.c_[[-60, -52, -44, -36, -29, -23, -18, -14, -11, -8.5, -7], np.full(11, -2)]
    u_turn = np.r_[slowing, np.c_[bend.real, bend.imag], slowing[::-1] * (1, -1)]
    result = analyse_rows(create_crossroads(u_turn, extra_starts=[510]))
    assert count_totals(result)["W", "W", "U"] == 1 and result.sizes[result.labels[-1]] == 1
    assert not result.anomalies.flagged.any()


def test_left_turns_stay_left_where_y_grows_downward(analyse_rows):
    rows = create_crossroads(FROM_WEST["left"], extra_starts=[510])
    pixels = rows.assign(x=640 + 6 * rows["x"], y=400 - 6 * rows["y"])
    assert count_totals(analyse_rows(pixels, y_down=True)) == count_totals(analyse_rows(rows))
    assert count_totals(analyse_rows(pixels, unit="px")) == count_totals(analyse_rows(rows))


def test_north_renames_the_legs(analyse_rows):
    rows = create_crossroads(FROM_WEST["left"], extra_starts=[510])
    assert count_totals(analyse_rows(rows, north=90))["S", "W", "left"] == 6


def test_quarters_and_the_peak_hour_on_paper(analyse_rows):
    # From 06:55 to 08:20. The partial quarters at either end are the busiest.
    volumes = {-300: (300, 150), 0: (900, 60), 900: (900, 90), 1800: (900, 120), 2700: (900, 60)}
    volumes |= {3600: (900, 90), 4500: (300, 150)}
    starts = np.concatenate(
        [index + 301 + np.arange(n) * (span - 15) / n for index, (span, n) in volumes.items()]
    )
    movements = [rotate_track(track, n) for n in range(4) for track in FROM_WEST.values()]
    rows = create_rows([movements[index % 12] for index in range(len(starts))], starts * 10, tick=5)
    rows = rows.rename(columns={"time": "frame"})
    assert analyse_rows(rows).counts.build_long_table()["start"].unique().tolist() == [""]
    counts = analyse_rows(rows, start_time="6:55", frame_rate=10).counts
    sheet = counts.build_compass_sheet()
    assert sheet["start"].tolist() == [
        "06:45",
        "07:00",
        "07:15",
        "07:30",
        "07:45",
        "08:00",
        "08:15",
    ]
    assert sheet["total"].tolist() == [150, 60, 90, 120, 60, 90, 150]
    assert sheet["partial"].tolist() == [1, 0, 0, 0, 0, 0, 1]
    assert (counts.peak.start, counts.peak.volume, counts.peak.factor) == (7.25 * 3600, 360, 0.75)
    # The twelve movements take turns, so each has a twelfth of the hour.
    peak = counts.build_peak_sheet()
    assert peak["from_leg"].tolist() == ["N", "E", "S", "W", "all legs"]
    assert peak[["left", "through", "right", "total"]].values.tolist() == [[30, 30, 30, 90]] * 4 + [
        [120, 120, 120, 360]
    ]
    assert peak.iloc[-1][["start", "end", "factor"]].tolist() == ["07:15", "08:15", 0.75]


def test_filters_limit_the_counts(analyse_rows):
    rows = create_crossroads()
    rows["class"] = np.where(rows["id"] <= 12, "truck", "car")
    assert sum(count_totals(analyse_rows(rows, classes=["truck"])).values()) == 12
    assert sum(count_totals(analyse_rows(rows, period=[0, 200])).values()) == 10


def test_the_study_area_sets_outsiders_aside(analyse_rows):
    rows = create_crossroads(create_line((200, 0), (200, 90)), extra_starts=[510])
    result = analyse_rows(rows, area=[[-45, -45], [45, -45], [45, 45], [-45, 45]])
    assert np.abs(result.tracks.values).max() <= 45 and sum(count_totals(result).values()) == 60
    assert build_labels_table(result)["reason"].iloc[-1] == "set aside: no path in the study area"


def test_a_road_is_no_junction(analyse_rows):
    both_ways = [rotate_track(FROM_WEST["through"], 2 * (index % 2)) for index in range(50)]
    result = analyse_rows(create_rows(both_ways, np.arange(50) * 20))
    assert "counts.csv" not in result.run.outputs.get_writers(result) and set(
        build_labels_table(result)["turn"]
    ) == {""}


@pytest.mark.parametrize(("layout", "legs"), [("awkward", 5), ("skewed", 4), ("tee", 3)])
@pytest.mark.parametrize("seed", [100, 101])
def test_a_short_messy_recording(analyse_rows, layout, legs, seed):
    rows, truth = simulate_junction(
        Scene(180, layout=layout, mixed=True, cut=True, faults=True, seed=seed)
    )
    result = analyse_rows(rows)
    labels = build_labels_table(result)
    both = join_truth(labels, truth)
    cut = both["reason"].str.startswith("incomplete") & (both["true_turn"] != "parked")
    assert len(result.movements.legs) == legs
    assert (
        compute_count_error(
            labels, truth, ~cut & ~both["true_vehicle"].isin(both["true_vehicle"][cut])
        )
        < 0.04
    )
    assert score_movements(labels, truth, cut, excused="unknown") > 0.8
    assert compute_flag_rates(labels, truth)["faultless flagged"] <= 0.01

    parked = both[both["true_turn"] == "parked"]
    assert set(zip(parked["cluster_name"], parked["anomaly"], parked["turn"])) == {
        ("Parked", 0, "")
    }
    walkers = both[(both["agent_type"] == "pedestrian") & ~cut]
    assert walkers["turn"].str.startswith("crossing to").all()
    assert not set(walkers["cluster"]) & set(both[both["agent_type"] == "car"]["cluster"]) - {-1}
    sheet, motor = result.counts.build_count_sheet(), result.counts.motor_trips
    assert sheet["total"].sum() == len(motor) and ("W to E" if legs > 4 else "EBT") in sheet
    assert sheet["unknown"].sum() == (motor["turn"] == "unknown").sum()
    table = result.counts.build_long_table()
    passing = both[(both["turn"] != "") & (both["agent_type"] != "pedestrian")]
    assert table[table["class"] != "pedestrian"]["count"].sum() == passing["vehicle"].nunique()


def test_pedestrians_are_counted_in_both_directions(analyse_rows):
    north = create_line((-12, -9), (-12, 9), 25)
    rows = create_crossroads(north, north, north[::-1], extra_starts=(110, 310, 510))
    rows["type"] = np.where(rows["id"] > 60, "pedestrian", "car")
    actual = count_totals(analyse_rows(rows))
    assert (actual["W", "W", "crossing to N"], actual["W", "W", "crossing to S"]) == (2, 1)


def test_separate_days_have_no_empty_quarters_between_them(analyse_rows):
    rows = pd.concat(
        [
            create_crossroads(),
            create_crossroads().assign(
                id=lambda r: r["id"] + 60, time=lambda r: r["time"] + 86_400
            ),
        ]
    )
    starts = (
        analyse_rows(rows, start_time="2026-05-12 07:00")
        .counts.build_compass_sheet()["start"]
        .tolist()
    )
    assert starts == [f"2026-05-{day} 07:{minute}" for day in (12, 13) for minute in ("00", "15")]


def test_edited_legs_still_count_inside_a_smaller_area(analyse_rows):
    rows = create_crossroads()
    rows[["x", "y"]] *= 3
    legs = serialise_legs(analyse_rows(rows).movements.legs)
    legs[0]["name"] = "High St"
    edits = [{"says": "", "do": "legs", "legs": legs}]
    actual = count_totals(
        analyse_rows(rows, edits=edits, area=[[-70, -70], [70, -70], [70, 70], [-70, 70]])
    )
    assert actual["High St", "S", "through"] == 5 and len(actual) == 12


@pytest.mark.parametrize("half", [22, 125])
def test_the_size_of_the_view_does_not_matter(analyse_rows, half):
    """Two lanes each way, 3.3 m apart whatever the view; one vehicle drives in the wrong ones."""
    tracks = [
        rotate_track(create_line((-half, -y), (half, -y), 30), n)
        for n in range(4)
        for y in (1.65, 4.95)
    ]
    right = np.r_[
        create_line((-half, -4.95), (-8, -4.95), 15), create_line((-4.95, -8), (-4.95, -half), 15)
    ]
    tracks = [*tracks, *(rotate_track(right, n) for n in range(4))] * 6 + [tracks[0][::-1]]
    result = analyse_rows(create_rows(tracks, np.arange(len(tracks)) * 50))
    assert len(result.movements.legs) == 4 and count_totals(result)["W", "E", "through"] == 12
    assert np.flatnonzero(result.anomalies.flagged).tolist() == [72]


def test_walkers_are_recognised_in_a_file_with_no_classes(analyse_rows):
    walks = [rotate_track(create_line((-12, -9), (-12, 9), 25), n) for n in range(4)] * 5
    result = analyse_rows(create_crossroads(*walks, extra_starts=np.arange(20) * 50 + 7))
    assert len(result.movements.legs) == 4
    assert result.counts.build_long_table().groupby("class")["count"].sum().to_dict() == {
        "pedestrian": 20,
        "vehicle": 60,
    }


def test_a_period_is_named_within_the_recording(analyse_rows):
    result = analyse_rows(create_crossroads(), period=[200, 1e15], start_time="07:00")
    # The last vehicle enters at 1,180 s, and takes at most 8 s.
    assert result.filter_description == "entering from 07:03:20 to 07:19:47"
