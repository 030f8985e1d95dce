"""Computes named features of series, one cache entry per family."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache as once
from functools import partial
from typing import ClassVar

import numpy as np

from clustering.cache import Cache
from clustering.core.progress import Progress, ignore_progress
from clustering.core.series import Series
from clustering.features.registry import FEATURE_FAMILIES
from clustering.features.univariate import UnivariateSeries
from clustering.space.reduction import reduce_to_points, standardise_columns


@dataclass(frozen=True)
class Features:
    """`values[series, channel, feature]` is NaN where a series lacks the channel."""

    cache_name: ClassVar[str] = "features"
    names: list[str]
    values: np.ndarray

    @property
    def rows(self) -> np.ndarray:
        return self.values.reshape(len(self.values), -1)

    def list_column_names(self, channels: Sequence[str]) -> list[str]:
        """A family that describes all channels together has one row of values."""
        if self.values.shape[1] != len(channels):
            return self.names
        return [f"{channel} {name}" for channel in channels for name in self.names]


def extract_features(
    series: Series,
    families: Sequence[str],
    seed: int,
    cache: Cache,
    progress: Progress = ignore_progress,
) -> list[Features]:
    """Return the `Features` of `series` for each name in `families`."""
    channel_series = once(lambda: UnivariateSeries.from_series(series))

    def compute_family(index: int) -> Features:
        progress("Computing features", index / len(families))
        names, values = FEATURE_FAMILIES[families[index]].load()(channel_series(), seed)
        return Features(
            names, values.reshape(-1, len(series), len(names)).transpose(1, 0, 2).copy()
        )

    return [
        cache.get(
            Features,
            [series.digest, family, seed * FEATURE_FAMILIES[family].is_random],
            partial(compute_family, index),
        )
        for index, family in enumerate(families)
    ]


def combine_features(families: Sequence[Features], weights: Sequence[float]) -> Series:
    """Reduce `families` to points. Each one's variance follows its weight, not its
    feature count.
    """
    parts = [
        standardise_columns(f.rows) * (weight / f.rows.shape[1]) ** 0.5
        for f, weight in zip(families, weights)
    ]
    return reduce_to_points(np.hstack(parts))
