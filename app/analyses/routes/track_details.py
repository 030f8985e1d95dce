"""One track's details: its movement, its alignment with its route, and route probabilities."""

from typing import Any

import numpy as np
from dash import html

from app.ui.components import create_button, create_swatch
from app.ui.view_state import ViewState
from clustering.analyses.routes.geometry.resampling import resample_by_arc_length
from clustering.analyses.routes.result import RouteResult
from clustering.core.formatting import format_count
from clustering.distances.alignment import compute_warping_path

PATH_FRACTIONS = (0.25, 0.5, 0.75)


def get_overlay(result: RouteResult, item: int) -> dict[str, Any]:
    series, flags = result.tracks.series, result.anomalies
    opposed, pairs = flags.find_opposed_route(item), []
    medoid = result.find_nearest_medoid(item) if opposed is None else int(result.medoids[opposed])
    if medoid not in (None, item) and opposed is None and flags.get_failed_check(item) != "ghost":
        resampled = resample_by_arc_length(series.take(np.array([item, medoid])))
        path = compute_warping_path(resampled[0], resampled[1])
        pairs = np.stack([resampled[0][path[:, 0]], resampled[1][path[:, 1]]], axis=1).tolist()
    anomalous_points = flags.get_anomalous_points(item).tolist() if flags.flagged[item] else []
    return {
        "medoid": medoid,
        "pairs": pairs,
        "stretch": anomalous_points,
        "chances": _predict_routes(result, item),
    }


def describe_item(state: ViewState[RouteResult], item: int) -> tuple[dict[str, Any], list[Any]]:
    result, tracks = state.result, state.result.tracks
    start, stop = tracks.series.offsets[item : item + 2]
    extent = format_count(stop - start, "point")
    if tracks.time_kind != "none":
        extent += f", {result.clock.format_duration(tracks.times[stop - 1] - tracks.times[start])}"
    if name := tracks.classes[tracks.entry_indices[item]]:
        extent += f" ({name})"
    details: dict[str, Any] = {"Seen for": extent}
    if tracks.time_kind != "none":
        details["Enters at"] = result.clock.format_time(tracks.times[start])
    labels = {name: values[item] for name, values in result.get_label_columns([]).items()}
    if labels["turn"]:
        is_unknown = labels["from_leg"] == labels["to_leg"] == "unknown"
        details["Movement"] = (
            labels["turn"]
            if is_unknown
            else f"{labels['from_leg']} to {labels['to_leg']}, {labels['turn']}"
        )
    vehicle_by_track = result.space.traffic_model.vehicles.vehicle_by_track
    if fragments := [
        other
        for other in np.flatnonzero(vehicle_by_track == vehicle_by_track[item])
        if other != item
    ]:
        details["Joined to"] = [
            create_button(tracks.names[other], "select", str(other)) for other in fragments
        ]
    predictions = [
        html.Div(
            [
                html.Small("¼½¾"[PATH_FRACTIONS.index(prediction["share"])]),
                *(
                    html.Span(
                        [
                            html.B(f"{p:.0%}"),
                            create_swatch(route, state.colours),
                            result.names[route],
                        ]
                    )
                    for route, p in prediction["routes"][:2]
                    if p >= 0.005
                ),
            ]
        )
        for prediction in _predict_routes(result, item)
    ]
    title = html.H3("Likely route, part of the way along")
    return details, [title, html.Div(predictions, className="guesses")] if predictions else []


def get_table_columns(result: RouteResult) -> dict[str, np.ndarray]:
    tracks, by_title = result.tracks, {}
    if any(tracks.classes):
        by_title["Class"] = np.array(tracks.classes, object)[tracks.entry_indices]
    if result.movements.is_junction:
        by_title["Turn"] = result.get_label_columns([])["turn"]
    return by_title | {"Points": tracks.lengths}


def _predict_routes(result: RouteResult, item: int) -> list[dict[str, Any]]:
    """Return, at each of `PATH_FRACTIONS`, the position and the likeliest routes so far."""
    vehicles = result.space.traffic_model.vehicles
    vehicle = vehicles.vehicle_by_track[item]
    if len(result.medoids) < 2 or not vehicles.is_moving[vehicle] or result.anomalies.flagged[item]:
        return []
    path = vehicles.paths[vehicle]
    probabilities = result.centre_lines.compute_probabilities(path, vehicles.kinds[vehicle])
    predictions = []
    for fraction in PATH_FRACTIONS:
        index = round(fraction * (len(path) - 1))
        likeliest = [
            (int(r), float(probabilities[index, r])) for r in np.argsort(-probabilities[index])[:4]
        ]
        predictions.append(
            {"share": fraction, "place": [path[index].real, path[index].imag], "routes": likeliest}
        )
    return predictions
