"""The outcome of Phases: named patterns, their order, each driver's mix, and a classifier."""

import hashlib
from collections import Counter
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from clustering.analyses.phases.model import MAX_STEP_COUNT, PhaseModel
from clustering.analyses.phases.segmentation import PhaseSegmentation, build_phase_library
from clustering.analyses.phases.settings import TREND_SETTINGS, PhaseSettings
from clustering.analyses.phases.training import train_classifier
from clustering.core.progress import Progress, ignore_progress
from clustering.core.series import Series
from clustering.core.tracks import Segments, Tracks
from clustering.pipeline.classifiers import ClassifierStore, TrainedClassifier, get_classifier_id
from clustering.pipeline.run import Run
from clustering.timeseries.resampling import get_time_step
from clustering.timeseries.result import SeriesResult

# Within these, a pattern holds its distance, in m/s; holds its speed, in m/s2; and stands, in m/s.
HOLDING_MPS, HOLDING_MPS2, STANDING_MPS = 0.4, 0.2, 0.7
# Past this root mean square acceleration, in m/s2, a pattern is unsteady.
UNSTEADY_MPS2 = 0.6
# A driver's mix is shrunk towards the overall mix by this many seconds. Otherwise the shortest
# drives would all rank as the most unusual.
PRIOR_S = 30


@dataclass(frozen=True)
class PhaseResult(SeriesResult):
    """`logs` are the resampled drives, and `shapes` the scaled phases at one length."""

    run: Run[PhaseSettings]
    tracks: Segments
    logs: Tracks
    phases: PhaseSegmentation
    shapes: Series
    saved_model: PhaseModel | None

    @property
    def settings(self) -> PhaseSettings:
        return self.run.settings

    @cached_property
    def log_indices(self) -> np.ndarray:
        """Each phase's index in `logs`."""
        return self.logs.series.item_indices[self.phases.rows[self.phases.is_kept, 0]]

    @property
    def durations_s(self) -> np.ndarray:
        return (self.tracks.lengths - 1) * get_time_step(self.logs)

    @cached_property
    def library(self) -> pd.DataFrame:
        return build_phase_library(self.phases, self.tracks.channels, get_time_step(self.logs))

    @cached_property
    def importance(self) -> np.ndarray:
        """Each variable's share of the variance that lies between the patterns."""
        shapes = self.shapes.values.reshape(len(self.labels), -1, len(self.tracks.channels))
        mean_shape = shapes.mean(axis=0)
        squared_deviations = [
            size * (shapes[self.labels == index].mean(axis=0) - mean_shape) ** 2
            for index, size in enumerate(self.sizes)
        ]
        between = np.sum([0 * mean_shape, *squared_deviations], axis=(0, 1))
        return between / (between.sum() or 1)

    @cached_property
    def transitions(self) -> np.ndarray:
        """(from, to) counts of one pattern following another, across short segments but no gap."""
        spans, labels = self.phases.span_indices[self.phases.is_kept], self.labels
        is_consecutive = (np.diff(spans) == 0) & (labels[:-1] >= 0) & (labels[1:] >= 0)
        counts = np.zeros((len(self.medoids),) * 2, int)
        np.add.at(counts, (labels[:-1][is_consecutive], labels[1:][is_consecutive]), 1)
        return counts

    @cached_property
    def mixes(self) -> pd.DataFrame:
        """Each driver's share of time in each pattern, the most unusual first. `unusual` is the
        share of their time that would have to change pattern to match everyone's.
        """
        is_clustered = self.labels >= 0
        names, drivers = np.unique(
            self.logs.vehicles[self.log_indices[is_clustered]], return_inverse=True
        )
        seconds = np.zeros((len(names), len(self.medoids)))
        np.add.at(seconds, (drivers, self.labels[is_clustered]), self.durations_s[is_clustered])
        totals = seconds.sum(axis=1, keepdims=True)
        overall_mix = seconds.sum(axis=0) / (seconds.sum() or 1)
        unusual = (
            np.abs((seconds + PRIOR_S * overall_mix) / (totals + PRIOR_S) - overall_mix).sum(axis=1)
            / 2
        )
        driver_columns = pd.DataFrame(
            {"driver": names, "seconds": totals.ravel().round(2), "unusual": unusual.round(4)}
        )
        table = pd.concat(
            [driver_columns, pd.DataFrame((seconds / totals).round(4), columns=self.names)], axis=1
        )
        return table.iloc[np.argsort(-unusual, kind="stable")].reset_index(drop=True)

    def generate_names(self) -> list[str]:
        names, (means, spreads) = [], self.statistics.values[:, :, :2].transpose(2, 0, 1)
        table = pd.DataFrame(means, columns=self.tracks.channels)
        table["power"] = means[:, 1] ** 2 + spreads[:, 1] ** 2
        for mean in table.groupby(self.labels).mean().loc[0:].to_dict("records"):
            rms_accel = mean["power"] ** 0.5
            if np.isfinite(speed_difference := mean.get("speed_diff_mps", np.nan)):
                actions = ("Catching up", "Holding distance", "Falling back")
                direction = speed_difference / HOLDING_MPS
            else:
                neutral_action = "Standing" if mean["speed_mps"] < STANDING_MPS else "Holding speed"
                actions = ("Slowing down", neutral_action, "Speeding up")
                direction = mean["accel_mps2"] / HOLDING_MPS2
            action = actions[1 + int(direction > 1) - int(direction < -1)]
            names.append(
                (f"{action}, {'unsteady' if rms_accel > UNSTEADY_MPS2 else 'steady'}", mean)
            )
        # Patterns of one name are told apart by their acceleration and, failing that, their speed.
        for describe in (_describe_acceleration, lambda mean: f"{mean['speed_mps']:.1f} m/s"):
            name_counts = Counter(name for name, _ in names)
            ambiguous_names = {
                name
                for name in name_counts
                if len({describe(mean) for other_name, mean in names if other_name == name}) > 1
            }
            names = [
                (f"{name}, {describe(mean)}" if name in ambiguous_names else name, mean)
                for name, mean in names
            ]
        return [name for name, _ in names]

    def train(self, progress: Progress = ignore_progress) -> TrainedClassifier:
        """Needs the `deep` extra. After this, the result's files include model.json."""
        if not (classifier := self.classifier):
            drivers = self.logs.vehicles[self.log_indices]
            classifier = train_classifier(
                self._untrained_model,
                self.tracks,
                self.labels,
                drivers,
                self.settings.seed,
                progress,
            )
            self._classifiers.save(get_classifier_id(self.training_key), classifier)
        return classifier

    @property
    def classifier(self) -> TrainedClassifier | None:
        if self.saved_model:
            return None
        return self._classifiers.load(get_classifier_id(self.training_key))

    @cached_property
    def _classifiers(self) -> ClassifierStore:
        return ClassifierStore(self.run.classifier_directory)

    @property
    def model(self) -> PhaseModel | None:
        """The saved one in use, or the one that was trained on these patterns."""
        if self.saved_model or not (classifier := self.classifier):
            return self.saved_model
        weights = {
            name: np.array(values, np.float32) for name, values in classifier.weights.items()
        }
        return replace(self._untrained_model, weights=weights)

    def get_reproducing_settings(self) -> PhaseSettings:
        """A saved model brings its own patterns and limits."""
        if not self.saved_model:
            return self.settings
        defaults = PhaseSettings().to_dict()
        return replace(
            self.settings, **{name: defaults[name] for name in (*TREND_SETTINGS, "method", "k")}
        )

    @cached_property
    def training_key(self) -> list[object]:
        """Identifies these patterns, the only ones for which a classifier holds."""
        return [
            self.tracks.digest,
            hashlib.sha256(self.labels.tobytes()).hexdigest(),
            self.settings.seed,
        ]

    @cached_property
    def _untrained_model(self) -> PhaseModel:
        values = np.ma.masked_invalid(self.tracks.values)
        centres, spreads = values.mean(axis=0).filled(0), values.std(axis=0).filled(0)
        trend_limits = {name: getattr(self.settings, name) for name in TREND_SETTINGS}
        step_count = min(int(self.shapes.lengths[0]), MAX_STEP_COUNT)
        scaling = centres.tolist(), np.where(spreads > 0, spreads, 1).tolist()
        return PhaseModel(self.names, self.tracks.channels, *scaling, step_count, trend_limits, {})


def _describe_acceleration(mean: dict[str, float]) -> str:
    direction = mean["accel_mps2"] / HOLDING_MPS2
    return "speeding up" if direction > 1 else "slowing" if direction < -1 else "even"
