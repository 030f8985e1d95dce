"""DBSCAN at every eps, from one spanning tree of mutual reachability.

Core points and noise equal scikit-learn's. A border point within eps of two clusters goes to the
one that reaches it at the smaller eps, so the result does not depend on the items' order.
"""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from clustering.methods.assignment import ClusterAssignment, EpsCurve, label_components
from clustering.settings.method import MethodSettings
from clustering.space.distance_space import DistanceSpace
from clustering.space.metrics import iter_nested_silhouettes

EPS_STEP_COUNT = 100
# An automatic eps leaves no more than this share as noise, if any eps can.
MAX_NOISE_FRACTION = 0.15
# In the choice of eps, 1% of noise costs as much as 0.02 of silhouette. Clear outliers cost
# nothing.
NOISE_COST = 2.0
# A clear outlier lies two interquartile ranges above the upper quartile, on a log scale. With a
# smaller ratio of the quartiles, that limit would fall inside an ordinary cluster.
MIN_QUARTILE_RATIO = 1.8
# "About k" allows this share of k more or fewer clusters, unless the user chose k.
K_TOLERANCE = 0.25


@dataclass(frozen=True)
class ReachabilityTree:
    """Item i stops being noise at eps = reach[i], when it joins the core point at sample index
    anchors[i]. `edges` join sample indices.
    """

    cache_name: ClassVar[str] = "density"
    edges: np.ndarray
    weights: np.ndarray
    anchors: np.ndarray
    reach: np.ndarray

    def get_labels(self, eps: float) -> np.ndarray:
        limit = np.float32(min(eps, 1e38))
        component = label_components(len(self.weights) + 1, self.edges[self.weights <= limit])
        members = self.reach <= limit
        labels = np.full(len(self.reach), -1)
        joined = component[self.anchors[members]]
        labels[members] = (np.bincount(joined) > 0).cumsum()[joined] - 1
        return labels


def cluster_items(
    space: DistanceSpace, settings: MethodSettings, target_k: int | None = None
) -> ClusterAssignment:
    # Five is the usual choice; a handful of tracks cannot spare five for each group.
    min_samples = settings.min_samples or int(np.clip(len(space) // 10, 1, 5))
    message = ""
    if min_samples > len(space):
        min_samples = len(space)
        message = (
            f"min_samples is {min_samples}, because there are no more {space.item_noun}s than that."
        )
    tree = get_reachability_tree(space, min_samples)
    curve = space.get_cached(EpsCurve, min_samples, lambda: _compute_eps_curve(space, tree))
    k_tolerance = 0 if settings.k else K_TOLERANCE
    eps = _choose_eps(curve, tree, target_k, k_tolerance) if settings.eps is None else settings.eps
    return ClusterAssignment(
        tree.get_labels(eps),
        eps=eps,
        min_samples=min_samples,
        eps_curve=curve,
        reach=tree.reach,
        message=message,
    )


def get_reachability_tree(space: DistanceSpace, min_samples: int) -> ReachabilityTree:
    return space.get_cached(
        ReachabilityTree, min_samples, lambda: _compute_reachability_tree(space, min_samples)
    )


def _compute_reachability_tree(space: DistanceSpace, min_samples: int) -> ReachabilityTree:
    space.progress("Finding dense bundles", 0)
    neighbours = space.get_neighbours(min_samples)
    items, distances = neighbours.items[:, :min_samples], neighbours.distances[:, :min_samples]
    core_distances = distances[:, -1]
    # An item that is not core has fewer than min_samples within eps, so its anchor is among these.
    reachabilities = np.maximum(distances, core_distances[items])
    anchors = items[np.arange(len(items)), reachabilities.argmin(axis=1)]
    sample = space.sample
    anchors, reach = anchors[sample.proxies], reachabilities.min(axis=1)[sample.proxies]
    if sample.is_partial:  # An item outside the sample can only be a border point.
        outside = np.flatnonzero(~sample.is_member)
        sample_indices = sample.proxies[sample.nearest_items[outside]]
        reachabilities = np.maximum(
            sample.nearest_distances[outside], core_distances[sample_indices]
        )
        anchors[outside] = sample_indices[
            np.arange(len(sample_indices)), reachabilities.argmin(axis=1)
        ]
        reach[outside] = reachabilities.min(axis=1)
    return ReachabilityTree(*_build_spanning_tree(space.matrix, core_distances), anchors, reach)


def _build_spanning_tree(
    matrix: np.ndarray, core_distances: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Prim's algorithm on max(distance, either core distance), one matrix row at a time."""
    count = len(matrix)
    edges, weights = np.empty((count - 1, 2), np.int32), np.empty(count - 1, np.float32)
    lower_bounds = core_distances.copy()  # Infinite once an item is in the tree.
    best_weights, parent = np.full(count, np.inf, np.float32), np.zeros(count, np.int32)
    newest = 0
    for step in range(count - 1):
        lower_bounds[newest] = best_weights[newest] = np.inf
        candidate_weights = np.maximum(
            np.maximum(matrix[newest], lower_bounds), core_distances[newest]
        )
        improved = np.flatnonzero(candidate_weights < best_weights)
        best_weights[improved], parent[improved] = candidate_weights[improved], newest
        newest = int(best_weights.argmin())
        edges[step], weights[step] = (parent[newest], newest), best_weights[newest]
    return edges, weights


def _compute_eps_curve(space: DistanceSpace, tree: ReachabilityTree) -> EpsCurve:
    """Sweep eps from nearly all noise to one cluster, geometrically, rounded to three digits."""
    space.progress("Finding dense bundles", 0.5)
    breakpoints = np.concatenate([tree.weights, tree.reach])
    breakpoints = (
        breakpoints[breakpoints > 1e-6 * breakpoints.max()] if breakpoints.any() else np.ones(1)
    )
    steps = np.geomspace(
        np.quantile(breakpoints, 0.05) / 1.5, breakpoints.max() * 1.01, EPS_STEP_COUNT
    )
    eps = np.unique([float(f"{step:.3g}") for step in steps])
    labelings = [tree.get_labels(step).astype(np.int32) for step in eps]
    return EpsCurve(
        eps,
        np.array([labels.max() + 1 for labels in labelings]),
        np.array([(labels < 0).mean() for labels in labelings]),
        np.array(list(iter_nested_silhouettes(space, labelings))),
    )


def _choose_eps(
    curve: EpsCurve, tree: ReachabilityTree, target_k: int | None, k_tolerance: float
) -> float:
    """Prefer little noise, then about `target_k` clusters, then the silhouette net of noise."""
    allowed = curve.noise_fractions <= MAX_NOISE_FRACTION
    if target_k != 1 and (curve.cluster_counts > 1).any():
        has_several_clusters = curve.cluster_counts > 1
        allowed = has_several_clusters & (
            curve.noise_fractions
            <= max(MAX_NOISE_FRACTION, curve.noise_fractions[has_several_clusters].min())
        )
    if target_k is not None:
        k_errors = np.abs(curve.cluster_counts - target_k)
        allowed &= k_errors <= max(k_errors[allowed].min(), k_tolerance * target_k)
    positive_reach = tree.reach[tree.reach > 0]
    low, high = np.quantile(positive_reach, [0.25, 0.75]) if len(positive_reach) else (1, 1)
    outlier_fraction = (tree.reach > high * max(high / low, MIN_QUARTILE_RATIO) ** 2).mean()
    cost = NOISE_COST * np.maximum(curve.noise_fractions - outlier_fraction, 0)
    scores = np.where(allowed, np.nan_to_num(curve.silhouettes) - cost, -np.inf)
    # Several steps often give one clustering. The middle one is the safest for new tracks.
    tied = np.flatnonzero(scores == scores.max())
    return float(curve.eps[tied[len(tied) // 2]])
