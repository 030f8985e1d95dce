"""Cycle: speed logs are cleaned, cut into micro-trips, described and clustered."""

import numpy as np

from clustering.analyses.cycle.cleaning import Trips, clean_logs
from clustering.analyses.cycle.fleet import find_excluded_logs
from clustering.analyses.cycle.methods import CYCLE_METHODS
from clustering.analyses.cycle.microtrips import (
    MicroTripBounds,
    compute_micro_trip_features,
    create_micro_trips,
    find_micro_trip_bounds,
    get_feature_weights,
)
from clustering.analyses.cycle.result import CycleResult
from clustering.analyses.cycle.settings import CycleSettings
from clustering.analyses.cycle.space import CycleSpace
from clustering.core.series import Series
from clustering.core.tracks import Segments
from clustering.errors import InputError
from clustering.features.extraction import Features
from clustering.methods.dispatch import run_method
from clustering.pipeline.run import Run
from clustering.space.reduction import reduce_to_points, standardise_columns

# With less data than this many cycles, there is nothing to choose from.
MIN_DATA_CYCLE_LENGTHS = 2


def get_cleaned_trips(run: Run[CycleSettings]) -> Trips:
    def compute_trips() -> Trips:
        logs = run.read()
        run.progress("Cleaning", 0)
        return clean_logs(
            logs, np.flatnonzero(~find_excluded_logs(logs, run.settings)), run.settings
        )

    trips = run.cache.get(Trips, run.items_key, compute_trips)
    required_s = MIN_DATA_CYCLE_LENGTHS * run.settings.length_s[1]
    if len(trips.speeds) < required_s or not _get_bounds(run, trips).is_kept.any():
        raise InputError(
            f"{run.read().sources[0]}: {len(trips.speeds):,} s of driving are left after "
            "cleaning. A cycle of "
            f"{run.settings.length} s needs at least {required_s:,} s, and about "
            f"{10 * required_s:,} s to match "
            "well. Add logs, or ask for a shorter cycle."
        )
    return trips


def _get_bounds(run: Run[CycleSettings], trips: Trips) -> MicroTripBounds:
    return run.cache.get(MicroTripBounds, run.items_key, lambda: find_micro_trip_bounds(trips))


def get_items(run: Run[CycleSettings]) -> Segments:
    trips, logs, settings = get_cleaned_trips(run), run.read(), run.settings

    def compute_micro_trips() -> Segments:
        return create_micro_trips(
            logs,
            logs.get_times_s(settings.frame_rate),
            trips,
            _get_bounds(run, trips),
            find_excluded_logs(logs, settings),
        )

    return run.cache.get(Segments, run.items_key, compute_micro_trips)


def analyse_cycle(run: Run[CycleSettings]) -> CycleResult:
    segments, trips, cache = get_items(run), get_cleaned_trips(run), run.cache
    key = [segments.series.digest, "micro-trips"]
    features = cache.get(Features, key, lambda: compute_micro_trip_features(segments.series, cache))
    points = cache.get(
        Series,
        key,
        lambda: reduce_to_points(
            standardise_columns(features.rows) * get_feature_weights(features)
        ),
    )
    space = CycleSpace(
        **run.get_space_arguments(points, "euclidean"), trips=segments.series, features=features
    )
    assignment, bounds = run_method(CYCLE_METHODS, space, run.settings), _get_bounds(run, trips)
    result = CycleResult.create(
        run, segments, space, assignment, ~bounds.is_whole, trips=trips, bounds=bounds
    )
    _ = result.pin_states, result.reference  # A wrong id or file is an error now.
    return result
