"""Driving style, adjusted for the kind of road.

Most statistics of a drive mainly reflect whether it was in town or on a motorway. Two do not: a
channel's z-score among all values at the same speed, and the intensity of its excursions.
"""

from dataclasses import replace

import numpy as np

from clustering.core.series import Series
from clustering.core.tracks import Tracks
from clustering.features.extraction import Features
from clustering.io.signals import signal_of

SPEED_BAND_COUNT = 12
# Below this fraction of the 95th percentile of speed, a vehicle is stopped, and shows no style.
STANDSTILL_FRACTION = 0.05
# A channel that hardly moves in one band of speed must not be magnified there.
MIN_SPREAD_FRACTION = 0.1


def find_speed_channel(logs: Tracks) -> int | None:
    return next(
        (index for index, name in enumerate(logs.channels) if signal_of(name) == "speed"), None
    )


def select_behaviour_channels(logs: Tracks) -> Tracks:
    """Return the channels other than speeds, with the speed's derivative if none is
    acceleration.
    """
    signals = [signal_of(name) for name in logs.channels]
    others = [index for index, signal in enumerate(signals) if signal != "speed"]
    names, values = [logs.channels[index] for index in others], logs.values[:, others]
    if "acceleration" not in signals:
        speed, intervals = signals.index("speed"), np.diff(logs.times)
        is_continuous = (np.diff(logs.series.item_indices) == 0) & (
            intervals < 1.5 * np.median(intervals)
        )
        change = np.diff(logs.values[:, speed]) / np.where(is_continuous, intervals, np.nan)
        names = [*names, f"{logs.channels[speed]} change"]
        values = np.c_[values, np.r_[change, np.nan]]
    return replace(logs, channels=names, values=np.ascontiguousarray(values))


def standardise_by_speed(series: Series, speeds: np.ndarray) -> Series:
    """Return each value as a z-score among all values at about the same speed."""
    moving = speeds > STANDSTILL_FRACTION * np.nanquantile(speeds, 0.95)
    edges = (
        np.quantile(speeds[moving], np.arange(1, SPEED_BAND_COUNT) / SPEED_BAND_COUNT)
        if moving.any()
        else []
    )
    bands, scores = np.searchsorted(edges, speeds), np.full(series.values.shape, np.nan)
    for column, target in zip(series.values.T, scores.T):
        if len(rows := np.flatnonzero(moving & np.isfinite(column))):
            values, row_bands = column[rows], bands[rows]
            counts = np.maximum(np.bincount(row_bands), 1)
            deviations = values - (np.bincount(row_bands, values) / counts)[row_bands]
            spread = (
                np.sqrt(np.bincount(row_bands, deviations**2) / counts)
                + MIN_SPREAD_FRACTION * values.std()
            )
            target[rows] = deviations / spread[row_bands] if np.ptp(values) else 0
    return Series(scores, series.offsets)


def compute_intensity_features(series: Series) -> Features:
    """Return the mean excursion above and below each channel's median, weighted by its square.

    Time spent cruising or stopped then has no weight.
    """
    starts, intensities = (
        series.offsets[:-1],
        np.full((len(series), series.values.shape[1], 2), np.nan),
    )
    for channel, column in enumerate(series.values.T):
        if (is_present := np.isfinite(column)).any():
            deviations = np.where(is_present, column - np.median(column[is_present]), 0)
            has_channel = np.logical_or.reduceat(is_present, starts)
            for side, excursions in enumerate((deviations.clip(0), -deviations.clip(None, 0))):
                cubes, squares = (np.add.reduceat(excursions**power, starts) for power in (3, 2))
                intensities[has_channel, channel, side] = (cubes / np.maximum(squares, 1e-300))[
                    has_channel
                ]
    return Features(["vigour_up", "vigour_down"], intensities)
