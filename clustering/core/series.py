"""The engine's one data type: many series of unequal length in one array."""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar

import numpy as np
from numpy.typing import ArrayLike


@dataclass(frozen=True, eq=False)
class Series:
    """Series `i` is `values[offsets[i]:offsets[i + 1]]`, of shape (points, channels)."""

    cache_name: ClassVar[str] = "series"
    values: np.ndarray
    offsets: np.ndarray

    @classmethod
    def from_arrays(cls, arrays: Iterable[ArrayLike]) -> Series:
        """Check and pack (points, channels) arrays; a flat array is one channel."""
        parts = [np.asarray(array, dtype=np.float64) for array in arrays]
        parts = [part[:, None] if part.ndim == 1 else part for part in parts]
        for index, part in enumerate(parts):
            if part.ndim != 2 or part.size == 0:
                raise ValueError(
                    f"series {index} has shape {part.shape}; "
                    "expected (points, channels) with at least one point"
                )
            if part.shape[1] != parts[0].shape[1]:
                raise ValueError(
                    f"series {index} has {part.shape[1]} channels, "
                    f"but series 0 has {parts[0].shape[1]}"
                )
        values = np.ascontiguousarray(np.concatenate(parts)) if parts else np.empty((0, 1))
        series = cls.from_lengths(values, [len(part) for part in parts])
        if not np.isfinite(values).all():
            first = series.item_indices[np.isfinite(values).all(axis=1).argmin()]
            raise ValueError(f"series {first} holds NaN or infinity")
        return series

    @classmethod
    def from_lengths(cls, values: np.ndarray, lengths: ArrayLike) -> Series:
        return cls(values, np.concatenate([[0], np.cumsum(lengths)]).astype(np.int64))

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def __getitem__(self, index: int) -> np.ndarray:
        return self.values[self.get_row_slice(index)]

    def get_row_slice(self, index: int) -> slice:
        return slice(self.offsets[index], self.offsets[index + 1])

    def get_row_indices(self, items: np.ndarray) -> np.ndarray:
        """Return the indices of the rows of `values` that `items` hold, in their order."""
        lengths = self.lengths[items]
        return np.arange(lengths.sum()) + np.repeat(
            self.offsets[items + 1] - lengths.cumsum(), lengths
        )

    def get_end_values(self, by_row: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return the entries of `by_row` at each series' first row, and at its last."""
        return by_row[self.offsets[:-1]], by_row[self.offsets[1:] - 1]

    def take(self, items: np.ndarray) -> Series:
        return Series.from_lengths(self.values[self.get_row_indices(items)], self.lengths[items])

    def resample_to_length(self, point_count: int) -> np.ndarray:
        """Return a (series, point_count, channels) array, by linear interpolation."""
        positions = np.linspace(0, 1, point_count) * (self.lengths[:, None] - 1)
        below, fraction = (
            self.offsets[:-1, None] + positions.astype(int),
            (positions % 1)[..., None],
        )
        return (
            self.values[below] * (1 - fraction)
            + self.values[below + (fraction[..., 0] > 0)] * fraction
        )

    def downsample(self, factor: float) -> Series:
        """Replace each run of about `factor` points by its mean, ignoring NaN."""
        if factor <= 1:
            return self
        point_indices = np.arange(len(self.values)) - np.repeat(self.offsets[:-1], self.lengths)
        starts = np.flatnonzero(point_indices // factor != (point_indices - 1) // factor)
        is_present = np.isfinite(self.values)
        sums = np.add.reduceat(np.where(is_present, self.values, 0), starts)
        counts = np.add.reduceat(is_present, starts, dtype=np.int32)
        means = np.divide(sums, counts, out=np.full(sums.shape, np.nan), where=counts > 0)
        return Series(means, np.searchsorted(starts, self.offsets))

    @cached_property
    def lengths(self) -> np.ndarray:
        return np.diff(self.offsets)

    @property
    def item_indices(self) -> np.ndarray:
        """For each row of `values`, the series that it belongs to."""
        return np.repeat(np.arange(len(self)), self.lengths)

    @cached_property
    def extent(self) -> float:
        """The widest range that any one channel covers."""
        return max(float(np.ptp(channel)) for channel in self.values.T) if len(self) else 0.0

    @cached_property
    def digest(self) -> str:
        """A hash of the content, for cache keys."""
        digest = hashlib.sha256(np.ascontiguousarray(self.values).data)
        digest.update(self.offsets.data)
        return digest.hexdigest()


def find_runs(mask: np.ndarray) -> np.ndarray:
    """Return the (runs, 2) start and exclusive end of each run of true values."""
    return np.flatnonzero(np.diff(mask, prepend=False, append=False)).reshape(-1, 2)
