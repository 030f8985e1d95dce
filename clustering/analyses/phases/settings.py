"""The settings of Phases. The limits of trends are in SI units."""

from dataclasses import dataclass
from typing import Any

from clustering.settings.analysis import AnalysisSettings, declare_frame_rate
from clustering.settings.schema import Stage, declare_setting

TREND_VARIABLES = ("speed", "accel", "gap", "speed_diff")
# The settings that cut a drive into phases. A saved model brings its own.
TREND_SETTINGS = (
    *(f"{limit}_{variable}" for limit in ("theta", "delta") for variable in TREND_VARIABLES),
    "gamma",
    "tau",
)
_MIN_LIMIT, _MAX_LIMIT = 0.001, 1000


def _declare_theta(variable: str, default: float) -> Any:
    return declare_setting(
        default,
        Stage.ITEMS,
        "Repeatable: the least trend, in SI units.",
        minimum=_MIN_LIMIT,
        maximum=_MAX_LIMIT,
        flags="--theta",
        option_key=variable,
        label="theta",
    )


def _declare_delta(variable: str, default: float) -> Any:
    return declare_setting(
        default,
        Stage.ITEMS,
        "Repeatable: the level above which stable is high.",
        minimum=-_MAX_LIMIT,
        maximum=_MAX_LIMIT,
        flags="--delta",
        option_key=variable,
        label="delta",
    )


@dataclass(frozen=True, kw_only=True)
class PhaseSettings(AnalysisSettings):
    theta_speed: float = _declare_theta("speed", 1.5)
    theta_accel: float = _declare_theta("accel", 0.25)
    theta_gap: float = _declare_theta("gap", 2.0)
    theta_speed_diff: float = _declare_theta("speed_diff", 0.8)
    delta_speed: float = _declare_delta("speed", 14.0)
    delta_accel: float = _declare_delta("accel", 0.25)
    delta_gap: float = _declare_delta("gap", 20.0)
    delta_speed_diff: float = _declare_delta("speed_diff", 0.8)
    gamma: float = declare_setting(
        2.5,
        Stage.ITEMS,
        "Seconds: a shorter stable piece joins a neighbour.",
        minimum=_MIN_LIMIT,
        maximum=_MAX_LIMIT,
        label="gamma",
    )
    tau: float = declare_setting(
        1.0,
        Stage.ITEMS,
        "Seconds: a shorter phase is set aside.",
        minimum=_MIN_LIMIT,
        maximum=_MAX_LIMIT,
        label="tau",
    )
    frame_rate: float | None = declare_frame_rate(
        Stage.ITEMS, "Rows a second, with no clock. Default: 1."
    )
