"""Features of the order of events within a series."""

from itertools import product
from typing import Any

import numpy as np
from numba import njit

from clustering.features.univariate import NamedFeatures, UnivariateSeries

# The symbols in a log of median length, and the z-score that cuts a normal distribution in thirds.
SAX_WORD_LENGTH, SAX_BREAKPOINT = 32, 0.4307273
SHAPELET_COUNT, SHAPELET_LENGTH_FRACTIONS, MAX_SHAPELET_POINTS = 8, (0.1, 0.25), 64


def compute_structure_features(channel_series: UnivariateSeries, seed: int) -> NamedFeatures:
    names = ["peak_time", "trough_time", "longest_rise", "longest_fall", "rising_share"]
    return channel_series.apply_kernel(
        _fill_structure, [*names, "turns", "above_mean", "mean_crossings"]
    )


def compute_sax_features(channel_series: UnivariateSeries, seed: int) -> NamedFeatures:
    """Letters stand for a channel's low, middle and high third over all the series."""
    names = ["sax_" + "".join(word) for size in (2, 3) for word in product("abc", repeat=size)]
    moments = [(x.mean(), x.std()) if len(x) else (0, 0) for x in channel_series.split_by_channel()]
    breakpoints = np.repeat(
        [[mean - SAX_BREAKPOINT * sd, mean + SAX_BREAKPOINT * sd] for mean, sd in moments],
        channel_series.item_count,
        0,
    )
    return channel_series.apply_kernel(
        _fill_sax_grams, names, breakpoints, max(1, channel_series.median_length // SAX_WORD_LENGTH)
    )


def compute_shapelet_features(channel_series: UnivariateSeries, seed: int) -> NamedFeatures:
    """Each channel's shapelets are random subsequences of it."""
    rng, channel_count = (
        np.random.default_rng(seed),
        len(channel_series) // channel_series.item_count,
    )
    sizes = np.resize(SHAPELET_LENGTH_FRACTIONS, SHAPELET_COUNT) * channel_series.median_length
    # A long shapelet is compared at every few points.
    strides = np.ceil(sizes / MAX_SHAPELET_POINTS).astype(int)
    sizes = np.maximum(2, sizes // strides).astype(int)
    shapelet_values = np.zeros((channel_count, SHAPELET_COUNT, sizes.max()))
    for channel, index in np.ndindex(channel_count, SHAPELET_COUNT):
        channel_indices = channel * channel_series.item_count + np.arange(channel_series.item_count)
        span = (sizes[index] - 1) * strides[index] + 1
        if len(long_enough := channel_indices[channel_series.lengths[channel_indices] >= span]):
            series_index = rng.choice(long_enough)
            start = channel_series.offsets[series_index] + rng.integers(
                channel_series.lengths[series_index] - span + 1
            )
            shapelet_values[channel, index, : sizes[index]] = channel_series.values[
                start : start + span : strides[index]
            ]
    names = [f"shapelet_{index + 1}" for index in range(SHAPELET_COUNT)]
    return channel_series.apply_kernel(
        _fill_shapelet_distances, names, shapelet_values, sizes, strides, channel_series.item_count
    )


@njit(nogil=True, cache=True)
def _fill_structure(values: Any, offsets: Any, indices: Any, out: Any) -> None:
    """Times, runs and counts are fractions of the series' length."""
    for series_index in indices:
        x = values[offsets[series_index] : offsets[series_index + 1]]
        mean, high, low = x.mean(), x[0], x[0]
        peak = trough = rise = fall = longest_rise = longest_fall = rising = turns = direction = 0
        above, crossings = int(x[0] > mean), 0
        for index in range(1, len(x)):
            current, previous = x[index], x[index - 1]
            up, down = int(current > previous), int(current < previous)
            rise, fall = (rise + 1) * up, (fall + 1) * down
            longest_rise, longest_fall = max(longest_rise, rise), max(longest_fall, fall)
            rising += up
            turns += (up - down) * direction < 0
            direction = up - down + direction * (1 - up - down)
            above += current > mean
            crossings += (current > mean) != (previous > mean)
            if current > high:
                high, peak = current, index
            if current < low:
                low, trough = current, index
        counts = (peak, trough, longest_rise, longest_fall, rising, turns, above, crossings)
        for index, count in enumerate(counts):
            out[series_index, index] = count / len(x)


@njit(nogil=True, cache=True)
def _fill_sax_grams(
    values: Any, offsets: Any, indices: Any, out: Any, breakpoints: Any, width: int
) -> None:
    for series_index in indices:
        x, row, word = (
            values[offsets[series_index] : offsets[series_index + 1]],
            out[series_index],
            0,
        )
        symbol_count = len(x) // width
        row[:] = 0
        for index in range(symbol_count):
            mean = x[index * width : (index + 1) * width].mean()
            word = (
                word % 9 * 3
                + int(mean > breakpoints[series_index, 0])
                + int(mean > breakpoints[series_index, 1])
            )
            if index >= 1:
                row[word % 9] += 1 / (symbol_count - 1)
            if index >= 2:
                row[9 + word] += 1 / (symbol_count - 2)


@njit(nogil=True, cache=True, fastmath={"reassoc", "contract"})
def _fill_shapelet_distances(
    values: Any,
    offsets: Any,
    indices: Any,
    out: Any,
    shapelet_values: Any,
    sizes: Any,
    strides: Any,
    item_count: int,
) -> None:
    """Store the root mean square distance at each shapelet's best match."""
    for series_index in indices:
        for index in range(len(sizes)):
            x = values[offsets[series_index] : offsets[series_index + 1] : strides[index]].copy()
            size = min(sizes[index], len(x))
            sums = np.zeros(len(x) - size + 1)
            for i in range(size):
                value, shifted = shapelet_values[series_index // item_count, index, i], x[i:]
                for start in range(len(sums)):
                    sums[start] += (shifted[start] - value) ** 2
            out[series_index, index] = (sums.min() / size) ** 0.5
