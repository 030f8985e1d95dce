"""The kernels that warp one series onto another: DTW and Frechet. Their results are squared.
Memory is linear in the length of the series.
"""

from typing import Any

import numpy as np

from clustering.core.inlining import inlined
from clustering.distances.kernels.cells import (
    INFINITY,
    ROWS_PER_PASS,
    ZERO,
    add_four_squared_distances,
    add_squared_distance,
    compute_band_limits,
)
from clustering.distances.kernels.recurrences import create_cell_updates
from clustering.distances.kernels.simd import (
    add_unfused,
    lane_max,
    lane_min,
    load,
    select,
    splat,
    store,
)

# Query points per pass of `compute_dtw_by_products`: as many sums as the registers hold.
PRODUCT_ROWS = 12
# The same for `compute_staggered_dtw`, and its padding value, whose square fits a float32.
STAGGERED_ROWS, PADDING_VALUE = 8, np.float32(1e18)


_update_dtw_cell, _update_frechet_cell = map(
    inlined, create_cell_updates(add_unfused, lane_min, lane_max)
)


@inlined
def _mask_to_band(cell: Any, shift: int, low: Any, high: Any, outside: Any) -> Any:
    diagonal_offset = splat(np.float32(shift))
    return select((low <= diagonal_offset) & (diagonal_offset <= high), cell, outside)


@inlined
def _gather_last_cells(row: Any, first: int, lengths: Any, width: int) -> Any:
    """Return each lane's cell at its own length. Column 0 is at index `first` of `row`."""
    shortest = int(lengths[0, 0])
    cells = load(row, first + shortest - 1)
    for j in range(shortest, width):
        cells = select(splat(np.float32(j)) < load(lengths, 0), load(row, first + j), cells)
    return cells


def _create_warping_kernel(update_cell: Any) -> Any:
    """Return the table recurrence that DTW and Frechet share. Only `update_cell` differs."""

    def fill_table(pair: Any, channels: int, banded: bool, band: int, out: Any) -> None:
        query, pad, points, block, lengths, width, row = pair
        outside, corner, base = splat(INFINITY), splat(ZERO), splat(-ZERO)
        low, high, behind, ahead = compute_band_limits(lengths, points, width, band)
        for j in range(width + 1):
            store(row, j, outside)
        for i in range(-pad, points, ROWS_PER_PASS):
            start = max(0, i - behind) if banded else 0
            stop = min(width, i + ROWS_PER_PASS + ahead) if banded else width
            # The table's corner lies left of row -1. Padding is infinitely far from everything.
            diagonal = corner if i == 0 else load(row, start)
            a, b = corner if i == -1 else outside, corner if i == -2 else outside
            c, d = corner if i == -3 else outside, outside
            store(row, start, outside)
            for j in range(start, stop):
                costs = add_four_squared_distances(query, i + pad, block, j, channels, base)
                up = load(row, j + 1)
                new_a = update_cell(costs[0], diagonal, a, up)
                if banded:
                    new_a = _mask_to_band(new_a, j - i, low, high, outside)
                new_b = update_cell(costs[1], a, b, new_a)
                if banded:
                    new_b = _mask_to_band(new_b, j - i - 1, low, high, outside)
                new_c = update_cell(costs[2], b, c, new_b)
                if banded:
                    new_c = _mask_to_band(new_c, j - i - 2, low, high, outside)
                d = update_cell(costs[3], c, d, new_c)
                if banded:
                    d = _mask_to_band(d, j - i - 3, low, high, outside)
                a, b, c, diagonal = new_a, new_b, new_c, up
                store(row, j + 1, d)
        store(out, 0, _gather_last_cells(row, 1, lengths, width))

    return inlined(fill_table)


compute_dtw = _create_warping_kernel(_update_dtw_cell)
compute_frechet = _create_warping_kernel(_update_frechet_cell)


@inlined
def compute_endpoint_frechet(pair: Any, channels: int, out: Any) -> None:
    """The distances of the two endpoint pairs bound Frechet from below, and the diagonal path from
    above. Store the distance where the bounds meet, and infinity elsewhere.
    """
    query, pad, points, block, _, width, _ = pair
    base, steps = splat(-ZERO), max(points, width)
    lower_bound = lane_max(
        add_squared_distance(query, pad, block, 0, channels, base),
        add_squared_distance(query, pad + points - 1, block, width - 1, channels, base),
    )
    upper_bound, row_stride, column_stride = (
        lower_bound,
        (points << 32) // steps,
        (width << 32) // steps,
    )
    for step in range(steps):
        i, j = pad + (step * row_stride >> 32), step * column_stride >> 32
        upper_bound = lane_max(
            upper_bound, add_squared_distance(query, i, block, j, channels, base)
        )
    store(out, 0, select(upper_bound <= lower_bound, lower_bound, splat(INFINITY)))


@inlined
def _add_products(sums: Any, point: Any, query: Any, index: int) -> Any:
    a, b, c, d = sums
    a, b = a + point * load(query, index), b + point * load(query, index + 1)
    return a, b, c + point * load(query, index + 2), d + point * load(query, index + 3)


@inlined
def compute_dtw_by_products(pair: Any, channels: int, out: Any) -> None:
    """DTW whose costs are inner products, which take half the operations of differences.

    The query is [pass, channel, point of the pass].
    """
    query, pad, points, block, lengths, width, row = pair
    left, zero = row[width:], splat(-ZERO)
    for j in range(width):
        store(row, j, splat(INFINITY))
    for i in range(0, pad + points, PRODUCT_ROWS):
        for k in range(PRODUCT_ROWS):
            store(left, k, splat(ZERO if i + k == pad - 1 else INFINITY))
        diagonal = splat(ZERO if i == pad else INFINITY)
        for j in range(width):
            a = b = c = (zero, zero, zero, zero)
            for channel in range(channels):
                point, index = (
                    load(block, j * channels + channel),
                    i * channels + channel * PRODUCT_ROWS,
                )
                a, b = (
                    _add_products(a, point, query, index),
                    _add_products(b, point, query, index + 4),
                )
                c = _add_products(c, point, query, index + 8)
            cell = up = load(row, j)
            for k, product in enumerate(a + b + c):
                left_cell = load(left, k)
                cell, diagonal = _update_dtw_cell(product, diagonal, left_cell, cell), left_cell
                store(left, k, cell)
            store(row, j, cell)
            diagonal = up
    store(out, 0, _gather_last_cells(row, 0, lengths, width))


@inlined
def _update_staggered_cells(
    query: Any, i: int, block: Any, j: int, channels: int, minima: Any
) -> Any:
    """Return cells (i, j) to (i + 3, j - 3), from the minimum of each one's predecessors."""
    return (
        add_squared_distance(query, i, block, j, channels, minima[0]),
        add_squared_distance(query, i + 1, block, j - 1, channels, minima[1]),
        add_squared_distance(query, i + 2, block, j - 2, channels, minima[2]),
        add_squared_distance(query, i + 3, block, j - 3, channels, minima[3]),
    )


@inlined
def _compute_predecessor_minima(diagonal: Any, left: Any, up: Any) -> Any:
    return (
        lane_min(lane_min(diagonal[0], up[0]), left[0]),
        lane_min(lane_min(diagonal[1], up[1]), left[1]),
        lane_min(lane_min(diagonal[2], up[2]), left[2]),
        lane_min(lane_min(diagonal[3], up[3]), left[3]),
    )


@inlined
def compute_staggered_dtw(pair: Any, channels: int, out: Any) -> None:
    """DTW in which each row of a pass runs one column behind the row above. The cells of a step are
    then independent, so each sum can be fused with its squares, which saves an operation.

    The block starts with `STAGGERED_ROWS` points at `PADDING_VALUE`, as the query's padding does.
    The two align at zero cost, which leads to the table's corner.
    """
    query, pad, points, block, lengths, width, row = pair
    infinity = splat(INFINITY)
    for j in range(width + 2 * STAGGERED_ROWS):
        store(row, j, splat(ZERO) if j == STAGGERED_ROWS - 1 else infinity)
    for i in range(0, pad + points, STAGGERED_ROWS):
        top = bottom = top_diagonal = bottom_diagonal = (infinity, infinity, infinity, infinity)
        for j in range(STAGGERED_ROWS - 1, width + 2 * STAGGERED_ROWS - 1):
            top_up = (load(row, j), top[0], top[1], top[2])
            bottom_up = (top[3], bottom[0], bottom[1], bottom[2])
            top = _update_staggered_cells(
                query, i, block, j, channels, _compute_predecessor_minima(top_diagonal, top, top_up)
            )
            minima = _compute_predecessor_minima(bottom_diagonal, bottom, bottom_up)
            bottom = _update_staggered_cells(query, i + 4, block, j - 4, channels, minima)
            top_diagonal, bottom_diagonal = top_up, bottom_up
            store(row, j - STAGGERED_ROWS + 1, bottom[3])
    store(out, 0, _gather_last_cells(row, STAGGERED_ROWS, lengths, width))
