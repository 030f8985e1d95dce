"""Cluster colours, which stay with their tracks as a slider moves."""

from itertools import count

import numpy as np
from scipy.optimize import linear_sum_assignment

# No reds: red is for anomalies. Past the end the palette repeats, and numbers tell routes apart.
PALETTE = (  # noqa: SIM905
    "#1f77b4 #f28e2b #2ca02c #9467bd #17becf #8c564b #e377c2 #a9b012 #0b2f7a #00897b #f2c200 "
    "#5b2a86 #7fb2f0 #6bd17a #c49a6c #54616f #1b5e20 #b59ce8 #7d6e00 #4f46e5 #ffb38a #c026d3 "
    "#5fd9c3 #3e2723"
).split()
ANOMALY_COLOUR = "#e11d2e"
UNASSIGNED_COLOUR = "#a3abb8"


def get_cluster_colour(cluster: int, palette_indices: list[int]) -> str:
    return PALETTE[palette_indices[cluster] % len(PALETTE)] if cluster >= 0 else UNASSIGNED_COLOUR


def match_colours(
    old_labels: np.ndarray, palette_indices: list[int], new_labels: np.ndarray
) -> list[int]:
    """Return each new cluster's index in the palette: that of the old cluster it overlaps most."""
    overlap = np.zeros((new_labels.max() + 1, len(palette_indices)))
    both = (old_labels >= 0) & (new_labels >= 0)
    np.add.at(overlap, (new_labels[both], old_labels[both]), 1)
    matches = zip(*linear_sum_assignment(overlap, maximize=True))
    kept = {int(new): palette_indices[old] for new, old in matches if overlap[new, old]}
    taken = set(kept.values())
    free = (palette_index for palette_index in count() if palette_index not in taken)
    return [kept[new] if new in kept else next(free) for new in range(len(overlap))]
