"""Logs in the explorer."""

from itertools import islice
from typing import Any

import numpy as np
from dash import html

from app.analyses.logs import tabs
from app.analyses.logs.notes import NOTES
from app.analyses.logs.tabs import differences
from app.ui.analysis_view import CLUSTERING_CONTROLS, AnalysisView, Sample, collect_tabs
from app.ui.figures.overview import plot_medoid_curves
from app.ui.view_state import ViewState
from clustering.analyses.logs.result import LogResult
from clustering.core.formatting import format_count, format_quantity
from clustering.core.tracks import Segments
from clustering.simulation import drives
from clustering.timeseries.resampling import get_time_unit

MAX_COLUMN_COUNT = 6
CONTRAST_HINT = (
    "Each pair of figures is this group's beside the others'. Hover to see what they measure."
)


def serialise_result(result: LogResult) -> dict[str, Any]:
    names = result.tracks.channels
    return {
        "used": {
            "compare": result.comparison,
            "channels": names,
            "window": result.window,
            "allow_for_road": result.allows_for_road,
        },
        # A drive's course means nothing in a comparison that ignores it.
        "axis": "spread" if result.comparison != "shape" and not result.has_short_logs else "time",
        "telling": [
            names.index(contrasts[0].channel) if contrasts else 0 for contrasts in result.contrasts
        ],
    }


def describe_item(state: ViewState[LogResult], item: int) -> tuple[dict[str, Any], list[Any]]:
    logs = state.result.tracks
    times = logs.times[logs.series.get_row_slice(item)]
    unit = get_time_unit(logs)
    duration = format_quantity(times[-1] - times[0], unit, 5)
    details = {"Length": f"{format_count(len(times), 'point')}, {duration}"}
    if isinstance(logs, Segments):
        details["Starts at"] = format_quantity(
            times[0] - logs.parent_start_times[logs.entry_indices[item]], unit, 6
        )
    return details, []


def get_overlay(result: LogResult, item: int) -> dict[str, Any]:
    payload: dict[str, Any] = {"medoid": result.find_nearest_medoid(item)}
    if result.anomalies.flagged[item]:
        attribution, last = result.anomalies.get_attribution(item), result.tracks.lengths[item] - 1
        payload |= {
            "channel": attribution.channel,
            "stretch": [attribution.rows.start / last, (attribution.rows.stop - 1) / last],
        }
    return payload


def get_table_columns(result: LogResult) -> dict[str, np.ndarray]:
    return {"Points": result.tracks.lengths} | dict(islice(result.means.items(), MAX_COLUMN_COUNT))


def create_report_sections(state: ViewState[LogResult]) -> dict[str, Any]:
    return {
        "What sets each group apart": [
            html.P(CONTRAST_HINT, className="hint"),
            differences.build_contrast_cards(state),
        ],
        "The most central of each group, in the channels that it has": plot_medoid_curves(
            state.result, state.colours
        ),
    }


VIEW: AnalysisView[LogResult] = AnalysisView(
    sample=Sample(
        "manoeuvres",
        "150 CAN logs of stops, launches, turns and lane changes.",
        drives.simulate_manoeuvres,
    ),
    notes=NOTES,
    tabs=collect_tabs(tabs),
    controls=("compare", "allow_for_road", "distance", *CLUSTERING_CONTROLS, "window"),
    more_controls=("features", "scaling", "points", "band", "tolerance", "sample", "seed"),
    anomalies_order=15,
    serialise=serialise_result,
    describe_item=describe_item,
    get_overlay=get_overlay,
    get_columns=get_table_columns,
    create_report_sections=create_report_sections,
)
