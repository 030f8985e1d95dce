"""Brings a speed log's channels to SI units."""

from typing import Any

import numpy as np

from clustering.errors import InputError
from clustering.io.layout import Layout
from clustering.io.roles import split_name
from clustering.io.times import Times

_SPEEDS = {"mps": 1.0, "kmh": 1 / 3.6, "mph": 0.44704, "fps": 0.3048, "knots": 1852 / 3600}
# A quantity's units, and each one's factor.
FACTORS = (_SPEEDS, {"mps2": 1.0, "g": 9.80665, "fps2": 0.3048}, {"m": 1.0, "ft": 0.3048})
TO_SI = {unit: factor for units in FACTORS for unit, factor in units.items()}
# A check must find the unit's factor to within this share.
AGREEMENT = 0.12
# It compares changes over this long, and at least this many steps, so that they outgrow the noise.
SPAN_S, LEAST_SPAN = 3, 5
# A bare `headway` that is usually under this, out of a queue, is in seconds: few follow so closely.
LONGEST_HEADWAY_S, QUEUE_MPS = 8, 5
EARTH_M = 6_371_000


def to_si(
    layout: Layout,
    values: np.ndarray,
    seconds: np.ndarray | None,
    chosen: str | None,
    told: str | None,
) -> tuple[np.ndarray, str, list[str]]:
    """The values, the speed's unit in the file, and notes. `told` is what the positions say."""
    columns = dict(zip(layout.measures, values.T))
    stated = {role: layout.unit(role) or "" for role in columns}
    unit = chosen or stated["speed"]
    unit = unit if unit in _SPEEDS else told or ""
    if not unit and "accel" in columns and seconds is not None:
        accel = columns["accel"] * TO_SI.get(stated["accel"], 1)
        unit = _fitting(1 / _rise_over_rate(columns["speed"], accel, seconds)) or ""
        if unit == "mps" and stated.get("gap") == "ft" and not stated["accel"]:
            unit = "fps"
    if not unit:
        raise InputError(
            f"{layout.table.source}: the speed in {layout.roles['speed']!r} has no unit, and "
            "nothing to check it against.",
            "speed_unit",
        )
    # With a speed in feet, what has no unit is in feet too.
    usual = TO_SI[unit] if unit == "fps" else 1
    factors = {role: TO_SI.get(own, usual) for role, own in stated.items()}
    factors["speed"] = TO_SI[unit]
    if stated.get("speed_diff") == "":
        factors["speed_diff"] = TO_SI[unit]
    values = values * list(factors.values())
    return values, unit, _by_the_gap(layout, values, seconds, factors) if "gap" in columns else []


def _by_the_gap(
    layout: Layout, values: np.ndarray, seconds: np.ndarray | None, factors: dict[str, float]
) -> list[str]:
    """In place: a time gap becomes metres, and the speed difference the gap's own rate."""
    columns, notes = dict(zip(layout.measures, values.T)), []
    gap, name, unit = columns["gap"], split_name(layout.roles["gap"])[0], layout.unit("gap")
    moving = gap[(columns["speed"] > QUEUE_MPS) & (gap > 0)]
    short = name == "headway" and (moving < LONGEST_HEADWAY_S).sum() > len(moving) / 2
    if unit == "s" or (not unit and (short or name.startswith(("time", "thw")))):
        gap *= columns["speed"] / factors["gap"]
        notes.append("the gap in seconds was turned into metres")
    if (difference := columns.get("speed_diff")) is None:
        return notes
    clock = np.arange(len(gap)) if seconds is None else seconds
    ratio = _rise_over_rate(gap, difference, clock)
    if ratio < 0:
        difference *= -1
        notes.append("the gap shows that the speed difference is one's own less the leader's")
    # With no unit it was taken in the speed's, but it may be in m/s.
    bare = seconds is not None and not layout.unit("speed_diff")
    if bare and _fitting(abs(ratio) * factors["speed_diff"]) == "mps":
        difference /= factors["speed_diff"]
    return notes


def _rise_over_rate(level: np.ndarray, rate: np.ndarray, seconds: np.ndarray) -> float:
    """Over a few seconds, a change is the sum of its rate, times the units. NaN with too few."""
    steps = np.diff(seconds)
    step = np.median(steps[steps > 0]) if (steps > 0).any() else 1
    span = max(LEAST_SPAN, min(int(SPAN_S / step), len(steps) // 10))
    gained = np.r_[0, np.nancumsum((rate[1:] + rate[:-1]) / 2 * steps)]
    change, expected = (x[span:] - x[:-span] for x in (level, gained))
    usable = np.isfinite(change) & (np.abs(expected) > 1) & (seconds[span:] > seconds[:-span])
    if usable.sum() < 10:
        return np.nan
    return float(np.median(change[usable] / expected[usable])) or np.nan


def unit_from_fixes(speed: np.ndarray, degrees: np.ndarray, times: Times, order: Any) -> str | None:
    """Over a few steps, the way between two fixes is the speed's sum, times the unit."""
    span = 10
    speed = speed[order]
    degrees = np.radians(degrees[order])
    seconds = times.values[order]
    driven = np.r_[0, np.cumsum((speed[1:] + speed[:-1]) / 2 * np.diff(seconds))]
    east, north = (degrees[span:] - degrees[:-span]).T
    metres = EARTH_M * np.hypot(east * np.cos(degrees[span:, 1]), north)
    expected = driven[span:] - driven[:-span]
    usable = (metres > 30) & (expected > 0) & (times.kind != "frames")
    return _fitting(np.median(metres[usable] / expected[usable])) if usable.sum() >= 10 else None


def _fitting(factor: float) -> str | None:
    fits = [unit for unit in ("mps", "kmh", "mph") if abs(factor / TO_SI[unit] - 1) < AGREEMENT]
    return fits[0] if fits else None
