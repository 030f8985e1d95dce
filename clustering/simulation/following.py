"""Simulated car following, by the Intelligent Driver Model of Treiber, Hennecke and Helbing."""

import numpy as np
import pandas as pd

from clustering.simulation.drives import draw_smooth_noise

STEP_S = 0.1


def simulate_following(
    driver_count: int = 40, duration_s: float = 120, seed: int = 0
) -> pd.DataFrame:
    """Rows at 10 Hz behind a leader in heavy traffic. The first driver hangs far back."""
    rng, step_count = np.random.default_rng(seed), round(duration_s / STEP_S)
    leaders = (
        np.array(
            [
                rng.uniform(9, 17) + draw_smooth_noise(rng, step_count, 4, 45)
                for _ in range(driver_count)
            ]
        )
        .clip(0.5)
        .T
    )
    headway, max_accel, brake = (
        rng.uniform(a, b, driver_count) for a, b in ((0.8, 1.8), (1, 2.2), (1.5, 2.5))
    )
    headway[0] = 4.5
    accel_noises = np.array(
        [draw_smooth_noise(rng, step_count, 0.15, 15) for _ in range(driver_count)]
    ).T
    speed, gap, rows = leaders[0], 2 + headway * leaders[0], []
    for leader, accel_noise in zip(leaders, accel_noises):
        desired_gap = 2 + np.maximum(
            0, speed * headway + speed * (speed - leader) / (2 * np.sqrt(max_accel * brake))
        )
        accel = np.maximum(
            max_accel * (1 - (speed / 33) ** 4 - (desired_gap / gap) ** 2) + accel_noise,
            -speed / STEP_S,
        )
        rows.append([speed, accel, gap, leader - speed])
        speed, gap = speed + accel * STEP_S, gap + (leader - speed) * STEP_S
    values = np.array(rows).transpose(2, 0, 1).reshape(-1, 4) + rng.normal(
        0, 0.02, (driver_count * step_count, 4)
    )
    keys = {
        "vehicle_id": np.repeat(np.arange(driver_count) + 1, step_count),
        "time_s": np.tile(np.arange(step_count) * STEP_S, driver_count),
    }
    return pd.DataFrame(
        keys | dict(zip(("speed_mps", "accel_mps2", "gap_m", "speed_diff_mps"), values.T))
    ).round(3)
