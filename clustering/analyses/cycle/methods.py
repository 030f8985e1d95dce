"""The clustering methods of Cycle: its own default, and the shared ones."""

from collections.abc import Mapping
from typing import TYPE_CHECKING

from clustering.analyses.cycle.settings import CycleSettings
from clustering.methods.registry import (
    K_PARAMETERS,
    ClusterFunction,
    MethodSpec,
    get_feature_methods,
)

if TYPE_CHECKING:
    from clustering.analyses.cycle.space import CycleSpace


def _load_automatic() -> ClusterFunction[CycleSpace, CycleSettings]:
    from clustering.analyses.cycle.automatic import cluster_items

    return cluster_items


def _load_idec() -> ClusterFunction[CycleSpace, CycleSettings]:
    from clustering.analyses.cycle.idec import cluster_items

    return cluster_items


def _create_idec_spec(label: str, help: str) -> MethodSpec[CycleSpace, CycleSettings]:
    return MethodSpec(
        label,
        help,
        K_PARAMETERS,
        family="By a neural network",
        extra="deep",
        is_slow=True,
        load=_load_idec,
    )


CYCLE_METHODS: Mapping[str, MethodSpec[CycleSpace, CycleSettings]] = {
    "auto": MethodSpec(
        "Automatic", "K-Means, with the best k from 3 to 5.", K_PARAMETERS, load=_load_automatic
    ),
    **get_feature_methods(),
    "idec": _create_idec_spec("IDEC", "Clusters an autoencoder's code as it learns."),
    "idec-tsne": _create_idec_spec("IDEC → t-SNE → K-Means", "Its code and the nine indicators."),
}
