"""The clustering methods of Logs: its own default, and the shared ones."""

from collections.abc import Mapping
from typing import TYPE_CHECKING

from clustering.analyses.logs.settings import LogSettings
from clustering.methods.registry import (
    K_PARAMETERS,
    METHODS,
    ClusterFunction,
    MethodSpec,
)

if TYPE_CHECKING:
    from clustering.space.distance_space import DistanceSpace


def _load_automatic() -> ClusterFunction[DistanceSpace, LogSettings]:
    from clustering.methods.ward_silhouette import cluster_items

    return cluster_items


LOG_METHODS: Mapping[str, MethodSpec[DistanceSpace, LogSettings]] = {
    "auto": MethodSpec(
        "Automatic",
        "The best k, with outliers set apart.",
        K_PARAMETERS,
        linkage="ward",
        load=_load_automatic,
    ),
    **METHODS,
}
