"""A sample that represents all items, rare ones included, where a full matrix is too large.

A random draw covers what is common. Every item is then compared with the drawn ones near it, and
those with the sparsest neighbourhoods join the sample. So dense regions are thinned while sparse
ones keep all their items, and any method finds there what it would find among all items.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import ClassVar

import numpy as np
import psutil

from clustering.errors import InputError

# The float32 matrix, and the two float64 half-matrices that a linkage holds beside it.
BYTES_PER_PAIR = 12
# The rest is for the rows, the server and the user's other programs.
MEMORY_FRACTION = 0.25
# Past this, a full matrix would cost more time than a sample does, whatever the memory.
MAX_SAMPLE_SIZE = 10_000
# The fraction of the limit that an automatic sample takes, and the sample's fraction of sparse
# items.
SAMPLE_FRACTION, SPARSE_FRACTION = 0.6, 1 / 3
# Sparsity is the distance to this many sampled neighbours. Twice DBSCAN's usual min_samples, so
# that a rare group is sampled densely enough to be a cluster.
NEIGHBOUR_COUNT = 10
# Each item is compared with the pivots, then with this many drawn items round the nearest pivot.
PIVOT_COUNT, CANDIDATES_PER_PIVOT = 64, 128
# Sparse items are added in rounds, so that a group that is covered makes room for others.
ROUND_COUNT = 3

# Takes (rows, columns) requests and the progress before and after. Returns their distances.
BlockMeasurer = Callable[[Sequence[tuple[np.ndarray, np.ndarray]], float, float], list[np.ndarray]]


@dataclass(frozen=True)
class Sample:
    """The items that are in the distance matrix.

    Attributes:
        items: Item indices in rising order. A sample index is an index into this array.
        proxies: Per item, the sample index of itself or else of the nearest sampled item.
        nearest_items: Per item, the item indices of the nearest others in the sample.
        nearest_distances: The distances to those.
    """

    cache_name: ClassVar[str] = "sample"
    items: np.ndarray
    proxies: np.ndarray
    nearest_items: np.ndarray
    nearest_distances: np.ndarray

    @classmethod
    def create_full(cls, count: int) -> Sample:
        return cls(np.arange(count), np.arange(count), *np.empty((2, count, 0), int))

    @property
    def is_partial(self) -> bool:
        return len(self.items) < len(self.proxies)

    @cached_property
    def is_member(self) -> np.ndarray:
        """For every item: whether it is in the sample."""
        return self.items[self.proxies] == np.arange(len(self.proxies))

    @cached_property
    def weights(self) -> np.ndarray:
        """Per sample index: the number of items that it represents."""
        return np.bincount(self.proxies).astype(np.float32)


def get_memory_limit_bytes() -> int:
    """Return the physical memory, or the container's limit if that is lower."""
    total, limit = psutil.virtual_memory().total, Path("/sys/fs/cgroup/memory.max")
    allowed = limit.read_text().strip() if limit.exists() else ""
    return min(total, int(allowed)) if allowed.isdecimal() else total


def get_sample_size(item_count: int, requested_size: int | None) -> int:
    """Return how many of `item_count` items go into the matrix."""
    if requested_size:
        size, memory_bytes = min(item_count, requested_size), get_memory_limit_bytes()
        if (matrix_bytes := estimate_matrix_bytes(size)) > memory_bytes:
            raise InputError(
                f"Comparing {size:,} with each other needs {matrix_bytes / 1e9:,.0f} GB of "
                f"memory, and this computer has {memory_bytes / 1e9:.0f}. Use a smaller sample."
            )
        return size
    # In round numbers, so that machines of one nominal size agree.
    affordable_size = (
        int((MEMORY_FRACTION * get_memory_limit_bytes() / BYTES_PER_PAIR) ** 0.5) // 1000 * 1000
    )
    limit = min(MAX_SAMPLE_SIZE, max(affordable_size, 1000))
    return item_count if item_count <= limit else int(SAMPLE_FRACTION * limit)


def estimate_matrix_bytes(item_count: int) -> int:
    """Return the peak bytes of a distance matrix and linkage over `item_count` items."""
    return BYTES_PER_PAIR * item_count**2


def draw_sample(item_count: int, size: int, seed: int, measure_blocks: BlockMeasurer) -> Sample:
    """Draw `size` items. This costs about 300 distances per item, and less than the sample's own
    matrix besides.
    """
    all_items, per_round = np.arange(item_count), int(SPARSE_FRACTION * size) // ROUND_COUNT
    drawn = np.random.default_rng(seed).permutation(item_count)[: size - ROUND_COUNT * per_round]
    nearest_items, nearest_distances = (
        np.zeros((item_count, NEIGHBOUR_COUNT), np.int32),
        np.full((item_count, NEIGHBOUR_COUNT), np.inf, np.float32),
    )

    def update_nearest(rows: np.ndarray, columns: np.ndarray, distances: np.ndarray) -> None:
        distances[rows[:, None] == columns] = np.inf
        candidates = np.c_[
            nearest_items[rows], np.broadcast_to(columns.astype(np.int32), distances.shape)
        ]
        distances = np.c_[nearest_distances[rows], distances]
        best = np.argpartition(distances, NEIGHBOUR_COUNT - 1, axis=1)[:, :NEIGHBOUR_COUNT]
        best = np.take_along_axis(best, np.take_along_axis(distances, best, 1).argsort(axis=1), 1)
        nearest_items[rows], nearest_distances[rows] = (
            np.take_along_axis(a, best, 1) for a in (candidates, distances)
        )

    (to_pivots,) = measure_blocks([(all_items, drawn[:PIVOT_COUNT])], 0, 0.25)
    cell_by_item, cells = to_pivots.argmin(axis=1), []
    for cell in np.unique(cell_by_item):
        around = drawn[np.argsort(to_pivots[drawn, cell], kind="stable")[:CANDIDATES_PER_PIVOT]]
        inside = drawn[cell_by_item[drawn] == cell][: 4 * CANDIDATES_PER_PIVOT]
        cells.append((all_items[cell_by_item == cell], np.union1d(around, inside)))
    for (rows, columns), distances in zip(cells, measure_blocks(cells, 0.25, 0.8)):
        update_nearest(rows, columns, distances)

    def sort_by_sparsity(items: np.ndarray) -> np.ndarray:
        return items[np.lexsort((-nearest_distances[items, 0], -nearest_distances[items, -1]))]

    remaining = sort_by_sparsity(np.setdiff1d(all_items, drawn))[:size]
    for round_index in range(ROUND_COUNT if per_round else 0):
        # Every other one, until the last round: of a large group, a part is enough.
        step = 2 if round_index < ROUND_COUNT - 1 and len(remaining) >= 2 * per_round else 1
        taken = remaining[::step][:per_round]
        progress_range = 0.8 + 0.2 * np.array([round_index, round_index + 1]) / ROUND_COUNT
        update_nearest(remaining, taken, measure_blocks([(remaining, taken)], *progress_range)[0])
        drawn, remaining = np.r_[drawn, taken], sort_by_sparsity(np.setdiff1d(remaining, taken))
    items = np.sort(drawn)
    proxies = np.searchsorted(items, nearest_items[:, 0])
    proxies[items] = np.arange(len(items))
    return Sample(items, proxies, nearest_items, nearest_distances)
