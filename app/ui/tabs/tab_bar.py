"""The tabs under the scene. Only the open one is kept up to date, through `<tab>-keys`."""

from dataclasses import replace
from typing import Any

from dash import Input, Output, dcc, html

from app.ui.analysis_view import AnalysisView, Tab
from app.ui.components import (
    create_button,
    create_chart,
    create_icon,
    register_chart_clicks,
    register_tab_callback,
)
from app.ui.figures import heatmaps, quality
from app.ui.figures.dendrogram import plot_dendrogram
from app.ui.figures.style import Figure, create_message_figure
from app.ui.glossary import get_definition
from app.ui.tabs import attributes, comparison
from app.ui.tabs.grids import create_anomalies_layout, create_grid
from app.ui.view_state import ViewKeys, load_view_state
from clustering.analyses.settings import Settings
from clustering.cache import CacheMissError
from clustering.methods import gaussian_kernel
from clustering.methods.agglomerative import get_tree
from clustering.pipeline.result import Result
from clustering.settings.method import LINKAGES

# Chart -> its title, and what a click on it does.
_QUALITY = {
    "silhouette-k": ("Silhouette by k", "click to set k"),
    "silhouette-eps": ("Silhouette by eps", "click to set"),
    "k-distance": ("k-distance", "click to set eps"),
    "silhouette-items": ("Silhouette of each", "click one"),
}
_MATRIX = ("Distance matrix", "dark blocks are tight clusters; click to select a pair")
_ANOMALIES_TAB = Tab("anomalies", "Anomalies", create_anomalies_layout)
_SHARED_TABS = [
    Tab(
        "silhouette",
        "Silhouette",
        lambda _: [create_chart(name, *titles) for name, titles in _QUALITY.items()],
        order=100,
        follows_selection=True,
    ),
    Tab(
        "dendrogram",
        "Dendrogram",
        lambda _: [create_chart("dendrogram", "Dendrogram")],
        order=110,
        follows_selection=True,
    ),
    Tab(
        "matrix",
        "Matrix",
        lambda _: [create_chart("matrix", *_MATRIX)],
        order=120,
        follows_selection=True,
    ),
    Tab("table", "Table", lambda _: [create_grid("table")], order=130),
    Tab("confusion", "Known", attributes.create_layout, order=140, is_tall=True),
    Tab("comparison", "Compare", comparison.create_layout, order=150),
]


def list_tabs(view: AnalysisView[Any]) -> list[Tab]:
    """Return the tabs under the scene, in their order."""
    tabs = [*view.tabs, replace(_ANOMALIES_TAB, order=view.anomalies_order), *_SHARED_TABS]
    return sorted((tab for tab in tabs if not tab.is_lead), key=lambda tab: tab.order)


def serialise_tabs(view: AnalysisView[Any]) -> dict[str, Any]:
    return {
        tab.name: {"roomy": tab.is_tall, "linked": tab.follows_selection} for tab in list_tabs(view)
    }


def create_layout(view: AnalysisView[Any], settings: Settings) -> html.Section:
    buttons = [
        create_button(tab.label, "tab", tab.name, role="tab", title=get_definition(tab.label))
        for tab in list_tabs(view)
    ]
    sizes = [
        create_button(create_icon("up"), "resize", "1", "Make this panel taller"),
        create_button(create_icon("down"), "resize", "-1", "Make this panel shorter"),
    ]
    panels = [
        html.Div(
            [dcc.Store(f"{tab.name}-keys"), *tab.create_layout(settings)],
            id=f"{tab.name}-panel",
            role="tabpanel",
        )
        for tab in list_tabs(view)
    ]
    bar = [html.Div(buttons, role="tablist"), html.Span(id="tab-note", className="hint"), *sizes]
    return html.Section([html.Div(bar, className="tab-bar"), *panels], className="card tabs")


@register_tab_callback("silhouette", *(Output(f"{name}-chart", "figure") for name in _QUALITY))
def draw_silhouettes(keys: ViewKeys) -> tuple[Any, ...]:
    state = load_view_state(keys, Result)
    result = state.result
    has_eps = result.assignment.eps is not None
    return (
        quality.plot_silhouette_by_k(result),
        quality.plot_silhouette_by_eps(result) if has_eps else create_message_figure(""),
        quality.plot_k_distance(result) if has_eps else create_message_figure(""),
        quality.plot_item_silhouettes(result, state.colours, state.selection),
    )


@register_tab_callback(
    "dendrogram",
    Output("dendrogram-chart", "figure"),
    Output("dendrogram-caption", "children"),
    Input("extras-wake", "data"),
)
def draw_dendrogram(keys: ViewKeys | None, _: Any) -> tuple[Figure, str]:
    if keys is None:
        return create_message_figure(""), ""
    state = load_view_state(keys, Result)
    settings = state.result.settings
    method = state.result.analysis.methods[settings.method]
    has_linkage = "linkage" in method.parameters
    linkage = settings.linkage if has_linkage else method.linkage
    effect = "set k" if has_linkage else "cut it there and switch to Agglomerative"
    caption = f"{LINKAGES[linkage]} linkage; click at a height to {effect}, or on a dot to select"
    click_settings = {"method": "agglomerative", "linkage": linkage}
    if settings.method == "kernel":
        click_settings, caption = (
            {},
            "Average linkage on the kernel's distance; click at a height to set k",
        )
    try:
        space, width = state.result.space, state.result.assignment.width
        tree = gaussian_kernel.get_kernel_tree(space, width) if width else get_tree(space, linkage)
    except CacheMissError:
        return create_message_figure("The tree is on its way."), caption
    return plot_dendrogram(
        state.result, tree, click_settings, state.colours, state.selection
    ), caption


@register_tab_callback("matrix", Output("matrix-chart", "figure"))
def draw_matrix(keys: ViewKeys) -> Figure:
    state = load_view_state(keys, Result)
    return heatmaps.plot_matrix(state.result, state.colours, state.selection)


register_chart_clicks(*_QUALITY, "dendrogram", "matrix")
