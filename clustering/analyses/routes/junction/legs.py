"""Finds a junction's legs from where, and in which direction, vehicles enter and leave the view."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import count
from typing import Any

import numpy as np
from scipy.optimize import linear_sum_assignment

from clustering.analyses.routes.geometry.polylines import compute_angle_degrees, normalise_vectors
from clustering.methods.assignment import label_components

# Two ends belong to one leg if they lie side by side within this many lanes and point the same
# way, even if one lies this many lanes further out, as on an unevenly cropped arm.
MAX_LATERAL_LANES, MAX_LONGITUDINAL_LANES, PARALLEL_DEGREES = 2.2, 13.0, 22
# Or if they are this close, and point roughly the same way.
CLOSE_LANES, ROUGH_DEGREES = 2.0, 65
# The two carriageways of a divided road: at most this far apart, and this far from parallel.
DIVIDED_LANES, DIVIDED_DEGREES = 14.0, 40
# However many ends there are, this many make a leg: 0.05% of the vehicles, and at least six.
QUIET_LEG_END_COUNT, QUIET_LEG_FRACTION = 6, 0.00025
# A group of gates is an entry, or an exit, if all but this fraction of its traffic goes one way.
ONE_WAY_FRACTION = 0.1
# Two ends share a gate if the cosine between their directions exceeds this.
GATE_COSINE = 0.7
# The largest change of heading that is "through", and the largest error of a cardinal name.
MAX_THROUGH_DEGREES, MAX_CARDINAL_DEGREES = 50, 50
# Beyond this change of heading, two legs are parallel.
PARALLEL_LEG_DEGREES = 160
COMPASS_NAMES = ("N", "NE", "E", "SE", "S", "SW", "W", "NW")


@dataclass(frozen=True)
class Leg:
    """Each gate is the (x, y, direction in degrees) at which traffic crosses the leg's end.

    A leg that the user drew takes every track that ends near it.
    """

    name: str
    gates: list[list[float]]
    is_ignored: bool = False
    is_drawn: bool = False

    @property
    def gate_positions(self) -> np.ndarray:
        return np.array([complex(x, y) for x, y, _ in self.gates])

    @property
    def gate_directions(self) -> np.ndarray:
        return np.exp(1j * np.radians([degrees for _, _, degrees in self.gates]))

    @property
    def position(self) -> complex:
        return complex(self.gate_positions.mean())

    @property
    def outward(self) -> complex:
        return complex(normalise_vectors(self.gate_directions.sum()) or self.gate_directions[0])


def serialise_legs(legs: Sequence[Leg]) -> list[dict[str, Any]]:
    """Return the legs as site.json and edits.json hold them."""
    return [
        {"name": leg.name, "gates": leg.gates, "ignored": leg.is_ignored, "drew": leg.is_drawn}
        for leg in legs
    ]


def deserialise_legs(saved: Sequence[Mapping[str, Any]]) -> list[Leg]:
    """Raises ValueError, TypeError or KeyError for anything but the output of `serialise_legs`."""
    legs = []
    for fields in saved:
        gates = np.array(fields["gates"], float)
        if gates.shape[1:] != (3,) or len(gates) == 0 or not np.isfinite(gates).all():
            raise ValueError("a leg needs gates")
        flags = bool(fields["ignored"]), bool(fields["drew"])
        legs.append(Leg(str(fields["name"]), gates.tolist(), *flags))
    return legs


def create_gates(positions: np.ndarray, outward: np.ndarray) -> list[list[float]]:
    return np.column_stack([positions.real, positions.imag, np.degrees(np.angle(outward))]).tolist()


def compute_gate_mismatch(
    positions: np.ndarray,
    outward: np.ndarray,
    gates: np.ndarray,
    gate_directions: np.ndarray,
    lane_width: float,
    max_longitudinal_lanes: float = MAX_LONGITUDINAL_LANES,
) -> np.ndarray:
    """Return (ends, gates) scores that are below 1 where the two belong to one leg."""
    turn = np.abs(compute_angle_degrees(outward[:, None], gate_directions))
    offsets = (positions[:, None] - gates) / lane_width
    local = offsets * np.conj(normalise_vectors(outward[:, None] + gate_directions))
    in_line = np.maximum(
        np.abs(local.imag) / MAX_LATERAL_LANES, np.abs(local.real) / max_longitudinal_lanes
    )
    close = np.maximum(np.abs(offsets) / CLOSE_LANES, turn / ROUGH_DEGREES)
    return np.minimum(close, np.maximum(in_line, turn / PARALLEL_DEGREES))


def find_legs(
    positions: np.ndarray, outward: np.ndarray, is_exit: np.ndarray, lane_width: float
) -> list[Leg]:
    """Return unnamed legs, from the track ends at the edge of the view."""
    gate_by_end = _group_into_gates(positions, outward, lane_width)
    sizes = np.bincount(gate_by_end)
    gates = _sum_by_group(gate_by_end, positions) / sizes
    gate_directions = normalise_vectors(_sum_by_group(gate_by_end, outward))
    is_compatible = (
        compute_gate_mismatch(gates, gate_directions, gates, gate_directions, lane_width) < 1
    )
    # In heavy traffic a few strays must not bridge two legs, or make one.
    min_end_count = max(2, round(len(positions) / 500))
    busy_gates = np.flatnonzero(sizes >= min_end_count / 2)
    leg_by_gate = np.full(len(gates), -1)
    leg_by_gate[busy_gates] = label_components(
        len(busy_gates), np.argwhere(is_compatible[np.ix_(busy_gates, busy_gates)])
    )
    # But a gateway that is well away from every leg is one, however busy the road.
    quiet_end_count = max(QUIET_LEG_END_COUNT, QUIET_LEG_FRACTION * len(positions))
    isolated_gates = np.flatnonzero(
        (sizes >= quiet_end_count / 2) & ~is_compatible[:, busy_gates].any(axis=1)
    )
    isolated_labels = label_components(
        len(isolated_gates), np.argwhere(is_compatible[np.ix_(isolated_gates, isolated_gates)])
    )
    leg_by_gate[isolated_gates] = leg_by_gate.max(initial=-1) + 1 + isolated_labels
    groups = [np.flatnonzero(leg_by_gate == leg) for leg in range(leg_by_gate.max(initial=-1) + 1)]

    def create_leg(members: np.ndarray) -> Leg:
        return Leg("", create_gates(gates[members], gate_directions[members]))

    exits = np.bincount(gate_by_end, is_exit)
    exit_fractions = np.array([exits[members].sum() / sizes[members].sum() for members in groups])
    entry_groups, exit_groups = (
        np.flatnonzero(exit_fractions < ONE_WAY_FRACTION),
        np.flatnonzero(exit_fractions > 1 - ONE_WAY_FRACTION),
    )
    cost = np.array(
        [
            [
                _score_carriageway_pair(create_leg(groups[a]), create_leg(groups[b]), lane_width)
                for b in exit_groups
            ]
            for a in entry_groups
        ]
    )
    for row, column in zip(
        *linear_sum_assignment(cost.reshape(len(entry_groups), len(exit_groups)))
    ):
        if cost[row, column] < 2:
            groups[entry_groups[row]] = np.r_[
                groups[entry_groups[row]], groups[exit_groups[column]]
            ]
            groups[exit_groups[column]] = np.empty(0, int)

    def has_enough_traffic(members: np.ndarray) -> bool:
        """Two tracks that start or end late in a quiet lane are not a one-way street."""
        one_way = exits[members].sum() in (0, sizes[members].sum())
        return sizes[members].sum() >= max(
            min(min_end_count, quiet_end_count), 3 * (one_way and len(positions) > 60)
        )

    return [create_leg(members) for members in groups if has_enough_traffic(members)]


def _group_into_gates(positions: np.ndarray, outward: np.ndarray, lane_width: float) -> np.ndarray:
    """Groups ends within a lane of each other that point the same way, outermost first."""
    gate_by_end = np.full(len(positions), -1)
    gate_count = 0
    for seed in np.argsort(-np.abs(positions - positions.mean())) if len(positions) else ():
        if gate_by_end[seed] < 0:
            is_aligned = (outward * np.conj(outward[seed])).real > GATE_COSINE
            gate_by_end[
                (gate_by_end < 0) & is_aligned & (np.abs(positions - positions[seed]) < lane_width)
            ] = gate_count
            gate_by_end[seed] = gate_count
            gate_count += 1
    return gate_by_end


def _sum_by_group(groups: np.ndarray, values: np.ndarray) -> np.ndarray:
    return np.bincount(groups, values.real) + 1j * np.bincount(groups, values.imag)


def _score_carriageway_pair(entry_leg: Leg, exit_leg: Leg, lane_width: float) -> float:
    """Return a cost that is below 2 where the two could be one road's carriageways."""
    turn = abs(compute_angle_degrees(entry_leg.outward, exit_leg.outward)) / DIVIDED_DEGREES
    local = (entry_leg.position - exit_leg.position) * np.conj(entry_leg.outward) / lane_width
    lateral = abs(local.imag) / DIVIDED_LANES
    return float(turn + lateral) if max(turn, lateral, abs(local.real) / 20) < 1 else 100.0


def compute_bearings(legs: Sequence[Leg], north: float, y_down: bool) -> np.ndarray:
    """Degrees clockwise from north; `north` is itself clockwise from the top of the scene."""
    outward = np.array([leg.outward for leg in legs], complex)
    return (90 - np.degrees(np.angle(np.conj(outward) if y_down else outward)) - north) % 360


def assign_compass_names(angles: np.ndarray, point_count: int) -> list[str]:
    """A different one of 4 or 8 compass points for each bearing, as far as they go round."""
    names = COMPASS_NAMES[:: len(COMPASS_NAMES) // point_count]
    errors = (angles[:, None] - np.arange(point_count) * 360 / point_count + 180) % 360 - 180
    chosen = np.abs(errors).argmin(axis=1)
    if len(angles) <= point_count:
        chosen = linear_sum_assignment(errors**2)[1]
    return [names[index] for index in chosen]


def name_legs(legs: Sequence[Leg], north: float, y_down: bool) -> list[Leg]:
    """Return `legs` clockwise from north. One that the user has not named takes its
    compass name.
    """
    angles = compute_bearings(legs, north, y_down)
    order = np.argsort((angles + 45) % 360, kind="stable")
    compass_names = assign_compass_names(angles, 4)
    errors = np.abs(
        (angles - [45 * COMPASS_NAMES.index(compass_name) for compass_name in compass_names] + 180)
        % 360
        - 180
    )
    if len(legs) > 4 or (errors > MAX_CARDINAL_DEGREES).any():
        compass_names = [COMPASS_NAMES[round(angle / 45) % 8] for angle in angles]
    names = [leg.name for leg in legs]
    # The wider road takes the plain name, and a driveway beside it the numbered one.
    for index in sorted(order, key=lambda index: -len(legs[index].gates)):
        numbered = (f"{compass_names[index]}{number if number > 1 else ''}" for number in count(1))
        names[index] = names[index] or next(name for name in numbered if name not in names)
    return [replace(legs[index], name=names[index]) for index in order]


def extend_legs(
    user_legs: Sequence[Leg], detected_legs: Sequence[Leg], lane_width: float
) -> list[Leg]:
    """Return the user's legs, with what these tracks add: gates further in or out, and
    other legs.
    """
    legs = list(user_legs)
    for detected in detected_legs:
        positions, outward = detected.gate_positions, detected.gate_directions
        near_mismatch = np.array(
            [
                compute_gate_mismatch(
                    positions, outward, leg.gate_positions, leg.gate_directions, lane_width
                ).min(axis=1)
                for leg in user_legs
            ]
        )
        axis_mismatch = [
            compute_gate_mismatch(
                positions, outward, leg.gate_positions, leg.gate_directions, lane_width, np.inf
            ).min(axis=1)
            for leg in user_legs
        ]
        if np.min(axis_mismatch) >= 1:
            legs.append(detected)
            continue
        for gate in np.flatnonzero(near_mismatch.min(axis=0) >= 1):
            gate_mismatch = np.array(axis_mismatch)[:, gate]
            index = int(
                gate_mismatch.argmin()
                if gate_mismatch.min() < 1
                else np.min(axis_mismatch, axis=1).argmin()
            )
            legs[index] = replace(legs[index], gates=[*legs[index].gates, detected.gates[gate]])
    return legs


def find_junction_centre(legs: Sequence[Leg]) -> complex:
    """The point with the least total distance to the legs' axes, which a driveway hardly moves."""
    normals = np.array([1j * leg.outward for leg in legs])
    positions = np.array([leg.position for leg in legs])
    mean_position = positions.mean()
    rows = np.column_stack([normals.real, normals.imag])
    axis_offsets, weights = (
        ((positions - mean_position) * np.conj(normals)).real,
        np.ones(len(legs)),
    )
    for _ in range(20):
        shift = np.linalg.lstsq(rows * weights[:, None], axis_offsets * weights, rcond=0.05)[0]
        weights = (
            np.abs(rows @ shift - axis_offsets)
            + 0.02 * np.abs(positions - mean_position).max()
            + 1e-30
        ) ** -0.5
    return complex(mean_position + complex(*shift))


def classify_turns(legs: Sequence[Leg], y_down: bool) -> np.ndarray:
    """Return (entry, exit) -> left, through, right or U. An entry has at most one through exit."""
    outward = np.array([leg.outward for leg in legs], complex)
    change = compute_angle_degrees(-outward[:, None], outward) * (-1 if y_down else 1)
    positions = np.array([leg.position for leg in legs], complex)
    # Between legs that point the same way, the side on which the exit lies decides.
    side = ((positions - positions[:, None]) * np.conj(-outward[:, None])).imag * (
        -1 if y_down else 1
    )
    table = np.where(
        np.where(np.abs(change) > PARALLEL_LEG_DEGREES, side, change) > 0, "left", "right"
    ).astype(object)
    for entry, angles in enumerate(np.abs(change)):
        straightest = (angles + 20 * np.abs(side[entry]) / (np.abs(side).max() or 1)).argmin()
        if angles[straightest] < MAX_THROUGH_DEGREES:
            table[entry, straightest] = "through"
    np.fill_diagonal(table, "U")
    return table
