"""The outcome of Logs: groups in words, odd logs, and their features."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from clustering.analyses.logs.contrasts import Contrast, rank_contrasts
from clustering.analyses.logs.settings import LogSettings
from clustering.core.diagnostics import Explanation
from clustering.features.extraction import Features
from clustering.io.signals import signal_of
from clustering.pipeline.run import Run
from clustering.timeseries.channels import ChannelAssessment
from clustering.timeseries.result import SeriesResult

PHRASES_PER_NAME = 2


@dataclass(frozen=True)
class LogResult(SeriesResult):
    """The groups of logs.

    Attributes:
        comparison: How the logs were compared: a key of `COMPARISONS`.
        features: Each family with its channel names. Empty unless the comparison is by style.
        window: The length into which logs were cut, or 0.
    """

    run: Run[LogSettings]
    comparison: str
    features: list[tuple[list[str], Features]]
    channels: ChannelAssessment
    window: float
    has_short_logs: bool
    allows_for_road: bool

    @property
    def settings(self) -> LogSettings:
        return self.run.settings

    @cached_property
    def contrasts(self) -> list[list[Contrast]]:
        return rank_contrasts(self.statistics, self.tracks.channels, self.labels)

    @property
    def is_aligned(self) -> bool:
        return self.comparison == "shape" or self.has_short_logs

    @property
    def messages(self) -> list[str]:
        listed = zip(self.channels.names, self.channels.exclusions)
        used_signals = set(map(signal_of, self.tracks.channels))
        missing_names = [
            name
            for name, exclusion in listed
            if exclusion
            and exclusion["code"] == "missing"
            and signal_of(name) not in {None, *used_signals}
        ]
        note = f"Left out, since half the logs or more lack them: {', '.join(missing_names)}."
        return super().messages + (
            [note] if len(missing_names) > 1 and not self.settings.channels else []
        )

    def generate_names(self) -> list[str]:
        default_name = f"All {self.item_noun}s" if len(self.medoids) == 1 else "Middling"
        names = [
            ", ".join(c.phrase for c in contrasts[:PHRASES_PER_NAME])
            for contrasts in self.contrasts
        ]
        return [name[:1].upper() + name[1:] or default_name for name in names]

    def get_remarks(self) -> np.ndarray:
        remarks, lacks = super().get_remarks(), np.isnan(self.statistics.values[:, :, 0])
        for item in np.flatnonzero(lacks.any(axis=1)):
            names = np.array(self.tracks.channels)[lacks[item]]
            remarks[item] = Explanation(detail=f"lacks {', '.join(names)}")
        return remarks

    def get_reproducing_settings(self) -> LogSettings:
        """The comparison may have followed from a setting that it then ignores."""
        return replace(self.settings, compare=self.comparison)
