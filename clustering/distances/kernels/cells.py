"""The memory layout of a pair of series, and the squared distances between their points.

A block is a (points * channels, WIDTH) array in which shorter series repeat their last point. The
query has the same layout, broadcast to every lane, and is padded in front to a multiple of
`ROWS_PER_PASS` points. A `pair` is the tuple (query, padding, point count, block, lane lengths,
longest lane length, scratch array).
"""

from typing import Any

import numpy as np

from clustering.core.inlining import inlined
from clustering.distances.kernels.simd import lane_max, lane_min, load, splat

# Query points per pass over a block: each load and store then serves four cells.
ROWS_PER_PASS = 4
INFINITY, ZERO, ONE, TINY = np.float32(np.inf), np.float32(0), np.float32(1), np.float32(1e-30)


@inlined
def add_squared_distance(query: Any, i: int, block: Any, j: int, channels: int, base: Any) -> Any:
    """Return `base` plus the squared distance from query point i to point j of every lane.

    A `base` of minus zero, unlike plus zero, is compiled away.
    """
    for channel in range(channels):
        difference = load(block, j * channels + channel) - load(query, i * channels + channel)
        base = base + difference * difference
    return base


@inlined
def add_four_squared_distances(
    query: Any, i: int, block: Any, j: int, channels: int, base: Any
) -> Any:
    """Return `add_squared_distance` for query points i to i + 3."""
    first = second = third = fourth = base
    for channel in range(channels):
        index = i * channels + channel
        point = load(block, j * channels + channel)
        a, b = point - load(query, index), point - load(query, index + channels)
        c, d = point - load(query, index + 2 * channels), point - load(query, index + 3 * channels)
        first, second = first + a * a, second + b * b
        third, fourth = third + c * c, fourth + d * d
    return first, second, third, fourth


@inlined
def compute_band_limits(lengths: Any, points: int, width: int, band: int) -> Any:
    """Return each lane's bounds on (column - row), widened by the difference in length, and the
    number of columns that the widest band covers behind and ahead of the diagonal.
    """
    length_difference, radius = (
        load(lengths, 0) - splat(np.float32(points)),
        splat(np.float32(band)),
    )
    low, high = (
        lane_min(length_difference, splat(ZERO)) - radius,
        lane_max(length_difference, splat(ZERO)) + radius,
    )
    return low, high, band + max(0, points - int(lengths[0, 0])), band + max(0, width - points)
