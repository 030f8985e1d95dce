"""Runs a method from the registry, and lists the settings that the user may ask for next."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from typing import Any

from clustering.methods.assignment import ClusterAssignment
from clustering.methods.registry import MethodSpec
from clustering.settings.method import (
    LINKAGES,
    MAX_SLIDER_K,
    MAX_SLIDER_MIN_SAMPLES,
    MethodSettings,
)
from clustering.settings.schema import get_setting_specs
from clustering.space.distance_space import DistanceSpace
from clustering.space.outliers import dissolve_small_clusters

PRECOMPUTED_METHODS = ("auto", "kmedoids-dbscan", "agglomerative", "hdbscan")
_SLIDER_VALUES: dict[str, Iterable[Any]] = {
    "min_samples": range(1, MAX_SLIDER_MIN_SAMPLES + 1),
    "linkage": LINKAGES,
    "k": range(1, MAX_SLIDER_K + 1),
}


def run_method[Space: DistanceSpace, Settings: MethodSettings](
    methods: Mapping[str, MethodSpec[Space, Settings]], space: Space, settings: Settings
) -> ClusterAssignment:
    """Cluster `space` with the one of `methods` that `settings` names."""
    _ = space.matrix  # Measured first, so that the stages of progress follow each other.
    method = methods[settings.method]
    assignment = method.load()(space, settings)
    if (
        (settings.k and "k" in method.parameters)
        or space.min_cluster_size == 1
        or assignment.labels.min() < 0
        or assignment.reach is not None
    ):
        return assignment
    # Unless the user asked for that many clusters, a very small one is outliers.
    if ((labels := dissolve_small_clusters(space, assignment.labels)) == assignment.labels).all():
        return assignment
    message = f"A group of fewer than {space.min_cluster_size} does not count. Set k to keep it."
    return replace(assignment, labels=labels, outliers=labels < 0, message=message)


def iter_likely_settings[Settings: MethodSettings](
    methods: Mapping[str, MethodSpec[Any, Settings]], settings: Settings
) -> Iterator[Settings]:
    """Yield what the user may ask for next of the same distances, the current method first."""
    specs = get_setting_specs(type(settings))
    automatic = replace(settings, k=None, eps=None, min_samples=None)
    for method in dict.fromkeys([settings.method, *PRECOMPUTED_METHODS]):
        if methods[method].is_slow:
            continue
        yield replace(automatic, method=method)
        for name in methods[method].parameters:
            values = (
                (False, True) if specs[name].value_type is bool else _SLIDER_VALUES.get(name, ())
            )
            if name != "k" or method == settings.method:
                for value in values:
                    changes: dict[str, Any] = {name: value}
                    yield replace(automatic, method=method, **changes)
