"""Divisive clustering: K-Means repeatedly bisects the cluster with the largest sum of squares."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from clustering.methods import kmeans
from clustering.methods.assignment import ClusterAssignment, KCurve, limit_k
from clustering.settings.method import MAX_SLIDER_K, MethodSettings
from clustering.space.distance_space import DistanceSpace
from clustering.space.metrics import iter_nested_silhouettes


@dataclass(frozen=True)
class Bisections:
    """`labels[k - 1]` has k groups."""

    cache_name: ClassVar[str] = "bisections"
    labels: np.ndarray
    silhouettes: np.ndarray


def cluster_items(space: DistanceSpace, settings: MethodSettings) -> ClusterAssignment:
    max_k = min(max(MAX_SLIDER_K, settings.k or 0), space.get_neighbours().distinct_count)
    levels = space.get_cached(
        Bisections, [max_k, settings.seed], lambda: _compute_bisections(space, max_k, settings.seed)
    )
    curve = KCurve(np.arange(2, len(levels.labels) + 1), levels.silhouettes[1:])
    k, message = limit_k(space, settings.k or curve.find_best_k())
    labels = levels.labels[min(k, len(levels.labels)) - 1][space.sample.proxies]
    return ClusterAssignment(labels, k=k, k_curve=curve, message=message)


def _compute_bisections(space: DistanceSpace, max_k: int, seed: int) -> Bisections:
    vectors, weights = space.vectors, space.sample.weights
    levels = [np.zeros(len(vectors), np.int32)]

    def compute_sum_of_squares(members: np.ndarray) -> float:
        offsets = vectors[members] - vectors[members][0]
        centre = np.average(offsets, axis=0, weights=weights[members])
        return float(((offsets - centre) ** 2).sum(axis=1) @ weights[members])

    sums_of_squares = [compute_sum_of_squares(levels[0] == 0)]
    while len(levels) < max_k and max(sums_of_squares) > 0:
        labels, widest = levels[-1].copy(), int(np.argmax(sums_of_squares))
        members = np.flatnonzero(labels == widest)
        side = kmeans.fit_kmeans(vectors[members], weights[members], 2, seed).labels_ == 1
        if side.all() or not side.any():
            break
        labels[members[side]] = len(levels)
        sums_of_squares[widest] = compute_sum_of_squares(members[~side])
        sums_of_squares.append(compute_sum_of_squares(members[side]))
        levels.append(labels)
    scores = iter_nested_silhouettes(
        space, (labels[space.sample.proxies] for labels in levels[::-1])
    )
    return Bisections(np.array(levels), np.array(list(scores))[::-1])
