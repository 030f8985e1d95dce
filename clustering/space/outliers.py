"""Items that lie far from all others, in any space."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from clustering.space.distance_space import DistanceSpace

# An item's k-distance uses a k in this range: large enough to reach outside an undersized cluster.
NEIGHBOUR_RANK_RANGE = (3, 10)
# It is divided by the median k-distance of this many neighbours, since densities differ.
REFERENCE_NEIGHBOUR_COUNT = 15
# A score of 1 needs this ratio, and this many robust standard deviations of the ratio's logarithm.
MIN_OUTLIER_RATIO, MIN_DEVIATION_COUNT = 1.8, 4.5
MIN_ITEM_COUNT = 5
# A member of an undersized cluster with a lower ratio is on the border of a larger cluster.
FRINGE_RATIO = 1.3


@dataclass(frozen=True)
class OutlierScores:
    cache_name: ClassVar[str] = "outlier_scores"
    ratios: np.ndarray
    scores: np.ndarray


def get_outlier_scores(space: DistanceSpace) -> OutlierScores:
    return space.get_cached(
        OutlierScores, space.min_cluster_size, lambda: _compute_outlier_scores(space)
    )


def dissolve_small_clusters(space: DistanceSpace, labels: np.ndarray) -> np.ndarray:
    """Relabel the members of undersized clusters: as the nearest cluster if close, else as -1."""
    is_undersized, sample = np.bincount(labels)[labels] < space.min_cluster_size, space.sample
    others = np.flatnonzero(~is_undersized[sample.items])
    if not is_undersized.any() or len(others) == 0:
        return labels
    nearest = others[space.matrix[np.ix_(sample.proxies[is_undersized], others)].argmin(axis=1)]
    labels, is_remote = (
        labels.copy(),
        get_outlier_scores(space).ratios[is_undersized] >= FRINGE_RATIO,
    )
    labels[is_undersized] = np.where(
        is_remote | (len(labels) < MIN_ITEM_COUNT), -1, labels[sample.items[nearest]]
    )
    return labels


def _compute_outlier_scores(space: DistanceSpace) -> OutlierScores:
    sample, neighbours = space.sample, space.get_neighbours()
    if len(space) < MIN_ITEM_COUNT or neighbours.distinct_count < 2:
        return OutlierScores(np.ones(len(sample.proxies)), np.zeros(len(sample.proxies)))
    rank = min(int(np.clip(space.min_cluster_size, *NEIGHBOUR_RANK_RANGE)), (len(space) - 1) // 2)
    k_distances = neighbours.distances[:, rank].astype(float)
    # Among duplicates, any difference would give an infinite ratio.
    floor = max(
        0.8 * np.median(k_distances), 0.02 * float(neighbours.distances[:, -1].mean()), 1e-300
    )
    reference_distances = np.maximum(
        np.median(k_distances[neighbours.items[:, 1 : REFERENCE_NEIGHBOUR_COUNT + 1]], axis=1),
        floor,
    )
    item_distances = k_distances[sample.proxies]
    if sample.is_partial:
        item_distances = np.where(
            sample.is_member, item_distances, sample.nearest_distances[:, rank - 1]
        )
    ratios = item_distances / reference_distances[sample.proxies]
    log_ratios = np.log(np.maximum(ratios, 0.1))
    median = np.median(log_ratios)
    limit = max(
        MIN_OUTLIER_RATIO,
        np.exp(median + MIN_DEVIATION_COUNT * 1.48 * np.median(np.abs(log_ratios - median))),
    )
    return OutlierScores(ratios, ratios / limit)
