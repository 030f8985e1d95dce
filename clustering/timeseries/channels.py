"""Which channels to compare by default, and why not the others."""

from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple

import numpy as np
from numba import njit

from clustering.core.diagnostics import Diagnostic, create_diagnostic, format_diagnostic
from clustering.core.tracks import Tracks
from clustering.errors import InputError
from clustering.io.roles import words_of
from clustering.io.signals import no_signal, signal_of
from clustering.pipeline.run import Run
from clustering.settings.analysis import AnalysisSettings

# A value is valid for this many of its channel's median steps. A longer interval is a gap.
MAX_GAP_STEPS = 5.5
# A log that has a channel for less of its time than this lacks it.
MIN_COVERAGE = 0.5
# A channel is stuck in a log if it holds one value for this share of it, for this many rows, and
# this many times as long as it ever does in nearly all the logs where it moves.
STUCK_FRACTION, STUCK_ROWS, STUCK_FACTOR = 0.9, 20, 3
# A channel drifts if its mean change over half a minute, or half a short log, is less than this
# share of its mean distance from its middle.
DRIFT_FRACTION, DRIFT_S, DRIFT_ROWS = 0.25, 30, 100
# A channel that this fraction of the logs have, or fewer, is left out.
MIN_PRESENT_FRACTION = 0.5
# A counter makes this fraction of its changes in one direction, in this fraction of the logs. With
# fewer rows than this, any signal could.
COUNTER_MONOTONIC_FRACTION, COUNTER_LOG_FRACTION, COUNTER_MIN_ROWS = 0.98, 0.8, 10
MAX_TESTED_ROWS = 200_000
# Channels that correlate more than this are duplicates.
DUPLICATE_CORRELATION = 0.98
COMPARED_ROW_COUNT = 5000
EXCLUSION_TEMPLATES = {
    "ruled_out_by_name": "{description}",
    "blank": "blank",
    "position": "a position",
    "missing": "missing in {missing_count:,} of {log_count:,} logs",
    "mostly_blank": "mostly blank",
    "constant": "constant",
    "constant_per_log": "constant within each log",
    "counter": "a counter",
    "drifting": "drifts slowly",
    "unknown_signal": "not a known driving signal",
    "duplicate": "nearly the same as {original}",
}


@dataclass(frozen=True)
class ChannelAssessment:
    """`exclusions` say why a channel is left out, and are None for a chosen one. [log, channel]
    arrays: `steps` is the usual time between values, and `present` is false where a log lacks it.
    """

    cache_name: ClassVar[str] = "channels"
    names: list[str]
    exclusions: list[Diagnostic | None]
    coverage: np.ndarray
    steps: np.ndarray
    present: np.ndarray
    stuck: np.ndarray

    @property
    def reasons(self) -> list[str]:
        """The exclusions as text."""
        return [format_diagnostic(exclusion, EXCLUSION_TEMPLATES) for exclusion in self.exclusions]

    def select(self, requested_names: Any) -> list[int]:
        """Return the indices of `requested_names`, in any letter case, or of the defaults
        for None.
        """
        if requested_names is None:
            return [index for index, exclusion in enumerate(self.exclusions) if not exclusion]
        index_by_name = {words_of(name): index for index, name in enumerate(self.names)}
        index_by_name |= {name: index for index, name in enumerate(self.names)}
        indices = set()
        for name in requested_names:
            if (index := index_by_name.get(name, index_by_name.get(words_of(name)))) is None:
                listed = ", ".join(self.names[:25]) + (", …" if len(self.names) > 25 else "")
                raise InputError(
                    f"There is no channel {name!r}. The channels are: {listed}.", "channels"
                )
            if not self.present[:, index].any():
                raise InputError(
                    f"The channel {name!r} is blank or stuck in every log.", "channels"
                )
            indices.add(index)
        return sorted(indices)


def get_channel_assessment(run: Run[AnalysisSettings]) -> ChannelAssessment:
    return run.cache.get(ChannelAssessment, run.reading_key, lambda: assess_channels(run.read()))


def assess_channels(logs: Tracks) -> ChannelAssessment:
    series, is_timed = logs.series, logs.is_timed
    statistics_array = np.zeros((6, len(series), len(logs.channels)))
    _fill_channel_statistics(
        np.asarray(logs.values),
        np.asarray(logs.times),
        series.offsets,
        DRIFT_S if is_timed else DRIFT_ROWS,
        statistics_array,
    )
    steps, covered, value_counts, longest_runs, monotonic_fractions, mean_changes = statistics_array
    is_constant = (longest_runs >= STUCK_FRACTION * value_counts) & (value_counts > 0)
    stuck = np.zeros_like(is_constant)
    for index in range(len(logs.channels)):
        is_varying = (value_counts[:, index] > 0) & ~is_constant[:, index]
        if is_varying.sum() >= max(int(is_constant[:, index].sum()), 1):
            run_limit = max(
                STUCK_ROWS, STUCK_FACTOR * np.quantile(longest_runs[is_varying, index], 0.95)
            )
            stuck[:, index] = is_constant[:, index] & (longest_runs[:, index] > run_limit)
    present = (covered >= MIN_COVERAGE) & ~stuck
    coverage = (covered * ~stuck).mean(axis=0)

    exclusions = []
    for index in range(len(logs.channels)):
        is_present = present[:, index]
        statistics = _ChannelStatistics(
            value_counts[is_present, index],
            longest_runs[is_present, index],
            monotonic_fractions[is_present, index],
            mean_changes[is_present, index],
        )
        exclusions.append(_find_exclusion(logs, index, is_present, statistics))
    _exclude_redundant(logs, exclusions, coverage, present)
    return ChannelAssessment(logs.channels, exclusions, coverage, steps, present, stuck)


class _ChannelStatistics(NamedTuple):
    """Of one channel, in each log that has it."""

    value_counts: np.ndarray
    longest_runs: np.ndarray
    monotonic_fractions: np.ndarray
    mean_changes: np.ndarray


def _find_exclusion(
    logs: Tracks, channel: int, is_present: np.ndarray, statistics: _ChannelStatistics
) -> Diagnostic | None:
    """Return the first reason to leave `channel` out, whatever the other channels are."""
    name, values = (
        logs.channels[channel],
        logs.values[:: len(logs.values) // MAX_TESTED_ROWS + 1, channel],
    )
    values = values[np.isfinite(values)]
    if description := no_signal(name):
        return create_diagnostic("ruled_out_by_name", description=description)
    # x and y are a position, but x, y and z a sensor's axes.
    is_position = words_of(name) in ("x", "y", "x m", "y m")
    checks = {
        "blank": len(values) == 0,
        "position": is_position and "z" not in map(words_of, logs.channels),
        "missing" if len(is_present) > 1 else "mostly_blank": is_present.mean()
        <= MIN_PRESENT_FRACTION,
        "constant": len(values) > 0 and np.ptp(values) == 0,
        "constant_per_log": (statistics.longest_runs >= statistics.value_counts).all(),
    }
    if not any(checks.values()) and not signal_of(name):
        is_monotonic = statistics.monotonic_fractions > COUNTER_MONOTONIC_FRACTION
        checks["counter"] = (
            is_monotonic.mean() > COUNTER_LOG_FRACTION
            and statistics.value_counts.mean() > COUNTER_MIN_ROWS
        )
        spread = np.abs(values - np.median(values)).mean()
        checks["drifting"] = statistics.mean_changes.mean() < DRIFT_FRACTION * spread
    if code := next((code for code, holds in checks.items() if holds), None):
        missing_count = int((~is_present).sum())
        return create_diagnostic(code, missing_count=missing_count, log_count=len(is_present))
    return None


def _exclude_redundant(
    logs: Tracks, exclusions: list[Diagnostic | None], coverage: np.ndarray, present: np.ndarray
) -> None:
    """Add to `exclusions` the unknown signals beside known ones, and the duplicates."""
    names, sampled_rows = logs.channels, _sample_rows(logs)
    usable = [index for index, exclusion in enumerate(exclusions) if not exclusion]
    if sum(bool(signal_of(names[index])) for index in usable) >= 2:
        for index in usable:
            exclusions[index] = (
                None if signal_of(names[index]) else create_diagnostic("unknown_signal")
            )
    kept: list[int] = []
    for index in sorted(
        usable, key=lambda index: (bool(exclusions[index]), -np.round(coverage[index], 1))
    ):
        original = next(
            (
                other
                for other in kept
                if _are_duplicates(sampled_rows[:, index], sampled_rows[:, other])
            ),
            None,
        )
        if original is not None:
            exclusions[index] = create_diagnostic("duplicate", original=names[original])
        elif not exclusions[index]:
            kept.append(index)
    if not kept:  # Whatever has values is better than nothing.
        for index in np.flatnonzero(present.any(axis=0)).tolist():
            if not no_signal(names[index]):
                exclusions[index] = None


def _sample_rows(logs: Tracks) -> np.ndarray:
    """Return evenly spaced rows, in which a missing value takes the value just before it."""
    rows = np.arange(0, len(logs.values), len(logs.values) // COMPARED_ROW_COUNT + 1)
    sampled_rows = logs.values[rows]
    for lag in range(1, 8):
        sampled_rows = np.where(
            np.isnan(sampled_rows), logs.values[np.maximum(rows - lag, 0)], sampled_rows
        )
    return sampled_rows


def _are_duplicates(first: np.ndarray, second: np.ndarray) -> bool:
    both = np.isfinite(first) & np.isfinite(second)
    if both.sum() < 20 or np.ptp(first[both]) == 0 or np.ptp(second[both]) == 0:
        return False
    return bool(abs(np.corrcoef(first[both], second[both])[0, 1]) > DUPLICATE_CORRELATION)


@njit(nogil=True, cache=True)
def _fill_channel_statistics(
    values: Any, times: Any, offsets: Any, lag: float, statistics_array: Any
) -> None:
    """Store for each log and channel: the median step, the fraction of time covered, the value
    count, the longest constant run, the fraction of changes in the commoner direction, and the mean
    change over `lag`.
    """
    for log in range(len(offsets) - 1):
        log_times = times[offsets[log] : offsets[log + 1]]
        block = values[offsets[log] : offsets[log + 1]]
        intervals = np.diff(log_times)
        log_step = np.median(intervals)
        for channel in range(values.shape[1]):
            present_rows = np.flatnonzero(np.isfinite(block[:, channel]))
            if len(present_rows) < 2:
                continue
            x, t = block[present_rows, channel], log_times[present_rows]
            gaps = np.diff(t)
            step = log_step if len(present_rows) == len(log_times) else np.median(gaps)
            # A gap in the whole log does not count against a channel.
            recorded = intervals[intervals <= MAX_GAP_STEPS * max(step, log_step)].sum()
            covered = gaps[gaps <= MAX_GAP_STEPS * step].sum() / recorded
            run = longest = 1
            rise_count = fall_count = lagged = 0
            mean_change, lag_limit = 0.0, min(lag, (t[-1] - t[0]) / 2)
            for index in range(1, len(x)):
                run = run + 1 if x[index] == x[index - 1] else 1
                longest = max(longest, run)
                rise_count, fall_count = (
                    rise_count + (x[index] > x[index - 1]),
                    fall_count + (x[index] < x[index - 1]),
                )
                while t[index] - t[lagged + 1] >= lag_limit:
                    lagged += 1
                mean_change += abs(x[index] - x[lagged]) / (len(x) - 1)
            monotonic_fraction = max(rise_count, fall_count) / max(rise_count + fall_count, 1)
            for index, value in enumerate(
                (
                    step,
                    min(covered, 1.0),
                    1.0 * len(x),
                    1.0 * longest,
                    monotonic_fraction,
                    mean_change,
                )
            ):
                statistics_array[index, log, channel] = value
