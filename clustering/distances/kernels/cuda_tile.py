"""The CUDA kernel of DTW, Frechet and Hausdorff, and the memory layout that it reads.

Each thread has its own pair: a query, which its warp shares, and a column series. It fills the
table in strips of query points. A strip's last column stays in registers, and its last row in a
scratch array. The warp's 32 column series are interleaved, so that neighbouring threads read
neighbouring addresses. Results are squared, like those of the CPU kernels.
"""

import operator
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
from numba_cuda_mlir import cuda

from clustering.core.series import Series
from clustering.distances.kernels.cells import INFINITY, ZERO
from clustering.distances.kernels.recurrences import create_cell_updates
from clustering.distances.kernels.tile import SOURCE_DIGEST
from clustering.distances.registry import WARP_SIZE

# Up to this many channels, a strip's query points stay in registers.
MAX_REGISTER_CHANNELS = 3
# The query points in a strip: with the query in registers, and without.
NARROW_STRIP_ROWS, WIDE_STRIP_ROWS = 32, 16
# The columns of a step. Each value that is loaded then serves this many cells, or a strip of them.
STEP_COLUMNS = 4
STEP_VALUES = STEP_COLUMNS * WARP_SIZE

_update_dtw_cell, _update_frechet_cell = map(
    cuda.jit(device=True), create_cell_updates(operator.add, min, max)
)


@dataclass(frozen=True)
class PackedSeries:
    """Series in the kernel's layout.

    Attributes:
        values: Flat float32.
        starts: The offset in `values` of each query, or of each group of `WARP_SIZE` columns.
        lengths: The points of each series, without padding.
    """

    values: np.ndarray
    starts: np.ndarray
    lengths: np.ndarray


def get_strip_rows(channel_count: int) -> int:
    return NARROW_STRIP_ROWS if channel_count <= MAX_REGISTER_CHANNELS else WIDE_STRIP_ROWS


def pack_queries(series: Series, items: np.ndarray) -> PackedSeries:
    """Lay `items` out as (strips, channels, rows), each padded in front with infinite points."""
    lengths, channel_count = series.lengths[items], series.values.shape[1]
    strip_rows = get_strip_rows(channel_count)
    padded_lengths = lengths + -lengths % strip_rows
    ends = padded_lengths.cumsum()
    from_end = np.arange(ends[-1]) - np.repeat(ends, padded_lengths)
    points = series.values.take(
        np.repeat(series.offsets[items + 1], padded_lengths) + from_end, axis=0, mode="clip"
    )
    points[from_end < -np.repeat(lengths, padded_lengths)] = INFINITY
    values = points.reshape(-1, strip_rows, channel_count).transpose(0, 2, 1).ravel()
    return PackedSeries(values, (ends - padded_lengths) * channel_count, lengths)


def pack_columns(series: Series, items: np.ndarray) -> PackedSeries:
    """Lay each group of `items` out as (steps, channels, `STEP_COLUMNS`, `WARP_SIZE`).

    `items` rise in length. Series and groups are padded by repeating their last element.
    """
    channel_count = series.values.shape[1]
    groups = np.pad(items, (0, -len(items) % WARP_SIZE), "edge").reshape(-1, WARP_SIZE)
    longest = series.lengths[groups[:, -1]]
    padded_lengths = longest + -longest % STEP_COLUMNS
    rows = np.concatenate(
        [
            series.offsets[group]
            + np.minimum(np.arange(length)[:, None], series.lengths[group] - 1)
            for group, length in zip(groups, padded_lengths)
        ]
    )
    points = series.values.take(rows.reshape(-1, STEP_VALUES), axis=0)
    starts = (padded_lengths.cumsum() - padded_lengths) * channel_count * WARP_SIZE
    return PackedSeries(points.transpose(0, 2, 1).ravel(), starts, series.lengths[items])


@cuda.jit(device=True)
def _load(array: Any, index: int) -> Any:
    """With a known stride and an unsigned index, a constant offset costs no instruction."""
    return array.ravel()[np.uint64(index)]


@cuda.jit(device=True)
def _store(array: Any, index: int, value: Any) -> None:
    array.ravel()[np.uint64(index)] = value


@cache
def compile_cuda_kernel(name: str, register_channels: int, is_banded: bool) -> Any:
    """Return the kernel for distance `name`.

    `register_channels` is the channel count, or 0 for any above `MAX_REGISTER_CHANNELS`. The
    closure holds only plain values, which lets numba cache each variant on disk.
    """
    is_dtw, is_hausdorff, version = (
        name == "dtw",
        name == "hausdorff",
        int.from_bytes(SOURCE_DIGEST),
    )
    strip_rows = NARROW_STRIP_ROWS if register_channels else WIDE_STRIP_ROWS
    query_size, step_size = strip_rows * max(register_channels, 1), strip_rows * STEP_COLUMNS
    point_size = STEP_COLUMNS * max(register_channels, 1)

    def fill_tile(
        queries: Any,
        query_starts: Any,
        query_lengths: Any,
        columns: Any,
        group_starts: Any,
        column_lengths: Any,
        tasks: Any,
        channel_count: int,
        band: int,
        scratch: Any,
        scratch_points: int,
        out: Any,
    ) -> None:
        """Fill the flat (queries, columns) array `out`. Each of `tasks` is the index in `out` of
        a query and a group's first column. Each warp has `scratch_points` rows of `scratch`.
        """
        _ = version  # Puts the sources' digest in the closure.
        channels = register_channels if register_channels else channel_count
        warp, lane = cuda.grid(1) // WARP_SIZE, cuda.grid(1) % WARP_SIZE
        last_row = warp * scratch_points * WARP_SIZE + lane
        left = cuda.local.array(strip_rows, np.float32)
        query = cuda.local.array(query_size, np.float32)
        points = cuda.local.array(point_size, np.float32)
        above = cuda.local.array(STEP_COLUMNS, np.float32)
        costs = cuda.local.array(step_size, np.float32)

        for task in range(warp, len(tasks), cuda.gridsize(1) // WARP_SIZE):
            row, first_column = (
                tasks[task] // len(column_lengths),
                tasks[task] % len(column_lengths),
            )
            if first_column + lane >= len(column_lengths):
                continue
            height, width = query_lengths[row], column_lengths[first_column + lane]
            group_start = group_starts[first_column // WARP_SIZE] + lane
            padding = -height % strip_rows
            # The band's limits on (column - row). All lanes start where the shortest does.
            low, high = min(width - height, 0) - band, max(width - height, 0) + band
            lowest = min(column_lengths[first_column] - height, 0) - band
            for j in range(width + STEP_COLUMNS):
                _store(scratch, last_row + j * WARP_SIZE, INFINITY)
            maximum = ZERO

            for i in range(-padding, height, strip_rows):
                strip = query_starts[row] + (i + padding) * channels
                start = max(i + lowest, 0) // STEP_COLUMNS * STEP_COLUMNS if is_banded else 0
                stop = min(i + strip_rows + high, width) if is_banded else width
                # The table's corner lies left of row -1.
                diagonal = ZERO if i == 0 else INFINITY
                if is_banded and start > 0:
                    diagonal = _load(scratch, last_row + (start - 1) * WARP_SIZE)
                corner_row = -1 if is_hausdorff or i >= 0 else padding - 1
                for r in range(strip_rows):
                    left[r] = ZERO if r == corner_row else INFINITY
                for index in range(strip_rows * register_channels):
                    query[index] = _load(queries, strip + index)

                for j in range(start, stop, STEP_COLUMNS):
                    step, cells = group_start + j * channels * WARP_SIZE, last_row + j * WARP_SIZE
                    for k in range(STEP_COLUMNS):
                        above[k] = _load(scratch, cells + k * WARP_SIZE)
                    if register_channels:
                        for index in range(point_size):
                            points[index] = _load(columns, step + index * WARP_SIZE)
                    else:
                        for index in range(step_size):
                            costs[index] = ZERO
                        for c in range(channels):
                            for k in range(STEP_COLUMNS):
                                points[k] = _load(columns, step + c * STEP_VALUES + k * WARP_SIZE)
                            for r in range(strip_rows):
                                value = _load(queries, strip + c * strip_rows + r)
                                for k in range(STEP_COLUMNS):
                                    difference = points[k] - value
                                    costs[k * strip_rows + r] += difference * difference

                    band_offset, band_width = np.int32(j - i - low), np.uint32(high - low)
                    for k in range(STEP_COLUMNS):
                        cell = above[k]
                        for r in range(strip_rows):
                            cost = -ZERO if register_channels else costs[k * strip_rows + r]
                            for c in range(register_channels):
                                difference = (
                                    points[c * STEP_COLUMNS + k] - query[c * strip_rows + r]
                                )
                                cost += difference * difference
                            if is_hausdorff:
                                cell, left[r] = min(cell, cost), min(left[r], cost)
                                continue
                            if is_dtw:
                                cell = _update_dtw_cell(cost, diagonal, left[r], cell)
                            else:
                                cell = _update_frechet_cell(cost, diagonal, left[r], cell)
                            if is_banded and np.uint32(band_offset + (k - r)) > band_width:
                                cell = INFINITY
                            diagonal, left[r] = left[r], cell
                        diagonal = above[k]
                        _store(scratch, cells + k * WARP_SIZE, cell)

                if is_hausdorff:
                    for r in range(strip_rows):
                        maximum = max(maximum, left[r] if i + r >= 0 else ZERO)

            for j in range(0 if is_hausdorff else width - 1, width):
                maximum = max(maximum, _load(scratch, last_row + j * WARP_SIZE))
            out[tasks[task] + lane] = maximum

    # numba names its cache files after the function.
    fill_tile.__qualname__ = f"cuda_{name}_{register_channels}_{is_banded}"
    return cuda.jit(cache=True)(fill_tile)
