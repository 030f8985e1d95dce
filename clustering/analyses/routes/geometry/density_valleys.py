"""Finds the deepest valley between two modes of a sample, with its significance."""

from dataclasses import dataclass

import numpy as np
from scipy.ndimage import gaussian_filter1d

BIN_COUNT = 256
# Smoothing widths to try, as shares of the sample's central range.
BANDWIDTH_FRACTIONS = (0.03, 0.045, 0.065, 0.09)


@dataclass(frozen=True)
class Valley:
    """`significance` is the valley's depth below the lower peak, in standard errors."""

    significance: float = 0.0
    position: float = 0.0


def find_deepest_valley(values: np.ndarray, min_gap: float) -> Valley:
    """Modes closer together than about `min_gap` are smoothed into one."""
    low, high = np.quantile(values, [0.02, 0.98])
    span = high - low
    if span <= min_gap / 2:
        return Valley()
    counts, edges = np.histogram(values, BIN_COUNT, (low - span / 3, high + span / 3))
    best = Valley()
    for bandwidth in {max(fraction * span, min_gap / 3) for fraction in BANDWIDTH_FRACTIONS}:
        bins = bandwidth / (edges[1] - edges[0])
        density = gaussian_filter1d(counts.astype(float), bins, mode="constant")
        # The square root of a count has the same error everywhere; this scales that error to 1.
        height = 2 * np.sqrt(density * bins * 2 * np.sqrt(np.pi))
        peaks = np.minimum(np.maximum.accumulate(height), np.maximum.accumulate(height[::-1])[::-1])
        depth = (peaks - height) / np.sqrt(2)
        deepest_bins = np.flatnonzero(depth >= depth.max() - 1e-9)
        if depth.max() > best.significance:
            best = Valley(
                float(depth.max()), float(edges[deepest_bins[len(deepest_bins) // 2] :][:2].mean())
            )
    return best
