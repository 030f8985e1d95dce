"""Cuts each drive wherever any variable's trend changes."""

from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar

import numpy as np
import pandas as pd

from clustering.analyses.phases.settings import PhaseSettings
from clustering.analyses.phases.signals import find_continuous_spans
from clustering.analyses.phases.trends import TREND_NAMES, UNKNOWN, classify_all_trends
from clustering.core.tracks import Segments, Tracks, create_segments
from clustering.errors import InputError
from clustering.timeseries.resampling import get_time_step


@dataclass(frozen=True)
class PhaseSegmentation:
    """For every segment, kept or not: its first row and its last, which it shares with the next;
    its trend in each variable; and the index of the gap-free span that it lies in.
    """

    cache_name: ClassVar[str] = "phases"
    rows: np.ndarray
    trends: np.ndarray
    span_indices: np.ndarray
    is_short: np.ndarray

    @property
    def step_counts(self) -> np.ndarray:
        return self.rows[:, 1] - self.rows[:, 0]

    @property
    def lacks_leader(self) -> np.ndarray:
        """Whether a segment has no leader, among drives that have one."""
        return (self.trends == UNKNOWN).any(axis=1)

    @cached_property
    def is_kept(self) -> np.ndarray:
        return ~self.is_short & ~self.lacks_leader

    @property
    def short_fractions(self) -> tuple[float, float]:
        """The fraction of the segments that are too short, and their fraction of the time."""
        short = self.is_short & ~self.lacks_leader
        return float(short.mean()), float(self.step_counts[short].sum() / self.step_counts.sum())


def segment_phases(logs: Tracks, settings: PhaseSettings) -> PhaseSegmentation:
    spans = find_continuous_spans(logs)
    trends, span_indices = classify_all_trends(logs, spans, settings), np.full(len(logs.times), -1)
    for index, (start, stop) in enumerate(spans.tolist()):
        span_indices[start : stop - 1] = index
    bounds = np.flatnonzero(
        np.r_[True, (trends[1:] != trends[:-1]).any(axis=1) | (np.diff(span_indices) != 0)]
    )
    rows = np.c_[bounds[:-1], bounds[1:]][span_indices[bounds[:-1]] >= 0]
    is_short = np.ptp(rows, axis=1) * get_time_step(logs) < settings.tau - 1e-9
    phases = PhaseSegmentation(rows, trends[rows[:, 0]], span_indices[rows[:, 0]], is_short)
    if not phases.is_kept.any():
        raise InputError(
            f"{logs.sources[0]}: no phase lasts {settings.tau:g} s. Lower tau, or raise theta."
        )
    return phases


def create_phase_segments(logs: Tracks, phases: PhaseSegmentation, tau: float) -> Segments:
    first_rows, lengths = phases.rows[phases.is_kept, 0], phases.step_counts[phases.is_kept] + 1
    rows = np.arange(lengths.sum()) + np.repeat(first_rows - lengths.cumsum() + lengths, lengths)
    reasons = np.select(
        [phases.is_kept, phases.lacks_leader], ["", "no leader"], f"under {tau:g} s"
    ).tolist()
    arrays = {"values": logs.values[rows], "times": logs.times[rows], "lengths": lengths}
    return create_segments(
        logs,
        logs.series.item_indices[phases.rows[:, 0]],
        logs.times[phases.rows],
        reasons,
        **arrays,
    )


def build_phase_library(
    phases: PhaseSegmentation, channels: list[str], step: float
) -> pd.DataFrame:
    """Return each combination of trends, the commonest first. `step` is in seconds."""
    table = pd.DataFrame(np.array(TREND_NAMES)[phases.trends[phases.is_kept]], columns=channels)
    groups = table.assign(seconds=phases.step_counts[phases.is_kept] * step).groupby(channels)[
        "seconds"
    ]
    summary = groups.agg(phases="size", mean_s="mean", median_s="median", total_s="sum")
    summary.insert(1, "share", summary["phases"] / len(table))
    return summary.sort_values("phases", ascending=False, kind="stable").round(4).reset_index()
