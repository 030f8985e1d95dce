"""The checks for anomalous driving. Each compares the road users of one kind.

Paths have `STATION_COUNT` evenly spaced points, called stations. Lengths are in lane widths and
times in scene crossings, so that the thresholds hold in any unit.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numba import njit
from scipy.ndimage import maximum_filter1d, uniform_filter1d
from scipy.spatial import KDTree

from clustering.analyses.routes.geometry.flow_grid import FlowGrid
from clustering.analyses.routes.geometry.polylines import (
    compute_headings,
    find_heaviest_runs,
    project_onto_lines,
    to_xy,
)
from clustering.analyses.routes.preprocessing.scene_scale import SceneScale

# A score of 1 needs this many times the 90th percentile over the tracks.
NOISE_FACTOR = 3.0
# Wrong way: this many go the other way, and next to none this way, for this many lanes' length.
MIN_OPPOSING_FLOW, MAX_SAME_WAY_FRACTION, WRONG_WAY_LANES = 3.5, 0.04, 5.0
# Off every route: no other track is near for this many lane widths.
OFF_ROUTE_LANES = 3.0
# A swerve goes this many lanes out and back; a lane change does not come back.
SWERVE_LANES = 0.7
SWERVE_SPANS = (4, 7, 11)
WIGGLE_LANES = 1.0
# A stop: under this fraction of the free speed for this many crossing times, where this many pass.
SLOW_SPEED_FRACTION, STOP_CROSSINGS, MIN_PASSING_FLOW = 0.25, 0.6, 8
FAST_FACTOR = 1.7
MIN_PEER_COUNT = 8
# A path that turns this far both left and right has the full swerve score.
SWERVE_TURN_DEGREES = 30
SIMILAR_PATH_COUNT = 6
# Where the others have left the view, a path must be alone for this many times as long.
EDGE_LENGTH_FACTOR = 2.5
# The Gaussian width of each check's flow grid, in lane widths.
WRONG_WAY_BLUR, OFF_ROUTE_BLUR, STOP_BLUR, SPEED_BLUR = 0.27, 0.7, 1.8, 1.0


@dataclass(frozen=True)
class CheckResult:
    """Per road user: a score that is 1 at the default threshold, the quantity that the reason
    states, and the stations between which it happened.
    """

    scores: np.ndarray
    magnitudes: np.ndarray
    first_stations: np.ndarray
    last_stations: np.ndarray


@dataclass(frozen=True)
class PeerGroup:
    """The moving road users of one kind."""

    paths: np.ndarray
    headings: np.ndarray
    steps: np.ndarray
    times: np.ndarray
    scale: SceneScale

    def create_flow_grid(self, blur_lanes: float) -> FlowGrid:
        return FlowGrid(self.paths, self.headings, self.steps, blur_lanes * self.scale.lane_width)


def compute_threshold(values: np.ndarray, minimum: float) -> float:
    noise_level = np.quantile(values, 0.9) if len(values) >= 2 * MIN_PEER_COUNT else 0
    return max(minimum, NOISE_FACTOR * float(noise_level))


def check_wrong_way(traffic: PeerGroup) -> CheckResult:
    flow = traffic.create_flow_grid(
        WRONG_WAY_BLUR * traffic.scale.narrow_lane_width / traffic.scale.lane_width
    )
    grid = flow.accumulate()
    same_way_flow, opposing_flow = (
        np.maximum(flow.sample_along(grid) - 1, 0),
        flow.sample_along(grid, reverse=True),
    )
    is_against = (opposing_flow > MIN_OPPOSING_FLOW) & (
        same_way_flow < 0.3 + MAX_SAME_WAY_FRACTION * opposing_flow
    )
    # A short break, as on crossing the middle of a junction, does not end the run.
    bridged = maximum_filter1d(is_against, 5, axis=1)
    length, first, last = find_heaviest_runs(bridged, is_against * traffic.steps)
    return CheckResult(length / (WRONG_WAY_LANES * traffic.scale.lane_width), length, first, last)


def check_off_route(traffic: PeerGroup) -> CheckResult:
    flow = traffic.create_flow_grid(OFF_ROUTE_BLUR)
    # In heavy traffic, two that stray alike do not make a route.
    min_flow = min(0.25 + 0.002 * len(traffic.paths), 1.5)
    is_alone = flow.sample_any_direction(flow.accumulate()) - 1 < min_flow
    length, first, last = find_heaviest_runs(
        is_alone & (len(is_alone) >= MIN_PEER_COUNT), traffic.steps
    )
    # Where all the others have left the picture, there is no route to be off.
    at_edge = (first == 0) | (last == is_alone.shape[1] - 1)
    score = length / np.where(at_edge, EDGE_LENGTH_FACTOR, 1)
    score /= compute_threshold(score, OFF_ROUTE_LANES * traffic.scale.lane_width)
    return CheckResult(score, length, first, last)


def check_swerve(traffic: PeerGroup) -> CheckResult:
    """Score lateral deviation out and back, as the minimum over the most similar paths."""
    paths = traffic.paths
    course = np.conj(compute_headings(paths, 10))
    excursions = np.full(paths.shape, np.inf)
    for others in find_similar_paths(paths, SIMILAR_PATH_COUNT).T:
        offsets = (paths - project_onto_lines(paths, paths[others])[0]) * course
        path_excursions = maximum_filter1d(_measure_excursions(offsets.imag), 7, axis=1)
        is_similar = np.median(np.abs(offsets), axis=1) < traffic.scale.lane_width
        excursions[is_similar] = np.minimum(excursions, path_excursions)[is_similar]
    excursions[np.isinf(excursions)] = 0
    # A smooth path that merely differs from the others does not bend both ways.
    turns = np.angle(traffic.headings[:, 1:] * np.conj(traffic.headings[:, :-1]))
    left, right = (uniform_filter1d(np.maximum(sign * turns, 0), 25, axis=1) for sign in (1, -1))
    excursions[:, 1:] *= np.minimum(
        1, 25 * np.minimum(left, right) / np.radians(SWERVE_TURN_DEGREES)
    )
    peak_excursions, peak_stations = excursions.max(axis=1), excursions.argmax(axis=1)
    _, first, last = find_heaviest_runs(
        maximum_filter1d(excursions > peak_excursions[:, None] / 2, 11, axis=1), excursions
    )
    threshold = compute_threshold(peak_excursions, SWERVE_LANES * traffic.scale.wide_lane_width)
    return CheckResult(
        peak_excursions / threshold,
        peak_excursions,
        np.minimum(first, peak_stations),
        np.maximum(last, peak_stations),
    )


def find_similar_paths(paths: np.ndarray, count: int) -> np.ndarray:
    """Return, for each path, the indices of up to `count` others that run closest to it."""
    shapes = to_xy(paths[:, 4::17]).reshape(len(paths), -1)
    ranks = list(range(2, min(count + 1, len(paths)) + 1))
    return KDTree(shapes).query(shapes, ranks)[1] if ranks else np.empty((len(paths), 0), int)


def _measure_excursions(lateral_offsets: np.ndarray) -> np.ndarray:
    excursions = np.zeros(lateral_offsets.shape)
    for span in SWERVE_SPANS:
        middle = lateral_offsets[:, span:-span]
        out, back = (
            middle - lateral_offsets[:, : -2 * span],
            middle - lateral_offsets[:, 2 * span :],
        )
        smaller_side = np.where(out * back > 0, np.minimum(np.abs(out), np.abs(back)), 0)
        excursions[:, span:-span] = np.maximum(excursions[:, span:-span], smaller_side)
    return excursions


def check_stops(traffic: PeerGroup) -> CheckResult:
    """Score standing or crawling where others do not. The members of a queue are not flagged."""
    scale, flow = traffic.scale, traffic.create_flow_grid(STOP_BLUR)
    durations = np.gradient(traffic.times, axis=1)
    slow = traffic.steps < SLOW_SPEED_FRACTION * _estimate_free_speed(traffic) * durations
    # Each slow station is dilated, so that one who stops weighs as much as one who passes.
    is_stopping = maximum_filter1d(slow, 21, axis=1)
    passing_flow, stopping_flow = (
        flow.sample_along(flow.accumulate(weights)) - 1 for weights in (1.0, is_stopping)
    )
    is_anomalous = (
        slow & (passing_flow >= MIN_PASSING_FLOW) & (stopping_flow < 0.15 + 0.01 * passing_flow)
    )
    time, first, last = find_heaviest_runs(is_anomalous, durations)
    # One that is first or last seen standing has come from a parking place, or gone to one.
    score = np.where((first < 3) | (last >= is_anomalous.shape[1] - 3), 0, time)
    return CheckResult(score / (STOP_CROSSINGS * scale.crossing_time), time, first, last)


def check_speed(traffic: PeerGroup, window_stations: int = 16) -> CheckResult:
    """Score speed above both the local free speed and that of the scene's fast drivers."""
    durations = uniform_filter1d(np.gradient(traffic.times, axis=1), window_stations, axis=1)
    speeds = traffic.steps / durations
    top_speeds, scene_limit = np.sort(speeds.max(axis=1)), np.inf
    if len(top_speeds) >= MIN_PEER_COUNT:
        scene_limit = max(
            1.5 * top_speeds[len(top_speeds) * 3 // 4], 1.3 * top_speeds[-3 - len(top_speeds) // 40]
        )
    factor = speeds / _estimate_free_speed(traffic)
    excess = np.minimum(factor / FAST_FACTOR, speeds / scene_limit)
    excess[traffic.steps[:, 0] * speeds.shape[1] < traffic.scale.size / 4] = 0  # Too short to time.
    rows, peak_stations = np.arange(len(speeds)), excess.argmax(axis=1)
    _, first, last = find_heaviest_runs(excess >= 0.9 * excess[rows, peak_stations, None], excess)
    # Raised to a power, so that ordinary drivers, who come near these limits, score low.
    return CheckResult(excess[rows, peak_stations] ** 4, factor[rows, peak_stations], first, last)


def _estimate_free_speed(traffic: PeerGroup) -> np.ndarray:
    """Return the speed-weighted mean of the passing speeds at each station."""
    speeds = traffic.steps / np.gradient(traffic.times, axis=1)
    speeds = np.minimum(speeds / traffic.scale.free_speed, 3)
    flow = traffic.create_flow_grid(SPEED_BLUR)
    total, weight = (flow.sample_along(flow.accumulate(weights)) for weights in (speeds**2, speeds))
    return traffic.scale.free_speed * np.where(weight > 0, total / np.maximum(weight, 1e-12), 1)


@njit(nogil=True, cache=True)
def measure_wiggles(points: Any, offsets: Any, min_step: float, window: float) -> Any:
    """Return each track's largest excess path length over a `window` of progress, and its rows.

    The excess is over two straight segments, so that a tight turn has almost none.
    """
    excess_lengths, point_ranges = (
        np.zeros(len(offsets) - 1),
        np.zeros((len(offsets) - 1, 2), np.int64),
    )
    kept, distances = np.empty(len(points), np.int64), np.empty(len(points))
    for track in range(len(excess_lengths)):
        kept[0], distances[0], count = offsets[track], 0.0, 1
        point_ranges[track] = offsets[track]
        for index in range(offsets[track], offsets[track + 1]):
            step = abs(points[index] - points[kept[count - 1]])
            if step > min_step:
                kept[count], distances[count] = index, distances[count - 1] + step
                count += 1
        for start in range(count - 1):
            end, first = start + 1, points[kept[start]]
            while end < min(count - 1, start + 400) and abs(points[kept[end]] - first) < window:
                end += 1
            two_segment_length = 0.0
            for middle in range(start, end):
                corner = points[kept[middle]]
                two_segment_length = max(
                    two_segment_length, abs(corner - first) + abs(points[kept[end]] - corner)
                )
            if distances[end] - distances[start] - two_segment_length > excess_lengths[track]:
                excess_lengths[track] = distances[end] - distances[start] - two_segment_length
                point_ranges[track, 0], point_ranges[track, 1] = kept[start], kept[end]
    return excess_lengths, point_ranges
