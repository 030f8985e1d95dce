"""What the tracks show before any clustering: vehicles, anomalies, legs and movements."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar

import numpy as np

from clustering.analyses.routes.anomalies.scoring import (
    CHECK_NAMES,
    AnomalyScores,
    find_false_detections,
    score_anomalies,
)
from clustering.analyses.routes.junction.legs import (
    Leg,
    deserialise_legs,
    find_legs,
    serialise_legs,
)
from clustering.analyses.routes.junction.movements import Movements, find_movements
from clustering.analyses.routes.junction.track_ends import TrackEnds, find_track_ends
from clustering.analyses.routes.preprocessing.jumps import Jumps, find_jumps
from clustering.analyses.routes.preprocessing.scene_scale import SceneScale, measure_scale
from clustering.analyses.routes.preprocessing.vehicles import VEHICLE, Vehicles, find_vehicles
from clustering.cache import Cache
from clustering.core.progress import Progress
from clustering.core.tracks import Tracks

# It takes this many other vehicles to show the usual way of making a movement.
MIN_PEERS_PER_MOVEMENT = 2
# A stationary vehicle in a lane is waiting, not parked, for up to this many crossing times.
MAX_WAITING_CROSSINGS = 12


@dataclass(frozen=True)
class DetectedLegs:
    """The serialised legs and, per vehicle, its movement between them or -1."""

    cache_name: ClassVar[str] = "legs"
    legs: list[dict]
    movement_ids: np.ndarray
    is_rare: np.ndarray


@dataclass(frozen=True)
class TrafficModel:
    tracks: Tracks
    scale: SceneScale
    jumps: Jumps
    vehicles: Vehicles
    anomaly_scores: AnomalyScores
    ends: TrackEnds
    detected: DetectedLegs

    @property
    def legs(self) -> list[Leg]:
        return deserialise_legs(self.detected.legs)

    @cached_property
    def is_false_detection(self) -> np.ndarray:
        return find_false_detections(self.vehicles, self.scale)

    @cached_property
    def is_waiting(self) -> np.ndarray:
        """Never moves, but waits in a lane when the recording starts or ends."""
        vehicles, in_lane = self.vehicles, self.ends.in_lane.all(axis=1)
        is_brief = vehicles.durations < MAX_WAITING_CROSSINGS * self.scale.crossing_time
        return ~vehicles.is_moving & vehicles.is_truncated.any(axis=1) & in_lane & is_brief

    @cached_property
    def is_parked(self) -> np.ndarray:
        return ~self.vehicles.is_moving & ~self.is_false_detection & ~self.is_waiting

    @cached_property
    def scores(self) -> np.ndarray:
        """[check, track]. A smooth track between known legs is rare, not off every route."""
        scores = self.anomaly_scores.scores.copy()
        row, rare = (
            scores[CHECK_NAMES.index("off route")],
            self.detected.is_rare[self.vehicles.vehicle_by_track],
        )
        row[rare] = np.minimum(row[rare], 0.5)
        return scores

    @cached_property
    def is_complete(self) -> np.ndarray:
        """Seen in one piece, and not cut by the recording."""
        return (np.bincount(self.vehicles.vehicle_by_track) == 1) & ~self.vehicles.is_truncated.any(
            axis=1
        )

    @cached_property
    def max_scores(self) -> np.ndarray:
        """Each vehicle's highest score."""
        worst = np.zeros(len(self.vehicles))
        np.maximum.at(worst, self.vehicles.vehicle_by_track, self.scores.max(axis=0))
        return worst

    def find_movements(self, legs: Sequence[Leg], north: float, y_down: bool) -> Movements:
        has_id_swap = _mark_vehicles(self.vehicles, self.jumps.has_id_swap)
        return find_movements(
            self.vehicles, self.ends, has_id_swap, legs, self.scale.wide_lane_width, north, y_down
        )


def build_traffic_model(tracks: Tracks, cache: Cache, progress: Progress) -> TrafficModel:
    key, series, stage = tracks.digest, tracks.series, "Following the traffic"
    progress(stage, 0)
    scale = cache.get(SceneScale, key, lambda: measure_scale(series, tracks.times))
    jumps = cache.get(Jumps, key, lambda: find_jumps(series, tracks.times, scale))
    progress(stage, 0.15)
    vehicles = cache.get(Vehicles, key, lambda: find_vehicles(tracks, jumps, scale))

    def report_progress(fraction: float) -> None:
        progress(stage, 0.3 + 0.5 * fraction)

    arguments = (tracks, vehicles, jumps, scale, report_progress)
    anomaly_scores = cache.get(AnomalyScores, key, lambda: score_anomalies(*arguments))
    progress(stage, 0.8)
    has_id_swap = _mark_vehicles(vehicles, jumps.has_id_swap)
    wrong_way = _mark_vehicles(vehicles, anomaly_scores.scores[CHECK_NAMES.index("wrong way")] > 1)
    is_reference = vehicles.is_moving & (vehicles.kinds == VEHICLE) & ~has_id_swap & ~wrong_way
    ends = cache.get(TrackEnds, key, lambda: find_track_ends(vehicles, is_reference, scale))

    def detect_legs() -> DetectedLegs:
        defines_leg = ends.at_edge & (is_reference & ~vehicles.is_truncated.any(axis=1))[:, None]
        is_exit = np.nonzero(defines_leg)[1]
        detected = find_legs(
            ends.positions[defines_leg], ends.outward[defines_leg], is_exit, scale.wide_lane_width
        )
        movements = find_movements(vehicles, ends, has_id_swap, detected, scale.wide_lane_width)
        pairs = np.column_stack([movements.entry_legs, movements.exit_legs, vehicles.kinds])
        movement = np.unique(pairs, axis=0, return_inverse=True)[1]
        is_on_route = ~_mark_vehicles(
            vehicles, anomaly_scores.scores[CHECK_NAMES.index("off route")] > 1
        )
        rare = np.bincount(movement, is_on_route)[movement] - is_on_route < MIN_PEERS_PER_MOVEMENT
        is_assigned = (pairs >= 0).all(axis=1) & movements.is_junction
        return DetectedLegs(
            serialise_legs(detected), np.where(is_assigned, movement, -1), rare & is_assigned
        )

    return TrafficModel(
        tracks,
        scale,
        jumps,
        vehicles,
        anomaly_scores,
        ends,
        cache.get(DetectedLegs, key, detect_legs),
    )


def _mark_vehicles(vehicles: Vehicles, track_mask: np.ndarray) -> np.ndarray:
    """Return per vehicle whether `track_mask` marks any of its tracks."""
    return np.bincount(vehicles.vehicle_by_track, track_mask, len(vehicles)) > 0
