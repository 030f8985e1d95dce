"""What the browser needs of a Routes result besides its labels."""

from typing import Any

import numpy as np

from clustering.analyses.routes.counts.turning_counts import QUARTER_S
from clustering.analyses.routes.result import RouteResult

# With more classes, the page has no class filter.
MAX_CLASS_COUNT = 20
MAX_HIGHLIGHTED_COUNT = 300


def serialise_result(result: RouteResult) -> dict[str, Any]:
    traffic_model, flags = result.space.traffic_model, result.anomalies
    flagged = np.flatnonzero(flags.flagged)[:MAX_HIGHLIGHTED_COUNT]
    return {
        "stretches": [
            [(rows := flags.get_anomalous_rows(index)).start, rows.stop] for index in flagged
        ],
        "parked": np.flatnonzero(
            traffic_model.is_parked[traffic_model.vehicles.vehicle_by_track] & (result.labels < 0)
        ).tolist(),
        "unit": result.tracks.unit,
        "emptyTabs": [] if result.movements.is_junction else ["counts"],
        "used": {"y_down": result.y_down},
        **_serialise_site(result),
    }


def _serialise_site(result: RouteResult) -> dict[str, Any]:
    movements, clock, vehicles = result.movements, result.clock, result.space.traffic_model.vehicles
    legs = [
        {"name": leg.name, "gates": leg.gates, "ignored": leg.is_ignored}
        for leg in (movements.legs if movements.is_junction or result.user_legs else [])
    ]
    period, is_dated = None, False
    if len(vehicles.recording_spans):
        # The slider's steps fall on whole minutes of the clock, where there is one.
        first, last = float(vehicles.recording_spans.min()), float(vehicles.recording_spans.max())
        is_timed = (
            clock.origin_s is not None
            and clock.ticks_per_second
            and last - first > QUARTER_S * clock.ticks_per_second
        )
        step = 60 * (clock.ticks_per_second or 1) if is_timed else (last - first) / 100
        if is_timed:
            first -= (first + (clock.origin_s or 0) * (clock.ticks_per_second or 1)) % step
            is_dated = clock.shows_date(first)
        period = {"first": first, "step": step, "steps": int((last - first) // (step or 1)) + 1}
    classes = sorted(set(result.tracks.classes))
    return {
        "legs": legs,
        "yDown": result.y_down,
        "north": result.north,
        "origin": result.tracks.origin,
        "usesSite": result.saved_site is not None,
        "timeKind": result.tracks.time_kind,
        "clock": {"zero": clock.origin_s, "perSecond": clock.ticks_per_second, "dated": is_dated},
        "period": period,
        "classes": classes if 1 < len(classes) <= MAX_CLASS_COUNT else [],
    }
