"""Features of how fast and how regularly a channel moves."""

from typing import Any

import numpy as np
from numba import njit
from scipy import fft

from clustering.features.univariate import NamedFeatures, UnivariateSeries

MAX_SEGMENT_LENGTH = 256
MAX_SCALE_COUNT = 7
ENTROPY_BIN_COUNT = 10
# Approximate entropy compares runs of two and three values, within this fraction of the standard
# deviation. Its cost is quadratic, so it is averaged over a few blocks of a long series.
ENTROPY_TOLERANCE, ENTROPY_BLOCK_LENGTH, MAX_ENTROPY_BLOCKS = 0.2, 1000, 4


def compute_fourier_features(channel_series: UnivariateSeries, seed: int) -> NamedFeatures:
    """Welch's method. Each octave's root mean square is named by its shortest period, in points."""
    size = int(np.clip(2 ** int(np.log2(channel_series.median_length)), 4, MAX_SEGMENT_LENGTH))
    octaves = 2 ** np.arange(int(np.log2(size)))
    window = np.hanning(size + 1)[:-1]

    def fill_bands(
        values: np.ndarray, offsets: np.ndarray, indices: np.ndarray, out: np.ndarray
    ) -> None:
        if len(indices) == 0:
            return
        lengths = offsets[indices + 1] - offsets[indices]
        counts = np.maximum(lengths - size, 0) // (size // 2) + 1
        first_segments, segment_owners = (
            counts.cumsum() - counts,
            np.repeat(np.arange(len(indices)), counts),
        )
        point_indices = ((np.arange(counts.sum()) - first_segments[segment_owners]) * (size // 2))[
            :, None
        ] + np.arange(size)
        segments = values[
            offsets[indices][segment_owners, None]
            + np.minimum(point_indices, lengths[segment_owners, None] - 1)
        ]
        power = np.abs(fft.rfft((segments - segments.mean(axis=1, keepdims=True)) * window)) ** 2
        power[:, 1:-1] *= 2
        bands = np.add.reduceat(np.add.reduceat(power, octaves, axis=1), first_segments)
        out[indices] = np.sqrt(bands / counts[:, None] / (size * (window**2).sum()))

    return channel_series.apply_kernel(
        fill_bands, [f"fourier_period_{size // octave}" for octave in octaves]
    )


def compute_wavelet_features(channel_series: UnivariateSeries, seed: int) -> NamedFeatures:
    scales = int(np.clip(np.log2(channel_series.median_length) - 1, 1, MAX_SCALE_COUNT))
    return channel_series.apply_kernel(
        _fill_haar_energies, [f"wavelet_scale_{2**index}" for index in range(1, scales + 1)]
    )


def compute_entropy_features(channel_series: UnivariateSeries, seed: int) -> NamedFeatures:
    return channel_series.apply_kernel(_fill_entropies, ["binned_entropy", "approximate_entropy"])


@njit(nogil=True, cache=True)
def _fill_haar_energies(values: Any, offsets: Any, indices: Any, out: Any) -> None:
    """The root mean square of each scale's details."""
    for series_index in indices:
        smooth = values[offsets[series_index] : offsets[series_index + 1]].copy()
        for scale in range(out.shape[1]):
            pairs, energy = len(smooth) >> scale + 1, 0.0
            for index in range(pairs):
                first, second = smooth[2 * index], smooth[2 * index + 1]
                energy += (first - second) ** 2 / 2
                smooth[index] = (first + second) / 2**0.5
            if pairs:
                out[series_index, scale] = (energy / pairs) ** 0.5


@njit(nogil=True, cache=True)
def _fill_entropies(values: Any, offsets: Any, indices: Any, out: Any) -> None:
    for series_index in indices:
        x = values[offsets[series_index] : offsets[series_index + 1]]
        low, span, counts = x.min(), x.max() - x.min(), np.zeros(ENTROPY_BIN_COUNT)
        for value in x:
            counts[
                min(int((value - low) / span * ENTROPY_BIN_COUNT), ENTROPY_BIN_COUNT - 1)
                if span > 0
                else 0
            ] += 1 / len(x)
        out[series_index, 0] = 0
        for probability in counts:
            out[series_index, 0] -= probability * np.log(max(probability, 1e-300))
        blocks, limit, total = (
            min(-(-len(x) // ENTROPY_BLOCK_LENGTH), MAX_ENTROPY_BLOCKS),
            ENTROPY_TOLERANCE * x.std(),
            0.0,
        )
        for block in range(blocks):
            start = block * max(len(x) - ENTROPY_BLOCK_LENGTH, 0) // max(blocks - 1, 1)
            total += _compute_approximate_entropy(x[start : start + ENTROPY_BLOCK_LENGTH], limit)
        out[series_index, 1] = total / blocks


@njit(nogil=True, cache=True)
def _compute_approximate_entropy(x: Any, limit: float) -> float:
    n = len(x)
    if n < 4:
        return 0.0
    # Row i % 3 says which values lie within the limit of value i.
    close, log_sum_two, log_sum_three = np.zeros((3, n + 2), np.uint8), 0.0, 0.0
    for i in range(n + 1):
        newest = close[i % 3]
        for j in range(n):
            newest[j] = i < n and abs(x[j] - x[min(i, n - 1)]) <= limit
        if i >= 2:
            first, second, third = close[(i - 2) % 3], close[(i - 1) % 3][1:], newest[2:]
            pair_count = triple_count = np.int32(0)
            for j in range(n):
                both = first[j] & second[j]
                pair_count, triple_count = (
                    np.int32(pair_count + both),
                    np.int32(triple_count + (both & third[j])),
                )
            log_sum_two += np.log(pair_count / (n - 1))
            log_sum_three += np.log(triple_count / (n - 2)) if i < n else 0.0
    return abs(log_sum_two / (n - 1) - log_sum_three / (n - 2))
