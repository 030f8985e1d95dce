"""The three scores for each linkage and k."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from clustering.methods.agglomerative import get_tree
from clustering.space.distance_space import DistanceSpace
from clustering.space.metrics import compute_separation, iter_nested_silhouettes

TRIED_LINKAGES, MAX_K = ("ward", "average", "complete", "weighted"), 12
SCORE_NAMES = ("Silhouette", "Calinski-Harabasz", "Davies-Bouldin")
MAX_SCORED_ITEMS = 4000


@dataclass(frozen=True)
class LinkageScores:
    """`values` is [score, linkage, k - 2]."""

    cache_name: ClassVar[str] = "linkage_scores"
    values: np.ndarray


def get_linkage_scores(space: DistanceSpace) -> LinkageScores:
    def compute_scores() -> LinkageScores:
        k_values, proxies = (
            range(min(MAX_K, space.get_neighbours().distinct_count), 1, -1),
            space.sample.proxies,
        )
        scored_indices = proxies[:: len(proxies) // MAX_SCORED_ITEMS + 1]
        values = np.empty((len(SCORE_NAMES), len(TRIED_LINKAGES), len(k_values)))
        for index, linkage in enumerate(TRIED_LINKAGES if k_values else ()):
            labelings = [get_tree(space, linkage).cut(k) for k in k_values]
            values[0, index] = list(
                iter_nested_silhouettes(space, (labels[proxies] for labels in labelings))
            )
            values[1:, index] = np.transpose(
                [
                    compute_separation(space.vectors[scored_indices], labels[scored_indices])
                    for labels in labelings
                ]
            )
        return LinkageScores(values[..., ::-1].copy())

    return space.get_cached(LinkageScores, None, compute_scores)
