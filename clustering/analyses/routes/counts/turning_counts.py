"""Turning counts: by quarter of an hour, movement and class; the peak hour; travel times."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from clustering.analyses.routes.junction.legs import assign_compass_names, compute_bearings
from clustering.analyses.routes.junction.movements import Movements
from clustering.analyses.routes.preprocessing.clock import DAY_S, Clock, format_clock
from clustering.analyses.routes.preprocessing.vehicles import KIND_NAMES, PEDESTRIAN, VEHICLE
from clustering.analyses.routes.traffic_model import TrafficModel

QUARTER_S = 900
# A quarter is complete if no more of it is missing, at the start or the end of a recording, than
# this many mean headways, clipped to this range.
TOLERANCE_HEADWAYS, TOLERANCE_RANGE_S = 5, (20, 120)
MOVEMENT_COLUMNS = ["from_leg", "to_leg", "turn"]
_APPROACH_BY_COMPASS = {"S": "NB", "N": "SB", "W": "EB", "E": "WB"}
_TURN_LETTERS = {"left": "L", "through": "T", "right": "R", "U": "U"}


@dataclass(frozen=True)
class PeakHour:
    start: float
    volume: int
    factor: float


@dataclass(frozen=True)
class TurningCounts:
    """The passages through a junction.

    Attributes:
        trips: A row for each passage.
        quarters: A quarter's start in seconds -> whether it is complete. Empty with no clock.
        approaches: A leg's name -> NB, SB, EB or WB. None with more than four legs.
        uncounted: The number of road users that are no passage, by reason.
        breaks: The start and end of each interval between two recordings.
    """

    trips: pd.DataFrame
    quarters: dict[float, bool]
    approaches: dict[str, str] | None
    uncounted: dict[str, int]
    legs: list[str]
    breaks: list[tuple[float, float]]

    @cached_property
    def motor_trips(self) -> pd.DataFrame:
        return self.trips[self.trips["kind"] == VEHICLE]

    def build_long_table(self) -> pd.DataFrame:
        """Return the table of counts.csv."""
        table = self.trips.groupby(["start", *MOVEMENT_COLUMNS, "class"], dropna=False).size()
        return self._format_quarters(table.rename("count").reset_index())

    def build_compass_sheet(self) -> pd.DataFrame | None:
        """Motor vehicles as NBL, NBT, NBR, NBU, SBL, ...; None with more than four legs."""
        if self.approaches is None:
            return None
        columns = [
            approach + letter
            for approach in _APPROACH_BY_COMPASS.values()
            for letter in _TURN_LETTERS.values()
        ]
        names = self.motor_trips["from_leg"].map(self.approaches).fillna("") + self.motor_trips[
            "turn"
        ].map(_TURN_LETTERS).fillna("")
        return self._tabulate_by_quarter(names, columns)

    def build_count_sheet(self) -> pd.DataFrame:
        """Return the compass sheet or, where there is none, a column for each pair of legs."""
        if (sheet := self.build_compass_sheet()) is not None:
            return sheet
        columns = [f"{entry} to {exit_leg}" for entry in self.legs for exit_leg in self.legs]
        return self._tabulate_by_quarter(
            self.motor_trips["from_leg"] + " to " + self.motor_trips["to_leg"], columns
        )

    def _tabulate_by_quarter(self, names: pd.Series, columns: list[str]) -> pd.DataFrame:
        names = names.where(names.isin(columns), "unknown")
        sheet = cross_tabulate(self.motor_trips["start"].fillna(0), names)
        sheet = sheet.reindex(
            index=list(self.quarters) or [0], columns=[*columns, "unknown"], fill_value=0
        )
        sheet["total"] = sheet.sum(axis=1)
        return self._format_quarters(sheet.rename_axis(index="start", columns=None).reset_index())

    def _format_quarters(self, table: pd.DataFrame) -> pd.DataFrame:
        table["partial"] = [int(not self.quarters.get(start, True)) for start in table["start"]]
        table["start"] = [format_clock(start) if self.quarters else "" for start in table["start"]]
        return table

    @cached_property
    def peak(self) -> PeakHour | None:
        """The busiest four whole quarters in a row, by motor vehicles."""
        return self._complete_hours[0] if self._complete_hours else None

    @cached_property
    def other_peaks(self) -> list[PeakHour]:
        """The busiest hour of each other morning and afternoon, in the order of time."""
        peak_by_half_day: dict[float, PeakHour] = {}
        for hour in self._complete_hours:
            if all(
                abs(hour.start - other.start) >= 4 * QUARTER_S
                for other in peak_by_half_day.values()
            ):
                peak_by_half_day.setdefault((hour.start + 2 * QUARTER_S) // (DAY_S / 2), hour)
        return sorted([*peak_by_half_day.values()][1:], key=lambda hour: hour.start)

    @cached_property
    def _complete_hours(self) -> list[PeakHour]:
        """Every whole hour with traffic, the busiest first."""
        volumes, hours = self.motor_trips["start"].value_counts().to_dict(), []
        for start in self.quarters:
            hour = [start + QUARTER_S * index for index in range(4)]
            counts = [volumes.get(quarter, 0) for quarter in hour]
            if all(map(self.quarters.get, hour)) and any(counts):
                hours.append(PeakHour(start, sum(counts), sum(counts) / (4 * max(counts))))
        return sorted(hours, key=lambda hour: -hour.volume)

    def build_peak_sheet(self) -> pd.DataFrame | None:
        """The peak hour's motor vehicles by entry leg and turn, with each leg's own factor."""
        if self.peak is None:
            return None
        start = self.peak.start
        trips = self.motor_trips[self.motor_trips["start"].between(start, start + 3 * QUARTER_S)]
        sheet = cross_tabulate(trips["from_leg"], trips["turn"]).reindex(
            columns=[*_TURN_LETTERS, "unknown"], fill_value=0
        )
        sheet["total"] = sheet.sum(axis=1)
        sheet["factor"] = (
            sheet["total"] / 4 / cross_tabulate(trips["from_leg"], trips["start"]).max(axis=1)
        )
        sheet = sheet.reindex([leg for leg in [*self.legs, "unknown"] if leg in sheet.index])
        sheet.loc[sheet.index == "unknown", "factor"] = np.nan
        legs = sheet.rename_axis(columns=None).reset_index()
        total_row = {"from_leg": "all legs", **sheet.iloc[:, :-1].sum(), "factor": self.peak.factor}
        sheet = pd.concat([legs, pd.DataFrame([total_row])], ignore_index=True)
        sheet.insert(0, "end", format_clock(start + 4 * QUARTER_S))
        sheet.insert(0, "start", format_clock(start))
        return sheet

    def build_movement_table(self) -> pd.DataFrame:
        """Per movement and kind: the count, that in the peak hour, and travel times."""
        since = self.trips["start"] - (self.peak.start if self.peak else np.nan)
        trips = self.trips.assign(peak=since.between(0, 3 * QUARTER_S))
        groups = trips.groupby(["kind", *MOVEMENT_COLUMNS])
        table = groups.agg(
            count=("peak", "size"), peak=("peak", "sum"), median=("travel", "median")
        )
        return table.assign(slow=groups["travel"].quantile(0.85)).reset_index()


def count_movements(
    traffic_model: TrafficModel,
    movements: Movements,
    is_included: np.ndarray,
    clock: Clock,
    period: tuple[float, float],
    orientation: tuple[float, bool],
) -> TurningCounts:
    """`is_included` marks the vehicles that pass the filters. `orientation` is (north, y_down)."""
    vehicles, tracks = traffic_model.vehicles, traffic_model.tracks
    names = np.array([*(leg.name for leg in movements.legs), "unknown"], object)
    ignored = np.array([*(leg.is_ignored for leg in movements.legs), False])
    is_passage = (
        is_included
        & (vehicles.kinds != PEDESTRIAN)
        & (vehicles.is_moving | traffic_model.is_waiting)
    )
    is_ignored = is_passage & (ignored[movements.entry_legs] | ignored[movements.exit_legs])
    counted = np.flatnonzero(is_passage & ~is_ignored)
    is_timed = movements.is_observed & ~vehicles.is_truncated.any(axis=1)
    travel = np.where(is_timed, vehicles.durations / (clock.ticks_per_second or 1), np.nan)
    rows = list(
        zip(
            counted,
            names[movements.entry_legs[counted]],
            names[movements.exit_legs[counted]],
            movements.turns[counted],
            vehicles.times[counted, 0],
            travel[counted],
        )
    )
    rows += [
        (pedestrian, names[leg], names[leg], f"crossing to {towards}", time, np.nan)
        for pedestrian, leg, towards, time in movements.crossings
        if is_included[pedestrian] and not ignored[leg]
    ]
    trips = pd.DataFrame(rows, columns=["vehicle", *MOVEMENT_COLUMNS, "time", "travel"])
    trips = trips.astype(
        {"vehicle": int, "time": float, "travel": float} | dict.fromkeys(MOVEMENT_COLUMNS, str)
    )
    trips["kind"] = vehicles.kinds[trips["vehicle"]]
    classes = [
        tracks.classes[index]
        for index in tracks.entry_indices[vehicles.first_tracks[trips["vehicle"]]]
    ]
    trips["class"] = [name or KIND_NAMES[kind] for name, kind in zip(classes, trips["kind"])]

    quarters: dict[float, bool] = {}
    breaks, trips["start"] = [], np.nan
    if (
        clock.origin_s is not None
        and clock.ticks_per_second
        and len(vehicles.recording_spans)
        and not vehicles.conflicting_tracks
    ):
        trips["start"] = (
            (trips["time"] / clock.ticks_per_second + clock.origin_s) // QUARTER_S * QUARTER_S
        )
        headway = (
            np.ptp(vehicles.recording_spans, axis=1).sum() / len(vehicles) / clock.ticks_per_second
        )
        tolerance_s = float(np.clip(TOLERANCE_HEADWAYS * headway, *TOLERANCE_RANGE_S))
        spans = _merge_spans(
            np.clip(vehicles.recording_spans, *period) / clock.ticks_per_second + clock.origin_s,
            tolerance_s,
        )
        quarters, breaks = _list_quarters(spans, tolerance_s), [*zip(spans[:-1, 1], spans[1:, 0])]
        # The last vehicles' few seconds in the picture do not open a quarter of their own.
        used_starts = set(trips["start"])
        quarters = {
            start: is_complete
            for start, is_complete in quarters.items()
            if is_complete or start in used_starts
        }

    legs = [leg for leg in movements.legs if not leg.is_ignored]
    compass_names = (
        assign_compass_names(compute_bearings(legs, *orientation), 4) if len(legs) <= 4 else None
    )
    is_pedestrian = is_included & vehicles.is_moving & (vehicles.kinds == PEDESTRIAN)
    uncounted = {
        "parked": is_included & traffic_model.is_parked & (vehicles.kinds != PEDESTRIAN),
        "false detections": is_included & traffic_model.is_false_detection,
        "on ignored legs": is_ignored,
        "pedestrians who cross no leg": is_pedestrian
        & ~np.isin(np.arange(len(vehicles)), trips["vehicle"]),
    }
    return TurningCounts(
        trips,
        quarters,
        None
        if compass_names is None
        else {leg.name: _APPROACH_BY_COMPASS[point] for leg, point in zip(legs, compass_names)},
        {reason: int(mask.sum()) for reason, mask in uncounted.items() if mask.any()},
        [leg.name for leg in legs],
        breaks,
    )


def cross_tabulate(rows: pd.Series, columns: pd.Series) -> pd.DataFrame:
    """Return what `pd.crosstab` does, in a third of its time."""
    return rows.groupby([rows, columns]).size().unstack(fill_value=0)


def _merge_spans(spans: np.ndarray, tolerance_s: float) -> np.ndarray:
    """Sort `spans`, and merge those that are within twice `tolerance_s` of each other."""
    starts, ends = spans[np.argsort(spans[:, 0])].T
    ends = np.maximum.accumulate(ends)
    has_gap = starts[1:] > ends[:-1] + 2 * tolerance_s
    return np.c_[starts[np.r_[True, has_gap]], ends[np.r_[has_gap, True]]]


def _list_quarters(spans: np.ndarray, tolerance_s: float) -> dict[float, bool]:
    quarters: dict[float, bool] = {}
    for first, last in spans:
        for start in np.arange(first // QUARTER_S, last // QUARTER_S + 1) * QUARTER_S:
            is_complete = first <= start + tolerance_s and last >= start + QUARTER_S - tolerance_s
            quarters[float(start)] = bool(is_complete) or quarters.get(start, False)
    return dict(sorted(quarters.items()))
