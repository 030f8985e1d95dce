"""The Sources tab: where the speed came from, each vehicle's share, and each file's records."""

from typing import Any

from dash import Output, dcc, html

from app.ui.analysis_view import Tab
from app.ui.components import create_markup_output, create_table, register_tab_callback
from app.ui.controls import create_control
from app.ui.view_state import ViewKeys, load_view_state
from clustering.analyses.cycle.fleet import describe_speed_source
from clustering.analyses.cycle.result import CycleResult
from clustering.analyses.cycle.tables import (
    TRIED_SMOOTHING_S,
    build_file_table,
    compute_smoothing_effect,
)
from clustering.analyses.settings import Settings

MAX_ROW_COUNT = 300


def create_layout(settings: Settings) -> list[Any]:
    speed = [
        html.Strong("Speed"),
        html.P(id="speed-source"),
        create_control("smoothing", settings),
        html.P(id="smoothing-effect", className="hint"),
        create_control("frame_rate", settings),
    ]
    vehicles = [
        create_control("equal_vehicles", settings),
        html.Div(
            [html.Strong("Leave out"), html.Small("share of the data")], className="field-title"
        ),
        html.Div(
            dcc.Checklist([], list(settings.exclude), id="exclude", className="channel-list"),
            id="exclude-field",
        ),
    ]
    columns = [html.Div(part, className="site-column") for part in (speed, vehicles)]
    return [*columns, html.Div(id="files", className="sheet", tabIndex=0)]


@register_tab_callback(
    "sources",
    Output("speed-source", "children"),
    Output("smoothing-effect", "children"),
    Output("frame_rate-field", "hidden"),
    Output("exclude", "options"),
    create_markup_output("files"),
)
def draw_sources(keys: ViewKeys) -> tuple[Any, ...]:
    result = load_view_state(keys, CycleResult).result
    logs, fleet, effect = result.run.read(), result.fleet, compute_smoothing_effect(result)
    changes = (
        f"Smoothing these speeds over {TRIED_SMOOTHING_S} s would change mean acceleration by "
        f"{effect['mean_acceleration_mps2']:+.1f}%, and its spread by "
        f"{effect['acceleration_sd_mps2']:+.1f}%."
    )
    fractions = sorted(
        zip(fleet.names, fleet.seconds / fleet.seconds.sum()), key=lambda pair: -pair[1]
    )
    options = [
        {
            "value": name,
            "label": html.Span(
                [
                    html.Span(name),
                    html.Span(className="bar", style={"--share": fraction}),
                    html.Small(f"{fraction:.0%}"),
                ],
                className="channel vehicle",
            ),
        }
        for name, fraction in fractions[:MAX_ROW_COUNT]
    ]
    rows = (
        [name, *(f"{count:,}" for count in counts)]
        for name, *counts in build_file_table(result).head(MAX_ROW_COUNT).values
    )
    files = create_table(["File", "records", "cleaned", "trips", "micro-trips", "whole"], rows)
    return f"{describe_speed_source(logs)}.", changes, logs.is_timed, options, files


TABS = [
    Tab(
        "sources",
        "Sources",
        create_layout,
        order=40,
        settings=("smoothing", "frame_rate", "equal_vehicles", "exclude"),
    )
]
