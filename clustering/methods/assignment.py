"""What a method returns, and the steps that several methods share."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from clustering.core.series import Series
from clustering.space.distance_space import DistanceSpace

# The search for the best k goes this far.
MAX_SWEEP_K = 30


@dataclass(frozen=True)
class KCurve:
    """Silhouette against k: of the solution kept and, with restarts, their mean."""

    cache_name: ClassVar[str] = "k_curve"
    k: np.ndarray
    best: np.ndarray
    mean: np.ndarray | None = None

    def find_best_k(self) -> int:
        """Return the k with the largest silhouette, or 1 if no k has one."""
        scores = self.best[self.k <= MAX_SWEEP_K]
        return 1 if np.isnan(scores).all() else int(self.k[np.nanargmax(scores)])


@dataclass(frozen=True)
class EpsCurve:
    """DBSCAN's outcome at each eps."""

    cache_name: ClassVar[str] = "eps_curve"
    eps: np.ndarray
    cluster_counts: np.ndarray
    noise_fractions: np.ndarray
    silhouettes: np.ndarray


@dataclass(frozen=True)
class ClusterAssignment:
    """Every item's label, from 0 in any order, or -1 for noise. Parameters are the values used."""

    labels: np.ndarray
    k: int | None = None
    eps: float | None = None
    min_samples: int | None = None
    width: float | None = None
    k_curve: KCurve | None = None
    eps_curve: EpsCurve | None = None
    # For density methods: the least eps at which each item is not noise.
    reach: np.ndarray | None = None
    message: str = ""
    # For methods that cut their linkage tree at one height: the number of branches there.
    branch_count: int | None = None
    # Per item: whether it is in an undersized cluster, and so has no label.
    outliers: np.ndarray | None = None
    # For fuzzy methods: (sample size, labels).
    memberships: np.ndarray | None = None
    # For methods that average series: each label's mean series.
    barycentres: Series | None = None


def limit_k(space: DistanceSpace, k: int) -> tuple[int, str]:
    """Return `k`, capped at the number of distinct items, and a message if it was capped."""
    distinct_count = space.get_neighbours().distinct_count
    if k <= distinct_count:
        return k, ""
    if distinct_count == len(space):
        return (
            distinct_count,
            f"k is {distinct_count}, because there are no more {space.item_noun}s than that.",
        )
    if distinct_count == 1:
        return 1, f"All the {space.item_noun}s are the same, so there is one group."
    return (
        distinct_count,
        f"Only {distinct_count} of the {space.item_noun}s differ, "
        f"so there are {distinct_count} groups.",
    )


def label_components(node_count: int, edges: np.ndarray) -> np.ndarray:
    """Return the connected component of each node, for (count, 2) `edges`."""
    graph = coo_array(
        (np.ones(len(edges), bool), (edges[:, 0], edges[:, 1])), (node_count, node_count)
    )
    return connected_components(graph, directed=False)[1]


def renumber_by_size(labels: np.ndarray) -> np.ndarray:
    """Renumber from 0 with no gaps; of two equal clusters, the one with the first item leads."""
    members = labels >= 0
    _, first, codes, sizes = np.unique(
        labels[members], return_index=True, return_inverse=True, return_counts=True
    )
    renumbered = np.full(len(labels), -1, np.int32)
    renumbered[members] = np.lexsort((first, -sizes)).argsort()[codes]
    return renumbered


def bisect_points(rows: np.ndarray) -> tuple[float, np.ndarray]:
    """Return the largest drop in the sum of squares from a split along the principal axis, and the
    mask of one side.
    """
    if len(rows) < 2:
        return 0.0, np.zeros(len(rows), bool)
    values = project_on_main_axis(np.c_[rows.real, rows.imag] if np.iscomplexobj(rows) else rows)
    sorted_values, counts = np.sort(values), np.arange(1, len(values))
    gain = sorted_values.cumsum()[:-1] ** 2 * len(values) / (counts * (len(values) - counts))
    return float(gain.max()), values <= sorted_values[gain.argmax()]


def project_on_main_axis(rows: np.ndarray) -> np.ndarray:
    centred = rows - rows.mean(axis=0)
    return centred @ np.linalg.eigh(centred.T @ centred)[1][:, -1]
