"""The input of a method: the distances between items, and a cache for what it precomputes."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import ClassVar

import numpy as np

from clustering.cache import Cache, CacheEntry
from clustering.core.progress import Progress, ignore_progress
from clustering.core.series import Series
from clustering.distances.backends.runner import Runner
from clustering.distances.pairwise import compute_blocks, compute_square_matrix
from clustering.distances.tile_calculator import Metric, TileCalculator
from clustering.space.sampling import Sample, draw_sample, get_sample_size

# Kept for each item: enough for the min_samples slider, and for t-SNE at perplexity 30.
NEIGHBOUR_COUNT = 91
# A distance below this fraction of the largest is rounding error: the items are duplicates.
DUPLICATE_FRACTION = 1e-6
LANDMARK_COUNT, MAX_DIMENSION_COUNT = 800, 24


@dataclass(frozen=True)
class Matrix:
    cache_name: ClassVar[str] = "matrix"
    values: np.ndarray


@dataclass(frozen=True)
class Vectors:
    cache_name: ClassVar[str] = "vectors"
    values: np.ndarray


@dataclass(frozen=True)
class Neighbours:
    """Row i lists the sample indices nearest to i, itself first. `distinct_count` counts duplicates
    once.
    """

    cache_name: ClassVar[str] = "neighbours"
    items: np.ndarray
    distances: np.ndarray
    distinct_count: int


@dataclass(frozen=True)
class DistanceSpace:
    """The items as they are compared, and their distances. DTW is in the data's own units.

    `matrix`, the neighbours and `len` are those of `sample`. It holds every item, unless there are
    too many, or more than the user's `sample_limit`.
    """

    series: Series
    distance: str
    band: int | None
    tolerance: float | None
    cache: Cache
    progress: Progress = ignore_progress
    sample_limit: int | None = None
    seed: int = 0
    runner: Runner = field(default_factory=Runner)
    item_noun: str = "track"
    # In the choice of k, a smaller cluster is outliers.
    min_cluster_size: int = 1

    def __len__(self) -> int:
        return self._sample_size

    def get_cached[Entry: CacheEntry](
        self, entry_type: type[Entry], key: object, compute: Callable[[], Entry]
    ) -> Entry:
        """Return a cache entry that depends on these distances and on `key`."""
        return self.cache.get(entry_type, [self.identity, key], compute)

    @cached_property
    def identity(self) -> str:
        """Equal for two spaces only if their distances are."""
        sample_key = [len(self), self.seed] if len(self) < len(self.series) else None
        return repr([self.series.digest, self.distance, self.band, self.tolerance, sample_key])

    @cached_property
    def sample(self) -> Sample:
        if len(self) == len(self.series):
            return Sample.create_full(len(self))
        return self.get_cached(Sample, None, self._draw_sample)

    @cached_property
    def matrix(self) -> np.ndarray:
        def compute_matrix() -> Matrix:
            return Matrix(
                compute_square_matrix(
                    self._calculator, self.sample.items, self.runner, self.progress
                )
            )

        return self.get_cached(Matrix, None, compute_matrix).values

    @cached_property
    def vectors(self) -> np.ndarray:
        """(sample size, dimensions): the features or, for series, an MDS embedding."""
        if self.distance == "euclidean" and len(self.series.values) == len(self.series):
            return self.series.values[self.sample.items]
        return self.get_cached(
            Vectors, self.seed, lambda: _compute_landmark_mds(self.matrix, self.seed)
        ).values

    def get_neighbours(self, min_count: int = 0) -> Neighbours:
        count = min(len(self), max(min_count, NEIGHBOUR_COUNT))
        return self.get_cached(Neighbours, count, lambda: _find_neighbours(self.matrix, count))

    def measure_between(self, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        """Return the distances between two arrays of item indices, in the sample or not."""
        is_member, proxies = self.sample.is_member, self.sample.proxies
        distances = self.matrix[np.ix_(proxies[rows], proxies[columns])]
        outside = np.flatnonzero(~is_member[rows] | ~is_member[columns].all())
        if len(outside) and len(columns):
            calculator = TileCalculator(
                self.series.take(np.r_[rows[outside], columns]), self._metric
            )
            request = np.arange(len(outside)), len(outside) + np.arange(len(columns))
            distances[outside] = compute_blocks(calculator, [request], Runner())[0]
        return distances

    def find_nearest(self, item: int, count: int) -> tuple[np.ndarray, np.ndarray]:
        """Return the indices of the `count` nearest other items in the sample, and their
        distances.
        """
        sample = self.sample
        if not sample.is_member[item]:
            return sample.nearest_items[item, :count], sample.nearest_distances[item, :count]
        distances = self.matrix[sample.proxies[item]]
        order = np.argsort(distances, kind="stable")
        order = order[order != sample.proxies[item]][:count]
        return sample.items[order], distances[order]

    @cached_property
    def _sample_size(self) -> int:
        return get_sample_size(len(self.series), self.sample_limit)

    @property
    def _metric(self) -> Metric:
        return Metric(self.distance, self.band, self.tolerance, per_point=True)

    @cached_property
    def _calculator(self) -> TileCalculator:
        return TileCalculator(self.series, self._metric)

    def _draw_sample(self) -> Sample:
        def measure_blocks(
            requests: Sequence[tuple[np.ndarray, np.ndarray]], start: float, end: float
        ) -> list[np.ndarray]:
            def report_progress(fraction: float) -> None:
                self.progress("Drawing a sample", start + fraction * (end - start))

            return compute_blocks(self._calculator, requests, self.runner, report_progress)

        return draw_sample(len(self.series), len(self), self.seed, measure_blocks)


def _compute_landmark_mds(matrix: np.ndarray, seed: int) -> Vectors:
    """Embed the landmarks by classical scaling, and project the other items onto their axes."""
    landmarks = np.sort(np.random.default_rng(seed).permutation(len(matrix))[:LANDMARK_COUNT])
    squared = matrix[landmarks].astype(np.float64) ** 2
    landmark_squared = squared[:, landmarks]
    centred = (
        landmark_squared
        - landmark_squared.mean(axis=0)
        - landmark_squared.mean(axis=1)[:, None]
        + landmark_squared.mean()
    )
    eigenvalues, axes = np.linalg.eigh(-centred / 2)
    eigenvalues, axes = eigenvalues[::-1][:MAX_DIMENSION_COUNT], axes.T[::-1][:MAX_DIMENSION_COUNT]
    points = np.zeros((len(matrix), max(2, len(eigenvalues))))
    squared -= landmark_squared.mean(axis=1)[:, None]
    for index, (eigenvalue, axis) in enumerate(zip(eigenvalues, axes)):
        if eigenvalue > 1e-7 * eigenvalues[0] > 0:
            points[:, index] = (
                axis @ squared * np.sign(-axis[np.abs(axis).argmax()]) / (2 * eigenvalue**0.5)
            )
    return Vectors(points)


def _find_neighbours(matrix: np.ndarray, count: int, chunk_size: int = 256) -> Neighbours:
    items = np.empty((len(matrix), count), np.int32)
    distinct_count, duplicate_limit = 0, DUPLICATE_FRACTION * matrix.max()
    for start in range(0, len(matrix), chunk_size):
        rows = matrix[start : start + chunk_size].copy()
        row_indices = np.arange(start, start + len(rows))
        distinct_count += int(((rows <= duplicate_limit).argmax(axis=1) == row_indices).sum())
        rows[row_indices - start, row_indices] = -1  # An item comes before its own copies.
        nearest = np.sort(np.argpartition(rows, count - 1, axis=1)[:, :count], axis=1)
        order = np.take_along_axis(rows, nearest, 1).argsort(axis=1, kind="stable")
        items[row_indices] = np.take_along_axis(nearest, order, 1)
    return Neighbours(items, np.take_along_axis(matrix, items, 1), distinct_count)
