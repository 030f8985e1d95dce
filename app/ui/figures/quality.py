"""The silhouette against k, against eps and per item, and the k-distance curve."""

from html import escape

import numpy as np

from app.ui.colours import get_cluster_colour
from app.ui.figures.style import (
    ACCENT,
    INK,
    MUTED,
    Figure,
    create_axis,
    create_figure,
    create_log_axis,
    create_marker_line,
    create_message_figure,
    format_title,
)
from clustering.core.formatting import format_quantity
from clustering.pipeline.result import Result

# A curve over all tracks is thinned to about this many points, which is more than it has pixels.
MAX_CURVE_POINTS = 700


def plot_silhouette_by_k(result: Result) -> Figure:
    curve = result.assignment.k_curve
    if curve is None or result.assignment.k is None or len(curve.k) == 0:
        return create_message_figure(f"Needs two {result.item_noun}s<br>that differ.")
    best = {
        "x": curve.k.tolist(),
        "y": curve.best.tolist(),
        "customdata": [{"set": {"k": k}} for k in curve.k.tolist()],
        "name": "best run",
        "mode": "lines+markers",
        "line": {"color": ACCENT, "width": 2},
        "marker": {"size": 4},
        "hovertemplate": "k = %{x}: %{y:.3f}<extra></extra>",
    }
    traces = [best]
    if curve.mean is not None:
        line = {"color": MUTED, "width": 1.2, "dash": "dot"}
        mean = {"y": curve.mean.tolist(), "name": "mean of runs", "mode": "lines", "line": line}
        traces.append({"x": best["x"], "hoverinfo": "skip"} | mean)
    return create_figure(
        traces,
        create_axis("k", tickformat="d", dtick=1 if len(curve.k) < 8 else None),
        create_axis("silhouette"),
        shapes=[create_marker_line("x", result.assignment.k)],
        showlegend=len(traces) > 1,
    )


def plot_silhouette_by_eps(result: Result) -> Figure:
    curve = result.assignment.eps_curve
    if curve is None or result.assignment.eps is None or np.isnan(curve.silhouettes).all():
        return create_message_figure("No eps gives<br>two groups.")
    eps = curve.eps.tolist()
    traces = [
        {
            "x": eps,
            "y": curve.silhouettes.tolist(),
            "customdata": [{"set": {"eps": value}} for value in eps],
            "text": [
                f"{n} groups, {x:.1%} noise"
                for n, x in zip(curve.cluster_counts, curve.noise_fractions)
            ],
            "name": "silhouette",
            "line": {"color": ACCENT, "width": 2},
            "hovertemplate": "eps %{x}: %{y:.3f}<br>%{text}<extra></extra>",
        },
        {
            "x": eps,
            "y": curve.noise_fractions.tolist(),
            "name": "noise",
            "line": {"color": MUTED, "width": 1.2, "dash": "dot"},
            "hoverinfo": "skip",
        },
    ]
    shapes = [create_marker_line("x", max(result.assignment.eps, eps[0]))]
    x = create_log_axis(format_title("eps", result.unit), eps)
    return create_figure(traces, x, create_axis("silhouette"), shapes=shapes, showlegend=True)


def plot_k_distance(result: Result) -> Figure:
    rank, eps = result.assignment.min_samples or 1, result.assignment.eps or 0
    # With min_samples 1 every track is core, and the nearest other track is what eps joins.
    column = min(max(rank, 2), len(result.space)) - 1
    distances = np.sort(result.space.get_neighbours(rank).distances[:, column])
    positions = np.flatnonzero(distances > 0)
    if len(positions) == 0:
        return create_message_figure(f"Needs two {result.item_noun}s<br>that differ.")
    # The knee is at the far end, so the last tracks are all kept.
    positions = np.union1d(_downsample_positions(positions), positions[-100:])
    values = [float(f"{value:.3g}") for value in distances[positions]]
    trace = {
        "x": (positions + 1).tolist(),
        "y": values,
        "mode": "lines" if len(values) > 20 else "lines+markers",
        "line": {"color": ACCENT, "width": 2},
        "hoverinfo": "skip",
    }
    # Unseen bands across the plot, so that a click at any height sets that eps.
    edges = np.geomspace(min(values[0], eps or values[0]) / 1.1, max(values[-1], eps) * 1.1, 61)
    middles = [float(f"{value:.3g}") for value in np.sqrt(edges[1:] * edges[:-1])]
    bands = {
        "type": "heatmap",
        "x": [0, len(distances) + 1],
        "y": edges.tolist(),
        "z": [[value] for value in middles],
        "customdata": [[{"set": {"eps": value}}] for value in middles],
        **{"opacity": 0, "showscale": False, "hovertemplate": "eps %{z}<extra></extra>"},
    }
    return create_figure(
        [bands, trace],
        create_axis(f"{result.item_noun}s, sorted", tickformat=",d"),
        create_log_axis(
            format_title(f"to neighbour {column}", result.unit), [*values, eps or values[0]]
        ),
        shapes=[create_marker_line("y", eps)] if eps else [],
        hovermode="closest",
    )


def plot_item_silhouettes(result: Result, colours: list[int], selection: list[int]) -> Figure:
    if np.isnan(result.silhouette):
        return create_message_figure("The silhouette is not defined<br>for fewer than two groups.")
    values, labels, names = result.silhouettes, result.labels, result.tracks.names
    order = np.lexsort((-values, labels))[(labels < 0).sum() :]
    starts = np.r_[0, result.sizes.cumsum()]
    traces = []
    for cluster, name in enumerate(result.names):
        positions = np.arange(starts[cluster], starts[cluster + 1])
        positions = _downsample_positions(
            positions, max(2, MAX_CURVE_POINTS * len(positions) // len(order))
        )
        items = order[np.r_[positions, positions[-1]]].tolist()
        traces.append(
            {
                "x": [*positions.tolist(), int(starts[cluster + 1])],
                "y": values[items].round(3).tolist(),
                "customdata": [{"select": str(item)} for item in items],
                "text": [f"{escape(name)}, {escape(names[item])}" for item in items],
                "mode": "lines",
                "fill": "tozeroy",
                "fillcolor": get_cluster_colour(cluster, colours),
                "line": {"width": 0, "shape": "hv"},
                "hovertemplate": "%{text}: %{y:.2f}<extra></extra>",
            }
        )
    selected_positions = _downsample_positions(np.flatnonzero(np.isin(order, selection)), 200)
    dots = {
        "x": (selected_positions + 0.5).tolist(),
        "y": values[order[selected_positions]].tolist(),
        "mode": "markers",
    }
    ring = {"color": INK, "size": 7, "line": {"color": "white", "width": 1}}
    wide_clusters = np.flatnonzero(result.sizes > len(order) / 25)
    harabasz, bouldin = result.separation
    scores: Figure = {
        "text": f"Calinski-Harabasz {format_quantity(harabasz)}, Davies-Bouldin {bouldin:.2f}"
    }
    scores |= {
        "x": 1,
        "y": 1,
        "xref": "paper",
        "yref": "paper",
        "xanchor": "right",
        "yanchor": "bottom",
        "showarrow": False,
        "font": {"size": 10},
    }
    return create_figure(
        [*traces, dots | {"marker": ring, "hoverinfo": "skip"}],
        create_axis(
            f"{result.item_noun}s, by {result.analysis.cluster_noun}",
            tickvals=(starts[wide_clusters] + result.sizes[wide_clusters] / 2).tolist(),
            ticktext=wide_clusters.tolist(),
            tickangle=0,
            showgrid=False,
            range=[0, len(order)],
        ),
        create_axis("silhouette", range=[min(0, float(np.nanmin(values))) - 0.03, 1.03]),
        shapes=[create_marker_line("y", result.silhouette)],
        annotations=[] if np.isnan(harabasz) else [scores],
        margin={"l": 46, "r": 10, "t": 18, "b": 36},
        hovermode="closest",
        hoverdistance=-1,
    )


def _downsample_positions(positions: np.ndarray, count: int = MAX_CURVE_POINTS) -> np.ndarray:
    if len(positions) <= count:
        return positions
    return positions[np.linspace(0, len(positions) - 1, count).round().astype(int)]
