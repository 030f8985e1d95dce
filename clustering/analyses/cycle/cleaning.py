"""Cleans speed logs into trips at 1 Hz in km/h, with a record of what each rule changed."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar

import numpy as np
from scipy.ndimage import convolve1d

from clustering.analyses.cycle.indicators import KMH_PER_MPS, STEADY_MPS2
from clustering.analyses.cycle.settings import CycleSettings
from clustering.core.series import Series, find_runs
from clustering.core.tracks import Tracks
from clustering.errors import InputError

RULES = {
    "impossible": "Impossible speeds removed",
    "noise": "Noise at a standstill set to 0",
    "no_fix": "Zeros from a missing fix removed",
    "spike": "Spikes and impossible steps repaired",
    "filled": "Short gaps filled",
    "stop": "Silent stops filled as idle",
    "break": "Other gaps, which start a new trip",
    "creep": "Creeping taken as idle",
    "parking": "Parking and mere shunting removed",
    "idle": "Long idles cut short",
}
# Slower than this, in km/h, is a receiver's noise at a standstill.
STANDING_KMH = 0.5
# No vehicle gets from rest to this speed, or back, in one second. Such zeros are a missing fix.
NO_FIX_KMH = 36
# A repair replaces this many values at most. A step that needs more starts a new trip.
MAX_REPAIR_LENGTH = 8
# A logger never reads 0 if fewer than half of its readings do while it stays very slow for this
# long.
STANDSTILL_S = 5
# With longer steps, accelerations come out far too gentle. A longer `fill_gap` allows them.
MAX_STEP_S = 3
# Noise at a standstill is removed only if it covers more than this fraction of a log.
MIN_STANDSTILL_FRACTION = 0.02
# A log with a shorter step is averaged to 1 Hz.
MIN_UNAVERAGED_STEP_S = 0.75
DECIMALS = 3
# In km/h a second, so that rounding cannot carry a step past a limit.
SLOPE_MARGIN = 0.005

Events = list[tuple[str, float, float, float]]


@dataclass(frozen=True)
class Trips:
    """`times` are on each log's own clock, and `log_indices` gives each trip's log.

    A row of `events` holds a rule's index in `RULES`, a log, a start, an end, and the seconds
    changed.
    """

    cache_name: ClassVar[str] = "trips"
    speeds: np.ndarray
    times: np.ndarray
    offsets: np.ndarray
    log_indices: np.ndarray
    events: np.ndarray

    @cached_property
    def series(self) -> Series:
        return Series(self.speeds[:, None], self.offsets)

    @cached_property
    def accelerations(self) -> np.ndarray:
        changes = np.diff(self.speeds, append=0) / KMH_PER_MPS
        changes[self.offsets[1:] - 1] = 0
        return changes

    def count_changes(self) -> dict[str, tuple[int, int]]:
        """Return rule -> the number of its events, and the seconds that it changed."""
        rules = self.events[:, 0].astype(int)
        counts, seconds = (np.bincount(rules, x, len(RULES)) for x in (None, self.events[:, 4]))
        return {
            rule: (int(counts[index]), round(seconds[index])) for index, rule in enumerate(RULES)
        }


def clean_logs(logs: Tracks, log_indices: np.ndarray, settings: CycleSettings) -> Trips:
    """Clean the logs at `log_indices`, whose first channel is speed in m/s."""
    times_s, trips, trip_logs, events = logs.get_times_s(settings.frame_rate), [], [], []
    for log in log_indices.tolist():
        rows = logs.series.get_row_slice(log)
        if (step := np.median(np.diff(times_s[rows]))) > max(MAX_STEP_S, settings.fill_gap - 2):
            raise InputError(
                f"{logs.sources[logs.entry_indices[log]]}: its rows are {step:g} s apart, and a "
                "cycle needs one about every second. If the times are milliseconds, end the "
                "column's name with _ms."
            )
        log_events: Events = []
        for times, speeds in _iter_trips(
            times_s[rows], logs.values[rows, 0] * KMH_PER_MPS, step, settings, log_events
        ):
            for trip in _remove_long_stops(times, speeds, settings, log_events):
                trips.append(trip)
                trip_logs.append(log)
        events += [(list(RULES).index(rule), log, *event) for rule, *event in log_events]
    lengths = [len(times) for times, _ in trips]
    times, speeds = (
        np.concatenate([np.empty(0), *(trip[index] for trip in trips)]) for index in (0, 1)
    )
    offsets = np.r_[0, np.cumsum(lengths)].astype(np.int64)
    return Trips(
        _round_speeds(speeds),
        times,
        offsets,
        np.array(trip_logs, int),
        np.array(events, float).reshape(-1, 5),
    )


def smooth_speeds(speeds: np.ndarray, width: int) -> np.ndarray:
    """Return a moving mean over `width` seconds. Stops keep their length, and no step steepens."""
    if width < 2:
        return speeds
    weights = np.ones(width) if width % 2 else np.r_[0.5, np.ones(width - 1), 0.5]
    mean = convolve1d(speeds, weights / width, mode="nearest")
    # Near a stop, the mean would reach into it.
    return np.where(convolve1d((speeds == 0) * 1.0, weights, mode="nearest") > 0, speeds, mean)


def _iter_trips(
    times: np.ndarray, speeds: np.ndarray, step: float, settings: CycleSettings, events: Events
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Repair one log, append to `events`, and yield each trip's times and speeds at 1 Hz."""

    def record_events(rule: str, spans: np.ndarray, step: float) -> None:
        events.extend((rule, times[a], times[b - 1], (b - a) * step) for a, b in spans)

    start_time = times[0]
    # A receiver's noise may dip just below zero.
    is_possible = (speeds > -1) & (speeds <= settings.top_speed)
    record_events("impossible", find_runs(~is_possible), min(step, 1))
    times, speeds = times[is_possible], speeds[is_possible]
    if step < MIN_UNAVERAGED_STEP_S and len(times):
        seconds, second_by_row = np.unique(
            (times - start_time + 0.5 - 1e-6) // 1, return_inverse=True
        )
        times = start_time + seconds
        speeds = np.bincount(second_by_row, speeds) / np.bincount(second_by_row)
        step = 1
    if len(times) < 2:
        return
    record_events("noise", _zero_standstill_noise(times, speeds, step, settings), step)
    speeds = np.where(speeds < STANDING_KMH, 0, speeds)
    max_rise, max_fall = (
        settings.most_accel * KMH_PER_MPS - SLOPE_MARGIN,
        settings.most_braking * KMH_PER_MPS - SLOPE_MARGIN,
    )
    max_gap_s = max(settings.fill_gap + 1, 1.5 * step)

    lost_spans = _find_lost_fixes(times, speeds, max_rise, max_gap_s)
    record_events("no_fix", lost_spans, 1)
    has_fix = np.ones(len(speeds), bool)
    for start, stop in lost_spans:
        has_fix[start:stop] = False
    times, speeds = times[has_fix], speeds[has_fix]
    if len(times) < 2:
        return

    record_events("spike", _repair_spikes(times, speeds, max_rise, max_fall, max_gap_s), 1)
    gaps, slopes = np.diff(times), np.diff(speeds) / np.diff(times)
    at_rest = np.maximum(speeds[:-1], speeds[1:]) <= settings.rest_speed
    stops = at_rest & (gaps > max(2.5, 1.5 * step)) & (gaps <= settings.stop_gap + 1)
    breaks = ~stops & (
        (gaps > max_gap_s) | (slopes > max_rise + 1e-6) | (slopes < -max_fall - 1e-6)
    )
    for rule, mask in (
        ("stop", stops),
        ("break", breaks),
        ("filled", ~stops & ~breaks & (gaps > 1.5)),
    ):
        events.extend(
            (rule, times[stop_rows], times[stop_rows + 1], gaps[stop_rows] - 1)
            for stop_rows in np.flatnonzero(mask)
        )
    stop_rows = np.flatnonzero(stops)
    halt_times = times[stop_rows] + np.maximum(1, speeds[stop_rows] / max_fall)
    start_times = times[stop_rows + 1] - np.maximum(1, speeds[stop_rows + 1] / max_rise)
    has_room = halt_times < start_times
    insert_rows = np.repeat(stop_rows[has_room] + 1, 2)
    points = (
        np.insert(times, insert_rows, np.c_[halt_times, start_times][has_room].ravel()),
        np.insert(speeds, insert_rows, 0),
    )
    for first, last in zip(times[np.r_[True, breaks]], times[np.r_[breaks, True]]):
        seconds = start_time + np.arange(
            np.ceil(first - start_time - 1e-6), np.floor(last - start_time + 1e-6) + 1
        )
        if len(seconds) > 1:
            trip_rows = slice(
                np.searchsorted(points[0], first), np.searchsorted(points[0], last, "right")
            )
            resampled = np.interp(
                seconds - start_time, points[0][trip_rows] - start_time, points[1][trip_rows]
            )
            yield (
                seconds,
                _revert_steep_steps(
                    smooth_speeds(resampled, settings.smoothing), resampled, max_rise, max_fall
                ),
            )


def _zero_standstill_noise(
    times: np.ndarray, speeds: np.ndarray, step: float, settings: CycleSettings
) -> np.ndarray:
    """Set to 0, in place, the standstills of a logger that never reads 0. Return their spans."""
    slow_spans = find_runs(speeds < settings.noise_speed)
    slow_spans = slow_spans[np.ptp(slow_spans, axis=1) * step > STANDSTILL_S]
    rows = np.concatenate([np.empty(0, int), *(np.arange(*span) for span in slow_spans)])
    if len(rows) <= MIN_STANDSTILL_FRACTION * len(speeds) or (speeds[rows] <= 0).mean() >= 0.5:
        return np.empty((0, 2), int)
    speeds[rows] = 0
    # A standstill may continue after the logger was off. Each side is then an event of its own.
    has_gap = (np.diff(rows) > 1) | (np.diff(times[rows]) > settings.stop_gap)
    parts = np.split(rows, np.flatnonzero(has_gap) + 1)
    return np.array([[part[0], part[-1] + 1] for part in parts])


def _find_lost_fixes(
    times: np.ndarray, speeds: np.ndarray, max_rise: float, max_gap_s: float
) -> np.ndarray:
    """Return the (runs, 2) spans of zeros that an impossible step enters or leaves."""
    intervals = np.diff(times)
    is_steep = np.abs(np.diff(speeds)) > np.maximum(NO_FIX_KMH, max_rise * intervals)
    is_jump = np.r_[False, is_steep & (intervals <= max_gap_s), False]
    zero_spans = find_runs(speeds == 0)
    spans = zero_spans[is_jump[zero_spans].any(axis=1)]
    # Where the vehicle came to rest, or left it, in the ordinary way, that zero is real.
    spans += np.c_[
        ~is_jump[spans[:, 0]] & (spans[:, 0] > 0),
        -1 * (~is_jump[spans[:, 1]] & (spans[:, 1] < len(speeds))),
    ]
    return spans[spans[:, 0] < spans[:, 1]]


def _repair_spikes(
    times: np.ndarray, speeds: np.ndarray, max_rise: float, max_fall: float, max_gap_s: float
) -> np.ndarray:
    """Interpolate over each impossible step, in place, across as few values as possible. Return the
    (repairs, 2) spans.
    """
    gaps, slopes, repaired = np.diff(times), np.diff(speeds) / np.diff(times), []
    for index in np.flatnonzero(
        ((slopes > max_rise) | (slopes < -max_fall)) & (gaps <= max_gap_s)
    ).tolist():
        if -max_fall <= (speeds[index + 1] - speeds[index]) / gaps[index] <= max_rise:
            continue
        options = [
            (end - start, abs(slope), start, end)
            for start in range(max(0, index - MAX_REPAIR_LENGTH), index + 1)
            for end in range(index + 1, min(len(speeds), start + MAX_REPAIR_LENGTH + 2))
            if -max_fall
            <= (slope := (speeds[end] - speeds[start]) / (times[end] - times[start]))
            <= max_rise
            and times[end] - times[start] <= MAX_REPAIR_LENGTH + max_gap_s
            # The far end must not be part of the same spike.
            and (
                end + 1 == len(speeds)
                or -max_fall <= (speeds[end + 1] - speeds[end]) / gaps[end] <= max_rise
                or slope * (speeds[end + 1] - speeds[end]) > 0
            )
        ]
        if options:
            start, end = min(options)[2:]
            speeds[start:end] = np.interp(
                times[start:end], times[[start, end]], speeds[[start, end]]
            )
            repaired.append((start + 1, end))
    return np.array(repaired, int).reshape(-1, 2)


def _revert_steep_steps(
    smoothed: np.ndarray, original: np.ndarray, max_rise: float, max_fall: float
) -> np.ndarray:
    """Return `smoothed`, with the `original` values around any step that it made too steep."""
    while smoothed is not original and len(
        steep := np.flatnonzero(
            (np.diff(smoothed) > max_rise + 1e-3) | (np.diff(smoothed) < -max_fall - 1e-3)
        )
    ):
        smoothed[steep], smoothed[steep + 1] = original[steep], original[steep + 1]
    return smoothed


def _remove_long_stops(
    times: np.ndarray, speeds: np.ndarray, settings: CycleSettings, events: Events
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    def record_event(rule: str, start: int, stop: int) -> None:
        events.append((rule, times[start], times[stop - 1], stop - start))

    speeds = np.where(speeds < 0.5 * 10.0**-DECIMALS, 0, speeds)
    if speeds.max() < max(settings.creep_speed, STANDING_KMH):
        record_event("parking", 0, len(speeds))
        return
    moving_spans = find_runs(speeds > 0)
    creeps = (np.maximum.reduceat(speeds, moving_spans[:, 0]) < settings.creep_speed) & (
        moving_spans[:, 0] > 0
    )
    for start, stop in moving_spans[creeps & (moving_spans[:, 1] < len(speeds))]:
        speeds[start:stop] = 0
        record_event("creep", start, stop)
    kept, starts_trip, idles = (
        np.ones(len(speeds), bool),
        np.zeros(len(speeds), int),
        find_runs(speeds == 0),
    )
    for start, stop in idles[
        np.ptp(idles, axis=1) > min(settings.longest_idle, settings.parking + 1)
    ]:
        parked = stop - start > settings.parking + 1
        # A parked vehicle keeps the zero that it came to, and the one that it leaves from.
        start, stop = (start + 1, stop - 1) if parked else (start + settings.longest_idle, stop)
        kept[start:stop] = False
        starts_trip[stop - 1] = parked
        record_event("parking" if parked else "idle", start, stop)
    cuts = np.flatnonzero(np.diff(starts_trip.cumsum()[kept])) + 1
    for trip in zip(np.split(times[kept], cuts), np.split(speeds[kept], cuts)):
        if len(trip[1]) > 1 and trip[1].any():
            yield trip


def _round_speeds(speeds: np.ndarray) -> np.ndarray:
    """Round as cleaned.csv does. A step exactly at `STEADY_MPS2` would be classified by rounding
    error, so it is moved off that threshold.
    """
    units = np.round(speeds * 10**DECIMALS).astype(np.int64)
    while len(
        ties := np.flatnonzero(
            np.abs(np.diff(units)) == round(STEADY_MPS2 * KMH_PER_MPS * 10**DECIMALS)
        )
    ):
        ties = ties[np.diff(ties, prepend=-2) > 1]
        units[ties + (units[ties + 1] > 0)] += 1
    return units / 10**DECIMALS
