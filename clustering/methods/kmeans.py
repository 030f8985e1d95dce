"""K-Means, on the space's vectors."""

import warnings
from typing import Any

import numpy as np

from clustering.methods.assignment import ClusterAssignment
from clustering.methods.sweep import Solver, cluster_by_sweep
from clustering.settings.method import MethodSettings
from clustering.space.distance_space import DistanceSpace

RESTART_COUNT = 4


def cluster_items(space: DistanceSpace, settings: MethodSettings) -> ClusterAssignment:
    return cluster_by_sweep(space, settings, SOLVER)


def solve_k(space: DistanceSpace, k: int, seed: int) -> list[np.ndarray]:
    return [fit_kmeans(space.vectors, space.sample.weights, k, seed).labels_]


def fit_kmeans(
    vectors: np.ndarray, weights: np.ndarray, k: int, seed: int, initial_centres: Any = "k-means++"
) -> Any:
    """Return scikit-learn's `KMeans`, fitted to weighted (items, dimensions) `vectors`."""
    from sklearn.cluster import KMeans

    model = KMeans(
        k,
        init=initial_centres,
        n_init=RESTART_COUNT if isinstance(initial_centres, str) else 1,
        random_state=seed,
    )
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Number of distinct clusters")
        return model.fit(vectors, sample_weight=weights)


SOLVER = Solver("kmeans", solve_k)
