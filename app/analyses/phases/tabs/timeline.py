"""One drive, coloured by pattern, in the scene's place."""

from typing import Any

from dash import Input, Output, ctx, html

from app.analyses.phases.figures.timeline import plot_timeline
from app.ui.analysis_view import Tab
from app.ui.components import (
    create_chart,
    create_dropdown,
    register_chart_clicks,
    register_tab_callback,
)
from app.ui.view_state import ViewKeys, load_view_state
from clustering.analyses.phases.result import PhaseResult
from clustering.analyses.settings import Settings


def create_layout(_: Settings) -> list[Any]:
    return [
        create_chart(
            "timeline",
            "Timeline",
            "",
            html.Div(create_dropdown("drive", {}, None, searchable=True), className="field inline"),
        )
    ]


@register_tab_callback(
    "timeline",
    Output("timeline-chart", "figure"),
    Output("drive", "options"),
    Output("drive", "value"),
    Input("drive", "value"),
)
def draw_timeline(keys: ViewKeys, drive: int | None) -> tuple[Any, ...]:
    """Switch to the drive of the selection, unless the user has just chosen a drive."""
    state = load_view_state(keys, PhaseResult)
    result, names = state.result, state.result.logs.names
    selected = result.log_indices[state.selection]
    if len(selected) and drive not in selected and ctx.triggered_id != "drive":
        drive = int(selected[0])
    drive = drive if drive is not None and drive < len(names) else int(result.log_indices[0])
    options = [{"value": index, "label": f"Drive {name}"} for index, name in enumerate(names)]
    return plot_timeline(result, drive, state.colours, state.selection), options, drive


register_chart_clicks("timeline")


TABS = [Tab("timeline", "Timeline", create_layout, is_lead=True)]
