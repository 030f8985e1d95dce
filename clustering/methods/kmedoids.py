"""K-Medoids by FasterPAM (Schubert and Rousseeuw), with restarts and a sweep over k."""

import numpy as np

from clustering.methods.assignment import ClusterAssignment
from clustering.methods.sweep import Solver, cluster_by_sweep
from clustering.settings.method import MethodSettings
from clustering.space.distance_space import DistanceSpace

RESTART_COUNT = 3
# FasterPAM's time grows with the square of the count. Past this many items, each restart runs on
# a sample of its own, and only the best is then run to convergence on all items.
MAX_RESTART_ITEMS = 1000


def cluster_items(space: DistanceSpace, settings: MethodSettings) -> ClusterAssignment:
    return cluster_by_sweep(space, settings, SOLVER)


def solve_k(space: DistanceSpace, k: int, seed: int) -> list[np.ndarray]:
    """The best restart has the least total distance to its medoids."""
    matrix, proxies = space.matrix, space.sample.proxies
    rng = np.random.default_rng([seed, k])
    size = max(MAX_RESTART_ITEMS, 4 * k)
    restarts = []
    for _ in range(RESTART_COUNT):
        if len(proxies) <= size:
            restarts.append(_run_fasterpam(matrix, rng.choice(len(matrix), k, replace=False)))
        else:
            sample = np.sort(proxies[rng.choice(len(proxies), size, replace=False)])
            initial_medoids = rng.choice(size, k, replace=False)
            restarts.append(
                sample[_run_fasterpam(matrix[sample].take(sample, axis=1), initial_medoids)]
            )
    weights = space.sample.weights
    best = int(np.argmin([matrix[medoids].min(axis=0) @ weights for medoids in restarts]))
    if len(proxies) > size:
        initial_medoids = np.unique(restarts[best])
        restarts[best] = _run_fasterpam(
            matrix * weights if space.sample.is_partial else matrix, initial_medoids
        )
    restarts.insert(0, restarts.pop(best))
    return [matrix[medoids].argmin(axis=0) for medoids in restarts]


def _run_fasterpam(matrix: np.ndarray, initial_medoids: np.ndarray) -> np.ndarray:
    import kmedoids

    # The library reads down columns, so the transpose of a symmetric matrix is twice as fast.
    # One thread keeps the order of its sums, and so its result, the same on every machine.
    solution = kmedoids.fasterpam(matrix.T, initial_medoids.astype(np.uint64), n_cpu=1)
    return np.sort(solution.medoids).astype(np.int64)


SOLVER = Solver("kmedoids", solve_k)
