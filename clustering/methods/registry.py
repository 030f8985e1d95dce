"""The table of clustering methods. A method's module is imported when it first runs.

A method is a function `cluster_items(space, settings)`. It fetches whatever is costly through
`space.get_cached`, so that a second call on the same space is cheap. It clusters the space's
sample, and `labels[space.sample.proxies]` then labels every item.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from clustering.settings.method import MethodSettings
from clustering.settings.schema import Choice

if TYPE_CHECKING:
    from clustering.methods.assignment import ClusterAssignment
    from clustering.space.distance_space import DistanceSpace

type ClusterFunction[Space = DistanceSpace, Settings = MethodSettings] = Callable[
    [Space, Settings], ClusterAssignment
]

K_PARAMETERS = ("k", "sensitivity")
_CENTRES, _DENSITY, _TREES = "Round centres", "By density", "As a tree"


@dataclass(frozen=True, kw_only=True)
class MethodSpec[Space, Settings](Choice):
    """A method for spaces of type `Space`.

    Attributes:
        is_slow: It runs only when the user chooses it, and is never precomputed.
        needs_series: It cannot cluster features.
        linkage: That of the tree that it cuts, if it has no such setting.
    """

    load: Callable[[], ClusterFunction[Space, Settings]]
    is_slow: bool = False
    needs_series: bool = False
    linkage: str = "average"


METHODS: dict[str, MethodSpec[DistanceSpace, MethodSettings]] = {}


def _register(
    name: str, label: str, help: str, parameters: tuple[str, ...], **options: Any
) -> Callable[[Callable[[], ClusterFunction]], None]:
    def add_method(load: Callable[[], ClusterFunction]) -> None:
        METHODS[name] = MethodSpec(label, help, parameters, load=load, **options)

    return add_method


def get_feature_methods() -> dict[str, MethodSpec[DistanceSpace, MethodSettings]]:
    """Return the methods that can cluster feature vectors."""
    return {name: method for name, method in METHODS.items() if not method.needs_series}


@_register(
    "kmedoids", "K-Medoids", "k groups, each round a central member.", K_PARAMETERS, family=_CENTRES
)
def _load_kmedoids() -> ClusterFunction:
    from clustering.methods.kmedoids import cluster_items

    return cluster_items


@_register("kmeans", "K-Means", "k groups, each round its mean.", K_PARAMETERS, family=_CENTRES)
def _load_kmeans() -> ClusterFunction:
    from clustering.methods.kmeans import cluster_items

    return cluster_items


@_register(
    "dtw-kmeans",
    "DTW K-Means",
    "k groups, each round a warped mean. Slow.",
    K_PARAMETERS,
    family=_CENTRES,
    is_slow=True,
    needs_series=True,
)
def _load_dtw_kmeans() -> ClusterFunction:
    from clustering.methods.dtw_kmeans import cluster_items

    return cluster_items


@_register(
    "xmeans", "X-means", "Splits groups while that fits better.", ("sensitivity",), family=_CENTRES
)
def _load_xmeans() -> ClusterFunction:
    from clustering.methods.xmeans import cluster_items

    return cluster_items


@_register(
    "fuzzy", "Fuzzy c-means", "Each belongs to every group in part.", K_PARAMETERS, family=_CENTRES
)
def _load_fuzzy() -> ClusterFunction:
    from clustering.methods.fuzzy import cluster_items

    return cluster_items


@_register(
    "som", "Self-organising map", "Fits a grid, and cuts it into k.", K_PARAMETERS, family=_CENTRES
)
def _load_som() -> ClusterFunction:
    from clustering.methods.som import cluster_items

    return cluster_items


@_register(
    "kmedoids-dbscan",
    "K-Medoids → DBSCAN",
    "About k dense bundles; the rest is flagged.",
    ("k", "eps", "min_samples"),
    family=_DENSITY,
)
def _load_kmedoids_dbscan() -> ClusterFunction:
    from clustering.methods.kmedoids_dbscan import cluster_items

    return cluster_items


@_register(
    "dbscan",
    "DBSCAN",
    "Dense bundles; the rest is flagged.",
    ("eps", "min_samples"),
    family=_DENSITY,
)
def _load_dbscan() -> ClusterFunction:
    from clustering.methods.dbscan import cluster_items

    return cluster_items


@_register(
    "hdbscan",
    "HDBSCAN",
    "Bundles of any density, with no eps.",
    ("min_samples", "sensitivity"),
    family=_DENSITY,
)
def _load_hdbscan() -> ClusterFunction:
    from clustering.methods.hdbscan import cluster_items

    return cluster_items


@_register(
    "agglomerative",
    "Agglomerative",
    "Joins the closest groups until k are left.",
    (*K_PARAMETERS, "linkage"),
    family=_TREES,
)
def _load_agglomerative() -> ClusterFunction:
    from clustering.methods.agglomerative import cluster_items

    return cluster_items


@_register(
    "kernel",
    "Gaussian kernel",
    "Average linkage, with far ones all alike.",
    (*K_PARAMETERS, "width"),
    family=_TREES,
)
def _load_gaussian_kernel() -> ClusterFunction:
    from clustering.methods.gaussian_kernel import cluster_items

    return cluster_items


@_register(
    "divisive",
    "Divisive",
    "Halves the widest group until there are k.",
    K_PARAMETERS,
    family=_TREES,
)
def _load_divisive() -> ClusterFunction:
    from clustering.methods.divisive import cluster_items

    return cluster_items
