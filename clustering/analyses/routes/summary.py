"""What Routes adds to summary.json and to the workbooks."""

from typing import Any

import pandas as pd

from clustering.analyses.routes.counts.turning_counts import TurningCounts
from clustering.analyses.routes.preprocessing.clock import format_clock
from clustering.analyses.routes.result import RouteResult

_SHEET_BUILDERS = {
    "peak hour": TurningCounts.build_peak_sheet,
    "count sheet": TurningCounts.build_count_sheet,
    "counts": TurningCounts.build_long_table,
}


def build_count_table(result: RouteResult, title: str) -> pd.DataFrame | None:
    """Return one of the count tables, if the result has it. Under a filter, a column names that."""
    if result.counts is None or (table := _SHEET_BUILDERS[title](result.counts)) is None:
        return None
    return (
        table.assign(only=result.filter_description) if result.filter_description else table
    ).round(3)


def get_sheets(result: RouteResult) -> dict[str, pd.DataFrame]:
    tables = {title: build_count_table(result, title) for title in _SHEET_BUILDERS}
    return {title: table for title, table in tables.items() if table is not None}


def summarise_result(result: RouteResult) -> dict[str, Any]:
    junction = result.counts and _summarise_junction(result, result.counts)
    return {"used": {"origin": result.tracks.origin}, "junction": junction}


def _summarise_junction(result: RouteResult, counts: TurningCounts) -> dict[str, Any]:
    peak = counts.peak
    return {
        "legs": [leg.name for leg in result.movements.legs if not leg.is_ignored],
        "north": result.north,
        "y_down": result.y_down,
        "vehicles": len(counts.motor_trips),
        "unknown": int((counts.motor_trips["turn"] == "unknown").sum()),
        "not_counted": counts.uncounted,
        "partial_quarters": [
            format_clock(start) for start, is_complete in counts.quarters.items() if not is_complete
        ],
        "peak_hour": peak
        and {
            "start": format_clock(peak.start),
            "vehicles": peak.volume,
            "factor": round(peak.factor, 3),
        },
    }
