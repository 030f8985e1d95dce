"""Clustering quality: silhouettes, and agreement with the user's known labels."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from clustering.space.distance_space import DistanceSpace
from clustering.space.sampling import Sample


@dataclass(frozen=True)
class ClusterSums:
    """`values[c, p]` sums the distances from sample index p to the `sizes[c]` items of cluster c.
    An item outside the sample is represented by its proxy.
    """

    values: np.ndarray
    sizes: np.ndarray


def compute_cluster_sums(
    matrix: np.ndarray, labels: np.ndarray, proxies: np.ndarray | None = None
) -> ClusterSums:
    """Sum each row of `matrix` by cluster. Noise (-1) is in no sum.

    `proxies` maps each of `labels` to a row. Without it, `matrix` has a row for each label.
    """
    members = np.flatnonzero(labels >= 0)
    sample_indices = members if proxies is None else proxies[members]
    counts = _build_indicator_matrix(
        labels[members], sample_indices, (labels.max() + 1, len(matrix))
    )
    return ClusterSums(counts @ matrix, np.bincount(labels[members], minlength=counts.shape[0]))


def compute_silhouettes(
    sums: ClusterSums, labels: np.ndarray, proxies: np.ndarray | None = None
) -> np.ndarray:
    """Return each item's silhouette, as scikit-learn defines it on the items that are not noise.

    It is NaN for noise, and for every item where there are fewer than two clusters.
    """
    values = np.full(len(labels), np.nan)
    if len(sums.sizes) < 2:
        return values
    members = np.flatnonzero(labels >= 0)
    member_labels, sample_indices = (
        labels[members],
        members if proxies is None else proxies[members],
    )
    intra_distances = sums.values[member_labels, sample_indices] / np.maximum(
        sums.sizes[member_labels] - 1, 1
    )
    means = sums.values / sums.sizes[:, None].astype(np.float32)
    closest, columns = means.argmin(axis=0), np.arange(means.shape[1])
    smallest_means = means[closest, columns]
    means[closest, columns] = np.inf
    nearest_distances = np.where(
        closest[sample_indices] == member_labels,
        means.min(axis=0)[sample_indices],
        smallest_means[sample_indices],
    )
    larger = np.maximum(intra_distances, nearest_distances)
    is_defined = (sums.sizes[member_labels] > 1) & (larger > 0)
    values[members] = np.where(
        is_defined, (nearest_distances - intra_distances) / np.where(is_defined, larger, 1), 0
    )
    return values


def find_medoids(
    sums: ClusterSums, labels: np.ndarray, sample: Sample, is_unsuitable: np.ndarray
) -> np.ndarray:
    """Return each cluster's most central item, preferring suitable ones in the sample."""
    members = np.flatnonzero(labels >= 0)
    member_labels = labels[members]
    rank = 2 * is_unsuitable[members] + ~sample.is_member[members]
    best_ranks = np.full(len(sums.sizes), 3)
    np.minimum.at(best_ranks, member_labels, rank)
    members, member_labels = (
        members[rank == best_ranks[member_labels]],
        member_labels[rank == best_ranks[member_labels]],
    )
    order = np.lexsort((sums.values[member_labels, sample.proxies[members]], member_labels))
    return members[order[np.searchsorted(member_labels[order], np.arange(len(best_ranks)))]]


def compute_mean_silhouette(values: np.ndarray) -> float:
    defined = values[~np.isnan(values)]
    return float(defined.mean()) if len(defined) else np.nan


def _score_without_small_clusters(
    space: DistanceSpace, sums: ClusterSums, labels: np.ndarray
) -> float:
    """Return the mean silhouette, scoring the members of undersized clusters as 0."""
    is_large = sums.sizes >= space.min_cluster_size
    if not is_large.all():
        kept_labels = np.r_[np.where(is_large, is_large.cumsum() - 1, -1), -1][labels]
        kept_fraction = sums.sizes[is_large].sum() / sums.sizes.sum()
        return kept_fraction * _score_without_small_clusters(
            space, ClusterSums(sums.values[is_large], sums.sizes[is_large]), kept_labels
        )
    return compute_mean_silhouette(compute_silhouettes(sums, labels, space.sample.proxies))


def score_silhouette(space: DistanceSpace, labels: np.ndarray) -> float:
    """Return the mean silhouette of `labels`, which has an entry for every item."""
    return _score_without_small_clusters(
        space, compute_cluster_sums(space.matrix, labels, space.sample.proxies), labels
    )


def iter_nested_silhouettes(
    space: DistanceSpace, labelings: Iterable[np.ndarray]
) -> Iterator[float]:
    """Yield the mean silhouette of each labeling, in which clusters may only merge and grow.

    Each one's sums are derived from the previous one's, so the matrix is read once.
    """
    matrix, proxies = space.matrix, space.sample.proxies
    previous_labels = np.full(len(proxies), -1)
    sums = np.zeros((0, len(matrix)), np.float32)
    for labels in labelings:
        cluster_count, previous_members = labels.max() + 1, np.flatnonzero(previous_labels >= 0)
        new_label_by_old = np.zeros(len(sums), int)
        new_label_by_old[previous_labels[previous_members]] = labels[previous_members]
        merges = _build_indicator_matrix(
            new_label_by_old, np.arange(len(sums)), (cluster_count, len(sums))
        )
        new_members = np.flatnonzero((previous_labels < 0) & (labels >= 0))
        sums = (
            merges @ sums
            + _build_indicator_matrix(
                labels[new_members], proxies[new_members], (cluster_count, len(matrix))
            )
            @ matrix
        )
        previous_labels, sizes = labels, np.bincount(labels[labels >= 0], minlength=cluster_count)
        yield _score_without_small_clusters(space, ClusterSums(sums, sizes), labels)


def compute_separation(vectors: np.ndarray, labels: np.ndarray) -> tuple[float, float]:
    """Calinski-Harabasz (higher is better) and Davies-Bouldin (lower is), with noise left out."""
    from sklearn.metrics import calinski_harabasz_score, davies_bouldin_score

    vectors, labels = vectors[labels >= 0], labels[labels >= 0]
    if not 1 < len(np.unique(labels)) < len(labels):
        return np.nan, np.nan
    return float(calinski_harabasz_score(vectors, labels)), davies_bouldin_score(vectors, labels)


def _build_indicator_matrix(
    rows: np.ndarray, columns: np.ndarray, shape: tuple[int, int]
) -> csr_array:
    return csr_array((np.ones(len(rows), np.float32), (rows, columns)), shape=shape)


@dataclass(frozen=True)
class Agreement:
    """`confusion[i, j]` counts the items with `labels[i]` in `clusters[j]`."""

    ari: float
    nmi: float
    homogeneity: float
    labels: list[str]
    clusters: list[int]
    confusion: np.ndarray


def compute_agreement(known_labels: Sequence[str], clusters: np.ndarray) -> Agreement | None:
    """Score `clusters` on the items that have a known label. Noise counts as one more cluster."""
    has_label = np.array([bool(label) for label in known_labels])
    if not has_label.any():
        return None
    from sklearn import metrics

    names = sorted(set(known_labels) - {""}, key=lambda name: (len(name) * name.isdecimal(), name))
    code = {name: index for index, name in enumerate(names)}
    truth, predicted = [code[label] for label in known_labels if label], clusters[has_label]
    return Agreement(
        ari=float(metrics.adjusted_rand_score(truth, predicted)),
        nmi=float(metrics.normalized_mutual_info_score(truth, predicted)),
        homogeneity=float(metrics.homogeneity_score(truth, predicted)),
        labels=names,
        clusters=np.unique(predicted).tolist(),
        confusion=metrics.cluster.contingency_matrix(truth, predicted),
    )
