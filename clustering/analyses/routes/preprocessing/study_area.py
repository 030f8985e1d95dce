"""Limits the tracks to a study area."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from clustering.core.tracks import Tracks
from clustering.errors import InputError


def clip_to_area(tracks: Tracks, corners: Sequence[Sequence[float]]) -> Tracks:
    """Keep the points inside the polygon `corners`. A track with fewer than two is excluded."""
    x, y = tracks.values.T
    inside = np.zeros(len(x), bool)
    for (ax, ay), (bx, by) in zip(corners, [*corners[1:], corners[0]]):
        if ay != by:
            inside ^= ((ay > y) != (by > y)) & (x < ax + (y - ay) * (bx - ax) / (by - ay))
    track_by_row = tracks.series.item_indices
    lengths = np.bincount(track_by_row[inside], minlength=len(tracks.lengths))
    if not (lengths > 1).any():
        raise InputError("No track passes through the study area.")
    inside &= lengths[track_by_row] > 1
    exclusion_reasons = list(tracks.exclusion_reasons)
    for index in tracks.entry_indices[lengths <= 1]:
        exclusion_reasons[index] = "no path in the study area"
    return replace(
        tracks,
        exclusion_reasons=exclusion_reasons,
        values=tracks.values[inside],
        times=tracks.times[inside],
        lengths=lengths[lengths > 1],
    )
