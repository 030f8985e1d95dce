"""Turns a file's own times into seconds, and into the time of day where that is known."""

from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

from clustering.analyses.routes.settings import RouteSettings, parse_start_time
from clustering.core.formatting import format_quantity

DAY_S = 86_400


@dataclass(frozen=True)
class Clock:
    """`ticks_per_second` is None for frames at an unknown rate. `origin_s` is the clock
    at time 0.
    """

    ticks_per_second: float | None
    origin_s: float | None
    spans_days: bool = False

    @classmethod
    def from_settings(
        cls, time_kind: str, first: float, last: float, settings: RouteSettings
    ) -> Clock:
        """`first` and `last` are the file's own times."""
        rate = 1.0 if time_kind in ("seconds", "clock") else settings.frame_rate
        origin_s = parse_start_time(settings.start_time) if settings.start_time else None
        if time_kind == "clock":
            origin_s = 0.0 if origin_s is None else _compute_clock_shift(first, origin_s)
        if not rate or origin_s is None or time_kind == "none":
            return cls(rate, None)
        days = {(time / rate + origin_s) // DAY_S for time in (first, last)}
        return cls(rate, origin_s, len(days) > 1)

    @property
    def unit(self) -> str:
        return "s" if self.ticks_per_second else "frames"

    def format_time(self, time: float) -> str:
        """'07:15:02' where the time of day is known, and otherwise the file's own time."""
        if self.origin_s is None or not self.ticks_per_second:
            return format_quantity(time / (self.ticks_per_second or 1), self.unit, 7)
        day = "%Y-%m-%d " if self.shows_date(time) else ""
        return f"{_to_datetime(time / self.ticks_per_second + self.origin_s):{day}%H:%M:%S}"

    def shows_date(self, time: float) -> bool:
        return self.spans_days and is_dated(
            time / (self.ticks_per_second or 1) + (self.origin_s or 0)
        )

    def format_duration(self, duration: float) -> str:
        return format_quantity(duration / (self.ticks_per_second or 1), self.unit)


def is_dated(seconds: float) -> bool:
    """Times of day count from the first midnight, and may run past the next."""
    return not 0 <= seconds < 2 * DAY_S


def _compute_clock_shift(first: float, start: float) -> float:
    """Return the shift that sets a file's clock to `start` in its first minute, as from UTC to
    local.
    """
    shift = start - (first if start % 60 else first // 60 * 60)
    if is_dated(first) and not is_dated(start):
        return (shift + DAY_S / 2) % DAY_S - DAY_S / 2
    return shift


def _to_datetime(seconds: float) -> datetime:
    return datetime.fromtimestamp(0, UTC) + timedelta(seconds=seconds)


def format_clock(seconds: float) -> str:
    """'2026-05-12 07:15', or '07:15' for a time of day with no date."""
    moment = _to_datetime(seconds)
    return f"{moment:%Y-%m-%d %H:%M}" if is_dated(seconds) else f"{moment:%H:%M}"
