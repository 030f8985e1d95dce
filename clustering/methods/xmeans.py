"""X-means, after Pelleg and Moore: a group is halved while that raises its BIC."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from clustering.methods import kmeans
from clustering.methods.assignment import MAX_SWEEP_K, ClusterAssignment
from clustering.settings.method import MethodSettings
from clustering.space.distance_space import DistanceSpace

MIN_CLUSTER_SIZE = 3
# In log-likelihood. Less is no more than chance, among so many splits.
MIN_BIC_GAIN = 3
# One split of a ring or a square of groups explains little, so a split in four is tried as well.
SPLIT_COUNTS = (2, 4)


@dataclass(frozen=True)
class XmeansLabels:
    cache_name: ClassVar[str] = "xmeans_labels"
    labels: np.ndarray


def cluster_items(space: DistanceSpace, settings: MethodSettings) -> ClusterAssignment:
    labels = space.get_cached(
        XmeansLabels, settings.seed, lambda: _split_until_stable(space, settings.seed)
    ).labels
    is_at_limit = labels.max() + 1 >= MAX_SWEEP_K
    message = f"X-means stopped at its limit of {MAX_SWEEP_K} groups." if is_at_limit else ""
    return ClusterAssignment(labels[space.sample.proxies], message=message)


def _split_until_stable(space: DistanceSpace, seed: int) -> XmeansLabels:
    vectors, weights = space.vectors, space.sample.weights
    labels = np.zeros(len(vectors), int)
    for _ in range(MAX_SWEEP_K):
        groups = [np.flatnonzero(labels == label) for label in np.unique(labels)]
        splits = [_find_best_split(vectors[members], weights[members], seed) for members in groups]
        centres: list[np.ndarray] = []
        remaining_count = MAX_SWEEP_K - len(groups)
        for _, parts in sorted(splits, key=lambda split: -split[0]):
            parts = (
                parts if len(parts) - 1 <= remaining_count else parts.mean(axis=0, keepdims=True)
            )
            centres.extend(parts)
            remaining_count -= len(parts) - 1
        if len(centres) == len(groups):
            break
        labels = kmeans.fit_kmeans(vectors, weights, len(centres), seed, np.array(centres)).labels_
    return XmeansLabels(
        np.unique(_merge_neighbours(vectors, weights, labels), return_inverse=True)[1]
    )


def _merge_neighbours(vectors: np.ndarray, weights: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Merge neighbouring clusters whose BIC is better as one. An early split may cut
    through one.
    """

    def compute_centre(members: np.ndarray) -> np.ndarray:
        return np.average(vectors[members], axis=0, weights=weights[members])

    for label in np.unique(labels):
        is_member = labels == label
        if others := np.unique(labels[~is_member]).tolist():
            other = min(
                others,
                key=lambda index: np.linalg.norm(
                    compute_centre(labels == index) - compute_centre(is_member)
                ),
            )
            is_in_pair = is_member | (labels == other)
            pair_data, sides = (
                (vectors[is_in_pair], weights[is_in_pair]),
                is_member[is_in_pair].astype(int),
            )
            separate_bic = _compute_bic(
                *pair_data,
                sides,
                np.array([compute_centre(labels == other), compute_centre(is_member)]),
            )
            if (
                separate_bic - _compute_bic(*pair_data, 0 * sides, compute_centre(is_in_pair)[None])
                < MIN_BIC_GAIN
            ):
                labels = np.where(is_member, other, labels)
    return labels


def _find_best_split(
    vectors: np.ndarray, weights: np.ndarray, seed: int
) -> tuple[float, np.ndarray]:
    """Return the gain in BIC, and the centres."""
    centre = np.average(vectors, axis=0, weights=weights)[None]
    unsplit_bic = _compute_bic(vectors, weights, np.zeros(len(vectors), int), centre)
    for k in SPLIT_COUNTS:
        if len(vectors) >= k * MIN_CLUSTER_SIZE and np.ptp(vectors, axis=0).any():
            model = kmeans.fit_kmeans(vectors, weights, k, seed)
            if np.bincount(model.labels_, minlength=k).min() > 0:
                gain = (
                    _compute_bic(vectors, weights, model.labels_, model.cluster_centers_)
                    - unsplit_bic
                )
                if gain > MIN_BIC_GAIN:
                    return gain, model.cluster_centers_
    return 0.0, centre


def _compute_bic(
    vectors: np.ndarray, weights: np.ndarray, labels: np.ndarray, centres: np.ndarray
) -> float:
    """Return the BIC of Gaussians that share a covariance. With the paper's spherical ones, every
    elongated cluster would be split.
    """
    count, k, sizes = weights.sum(), len(centres), np.bincount(labels, weights)
    centred = vectors - np.average(vectors, axis=0, weights=weights)
    eigenvalues, axes = np.linalg.eigh((centred.T * weights) @ centred / count)
    # The main axes only: a few items cannot pin down many variances.
    axes = axes[:, ::-1][
        :, : max(1, min(len(vectors) // 10, (eigenvalues > 0.01 * eigenvalues[-1]).sum()))
    ]
    residuals = (vectors - centres[labels]) @ axes
    covariance = (residuals.T * weights) @ residuals / count + (
        1e-9 * eigenvalues[-1] + 1e-300
    ) * np.eye(axes.shape[1])
    log_likelihood = sizes @ np.log(sizes / count) - count / 2 * np.linalg.slogdet(covariance)[1]
    return float(log_likelihood - k * (axes.shape[1] + 1) / 2 * np.log(count))
