"""The Alignment tab: two logs, and which of their moments DTW pairs."""

from typing import Any

from dash import Input, Output, ctx, html

from app.analyses.logs.alignment_figure import plot_alignment
from app.ui.analysis_view import Tab
from app.ui.components import create_chart, create_dropdown, register_tab_callback
from app.ui.figures.style import create_message_figure
from app.ui.view_state import ViewKeys, load_view_state
from clustering.analyses.logs.result import LogResult
from clustering.analyses.settings import Settings


def create_layout(_: Settings) -> list[Any]:
    choice = html.Div(create_dropdown("aligned-channel", {}, None), className="field inline")
    return [create_chart("alignment", "DTW alignment in", "", choice)]


@register_tab_callback(
    "alignment",
    Output("alignment-chart", "figure"),
    Output("alignment-caption", "children"),
    Output("aligned-channel", "options"),
    Output("aligned-channel", "value"),
    Input("aligned-channel", "value"),
)
def draw_alignment(keys: ViewKeys, channel_name: str | None) -> tuple[Any, ...]:
    state = load_view_state(keys, LogResult)
    result, items, names = state.result, state.selection, state.result.tracks.channels
    if not 1 <= len(items) <= 2 or len(result.labels) < 2:
        prompt = (
            f"Select one {result.item_noun} to see it beside its group's most central, "
            "or Ctrl-click two."
        )
        return (
            create_message_figure(prompt),
            "",
            names,
            channel_name if channel_name in names else names[0],
        )
    first, medoid = items[0], result.find_nearest_medoid(items[0])
    nearest = int(result.space.find_nearest(first, 1)[0][0])
    second = items[1] if len(items) == 2 else nearest if medoid in (first, None) else medoid
    attribution = (
        result.anomalies.get_attribution(first) if result.anomalies.flagged[first] else None
    )
    if attribution and ctx.triggered_id != "aligned-channel":
        channel_name = names[attribution.channel]
    channel = names.index(channel_name) if channel_name in names else 0
    anomalous_rows = attribution.rows if attribution and attribution.channel == channel else None
    caption = "All channels decide the pairing." + (
        " The odd stretch is shaded." if anomalous_rows else ""
    )
    return (
        plot_alignment(result, state.colours, (first, second), channel, anomalous_rows),
        caption,
        names,
        names[channel],
    )


TABS = [Tab("alignment", "Alignment", create_layout, order=20, follows_selection=True)]
