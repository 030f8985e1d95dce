"""Joins the fragments of a vehicle's track that the tracker lost and found again."""

import numpy as np
from scipy.optimize import linear_sum_assignment

from clustering.analyses.routes.geometry.polylines import compute_headings, to_complex
from clustering.analyses.routes.geometry.resampling import resample_by_arc_length
from clustering.analyses.routes.preprocessing.scene_scale import SceneScale, compute_extents
from clustering.core.series import Series
from clustering.methods.assignment import label_components

# In crossing times: how long a moving vehicle may be lost, and a standing one.
MAX_GAP_CROSSINGS = 0.5
MAX_STANDING_GAP_CROSSINGS = 3.0
STANDING_SPEED_FRACTION = 0.1
# The largest error of position, relative to its tolerance, at which two fragments are joined.
MAX_POSITION_ERROR = 1.5
# Fragments whose headings have a lower cosine run in opposite directions.
REVERSAL_COSINE = -0.75


def stitch_tracks(
    series: Series, times: np.ndarray, groups: np.ndarray, scale: SceneScale
) -> np.ndarray:
    """Return each track's vehicle, from 0. Only tracks of the same one of `groups` are joined."""
    last_rows, first_rows = series.offsets[1:] - 1, series.offsets[:-1]
    points = to_complex(series.values)
    leaving, arriving = (
        _estimate_end_velocity(points, times, series, end, scale) for end in (-1, 1)
    )
    standing = [
        np.abs(velocity) < STANDING_SPEED_FRACTION * scale.free_speed
        for velocity in (leaving, arriving)
    ]

    order = np.argsort(times[first_rows], kind="stable")
    timeouts = (
        np.where(standing[0], MAX_STANDING_GAP_CROSSINGS, MAX_GAP_CROSSINGS) * scale.crossing_time
    )
    low = np.searchsorted(times[first_rows][order], times[last_rows], "right")
    high = np.searchsorted(times[first_rows][order], times[last_rows] + timeouts, "right")
    predecessors = np.repeat(np.arange(len(series)), high - low)
    successors = order[
        np.arange(len(predecessors)) + np.repeat(high - (high - low).cumsum(), high - low)
    ]
    gap = times[first_rows[successors]] - times[last_rows[predecessors]]
    is_waiting = standing[0][predecessors] & standing[1][successors]
    plausible = (groups[predecessors] == groups[successors]) & (
        is_waiting | (gap <= MAX_GAP_CROSSINGS * scale.crossing_time)
    )
    predecessors, successors, gap, is_waiting = (
        predecessors[plausible],
        successors[plausible],
        gap[plausible],
        is_waiting[plausible],
    )

    # With even acceleration, the way driven is the mean of the two velocities times the gap.
    displacements = points[first_rows[successors]] - points[last_rows[predecessors]]
    mean = np.where(is_waiting, 0, (leaving[predecessors] + arriving[successors]) / 2)
    error = displacements - mean * gap
    tolerances = (
        0.5 * scale.lane_width
        + 3 * scale.jitter
        + np.where(is_waiting, 0, np.minimum(scale.firm_accel * gap**2 / 4, 1.5 * scale.lane_width))
    )
    cost = np.abs(error) / (tolerances + 0.2 * np.abs(mean) * gap)
    change = np.abs(arriving[successors] - leaving[predecessors]) / (
        scale.free_speed + 4 * scale.firm_accel * gap
    )
    # At the edge of the scene, one vehicle leaves just where the next arrives.
    directions = compute_headings(
        to_complex(resample_by_arc_length(series, 16).values).reshape(-1, 16), 1
    )
    directions[compute_extents(series) < scale.stationary_extent] = 0
    turned_back = (
        directions[predecessors, -1] * np.conj(directions[successors, 0])
    ).real < REVERSAL_COSINE
    turned_back &= ~is_waiting | (
        np.abs(displacements) > scale.lane_width / 2
    )  # Standing, it has no heading.
    end_directions = np.stack([directions[predecessors, -1], directions[successors, 0]])
    is_off_course = (np.abs(displacements) > scale.lane_width) & (
        (displacements * np.conj(end_directions)).real < 0
    ).any(axis=0)
    is_off_course |= (end_directions == 0).any(axis=0) & (
        np.abs(displacements) > 3 * scale.lane_width
    )
    is_match = (cost < MAX_POSITION_ERROR) & (change < 1) & ~turned_back & ~is_off_course
    cost = cost + 0.5 * change + 0.5 * gap / timeouts[predecessors]
    return label_components(
        len(series),
        _match_fragments(predecessors[is_match], successors[is_match], cost[is_match], len(series)),
    )


def _estimate_end_velocity(
    points: np.ndarray, times: np.ndarray, series: Series, inward: int, scale: SceneScale
) -> np.ndarray:
    """At each track's start (`inward` 1) or end (-1), over enough points to outweigh jitter."""
    span = max(1, round(0.07 * scale.crossing_time / scale.time_step))
    end = series.offsets[:-1] if inward == 1 else series.offsets[1:] - 1
    other = end + inward * np.minimum(span, series.lengths - 1)
    return (points[other] - points[end]) / np.where(other == end, 1, times[other] - times[end])


def _match_fragments(
    predecessors: np.ndarray, successors: np.ndarray, cost: np.ndarray, track_count: int
) -> np.ndarray:
    """Choose at most one successor per fragment, by an assignment within each connected
    component.
    """
    components = label_components(
        2 * track_count, np.column_stack([predecessors, successors + track_count])
    )[predecessors]
    order = np.argsort(components, kind="stable")
    pairs = [np.empty((0, 2), int)]
    for members in np.split(order, np.flatnonzero(np.diff(components[order])) + 1):
        rows, row = np.unique(predecessors[members], return_inverse=True)
        columns, column = np.unique(successors[members], return_inverse=True)
        gain = np.zeros((len(rows), len(columns)))
        gain[row, column] = 3 - cost[members]
        chosen = np.column_stack(linear_sum_assignment(gain, maximize=True))
        chosen = chosen[gain[chosen[:, 0], chosen[:, 1]] > 0]
        pairs.append(np.column_stack([rows[chosen[:, 0]], columns[chosen[:, 1]]]))
    return np.concatenate(pairs)
