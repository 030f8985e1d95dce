"""The selection: one item's figures and neighbours, or the make-up of several."""

import math
from collections import Counter
from typing import Any

import numpy as np
from dash import Input, Output, State, callback, dcc, html

from app.ui.analysis_view import AnalysisView, get_view
from app.ui.components import create_button, create_icon, create_swatch, register_client_callback
from app.ui.glossary import add_definition
from app.ui.view_state import ViewKeys, ViewState, load_view_state
from clustering.core.formatting import format_quantity
from clustering.pipeline.result import Result

NEIGHBOUR_COUNT = 4


def create_layout(noun: str) -> html.Section:
    stores = [dcc.Store("picked"), dcc.Store("overlay")]
    body = html.Div(_create_prompt(noun), id="details")
    return html.Section([html.Div(id="edit-bar"), body, *stores], className="details")


def _create_prompt(noun: str) -> html.P:
    text = (
        f"Click a {noun}, or hold Shift and drag in the map to lasso several. Every view follows."
    )
    return html.P(text, className="hint")


@callback(
    Output("details", "children"),
    Input("picked", "data"),
    State("explorer-page", "data"),
    prevent_initial_call=True,
)
def show_selection(keys: ViewKeys, page: dict[str, Any]) -> Any:
    if not keys["selection"]:
        return _create_prompt(page["words"]["item"])
    state = load_view_state(keys, Result)
    title, body = (
        describe_item(state, get_view(state.result.analysis.name))
        if len(state.selection) == 1
        else _describe_items(state)
    )
    clear = create_button(create_icon("close"), "clear", label="Clear the selection (Esc)")
    return [html.Div([html.H2(title, title=title), clear], className="field-title"), *body]


@callback(Output("overlay", "data"), Input("picked", "data"), prevent_initial_call=True)
def show_overlay(keys: ViewKeys) -> dict[str, Any] | None:
    """What the scene draws over a lone selected item."""
    if len(keys["selection"]) != 1:
        return None
    result, (item,) = load_view_state(keys, Result).result, keys["selection"]
    return {"item": item, **get_view(result.settings.analysis).get_overlay(result, item)}


def _create_cluster_label(state: ViewState[Result], cluster: int) -> list[Any]:
    name = (
        state.result.names[cluster] if cluster >= 0 else f"No {state.result.analysis.cluster_noun}"
    )
    return [create_swatch(cluster, state.colours), html.Span(name)]


def describe_item(state: ViewState[Result], view: AnalysisView[Any]) -> tuple[str, list[Any]]:
    result, (item,) = state.result, state.selection
    tracks, space = result.tracks, result.space
    analysis_details, components = view.describe_item(state, item)
    details = {
        result.analysis.cluster_noun.capitalize(): _create_cluster_label(
            state, result.labels[item]
        ),
        **analysis_details,
    }
    if known_label := "label" in result.attributes and result.attributes["label"][item]:
        details["Known as"] = known_label
    if result.memberships is not None:
        memberships = result.memberships[item]
        details["Belongs"] = [
            html.Span([create_swatch(index, state.colours), f"{memberships[index]:.0%} "])
            for index in np.argsort(-memberships)[:3]
            if memberships[index] >= 0.005
        ]
    if not math.isnan(result.silhouettes[item]):
        details["Silhouette"] = f"{result.silhouettes[item]:.2f}"
    if (medoid := result.find_nearest_medoid(item)) == item:
        details["Most central"] = f"this {result.item_noun}"
    elif medoid is not None:
        distance = space.measure_between(np.array([item]), np.array([medoid]))[0, 0]
        distance_text = f", {format_quantity(distance, result.unit)} away"
        details["Most central"] = [
            create_button(tracks.names[medoid], "select", str(medoid)),
            distance_text,
        ]
    body: list[Any] = []
    if sentence := result.explain_items([item])[item].format_sentence():
        body.append(
            html.P(sentence, className="problem" if result.anomalies.flagged[item] else "found")
        )
    body.append(
        html.Dl(
            [
                element
                for name, detail in details.items()
                for element in (html.Dt(add_definition(name)), html.Dd(detail))
            ]
        )
    )
    neighbour_buttons = [
        create_button(
            [
                create_swatch(result.labels[other], state.colours),
                html.Span(tracks.names[other]),
                html.Small(format_quantity(distance, result.unit)),
            ],
            "select",
            str(other),
            title=tracks.names[other],
        )
        for other, distance in zip(*space.find_nearest(item, NEIGHBOUR_COUNT))
    ]
    if neighbour_buttons:
        title = (
            "Nearest in the sample" if space.sample.is_partial else f"Nearest {result.item_noun}s"
        )
        has_short_names = max(len(button.title) for button in neighbour_buttons) < 9  # type: ignore[attr-defined]
        components += [
            html.H3(title),
            html.Div(
                neighbour_buttons, className="pick-list two" if has_short_names else "pick-list"
            ),
        ]
    return f"{result.item_noun.capitalize()} {tracks.names[item]}", body + components


def _describe_items(state: ViewState[Result]) -> tuple[str, list[Any]]:
    result, items = state.result, np.array(state.selection)
    rows = [
        create_button(
            [*_create_cluster_label(state, cluster), html.Small(f"{count:,}")],
            "narrow",
            str(cluster),
        )
        for cluster, count in Counter(result.labels[items].tolist()).most_common()
    ]
    flagged = html.P(f"{result.anomalies.flagged[items].sum():,} flagged", className="hint")
    title = f"{len(items):,} {result.item_noun}s selected"
    return title, [flagged, html.Div(rows, className="pick-list")]


register_client_callback("explorer.receiveOverlay", Input("overlay", "data"))
