"""Spaces a track's points evenly along its length, so that pace and waiting do not matter."""

from typing import Any

import numpy as np
from numba import njit

from clustering.core.series import Series

# About 2 m apart at a junction: finer than a lane is wide.
POINT_COUNT = 64
# A vehicle that waits still jitters, and the jitter would add length. So a point counts only once
# it lies this share of the track's reach from the last point that counted.
MIN_STEP_FRACTION = 1 / 48


def resample_by_arc_length(series: Series, point_count: int = POINT_COUNT) -> Series:
    """Return `point_count` evenly spaced points per track. Channels after x and y are
    interpolated.
    """
    out = np.empty((len(series), point_count, series.values.shape[1]))
    _fill_resampled(np.array(series.values), np.array(series.offsets), out)
    return Series.from_lengths(out.reshape(-1, out.shape[2]), np.full(len(series), point_count))


@njit(nogil=True, cache=True)
def _fill_resampled(values: Any, offsets: Any, out: Any) -> None:
    def get_distance(a: int, b: int) -> float:
        return np.hypot(values[a, 0] - values[b, 0], values[a, 1] - values[b, 1])

    vertices = np.empty(len(values) + 1, np.int64)
    distances = np.empty(len(values) + 1)
    for track in range(len(out)):
        first, last = offsets[track], offsets[track + 1] - 1
        extent = 0.0
        for index in range(first, last + 1):
            extent = max(extent, get_distance(first, index))
        vertices[0], distances[0], count = first, 0.0, 1
        for index in range(first, last + 1):
            step = get_distance(vertices[count - 1], index)
            if step > extent * MIN_STEP_FRACTION or index == last:
                vertices[count], distances[count] = index, distances[count - 1] + step
                count += 1
        segment = 0
        for point in range(out.shape[1]):
            target = distances[count - 1] * point / (out.shape[1] - 1)
            while segment < count - 2 and distances[segment + 1] < target:
                segment += 1
            length = distances[segment + 1] - distances[segment]
            fraction = (target - distances[segment]) / length if length > 0 else 0.0
            for axis in range(out.shape[2]):
                start, end = values[vertices[segment], axis], values[vertices[segment + 1], axis]
                out[track, point, axis] = start + fraction * (end - start)
