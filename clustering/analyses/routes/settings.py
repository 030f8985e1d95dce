"""The settings of Routes."""

import math
import re
from dataclasses import dataclass
from datetime import datetime, time
from typing import Any

from clustering.errors import InputError
from clustering.settings.analysis import AnalysisSettings, declare_frame_rate
from clustering.settings.schema import Stage, declare_setting

_EPOCH = datetime(1970, 1, 1)
_MIN_AREA_CORNERS = 3


def parse_start_time(text: str) -> float:
    """Return seconds since 1970 or, if `text` has no date, since midnight."""
    padded = re.sub(r"(^| )(\d:)", r"\g<1>0\2", text.strip())
    try:
        if "-" in padded[:5]:
            moment = datetime.fromisoformat(padded)
        else:
            moment = datetime.combine(_EPOCH, time.fromisoformat(padded))
    except ValueError:
        raise InputError(
            f"Write the start time as 07:30 or 2026-05-12 07:30, not {text!r}."
        ) from None
    return (moment.replace(tzinfo=None) - _EPOCH).total_seconds()


def _check_start_time(value: Any) -> Any:
    parse_start_time(str(value))
    return value


def _is_number_pair(value: Any) -> bool:
    is_pair = isinstance(value, list) and len(value) == 2
    return is_pair and all(type(x) in (int, float) and math.isfinite(x) for x in value)


def _check_area(value: Any) -> Any:
    has_corners = isinstance(value, list) and len(value) >= _MIN_AREA_CORNERS
    if not (has_corners and all(map(_is_number_pair, value))):
        raise InputError("The study area needs three corners or more, each an x and a y.")
    return value


def _check_period(value: Any) -> Any:
    if not _is_number_pair(value):
        raise InputError("The period needs a start and an end.")
    return value


@dataclass(frozen=True, kw_only=True)
class RouteSettings(AnalysisSettings):
    resample: bool = declare_setting(
        True,
        Stage.REPRESENTATION,
        "Space points evenly along each track.",
        label="Resample along the path",
        hint="A wait at a red light then changes nothing.",
    )
    speed_matters: bool = declare_setting(
        False,
        Stage.CLUSTERING,
        "The same path at another pace is another route.",
        label="Speed matters",
        hint="The same path at another pace is another route.",
    )
    area: tuple[tuple[int | float, int | float], ...] | None = declare_setting(
        None,
        Stage.ITEMS,
        "The study area's corners.",
        parse=_check_area,
        metavar="X,Y;X,Y;...",
        example="0,0;50,0;50,40",
    )
    y_down: bool | None = declare_setting(
        None,
        Stage.PRESENTATION,
        "Which way y grows. Default: down for pixels.",
        flags="--y-down/--y-up",
        label="y grows downward",
        hint="As in a video frame. It swaps left and right.",
    )
    north: float | None = declare_setting(
        None,
        Stage.PRESENTATION,
        "Degrees clockwise from the scene's top.",
        minimum=-360,
        maximum=360,
        label="North",
        hint="Degrees clockwise from the scene's top.",
        placeholder="0°",
    )
    start_time: str | None = declare_setting(
        None,
        Stage.PRESENTATION,
        "The clock at time or frame 0, or at a timed file's start, such as 07:30.",
        parse=_check_start_time,
        metavar="TIME",
        label="Start time",
        hint="The clock at time or frame 0, or at a timed file's start.",
        placeholder="07:30",
    )
    frame_rate: float | None = declare_frame_rate(Stage.PRESENTATION, "Frames a second.")
    classes: tuple[str, ...] | None = declare_setting(
        None, Stage.PRESENTATION, "Count only these classes."
    )
    # [start, end), in the file's own time.
    period: tuple[int | float, int | float] | None = declare_setting(
        None,
        Stage.PRESENTATION,
        "Count only who enters then: frames, seconds, or for dates, seconds since 1970.",
        parse=_check_period,
        metavar="FROM,TO",
        example="0,3600",
    )
