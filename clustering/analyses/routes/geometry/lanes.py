"""Splits a bundle of tracks into lanes, while their lateral offsets are bimodal."""

from itertools import permutations

import numpy as np

from clustering.analyses.routes.geometry.centre_lines import compute_lateral_offsets
from clustering.analyses.routes.geometry.density_valleys import find_deepest_valley
from clustering.analyses.routes.geometry.polylines import compute_centre_line, compute_headings
from clustering.methods.assignment import project_on_main_axis

# Ranges of the route, as fractions of its length, over which offsets are averaged: lanes may differ
# all the way, or only before or after a turn.
OFFSET_RANGES = ((0.06, 0.94), (0.04, 0.44), (0.56, 0.96), (0.18, 0.42), (0.58, 0.82), (0.38, 0.62))
END_RANGES = ((0.03, 0.15), (0.85, 0.97))
# A gap of this many lane widths needs this significance. A narrow gap needs more. A wide one needs
# less once the bundle is known to have lanes.
WIDE_GAP, WIDE_SIGNIFICANCE, REPEAT_SIGNIFICANCE = 0.6, 3.3, 2.8
NARROW_GAP, NARROW_SIGNIFICANCE = 0.2, 5.5
MIN_TRACK_COUNT = 3
# Ends less than this many lanes apart are in the same lane.
SAME_LANE_OFFSET = 0.4


def split_lanes(paths: np.ndarray, lane_width: float) -> list[np.ndarray]:
    """Return the indices of each lane's paths. A track that changes lanes joins the nearer."""
    centre = compute_centre_line(paths)
    lateral_offsets = compute_lateral_offsets(paths, centre) / lane_width
    mean_offsets = _average_over_ranges(lateral_offsets, OFFSET_RANGES)
    # How far along the route each path starts and ends: lanes may enter the picture staggered.
    end_offsets = ((paths - centre) * np.conj(compute_headings(centre, 4))).real[
        :, [0, -1]
    ] / lane_width
    lanes: list[np.ndarray] = []
    pending = [np.arange(len(paths))]
    while pending:
        members = pending.pop()
        significance = WIDE_SIGNIFICANCE if len(members) == len(paths) else REPEAT_SIGNIFICANCE
        if (
            is_left := _find_lane_split(mean_offsets[members], end_offsets[members], significance)
        ) is None:
            lanes.append(members)
        else:
            pending += [members[is_left], members[~is_left]]
    if len(lanes) == 1:
        return lanes
    lanes = _drop_lane_changes(lanes, _average_over_ranges(lateral_offsets, END_RANGES))
    return _reassign_paths(mean_offsets[:, 1:], end_offsets, lanes)


def _average_over_ranges(
    lateral_offsets: np.ndarray, ranges: tuple[tuple[float, float], ...]
) -> np.ndarray:
    bounds = np.round(np.array(ranges) * lateral_offsets.shape[1]).astype(int)
    return np.column_stack([lateral_offsets[:, start:stop].mean(axis=1) for start, stop in bounds])


def _find_lane_split(
    mean_offsets: np.ndarray, end_offsets: np.ndarray, wide_significance: float
) -> np.ndarray | None:
    if len(mean_offsets) < 2 * MIN_TRACK_COUNT:
        return None
    wide, narrow = (WIDE_GAP, wide_significance), (NARROW_GAP, NARROW_SIGNIFICANCE)
    trials = [(values, *criterion) for values in mean_offsets.T for criterion in (wide, narrow)]
    trials.append(
        (project_on_main_axis(np.column_stack([mean_offsets[:, 1:3], end_offsets])), *wide)
    )
    best, side = 1.0, None
    for values, gap, significance in trials:
        valley = find_deepest_valley(values, gap)
        is_left = values < valley.position
        if (
            valley.significance / significance > best
            and min(is_left.sum(), (~is_left).sum()) >= MIN_TRACK_COUNT
        ):
            # Tracks that only start or end earlier are in the same lane.
            separations = np.abs(
                np.median(mean_offsets[is_left], axis=0) - np.median(mean_offsets[~is_left], axis=0)
            )
            if separations.max() >= gap:
                best, side = valley.significance / significance, is_left
    return side


def _drop_lane_changes(groups: list[np.ndarray], ends: np.ndarray) -> list[np.ndarray]:
    """Drop each group that enters with one of the others and leaves with one of the others."""
    medians = [np.median(ends[members], axis=0) for members in groups]

    def share_lane(a: int, b: int, end: int) -> bool:
        return abs(medians[a][end] - medians[b][end]) < SAME_LANE_OFFSET

    def rank_group(index: int) -> tuple[bool, int]:
        return np.ptp(medians[index]) > WIDE_GAP, -len(groups[index])

    kept: list[int] = []
    for index in sorted(range(len(groups)), key=rank_group):
        pairs = [*permutations(kept, 2), *zip(kept, kept)]
        if not any(share_lane(index, a, 0) and share_lane(index, b, 1) for a, b in pairs):
            kept.append(index)
    return [groups[index] for index in kept]


def _reassign_paths(
    mean_offsets: np.ndarray, end_offsets: np.ndarray, groups: list[np.ndarray]
) -> list[np.ndarray]:
    """Assign each path to the lane that it fits best over its whole length."""
    low, high = np.quantile(end_offsets, [0.1, 0.9], axis=0)
    rows = np.column_stack([mean_offsets, np.clip(end_offsets, low, high)])
    for _ in range(10):
        means = np.array([rows[members].mean(axis=0) for members in groups])
        residuals = np.concatenate([rows[members] - mean for members, mean in zip(groups, means)])
        covariance = residuals.T @ residuals / len(residuals)
        covariance += np.diag(0.05 * covariance.diagonal() + 1e-4)
        deviations = rows[:, None] - means
        cost = (deviations @ np.linalg.inv(covariance) * deviations).sum(axis=2)
        labels = (cost - 2 * np.log([len(members) for members in groups])).argmin(axis=1)
        groups = [np.flatnonzero(labels == label) for label in np.unique(labels)]
    return groups
