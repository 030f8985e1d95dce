"""HDBSCAN: scikit-learn's choice of clusters, from the spanning tree that DBSCAN has prepared."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from scipy.sparse import coo_matrix

from clustering.methods.assignment import ClusterAssignment
from clustering.methods.dbscan import get_reachability_tree
from clustering.settings.method import MethodSettings
from clustering.space.distance_space import DistanceSpace


@dataclass(frozen=True)
class HdbscanLabels:
    cache_name: ClassVar[str] = "hdbscan_labels"
    labels: np.ndarray


def cluster_items(space: DistanceSpace, settings: MethodSettings) -> ClusterAssignment:
    """`min_samples` is also the size of the smallest cluster."""
    default_size = int(np.clip(len(space) ** 0.5 / 2, 2, 15))
    min_samples = min(settings.min_samples or default_size, len(space))
    labels = space.get_cached(
        HdbscanLabels, min_samples, lambda: _extract_clusters(space, min_samples)
    ).labels
    return ClusterAssignment(labels[space.sample.proxies], min_samples=min_samples)


def _extract_clusters(space: DistanceSpace, min_samples: int) -> HdbscanLabels:
    from sklearn.cluster import HDBSCAN

    if space.get_neighbours().distinct_count < 2:
        return HdbscanLabels(np.zeros(len(space), int))
    reachability = get_reachability_tree(space, min_samples)
    # A sparse matrix has no edge of length zero. The weights already hold the core distances.
    weights = np.maximum(reachability.weights.astype(float), 1e-9 * reachability.weights.max() or 1)
    tree = coo_matrix((weights, tuple(reachability.edges.T)), (len(space),) * 2)
    model = HDBSCAN(max(min_samples, 2), min_samples=1, metric="precomputed", copy=True)
    return HdbscanLabels(model.fit((tree + tree.T).tocsr()).labels_)
