"""Gaussian-kernel hierarchical clustering, after Han: average linkage on the kernel's distance.

That distance levels off at the square root of 2, so one far item cannot hold two groups apart.
"""

from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np

from clustering.methods.agglomerative import LinkageTree, build_tree, cut_tree
from clustering.methods.assignment import ClusterAssignment
from clustering.settings.method import MethodSettings
from clustering.space.distance_space import DistanceSpace


@dataclass(frozen=True)
class KernelWidth:
    cache_name: ClassVar[str] = "kernel_width"
    value: float


def cluster_items(space: DistanceSpace, settings: MethodSettings) -> ClusterAssignment:
    width = get_kernel_width(space, settings)
    return replace(
        cut_tree(space, get_kernel_tree(space, width), ["kernel", width], settings), width=width
    )


def get_kernel_width(space: DistanceSpace, settings: MethodSettings) -> float:
    """Return the user's width, or else the median distance between two items."""

    def compute_median() -> KernelWidth:
        sampled_rows = space.matrix[:: len(space) // 1000 + 1]
        return KernelWidth(
            float(f"{np.median(sampled_rows[sampled_rows > 0]):.3g}") if sampled_rows.any() else 1.0
        )

    return settings.width or space.get_cached(KernelWidth, None, compute_median).value


def get_kernel_tree(space: DistanceSpace, width: float) -> LinkageTree:
    def compute_tree() -> LinkageTree:
        return build_tree(np.sqrt(-2 * np.expm1(np.square(space.matrix / width) / -2)), "average")

    return space.get_cached(LinkageTree, ["kernel", width], compute_tree)
