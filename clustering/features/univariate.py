"""Every channel of every series in one array, so that one kernel call describes them all."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from clustering.core.parallel import map_in_threads
from clustering.core.series import Series

# Fewer values than this say nothing of a channel.
MIN_VALUE_COUNT = 2
TASK_COUNT = 16

NamedFeatures = tuple[list[str], np.ndarray]


@dataclass(frozen=True)
class UnivariateSeries:
    """Series `channel * item_count + i` holds that channel of item i, without its missing
    values.
    """

    values: np.ndarray
    offsets: np.ndarray
    item_count: int

    @classmethod
    def from_series(cls, series: Series) -> UnivariateSeries:
        is_present = np.isfinite(series.values.T)
        lengths = np.add.reduceat(is_present, series.offsets[:-1], axis=1, dtype=np.int64)
        return cls(series.values.T[is_present], np.r_[0, lengths.ravel().cumsum()], len(series))

    def __len__(self) -> int:
        return len(self.offsets) - 1

    @cached_property
    def lengths(self) -> np.ndarray:
        return np.diff(self.offsets)

    @cached_property
    def median_length(self) -> int:
        return (
            int(np.median(self.lengths[self.lengths > 0]))
            if self.lengths.any()
            else MIN_VALUE_COUNT
        )

    def split_by_channel(self) -> list[np.ndarray]:
        return np.split(self.values, self.offsets[self.item_count : -1 : self.item_count])

    def apply_kernel(
        self, kernel: Callable[..., None], names: list[str], *arguments: Any
    ) -> NamedFeatures:
        """`kernel(values, offsets, indices, out, *arguments)` fills the rows `indices` of `out`."""
        out = np.full((len(self), len(names)), np.nan)
        parts = np.array_split(np.flatnonzero(self.lengths >= MIN_VALUE_COUNT), TASK_COUNT)
        list(
            map_in_threads(
                lambda indices: kernel(self.values, self.offsets, indices, out, *arguments), parts
            )
        )
        return names, out
