"""Cuts trips into micro-trips, from the start of one idle to the next, and computes features."""

from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np

from clustering.analyses.cycle.cleaning import Trips
from clustering.analyses.cycle.indicators import INDICATORS, KMH_PER_MPS, compute_span_indicators
from clustering.cache import Cache
from clustering.core.series import Series
from clustering.core.tracks import Segments, Tracks, create_segments
from clustering.features.extraction import Features, extract_features

CHANNELS = ["speed_kmh", "accel_mps2"]
# A shorter segment still counts in the data's indicators, but has no meaningful features.
MIN_DURATION_S = 5
_SPEED_STATISTICS = ("max", "q50", "skew", "kurtosis")
# A cycle's groups are kinds of road, which speed tells best. These count this many times.
SPEED_WEIGHT, _SPEED_FEATURES = (
    6,
    ("mean_speed_kmh", "mean_running_speed_kmh", "speed max", "speed q50"),
)


@dataclass(frozen=True)
class MicroTripBounds:
    """`bounds` cut the trips' seconds into segments. Those that are kept are the items."""

    cache_name: ClassVar[str] = "micro_trip_bounds"
    bounds: np.ndarray
    is_kept: np.ndarray
    starts_at_rest: np.ndarray
    ends_at_rest: np.ndarray

    @property
    def spans(self) -> np.ndarray:
        """(items, 2): each item's first second, and its end."""
        return np.c_[self.bounds[:-1], self.bounds[1:]][self.is_kept]

    @property
    def is_whole(self) -> np.ndarray:
        return (self.starts_at_rest & self.ends_at_rest)[self.is_kept]


def find_micro_trip_bounds(trips: Trips) -> MicroTripBounds:
    speeds, starts_trip = trips.speeds, np.zeros(len(trips.speeds) + 1, bool)
    starts_trip[trips.offsets] = True
    starts_idle = np.r_[False, (speeds[1:] == 0) & (speeds[:-1] > 0), False] & ~starts_trip
    bounds = np.flatnonzero(starts_trip | starts_idle)
    has_motion = np.maximum.reduceat(speeds, bounds[:-1]) > 0
    return MicroTripBounds(
        bounds,
        has_motion & (np.diff(bounds) >= MIN_DURATION_S),
        speeds[bounds[:-1]] == 0,
        starts_idle[bounds[1:]],
    )


def create_micro_trips(
    logs: Tracks,
    times_s: np.ndarray,
    trips: Trips,
    bounds: MicroTripBounds,
    is_excluded: np.ndarray,
) -> Segments:
    """`times_s` are the times of `logs`, and `is_excluded` marks the logs of excluded vehicles."""
    first_rows, lengths = bounds.bounds[:-1], np.diff(bounds.bounds)
    rows, has_motion = (
        np.repeat(bounds.is_kept, lengths),
        np.maximum.reduceat(trips.speeds, first_rows) > 0,
    )
    reasons = np.select(
        [bounds.is_kept, has_motion], ["", f"under {MIN_DURATION_S} s"], "no movement"
    ).tolist()
    log_indices = trips.log_indices[np.searchsorted(trips.offsets, first_rows, "right") - 1]
    spans = np.c_[trips.times[first_rows], trips.times[bounds.bounds[1:] - 1] + 1]
    values = np.c_[trips.speeds, trips.accelerations][rows]
    arrays = {"values": values, "times": trips.times[rows], "lengths": lengths[bounds.is_kept]}
    kind = "clock" if logs.time_kind == "clock" else "seconds"
    timed_logs = replace(logs, times=times_s, time_kind=kind, channels=CHANNELS)
    segments = create_segments(timed_logs, log_indices, spans, reasons, **arrays)
    excluded_keys = {logs.get_key(index) for index in logs.entry_indices[is_excluded]}
    keys = zip(segments.sources, segments.parent_ids)
    reasons = [
        "its vehicle excluded" if key in excluded_keys else reason
        for key, reason in zip(keys, segments.exclusion_reasons)
    ]
    return replace(segments, exclusion_reasons=reasons)


def compute_micro_trip_features(series: Series, cache: Cache) -> Features:
    speeds, accelerations = (np.ascontiguousarray(column) for column in series.values.T)
    spans = np.c_[series.offsets[:-1], series.offsets[1:]]
    columns = dict(
        zip(
            INDICATORS,
            compute_span_indicators(speeds, accelerations, np.ones(len(speeds)), spans).T,
        )
    )
    statistics, entropy = extract_features(series, ["statistics", "entropy"], 0, cache)
    columns |= {
        f"speed {name}": statistics.values[:, 0, statistics.names.index(name)]
        for name in _SPEED_STATISTICS
    }
    columns |= {
        f"acceleration {name}": statistics.values[:, 1, statistics.names.index(name)]
        for name in ("min", "max", "sd")
    }
    columns |= {
        f"speed {name}": values for name, values in zip(entropy.names, entropy.values[:, 0].T)
    }
    columns |= {
        "log_duration_s": np.log10(series.lengths),
        "log_distance_m": np.log10(np.add.reduceat(speeds, spans[:, 0]) / KMH_PER_MPS),
    }
    return Features(list(columns), np.column_stack(list(columns.values()))[:, None, :])


def get_feature_weights(features: Features) -> np.ndarray:
    return np.where(np.isin(features.names, _SPEED_FEATURES), SPEED_WEIGHT, 1) ** 0.5
