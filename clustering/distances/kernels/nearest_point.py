"""The kernels that ignore the order of points: squared Hausdorff, and SSPD."""

import math
from typing import Any

import numpy as np

from clustering.core.inlining import inlined
from clustering.distances.kernels.cells import (
    INFINITY,
    ONE,
    ROWS_PER_PASS,
    TINY,
    ZERO,
    add_four_squared_distances,
)
from clustering.distances.kernels.simd import (
    WIDTH,
    any_lane,
    lane_max,
    lane_min,
    lane_sqrt,
    load,
    select,
    splat,
    store,
)

# From this many points on, a search that stops early beats one that serves both directions at once.
EARLY_EXIT_MIN_POINTS = 80
GOLDEN_RATIO_CONJUGATE = 0.618


@inlined
def _find_coprime_stride(count: int) -> int:
    """Return a stride that visits all `count` indices, each far from those before it."""
    step = max(1, int(GOLDEN_RATIO_CONJUGATE * count))
    while math.gcd(step, count) > 1:
        step += 1
    return step


@inlined
def _compute_directed_hausdorff(
    points: Any,
    count: int,
    line: Any,
    vertex_count: int,
    channels: int,
    maximum: Any,
    endpoints_only: bool,
) -> Any:
    """Return `maximum`, raised to the largest distance from a point to its nearest vertex.

    The search for a point stops at a vertex within `maximum`, as in Taha and Hanbury's algorithm.
    """
    passes = (count + ROWS_PER_PASS - 1) // ROWS_PER_PASS
    pass_stride, vertex_stride, j = (
        _find_coprime_stride(passes),
        _find_coprime_stride(vertex_count),
        0,
    )
    for pass_index in range(2 if endpoints_only else passes):
        i = min(
            pass_index * count
            if endpoints_only
            else pass_index * pass_stride % passes * ROWS_PER_PASS,
            count - ROWS_PER_PASS,
        )
        a = b = c = d = furthest = splat(INFINITY)
        for attempt in range(-2, vertex_count):  # The line's ends are often the nearest.
            vertex = j if attempt >= 0 else (vertex_count - 1) * (attempt + 2)
            first, second, third, fourth = add_four_squared_distances(
                points, i, line, vertex, channels, splat(-ZERO)
            )
            a, b, c, d = (
                lane_min(a, first),
                lane_min(b, second),
                lane_min(c, third),
                lane_min(d, fourth),
            )
            furthest = lane_max(lane_max(a, b), lane_max(c, d))
            if not any_lane(maximum < furthest):
                break
            if attempt >= 0:
                j += (
                    vertex_stride
                    if j + vertex_stride < vertex_count
                    else vertex_stride - vertex_count
                )
        maximum = lane_max(maximum, furthest)
    return maximum


@inlined
def compute_hausdorff(pair: Any, channels: int, used_lane_count: int, out: Any) -> None:
    """The repeated points of the padding cannot change a Hausdorff distance."""
    query, pad, points, block, _, width, nearest = pair
    points += pad
    if min(points, width) >= EARLY_EXIT_MIN_POINTS:
        # An unused lane may hold the query itself, for which no search stops early.
        for lane in range(WIDTH):
            out[lane] = ZERO if lane < used_lane_count else INFINITY
        maximum = load(out, 0)
        for endpoints_only in (True, False):  # The ends first: they are often the furthest.
            maximum = _compute_directed_hausdorff(
                query, points, block, width, channels, maximum, endpoints_only
            )
            maximum = _compute_directed_hausdorff(
                block, width, query, points, channels, maximum, endpoints_only
            )
        store(out, 0, maximum)
        return
    for j in range(width):
        store(nearest, j, splat(INFINITY))
    maximum = splat(ZERO)
    for i in range(0, points, ROWS_PER_PASS):
        a = b = c = d = splat(INFINITY)
        for j in range(width):
            first, second, third, fourth = add_four_squared_distances(
                query, i, block, j, channels, splat(-ZERO)
            )
            a, b, c, d = (
                lane_min(a, first),
                lane_min(b, second),
                lane_min(c, third),
                lane_min(d, fourth),
            )
            minimum = lane_min(lane_min(first, second), lane_min(third, fourth))
            store(nearest, j, lane_min(load(nearest, j), minimum))
        maximum = lane_max(maximum, lane_max(lane_max(a, b), lane_max(c, d)))
    for j in range(width):
        maximum = lane_max(maximum, load(nearest, j))
    store(out, 0, maximum)


@inlined
def _compute_squared_segment_distance(
    points: Any, i: int, line: Any, segments: Any, segment: int, channels: int
) -> Any:
    """Return the squared distance from point i to a segment of each lane's polyline."""
    projection = squared = splat(-ZERO)
    for c in range(channels):
        offset = load(points, i * channels + c) - load(line, segment * channels + c)
        projection = projection + offset * load(segments, 2 * (segment * channels + c) + 1)
    projection = lane_min(lane_max(projection, splat(ZERO)), splat(ONE))
    for c in range(channels):
        offset = load(points, i * channels + c) - load(line, segment * channels + c)
        difference = offset - projection * load(segments, 2 * (segment * channels + c))
        squared = squared + difference * difference
    return squared


@inlined
def _compute_mean_polyline_distance(
    points: Any,
    count: int,
    lengths: Any,
    line: Any,
    vertex_count: int,
    channels: int,
    segments: Any,
) -> Any:
    """Mean distance from each lane's points to that lane's polyline."""
    # `segments` holds each segment's vector, and that vector divided by its squared length.
    for segment in range(max(1, vertex_count - 1)):
        start, end = segment * channels, min(segment + 1, vertex_count - 1) * channels
        squared = splat(TINY)
        for c in range(channels):
            delta = load(line, end + c) - load(line, start + c)
            squared = squared + delta * delta
            store(segments, 2 * (start + c), delta)
        for c in range(channels):
            store(segments, 2 * (start + c) + 1, load(segments, 2 * (start + c)) / squared)
    total = zero = splat(ZERO)
    for i in range(0, count, 2):
        first = second = splat(INFINITY)
        for segment in range(max(1, vertex_count - 1)):
            first = lane_min(
                first,
                _compute_squared_segment_distance(points, i, line, segments, segment, channels),
            )
            following = _compute_squared_segment_distance(
                points, min(i + 1, count - 1), line, segments, segment, channels
            )
            second = lane_min(second, following)
        total = total + select(splat(np.float32(i)) < lengths, lane_sqrt(first), zero)
        total = total + select(splat(np.float32(i + 1)) < lengths, lane_sqrt(second), zero)
    return total / lengths


@inlined
def compute_sspd(pair: Any, channels: int, out: Any) -> None:
    padded, pad, points, block, lengths, width, segments = pair
    query = padded[pad * channels :]
    query_length = splat(np.float32(points))
    forward = _compute_mean_polyline_distance(
        query, points, query_length, block, width, channels, segments
    )
    backward = _compute_mean_polyline_distance(
        block, width, load(lengths, 0), query, points, channels, segments
    )
    store(out, 0, (forward + backward) * splat(np.float32(0.5)))
