"""A self-organising map (Kohonen's batch rule), whose nodes K-Means then joins into k."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from scipy.spatial.distance import cdist

from clustering.methods import kmeans
from clustering.methods.assignment import ClusterAssignment
from clustering.methods.sweep import Solver, cluster_by_sweep
from clustering.settings.method import MethodSettings
from clustering.space.distance_space import DistanceSpace
from clustering.space.reduction import project_principal_components

EPOCH_COUNT = 30
# The neighbourhood's width at the end, in nodes.
FINAL_WIDTH = 0.3


@dataclass(frozen=True)
class SomGrid:
    """`winners` gives the best-matching node of each sample index."""

    cache_name: ClassVar[str] = "som_grid"
    nodes: np.ndarray
    winners: np.ndarray


def cluster_items(space: DistanceSpace, settings: MethodSettings) -> ClusterAssignment:
    return cluster_by_sweep(space, settings, SOLVER)


def solve_k(space: DistanceSpace, k: int, seed: int) -> list[np.ndarray]:
    grid = space.get_cached(SomGrid, seed, lambda: _train_grid(space.vectors, space.sample.weights))
    used_nodes, winners = np.unique(grid.winners, return_inverse=True)
    node_weights = np.bincount(winners, space.sample.weights)
    return [
        kmeans.fit_kmeans(
            grid.nodes[used_nodes], node_weights, min(k, len(used_nodes)), seed
        ).labels_[winners]
    ]


def _train_grid(vectors: np.ndarray, weights: np.ndarray) -> SomGrid:
    side = int(np.clip((5 * len(vectors) ** 0.5) ** 0.5, 6, 20))  # Vesanto's rule for the size.
    cells = np.array(list(np.ndindex(side, side)), float)
    grid_distances = cdist(cells, cells, "sqeuclidean")
    # It starts spread over the main plane, so nothing here is random.
    plane = project_principal_components(vectors, 2)[:, [0, -1]]
    ranks = plane.argsort(axis=0, kind="stable").argsort(axis=0) * side // len(vectors)
    winners = ranks[:, 0] * side + ranks[:, 1]
    for width in np.geomspace(side / 3, FINAL_WIDTH, EPOCH_COUNT):
        sums = np.zeros((side * side, vectors.shape[1]))
        np.add.at(sums, winners, vectors * weights[:, None])
        neighbourhood = np.exp(-grid_distances / (2 * width**2)) + 1e-100
        nodes = (
            neighbourhood
            @ sums
            / (neighbourhood @ np.bincount(winners, weights, side * side))[:, None]
        )
        winners = cdist(vectors, nodes, "sqeuclidean").argmin(axis=1)
    return SomGrid(nodes, winners)


SOLVER = Solver("som", solve_k)
