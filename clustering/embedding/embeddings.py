"""Two-dimensional embeddings of a space, as (sample size, 2) float32 arrays."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from clustering.core.parallel import get_core_count
from clustering.space.distance_space import DistanceSpace
from clustering.space.reduction import project_principal_components

PCA_POINTS = 32
PERPLEXITY = 30
# With fewer items there are too few neighbours for any perplexity.
TSNE_MIN_ITEMS = 4
# Up to this many items, openTSNE's defaults take about a second. More get a short run on a coarse
# grid, which is then refined.
MAX_SINGLE_PASS_ITEMS = 600
ROUGH_OPTIONS = {
    "early_exaggeration_iter": 75,
    "n_iter": 100,
    "negative_gradient_method": "fft",
    "min_num_intervals": 10,
    "ints_in_interval": 2,
}
REFINEMENT_OPTIONS = {"n_iter": 300, "negative_gradient_method": "bh", "theta": 0.8}


@dataclass(frozen=True)
class Embedding:
    cache_name: ClassVar[str] = "embedding"
    points: np.ndarray


def embed_mds(space: DistanceSpace, seed: int) -> np.ndarray:
    return _project_to_plane(space.vectors)


def embed_pca(space: DistanceSpace, seed: int) -> np.ndarray:
    """Project the features, or the flattened series, whatever the distance."""

    def compute_embedding() -> Embedding:
        series = space.series.take(space.sample.items)
        rows = series.resample_to_length(min(PCA_POINTS, int(series.lengths.max())))
        return Embedding(_project_to_plane(rows.reshape(len(series), -1)))

    return space.get_cached(Embedding, "pca", compute_embedding).points


def _project_to_plane(rows: np.ndarray) -> np.ndarray:
    scores = project_principal_components(rows, 2)
    return np.pad(scores, [(0, 0), (0, 2 - scores.shape[1])]).astype(np.float32)


def embed_tsne(space: DistanceSpace, seed: int) -> np.ndarray:
    """Falls back on MDS below `TSNE_MIN_ITEMS` different items."""
    if len(space) < TSNE_MIN_ITEMS or space.get_neighbours().distinct_count < 2:
        return embed_mds(space, seed)

    def compute_embedding() -> Embedding:
        if len(space) <= MAX_SINGLE_PASS_ITEMS:
            return _fit_tsne(space, seed, PERPLEXITY)
        from openTSNE import TSNEEmbedding

        start = embed_rough_tsne(space, seed).astype(np.float64)
        affinities = _compute_affinities(space, PERPLEXITY)
        refined = TSNEEmbedding(start, affinities, random_state=seed).optimize(
            n_jobs=get_core_count(), **REFINEMENT_OPTIONS
        )
        return Embedding(np.array(refined, np.float32))

    return space.get_cached(Embedding, ["tsne", seed], compute_embedding).points


def embed_rough_tsne(space: DistanceSpace, seed: int) -> np.ndarray:
    """Return a quick preview, which `embed_tsne` refines."""
    if len(space) <= MAX_SINGLE_PASS_ITEMS or space.get_neighbours().distinct_count < 2:
        return embed_tsne(space, seed)
    return space.get_cached(
        Embedding, ["rough", seed], lambda: _fit_tsne(space, seed, PERPLEXITY / 2, **ROUGH_OPTIONS)
    ).points


def _fit_tsne(space: DistanceSpace, seed: int, perplexity: float, **options: Any) -> Embedding:
    from openTSNE import TSNE, initialization

    start = initialization.rescale(embed_mds(space, seed).astype(np.float64))
    start += np.random.default_rng(seed).normal(0, 1e-6, start.shape)
    model = TSNE(n_jobs=get_core_count(), random_state=seed, **options)
    return Embedding(
        np.array(
            model.fit(affinities=_compute_affinities(space, perplexity), initialization=start),
            np.float32,
        )
    )


def _compute_affinities(space: DistanceSpace, perplexity: float) -> Any:
    from openTSNE import affinity, nearest_neighbors

    neighbours, others = space.get_neighbours(), slice(1, 1 + round(3 * perplexity))
    distances = neighbours.distances[:, others].astype(np.float64)
    index = nearest_neighbors.PrecomputedNeighbors(
        neighbours.items[:, others].astype(np.int64), distances / (distances.mean() or 1)
    )
    perplexity = min(perplexity, distances.shape[1] / 3)
    return affinity.PerplexityBasedNN(
        knn_index=index, perplexity=perplexity, n_jobs=get_core_count()
    )


@dataclass(frozen=True)
class EmbeddingMethod:
    """`embed` takes a space and a seed. `embed_roughly` gives a preview sooner."""

    label: str
    embed: Callable[[DistanceSpace, int], np.ndarray]
    embed_roughly: Callable[[DistanceSpace, int], np.ndarray] | None = None


EMBEDDINGS = {
    "tsne": EmbeddingMethod("t-SNE", embed_tsne, embed_rough_tsne),
    "mds": EmbeddingMethod("MDS", embed_mds),
    "pca": EmbeddingMethod("PCA", embed_pca),
}
