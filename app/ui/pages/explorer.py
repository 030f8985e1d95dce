"""The explorer: controls, scene, map, clusters and tabs, all linked by one selection.

`assets/js/explorer.js` holds the page's state and draws the scene, the map and the list of
clusters. It posts its settings, and `view_api.update_view` replies. Once that is painted it writes
`shown`, from which the slower views follow.
"""

from contextlib import suppress
from typing import Any

from dash import Input, Output, callback, dcc, html

from app.storage.record import Analysis
from app.ui import controls, job_progress
from app.ui.analysis_view import get_view
from app.ui.colours import ANOMALY_COLOUR, UNASSIGNED_COLOUR
from app.ui.components import (
    create_button,
    create_header,
    create_icon,
    register_client_callback,
    register_load_callback,
)
from app.ui.figures.style import encode_array
from app.ui.glossary import add_definition, get_definition
from app.ui.pages import download_menu, selection_details
from app.ui.street_map import TILES
from app.ui.summaries import describe_sample, get_headline, list_import_notes
from app.ui.tabs import tab_bar
from app.ui.view_state import ViewKeys, load_view_state
from clustering.analyses.registry import ANALYSES
from clustering.cache import CacheMissError
from clustering.embedding import embeddings
from clustering.pipeline.result import Result

AXES = {"time": "Over time", "spread": "Distribution"}


class EmbeddingKeys(ViewKeys):
    map: str


def create_layout(analysis: Analysis) -> list[Any]:
    settings = analysis.pending or analysis.settings
    view, spec = get_view(settings.analysis), ANALYSES[settings.analysis]
    page = {
        "analysis": analysis.id,
        "name": analysis.name,
        "settings": settings.to_dict(),
        "settled": analysis.settings.to_dict() if analysis.outcome else None,
        "picture": analysis.picture,
        "tiles": TILES,
        "tables": controls.serialise_controls(view, spec) | {"tabs": tab_bar.serialise_tabs(view)},
        "words": {"item": spec.item_noun, "group": spec.cluster_noun},
        "lead": view.lead_tab and view.lead_tab.name,
        "hasPositions": spec.input_kind == "positions",
        "inks": {"anomaly": ANOMALY_COLOUR, "unassigned": UNASSIGNED_COLOUR},
    }
    stores = [dcc.Store(name) for name in ("shown", "map-wanted", "map-points")]
    scene = [
        html.Div(id="scene", className="viewport"),
        _create_toolbar("scene"),
        html.P(id="message", role="status"),
        html.P(id="drawn"),
        html.A(
            "© OpenStreetMap contributors",
            href="https://www.openstreetmap.org/copyright",
            target="_blank",
            rel="noopener",
            id="street-credit",
            hidden=True,
        ),
        html.Div(
            [html.Span(), create_button("Done", "tool-done", className="button")],
            id="tool",
            hidden=True,
        ),
        job_progress.create_job_panel("result"),
        html.Div(id="offer", className="job", role="dialog"),
    ]
    if not page["hasPositions"]:
        axes = [create_button(label, "axis", name) for name, label in AXES.items()]
        if view.lead_tab:
            axes = [
                create_button(view.lead_tab.label, "axis", "lead"),
                create_button(f"{spec.item_noun.capitalize()}s", "axis", "time"),
                axes[1],
            ]
        legend = html.Span("Bold: the most central. Shaded: the middle 80%.", className="hint")
        scene.append(html.Div([*axes, legend], className="segmented map-kinds"))
    if view.lead_tab:
        scene.append(
            html.Div(
                [dcc.Store(f"{view.lead_tab.name}-keys"), *view.lead_tab.create_layout(settings)],
                id="lead",
            )
        )
    embedding_buttons = [
        create_button(method.label, "map", name, title=get_definition(method.label))
        for name, method in embeddings.EMBEDDINGS.items()
    ]
    similarity = [
        html.Div(id="map", className="viewport"),
        html.Div(
            embedding_buttons,
            className="segmented map-kinds",
            title=f"Similar {spec.item_noun}s lie close together",
        ),
        _create_toolbar("map"),
        html.Div(
            [html.Span(id="map-note"), job_progress.create_job_panel("extras")],
            className="map-status",
        ),
    ]
    main = [
        html.Aside(
            [
                controls.create_layout(view, settings),
                selection_details.create_layout(spec.item_noun),
            ],
            className="card side",
        ),
        html.Section(scene, className="card scene"),
        html.Section(similarity, className="card map"),
        html.Section(
            [
                html.H2(
                    [
                        f"{spec.cluster_noun.capitalize()}s",
                        html.Span("Ctrl-click for several", className="hint"),
                    ]
                ),
                html.Ul(id="groups"),
            ],
            className="card groups",
        ),
        tab_bar.create_layout(view, settings),
        dcc.Store("explorer-page", data=page),
        *stores,
    ]
    extras = [
        html.Div(id="headline", role="status"),
        create_button([create_icon("undo"), "Undo"], "undo", className="button quiet", hidden=True),
        html.A("Columns and units", href=f"/import/{analysis.id}", className="button quiet"),
        download_menu.create_layout(spec),
    ]
    top = create_header(analysis.name, spec.label, extras=extras)
    return [
        top,
        html.Main(
            main,
            id="explorer",
            className=f"explorer empty of-{spec.input_kind}"
            + (" leading" if view.lead_tab else ""),
        ),
    ]


def _create_toolbar(target: str) -> html.Div:
    tools = [
        create_button(create_icon("lasso"), "lasso", target, "Lasso (or hold Shift and drag)"),
        create_button(create_icon("fit"), "fit", target, "Show everything (or double-click)"),
        create_button(
            "SVG", "vector", target, className="vector", title=f"Save the whole {target} as SVG"
        ),
        create_button(create_icon("picture"), "picture", target, f"Save the {target} as PNG"),
    ]
    return html.Div(tools, className="segmented tools")


@callback(Output("headline", "children"), Input("shown", "data"), prevent_initial_call=True)
def show_headline(keys: ViewKeys) -> list[Any]:
    result = load_view_state(keys, Result).result
    figures: list[Any] = [
        html.Span([html.B(value), " ", add_definition(name)])
        for value, name in get_headline(result)
    ]
    if note := describe_sample(result):
        lines = [note, "The scene, the map and the tables show the sample and the anomalies."]
        title = html.Summary(f"Sample of {len(result.space):,}")
        listing = html.Div([html.P(line) for line in lines])
        figures.append(html.Details([title, listing], className="menu notes", id="sample-note"))
    if lines := list_import_notes(result.tracks):
        listing = html.Div(html.Ul([html.Li(line) for line in lines]))
        figures.append(
            html.Details([html.Summary("Import notes"), listing], className="menu notes")
        )
    return figures


@callback(
    Output("map-points", "data"),
    Input("map-wanted", "data"),
    Input("extras-wake", "data"),
    prevent_initial_call=True,
)
def show_embedding(keys: EmbeddingKeys | None, _: Any) -> dict[str, Any] | None:
    """MDS, and then a rough t-SNE, stand in while the map is on its way."""
    if keys is None:
        return None
    result = load_view_state(keys, Result).result
    method = embeddings.EMBEDDINGS.get(keys["map"], embeddings.EMBEDDINGS["mds"])
    has_too_few = keys["map"] == "tsne" and len(result.space) < embeddings.TSNE_MIN_ITEMS
    candidates = [
        (method.embed, f"MDS: too few {result.item_noun}s for t-SNE" if has_too_few else ""),
        *([(method.embed_roughly, "Refining…")] if method.embed_roughly else []),
        (embeddings.embed_mds, f"MDS, until {method.label} is ready"),
    ]
    for index, (embed, note) in enumerate(candidates):
        with suppress(CacheMissError):
            points = embed(result.space, result.settings.seed)[result.space.sample.proxies]
            if index:
                job_progress.request_job_again(keys["analysis"], "extras", result.settings)
            return {"points": encode_array(points), "note": note, "final": index == 0}
    return {"note": "The map is on its way", "final": False}


register_load_callback("explorer.boot", "explorer-page")
register_client_callback("explorer.ask", Input("result-wake", "data"))
register_client_callback("explorer.receiveMap", Input("map-points", "data"))
