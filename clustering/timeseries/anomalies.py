"""Finds anomalous logs, and attributes each to a channel and a time range."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from scipy.ndimage import uniform_filter1d

from clustering.core.diagnostics import Explanation
from clustering.core.formatting import format_count, format_quantity
from clustering.core.tracks import Segments, Tracks
from clustering.distances.alignment import compute_warping_path
from clustering.features.extraction import Features
from clustering.features.statistics import CHANGE_STATISTICS
from clustering.pipeline.anomalies import AnomalyFlags
from clustering.space.distance_space import DistanceSpace
from clustering.space.outliers import MIN_ITEM_COUNT, get_outlier_scores

# A value is out of range if it lies this many times as far from the median as those of all but a
# few other logs do. One spike in one of many channels hardly changes a distance.
OUT_OF_RANGE_FACTOR = 2.0
OUTLIER_SCORE = 1.01
REFERENCE_NEIGHBOUR_COUNT = 3


@dataclass(frozen=True)
class AnomalyAttribution:
    """`rows` index the item's points, and `description` says what `channel` does there."""

    channel: int
    rows: slice
    description: str


@dataclass(frozen=True)
class SeriesFlags(AnomalyFlags):
    """With `is_aligned`, a log is compared with its neighbours point by point, after warping."""

    logs: Tracks
    space: DistanceSpace
    statistics: Features
    is_aligned: bool
    headings: list[str]
    _attributions: dict[int, AnomalyAttribution] = field(default_factory=dict)

    def compute_check_scores(self) -> np.ndarray:
        return np.maximum(
            get_outlier_scores(self.space).scores, self._range_scores.max(axis=(1, 2))
        )

    def get_minimum_scores(self) -> np.ndarray:
        # An undersized cluster is flagged, unless the sensitivity is lowered.
        return (
            OUTLIER_SCORE * self.assignment.outliers * (self.sensitivity >= 5)
            if self.assignment.outliers is not None
            else np.zeros(1)
        )

    def get_cause(self, item: int) -> str:
        return "out of range" if self._is_out_of_range(item) else super().get_cause(item)

    def explain_check(self, item: int) -> Explanation:
        attribution, logs = self.get_attribution(item), self.logs
        times = logs.times[logs.series.get_row_slice(item)]
        start_time = (
            logs.parent_start_times[logs.entry_indices[item]]
            if isinstance(logs, Segments)
            else times[0]
        )
        start, end = (
            format_quantity(round(time - start_time, 2), digits=5)
            for time in times[attribution.rows][[0, -1]]
        )
        span = f"at {start}" if start == end else f"from {start} to {end}"
        span = f"{span} s" if logs.is_timed else span.replace(" ", " step ", 1)
        detail = f"{self.headings[attribution.channel]} {attribution.description}, {span}"
        return Explanation(detail=detail, starts_with_name=True)

    def get_attribution(self, item: int) -> AnomalyAttribution:
        if item not in self._attributions:
            find = (
                self._attribute_out_of_range
                if self._is_out_of_range(item)
                else self._attribute_deviation
            )
            self._attributions[item] = find(item)
        return self._attributions[item]

    def _get_statistic(self, name: str) -> np.ndarray:
        return self.statistics.values[:, :, self.statistics.names.index(name)]

    @cached_property
    def _extents(self) -> tuple[np.ndarray, np.ndarray]:
        """Each channel's median, and the (items, channels, 2) extents below and above it."""

        def compute_extents() -> tuple[np.ndarray, np.ndarray]:
            medians = np.ma.median(np.ma.masked_invalid(self._get_statistic("q50")), axis=0).filled(
                0
            )
            extents = np.stack(
                [medians - self._get_statistic("min"), self._get_statistic("max") - medians],
                axis=-1,
            )
            return medians, np.nan_to_num(extents)

        return self.space.cache.memoise(["reach", self.logs.series.digest], compute_extents)

    @cached_property
    def _usual_range(self) -> tuple[np.ndarray, np.ndarray]:
        """Each channel's median, and the (channels, 2) extents of all but the most extreme logs."""
        medians, extents = self._extents
        ignored_count = min(max(self.space.min_cluster_size, 2), len(extents) - 1)
        return medians, np.partition(extents, -1 - ignored_count, axis=0)[-1 - ignored_count]

    @cached_property
    def _range_scores(self) -> np.ndarray:
        """(items, channels, 2): the extents below and above the median, relative to the limit."""
        extents, usual_extents = self._extents[1], self._usual_range[1]
        # The wider side counts for both: a brake that rests at zero has no range below.
        limit = OUT_OF_RANGE_FACTOR * usual_extents.max(axis=1, keepdims=True)
        return extents / np.where((limit > 0) & (len(extents) >= MIN_ITEM_COUNT), limit, np.inf)

    @cached_property
    def _statistic_spreads(self) -> np.ndarray:
        """The robust spread over the items, for each channel and statistic."""
        values = np.ma.masked_invalid(self.statistics.values[:: len(self.logs.series) // 2000 + 1])
        deviations = np.abs(values - np.ma.median(values, axis=0))
        return np.ma.median(deviations, axis=0) + 0.1 * values.std(axis=0)

    def _is_out_of_range(self, item: int) -> bool:
        return bool(
            self._range_scores[item].max() > max(get_outlier_scores(self.space).scores[item], 0.6)
        )

    def _attribute_out_of_range(self, item: int) -> AnomalyAttribution:
        channel, side = divmod(int(self._range_scores[item].argmax()), 2)
        values, sign = self.logs.series[item][:, channel], 2 * side - 1
        medians, usual_extents = self._usual_range
        limit = medians[channel] + sign * usual_extents[channel, side]
        peak = int(np.nanargmax(sign * values))
        is_beyond = sign * (values - (limit + values[peak]) / 2) > 0
        limit_text = f"{'below' if side else 'above'} {format_quantity(limit)}"
        other_outlier_count = (
            self._extents[1][:, channel, side] > usual_extents[channel, side]
        ).sum() - 1
        others_text = (
            "others"
            if other_outlier_count < 1
            else f"all but {format_count(other_outlier_count, 'other')}"
        )
        peak_text = format_quantity(values[peak], digits=5 if abs(values[peak]) > 1000 else 3)
        description = f"reaches {peak_text} where {others_text} stay {limit_text}"
        return AnomalyAttribution(channel, _find_run_around(is_beyond, peak), description)

    def _attribute_deviation(self, item: int) -> AnomalyAttribution:
        series, (medians, usual_extents) = self.logs.series, self._usual_range
        scale = np.where(usual_extents.sum(axis=1) > 0, usual_extents.sum(axis=1), np.inf)
        others = self.space.find_nearest(
            item, REFERENCE_NEIGHBOUR_COUNT + self.space.min_cluster_size - 2
        )[0][-REFERENCE_NEIGHBOUR_COUNT:]
        scaled, *scaled_neighbours = (
            (series[index] - medians) / scale
            for index in [item, *others.tolist()] + [item] * (len(others) == 0)
        )
        width = max(1, len(scaled) // 20)
        if self.is_aligned:
            deviations = np.median(
                [scaled - _warp_onto(other, scaled) for other in scaled_neighbours], axis=0
            )
            mean_deviations = uniform_filter1d(np.nan_to_num(deviations), width, axis=0)
            energies = uniform_filter1d(np.nan_to_num(deviations) ** 2, width, axis=0)
            channel = int(energies.sum(axis=0).argmax())
            is_about_changes = False
        else:
            # The channel whose statistics are furthest from the neighbours', in the usual spread.
            statistics = np.ma.masked_invalid(
                self.statistics.values[[item, *others, item][: len(scaled_neighbours) + 1]]
            )
            z_scores = (
                (statistics[0] - np.ma.median(statistics[1:], axis=0)) / self._statistic_spreads
            ).filled(0)
            channel = int((z_scores[:, :12] ** 2).sum(axis=1).argmax())
            is_about_changes = (
                self.statistics.names[np.abs(z_scores[channel, :12]).argmax()] in CHANGE_STATISTICS
            )
            deviations = np.diff(scaled, axis=0, prepend=scaled[:1]) if is_about_changes else scaled
            if not is_about_changes:
                deviations = scaled - np.ma.median(
                    np.ma.masked_invalid(np.concatenate(scaled_neighbours)), axis=0
                ).filled(0)
            mean_deviations = uniform_filter1d(np.nan_to_num(deviations), width, axis=0)
            energies = uniform_filter1d(np.nan_to_num(deviations) ** 2, width, axis=0)
            if (
                (
                    self._get_statistic("sd")[item]
                    < 0.5 * self._get_statistic("sd")[others].mean(axis=0)
                )[channel]
                if len(others)
                else False
            ):
                return AnomalyAttribution(
                    channel,
                    slice(0, len(scaled)),
                    f"moves less than in similar {self.space.item_noun}s",
                )
        peak = int(energies[:, channel].argmax())
        rows = _find_run_around(energies[:, channel] >= energies[peak, channel] / 3, peak)
        level = mean_deviations[rows, channel].mean()
        if is_about_changes or level**2 < 0.3 * energies[rows, channel].mean():
            verb = "swings more"
        else:
            verb = "is higher" if level > 0 else "is lower"
        return AnomalyAttribution(channel, rows, f"{verb} than in similar {self.space.item_noun}s")


def _warp_onto(other: np.ndarray, reference: np.ndarray) -> np.ndarray:
    """Return, for each row of `reference`, the row of `other` that DTW pairs it with."""
    path = compute_warping_path(np.nan_to_num(reference), np.nan_to_num(other))
    return other[np.interp(np.arange(len(reference)), *path.T).round().astype(int)]


def _find_run_around(mask: np.ndarray, index: int) -> slice:
    breaks = np.r_[-1, np.flatnonzero(~mask & (np.arange(len(mask)) != index)), len(mask)]
    position = np.searchsorted(breaks, index)
    return slice(int(breaks[position - 1]) + 1, int(breaks[position]))
