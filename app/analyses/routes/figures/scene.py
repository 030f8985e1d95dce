"""The scene for the report, and as SVG. The page paints it on a canvas instead."""

from html import escape

import numpy as np

from app.ui.colours import ANOMALY_COLOUR, get_cluster_colour
from app.ui.figures.overview import MAX_NUMBERED_CLUSTERS, create_tag, place_cluster_numbers
from app.ui.figures.style import INK, Figure, create_axis, create_figure, encode_array, format_title
from clustering.analyses.routes.geometry.polylines import to_complex
from clustering.analyses.routes.geometry.resampling import resample_by_arc_length
from clustering.analyses.routes.result import RouteResult
from clustering.core.series import Series

MAX_TRACK_COUNT, POINT_COUNT = 1500, 48


def plot_scene(result: RouteResult, colours: list[int]) -> Figure:
    def create_trace(items: np.ndarray, colour: str, width: float, opacity: float) -> Figure:
        paths = resample_by_arc_length(
            result.tracks.series.take(items), POINT_COUNT
        ).values.reshape(-1, POINT_COUNT, 2)
        x, y = np.pad(paths, [(0, 0), (0, 1), (0, 0)], constant_values=np.nan).reshape(-1, 2).T
        style = {"line": {"color": colour, "width": width}, "opacity": opacity, "hoverinfo": "skip"}
        return {"x": encode_array(x, "f8"), "y": encode_array(y, "f8"), "mode": "lines", **style}

    visible_items, flagged = np.flatnonzero(result.visible), result.anomalies.flagged
    normal_items, flagged_items = (
        indices[:: len(indices) // MAX_TRACK_COUNT + 1]
        for indices in (
            visible_items[~flagged[visible_items]],
            visible_items[flagged[visible_items]],
        )
    )
    labels = result.labels[normal_items]
    traces = [
        create_trace(normal_items[labels == index], get_cluster_colour(index, colours), 0.6, 0.45)
        for index in np.unique(labels)
    ]
    if len(flagged_items):
        traces.append(create_trace(flagged_items, ANOMALY_COLOUR, 0.9, 0.8))
    medoids = result.medoids[:MAX_NUMBERED_CLUSTERS]
    traces += [
        create_trace(medoids[index:][:1], get_cluster_colour(index, colours), 2.2, 1)
        for index in range(len(medoids))
    ]
    if len(medoids):
        traces.append(
            _create_arrow_trace(result.tracks.series.take(medoids), colours, result.y_down)
        )
    # Near the end if there is room, since routes cross in the middle.
    label_positions = [
        resample_by_arc_length(result.tracks.series.take(medoid), 30).values[-3:1:-1]
        for medoid in medoids[:, None]
    ]
    annotations = place_cluster_numbers(
        label_positions,
        np.ptp(label_positions, axis=(0, 1)).max() / 23 if label_positions else 0,
        colours,
    )
    for leg in result.movements.legs if result.movements.is_junction else []:
        position = leg.position + result.space.traffic_model.scale.lane_width * 2 * leg.outward
        annotations.append(
            create_tag([position.real, position.imag], escape(leg.name), INK, "white")
        )
    unit, autorange = result.tracks.unit, "reversed" if result.y_down else True
    y = create_axis(format_title("y", unit), scaleanchor="x", autorange=autorange)
    return create_figure(
        traces, create_axis(format_title("x", unit)), y, annotations=annotations, height=680
    )


def _create_arrow_trace(medoids: Series, colours: list[int], y_down: bool) -> Figure:
    """Early on each medoid, since its number stands near the end."""
    lines = to_complex(resample_by_arc_length(medoids, POINT_COUNT).values).reshape(-1, POINT_COUNT)
    tips = lines[:, (index := POINT_COUNT // 4)]
    heading = np.angle(lines[:, index + 1] - lines[:, index - 1], deg=True) * (-1 if y_down else 1)
    marker = {"symbol": "triangle-up", "size": 10, "angle": (90 - heading).tolist()}
    marker["color"] = [get_cluster_colour(index, colours) for index in range(len(medoids))]
    x, y = tips.real.tolist(), tips.imag.tolist()
    return {"x": x, "y": y, "mode": "markers", "marker": marker, "hoverinfo": "skip"}
