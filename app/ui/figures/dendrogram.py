"""The top of a linkage tree, with its cut if the method made one."""

from html import escape

import numpy as np

from app.ui.colours import get_cluster_colour
from app.ui.figures.style import (
    INK,
    MUTED,
    Figure,
    create_axis,
    create_figure,
    create_marker_line,
    create_message_figure,
    encode_items,
    format_title,
)
from clustering.core.formatting import format_count
from clustering.methods.agglomerative import LinkageTree
from clustering.pipeline.result import Result
from clustering.settings.method import MAX_SLIDER_K

MAX_LEAF_COUNT = MAX_SLIDER_K + 4
MAX_NAMED_ITEMS = 12
# With no cut, a branch takes the colour of a cluster that has this fraction of its items.
MIN_PURITY = 0.9


def plot_dendrogram(
    result: Result,
    tree: LinkageTree,
    click_settings: dict[str, str],
    colours: list[int],
    selection: list[int],
) -> Figure:
    """A click at a height sets k, and `click_settings`."""
    item_count = len(result.space)
    if item_count < 2:
        return create_message_figure(f"A tree needs at least two {result.item_noun}s.")
    leaf_count = min(MAX_LEAF_COUNT, item_count)
    groups = tree.cut(leaf_count)
    leaf_by_item = groups[result.space.sample.proxies]
    # heights[k - 1] is the merge that takes k + 1 groups to k.
    heights = np.r_[tree.merges[::-1, 2], 0][:leaf_count]
    # The method's own cut, whatever the user has merged or split since.
    branch_count = result.assignment.branch_count or 0
    cut_index = branch_count - 1 if 0 < branch_count <= leaf_count else None
    top = (heights[0] or 1) * 1.06
    ceilings = np.r_[top, heights[:-1]]
    branches: dict[str, tuple[list[float | None], list[float | None]]] = {}
    leaf_items: list[np.ndarray] = []

    def draw_node(node: int) -> tuple[float, float, np.ndarray]:
        """Returns the node's x, its height and its items. The depth is at most `MAX_LEAF_COUNT`."""
        if node < 2 * item_count - leaf_count:
            while node >= item_count:
                node = int(tree.merges[node - item_count, 0])
            leaf_items.append(np.flatnonzero(leaf_by_item == groups[node]))
            return len(leaf_items) - 1, 0.0, leaf_items[-1]
        *children, height, _ = tree.merges[node - item_count]
        left, right = (draw_node(int(child)) for child in children)
        middle = (left[0] + right[0]) / 2
        for x, y, items in (left, right):
            cluster = _find_majority_cluster(result, items)
            if cut_index is None:
                is_coloured = y == 0 or np.mean(result.labels[items] == cluster) >= MIN_PURITY
            else:
                is_coloured = y <= heights[cut_index]
            colour = get_cluster_colour(cluster, colours) if is_coloured else MUTED
            xs, ys = branches.setdefault(colour, ([], []))
            xs += [x, x, middle, None]
            ys += [y, height, height, None]
        return middle, height, np.r_[left[2], right[2]]

    draw_node(2 * item_count - 2)
    lines = [
        {"x": xs, "y": ys, "mode": "lines", "line": {"color": colour, "width": 1.6}}
        | {"hoverinfo": "skip"}
        for colour, (xs, ys) in branches.items()
    ]
    shows_names = len(result.labels) <= MAX_NAMED_ITEMS
    k_values = np.arange(1, min(leaf_count, MAX_SLIDER_K) + 1)
    cuts = {
        "type": "bar",
        "orientation": "h",
        "x": [leaf_count + 1] * len(k_values),
        "base": -1,
        "y": ((heights + ceilings) / 2)[k_values - 1].tolist(),
        "width": (ceilings - heights)[k_values - 1].tolist(),
        "customdata": [{"set": click_settings | {"k": int(n)}} for n in k_values],
        "hovertext": [f"Cut here for {format_count(int(n), 'group')}" for n in k_values],
        "hoverinfo": "text",
        "marker": {"color": "rgba(0,0,0,0)"},
    }
    return create_figure(
        [cuts, *lines, _create_leaf_trace(result, leaf_items, colours, selection, -0.04 * top)],
        create_axis(
            f"{result.item_noun}s" if shows_names else f"{result.item_noun}s in each branch",
            tickvals=list(range(leaf_count)),
            ticktext=[
                escape(result.tracks.names[items[0]][-16:]) if shows_names else str(len(items))
                for items in leaf_items
            ],
            tickfont={"size": 9},
            tickangle=-90 * (leaf_count > 30),
            range=[-1, leaf_count],
            automargin=shows_names,
            showgrid=False,
        ),
        create_axis(
            format_title("merge distance", result.unit), range=[-0.09 * top, top], automargin=False
        ),
        margin={"l": 52, "r": 10, "t": 8, "b": 44},
        shapes=[]
        if cut_index is None
        else [create_marker_line("y", (heights + ceilings)[cut_index] / 2)],
        hovermode="closest",
        hoverdistance=6,
    )


def _find_majority_cluster(result: Result, items: np.ndarray) -> int:
    return int(np.bincount(result.labels[items] + 1).argmax()) - 1


def _create_leaf_trace(
    result: Result, leaf_items: list[np.ndarray], colours: list[int], selection: list[int], y: float
) -> Figure:
    clusters = [_find_majority_cluster(result, items) for items in leaf_items]
    names = [*map(escape, result.names), f"no {result.analysis.cluster_noun}"]
    is_selected = np.isin(np.arange(len(result.labels)), selection)
    has_selection = [bool(is_selected[items].any()) for items in leaf_items]
    return {
        "x": list(range(len(leaf_items))),
        "y": [y] * len(leaf_items),
        "customdata": [{"select": encode_items(items)} for items in leaf_items],
        "hovertext": [
            f"{format_count(len(items), result.item_noun)}, mostly {names[cluster]}"
            for items, cluster in zip(leaf_items, clusters)
        ],
        "hoverinfo": "text",
        "mode": "markers",
        "marker": {
            "color": [get_cluster_colour(cluster, colours) for cluster in clusters],
            "size": [12 if is_marked else 8 for is_marked in has_selection],
            "opacity": 1,
            "line": {"color": INK, "width": [2 * is_marked for is_marked in has_selection]},
        },
    }
