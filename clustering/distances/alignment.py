"""Pairs the points of two series as DTW does, to show where they differ."""

import numpy as np
from numba import njit

from clustering.core.series import Series

# The whole cost table is stored, so longer series are downsampled to this length.
MAX_POINT_COUNT = 300


def compute_warping_path(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Return the DTW path as (steps, 2) row indices into two (points, channels) arrays."""
    factor = max(1.0, len(first) / MAX_POINT_COUNT, len(second) / MAX_POINT_COUNT)
    downsampled = Series.from_arrays([first, second]).downsample(factor)
    costs = np.square(downsampled[0][:, None] - downsampled[1]).sum(axis=2, dtype=float)
    totals = np.pad(costs, (1, 0), constant_values=np.inf)
    path = (np.array(_backtrack_path(totals)[::-1]) + 0.5) * factor
    return np.minimum(path.astype(int), [len(first) - 1, len(second) - 1])


@njit(cache=True)
def _backtrack_path(totals: np.ndarray) -> list[tuple[int, int]]:
    """Accumulate `totals` in place, and return the path from its end. tslearn's `dtw_path` does the
    same, but compiles for 7 s in every process.
    """
    totals[0, 0] = 0
    rows, columns = totals.shape
    for i in range(1, rows):
        for j in range(1, columns):
            totals[i, j] += min(totals[i - 1, j - 1], totals[i - 1, j], totals[i, j - 1])
    i, j, steps = rows - 1, columns - 1, []
    while i and j:
        steps.append((i - 1, j - 1))
        diagonal, up, left = totals[i - 1, j - 1], totals[i - 1, j], totals[i, j - 1]
        if diagonal <= min(up, left):
            i, j = i - 1, j - 1
        elif up <= left:
            i -= 1
        else:
            j -= 1
    return steps
