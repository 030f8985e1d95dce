"""Gives each road user its entry leg, exit leg and turn, or the crossing that it walked."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from clustering.analyses.routes.geometry.polylines import compute_angle_degrees, compute_lengths
from clustering.analyses.routes.junction.legs import (
    COMPASS_NAMES,
    Leg,
    classify_turns,
    compute_bearings,
    compute_gate_mismatch,
    find_junction_centre,
)
from clustering.analyses.routes.junction.track_ends import TrackEnds
from clustering.analyses.routes.preprocessing.vehicles import PEDESTRIAN, VEHICLE, Vehicles

UNKNOWN = -1
# A truncated track takes a leg if this fraction of those who pass its end the same way use it, and
# they are this many, or it is already heading out along that leg.
MIN_VOTE_FRACTION, MIN_VOTE_COUNT = 0.95, 20
DRAWN_LANES = 3.5
# The largest gate mismatch for a motor vehicle, and for a cycle.
MAX_VEHICLE_MISMATCH, MAX_CYCLE_MISMATCH = 1.3, 2.2
# A track end has taken a leg beyond this fraction of the way from the centre to its gates.
MIN_LEG_PROGRESS = 0.3
# A larger change of heading is a turn.
MIN_TURN_DEGREES = 40
# A junction has three legs or more, most vehicles run between them, some turn, and their paths are
# hardly longer than smoothed ones, as those of people in a room are.
MIN_ASSIGNED_FRACTION, MIN_TURNING_FRACTION, MAX_SINUOSITY = 0.5, 0.01, 1.06


@dataclass(frozen=True)
class Movements:
    """Arrays are per vehicle. `is_observed` says that both ends were seen at legs.

    `crossings` lists (pedestrian, leg, compass point walked towards, time).
    """

    legs: list[Leg]
    entry_legs: np.ndarray
    exit_legs: np.ndarray
    turns: np.ndarray
    is_observed: np.ndarray
    crossings: list[tuple[int, int, str, float]]
    is_junction: bool


def find_movements(
    vehicles: Vehicles,
    ends: TrackEnds,
    has_id_swap: np.ndarray,
    legs: Sequence[Leg],
    lane_width: float,
    north: float = 0,
    y_down: bool = False,
) -> Movements:
    is_driving = vehicles.is_moving & (vehicles.kinds != PEDESTRIAN) & ~has_id_swap
    observed_legs = np.full((len(vehicles), 2), UNKNOWN)
    turn_names = np.full(len(vehicles), "unknown", object)
    if not legs:
        return Movements(
            [],
            observed_legs[:, 0],
            observed_legs[:, 1],
            turn_names,
            np.zeros(len(vehicles), bool),
            [],
            False,
        )

    mismatches = np.stack([_score_leg_mismatch(ends, leg, lane_width) for leg in legs], axis=-1)
    is_drawn = np.array([leg.is_drawn for leg in legs])
    # Cycles keep to the side of the road, or to paths of their own.
    max_mismatch = np.where(vehicles.kinds == VEHICLE, MAX_VEHICLE_MISMATCH, MAX_CYCLE_MISMATCH)[
        :, None
    ]
    centre = find_junction_centre(legs)
    arms = np.array([(leg.position - centre) or 1 for leg in legs])
    # One that stops short of the middle is in line with the leg ahead, but has not taken it.
    is_past_centre = (((ends.positions[..., None] - centre) / arms).real > MIN_LEG_PROGRESS) | (
        len(legs) < 3
    )
    edge_mismatches = np.where(
        ends.at_edge[..., None] & is_past_centre | is_drawn, mismatches, np.inf
    )
    observed_legs = np.where(
        (edge_mismatches.min(axis=2) < max_mismatch) & is_driving[:, None],
        edge_mismatches.argmin(axis=2),
        UNKNOWN,
    )
    is_observed = observed_legs.min(axis=1) >= 0
    assigned_legs = observed_legs.copy()
    for vehicle, end in np.argwhere((observed_legs < 0) & is_driving[:, None]):
        assigned_legs[vehicle, end] = _infer_leg(
            ends, observed_legs, vehicle, end, legs, centre, mismatches[vehicle, end]
        )
    is_assigned = (assigned_legs[:, 0] >= 0) & (assigned_legs[:, 1] >= 0)
    turn_names[is_assigned] = classify_turns(legs, y_down)[tuple(assigned_legs[is_assigned].T)]

    is_complete = is_driving & (vehicles.kinds == VEHICLE) & ~vehicles.is_truncated.any(axis=1)
    bend = np.abs(compute_angle_degrees(-ends.outward[:, 0], ends.outward[:, 1]))
    is_junction = (
        len(legs) >= 3
        and is_assigned.any()
        and is_assigned[is_complete].sum() >= MIN_ASSIGNED_FRACTION * is_complete.sum()
        and np.median(
            vehicles.lengths[is_assigned] / compute_lengths(vehicles.paths[is_assigned, ::5])
        )
        < MAX_SINUOSITY
        and (bend[is_assigned] > MIN_TURN_DEGREES).sum() > MIN_TURNING_FRACTION * is_assigned.sum()
    )
    crossings = _find_crossings(
        vehicles, legs, centre, lane_width, compute_bearings(legs, north, y_down), y_down
    )
    return Movements(
        list(legs),
        assigned_legs[:, 0],
        assigned_legs[:, 1],
        turn_names,
        is_observed,
        crossings,
        bool(is_junction),
    )


def _score_leg_mismatch(ends: TrackEnds, leg: Leg, lane_width: float) -> np.ndarray:
    positions, outward = ends.positions.ravel(), ends.outward.ravel()
    if leg.is_drawn:
        # Nearer than any found leg, so that it wins wherever it reaches.
        relative_distances = np.abs(positions[:, None] - leg.gate_positions).min(axis=1) / (
            DRAWN_LANES * lane_width
        )
        return np.where(relative_distances < 1, relative_distances - 1, np.inf).reshape(
            ends.positions.shape
        )
    mismatches = compute_gate_mismatch(
        positions, outward, leg.gate_positions, leg.gate_directions, lane_width
    )
    mismatches += (
        0.01 * np.abs(positions[:, None] - leg.gate_positions) / lane_width
    )  # Of two that fit, the nearer.
    return mismatches.min(axis=1).reshape(ends.positions.shape)


def _infer_leg(
    ends: TrackEnds,
    observed_legs: np.ndarray,
    vehicle: int,
    end: int,
    legs: Sequence[Leg],
    centre: complex,
    mismatches: np.ndarray,
) -> int:
    """Return the leg that a truncated track was bound for or came from, or `UNKNOWN`."""
    neighbours = np.unique(ends.neighbours[vehicle, end])
    neighbours = neighbours[(neighbours >= 0) & (observed_legs[neighbours, end] >= 0)]
    same_movement = neighbours[
        observed_legs[neighbours, 1 - end] == observed_legs[vehicle, 1 - end]
    ]
    votes = np.bincount(
        observed_legs[same_movement if len(same_movement) >= MIN_VOTE_COUNT else neighbours, end],
        minlength=1,
    )
    best = int(votes.argmax() if votes.any() else mismatches.argmin())
    leg = legs[best]
    progress = ((ends.positions[vehicle, end] - centre) / ((leg.position - centre) or 1)).real
    is_heading_out = (
        progress > 0.15
        and abs(compute_angle_degrees(ends.outward[vehicle, end], leg.outward)) < MIN_TURN_DEGREES
    )
    if votes.any():
        is_clear = votes[best] >= MIN_VOTE_FRACTION * votes.sum() and votes[best] >= MIN_VOTE_COUNT
        is_clear |= (
            is_heading_out
            and votes[best] > (0.5 if progress > 0.6 else MIN_VOTE_FRACTION) * votes.sum()
        )
    else:
        is_clear = is_heading_out and mismatches[best] < MAX_VEHICLE_MISMATCH
    return best if is_clear else UNKNOWN


def _find_crossings(
    vehicles: Vehicles,
    legs: Sequence[Leg],
    centre: complex,
    lane_width: float,
    angles: np.ndarray,
    y_down: bool,
) -> list[tuple[int, int, str, float]]:
    """A pedestrian crosses a leg by walking from one side of its middle line to the other."""
    pedestrians = np.flatnonzero(vehicles.is_moving & (vehicles.kinds == PEDESTRIAN))
    crossings = []
    for leg_index, leg in enumerate(legs):
        across = (leg.gate_positions * np.conj(leg.outward)).imag
        middle = complex((centre * np.conj(leg.outward)).real, (across.min() + across.max()) / 2)
        local = vehicles.paths[pedestrians] * np.conj(leg.outward) - middle
        for pedestrian, path in zip(pedestrians, local):
            off_centre = np.flatnonzero(np.abs(path.imag) > lane_width / 2)
            for index in np.flatnonzero(np.diff(np.sign(path.imag[off_centre]))):
                before, after = off_centre[index : index + 2]
                if path[before].real + path[after].real > 2 * lane_width:
                    leftward = (path[after].imag > 0) != y_down
                    towards = COMPASS_NAMES[
                        round((angles[leg_index] + (-90 if leftward else 90)) / 45) % 8
                    ]
                    crossings.append(
                        (int(pedestrian), leg_index, towards, vehicles.times[pedestrian, before])
                    )
    return sorted(crossings, key=lambda crossing: (crossing[0], crossing[3]))
