"""The result of any analysis whose items are channels over time."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from clustering.features.extraction import Features, extract_features
from clustering.pipeline.result import Result
from clustering.timeseries.anomalies import SeriesFlags


@dataclass(frozen=True)
class SeriesResult(Result):
    @cached_property
    def statistics(self) -> Features:
        """In the channels' own units, however the items were compared."""
        return extract_features(self.tracks.series, ["statistics"], 0, self.run.cache)[0]

    @property
    def headings(self) -> list[str]:
        return self.analysis.format_channels(self.tracks.channels)

    @property
    def means(self) -> dict[str, np.ndarray]:
        values = self.statistics.values[:, :, self.statistics.names.index("mean")].T
        return {
            f"{name}, mean": channel_means for name, channel_means in zip(self.headings, values)
        }

    @property
    def is_aligned(self) -> bool:
        """Whether two items run the same course, so that their moments can be paired."""
        return False

    @cached_property
    def anomalies(self) -> SeriesFlags:
        common = (
            self.edited_assignment,
            self.settings.sensitivity,
            self.edited.dismissed,
            self.unit,
        )
        return SeriesFlags(
            *common, self.tracks, self.space, self.statistics, self.is_aligned, self.headings
        )
