"""Features of a channel's levels: over the whole log, and window by window."""

from typing import Any

import numpy as np
from numba import njit

from clustering.features.univariate import NamedFeatures, UnivariateSeries

# Of the differences between consecutive values.
CHANGE_STATISTICS = ("change_sd", "change_q5", "change_q95")
QUANTILES = (5, 25, 50, 75, 95)
LAGS = (1, 5)
# A window is this fraction of the median length, and moves by half its length.
WINDOW_FRACTION = 0.1


def compute_statistics(channel_series: UnivariateSeries, seed: int) -> NamedFeatures:
    names = ["mean", "sd", "min", "max", *(f"q{percent}" for percent in QUANTILES)]
    names += [*CHANGE_STATISTICS, "skew", "kurtosis"]
    return channel_series.apply_kernel(
        _fill_statistics, [*names, *(f"autocorrelation_{lag}" for lag in LAGS)]
    )


def compute_window_features(channel_series: UnivariateSeries, seed: int) -> NamedFeatures:
    names = [
        f"window_{measure}_{aggregate}"
        for measure in ("mean", "sd", "slope")
        for aggregate in ("min", "max", "sd")
    ]
    return channel_series.apply_kernel(
        _fill_window_features, names, max(3, round(WINDOW_FRACTION * channel_series.median_length))
    )


@njit(nogil=True, cache=True)
def _interpolate_quantile(sorted_values: Any, percent: float) -> float:
    position = percent / 100 * (len(sorted_values) - 1)
    below = int(position)
    return sorted_values[below] + (position - below) * (
        sorted_values[min(below + 1, len(sorted_values) - 1)] - sorted_values[below]
    )


def _sort_each_series(values: np.ndarray, offsets: np.ndarray, indices: np.ndarray) -> np.ndarray:
    """numpy's vectorised sort is many times faster than numba's."""
    sorted_values = values.copy()
    for start, stop in zip(offsets[indices].tolist(), offsets[indices + 1].tolist()):
        sorted_values[start:stop].sort()
    return sorted_values


def _fill_statistics(values: Any, offsets: Any, indices: Any, out: Any) -> None:
    if len(indices):
        values = values[offsets[indices[0]] : offsets[indices[-1] + 1]]
        offsets = offsets - offsets[indices[0]]
        changes = np.diff(values, append=0)
        changes[offsets[indices + 1] - 1] = np.inf  # Sorted to the end, and left off.
        sorted_values, changes = (_sort_each_series(x, offsets, indices) for x in (values, changes))
        _fill_moments(values, sorted_values, changes, offsets, indices, out)


@njit(nogil=True, cache=True, fastmath={"reassoc", "contract"})
def _fill_moments(
    values: Any, sorted_values: Any, changes: Any, offsets: Any, indices: Any, out: Any
) -> None:
    """Skew and kurtosis are corrected for the sample's size, as pandas' are."""
    for series_index in indices:
        start, stop, row = offsets[series_index], offsets[series_index + 1], out[series_index]
        x = values[start:stop]
        sorted_series = sorted_values[start:stop]
        steps = changes[start : stop - 1]
        n = stop - start
        mean = x.mean() if sorted_series[0] < sorted_series[-1] else x[0]
        second = third = fourth = 0.0
        for value in x:
            deviation = value - mean
            second = second + deviation * deviation
            third = third + deviation * deviation * deviation
            fourth = fourth + (deviation * deviation) ** 2
        row[0], row[1], row[2], row[3] = (
            mean,
            (second / n) ** 0.5,
            sorted_series[0],
            sorted_series[-1],
        )
        for index, percent in enumerate(QUANTILES):
            row[4 + index] = _interpolate_quantile(sorted_series, percent)
        row[9], row[10], row[11] = (
            steps.std(),
            _interpolate_quantile(steps, 5),
            _interpolate_quantile(steps, 95),
        )
        row[12:] = 0
        if second > 0 and n > 3:
            row[12] = n * (n - 1) ** 0.5 / (n - 2) * third / second**1.5
            row[13] = (n - 1) / (n - 2) / (n - 3) * (n * (n + 1) * fourth / second**2 - 3 * (n - 1))
        for index, lag in enumerate(LAGS):
            if second > 0 and n > lag:
                product = 0.0
                for i in range(n - lag):
                    product += (x[i] - mean) * (x[i + lag] - mean)
                row[14 + index] = product / (n - lag) / (second / n)


@njit(nogil=True, cache=True, fastmath={"reassoc", "contract"})
def _fill_window_features(values: Any, offsets: Any, indices: Any, out: Any, width: int) -> None:
    for series_index in indices:
        x = values[offsets[series_index] : offsets[series_index + 1]]
        size = min(width, len(x))
        window_values = np.zeros((3, (len(x) - size) // max(1, size // 2) + 1))
        for index in range(window_values.shape[1]):
            window = x[index * max(1, size // 2) :][:size]
            window_values[0, index], window_values[1, index] = window.mean(), window.std()
            for i in range(size):
                window_values[2, index] += (
                    (i - (size - 1) / 2) * window[i] * 12 / (size * (size**2 - 1))
                )
        for measure in range(3):
            row = out[series_index, 3 * measure :]
            row[0], row[1], row[2] = (
                window_values[measure].min(),
                window_values[measure].max(),
                window_values[measure].std(),
            )
