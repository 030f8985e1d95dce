"""Compiles a kernel into a function that fills a tile: each query against blocks of `WIDTH`."""

import hashlib
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from numba import njit

from clustering.distances.kernels import lcss, nearest_point, warping
from clustering.distances.kernels.cells import INFINITY, ROWS_PER_PASS
from clustering.distances.kernels.simd import WIDTH, splat, store
from clustering.distances.kernels.warping import PADDING_VALUE, PRODUCT_ROWS, STAGGERED_ROWS

# numba's disk cache watches only this file, and the values in a closure.
SOURCE_DIGEST = hashlib.sha256(
    b"".join(map(Path.read_bytes, sorted(Path(__file__).parent.glob("*.py"))))
).digest()[0:7]


@cache
def compile_tile_kernel(name: str, fixed_channels: int, banded: bool) -> Any:
    """Return the compiled function for kernel `name`. `fixed_channels` is 0 for any channel count.

    The closure holds only plain values, which lets numba cache each variant on disk.
    """
    is_dtw, is_frechet, is_lcss = name == "dtw", name == "frechet", name == "lcss"
    is_hausdorff, is_sspd = name == "hausdorff", name == "sspd"
    by_products, is_endpoint_frechet = name == "dtw by products", name == "endpoint frechet"
    staggered, version = name == "staggered dtw", int.from_bytes(SOURCE_DIGEST)
    rows_per_pass = PRODUCT_ROWS if by_products else STAGGERED_ROWS if staggered else ROWS_PER_PASS
    leading_padding, pads_by_repeating = (
        STAGGERED_ROWS * staggered,
        is_hausdorff or is_sspd or is_endpoint_frechet,
    )

    def fill_tile(
        values: Any,
        offsets: Any,
        rows: Any,
        columns: Any,
        lower: bool,
        parts: Any,
        column_indices: Any,
        band: int,
        exact: Any,
        limits: Any,
        scratch: Any,
        out: Any,
    ) -> int:
        """Fill out[r, c] for series rows[r] and columns[c]; the columns rise in length.

        Each of the `parts` is a range of r, and a range of `column_indices`, which list c. With
        `lower`, rows and columns are the same series, and only c < r is filled. `exact` and
        `limits` are for LCSS.
        """
        query, block, lengths, starts, row, words, result = scratch
        channels = fixed_channels if fixed_channels else values.shape[1]
        flat_values = values.ravel()
        for index in range(leading_padding * channels):
            store(block, index, splat(PADDING_VALUE))
        for part in range(len(parts)):
            for first in range(parts[part, 2], parts[part, 3], WIDTH):
                used_lane_count = min(WIDTH, parts[part, 3] - first)
                longest = columns[column_indices[first + used_lane_count - 1]]
                for lane in range(WIDTH):
                    series = columns[column_indices[first + min(lane, used_lane_count - 1)]]
                    start, length = offsets[series], offsets[series + 1] - offsets[series]
                    starts[lane], lengths[0, lane] = start, length
                    for j in range(offsets[longest + 1] - offsets[longest] + leading_padding):
                        for c in range(channels):
                            value = values[start + min(j, length - 1), c]
                            block[(leading_padding + j) * channels + c, lane] = value
                for r in range(first + 1 if lower else parts[part, 0], parts[part, 1]):
                    start, points = offsets[rows[r]], offsets[rows[r] + 1] - offsets[rows[r]]
                    pad = -points % rows_per_pass
                    if by_products:
                        for i in range(pad + points):
                            for c in range(channels):
                                value = values[start + max(0, i - pad), c]
                                value = INFINITY if i < pad and c == channels - 1 else value
                                index = (
                                    i // PRODUCT_ROWS * PRODUCT_ROWS * channels
                                    + c * PRODUCT_ROWS
                                    + i % PRODUCT_ROWS
                                )
                                store(query, index, splat(value))
                    else:
                        query_values = flat_values[start * channels : (start + points) * channels]
                        for index in range(pad * channels):
                            value = (
                                query_values[index % channels]
                                if pads_by_repeating
                                else PADDING_VALUE
                                if staggered
                                else INFINITY
                            )
                            store(query, index, splat(value))
                        for index in range(len(query_values)):
                            store(query, pad * channels + index, splat(query_values[index]))
                    result_count = min(used_lane_count, r - first) if lower else used_lane_count
                    pair = (
                        query,
                        pad,
                        points,
                        block,
                        lengths,
                        int(lengths[0, result_count - 1]),
                        row,
                    )
                    if is_dtw:
                        warping.compute_dtw(pair, channels, banded, band, result)
                    elif staggered:
                        warping.compute_staggered_dtw(pair, channels, result)
                    elif by_products:
                        warping.compute_dtw_by_products(pair, channels, result)
                    elif is_frechet:
                        warping.compute_frechet(pair, channels, banded, band, result)
                    elif is_endpoint_frechet:
                        warping.compute_endpoint_frechet(pair, channels, result)
                    elif is_lcss:
                        exact_inputs = (exact, start, starts, limits)
                        lcss.compute_lcss(pair, channels, banded, band, exact_inputs, words, result)
                    elif is_hausdorff:
                        nearest_point.compute_hausdorff(pair, channels, result_count, result)
                    elif is_sspd:
                        nearest_point.compute_sspd(pair, channels, result)
                    for lane in range(result_count):
                        out[r, column_indices[first + lane]] = result[lane]
        return version

    # numba names its files after the function, and numbers them with no lock: two processes that
    # compile different variants at once could each load the other's.
    fill_tile.__qualname__ = f"{name}_{fixed_channels}_{banded}".replace(" ", "_")
    return njit(nogil=True, cache=True, error_model="numpy")(fill_tile)


def allocate_scratch(max_length: int, channels: int) -> tuple[np.ndarray, ...]:
    """Return the scratch arrays that a tile kernel needs for series of up to `max_length`
    points.
    """
    size = (max_length + max(PRODUCT_ROWS, 2 * STAGGERED_ROWS)) * channels
    # One allocation, which takes huge pages if it is large. No row straddles a cache line.
    raw = np.empty((5 * size + 2) * WIDTH + 16, np.float32)
    rows = raw[-raw.ctypes.data % 64 // raw.itemsize :][: len(raw) - 16].reshape(-1, WIDTH)
    query, block, words = rows[: 3 * size].reshape(3, size, WIDTH)
    starts, row = np.empty(WIDTH, np.int64), rows[3 * size : -2]
    return query, block, rows[-2:-1], starts, row, words.view(np.uint32), rows[-1]


@njit(nogil=True, cache=True)
def scatter_symmetric(tile: Any, rows: Any, columns: Any, lower: bool, matrix: Any) -> None:
    """Write a tile and its mirror image into the matrix, each along the matrix's rows."""
    for r in range(len(rows)):
        for c in range(r if lower else len(columns)):
            matrix[rows[r], columns[c]] = tile[r, c]
    for c in range(len(columns)):
        for r in range(c + 1 if lower else 0, len(rows)):
            matrix[columns[c], rows[r]] = tile[r, c]
