"""The clustering methods of Routes: its own default, and the shared ones."""

from collections.abc import Mapping
from typing import TYPE_CHECKING

from clustering.analyses.routes.settings import RouteSettings
from clustering.methods.registry import (
    K_PARAMETERS,
    METHODS,
    ClusterFunction,
    MethodSpec,
)

if TYPE_CHECKING:
    from clustering.analyses.routes.space import RouteSpace


def _load_automatic() -> ClusterFunction[RouteSpace, RouteSettings]:
    from clustering.analyses.routes.automatic import cluster_items

    return cluster_items


ROUTE_METHODS: Mapping[str, MethodSpec[RouteSpace, RouteSettings]] = {
    "auto": MethodSpec(
        "Automatic",
        "Finds the routes and lanes, and how many.",
        (*K_PARAMETERS, "speed_matters"),
        load=_load_automatic,
    ),
    **METHODS,
}
