"""Derives speed, acceleration, gap and speed difference from speed logs, at one time step."""

from dataclasses import replace

import numpy as np

from clustering.analyses.phases.settings import TREND_VARIABLES
from clustering.core.tracks import Tracks
from clustering.errors import InputError
from clustering.timeseries.channels import assess_channels
from clustering.timeseries.resampling import get_time_step, resample_logs

CHANNEL_NAMES = dict(zip(TREND_VARIABLES, ("speed_mps", "accel_mps2", "gap_m", "speed_diff_mps")))
MAX_STEP_S = 5
MAX_GAP_M = 200


def derive_signals(logs: Tracks, frame_rate: float | None) -> Tracks:
    """Return logs whose channels are `CHANNEL_NAMES`, less any that most drives lack."""
    kind = "clock" if logs.time_kind == "clock" else "seconds"
    logs = replace(logs, times=logs.get_times_s(frame_rate), time_kind=kind)
    if "gap" in logs.channels:  # With no vehicle ahead, loggers write 0, -1, 255 or 999.
        values, gap = np.array(logs.values), logs.channels.index("gap")
        values[(values[:, gap] <= 0) | (values[:, gap] > MAX_GAP_M), gap:] = np.nan
        logs = replace(logs, values=values)
    assessment = assess_channels(logs)
    # A steady speed is no stuck sensor here.
    assessment = replace(
        assessment, present=assessment.present | assessment.stuck, stuck=assessment.stuck & False
    )
    channel_indices = [
        index
        for index, name in enumerate(logs.channels)
        if name == "speed" or assessment.present[:, index].mean() > 0.5
    ]
    resampled = resample_logs(logs, assessment, channel_indices)
    if (step := get_time_step(resampled)) > MAX_STEP_S:
        raise InputError(
            f"{logs.sources[0]}: its rows are {step:g} s apart, too far to show an action. If the "
            "times are milliseconds, end the column's name with _ms."
        )
    columns = dict(zip(resampled.channels, resampled.values.T))
    derived_accel = np.full(len(resampled.times), np.nan)
    for start, stop in find_continuous_spans(resampled):
        derived_accel[start:stop] = np.gradient(columns["speed"][start:stop], step)
    logged_accel = columns.get("accel", derived_accel)
    columns["accel"] = np.where(np.isnan(logged_accel), derived_accel, logged_accel)
    names = [name for name in TREND_VARIABLES if name in columns]
    values = np.column_stack([columns[name] for name in names])
    return replace(resampled, channels=[CHANNEL_NAMES[name] for name in names], values=values)


def find_continuous_spans(logs: Tracks) -> np.ndarray:
    """Return the first row and the end of each run of two rows or more with no gap."""
    starts_span = np.r_[
        True,
        (np.diff(logs.series.item_indices) != 0)
        | (np.diff(logs.times) > 1.5 * get_time_step(logs)),
        True,
    ]
    bounds = np.flatnonzero(starts_span)
    return np.c_[bounds[:-1], bounds[1:]][np.diff(bounds) > 1]
