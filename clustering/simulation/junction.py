"""Traffic at a simulated signal: lanes, queues, odd drivers, and a tracker's faults."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from clustering.simulation.roads import (
    FARM_GATE,
    LAYOUTS,
    STOP_LINE_M,
    Arm,
    DrivingPath,
    build_crossing_path,
    build_pedestrian_path,
)

STEP_S = 0.5
CYCLE_S, GREEN_S = 60.0, 26.0
QUEUE_SPACING_M = 7.0
START = "2026-05-12 07:00"
ANOMALY_KINDS = ("wrong way", "swerve", "off route", "stop", "speed")
# Fault -> its share of the vehicles.
FAULT_FRACTIONS = {"split": 0.1, "short": 0.05, "jump": 0.008, "ghost": 0.02}


@dataclass(frozen=True)
class Scene:
    """The parameters of a simulation.

    Attributes:
        mixed: Pedestrians, cycles and parked cars are there too.
        cut: The recording starts and ends in the middle of the traffic.
        faults: Adds a tracker's faults.
        rare_fraction: Of the vehicles, which come out of a farm gate.
        rows_per_step: Raises the frame rate above 2 Hz.
    """

    vehicle_count: int = 600
    vehicles_per_hour: float = 1500
    layout: str = "plain"
    anomaly_fraction: float = 0.0
    mixed: bool = False
    cut: bool = False
    faults: bool = False
    rare_fraction: float = 0.0
    rows_per_step: int = 1
    seed: int = 0


SAMPLE = Scene(
    900, vehicles_per_hour=700, anomaly_fraction=0.008, mixed=True, cut=True, faults=True
)


@dataclass(frozen=True)
class _Trip:
    steps: np.ndarray
    points: np.ndarray
    agent_type: str
    from_leg: str = ""
    to_leg: str = ""
    turn: str = ""
    oddity: str = ""
    fault: str = ""
    vehicle: int = 0


def simulate_junction(scene: Scene) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return rows of track_id, time, x_m, y_m and agent_type, and the truth with a row
    per track.
    """
    rng, arms = np.random.default_rng(scene.seed), LAYOUTS[scene.layout]
    duration = round(scene.vehicle_count * 3600 / scene.vehicles_per_hour / STEP_S)
    trips = list(_simulate_vehicles(scene, arms, duration, rng))
    if scene.mixed:
        trips += _simulate_other_users(scene, arms, duration, rng)
    trips = [replace(trip, vehicle=number) for number, trip in enumerate(trips, 1)]
    trips = [_upsample_trip(trip, scene.rows_per_step) for trip in trips]
    if scene.faults:
        trips = [fragment for trip in trips for fragment in _add_tracker_faults(trip, rng)]
    if scene.cut:
        first_step = round(CYCLE_S / STEP_S)
        trips = [
            _slice_trip(t, (t.steps >= first_step) & (t.steps < duration), -first_step)
            for t in trips
        ]
    trips = sorted((trip for trip in trips if len(trip.steps) > 1), key=lambda trip: trip.steps[0])
    truth_columns = [name for name in _Trip.__dataclass_fields__ if name not in ("steps", "points")]
    truth = pd.DataFrame({name: [getattr(trip, name) for trip in trips] for name in truth_columns})
    truth.insert(0, "track_id", truth.index + 1)
    lengths = [len(trip.steps) for trip in trips]
    points = np.concatenate([trip.points for trip in trips])
    jitter = rng.normal(0, 0.12 if scene.faults else 0.06, (2, len(points)))
    seconds = np.concatenate([trip.steps for trip in trips]) * STEP_S
    rows = {
        "track_id": np.repeat(truth["track_id"].to_numpy(), lengths),
        "time": pd.Timestamp(START) + pd.to_timedelta(seconds, "s"),
        "x_m": (points.real + jitter[0]).round(2),
        "y_m": (points.imag + jitter[1]).round(2),
        "agent_type": np.repeat(truth["agent_type"].to_numpy(), lengths),
    }
    return pd.DataFrame(rows), truth


def _draw_movement(arms: dict[str, Arm], rng: np.random.Generator) -> tuple[str, str, str]:
    def draw_arm(weights: dict[str, float]) -> str:
        fractions = np.array(list(weights.values()))
        return str(rng.choice(list(weights), p=fractions / fractions.sum()))

    entry = draw_arm({name: arm.traffic for name, arm in arms.items()})
    bends = {name: np.angle(arm.outward / -arms[entry].outward, True) for name, arm in arms.items()}
    turns = {
        n: "through" if abs(b) < 40 else "left" if b > 0 else "right" for n, b in bends.items()
    }
    # A driveway is reached only along the road that it opens onto.
    reachable = [n for n in arms if arms[n].root == arms[entry].root or 45 < abs(bends[n]) < 135]
    weights = {n: arms[n].traffic * (2 if turns[n] == "through" else 1) for n in reachable}
    exit_arm = draw_arm(weights | {entry: 0 if arms[entry].root else 0.008})
    return entry, exit_arm, "U" if exit_arm == entry else turns[exit_arm]


def _simulate_vehicles(
    scene: Scene, arms: dict[str, Arm], duration: int, rng: np.random.Generator
) -> Iterator[_Trip]:
    # Demand rises to a peak and falls again.
    arrivals = np.sort((rng.beta(1.25, 1.25, scene.vehicle_count) * duration).astype(int))
    anomalous = np.linspace(
        0, scene.vehicle_count, round(scene.vehicle_count * scene.anomaly_fraction) + 2
    )[1:-1]
    oddities = {
        int(vehicle): ANOMALY_KINDS[index % len(ANOMALY_KINDS)]
        for index, vehicle in enumerate(anomalous)
    }
    rare = np.linspace(
        0, scene.vehicle_count, round(scene.vehicle_count * scene.rare_fraction) + 2
    )[1:-1]
    rare, main_arms, arms = rare.astype(int) + 1, arms, arms | {"G": FARM_GATE}
    leaders: dict[tuple[str, int], tuple[int, np.ndarray]] = {}
    for vehicle, arrival in enumerate(arrivals):
        oddity = oddities.get(vehicle, "")
        entry, exit_arm, turn = _draw_movement(main_arms, rng)
        while oddity and turn != ("right" if oddity == "off route" else "through"):
            entry, exit_arm, turn = _draw_movement(main_arms, rng)
        if vehicle in rare:
            entry, exit_arm, turn, oddity = "G", "E", "right", ""
        lane = {"left": 0, "U": 0, "right": 1}.get(turn, int(rng.random() < 0.7))
        changes = turn == "through" and rng.random() < 0.06
        lanes = (
            min(lane, arms[entry].lanes - 1) + rng.normal(0, 0.08),
            min(1 if turn == "U" else lane ^ changes, arms[exit_arm].lanes - 1)
            + rng.normal(0, 0.08),
        )
        points = build_crossing_path(
            arms[entry], arms[exit_arm], lanes, 24 * (oddity == "off route")
        )
        if oddity == "swerve":
            points[-39:] -= (
                arms[exit_arm].outward * 4.5j * np.sin(np.linspace(-1, 5, 39).clip(0, np.pi)) ** 2
            )
        if oddity == "wrong way":
            points, entry, exit_arm = points[::-1], exit_arm, entry
        path, queue = DrivingPath.from_points(points), (entry, min(lane, arms[entry].lanes - 1))
        line_m = -1 if oddity or arms[entry].root else arms[entry].in_m - STOP_LINE_M - 1
        signal = (line_m, abs(arms[entry].outward.imag) > 0.7)
        cruise = 27 if oddity == "speed" else rng.normal(11, 1.1)
        leader = None if oddity else leaders.get(queue)
        first, distances_m = _simulate_motion(path, arrival, cruise, signal, leader)
        if oddity == "stop":
            distances_m = np.insert(distances_m, len(distances_m) - 6, np.full(50, distances_m[-6]))
        if not oddity:
            leaders[queue] = (first, distances_m[distances_m < max(line_m, 0) + 12])
        kind = "truck" if rng.random() < 0.1 else "car"
        steps = first + np.arange(len(distances_m))
        yield _Trip(steps, path.interpolate(distances_m), kind, entry, exit_arm, turn, oddity)


def _simulate_motion(
    path: DrivingPath,
    arrival: int,
    cruise: float,
    signal: tuple[float, bool],
    leader: tuple[int, np.ndarray] | None,
) -> tuple[int, np.ndarray]:
    """Return the first step, and the distance along `path` at each step, behind a leader and a red
    light.
    """
    line_m, second_phase = signal

    def get_limit_m(step: int, at_m: float) -> float:
        red = (step * STEP_S + second_phase * CYCLE_S / 2) % CYCLE_S > GREEN_S
        furthest = line_m if red and at_m <= line_m else np.inf
        if leader and (lag := step - 2 - leader[0]) < len(leader[1]):
            furthest = min(furthest, leader[1][lag] - QUEUE_SPACING_M if lag >= 0 else -1)
        return furthest

    while get_limit_m(arrival, 0) < 0:
        arrival += 1
    speed, distances_m = cruise, [0.0]
    while distances_m[-1] < path.distances_m[-1]:
        clearance_m = max(
            0.0, get_limit_m(arrival + len(distances_m), distances_m[-1]) - distances_m[-1]
        )
        ahead = path.interpolate(distances_m[-1] + np.array([0, 5, 10]))
        bend = abs(np.angle((ahead[2] - ahead[1]) * np.conj(ahead[1] - ahead[0]))) / 5
        cornering = max(np.sqrt(4 / max(bend, 1e-6)), speed - 4 * STEP_S)
        speed = min(
            cruise,
            cornering,
            speed + 2.2 * STEP_S,
            np.sqrt(2 * 3.0 * clearance_m),
            clearance_m / STEP_S,
        )
        distances_m.append(distances_m[-1] + speed * STEP_S)
    return arrival, np.array(distances_m[:-1])


def _simulate_other_users(
    scene: Scene, arms: dict[str, Arm], duration: int, rng: np.random.Generator
) -> Iterator[_Trip]:
    def create_trip(points: np.ndarray, speed: float, *truth_fields: Any) -> _Trip:
        path = DrivingPath.from_points(points)
        distances_m = np.arange(0, path.distances_m[-1], speed * rng.normal(1, 0.1) * STEP_S)
        return _Trip(
            rng.integers(duration) + np.arange(len(distances_m)),
            path.interpolate(distances_m),
            *truth_fields,
        )

    streets = [name for name, arm in arms.items() if not arm.root]
    for _ in range(scene.vehicle_count // 12):
        name, direction = str(rng.choice(streets)), rng.choice([1, -1])
        points = build_pedestrian_path(arms[name], STOP_LINE_M + rng.normal(-1.5, 0.4))[::direction]
        yield create_trip(points, 1.4, "pedestrian", name, name, "crossing")
    for _ in range(scene.vehicle_count // 25):
        entry, exit_arm, turn = _draw_movement(arms, rng)
        while turn not in ("through", "right"):
            entry, exit_arm, turn = _draw_movement(arms, rng)
        points = build_crossing_path(arms[entry], arms[exit_arm], (9, 9)) + complex(
            *rng.normal(0, 0.2, 2)
        )
        yield create_trip(points, 4.5, "bicycle", entry, exit_arm, turn)
    for index, arm in enumerate(arms[name] for name in streets[:3]):
        steps = np.arange(index * duration // 4, duration - index * duration // 8)
        kerb = arm.get_position(30, 9, True) - arm.outward * 2.6j
        yield _Trip(steps, np.full(len(steps), kerb), "car", turn="parked")


def _upsample_trip(trip: _Trip, factor: int) -> _Trip:
    steps = trip.steps[0] + np.arange((len(trip.steps) - 1) * factor + 1) / factor
    return replace(trip, steps=steps, points=np.interp(steps, trip.steps, trip.points))


def _slice_trip(trip: _Trip, kept: np.ndarray, shift: int = 0, **changes: Any) -> _Trip:
    return replace(trip, steps=trip.steps[kept] + shift, points=trip.points[kept], **changes)


def _add_tracker_faults(trip: _Trip, rng: np.random.Generator) -> Iterator[_Trip]:
    fractions = list(FAULT_FRACTIONS.values())
    fault = str(rng.choice([*FAULT_FRACTIONS, ""], p=[*fractions, 1 - sum(fractions)]))
    indices, middle = np.arange(len(trip.steps)), int(len(trip.steps) * rng.uniform(0.25, 0.7))
    if (
        trip.oddity
        or trip.agent_type not in ("car", "truck")
        or not trip.from_leg
        or len(indices) < 14
    ):
        fault = ""
    if fault == "split":
        yield _slice_trip(trip, indices < middle, fault=fault)
        yield _slice_trip(trip, indices >= middle + rng.integers(1, 4), fault=fault)
    elif fault == "short":
        along = DrivingPath.from_points(trip.points).distances_m
        lost = along[-1] * rng.uniform(0.08, 0.22, 2)
        yield _slice_trip(trip, (along > lost[0]) & (along < along[-1] - lost[1]), fault=fault)
    elif fault == "jump":
        jump = rng.uniform(9, 20) * np.exp(2j * np.pi * rng.random())
        yield replace(trip, points=trip.points + jump * (indices == middle), fault=fault)
    else:
        yield trip
    if fault == "ghost":
        steps = trip.steps[0] + np.arange(rng.integers(5, 20))
        positions = np.full(len(steps), complex(*rng.uniform(-40, 40, 2)))
        yield _Trip(steps, positions, "car", fault=fault)
