"""Where each vehicle is first and last seen, and whether traffic carries on from there."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from scipy.spatial import KDTree

from clustering.analyses.routes.geometry.polylines import compute_headings, normalise_vectors, to_xy
from clustering.analyses.routes.preprocessing.scene_scale import SceneScale
from clustering.analyses.routes.preprocessing.vehicles import STATION_COUNT, Vehicles
from clustering.core.parallel import map_in_threads

# An end's direction is taken over this many lanes' length.
DIRECTION_LANES = 2.5
# An end is at the edge of the picture if the others who pass it end within this many lanes.
EDGE_LANES = 5.0
NEIGHBOUR_COUNT = 48
MAX_REFERENCE_COUNT = 2500
BATCH_SIZE = 2000


@dataclass(frozen=True)
class TrackEnds:
    """[vehicle, 0] is the start and [vehicle, 1] the end. `outward` points away from the track.

    `neighbours[vehicle, end]` lists the vehicles that pass there the same way, padded with -1.
    """

    cache_name: ClassVar[str] = "track_ends"
    positions: np.ndarray
    outward: np.ndarray
    at_edge: np.ndarray
    in_lane: np.ndarray
    neighbours: np.ndarray


def find_track_ends(vehicles: Vehicles, is_reference: np.ndarray, scale: SceneScale) -> TrackEnds:
    """`is_reference` marks the vehicles whose paths show where traffic goes."""
    paths, steps, rows = vehicles.paths, vehicles.station_spacings[:, 0], np.arange(len(vehicles))
    span = np.clip(
        DIRECTION_LANES * scale.lane_width / np.maximum(steps, 1e-300), 1, STATION_COUNT // 2
    )
    span = span.astype(int)
    positions = paths[:, [0, -1]]
    outward = normalise_vectors(
        positions - np.column_stack([paths[rows, span], paths[rows, -1 - span]])
    )
    references = np.flatnonzero(is_reference)
    references = references[:: len(references) // MAX_REFERENCE_COUNT + 1]
    if len(references) == 0:
        all_true = np.ones(positions.shape, bool)
        return TrackEnds(
            positions, outward, all_true, ~all_true, np.full((*positions.shape, 1), -1)
        )

    tree, reference_headings = (
        KDTree(to_xy(paths[references]).reshape(-1, 2)),
        compute_headings(paths[references]),
    )

    def inspect_ends(rows: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        radius = 0.55 * scale.lane_width
        distances, point_indices = tree.query(
            to_xy(positions[rows]), NEIGHBOUR_COUNT, distance_upper_bound=radius
        )
        is_near = np.isfinite(distances)
        neighbours, station = np.divmod(np.where(is_near, point_indices, 0), STATION_COUNT)
        is_near &= references[neighbours] != rows[:, None, None]
        cosines = (reference_headings[neighbours, station] * np.conj(outward[rows, :, None])).real
        neighbours = references[neighbours]
        behind, ahead = (
            station * steps[neighbours],
            (STATION_COUNT - 1 - station) * steps[neighbours],
        )
        nearer_end = np.minimum(ahead, behind)
        remaining = np.select([cosines > 0.5, cosines < -0.5], [ahead, behind], nearer_end)
        continuing_counts = (is_near & (remaining > EDGE_LANES * scale.lane_width)).sum(axis=2)
        same_way = is_near & (cosines * np.array([-1, 1])[:, None] > 0.85)
        return (
            continuing_counts <= is_near.sum(axis=2) / 2,
            (is_near & (distances < 0.45 * scale.narrow_lane_width + steps[neighbours] / 2)).sum(
                axis=2
            )
            >= 2,
            np.where(same_way, neighbours, -1).astype(np.int32),
        )

    parts = map_in_threads(inspect_ends, np.array_split(rows, len(rows) // BATCH_SIZE + 1))
    return TrackEnds(positions, outward, *map(np.concatenate, zip(*parts)))
