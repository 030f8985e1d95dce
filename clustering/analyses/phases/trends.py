"""One variable's trend at each moment: increasing, decreasing, or stable and high or low."""

from itertools import pairwise

import numpy as np
from scipy.ndimage import gaussian_filter1d

from clustering.analyses.phases.settings import TREND_VARIABLES, PhaseSettings
from clustering.analyses.phases.signals import CHANNEL_NAMES
from clustering.core.series import find_runs
from clustering.core.tracks import Tracks
from clustering.timeseries.resampling import get_time_step

INCREASING, DECREASING, HIGH, LOW, UNKNOWN = range(5)
TREND_NAMES = ("increasing", "decreasing", "stable high", "stable low", "unknown")
# A variable is level while it would take longer than this to change by theta.
STABLE_TIME_S = 10
# Turning points are those of a Gaussian mean, of a width in seconds between these: the least that
# keeps the noise from making any. In seconds, so that 1 Hz and 10 Hz give the same.
SMOOTHING_RANGE_S = (0.7, 2.0)


def classify_trends(
    values: np.ndarray, step: float, theta: float, delta: float, gamma: float
) -> np.ndarray:
    """Return the trend of each step between `values`, which are `step` seconds apart.

    `theta` is the least change that is a trend, and `delta` the level above which stable is high,
    both in the variable's unit. A stable segment shorter than `gamma` seconds joins a neighbour.
    """
    stable_slope = theta / STABLE_TIME_S
    # Second differences cancel a steady rise. 1.65 is their median size for unit noise.
    noise = np.median(np.abs(np.diff(values, 2))) / 1.65 if len(values) > 2 else 0
    width = np.clip((noise * step**0.5 / 2.66 / stable_slope) ** (2 / 3), *SMOOTHING_RANGE_S) / step
    # Mirrored about each end, so that a rise goes on to the last value.
    pad = min(len(values) - 1, int(3 * width) + 1)
    smooth = gaussian_filter1d(np.pad(values, pad, "reflect", reflect_type="odd"), width)[pad:-pad]
    slopes = np.diff(smooth) / step

    def keep_significant(directions: np.ndarray, min_slope: float = 0) -> np.ndarray:
        bounds = _find_label_bounds(directions)
        changes, lengths = np.diff(smooth[bounds]), np.diff(bounds)
        is_significant = (np.abs(changes) > theta) & (np.abs(changes) > min_slope * lengths * step)
        return np.repeat(np.sign(changes) * is_significant, lengths)

    directions = keep_significant(np.sign(slopes) * (np.abs(slopes) > stable_slope))
    # An uneven rise is made of segments that are each too small.
    directions = np.where(directions == 0, keep_significant(directions, stable_slope), directions)
    bounds = _find_label_bounds(directions)
    lengths = np.diff(bounds)
    for index in np.flatnonzero((directions[bounds[:-1]] == 0) & (lengths * step < gamma)):
        if (
            0 < index < len(lengths) - 1
            and min(lengths[index - 1], lengths[index + 1]) > lengths[index]
        ):
            start, stop = bounds[index : index + 2]
            continues_next = (smooth[stop] - smooth[start]) * directions[stop] > 0
            directions[start:stop] = directions[stop] if continues_next else directions[start - 1]
    _sharpen_corners(directions, slopes, int(2 * width))
    bounds = _find_label_bounds(directions)
    is_high = np.repeat(
        np.add.reduceat(values[:-1], bounds[:-1]) / np.diff(bounds) > delta, np.diff(bounds)
    )
    return np.select(
        [directions > 0, directions < 0, is_high], [INCREASING, DECREASING, HIGH], LOW
    ).astype(np.int8)


def _find_label_bounds(labels: np.ndarray) -> np.ndarray:
    return np.flatnonzero(np.r_[True, labels[1:] != labels[:-1], True])


def _sharpen_corners(directions: np.ndarray, slopes: np.ndarray, max_shift: int) -> None:
    """Undo the smoothing's spread of a rise into a stable segment. The corner is at half slope."""
    bounds = _find_label_bounds(directions).tolist()
    for start, stop in pairwise(bounds):
        if directions[start]:
            steep = np.flatnonzero(
                np.abs(slopes[start:stop]) >= np.median(np.abs(slopes[start:stop])) / 2
            )
            if start and not directions[start - 1]:
                directions[start : start + min(steep[0], max_shift)] = 0
            if stop < len(directions) and not directions[stop]:
                directions[max(start + steep[-1] + 1, stop - max_shift) : stop] = 0


def classify_all_trends(logs: Tracks, spans: np.ndarray, settings: PhaseSettings) -> np.ndarray:
    """Return (rows, channels) trends from each row within `spans` to the next."""
    trend_codes, step = np.full(logs.values.shape, UNKNOWN, np.int8), get_time_step(logs)
    for name in TREND_VARIABLES:
        if CHANNEL_NAMES[name] in logs.channels:
            channel = logs.channels.index(CHANNEL_NAMES[name])
            limits = (
                getattr(settings, f"theta_{name}"),
                getattr(settings, f"delta_{name}"),
                settings.gamma,
            )
            for first, last in spans.tolist():
                column = logs.values[first:last, channel]
                present_runs = find_runs(np.isfinite(column))
                for start, stop in present_runs:
                    if stop - start > 1:
                        trend_codes[first + start : first + stop - 1, channel] = classify_trends(
                            column[start:stop], step, *limits
                        )
    return trend_codes
