"""The Trends tab: the limits, and what they make of one drive. It answers before the job does."""

from typing import Any

from dash import Input, Output, dcc, html, no_update

from app.analyses.phases.figures.timeline import plot_trends
from app.ui.analysis_view import Tab
from app.ui.components import create_chart, create_table, register_tab_callback
from app.ui.controls import create_control
from app.ui.view_state import ViewKeys, load_view_state
from clustering.analyses.phases.result import PhaseResult
from clustering.analyses.phases.settings import TREND_SETTINGS
from clustering.analyses.phases.signals import CHANNEL_NAMES
from clustering.analyses.settings import Settings
from clustering.core.channel_names import get_channel_heading

HELP = (
    "A piece that rises or falls by more than theta is increasing or decreasing. "
    "Any other is stable: "
    "high above delta, else low. A stable piece under gamma seconds joins a neighbour, and a "
    "phase under tau seconds is set aside."
)


def create_layout(settings: Settings) -> list[Any]:
    rows = [
        [
            get_channel_heading(channel),
            *(create_control(f"{limit}_{name}", settings) for limit in ("theta", "delta")),
        ]
        for name, channel in CHANNEL_NAMES.items()
    ]
    rows.append(["Seconds", create_control("gamma", settings), create_control("tau", settings)])
    limits = html.Div(
        [create_table(["", "", ""], rows), html.P(HELP, className="hint")], className="sheet limits"
    )
    return [
        limits,
        dcc.Store("trends-settings"),
        create_chart("trends", "Trends", "of the drive in the timeline"),
    ]


@register_tab_callback(
    "trends",
    Output("trends-chart", "figure"),
    Input("trends-settings", "data"),
    Input("drive", "value"),
)
def draw_trends(keys: ViewKeys | None, fields: dict[str, Any] | None, drive: int | None) -> Any:
    if keys is None:
        return no_update
    result = load_view_state(keys, PhaseResult).result
    model_limits: dict[str, Any] = result.saved_model.trend_limits if result.saved_model else {}
    settings = Settings(**(fields or keys["settings"]) | model_limits)
    return plot_trends(result.logs, min(drive or 0, len(result.logs.series) - 1), settings)


TABS = [Tab("trends", "Trends", create_layout, order=30, settings=TREND_SETTINGS, is_tall=True)]
