"""The default for micro-trips: K-Means, with the best of the few k that a cycle can use."""

from dataclasses import replace

import numpy as np

from clustering.analyses.cycle.settings import CycleSettings
from clustering.methods import kmeans
from clustering.methods.assignment import ClusterAssignment, KCurve, limit_k
from clustering.methods.sweep import get_partition
from clustering.space.distance_space import DistanceSpace

# The silhouette nearly always prefers two clusters, slow and fast. A cycle has room for more.
DEFAULT_K_RANGE, MAX_PLOTTED_K = (3, 5), 10


def cluster_items(space: DistanceSpace, settings: CycleSettings) -> ClusterAssignment:
    k_values = np.arange(2, min(MAX_PLOTTED_K, space.get_neighbours().distinct_count) + 1)
    scores = np.array(
        [
            get_partition(space, int(k), settings.seed, kmeans.SOLVER).silhouettes[0]
            for k in k_values
        ]
    )
    curve, is_in_range = (
        KCurve(k_values, scores),
        (k_values >= DEFAULT_K_RANGE[0]) & (k_values <= DEFAULT_K_RANGE[1]),
    )
    best_k = replace(
        curve, best=np.where(is_in_range | ~is_in_range.any(), scores, np.nan)
    ).find_best_k()
    k, message = limit_k(space, settings.k or best_k)
    labels = get_partition(space, k, settings.seed, kmeans.SOLVER).labels[space.sample.proxies]
    return ClusterAssignment(labels, k=k, k_curve=curve, message=message)
