"""Infers from the tracks when the camera was recording."""

from dataclasses import dataclass
from itertools import combinations

import numpy as np

from clustering.analyses.routes.preprocessing.clock import is_dated
from clustering.analyses.routes.preprocessing.scene_scale import SceneScale
from clustering.core.tracks import Tracks

# A gap is a break in the recording if this many vehicles would have come in it, and if it outlasts
# a red light, which is fewer crossing times than this.
BREAK_HEADWAYS, BREAK_CROSSINGS = 40, 15
# The headway beside a gap is that of this many tracks. A night is quiet on at least one side.
NEIGHBOUR_COUNT = 30
# Two files conflict if they share more than this fraction of the shorter one's time.
MAX_OVERLAP_FRACTION = 0.5
MAX_COMPARED_FILES = 50
# A track has a point in at least one of this many steps.
MAX_STEPS_PER_POINT = 5


@dataclass(frozen=True)
class Recordings:
    """`spans` holds each one's start and end. `conflicting_tracks` has a track from each of two
    files that cover the same times but have no dates, such as clips whose frames restart from 0.
    """

    recording_by_track: np.ndarray
    spans: np.ndarray
    conflicting_tracks: list[int]


def find_recordings(tracks: Tracks, scale: SceneScale) -> Recordings | None:
    """Return None where every track has a clock of its own."""
    starts, ends = tracks.series.get_end_values(tracks.times)
    # A long gap within a track is no evidence that the camera ran.
    ends = np.minimum(ends, starts + MAX_STEPS_PER_POINT * tracks.lengths * scale.time_step)
    files = np.unique(np.array(tracks.sources)[tracks.entry_indices], return_inverse=True)[1]
    is_clock = tracks.time_kind == "clock"
    if files.max() + 1 == len(files) or (is_clock and is_dated(starts.min())):
        files = np.zeros_like(files)
    if (
        not (conflicting_tracks := _find_conflicting_tracks(tracks, files, starts, ends))
        and is_clock
    ):
        files = np.zeros_like(files)
    file_starts = _compute_group_spans(files, starts, ends)[:, 0]
    if tracks.time_kind == "none" or (starts == file_starts[files]).mean() > 0.95:
        return None
    order = np.lexsort((starts, files))
    start_masks = [
        _mark_recording_starts(starts[members], ends[members], scale)
        for members in np.split(order, np.flatnonzero(np.diff(files[order])) + 1)
    ]
    recording_by_track = np.empty(len(starts), int)
    recording_by_track[order] = np.concatenate(start_masks).cumsum() - 1
    return Recordings(
        recording_by_track,
        _compute_group_spans(recording_by_track, starts, ends),
        conflicting_tracks,
    )


def _compute_group_spans(groups: np.ndarray, starts: np.ndarray, ends: np.ndarray) -> np.ndarray:
    spans = np.full((groups.max() + 1, 2), (np.inf, -np.inf))
    np.minimum.at(spans[:, 0], groups, starts)
    np.maximum.at(spans[:, 1], groups, ends)
    return spans


def _find_conflicting_tracks(
    tracks: Tracks, files: np.ndarray, starts: np.ndarray, ends: np.ndarray
) -> list[int]:
    """Files that hold different classes are of one recording."""
    spans, classes = (
        _compute_group_spans(files, starts, ends),
        np.array(tracks.classes)[tracks.entry_indices],
    )
    for pair in combinations(range(min(len(spans), MAX_COMPARED_FILES)), 2):
        pair_spans = spans[[*pair]]
        if (
            pair_spans[:, 1].min() - pair_spans[:, 0].max()
            > MAX_OVERLAP_FRACTION * np.ptp(pair_spans, axis=1).min()
        ):
            first, second = (np.flatnonzero(files == file) for file in pair)
            if np.isin(classes[first], classes[second]).any():
                return [int(first[0]), int(second[0])]
    return []


def _mark_recording_starts(starts: np.ndarray, ends: np.ndarray, scale: SceneScale) -> np.ndarray:
    """For tracks in the order of their starts: whether each is the first of a recording."""
    gaps, headways = starts[1:] - np.maximum.accumulate(ends)[:-1], np.diff(starts)
    is_start = np.r_[True, gaps > BREAK_CROSSINGS * scale.crossing_time]
    for index in np.flatnonzero(is_start[1:]):
        sides = (
            headways[max(0, index - NEIGHBOUR_COUNT) : index],
            headways[index + 1 :][:NEIGHBOUR_COUNT],
        )
        # Platoons lower the median, and another break raises the mean.
        typical_headways = [min(side.mean(), 10 * np.median(side)) for side in sides if len(side)]
        is_start[index + 1] = gaps[index] > BREAK_HEADWAYS * max(typical_headways, default=0)
    return is_start
