"""Converts points to the float32 that the kernels read, in two passes over the rows.

NumPy is fast here only for few channels, column by column, or only for many, row by row.
"""

from typing import Any

import numpy as np
from numba import njit


@njit(nogil=True, cache=True)
def find_channel_ranges(values: Any) -> tuple[np.ndarray, np.ndarray]:
    """Return the minimum and the maximum of each channel of finite (points, channels) `values`."""
    lows, highs = np.full(values.shape[1], np.inf), np.full(values.shape[1], -np.inf)
    for row in range(len(values)):
        for channel in range(values.shape[1]):
            lows[channel] = min(lows[channel], values[row, channel])
            highs[channel] = max(highs[channel], values[row, channel])
    return lows, highs


@njit(nogil=True, cache=True)
def normalise_points(values: Any, centres: Any, scale: float, out: Any) -> None:
    """Fill `out` with (`values` - `centres`) / `scale`, computed in float64."""
    for row in range(len(values)):
        for channel in range(values.shape[1]):
            out[row, channel] = (values[row, channel] - centres[channel]) / scale
