"""Distance matrices, whole or in blocks, cut into tiles."""

import math
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from itertools import pairwise as iter_consecutive
from itertools import product

import numpy as np
from numpy.typing import ArrayLike

from clustering.core.parallel import get_core_count
from clustering.core.progress import Progress, ignore_progress
from clustering.core.series import Series
from clustering.distances.backends.runner import Runner
from clustering.distances.kernels import tile
from clustering.distances.kernels.simd import WIDTH
from clustering.distances.registry import WARP_SIZE, Device
from clustering.distances.tile_calculator import Metric, Tile, TileCalculator

# A tile's side holds at most this many series, so that its result stays in the CPU cache. Its value
# count is enough to outweigh a call, and small enough for frequent progress reports.
MAX_TILE_SERIES = 512
TILE_VALUE_COUNT_RANGE = (6_000, 100_000)
# A GPU needs tens of thousands of pairs at once.
GPU_TILE_VALUE_COUNT = 6_000_000


def pairwise(
    series: Iterable[ArrayLike],
    metric: str = "dtw",
    *,
    band: int | None = None,
    tolerance: float | None = None,
    scheduler: str | None = None,
    device: Device = "auto",
) -> np.ndarray:
    """Return the (n, n) float32 distance matrix of n series, which takes 4 n² bytes.

    Args:
        series: Arrays of shape (points, channels), or (points,). They are not scaled or resampled.
        metric: A key of `DISTANCES`.
        band: A Sakoe-Chiba radius in points, widened by the difference in length.
        tolerance: The distance within which two points match under LCSS, in the data's units.
        scheduler: The address of a Dask scheduler, to use in place of threads.
        device: Where DTW, Frechet and Hausdorff run: "auto", "cpu" or "cuda".
    """
    packed, parameters = Series.from_arrays(series), Metric(metric, band, tolerance)
    if len(packed) < 2:
        return np.zeros((len(packed), len(packed)), np.float32)
    with Runner(scheduler, device=device) as runner:
        return compute_square_matrix(
            TileCalculator(packed, parameters), np.arange(len(packed)), runner
        )


def compute_square_matrix(
    calculator: TileCalculator,
    items: np.ndarray,
    runner: Runner,
    progress: Progress = ignore_progress,
) -> np.ndarray:
    """Return the float32 distances among the series at the indices `items`."""
    matrix = np.zeros((len(items), len(items)), np.float32)
    uses_gpu = runner.should_use_gpu(calculator)
    sides = _split_into_sides(calculator, items, uses_gpu)
    # Rows are the longer series, so that the block, which is read many times, is the shorter.
    positions = [
        (rows, columns) for index, rows in enumerate(sides) for columns in sides[: index + 1]
    ]
    positions.reverse()

    def store_tile(index: int, values: np.ndarray) -> None:
        rows, columns = positions[index]
        tile.scatter_symmetric(values, rows, columns, rows is columns, matrix)

    tiles = [(items[rows], None if rows is across else items[across]) for rows, across in positions]
    runner.run(calculator, tiles, store_tile, partial(progress, "Measuring distances"))
    return matrix


def compute_blocks(
    calculator: TileCalculator,
    requests: Sequence[tuple[np.ndarray, np.ndarray]],
    runner: Runner,
    report_progress: Callable[[float], None] = lambda fraction: None,
) -> list[np.ndarray]:
    """Return a float32 (rows, columns) array of distances for each pair of index arrays."""
    results = [np.empty((len(rows), len(columns)), np.float32) for rows, columns in requests]
    tiles: list[Tile] = []
    destinations, uses_gpu = [], runner.should_use_gpu(calculator)
    for block, (rows, columns) in zip(results, requests):
        for row_positions, column_positions in product(
            _split_into_sides(calculator, rows, uses_gpu),
            _split_into_sides(calculator, columns, uses_gpu),
        ):
            tiles.append((rows[row_positions], columns[column_positions]))
            destinations.append((block, np.ix_(row_positions, column_positions)))

    def store_tile(index: int, values: np.ndarray) -> None:
        block, positions = destinations[index]
        block[positions] = values

    runner.run(calculator, tiles, store_tile, report_progress)
    return results


def _split_into_sides(
    calculator: TileCalculator, items: np.ndarray, uses_gpu: bool
) -> list[np.ndarray]:
    """Split the positions in `items`, sorted by length, into enough tile sides for every core."""
    order = np.argsort(calculator.lengths[items], kind="stable")
    if side_length := calculator.fixed_side_length:
        return [order[start : start + side_length] for start in range(0, len(order), side_length)]
    value_counts = calculator.lengths[items[order]] * calculator.values.shape[1]
    if uses_gpu:
        return _split_by_budget(order, value_counts, WARP_SIZE, GPU_TILE_VALUE_COUNT)
    # Frechet gathers the pairs that its endpoint test left, and a wider tile fills more lanes.
    side_count = (2 if calculator.metric.name == "frechet" else 8) * math.sqrt(get_core_count())
    budget = np.clip(value_counts.sum() / side_count, *TILE_VALUE_COUNT_RANGE)
    return _split_by_budget(order, value_counts, WIDTH, budget)


def _split_by_budget(
    order: np.ndarray, value_counts: np.ndarray, lane_count: int, budget: float
) -> list[np.ndarray]:
    """Split `order` at multiples of `lane_count`, into parts of about `budget` values."""
    bounds, value_count = [0], 0
    for start in range(0, len(order), lane_count):
        stop = start + lane_count
        value_count += value_counts[start:stop].sum()
        if value_count >= budget or stop - bounds[-1] >= MAX_TILE_SERIES or stop >= len(order):
            bounds.append(stop)
            value_count = 0
    return [order[start:stop] for start, stop in iter_consecutive(bounds)]
