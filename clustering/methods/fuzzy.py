"""Fuzzy c-means (Bezdek), started from K-Means."""

import numpy as np
from scipy.spatial.distance import cdist

from clustering.methods import kmeans
from clustering.methods.assignment import ClusterAssignment
from clustering.methods.sweep import Solver, cluster_by_sweep
from clustering.settings.method import MethodSettings
from clustering.space.distance_space import DistanceSpace

MAX_ITERATION_COUNT, CONVERGENCE_TOLERANCE = 60, 1e-3


def cluster_items(space: DistanceSpace, settings: MethodSettings) -> ClusterAssignment:
    return cluster_by_sweep(space, settings, SOLVER)


def solve_k(space: DistanceSpace, k: int, seed: int) -> list[np.ndarray]:
    vectors, weights = space.vectors, space.sample.weights
    centres = kmeans.fit_kmeans(vectors, weights, k, seed).cluster_centers_
    fuzziness, previous = choose_fuzziness(vectors), np.zeros((k, len(vectors)), np.float32)
    for _ in range(MAX_ITERATION_COUNT):
        # Relative to the nearest centre, so that float32 neither overflows nor underflows.
        squared = np.maximum(cdist(centres, vectors, "sqeuclidean"), 1e-300)
        distance_ratios = np.maximum(squared.min(axis=0) / squared, 1e-20).astype(np.float32)
        memberships = np.exp(np.maximum(np.log(distance_ratios) / np.float32(fuzziness - 1), -40))
        memberships /= (total := memberships.sum(axis=0))
        if np.abs(memberships - previous).max() < CONVERGENCE_TOLERANCE:
            break
        # This is each membership to the power of the fuzziness, times its weight.
        centre_weights = (
            memberships * distance_ratios.astype(float) * (weights / total ** (fuzziness - 1))
        )
        previous = memberships
        centres = centre_weights @ vectors / centre_weights.sum(axis=1)[:, None]
    return [memberships.T.astype(float)]


def choose_fuzziness(vectors: np.ndarray) -> float:
    """Return the usual exponent of 2 in a plane, and less in more dimensions, where 2 would draw
    all centres together.
    """
    variances = np.linalg.eigvalsh(np.atleast_2d(np.cov(vectors.T)))
    dimensions = variances.sum() ** 2 / max((variances**2).sum(), 1e-300)
    return float(1 + 2 / max(2, dimensions))


SOLVER = Solver("fuzzy", solve_k)
