"""Runs every check on every track, and holds the text of each check's reason."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from operator import methodcaller
from typing import ClassVar

import numpy as np

from clustering.analyses.routes.anomalies import checks
from clustering.analyses.routes.geometry.polylines import compute_headings, to_complex
from clustering.analyses.routes.preprocessing.jumps import Jumps
from clustering.analyses.routes.preprocessing.scene_scale import SceneScale
from clustering.analyses.routes.preprocessing.vehicles import PEDESTRIAN, STATION_COUNT, Vehicles
from clustering.core.parallel import map_in_threads
from clustering.core.tracks import Tracks

DRIVING_CATEGORY, TRACKER_CATEGORY = "odd driving", "tracker fault"
# Check name -> its category, and the template of its reason.
REASONS = {
    "wrong way": (DRIVING_CATEGORY, "against the flow of {route} for {length}"),
    "off route": (DRIVING_CATEGORY, "off every route for {length}"),
    "swerve": (DRIVING_CATEGORY, "swerves {length} off its line and back"),
    "stop": (DRIVING_CATEGORY, "stands or crawls for {time} where others do not"),
    "speed": (DRIVING_CATEGORY, "{factor} times the usual speed for the place"),
    "wiggle": (DRIVING_CATEGORY, "wiggles, with {length} of needless movement"),
    "jump": (TRACKER_CATEGORY, "position jumps by {length}"),
    "reversal": (
        TRACKER_CATEGORY,
        "reverses at once at {speed}; the id has passed to another vehicle",
    ),
    "ghost": (TRACKER_CATEGORY, "a false detection that never moves, seen for {time}"),
}
CHECK_NAMES = list(REASONS)
_PATH_CHECKS = {
    "wrong way": checks.check_wrong_way,
    "off route": checks.check_off_route,
    "swerve": checks.check_swerve,
    "stop": checks.check_stops,
    "speed": checks.check_speed,
}
# People walk both ways, stop and wander.
_NOT_FOR_PEDESTRIANS = ("wrong way", "off route", "swerve", "stop", "wiggle")
# A stationary track that lasts this many crossing times is parked, not a false detection.
PARKED_CROSSINGS = 2.5
FALSE_DETECTION_SCORE = 1.5
# A driver is judged among this many at most, who passed at about the same time. A week's flags then
# mean what a morning's do, and take memory for no more than a morning's.
MAX_PEER_COUNT = 5_000


@dataclass(frozen=True)
class AnomalyScores:
    """(checks, tracks) arrays. `time_ranges` adds an axis for each anomaly's start and end."""

    cache_name: ClassVar[str] = "anomaly_scores"
    scores: np.ndarray
    magnitudes: np.ndarray
    time_ranges: np.ndarray


def find_false_detections(vehicles: Vehicles, scale: SceneScale) -> np.ndarray:
    """Mark brief stationary vehicles. One that the recording truncates may have stood for hours."""
    is_brief = vehicles.durations < PARKED_CROSSINGS * scale.crossing_time
    return (
        ~vehicles.is_moving
        & is_brief
        & ~vehicles.is_truncated.any(axis=1)
        & (vehicles.kinds != PEDESTRIAN)
    )


def score_anomalies(
    tracks: Tracks,
    vehicles: Vehicles,
    jumps: Jumps,
    scale: SceneScale,
    report_progress: Callable[[float], None],
) -> AnomalyScores:
    series, times, vehicle_by_track = tracks.series, tracks.times, vehicles.vehicle_by_track
    shape = (len(CHECK_NAMES), len(series))
    anomalies = AnomalyScores(np.zeros(shape), np.zeros(shape), np.zeros((*shape, 2)))
    track_spans = np.column_stack(series.get_end_values(times))
    kinds = vehicles.kinds[vehicle_by_track]

    def store_scores(
        name: str, track_indices: np.ndarray, score: object, magnitude: object, time_range: object
    ) -> None:
        row = CHECK_NAMES.index(name)
        anomalies.scores[row, track_indices], anomalies.magnitudes[row, track_indices] = (
            score,
            magnitude,
        )
        anomalies.time_ranges[row, track_indices] = time_range

    kept = ~jumps.is_spike
    offsets = np.r_[0, np.bincount(series.item_indices[kept]).cumsum()]
    min_step = max(8 * scale.jitter, 0.12 * scale.lane_width)
    points = to_complex(series.values[kept])
    excess_lengths, point_ranges = checks.measure_wiggles(
        points, offsets, min_step, 2 * scale.lane_width
    )

    groups = list(_iter_peer_groups(vehicles))
    for group_index, members in enumerate(groups):
        report_progress(group_index / len(groups))
        traffic = _create_peer_group(vehicles, members, scale)
        track_indices = vehicles.get_track_indices(members)
        rows = np.searchsorted(members, vehicle_by_track[track_indices])
        findings = map_in_threads(methodcaller("__call__", traffic), list(_PATH_CHECKS.values()))
        for name, finding in zip(_PATH_CHECKS, findings):
            time_range = traffic.times[
                rows[:, None], np.c_[finding.first_stations, finding.last_stations][rows]
            ]
            # Of a vehicle's fragments, only those that overlap the anomaly are flagged.
            overlaps = (time_range[:, 0] <= track_spans[track_indices, 1]) & (
                time_range[:, 1] >= track_spans[track_indices, 0]
            )
            store_scores(
                name,
                track_indices,
                finding.scores[rows] * overlaps,
                finding.magnitudes[rows],
                time_range,
            )
        threshold = checks.compute_threshold(
            excess_lengths[track_indices], checks.WIGGLE_LANES * scale.lane_width
        )
        store_scores(
            "wiggle",
            track_indices,
            excess_lengths[track_indices] / threshold,
            excess_lengths[track_indices],
            times[kept][point_ranges[track_indices]],
        )

    last = series.offsets[1:] - 1
    jump_ranges = times[
        np.clip(jumps.row_indices[:, None] + [-1, 3], series.offsets[:-1, None], last[:, None])
    ]
    for name, track_indices in (("jump", ~jumps.is_reversal), ("reversal", jumps.is_reversal)):
        store_scores(
            name,
            track_indices,
            jumps.scores[track_indices],
            jumps.sizes[track_indices],
            jump_ranges[track_indices],
        )
    is_false_detection = find_false_detections(vehicles, scale)[vehicle_by_track]
    store_scores(
        "ghost",
        is_false_detection,
        FALSE_DETECTION_SCORE,
        np.ptp(track_spans[is_false_detection], axis=1),
        track_spans[is_false_detection],
    )

    anomalies.scores[
        np.ix_([CHECK_NAMES.index(name) for name in _NOT_FOR_PEDESTRIANS], kinds == PEDESTRIAN)
    ] = 0
    # A jump that stays in the path would also score as a swerve, or as speed.
    has_lasting_jump = (jumps.scores > 1) & ~np.logical_or.reduceat(
        jumps.is_spike, series.offsets[:-1]
    )
    for name in _PATH_CHECKS.keys() | {"wiggle"}:
        row = anomalies.scores[CHECK_NAMES.index(name)]
        row[has_lasting_jump] = np.minimum(row, 0.99 * jumps.scores)[has_lasting_jump]
    return anomalies


def _iter_peer_groups(vehicles: Vehicles) -> Iterator[np.ndarray]:
    """Yield the moving road users of each kind, in time ranges of up to `MAX_PEER_COUNT`."""
    for kind in np.unique(vehicles.kinds[vehicles.is_moving]):
        members = np.flatnonzero(vehicles.is_moving & (vehicles.kinds == kind))
        # Where all start at time 0, the files may be sorted by route.
        members = np.random.default_rng(0).permutation(members)
        members = members[np.argsort(vehicles.times[members, 0], kind="stable")]
        yield from map(np.sort, np.array_split(members, -(-len(members) // MAX_PEER_COUNT)))


def _create_peer_group(
    vehicles: Vehicles, members: np.ndarray, scale: SceneScale
) -> checks.PeerGroup:
    # Time must pass from station to station, however coarse the clock.
    times = vehicles.times[members] + np.arange(STATION_COUNT) * 1e-5 * scale.time_step
    paths = vehicles.paths[members]
    return checks.PeerGroup(
        paths, compute_headings(paths), vehicles.station_spacings[members], times, scale
    )
