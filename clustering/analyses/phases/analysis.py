"""Phases: trends, then action phases, then action patterns."""

from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np

from clustering.analyses.phases.methods import PHASE_METHODS
from clustering.analyses.phases.model import PhaseModel
from clustering.analyses.phases.result import PhaseResult
from clustering.analyses.phases.segmentation import (
    PhaseSegmentation,
    create_phase_segments,
    segment_phases,
)
from clustering.analyses.phases.settings import PhaseSettings
from clustering.analyses.phases.shapes import choose_point_count, resample_phases
from clustering.analyses.phases.signals import derive_signals
from clustering.core.series import Series
from clustering.core.tracks import Segments, Tracks
from clustering.methods.assignment import ClusterAssignment
from clustering.methods.dispatch import run_method
from clustering.pipeline.run import Run
from clustering.settings.schema import Stage
from clustering.space.distance_space import DistanceSpace
from clustering.space.reduction import reduce_to_points
from clustering.timeseries.scaling import impute_missing, scale_channels

# An hour of driving holds some 1,500 phases. A few patterns need no larger sample than this.
DEFAULT_SAMPLE_SIZE = 4000
# The level of these says more of the traffic than of the action, and counts by this share. At full
# weight, the patterns are mostly bands of speed, and an unusual driver is one who met a jam.
CONTEXT_CHANNELS, LEVEL_WEIGHT = ("speed_mps", "gap_m"), 0.6
MIN_CLUSTER_FRACTION = 0.005


@dataclass(frozen=True)
class PredictedLabels:
    cache_name: ClassVar[str] = "predicted_labels"
    labels: np.ndarray


def get_signals(run: Run[PhaseSettings]) -> Tracks:
    rate = run.settings.frame_rate
    return run.cache.get(
        Tracks, [run.reading_key, "signals", rate], lambda: derive_signals(run.read(), rate)
    )


def _load_model(run: Run[PhaseSettings]) -> PhaseModel | None:
    return PhaseModel.load(path) if (path := run.attachment_paths.get("model")) else None


def _get_phases(
    run: Run[PhaseSettings], model: PhaseModel | None
) -> tuple[PhaseSegmentation, Segments]:
    """With a `model`, segment with the limits that it was trained with."""
    logs, settings = get_signals(run), replace(run.settings, **model.trend_limits if model else {})  # type: ignore[arg-type]
    if model:
        channel_indices = [
            index for index, name in enumerate(logs.channels) if name in model.variables
        ]
        logs = replace(
            logs,
            channels=[logs.channels[index] for index in channel_indices],
            values=logs.values[:, channel_indices],
        )
    key = [run.reading_key, run.analysis.get_settings_key(settings, Stage.ITEMS), logs.channels]
    run.progress("Cutting at the turning points", 0)
    phases = run.cache.get(PhaseSegmentation, key, lambda: segment_phases(logs, settings))
    return phases, run.cache.get(
        Segments, key, lambda: create_phase_segments(logs, phases, settings.tau)
    )


def get_items(run: Run[PhaseSettings]) -> Segments:
    return _get_phases(run, _load_model(run))[1]


def analyse_phases(run: Run[PhaseSettings]) -> PhaseResult:
    model, cache = _load_model(run), run.cache
    (phases, segments), logs = _get_phases(run, model), get_signals(run)

    def compute_shapes() -> Series:
        shapes = resample_phases(
            impute_missing(scale_channels(segments.series, "dataset")),
            points := choose_point_count(segments.series),
        )
        context = [
            index for index, name in enumerate(segments.channels) if name in CONTEXT_CHANNELS
        ]
        shapes[..., context] -= (1 - LEVEL_WEIGHT) * shapes[..., context].mean(
            axis=1, keepdims=True
        )
        return Series.from_lengths(
            shapes.reshape(-1, shapes.shape[2]), np.full(len(shapes), points)
        )

    def compute_points() -> Series:
        return reduce_to_points(shapes.values.reshape(len(shapes), -1) / shapes.lengths[0] ** 0.5)

    shapes = cache.get(Series, [segments.series.digest, "shapes"], compute_shapes)
    points = cache.get(Series, [segments.series.digest, "patterns"], compute_points)
    space = DistanceSpace(**run.get_space_arguments(points, "euclidean"))
    space = replace(
        space,
        sample_limit=run.settings.sample or DEFAULT_SAMPLE_SIZE,
        min_cluster_size=max(1, round(MIN_CLUSTER_FRACTION * len(points))),
    )
    if model:
        all_items, key = np.arange(len(points)), [segments.series.digest, model.to_json()]
        assignment = ClusterAssignment(
            cache.get(
                PredictedLabels, key, lambda: PredictedLabels(model.predict(segments, all_items)[0])
            ).labels
        )
    else:
        assignment = run_method(PHASE_METHODS, space, run.settings)
    extra_fields = {"logs": logs, "phases": phases, "shapes": shapes, "saved_model": model}
    return PhaseResult.create(
        run, segments, space, assignment, None, model.names if model else (), **extra_fields
    )
