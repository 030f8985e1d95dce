"""The cycle itself, in place of the scene; and the Parts tab, which lists its parts."""

from typing import Any

import numpy as np
from dash import Output, html

from app.analyses.cycle.figures import plot_cycle
from app.analyses.cycle.notes import describe_cycle, describe_imbalance
from app.ui.analysis_view import Tab
from app.ui.components import (
    create_attachment_buttons,
    create_button,
    create_chart,
    create_markup_output,
    create_swatch,
    create_table,
    register_chart_clicks,
    register_tab_callback,
)
from app.ui.figures.style import create_message_figure
from app.ui.view_state import ViewKeys, ViewState, load_view_state
from app.workspace import get_workspace
from clustering.analyses.cycle.result import CycleResult
from clustering.analyses.cycle.tables import build_parts_table, compute_cluster_fractions
from clustering.analyses.settings import Settings
from clustering.errors import InputError


def create_lead_layout(_: Settings) -> list[Any]:
    buttons = create_attachment_buttons("reference", "Compare with a cycle…", "Stop comparing")
    return [
        html.P("Choosing the micro-trips…", id="cycle-note", role="status"),
        create_chart("cycle", "Driving cycle", "", *buttons),
    ]


@register_tab_callback(
    "cycle",
    Output("cycle-chart", "figure"),
    Output("cycle-note", "children"),
    Output("reference-remove", "hidden"),
)
def draw_cycle(keys: ViewKeys) -> tuple[Any, ...]:
    state = load_view_state(keys, CycleResult)
    result = state.result
    name = get_workspace().store.load(keys["analysis"]).added.get("reference", "reference")
    try:
        note: list[Any] = [describe_cycle(result)]
        if caution := describe_imbalance(result):
            remedy = create_button("Weigh vehicles equally", "adjust", '{"equal_vehicles": true}')
            note.append(html.Span([caution, " ", remedy], className="caution"))
        return (
            plot_cycle(result, state.colours, state.selection, name),
            note,
            result.reference is None,
        )
    except InputError as error:
        return (
            create_message_figure(""),
            html.Span(str(error), className="problem"),
            result.reference is None,
        )


def create_layout(_: Settings) -> list[Any]:
    return [
        html.Div(id="parts", className="sheet", tabIndex=0),
        html.Div(id="shares", className="sheet side-sheet"),
    ]


@register_tab_callback("parts", create_markup_output("parts"), create_markup_output("shares"))
def list_parts(keys: ViewKeys) -> tuple[Any, Any]:
    return build_part_tables(load_view_state(keys, CycleResult))


def build_part_tables(state: ViewState[CycleResult]) -> tuple[Any, Any]:
    result, names = state.result, state.result.tracks.names

    def create_pin_button(label: str, action: str, item: int) -> html.Button:
        return create_button(label, "wish", f"{action},{item}", className="button small")

    def create_item_cell(item: int) -> list[Any]:
        return [
            create_swatch(result.labels[item], state.colours),
            create_button(names[item], "select", str(item)),
        ]

    pinned_rows = [
        [
            create_item_cell(item),
            "pinned" if result.pin_states[item] > 0 else "banned",
            create_pin_button("Release", "release", item),
        ]
        for item in np.flatnonzero(result.pin_states).tolist()
    ]
    pin_tables = [create_table(["Your choices", "", ""], pinned_rows)] if pinned_rows else []
    try:
        cycle = result.cycle
    except InputError as error:
        return html.P(str(error), className="hint"), pin_tables
    rows: list[list[Any]] = []
    for part, record in zip(cycle.parts, build_parts_table(result).to_dict("records")):
        usage = (
            "ramp, not from the data"
            if part.item is None
            else "whole"
            if part.is_whole
            else "in part"
        )
        cells = [f"{part.start}–{part.end}", f"{usage}, joined on" if part.is_joined else usage]
        if part.item is None:
            rows.append(["–", *cells, "", ""])
        else:
            pin = (
                create_pin_button("Release", "release", part.item)
                if result.pin_states[part.item]
                else create_pin_button("Pin", "pin", part.item)
            )
            rows.append(
                [
                    create_item_cell(part.item),
                    *cells,
                    f"{record['from_s']:,.0f}",
                    [pin, " ", create_pin_button("Ban", "ban", part.item)],
                ]
            )
    fraction_rows = [
        [
            [create_swatch(index, state.colours), name],
            f"{data_fraction:.0%}",
            f"{cycle_fraction:.0%}",
        ]
        for index, (name, data_fraction, cycle_fraction) in enumerate(
            zip(result.names, result.time_fractions, compute_cluster_fractions(result))
        )
    ]
    headings = ["Micro-trip", "in the cycle (s)", "used", "from its log (s)", ""]
    return create_table(headings, rows), [
        create_table(["Share of time", "data", "cycle"], fraction_rows),
        *pin_tables,
    ]


register_chart_clicks("cycle")


TABS = [
    Tab("cycle", "Cycle", create_lead_layout, is_lead=True),
    Tab("parts", "Parts", create_layout, order=20),
]
