"""K-Means under DTW, with tslearn's barycentres (Petitjean's averaging), started from K-Medoids."""

import warnings
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from clustering.core.series import Series
from clustering.distances.pairwise import compute_blocks
from clustering.distances.tile_calculator import Metric, TileCalculator
from clustering.errors import InputError
from clustering.methods import kmedoids
from clustering.methods.assignment import ClusterAssignment
from clustering.methods.sweep import choose_k, get_partition
from clustering.settings.method import MethodSettings
from clustering.space.distance_space import DistanceSpace

MAX_ITERATION_COUNT = 8
# A barycentre is the mean of this many members at most, taken evenly from the closest to the last.
MAX_MEMBER_COUNT = 30


@dataclass(frozen=True)
class Barycentres:
    cache_name: ClassVar[str] = "barycentres"
    labels: np.ndarray
    values: np.ndarray
    offsets: np.ndarray


def cluster_items(space: DistanceSpace, settings: MethodSettings) -> ClusterAssignment:
    if space.distance != "dtw":
        raise InputError("DTW K-Means needs the series compared by DTW. Choose that, or K-Means.")
    k, curve, message = choose_k(space, settings, kmedoids.SOLVER)
    solution = space.get_cached(
        Barycentres, [k, settings.seed], lambda: _fit_barycentres(space, k, settings.seed)
    )
    means = Series(solution.values, solution.offsets)
    return ClusterAssignment(
        solution.labels[space.sample.proxies],
        k=k,
        k_curve=curve,
        message=message,
        barycentres=means,
    )


def _fit_barycentres(space: DistanceSpace, k: int, seed: int) -> Barycentres:
    warnings.filterwarnings("ignore", "h5py not installed")  # Of files that we never write.
    from tslearn.barycenters import dtw_barycenter_averaging

    series = space.series.take(space.sample.items)
    labels = get_partition(space, k, seed, kmedoids.SOLVER).labels
    sample_indices, centres = np.arange(len(series)), []
    centre_distances = np.zeros(len(series))
    for label in range(labels.max() + 1):
        members = np.flatnonzero(labels == label)
        medoid = int(members[space.matrix[np.ix_(members, members)].sum(axis=1).argmin()])
        centres.append(series[medoid])
        centre_distances[members] = space.matrix[medoid, members]
    band = (
        None
        if space.band is None
        else {"global_constraint": "sakoe_chiba", "sakoe_chiba_radius": space.band}
    )
    for iteration in range(MAX_ITERATION_COUNT):
        for label, centre in enumerate(centres):
            space.progress(
                "Averaging the series", (iteration + label / len(centres)) / MAX_ITERATION_COUNT
            )
            members = sample_indices[labels == label][
                np.argsort(centre_distances[labels == label], kind="stable")
            ]
            if averaged := [
                series[index] for index in members[:: len(members) // MAX_MEMBER_COUNT + 1]
            ]:
                centres[label] = dtw_barycenter_averaging(
                    averaged, init_barycenter=centre, max_iter=2, metric_params=band
                )
        series_and_centres = Series.from_arrays(
            [*(series[index] for index in range(len(series))), *centres]
        )
        calculator = TileCalculator(series_and_centres, Metric("dtw", space.band, per_point=True))
        (distances,) = compute_blocks(
            calculator, [(sample_indices, len(series) + np.arange(len(centres)))], space.runner
        )
        previous_labels, labels, centre_distances = (
            labels,
            distances.argmin(axis=1),
            distances.min(axis=1),
        )
        if (labels == previous_labels).all():
            break
    means = Series.from_arrays(centres)
    return Barycentres(labels, means.values, means.offsets)
