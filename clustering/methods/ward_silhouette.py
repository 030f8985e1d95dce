"""The default beyond Routes: Ward's linkage, cut where the silhouette is best. Undersized clusters
are outliers: they neither decide k nor count towards it.
"""

from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np

from clustering.methods import agglomerative
from clustering.methods.assignment import ClusterAssignment, KCurve
from clustering.settings.method import MethodSettings
from clustering.space.distance_space import DistanceSpace
from clustering.space.outliers import dissolve_small_clusters

# Below this silhouette, the clusters are arbitrary parts of one group.
WEAK_SILHOUETTE = 0.15


@dataclass(frozen=True)
class ClusterCounts:
    """For each cut of the tree, the number of its clusters that are not undersized."""

    cache_name: ClassVar[str] = "ward_cluster_counts"
    counts: np.ndarray


def cluster_items(space: DistanceSpace, settings: MethodSettings) -> ClusterAssignment:
    curve = agglomerative.cluster_items(space, replace(settings, linkage="ward", k=1)).k_curve
    assert curve
    tree, proxies = agglomerative.get_tree(space, "ward"), space.sample.proxies

    def count_clusters() -> ClusterCounts:
        sizes = (np.bincount(tree.cut(branches)[proxies]) for branches in curve.k)
        return ClusterCounts(
            np.array(
                [(cluster_sizes >= space.min_cluster_size).sum() for cluster_sizes in sizes], int
            )
        )

    counts = space.get_cached(ClusterCounts, space.min_cluster_size, count_clusters).counts
    # Of the cuts that leave k groups, the best.
    k_values = np.unique(counts[counts > 1])
    best_cuts = [
        max(np.flatnonzero(counts == k), key=lambda index: curve.best[index]) for k in k_values
    ]
    best_curve = KCurve(k_values, curve.best[best_cuts])
    k = settings.k or best_curve.find_best_k()
    # k exceeds the clusters of full size, so undersized ones must count.
    if k not in k_values and k > 1:
        return replace(
            agglomerative.cluster_items(space, replace(settings, linkage="ward")),
            k_curve=best_curve,
        )
    branch_count = int(curve.k[best_cuts[k_values.tolist().index(k)]]) if k > 1 else 1
    labels = dissolve_small_clusters(space, tree.cut(branch_count)[proxies])
    is_weak = k > 1 and not settings.k and best_curve.best.max() < WEAK_SILHOUETTE
    warning = f"These {space.item_noun}s fall into no clear groups. These are the best there are."
    return ClusterAssignment(
        labels,
        k=int(k),
        k_curve=best_curve,
        message=warning if is_weak else "",
        outliers=labels < 0,
        branch_count=branch_count,
    )
