"""The Counts tab: the diagram, the entry-exit table, volumes, the peak hour and travel times."""

import math
from typing import Any

import numpy as np
import pandas as pd
from dash import Output, html

from app.analyses.routes.figures.scene import plot_scene
from app.analyses.routes.figures.turning_diagram import plot_turning_diagram
from app.analyses.routes.figures.volumes import plot_volumes
from app.analyses.routes.notes import list_findings
from app.ui.analysis_view import Tab
from app.ui.components import (
    create_button,
    create_chart,
    create_icon,
    create_markup_output,
    create_table,
    register_chart_clicks,
    register_tab_callback,
)
from app.ui.figures.style import create_message_figure, encode_items
from app.ui.view_state import ViewKeys, ViewState, load_view_state
from clustering.analyses.routes.counts.turning_counts import MOVEMENT_COLUMNS, TurningCounts
from clustering.analyses.routes.preprocessing.vehicles import CYCLE, PEDESTRIAN, VEHICLE
from clustering.analyses.routes.result import RouteResult
from clustering.analyses.settings import Settings


def create_layout(_: Settings) -> list[Any]:
    diagram_chart = create_chart("diagram", "Turning movements", "whole time")
    volumes_chart = create_chart("volumes", "Volumes by class")
    tables = html.Div(id="count-tables", tabIndex=0)
    body = html.Div([diagram_chart, volumes_chart, tables], className="counts-body")
    save = create_button(
        [create_icon("download"), "Count sheet"],
        "download",
        "counts.xlsx",
        className="button small",
    )
    top = html.Div([html.P(id="count-notes"), save], className="counts-top")
    return [html.Div([top, body], id="counts")]


@register_tab_callback(
    "counts",
    Output("counts", "className"),
    Output("count-notes", "children"),
    create_markup_output("count-tables"),
    Output("diagram-chart", "figure"),
    Output("volumes-chart", "figure"),
)
def draw_counts(keys: ViewKeys) -> tuple[Any, ...]:
    result = load_view_state(keys, RouteResult).result
    notes: list[Any] = [html.Span(note) for note in list_findings(result)]
    if (counts := result.counts) is None:
        notes.append(create_button("If it is one, add its legs under Site.", "tab", "site"))
        return "none", notes, [], create_message_figure(""), create_message_figure("")
    vehicles = result.space.traffic_model.vehicles
    if not counts.quarters and len(vehicles.recording_spans) and not vehicles.conflicting_tracks:
        notes.append(create_button("Set the clock under Site.", "tab", "site"))
    return (
        "",
        notes,
        build_count_tables(result, counts),
        plot_turning_diagram(result, counts),
        plot_volumes(counts),
    )


def create_report_sections(state: ViewState[RouteResult]) -> dict[str, Any]:
    result, counts = state.result, state.result.counts
    sections: dict[str, Any] = {
        "The scene, with flagged tracks in red": plot_scene(result, state.colours)
    }
    if counts is None:
        return sections
    return sections | {
        "Turning counts": [
            plot_turning_diagram(result, counts),
            *build_count_tables(result, counts),
            plot_volumes(counts),
        ]
    }


def build_count_tables(result: RouteResult, counts: TurningCounts) -> list[Any]:
    return [
        *_build_peak_table(counts),
        html.H3("Motor vehicles, from and to, over the whole time"),
        _build_entry_exit_table(result, counts),
        *_build_movement_tables(result, counts),
    ]


def _build_peak_table(counts: TurningCounts) -> list[Any]:
    if (table := counts.build_peak_sheet()) is None:
        return []
    start, end = table.pop("start")[0], table.pop("end")[0]
    factors = ["–" if math.isnan(factor) else f"{factor:.2f}" for factor in table.pop("factor")]
    table = table.loc[:, (table != 0).any()]
    rows = [
        [leg, *(f"{n:,}" for n in volumes), factor]
        for (leg, *volumes), factor in zip(table.values, factors)
    ]
    return [
        html.H3(f"Peak hour, {start[-5:]} to {end[-5:]}"),
        create_table(["from", *table.columns[1:], "factor"], rows),
    ]


def _create_select_button(result: RouteResult, text: str, vehicles: Any) -> Any:
    items = result.space.traffic_model.vehicles.get_track_indices(vehicles)
    return create_button(text, "select", encode_items(items)) if len(items) else "–"


def _build_entry_exit_table(result: RouteResult, counts: TurningCounts) -> html.Table:
    trips = counts.motor_trips
    legs = [leg.name for leg in result.movements.legs if not leg.is_ignored]
    entries, exits = ([*legs, *{"unknown"} & set(trips[end])] for end in ("from_leg", "to_leg"))

    vehicles = trips["vehicle"].to_numpy()
    starts, ends = (pd.Categorical(trips[end]) for end in ("from_leg", "to_leg"))

    def create_cells(entering: np.ndarray) -> list[html.Td]:
        parts = [*(vehicles[entering & (ends == leg)] for leg in exits), vehicles[entering]]
        return [html.Td(_create_select_button(result, f"{len(part):,}", part)) for part in parts]

    body = [html.Tr([html.Th(leg), *create_cells(starts == leg)]) for leg in entries]
    head = html.Tr([html.Th(name) for name in ("from \\ to", *exits, "total")])
    total = html.Tr([html.Th("total"), *create_cells(np.ones(len(trips), bool))])
    return html.Table(
        [html.Thead(head), html.Tbody(body), html.Tfoot(total)], className="entry-exit"
    )


def _build_movement_tables(result: RouteResult, counts: TurningCounts) -> list[Any]:
    table, trips, parts = counts.build_movement_table(), counts.trips, []
    vehicles, rows_by_movement = (
        trips["vehicle"].to_numpy(),
        trips.groupby(["kind", *MOVEMENT_COLUMNS]).indices,
    )
    titles = {VEHICLE: "Movements and travel times", CYCLE: "Cycles", PEDESTRIAN: "Pedestrians"}
    for kind, rows in table.groupby("kind"):
        is_pedestrian = kind == PEDESTRIAN
        headings = [
            "leg" if is_pedestrian else "movement",
            "way" if is_pedestrian else "turn",
            "count",
        ]
        headings += ["peak"] if counts.peak else []
        headings += [] if is_pedestrian else [f"median ({result.clock.unit})", "85%"]
        body = []
        for row in rows.to_dict("records"):
            members = vehicles[rows_by_movement[kind, row["from_leg"], row["to_leg"], row["turn"]]]
            name = row["from_leg"] if is_pedestrian else f"{row['from_leg']} to {row['to_leg']}"
            cells = [row["turn"], _create_select_button(result, f"{row['count']:,}", members)]
            cells += [f"{row['peak']:,}"] if counts.peak else []
            cells += (
                []
                if is_pedestrian
                else ["–" if math.isnan(row[x]) else f"{row[x]:.1f}" for x in ("median", "slow")]
            )
            body.append([name, *cells])
        parts += [html.H3(titles[kind]), create_table(headings, body)]
    return parts


register_chart_clicks("diagram", "volumes")


TABS = [Tab("counts", "Counts", create_layout, order=10, is_tall=True)]
