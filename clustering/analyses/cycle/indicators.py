"""The indicators by which a cycle is compared with its data. Speeds are in km/h, at 1 Hz.

A second's acceleration is the next speed less its own, and 0 at a trip's end. The nine indicators
follow from sums over seconds, so those of any set of ranges add up.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numba import njit

KMH_PER_MPS = 3.6
# Within this much of zero, a vehicle neither accelerates nor decelerates.
STEADY_MPS2 = 0.1
BIN_KMH, BIN_MPS2 = 10, 0.5
INDICATORS = {
    "mean_speed_kmh": "Mean speed (km/h)",
    "mean_running_speed_kmh": "Mean speed when not idle (km/h)",
    "mean_acceleration_mps2": "Mean acceleration (m/s²)",
    "mean_deceleration_mps2": "Mean deceleration (m/s²)",
    "idle_share": "Share of time idle",
    "acceleration_share": "Share of time accelerating",
    "deceleration_share": "Share of time decelerating",
    "speed_sd_kmh": "Standard deviation of speed (km/h)",
    "acceleration_sd_mps2": "… of acceleration, accelerating (m/s²)",
}
# The search never sees these, so they show how well the rest carries over.
HELD_OUT_INDICATORS = {
    "rpa_mps2": "Relative positive acceleration (m/s²)",
    "speed_p95_kmh": "95th percentile of speed (km/h)",
    "stops_per_km": "Stops per km",
}
SECONDS, SPEED, SPEED_SQUARED, IDLE, RISING, RISE, RISE_SQUARED, FALLING, FALL = range(9)
SUM_COUNT = 9


@njit(nogil=True, cache=True, inline="always")
def accumulate_second(sums: Any, speed: float, acceleration: float, weight: float) -> None:
    sums[SECONDS] += weight
    sums[SPEED] += weight * speed
    sums[SPEED_SQUARED] += weight * speed * speed
    if acceleration > STEADY_MPS2:
        sums[RISING] += weight
        sums[RISE] += weight * acceleration
        sums[RISE_SQUARED] += weight * acceleration * acceleration
    elif speed == 0:
        sums[IDLE] += weight
    elif acceleration < -STEADY_MPS2:
        sums[FALLING] += weight
        sums[FALL] += weight * acceleration


@njit(nogil=True, cache=True, inline="always")
def fill_indicators(sums: Any, out: Any) -> None:
    """Fill `out` in the order of `INDICATORS`. A mean over no seconds is 0."""
    seconds, rising = max(sums[SECONDS], 1e-9), max(sums[RISING], 1e-9)
    out[0] = sums[SPEED] / seconds
    out[1] = sums[SPEED] / max(seconds - sums[IDLE], 1e-9)
    out[2] = sums[RISE] / rising
    out[3] = sums[FALL] / max(sums[FALLING], 1e-9)
    out[4], out[5], out[6] = sums[IDLE] / seconds, sums[RISING] / seconds, sums[FALLING] / seconds
    out[7] = max(sums[SPEED_SQUARED] / seconds - out[0] * out[0], 0.0) ** 0.5
    out[8] = max(sums[RISE_SQUARED] / rising - out[2] * out[2], 0.0) ** 0.5


@njit(nogil=True, cache=True)
def compute_span_indicators(speeds: Any, accelerations: Any, weights: Any, spans: Any) -> Any:
    """Return the (spans, 9) indicators of each [start, end) row of `spans`."""
    out = np.empty((len(spans), 9))
    for index in range(len(spans)):
        sums = np.zeros(SUM_COUNT)
        for second in range(spans[index, 0], spans[index, 1]):
            accumulate_second(sums, speeds[second], accelerations[second], weights[second])
        fill_indicators(sums, out[index])
    return out


def encode_bins(speeds: np.ndarray, accelerations: np.ndarray) -> np.ndarray:
    """Return a code for each second's bin of speed (km/h) and acceleration (m/s2)."""
    return (speeds // BIN_KMH).astype(int) * 1000 + (accelerations // BIN_MPS2).astype(int) + 500


def decode_bin(code: int) -> tuple[float, float]:
    """Return the lower edges of the bin `code`, in km/h and m/s2."""
    return code // 1000 * BIN_KMH, (code % 1000 - 500) * BIN_MPS2


@dataclass(frozen=True)
class DrivingProfile:
    """`indicators` includes the held-out ones, and `bin_fractions` is the time in each bin."""

    indicators: dict[str, float]
    bin_fractions: dict[int, float]
    duration_s: int

    def compute_errors_pct(self, data: DrivingProfile) -> dict[str, float]:
        """Return each indicator's error in percent of that of `data`, or NaN where that is 0."""
        return {
            name: 100 * (value / data.indicators[name] - 1) if data.indicators[name] else np.nan
            for name, value in self.indicators.items()
        }

    def compute_max_error_pct(self, data: DrivingProfile) -> float:
        errors = self.compute_errors_pct(data)
        return max((abs(errors[name]) for name in INDICATORS if data.indicators[name]), default=0.0)

    def compute_total_variation(self, other: DrivingProfile) -> float:
        """Return the total variation distance between the two distributions."""
        codes = self.bin_fractions.keys() | other.bin_fractions.keys()
        return (
            sum(
                abs(self.bin_fractions.get(code, 0) - other.bin_fractions.get(code, 0))
                for code in codes
            )
            / 2
        )


def compute_profile(
    speeds: np.ndarray, accelerations: np.ndarray | None = None, weights: np.ndarray | None = None
) -> DrivingProfile:
    """Profile `speeds` in km/h at 1 Hz. With no `accelerations`, in m/s2, they are one trip."""
    speeds = np.array(speeds)
    if accelerations is None:
        accelerations = np.diff(speeds, append=speeds[-1]) / KMH_PER_MPS
    weights = np.ones(len(speeds)) if weights is None else weights
    indicators = compute_span_indicators(
        speeds, accelerations, weights, np.array([[0, len(speeds)]])
    )[0]
    metres = max(weights @ speeds / KMH_PER_MPS, 1e-9)
    stopping = (speeds > 0) & (speeds + accelerations * KMH_PER_MPS < 1e-6)
    held_out = (
        weights @ (speeds / KMH_PER_MPS * accelerations.clip(0)) / metres,
        np.quantile(speeds, 0.95, weights=weights, method="inverted_cdf"),
        1000 * (weights @ stopping) / metres,
    )
    fractions = np.bincount(encode_bins(speeds, accelerations), weights) / weights.sum()
    bin_fractions = {int(code): float(fractions[code]) for code in np.flatnonzero(fractions)}
    return DrivingProfile(
        dict(zip(INDICATORS | HELD_OUT_INDICATORS, map(float, (*indicators, *held_out)))),
        bin_fractions,
        len(speeds),
    )
