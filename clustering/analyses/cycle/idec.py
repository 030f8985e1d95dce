"""IDEC on the micro-trips' speeds: alone, or followed by t-SNE and K-Means."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from scipy.spatial.distance import cdist

from clustering.analyses.cycle import automatic
from clustering.analyses.cycle.indicators import INDICATORS
from clustering.analyses.cycle.settings import CycleSettings
from clustering.analyses.cycle.space import CycleSpace
from clustering.core.extras import require_extra
from clustering.core.series import Series
from clustering.features.encoding import encode_series
from clustering.methods import kmeans
from clustering.methods.assignment import ClusterAssignment, limit_k
from clustering.space.reduction import standardise_columns

PERPLEXITY = 30
# t-SNE in three dimensions takes over a minute for 5,000. The others follow the nearest of these.
MAX_EMBEDDED_COUNT = 800


@dataclass(frozen=True)
class IdecEncoding:
    cache_name: ClassVar[str] = "idec_encoding"
    codes: np.ndarray
    memberships: np.ndarray


@dataclass(frozen=True)
class IdecTsneLabels:
    cache_name: ClassVar[str] = "idec_tsne_labels"
    labels: np.ndarray


def cluster_items(space: CycleSpace, settings: CycleSettings) -> ClusterAssignment:
    """A network is trained for each k, so with none given, k is the automatic method's."""
    require_extra("deep", "IDEC")
    k, message = limit_k(space, settings.k or automatic.cluster_items(space, settings).k or 1)
    sample, key = space.sample, [k, settings.seed]

    def train_encoder() -> IdecEncoding:
        speeds = Series(space.trips.values[:, :1], space.trips.offsets).take(sample.items)
        return IdecEncoding(*encode_series(speeds, k, settings.seed, space.progress))

    encoding = space.get_cached(IdecEncoding, key, train_encoder)
    if settings.method == "idec":
        memberships = encoding.memberships[:, np.unique(encoding.memberships.argmax(axis=1))]
        return ClusterAssignment(
            memberships.argmax(axis=1)[sample.proxies],
            k=k,
            message=message,
            memberships=memberships,
        )

    def cluster_embedding() -> IdecTsneLabels:
        from sklearn.manifold import TSNE

        space.progress("Embedding with t-SNE", 0)
        rows = standardise_columns(
            np.c_[encoding.codes, space.features.rows[sample.items, : len(INDICATORS)]]
        )
        embedded_indices = np.sort(
            np.random.default_rng(settings.seed).permutation(len(rows))[
                : max(MAX_EMBEDDED_COUNT, k)
            ]
        )
        nearest, rows = cdist(rows, rows[embedded_indices]).argmin(axis=1), rows[embedded_indices]
        if len(rows) > 4 and k > 1:
            # scikit-learn's least learning rate scatters a few hundred items in three dimensions.
            perplexity = min(PERPLEXITY, (len(rows) - 1) / 3)
            rows = TSNE(
                3,
                perplexity=perplexity,
                learning_rate=max(len(rows) / 48, 5),
                random_state=settings.seed,
            ).fit_transform(rows)
        return IdecTsneLabels(
            kmeans.fit_kmeans(
                rows, np.bincount(nearest, sample.weights, len(rows)), k, settings.seed
            ).labels_[nearest]
        )

    return ClusterAssignment(
        space.get_cached(IdecTsneLabels, key, cluster_embedding).labels[sample.proxies],
        k=k,
        message=message,
    )
