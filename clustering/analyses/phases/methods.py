"""The clustering methods of Phases: its own default, and the shared ones."""

from collections.abc import Mapping
from typing import TYPE_CHECKING

from clustering.analyses.phases.settings import PhaseSettings
from clustering.methods.registry import (
    K_PARAMETERS,
    ClusterFunction,
    MethodSpec,
    get_feature_methods,
)

if TYPE_CHECKING:
    from clustering.space.distance_space import DistanceSpace


def _load_automatic() -> ClusterFunction[DistanceSpace, PhaseSettings]:
    from clustering.methods.dynamic_tree_cut import cluster_items

    return cluster_items


PHASE_METHODS: Mapping[str, MethodSpec[DistanceSpace, PhaseSettings]] = {
    "auto": MethodSpec(
        "Automatic",
        "Ward's linkage, with a dynamic tree cut.",
        K_PARAMETERS,
        linkage="ward",
        load=_load_automatic,
    ),
    **get_feature_methods(),
}
