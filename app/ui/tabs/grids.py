"""The Anomalies and Table tabs."""

from collections import Counter
from typing import Any

import numpy as np
from dash import Output, html
from dash_ag_grid import AgGrid

from app.ui.analysis_view import get_view
from app.ui.colours import get_cluster_colour
from app.ui.components import create_button, create_markup_output, register_tab_callback
from app.ui.drawn_items import select_drawn_items
from app.ui.figures.style import encode_items, format_title
from app.ui.view_state import ViewKeys, ViewState, load_view_state
from clustering.analyses.settings import Settings
from clustering.pipeline.result import Result

# Explaining a flag is slow. The highest scores come first, and labels.csv has them all.
MAX_EXPLAINED_COUNT = 3000


def create_grid(name: str) -> AgGrid:
    empty = (
        "Nothing is flagged. Raise Flag (or, under DBSCAN, lower eps) to see more."
        if name == "anomalies"
        else "There is nothing to list."
    )
    return AgGrid(
        id=f"{name}-grid",
        getRowId="'' + params.data.item",
        defaultColDef={"flex": 1, "minWidth": 90, "cellDataType": False},
        dashGridOptions={
            "rowHeight": 28,
            "headerHeight": 30,
            "animateRows": False,
            "rowSelection": {"mode": "multiRow", "checkboxes": False, "headerCheckbox": False}
            | {"enableClickSelection": True},
            "localeText": {"noRowsToShow": empty},
        },
        style={"height": "100%", "width": "100%"},
    )


def create_anomalies_layout(_: Settings) -> list[Any]:
    return [html.Div(id="causes", className="pick-list"), create_grid("anomalies")]


@register_tab_callback(
    "anomalies",
    create_markup_output("causes"),
    Output("anomalies-grid", "columnDefs"),
    Output("anomalies-grid", "rowData"),
)
def list_anomalies(keys: ViewKeys) -> tuple[Any, ...]:
    state = load_view_state(keys, Result)
    anomalies, items = state.result.anomalies, select_drawn_items(state.result)
    items = items[anomalies.flagged[items]]
    items = items[np.argsort(-anomalies.scores[items], kind="stable")]
    reasons = [anomalies.explain(index).detail for index in items[:MAX_EXPLAINED_COUNT]]
    values = {
        "cause": [anomalies.get_cause(item) for item in items],
        "when": [anomalies.format_time(item) for item in items],
        "reason": reasons + ["select it to see why"] * (len(items) - len(reasons)),
    }
    longest = max([10, *map(len, values["when"])])
    time_column = {"field": "when", "headerName": "When", "minWidth": 8 * longest + 8}
    columns = [
        _define_number_column("score", "Score"),
        {"field": "cause", "headerName": "Kind", "minWidth": 150},
        *([time_column] if any(values["when"]) else []),
        {"field": "reason", "headerName": "Why", "flex": 6, "tooltipField": "reason"},
    ]
    causes = np.array(values["cause"])
    kinds = [
        create_button(
            [html.Span(cause.capitalize()), html.Small(f"{count:,}")],
            "cause",
            encode_items(items[causes == cause]),
            title="Show only these",
        )
        for cause, count in Counter(values["cause"]).most_common()
    ]
    clear = create_button([html.Span("All kinds"), html.Small(f"{len(items):,}")], "clear")
    return [clear, *kinds] if len(kinds) > 1 else [], *_build_grid_data(
        state, items, columns, values
    )


@register_tab_callback("table", Output("table-grid", "columnDefs"), Output("table-grid", "rowData"))
def list_items(keys: ViewKeys) -> tuple[Any, Any]:
    state = load_view_state(keys, Result)
    result, items = state.result, select_drawn_items(state.result)
    to_medoids = np.c_[
        result.space.measure_between(items, result.medoids), np.full(len(items), np.nan)
    ]
    distances = to_medoids[np.arange(len(items)), result.labels[items]]
    remarks = [explanation.summary for explanation in result.explain_items([])[items]]
    masks = [result.anomalies.flagged[items], np.isin(items, result.medoids)]
    values = {
        "silhouette": result.silhouettes[items].round(3).tolist(),
        "gap": distances.round(3).tolist(),
        "note": np.select(masks, ["flagged", "most central"], np.array(remarks, object)).tolist(),
    }
    extra_columns = get_view(result.settings.analysis).get_columns(result)
    if "label" in result.attributes:
        extra_columns = {
            f"Known {result.analysis.cluster_noun}": np.array(result.attributes["label"], object)
        } | extra_columns
    text_columns: list[dict[str, Any]] = []
    number_columns: list[dict[str, Any]] = []
    for index, (title, column) in enumerate(extra_columns.items()):
        values[name := f"own{index}"] = column[items].tolist()
        pattern = ",d" if column.dtype.kind == "i" else ",.3~r"
        text = {"field": name, "headerName": title}
        (text_columns if column.dtype == object else number_columns).append(
            text if column.dtype == object else _define_number_column(name, title, pattern)
        )
    columns = [
        *text_columns,
        _define_number_column("silhouette", "Silhouette"),
        _define_number_column("gap", format_title("To most central", result.unit)),
        _define_number_column("score", "Anomaly score"),
        {"field": "note", "headerName": "Note"},
        *number_columns,
    ]
    return _build_grid_data(state, items, columns, values)


def _build_grid_data(
    state: ViewState[Result],
    items: np.ndarray,
    columns: list[dict[str, Any]],
    values: dict[str, list[Any]],
) -> tuple[Any, Any]:
    """Items and clusters sort by their numbers, and show their names."""
    result, labels = state.result, state.result.labels[items].tolist()
    names = [result.tracks.names[item] for item in items]
    groups = [*result.names, f"No {result.analysis.cluster_noun}"]
    values |= {
        "item": items.tolist(),
        "name": names,
        "cluster": labels,
        "group": [groups[label] for label in labels],
        "colour": [get_cluster_colour(label, state.colours) for label in labels],
        "score": result.anomalies.scores[items].round(6).tolist(),
    }
    item = {
        "field": "item",
        "headerName": result.item_noun.capitalize(),
        "valueFormatter": {"function": "params.data.name"},
        "minWidth": min(280, 45 + 7 * max(9, *map(len, names), 0)),
    }
    cluster = {
        "field": "cluster",
        "headerName": result.analysis.cluster_noun.capitalize(),
        "valueFormatter": {"function": "params.data.group"},
        "minWidth": min(280, 50 + 7 * max(14, *map(len, groups))),
        "cellClass": "group-cell",
        "cellStyle": {"function": "({'--group': params.data.colour})"},
    }
    return [item, cluster, *columns], [dict(zip(values, row)) for row in zip(*values.values())]


def _define_number_column(name: str, title: str, pattern: str = ".2f") -> dict[str, Any]:
    text = f"params.value == null ? '' : d3.format('{pattern}')(params.value)"
    return {
        "field": name,
        "headerName": title,
        "type": "rightAligned",
        "minWidth": max(90, 40 + 7 * len(title)),
    } | {"valueFormatter": {"function": text}}
