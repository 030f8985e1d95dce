"""Agglomerative clustering: scipy's linkage once, then a cut at any k."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from clustering.methods.assignment import ClusterAssignment, KCurve, label_components, limit_k
from clustering.settings.method import MAX_SLIDER_K, MethodSettings
from clustering.space.distance_space import DistanceSpace
from clustering.space.metrics import iter_nested_silhouettes


@dataclass(frozen=True)
class LinkageTree:
    """`merges` is a scipy linkage matrix, lowest merge first."""

    cache_name: ClassVar[str] = "linkage_tree"
    merges: np.ndarray

    def cut(self, k: int) -> np.ndarray:
        """Undo the last k - 1 merges, which gives exactly k clusters even where heights tie."""
        count = len(self.merges) + 1
        children = self.merges[: count - k, :2].astype(np.int64).ravel()
        edges = np.column_stack([children, count + np.arange(len(children)) // 2])
        return np.unique(label_components(2 * count - 1, edges)[:count], return_inverse=True)[1]


def cluster_items(space: DistanceSpace, settings: MethodSettings) -> ClusterAssignment:
    return cut_tree(space, get_tree(space, settings.linkage), settings.linkage, settings)


def cut_tree(
    space: DistanceSpace, tree: LinkageTree, key: object, settings: MethodSettings
) -> ClusterAssignment:
    curve = space.get_cached(KCurve, key, lambda: _compute_k_curve(space, tree))
    k, message = limit_k(space, settings.k or curve.find_best_k())
    return ClusterAssignment(
        tree.cut(k)[space.sample.proxies], k=k, k_curve=curve, message=message, branch_count=k
    )


def get_tree(space: DistanceSpace, linkage: str) -> LinkageTree:
    def compute_tree() -> LinkageTree:
        matrix = space.matrix
        space.progress("Building the tree", 0)
        return build_tree(matrix, linkage)

    return space.get_cached(LinkageTree, linkage, compute_tree)


def build_tree(matrix: np.ndarray, method: str, items: np.ndarray | None = None) -> LinkageTree:
    """Return the linkage of a square matrix's items, or of the subset `items`."""
    from scipy.cluster.hierarchy import linkage

    items = np.arange(len(matrix)) if items is None else items
    if len(items) < 2:
        return LinkageTree(np.empty((0, 4)))
    # Condensed, because scipy would read a square matrix as a table of features.
    condensed, filled = np.empty(len(items) * (len(items) - 1) // 2), 0
    for index, item in enumerate(items, 1):
        row = matrix[item].take(items[index:])
        condensed[filled : filled + len(row)] = row
        filled += len(row)
    return LinkageTree(linkage(condensed, method))


def _compute_k_curve(space: DistanceSpace, tree: LinkageTree) -> KCurve:
    k_values = np.arange(2, min(MAX_SLIDER_K, space.get_neighbours().distinct_count) + 1)
    labelings = (tree.cut(k)[space.sample.proxies] for k in k_values[::-1])
    scores = list(iter_nested_silhouettes(space, labelings))
    return KCurve(k_values, np.array(scores[::-1]))
