"""Resamples the chosen channels of all logs to one time step. A long gap is not filled."""

from dataclasses import replace
from typing import Any

import numpy as np
from numba import njit

from clustering.core.formatting import format_quantity
from clustering.core.series import Series
from clustering.core.tracks import Segments, Tracks, create_segments
from clustering.errors import InputError
from clustering.timeseries.channels import MAX_GAP_STEPS, ChannelAssessment

# Slow logs among fast ones must not grow to more than this many times all the rows.
MAX_GROWTH_FACTOR = 4
# A log with fewer rows than this, and than this fraction of the median, is excluded.
SHORT_LOG_ROWS, SHORT_LOG_FRACTION = 10, 0.1


def resample_logs(logs: Tracks, channels: ChannelAssessment, channel_indices: list[int]) -> Tracks:
    """Return `logs` with only `channel_indices`, linearly interpolated at one time step."""
    if not channel_indices:
        raise InputError(
            f"{logs.sources[0]}: no column looks like a signal. Choose some.", "channels"
        )
    present, steps = channels.present[:, channel_indices], channels.steps[:, channel_indices]
    # Each log's median step over its channels.
    log_steps = np.nanmedian(np.where(present, steps, np.nan)[present.any(axis=1)], axis=1)
    limits = np.where(present, MAX_GAP_STEPS * steps, -1)
    series, intervals = logs.series, np.diff(logs.times)
    log_by_row = series.item_indices
    is_continuous = (np.diff(log_by_row) == 0) & (intervals <= limits.max(axis=1)[log_by_row[1:]])
    step = max(
        float(f"{np.median(log_steps):.3g}"),
        intervals[is_continuous].sum() / MAX_GROWTH_FACTOR / len(log_by_row),
    )
    # Each segment between gaps has its own time grid.
    first_rows = np.flatnonzero(np.r_[True, ~is_continuous])
    last_rows = np.r_[first_rows[1:], len(log_by_row)] - 1
    counts = ((logs.times[last_rows] - logs.times[first_rows]) / step + 0.25).astype(int) + 1
    point_indices = np.arange(counts.sum()) - np.repeat(counts.cumsum() - counts, counts)
    times = np.repeat(logs.times[first_rows], counts) + point_indices * step
    lengths = np.bincount(log_by_row[first_rows], counts).astype(int)
    values = np.full((len(times), len(channel_indices)), np.nan)
    grid = Series.from_lengths(values, lengths)
    source_arrays = (np.asarray(logs.values), np.asarray(logs.times), series.offsets)
    _interpolate_channels(
        *source_arrays, np.array(channel_indices), limits, step, times, grid.offsets, values
    )

    filled = np.isfinite(values).any(axis=1)
    lengths = np.add.reduceat(filled, grid.offsets[:-1], dtype=np.int64)
    is_long_enough = lengths >= np.clip(SHORT_LOG_FRACTION * np.median(lengths), 2, SHORT_LOG_ROWS)
    filled &= np.repeat(is_long_enough, grid.lengths)
    exclusion_reasons = list(logs.exclusion_reasons)
    for index, length in zip(logs.entry_indices[~is_long_enough], lengths[~is_long_enough]):
        exclusion_reasons[index] = "too few rows" if length else "none of the chosen channels"
    if not filled.any():
        raise InputError(f"{logs.sources[0]}: no log has two values in these channels.", "channels")
    repairs = {
        "long gaps left open": int((np.diff(log_by_row[first_rows]) == 0).sum()),
        "stuck channels taken as missing": int(channels.stuck[:, channel_indices].sum()),
        "logs that lack a channel": int((~present).any(axis=1).sum()),
    }
    kept = slice(None) if filled.all() else filled
    return replace(
        logs,
        channels=[logs.channels[index] for index in channel_indices],
        values=values[kept],
        times=times[kept],
        lengths=lengths[is_long_enough],
        exclusion_reasons=exclusion_reasons,
        repairs=logs.repairs | {repair: count for repair, count in repairs.items() if count},
    )


def get_time_step(logs: Tracks) -> float:
    """Return the step of logs that `resample_logs` returned, in their own time unit."""
    intervals = np.diff(logs.times[:10_000])[np.diff(logs.series.item_indices[:10_000]) == 0]
    return float(f"{np.median(intervals):.3g}")


def get_time_unit(logs: Tracks) -> str:
    return "s" if logs.is_timed else "steps"


def split_into_windows(logs: Tracks, length: float) -> Segments:
    """Cut `logs` into windows of `length`, in their own time unit. No window spans a gap, and a
    remainder of under half a window is excluded.
    """
    step, log_by_row = get_time_step(logs), logs.series.item_indices
    length_text = format_quantity(length, get_time_unit(logs), 6)
    if (size := round(length / step)) < 2:
        raise InputError(f"A window of {length_text} is shorter than two rows.")
    starts_segment = np.r_[True, (np.diff(log_by_row) != 0) | (np.diff(logs.times) > 1.5 * step)]
    point_indices = (
        np.arange(len(starts_segment)) - np.flatnonzero(starts_segment)[starts_segment.cumsum() - 1]
    )
    first_rows = np.flatnonzero(point_indices % size == 0)
    lengths = np.diff(first_rows, append=len(starts_segment))
    if not (is_long_enough := lengths >= max(2, size / 2)).any():
        raise InputError(f"No log runs for half of {length_text} without a gap.")
    spans = np.c_[logs.times[first_rows], logs.times[first_rows + lengths - 1] + step]
    kept, reasons = (
        np.repeat(is_long_enough, lengths),
        np.where(is_long_enough, "", "under half a window").tolist(),
    )
    arrays = {
        "values": logs.values[kept],
        "times": logs.times[kept],
        "lengths": lengths[is_long_enough],
    }
    return create_segments(logs, log_by_row[first_rows], spans, reasons, **arrays)


@njit(nogil=True, cache=True)
def _interpolate_channels(
    values: Any,
    times: Any,
    offsets: Any,
    channel_indices: Any,
    limits: Any,
    step: float,
    grid: Any,
    bounds: Any,
    out: Any,
) -> None:
    for log, channel in np.ndindex(limits.shape):
        if limits[log, channel] < 0:
            continue
        column = values[offsets[log] : offsets[log + 1], channel_indices[channel]]
        present_rows = np.flatnonzero(np.isfinite(column))
        x, t, after = column[present_rows], times[offsets[log] + present_rows], 1
        for index in range(bounds[log], bounds[log + 1]):
            while after < len(t) - 1 and t[after] < grid[index]:
                after += 1
            span = t[after] - t[after - 1]
            fraction = (grid[index] - t[after - 1]) / span
            if span <= limits[log, channel] and -1 <= fraction <= 2:
                out[index, channel] = x[after - 1] + min(max(fraction, 0), 1) * (
                    x[after] - x[after - 1]
                )
            elif min(abs(fraction), abs(fraction - 1)) * span < step / 2:
                out[index, channel] = x[after - (fraction < 0.5)]
