"""The distance matrix ordered by cluster, and the confusion matrix."""

from html import escape

import numpy as np

from app.ui.colours import get_cluster_colour
from app.ui.figures.style import (
    ACCENT,
    INK,
    Figure,
    create_axis,
    create_figure,
    encode_array,
    encode_items,
    format_title,
)
from clustering.pipeline.result import Result
from clustering.space.metrics import Agreement

# Rows and columns drawn; a larger matrix is sampled evenly.
MATRIX_SIDE = 360
# Past this many rows, labels would overlap and take a second to lay out.
MAX_LABELLED_ROWS = 30


def plot_matrix(result: Result, colours: list[int], selection: list[int]) -> Figure:
    count = len(result.labels)
    clusters = np.where(result.labels < 0, len(result.medoids), result.labels)
    order = np.lexsort((-np.nan_to_num(result.silhouettes), clusters))
    side = min(count, MATRIX_SIDE)
    step = count / side
    items = order[((np.arange(side) + 0.5) * step).astype(int)]
    heatmap = {
        "type": "heatmap",
        "z": encode_array(result.space.matrix[np.ix_(*[result.space.sample.proxies[items]] * 2)]),
        **{"x0": step / 2, "dx": step, "y0": step / 2, "dy": step},
        "meta": {"items": items.tolist()},
        "colorscale": [[0, "#10224f"], [0.12, ACCENT], [0.45, "#a9c1f5"], [1, "#f7f9fe"]],
        "colorbar": {"thickness": 10, "outlinewidth": 0}
        | {"title": {"text": format_title("distance", result.unit), "side": "right"}},
        "hovertemplate": f"%{{z:.3r}} {result.unit}<extra></extra>",
    }
    sizes = np.bincount(clusters)
    starts = sizes.cumsum() - sizes
    numbers = [*map(str, range(len(result.medoids))), "–"]
    strip = {
        "type": "bar",
        "x": (starts + sizes / 2).tolist(),
        "width": sizes.tolist(),
        "y": [0.09 * count] * len(sizes),
        "base": -0.1 * count,
        "text": [name if size > count / 70 else "" for name, size in zip(numbers, sizes)],
        "constraintext": "none",
        "textfont": {"size": 9},
        "textposition": "inside",
        "insidetextanchor": "middle",
        "textangle": 0,
        "hovertext": [*map(escape, result.names), f"No {result.analysis.cluster_noun}"],
        "hoverinfo": "text",
        "customdata": [{"cluster": c} for c in [*range(len(result.medoids)), -1]],
        "marker": {
            "color": [get_cluster_colour(c, colours) for c in [*range(len(result.medoids)), -1]]
        },
    }
    positions = np.unique((np.flatnonzero(np.isin(order, selection)) // step + 0.5) * step).tolist()
    ring = {"color": "white", "size": 7, "line": {"color": INK, "width": 1.5}}
    selection_trace = {
        "x": positions,
        "y": positions,
        "mode": "markers",
        "marker": ring,
        "hoverinfo": "skip",
    }
    hidden: Figure = {"showticklabels": False, "showgrid": False}
    return create_figure(
        [heatmap, strip, selection_trace],
        create_axis(range=[0, count], **hidden),
        create_axis(
            f"{result.item_noun}s, by {result.analysis.cluster_noun}",
            range=[count, -0.1 * count],
            **hidden,
        ),
        margin={"l": 30, "r": 10, "t": 4, "b": 8},
        hovermode="closest",
    )


def plot_confusion(result: Result, name: str, agreement: Agreement) -> Figure:
    # Rows follow their commonest cluster, so that agreement shows as a diagonal.
    rows = np.argsort(agreement.confusion.argmax(axis=1), kind="stable").tolist()
    cells = agreement.confusion[rows]
    truth = np.array(result.attributes[name])
    step = 1 if len(rows) <= MAX_LABELLED_ROWS else len(rows) // 10
    items_by_row = [np.flatnonzero(truth == label) for label in agreement.labels]

    def encode_members(row: int, cluster: int) -> str:
        return encode_items(items_by_row[row][result.labels[items_by_row[row]] == cluster])

    heatmap = {
        "type": "heatmap",
        "z": (cells / cells.sum(axis=1, keepdims=True)).round(3).tolist(),
        "text": [[str(count or "") for count in row] for row in cells],
        "texttemplate": "%{text}" if len(rows) <= MAX_LABELLED_ROWS else "",
        "textfont": {"size": 10},
        "hovertext": [[escape(agreement.labels[row])] * len(agreement.clusters) for row in rows],
        "customdata": [
            [{"select": encode_members(row, c)} for c in agreement.clusters] for row in rows
        ],
        "colorscale": [[0, "#fbfcfe"], [0.001, "#e3ebfc"], [1, ACCENT]],
        **{"zmin": 0, "zmax": 1, "showscale": False, "xgap": 1, "ygap": 1},
        "hovertemplate": "%{text} · %{z:.0%} of %{hovertext}<extra></extra>",
    }

    def create_ticks(texts: list[str], step: int = 1) -> Figure:
        positions, texts = list(range(0, len(texts), step)), texts[::step]
        return {
            "tickvals": positions,
            "ticktext": texts,
            "showgrid": False,
            "tickfont": {"size": 10},
        }

    return create_figure(
        [heatmap],
        create_axis(
            f"{result.analysis.cluster_noun} found",
            **create_ticks([str(c) if c >= 0 else "none" for c in agreement.clusters]),
        ),
        create_axis(escape(name), autorange="reversed")
        | create_ticks([escape(agreement.labels[row][:36]) for row in rows], step),
        hovermode="closest",
    )
