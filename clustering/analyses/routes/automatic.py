"""Automatic routes: coarse bundles by distance, then lanes by their lateral offsets."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from clustering.analyses.routes.geometry.centre_lines import fit_centre_lines
from clustering.analyses.routes.geometry.density_valleys import find_deepest_valley
from clustering.analyses.routes.geometry.lanes import split_lanes
from clustering.analyses.routes.geometry.polylines import (
    compute_centre_line,
    compute_headings,
    project_onto_lines,
)
from clustering.analyses.routes.settings import RouteSettings
from clustering.analyses.routes.space import RouteSpace
from clustering.analyses.routes.traffic_model import TrafficModel
from clustering.methods.agglomerative import build_tree
from clustering.methods.assignment import ClusterAssignment, KCurve, bisect_points, renumber_by_size
from clustering.settings.method import MAX_SLIDER_K
from clustering.space.metrics import compute_cluster_sums, iter_nested_silhouettes

# Bundles further apart than this share of the scene are different routes whatever their modes.
# The widest gap between two tracks is about twice the typical one; LCSS is a share of points.
BUNDLE_CUT_FRACTIONS = {"dtw": 0.11, "sspd": 0.06, "hausdorff": 0.22, "frechet": 0.22}
BUNDLE_CUT_LCSS = 0.75
# A bundle that runs along one this many times its size is made of that one's partial tracks.
ABSORBING_SIZE_RATIO = 4
# Paces are told apart from this ratio, with this certainty.
MIN_PACE_RATIO, MIN_PACE_SIGNIFICANCE = 1.15, 3.4
# With more of the tracks truncated than this, the user is warned.
MAX_TRUNCATED_FRACTION = 0.5
# A line runs along another if this fraction of it is near, with at least this cosine of heading.
MIN_OVERLAP_FRACTION, MIN_HEADING_COSINE = 0.97, 0.3
# Two bundles may be one if their headings have this mean cosine, and their valley is this weak.
PARALLEL_COSINE, MAX_MERGE_SIGNIFICANCE = 0.95, 2.5


@dataclass(frozen=True)
class RouteHierarchy:
    """`labels[k - 1]` has k routes; each level splits one route of the level before."""

    cache_name: ClassVar[str] = "route_levels"
    labels: np.ndarray
    silhouettes: np.ndarray
    automatic_k: int


def cluster_items(space: RouteSpace, settings: RouteSettings) -> ClusterAssignment:
    key = [space.traffic_model.tracks.digest, settings.speed_matters]
    hierarchy = space.get_cached(
        RouteHierarchy, key, lambda: _build_hierarchy(space, settings.speed_matters)
    )
    max_k = len(hierarchy.labels)
    if max_k == 0:
        return ClusterAssignment(
            np.full(len(space), -1), k=1, message="Nothing moves, so there are no routes."
        )
    k, message = min(settings.k or hierarchy.automatic_k, max_k), ""
    if k < (settings.k or 0):
        is_at_limit = max_k >= MAX_SLIDER_K
        message = (
            f"k goes up to {max_k} here." if is_at_limit else f"Only {max_k} of the tracks differ."
        )
    vehicles = space.traffic_model.vehicles
    if (
        not message
        and (fraction := vehicles.is_truncated[vehicles.is_moving].any(axis=1).mean())
        > MAX_TRUNCATED_FRACTION
    ):
        message = f"The recording is so short that it cuts {fraction:.0%} of the tracks. "
        message += "Routes are rough."
    curve = KCurve(np.arange(2, max_k + 1), hierarchy.silhouettes[1:])
    return ClusterAssignment(
        hierarchy.labels[k - 1].astype(int), k=k, k_curve=curve, message=message
    )


def _build_hierarchy(space: RouteSpace, speed_matters: bool) -> RouteHierarchy:
    traffic_model = space.traffic_model
    space.progress("Finding the routes", 0)
    vehicles = traffic_model.vehicles
    vehicle_labels = _label_vehicles(space)
    if speed_matters:
        vehicle_labels = _split_by_pace(
            vehicle_labels, vehicles.durations / np.maximum(vehicles.lengths, 1e-300)
        )
    labels = renumber_by_size(vehicle_labels[vehicles.vehicle_by_track])
    if labels.max() < 0:
        return RouteHierarchy(np.empty((0, len(labels)), np.int16), np.empty(0), 0)
    space.progress("Finding the routes", 0.7)
    paths = vehicles.paths[vehicles.vehicle_by_track, ::6]
    levels = [
        *_build_coarser_levels(space, labels)[::-1],
        labels,
        *_build_finer_levels(paths, labels, traffic_model.scale.lane_width),
    ]
    scores = list(iter_nested_silhouettes(space, levels[::-1]))[::-1]
    return RouteHierarchy(np.array(levels, np.int16), np.array(scores), int(labels.max()) + 1)


def _label_vehicles(space: RouteSpace) -> np.ndarray:
    """Return each vehicle's route. Complete, normal tracks define the routes. Others join one, or
    none.
    """
    traffic_model = space.traffic_model
    vehicles, lane_width = traffic_model.vehicles, traffic_model.scale.lane_width
    labels = np.full(len(vehicles), -1)
    for kind in np.unique(vehicles.kinds[vehicles.is_moving]):
        reference_vehicles = _select_reference_vehicles(
            traffic_model, vehicles.is_moving & (vehicles.kinds == kind)
        )
        # At a junction, tracks between different legs are different routes however alike they look.
        movements = traffic_model.detected.movement_ids[reference_vehicles]
        for movement in np.unique(movements[movements >= 0] if movements.max() >= 0 else movements):
            for bundle in _find_bundles(space, reference_vehicles[movements == movement]):
                for members in split_lanes(vehicles.paths[bundle], lane_width):
                    labels[bundle[members]] = labels.max() + 1
    unlabelled = np.flatnonzero(vehicles.is_moving & (labels < 0))
    centres = fit_centre_lines(vehicles.paths, labels, vehicles.kinds, lane_width)
    # A track whose movement is known may join only that movement's routes.
    movements = traffic_model.detected.movement_ids
    route_examples = np.unique(labels, return_index=True)[1][-len(centres.lines) :]
    allowed = (movements[unlabelled, None] == movements[route_examples]) | (
        movements[unlabelled, None] < 0
    )
    if len(centres.lines):
        labels[unlabelled] = centres.assign_paths(
            vehicles.paths[unlabelled], vehicles.kinds[unlabelled], allowed
        )
    # A rare movement may have been seen only in fragments.
    is_unrouted = (
        (labels < 0)
        & (movements >= 0)
        & (traffic_model.max_scores <= 1)
        & ~vehicles.is_truncated.any(axis=1)
    )
    labels[is_unrouted] = (
        labels.max() + 1 + np.unique(movements[is_unrouted], return_inverse=True)[1]
    )
    return labels


def _select_reference_vehicles(traffic_model: TrafficModel, candidates: np.ndarray) -> np.ndarray:
    is_complete, is_normal = traffic_model.is_complete, traffic_model.max_scores <= 1
    choices = (candidates & is_complete & is_normal, candidates & is_complete, candidates)
    # A very short recording has few whole tracks, and must learn from what there is.
    return np.flatnonzero(next(mask for mask in choices if mask.sum() >= candidates.sum() / 3))


def _find_bundles(space: RouteSpace, reference_vehicles: np.ndarray) -> list[np.ndarray]:
    vehicles, scale = space.traffic_model.vehicles, space.traffic_model.scale
    sample_indices, leaf_by_vehicle = np.unique(
        _map_to_sample(space, reference_vehicles), return_inverse=True
    )
    tree = build_tree(space.matrix, "average", sample_indices)
    height = (
        BUNDLE_CUT_FRACTIONS[space.distance] * scale.size
        if space.distance in BUNDLE_CUT_FRACTIONS
        else BUNDLE_CUT_LCSS
    )
    labels = renumber_by_size(
        tree.cut(1 + int((tree.merges[:, 2] > height).sum()))[leaf_by_vehicle]
    )
    bundles: list[np.ndarray] = []
    centres: list[np.ndarray] = []
    widths: list[float] = []
    for label in range(labels.max() + 1):
        members = reference_vehicles[labels == label]
        paths = vehicles.paths[members]
        centre = compute_centre_line(paths)
        for index, other in enumerate(centres):
            is_larger = len(bundles[index]) >= ABSORBING_SIZE_RATIO * len(members)
            if is_larger and _runs_along(centre, other, widths[index]):
                break
            if _is_one_bundle(vehicles.paths[bundles[index]], paths, other, centre, scale.size):
                bundles[index] = np.r_[bundles[index], members]
                break
        else:
            sampled_paths = paths[:: len(paths) // 100 + 1]
            distances = np.abs(project_onto_lines(centre, sampled_paths)[0] - centre)
            bundles.append(members)
            centres.append(centre)
            widths.append(0.7 * scale.lane_width + np.quantile(np.median(distances, axis=1), 0.98))
    return bundles


def _map_to_sample(space: RouteSpace, reference_vehicles: np.ndarray) -> np.ndarray:
    """Return each vehicle's own sample index, or that of the nearest reference, or its proxy."""
    sample, tracks = space.sample, space.traffic_model.vehicles.first_tracks[reference_vehicles]
    candidates = np.c_[np.where(sample.is_member[tracks], tracks, -1), sample.nearest_items[tracks]]
    is_reference = np.isin(candidates, tracks)
    chosen = candidates[np.arange(len(tracks)), is_reference.argmax(axis=1)]
    return sample.proxies[np.where(is_reference.any(axis=1), chosen, tracks)]


def _runs_along(line: np.ndarray, other: np.ndarray, width: float) -> bool:
    projections, segment_indices = project_onto_lines(line, other)
    same_way = (
        compute_headings(line, 6) * np.conj(compute_headings(other, 6)[segment_indices[0]])
    ).real > MIN_HEADING_COSINE
    return bool(((np.abs(projections[0] - line) < width) & same_way).mean() > MIN_OVERLAP_FRACTION)


def _is_one_bundle(
    first: np.ndarray,
    second: np.ndarray,
    first_centre: np.ndarray,
    second_centre: np.ndarray,
    size: float,
) -> bool:
    """Whether the coarse cut ran through a single wide bundle, with no valley where it cut."""
    axis = second_centre - first_centre
    separation = np.sqrt(np.mean(np.abs(axis) ** 2))
    is_parallel = (
        compute_headings(first_centre, 12) * np.conj(compute_headings(second_centre, 12))
    ).real.mean() > PARALLEL_COSINE
    if len(first) < 5 or not is_parallel or not 0 < separation < 0.5 * size:
        return False
    first_offsets, second_offsets = (
        ((paths - first_centre) * np.conj(axis)).real.mean(axis=1) / separation
        for paths in (first, second)
    )
    all_offsets = np.r_[first_offsets, second_offsets]
    low, high, edge = np.quantile(first_offsets, [0.25, 0.75, 0.95])
    return (
        second_offsets.min() - edge < high - low
        and find_deepest_valley(all_offsets, 0).significance < MAX_MERGE_SIGNIFICANCE
    )


def _split_by_pace(labels: np.ndarray, paces: np.ndarray) -> np.ndarray:
    labels, values = labels.copy(), np.log(np.maximum(paces, 1e-300))
    label = 0
    while label <= labels.max():
        members = np.flatnonzero(labels == label)
        valley = find_deepest_valley(values[members], np.log(MIN_PACE_RATIO))
        if valley.significance > MIN_PACE_SIGNIFICANCE:
            labels[members[values[members] > valley.position]] = labels.max() + 1
        else:
            label += 1
    return labels


def _build_coarser_levels(space: RouteSpace, labels: np.ndarray) -> list[np.ndarray]:
    """Return labelings of one route fewer each, by average linkage."""
    members, proxies = labels >= 0, space.sample.proxies
    sums = compute_cluster_sums(space.matrix, labels, proxies)
    sizes, sample_indices = sums.sizes, proxies[members]
    totals = np.array([np.bincount(labels[members], row[sample_indices]) for row in sums.values])
    tree = build_tree(totals / np.outer(sizes, sizes), "average")
    return [np.where(members, tree.cut(k)[labels], -1) for k in range(len(sizes) - 1, 0, -1)]


def _build_finer_levels(
    paths: np.ndarray, labels: np.ndarray, lane_width: float
) -> list[np.ndarray]:
    """Return labelings of one route more each, by bisecting the route that gains most."""
    options = [bisect_points(paths[labels == label]) for label in range(labels.max() + 1)]
    levels = []
    while len(options) < MAX_SLIDER_K:
        label = max(range(len(options)), key=lambda index: options[index][0])
        gain, side = options[label]
        if gain < (1e-6 * lane_width) ** 2:
            break
        labels = labels.copy()
        labels[np.flatnonzero(labels == label)[side]] = len(options)
        options[label] = bisect_points(paths[labels == label])
        options.append(bisect_points(paths[labels == len(options)]))
        levels.append(labels)
    return levels
