"""Ward's linkage with the dynamic hybrid tree cut of Langfelder, Zhang and Horvath.

A branch is a cluster if it is large enough, has a tight core, and joins the others well above that
core. Every item then goes to the nearest cluster's centre, which gives the clusters plain borders.
"""

from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np
from scipy.spatial.distance import cdist

from clustering.methods import agglomerative
from clustering.methods.assignment import ClusterAssignment
from clustering.settings.method import MethodSettings
from clustering.space.distance_space import DistanceSpace

# As fractions of the tree's height: the authors' values for `deepSplit` 0, which splits least.
CUT_HEIGHT, MAX_CORE_SCATTER, MIN_GAP = 0.99, 0.64, 0.27
MIN_CLUSTER_FRACTION, MIN_CLUSTER_SIZE = 0.04, 3


@dataclass(frozen=True)
class DynamicCut:
    cache_name: ClassVar[str] = "dynamic_cut"
    labels: np.ndarray


def cluster_items(space: DistanceSpace, settings: MethodSettings) -> ClusterAssignment:
    """With a k, cut the tree at one height instead."""
    flat_cut = agglomerative.cluster_items(
        space, replace(settings, linkage="ward", k=settings.k or 1)
    )

    def assign_to_centres(labels: np.ndarray) -> np.ndarray:
        points, weights = space.series.values, space.sample.weights
        members = [labels == label for label in range(labels.max() + 1)]
        centres = [
            np.average(space.vectors[mask], axis=0, weights=weights[mask]) for mask in members
        ]
        return cdist(points, centres, "sqeuclidean").argmin(axis=1)

    if settings.k:
        return replace(flat_cut, labels=assign_to_centres(flat_cut.labels[space.sample.items]))

    def compute_cut() -> DynamicCut:
        min_size = max(MIN_CLUSTER_SIZE, round(MIN_CLUSTER_FRACTION * len(space)))
        return DynamicCut(
            assign_to_centres(
                label_branches(agglomerative.get_tree(space, "ward").merges, space.matrix, min_size)
            )
        )

    labels = space.get_cached(DynamicCut, None, compute_cut).labels
    return replace(flat_cut, labels=labels, k=len(np.unique(labels)), branch_count=None)


def label_branches(merges: np.ndarray, matrix: np.ndarray, min_size: int) -> np.ndarray:
    """Return a label for each leaf of a linkage, or -1. All are 0 if no two branches qualify."""
    labels = np.full(len(matrix), -1)
    if len(merges) == 0 or merges[-1, 2] == 0:
        return labels + 1
    floor = np.quantile(merges[:, 2], 0.05)
    span = CUT_HEIGHT * (merges[-1, 2] - floor)
    # A branch lists its leaves, the earliest to join first; or is None once it holds clusters.
    leaves_by_node: list[list[int] | None] = [[leaf] for leaf in range(len(matrix))]

    def is_cluster(leaves: list[int] | None, height: float) -> bool:
        if leaves is None or len(leaves) < min_size:
            return leaves is None
        base = min_size // 2 + 1
        core = leaves[: base + int((len(leaves) - base) ** 0.5)]
        scatter = matrix[np.ix_(core, core)].sum() / max(len(core) * (len(core) - 1), 1)
        return bool(
            scatter <= floor + MAX_CORE_SCATTER * span and height - scatter >= MIN_GAP * span
        )

    for first, second, height, _ in merges:
        pair = leaves_by_node[int(first)], leaves_by_node[int(second)]
        verdicts = [is_cluster(leaves, height) for leaves in pair]
        if all(verdicts) or None in pair:
            for leaves, is_accepted in zip(pair, verdicts):
                if leaves and is_accepted:
                    labels[leaves] = labels.max() + 1
            leaves_by_node.append(None)
        else:
            smaller, larger = sorted((leaves or [] for leaves in pair), key=len)
            larger.extend(smaller)
            leaves_by_node.append(larger)
    return labels if labels.max() >= 0 else labels + 1
