"""Each channel of each item as a short curve, for the scene of the analyses that have no map."""

import numpy as np

from clustering.core.series import Series

# A curve has fewer points where there are many to send.
MAX_POINT_COUNT, MIN_POINT_COUNT, MAX_VALUE_COUNT = 100, 24, 3_000_000


def choose_point_count(item_count: int, channel_count: int) -> int:
    return int(
        np.clip(MAX_VALUE_COUNT // (item_count * channel_count), MIN_POINT_COUNT, MAX_POINT_COUNT)
    )


def compute_profiles(series: Series, point_count: int, is_over_time: bool) -> np.ndarray:
    """Return (items, channels, point_count) curves: over time, or else from the 1st percentile to
    the 99th. They are NaN where a channel is missing.
    """
    if is_over_time:
        return (
            series.downsample(np.median(series.lengths) / point_count)
            .resample_to_length(point_count)
            .transpose(0, 2, 1)
        )
    profiles = np.empty((len(series), series.values.shape[1], point_count))
    quantiles = np.linspace(0.01, 0.99, point_count)
    for item in range(len(series)):
        sorted_values = np.sort(series[item].T)
        positions = quantiles * np.maximum(
            np.isfinite(sorted_values).sum(axis=1, keepdims=True) - 1, 0
        )
        profiles[item] = np.take_along_axis(sorted_values, positions.round().astype(int), 1)
    return profiles
