"""For methods that solve each k separately: the sweep over k, and the choice among its results."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from clustering.methods.assignment import (
    MAX_SWEEP_K,
    ClusterAssignment,
    KCurve,
    limit_k,
    renumber_by_size,
)
from clustering.settings.method import MethodSettings
from clustering.space.distance_space import DistanceSpace
from clustering.space.metrics import score_silhouette

# Takes a space, k and a seed. Returns each restart's labels by sample index, the best first. A
# fuzzy method returns (sample size, labels) memberships instead.
SolveFunction = Callable[[DistanceSpace, int, int], list[np.ndarray]]


@dataclass(frozen=True)
class Solver:
    """`cache_key` tells its partitions from those of other solvers."""

    cache_key: str
    solve: SolveFunction


@dataclass(frozen=True)
class Partition:
    cache_name: ClassVar[str] = "partition"
    labels: np.ndarray
    memberships: np.ndarray | None
    silhouettes: list[float]


def cluster_by_sweep(
    space: DistanceSpace, settings: MethodSettings, solver: Solver
) -> ClusterAssignment:
    k, curve, message = choose_k(space, settings, solver)
    solution = get_partition(space, k, settings.seed, solver)
    labels = solution.labels[space.sample.proxies]
    return ClusterAssignment(
        labels, k=k, k_curve=curve, message=message, memberships=solution.memberships
    )


def choose_k(
    space: DistanceSpace, settings: MethodSettings, solver: Solver
) -> tuple[int, KCurve, str]:
    """Return the user's k or else that of the best silhouette, the curve, and any message."""
    k_values, scores = range(2, min(MAX_SWEEP_K, space.get_neighbours().distinct_count) + 1), []
    for index, k in enumerate(k_values):
        space.progress("Trying each number of groups", index / len(k_values))
        scores.append(get_partition(space, k, settings.seed, solver).silhouettes)
    means = (
        np.array([np.mean(row) for row in scores]) if max(map(len, scores), default=0) > 1 else None
    )
    curve = KCurve(np.array(k_values), np.array([row[0] for row in scores]), means)
    k, message = limit_k(space, settings.k or curve.find_best_k())
    return k, curve, message


def get_partition(space: DistanceSpace, k: int, seed: int, solver: Solver) -> Partition:
    def compute_partition() -> Partition:
        restarts = solver.solve(space, k, seed) if k > 1 else [np.zeros(len(space), int)]
        memberships = None
        if restarts[0].ndim == 2:
            memberships = restarts[0][:, np.unique(restarts[0].argmax(axis=1))]
            labelings = [memberships.argmax(axis=1)]
        else:
            labelings = [renumber_by_size(labels) for labels in restarts]
        scores = [score_silhouette(space, labels[space.sample.proxies]) for labels in labelings]
        return Partition(labelings[0], memberships, scores)

    return space.get_cached(Partition, [solver.cache_key, k, seed], compute_partition)
