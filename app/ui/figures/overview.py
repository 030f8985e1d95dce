"""Curves and the map for the report, and as SVG. The page paints them on canvases instead."""

from html import escape

import numpy as np

from app.ui.colours import ANOMALY_COLOUR, get_cluster_colour
from app.ui.figures.style import INK, Figure, create_axis, create_figure, encode_array
from app.ui.profiles import compute_profiles
from clustering.pipeline.result import Result

MAX_NUMBERED_CLUSTERS, MAX_CHANNEL_COUNT = 40, 8


def plot_medoid_curves(result: Result, colours: list[int]) -> Figure:
    """A panel for each channel, with each cluster's most central item."""
    channels = result.analysis.format_channels(result.tracks.channels)[:MAX_CHANNEL_COUNT]
    medoids = result.tracks.series.take(result.medoids[:MAX_NUMBERED_CLUSTERS])
    traces = [
        {
            "x": np.linspace(0, 1, len(curve)).round(3).tolist(),
            "y": encode_array(curve),
            "yaxis": f"y{channel + 1}".replace("y1", "y"),
            "name": escape(f"{index} {result.names[index]}"),
            "showlegend": channel == 0,
            "line": {"color": get_cluster_colour(index, colours), "width": 1.8},
        }
        for index, curves in enumerate(compute_profiles(medoids, 100, True) if len(medoids) else [])
        for channel, curve in enumerate(curves[:MAX_CHANNEL_COUNT])
    ]
    first, *others = (
        create_axis(
            escape(name[:24]), domain=[1 - (index + 0.9) / len(channels), 1 - index / len(channels)]
        )
        for index, name in enumerate(channels)
    )
    x = create_axis("from start to end", anchor="free", tickformat=".0%")
    axes = {f"yaxis{index}": axis for index, axis in enumerate(others, 2)}
    height = 160 + 130 * len(channels)
    return create_figure(
        traces, x, first, showlegend=True, hovermode="closest", height=height, **axes
    )


def plot_embedding(result: Result, colours: list[int], points: np.ndarray) -> Figure:
    sample = result.space.sample
    labels, flagged = result.labels[sample.items], result.anomalies.flagged[sample.items]
    names = [*map(escape, result.names), f"No {result.analysis.cluster_noun}"]

    def create_trace(mask: np.ndarray, name: str, **marker: object) -> Figure:
        x, y = map(encode_array, points[mask].T)
        return {
            "x": x,
            "y": y,
            "mode": "markers",
            "marker": marker,
            "hovertext": name,
            "hoverinfo": "text",
        }

    size = float(np.clip(150 / len(points) ** 0.5, 3, 8))
    traces = [
        create_trace(
            (labels == index) & ~flagged,
            names[index],
            color=get_cluster_colour(index, colours),
            size=size,
        )
        for index in np.unique(labels)
    ]
    traces.append(create_trace(flagged, "flagged", color=ANOMALY_COLOUR, symbol="x", size=size + 2))
    spacing = np.ptp(points, axis=0).max() / 26
    offsets = spacing * np.array(
        [(1, 1), (-1, 1), (1, -1), (-1, -1), (0, 2), (2, 0), (0, -2), (-2, 0)]
    )
    medoid_points = points[sample.proxies[result.medoids[:MAX_NUMBERED_CLUSTERS]]]
    annotations = place_cluster_numbers(
        [point + 0.55 * offsets for point in medoid_points], spacing, colours
    )
    hidden = create_axis(visible=False)
    return create_figure(
        traces, hidden, hidden | {"scaleanchor": "x"}, annotations=annotations, hovermode="closest"
    )


def place_cluster_numbers(
    candidates: list[np.ndarray], spacing: float, colours: list[int]
) -> list[Figure]:
    """Annotate each cluster at the first of its `candidates` that has `spacing`, or else the
    freest.
    """
    taken, annotations = np.full((1, 2), np.inf), []
    for index, positions in enumerate(candidates):
        position = positions[
            np.abs(positions[:, None] - taken).max(axis=2).min(axis=1).clip(0, spacing).argmax()
        ]
        taken = np.r_[taken, [position]]
        border = {"bordercolor": get_cluster_colour(index, colours), "borderwidth": 2}
        annotations.append(create_tag(position, str(index), "white", INK) | border)
    return annotations


def create_tag(
    position: np.ndarray | list[float], text: str, fill: str, text_colour: str
) -> Figure:
    style = {"showarrow": False, "bgcolor": fill, "font": {"size": 12, "color": text_colour}}
    return {"x": float(position[0]), "y": float(position[1]), "text": text, **style}
