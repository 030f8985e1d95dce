"""Builds vehicles from tracks: removes spikes, joins fragments, and finds which ones move."""

import re
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar

import numpy as np
from numba import njit
from scipy.spatial import KDTree

from clustering.analyses.routes.geometry.polylines import (
    compute_headings,
    compute_lengths,
    to_complex,
    to_xy,
)
from clustering.analyses.routes.geometry.resampling import resample_by_arc_length
from clustering.analyses.routes.preprocessing.jumps import Jumps
from clustering.analyses.routes.preprocessing.recordings import find_recordings
from clustering.analyses.routes.preprocessing.scene_scale import SceneScale, compute_extents
from clustering.analyses.routes.preprocessing.stitching import stitch_tracks
from clustering.core.series import Series
from clustering.core.tracks import Tracks

VEHICLE, CYCLE, PEDESTRIAN = range(3)
KIND_NAMES = ("vehicle", "cycle", "pedestrian")
_KIND_PATTERNS = {
    PEDESTRIAN: r"peds?|pedestrians?|persons?|people|walkers?|human|行人",
    CYCLE: r"(bi|tri)?cycles?|(e.?)?bikes?|(bi)?cyclists?|bikers?|自行车|非机动车",
}
STATION_COUNT = 96
# Positions are averaged over about a third of a second, which matters only at high frame rates.
SMOOTHING_CROSSINGS = 0.015
# In a file with no classes, a short track that never exceeds this share of the free speed walks.
WALKING_SPEED_FRACTION = 0.25


@dataclass(frozen=True)
class Vehicles:
    """A vehicle is any road user. `vehicle_by_track` is per track, and the rest per vehicle.

    Attributes:
        paths: (vehicles, STATION_COUNT) evenly spaced complex points, passed at `times`.
        is_truncated: (vehicles, 2): by the recording's start, and by its end.
        recording_spans: As in `Recordings`, and so is `conflicting_tracks`.
    """

    cache_name: ClassVar[str] = "vehicles"
    vehicle_by_track: np.ndarray
    first_tracks: np.ndarray
    kinds: np.ndarray
    paths: np.ndarray
    times: np.ndarray
    is_moving: np.ndarray
    is_truncated: np.ndarray
    recording_spans: np.ndarray
    conflicting_tracks: list[int]

    def __len__(self) -> int:
        return len(self.paths)

    @cached_property
    def lengths(self) -> np.ndarray:
        return compute_lengths(self.paths)

    @property
    def station_spacings(self) -> np.ndarray:
        """(vehicles, 1): the distance from one station to the next."""
        return self.lengths[:, None] / (STATION_COUNT - 1)

    @property
    def durations(self) -> np.ndarray:
        return self.times[:, -1] - self.times[:, 0]

    def get_track_indices(self, vehicle_indices: np.ndarray) -> np.ndarray:
        """Return the indices of every fragment of these vehicles."""
        return np.flatnonzero(np.isin(self.vehicle_by_track, vehicle_indices))


def classify_road_user(class_name: str) -> int:
    matches = (
        kind
        for kind, pattern in _KIND_PATTERNS.items()
        if re.fullmatch(pattern, class_name, re.IGNORECASE)
    )
    return next(matches, VEHICLE)


def find_vehicles(tracks: Tracks, jumps: Jumps, scale: SceneScale) -> Vehicles:
    kept = ~jumps.is_spike
    track_by_row, times = tracks.series.item_indices[kept], tracks.times[kept]
    clean = Series.from_lengths(tracks.values[kept], np.bincount(track_by_row))
    clean = _smooth_positions(
        clean, round(SMOOTHING_CROSSINGS * scale.crossing_time / scale.time_step)
    )
    kinds = np.array([classify_road_user(tracks.classes[index]) for index in tracks.entry_indices])
    recordings = find_recordings(tracks, scale)
    vehicle_by_track = np.arange(len(clean))
    if recordings is not None:
        vehicle_by_track = stitch_tracks(
            clean, times, recordings.recording_by_track * len(KIND_NAMES) + kinds, scale
        )

    order = np.lexsort((times, vehicle_by_track[track_by_row]))
    joined = Series.from_lengths(
        np.column_stack([clean.values, times])[order], np.bincount(vehicle_by_track[track_by_row])
    )
    first_tracks = track_by_row[order][joined.offsets[:-1]]
    resampled = resample_by_arc_length(joined, STATION_COUNT).values.reshape(
        len(joined), STATION_COUNT, 3
    )
    resampled[:, -1, 2] = joined.values[joined.offsets[1:] - 1, 2]  # Also for one that never moves.

    is_truncated, spans = np.zeros((len(joined), 2), bool), np.empty((0, 2))
    if recordings is not None:
        spans, recording_indices = recordings.spans, recordings.recording_by_track[first_tracks]
        is_truncated = (
            np.abs(resampled[:, [0, -1], 2] - spans[recording_indices]) <= 1.5 * scale.time_step
        )
    paths, extents, kinds = to_complex(resampled), compute_extents(joined), kinds[first_tracks]
    if not any(tracks.classes):
        top_speeds = (
            np.abs(paths[:, 24:] - paths[:, :-24])
            / np.maximum(resampled[:, 24:, 2] - resampled[:, :-24, 2], scale.time_step)
        ).max(axis=1)
        is_walking = (
            (top_speeds < WALKING_SPEED_FRACTION * scale.free_speed)
            & (extents > 2 * scale.stationary_extent)
            & (extents < scale.size / 2)
        )
        # A car that only creeps up a queue keeps to where cars drive, and to their direction.
        if is_walking.any() and not is_walking.all():
            kinds[is_walking & ~_find_paths_in_traffic(paths, ~is_walking, scale)] = PEDESTRIAN
    return Vehicles(
        vehicle_by_track=vehicle_by_track,
        first_tracks=first_tracks,
        kinds=kinds,
        paths=paths,
        times=resampled[..., 2].copy(),
        is_moving=extents > scale.stationary_extent,
        is_truncated=is_truncated,
        recording_spans=spans,
        conflicting_tracks=recordings.conflicting_tracks if recordings else [],
    )


def _smooth_positions(series: Series, span: int) -> Series:
    """Return the mean of `span` points on either side, and of fewer near the ends."""
    if span == 0:
        return series
    out = np.empty_like(series.values)
    _fill_smoothed(series.values, series.offsets, span, out)
    return Series(out, series.offsets)


@njit(nogil=True, cache=True)
def _fill_smoothed(values: Any, offsets: Any, span: int, out: Any) -> None:
    for track in range(len(offsets) - 1):
        for index in range(offsets[track], offsets[track + 1]):
            radius = min(span, index - offsets[track], offsets[track + 1] - 1 - index)
            for axis in range(2):
                out[index, axis] = values[index - radius : index + radius + 1, axis].mean()


def _find_paths_in_traffic(
    paths: np.ndarray, is_driving: np.ndarray, scale: SceneScale
) -> np.ndarray:
    def encode_poses(lines: np.ndarray) -> np.ndarray:
        return np.concatenate(
            [to_xy(lines / scale.lane_width), to_xy(compute_headings(lines, 6))], axis=-1
        )

    driving_paths = paths[is_driving][:: is_driving.sum() // 500 + 1]
    distances = KDTree(encode_poses(driving_paths).reshape(-1, 4)).query(
        encode_poses(paths[~is_driving])[:, ::8]
    )[0]
    is_in_traffic = is_driving.copy()
    is_in_traffic[~is_driving] = np.quantile(distances, 0.8, axis=1) < 0.5
    return is_in_traffic
