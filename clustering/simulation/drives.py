"""Simulated CAN logs: short manoeuvres, and whole drives in three styles."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy.ndimage import gaussian_filter1d

WHEELBASE_M, STEERING_RATIO = 2.7, 15
# Manoeuvre -> its initial speed in m/s, peak acceleration in m/s2, and steering in degrees by
# phase.
MANOEUVRES = {
    "hard stop": (16, -4.5, None),
    "launch": (1, 2.6, None),
    "left turn": (7, 0, lambda phase: 170 * np.sin(np.pi * phase) ** 2),
    "right turn": (6, 0, lambda phase: -200 * np.sin(np.pi * phase) ** 2),
    "lane change": (24, 0, lambda phase: 14 * np.sin(2 * np.pi * phase)),
}
# Style -> acceleration, braking, speed against the limit, and the engine's speed at a gear change.
STYLES = {
    "calm": (0.9, 1.1, 0.9, 2000),
    "ordinary": (1.4, 1.9, 1.0, 2600),
    "brisk": (2.3, 3.2, 1.12, 3700),
}
# Road -> its limit in m/s, and the usual time between stops.
ROADS = {"town": (12, 45), "suburb": (17, 90), "country": (24, 240), "motorway": (32, 600)}


def simulate_manoeuvres(count: int = 150, seed: int = 0) -> pd.DataFrame:
    """Return `count` logs at 20 Hz, by `id`, with the true `label`. Two have a sensor fault."""
    rng, logs = np.random.default_rng(seed), []
    for number in range(count):
        kind = list(MANOEUVRES)[number % len(MANOEUVRES)]
        initial_speed, peak_accel, steer = MANOEUVRES[kind]
        time = np.arange(0, rng.uniform(7, 11), 0.05)
        phase = np.clip((time - rng.uniform(0.5, 2.5)) / rng.uniform(3.8, 4.6), 0, 1)
        intensity = rng.uniform(0.85, 1.15)
        accel = peak_accel * intensity * np.sin(np.pi * phase) ** 0.7 + draw_smooth_noise(
            rng, len(time), 0.15, 8
        )
        speed = np.maximum(initial_speed * rng.uniform(0.9, 1.1) + accel.cumsum() * 0.05, 0)
        steering = (steer(phase) * intensity if steer else 0) + draw_smooth_noise(
            rng, len(time), 2, 8
        )
        log = _build_can_log(time, speed, steering, 2600, rng).assign(label=kind)
        if number == count // 2:
            log.loc[60:100, "steering_deg"] += 420
        if number == count // 3:
            log.loc[80:120, "throttle_pct"] = 100
        logs.append(log.assign(id=f"event {number + 1}"))
    return pd.concat(logs)[["id", *logs[0].columns[:-1]]]


def simulate_drives(
    count: int = 30, minutes: float = 15, seed: int = 0, roads: Sequence[str] = ()
) -> pd.DataFrame:
    """Rows at 1 Hz under `id`, with the driver's style as `label`. Each drive mixes all kinds of
    road, or keeps to one of `roads` in turn.
    """
    rng, logs = np.random.default_rng(seed), []
    for number in range(count):
        style = list(STYLES)[number % len(STYLES)]
        road = roads[number // len(STYLES) % len(roads)] if roads else None
        speed = simulate_speed_trace(round(60 * minutes * rng.uniform(0.7, 1.3)), style, rng, road)
        steering = (
            draw_smooth_noise(rng, len(speed), 6, 2)
            * STYLES[style][0]
            * 30
            / (speed + 4)
            * (speed > 0)
        )
        log = _build_can_log(
            np.arange(len(speed), dtype=float), speed, steering, STYLES[style][3], rng
        )
        logs.append(log.assign(label=style, id=f"drive {number + 1}"))
    return pd.concat(logs)[["id", *logs[0].columns[:-1]]]


def simulate_speed_trace(
    duration_s: int, style: str, rng: np.random.Generator, road: str | None = None
) -> np.ndarray:
    """Return speeds in m/s at 1 Hz: runs from stop to stop, ending at rest."""
    max_accel, brake, speed_factor, _ = STYLES[style]
    speeds = [0.0] * 5
    while len(speeds) < duration_s:
        limit, run_duration_s = ROADS[
            road or str(rng.choice(list(ROADS), p=[0.55, 0.3, 0.11, 0.04]))
        ]
        target_speeds = (
            limit
            * speed_factor
            * (1 + draw_smooth_noise(rng, int(run_duration_s * rng.uniform(0.4, 1.6)), 0.13, 5))
        )
        intensity = rng.uniform(0.8, 1.2)
        for target in target_speeds:
            accel = np.clip(
                0.4 * (target - speeds[-1]),
                -brake / 2,
                intensity * max_accel / (1 + speeds[-1] / 25),
            )
            speeds.append(speeds[-1] + accel)
        while speeds[-1] > 0:
            speeds.append(max(0.0, speeds[-1] - intensity * brake * rng.uniform(0.8, 1.1)))
        speeds += [0.0] * int(rng.integers(4, 45))
    return np.array(speeds)


def draw_smooth_noise(
    rng: np.random.Generator, count: int, amplitude: float, width: float
) -> np.ndarray:
    """Return `count` values of Gaussian noise, smoothed over `width` values."""
    return gaussian_filter1d(rng.normal(0, amplitude * (3.5 * width) ** 0.5, count), width)


def _build_can_log(
    time: np.ndarray,
    speed: np.ndarray,
    steering: np.ndarray,
    change_rpm: float,
    rng: np.random.Generator,
) -> pd.DataFrame:
    """Include columns that a real log also has, and that say nothing of the driving."""

    def add_noise(values: np.ndarray, noise_sd: float) -> np.ndarray:
        return (values + rng.normal(0, noise_sd, len(time))).round(2)

    accel = np.gradient(speed, time)
    ratios = np.array([420, 250, 170, 125, 98, 80])
    gear = np.minimum((speed[:, None] * ratios > change_rpm).sum(axis=1), 5)
    yaw = speed * np.tan(np.radians(steering / STEERING_RATIO)) / WHEELBASE_M
    columns = {
        "time_s": time.round(2),
        "speed_kmh": (3.6 * speed).round(1),
        "wheel_speed_fl_kmh": add_noise(3.6 * speed, 0.2),
        "acceleration_mps2": add_noise(accel, 0.06),
        "steering_deg": add_noise(steering, 0.3),
        "yaw_rate_dps": add_noise(np.degrees(yaw), 0.3),
        "throttle_pct": add_noise(25 * accel + 0.7 * speed, 0.8).clip(0, 100),
        "brake_bar": add_noise(-9 * accel - 4, 0.3).clip(0),
        "engine_rpm": add_noise(np.maximum(speed * ratios[gear], 800), 15).round(),
        "odometer_km": (rng.uniform(1e4, 9e4) + (speed * np.gradient(time)).cumsum() / 1000).round(
            3
        ),
        "outside_temp_c": (rng.uniform(-5, 30) + draw_smooth_noise(rng, len(time), 0.2, 60)).round(
            1
        ),
    }
    return pd.DataFrame(columns)


def simulate_fleet(vehicle_count: int = 5, hours: float = 2, seed: int = 0) -> pd.DataFrame:
    """GPS logs at 1 Hz under `vehicle_id`, with a logger's faults: silent stops, tunnels, spikes,
    lost fixes and a long wait.
    """
    rng, logs = np.random.default_rng(seed), []
    for number in range(vehicle_count):
        speed = 3.6 * simulate_speed_trace(
            round(3600 * hours * rng.uniform(0.6, 1.4)), list(STYLES)[number % 3], rng
        )
        speed = np.insert(speed, np.flatnonzero(speed == 0)[[20] * 260 + [-30] * 900], 0)
        speed = np.where(speed > 0, speed + draw_smooth_noise(rng, len(speed), 0.5, 0.8), 0).clip(0)
        kept = (speed > 0) | (number % 2 == 0)
        for index in rng.choice(np.flatnonzero(speed > 40), 24):
            match rng.integers(4):
                case 0:
                    speed[index] += rng.uniform(40, 190)
                case 1:
                    speed[index : index + 2] = 0
                case fault:
                    kept[index : index + (3 if fault == 2 else 40)] = False
        time = pd.Timestamp("2026-05-12 07:00") + pd.to_timedelta(np.arange(len(speed)), "s")
        rows = {"vehicle_id": f"van {number + 1}", "time": time, "gps_speed_kmh": speed.round(1)}
        logs.append(pd.DataFrame(rows)[kept])
    return pd.concat(logs)
