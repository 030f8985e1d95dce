"""The routes that send bulk data: shapes to draw, names, figures and downloads."""

import tempfile
from typing import TypedDict

import numpy as np
from flask import Response, request, send_file
from plotly.io.json import to_json_plotly

from app.server.blueprint import create_blueprint, parse_body, parse_query_settings
from app.server.downloads import get_download_writers
from app.ui.analysis_view import get_view
from app.ui.figures.overview import plot_embedding
from app.ui.figures.style import encode_array
from app.ui.profiles import choose_point_count, compute_profiles
from app.ui.view_state import ViewKeys, load_view_state
from app.workspace import get_workspace
from clustering.analyses.settings import Settings
from clustering.api import get_items
from clustering.core.series import Series
from clustering.embedding.embeddings import EMBEDDINGS
from clustering.errors import InputError
from clustering.pipeline.result import Result
from clustering.pipeline.run import Run
from clustering.space.sampling import MAX_SAMPLE_SIZE
from clustering.timeseries.channels import get_channel_assessment

# The import page's sketch shows this many at most.
MAX_SKETCH_TRACKS, MAX_SKETCH_LOGS = 5000, 100
# The origin is the median of this many points.
ORIGIN_POINT_COUNT = 10_000
KMH_PER_MPS = 3.6

blueprint = create_blueprint("data")


class Profiles(TypedDict):
    """`values` is an encoded [item, channel, point] array."""

    channels: list[str]
    points: int
    values: dict[str, str]


@blueprint.post("/analyses/<analysis_id>/geometry")
def get_geometry(analysis_id: str) -> Response:
    """Send the tracks that the body lists as int32 or, with none, enough for a sketch.

    The reply is the float64 origin (x, y), an int32 count, the int32 offsets, and the float32
    points relative to the origin.
    """
    series = get_items(get_workspace().create_run(analysis_id, parse_query_settings())).series
    origin = np.median(series.values[:: len(series.values) // ORIGIN_POINT_COUNT + 1], axis=0)
    series = series.take(_parse_items(len(series), MAX_SKETCH_TRACKS))
    arrays = (
        origin.astype("<f8"),
        np.r_[len(series), series.offsets].astype("<i4"),
        (series.values - origin).astype("<f4"),
    )
    return Response(
        b"".join(array.tobytes() for array in arrays), mimetype="application/octet-stream"
    )


@blueprint.post("/analyses/<analysis_id>/profiles")
def get_profiles(analysis_id: str) -> Profiles:
    """Like `get_geometry`, for logs. A sketch shows them as they were read."""
    run, is_sketch = (
        get_workspace().create_run(analysis_id, parse_query_settings()),
        not request.get_data(),
    )
    logs = run.read() if is_sketch else get_items(run)
    series, channels = (
        logs.series.take(_parse_items(len(logs.series), MAX_SKETCH_LOGS)),
        logs.channels,
    )
    if is_sketch:
        series, channels = _select_sketch_channels(run, series)
    point_count = choose_point_count(min(len(logs.series), MAX_SAMPLE_SIZE), max(1, len(channels)))
    values = compute_profiles(series, point_count, request.args.get("axis") != "spread")
    return {
        "channels": run.analysis.format_channels(channels),
        "points": point_count,
        "values": encode_array(values),
    }


@blueprint.get("/analyses/<analysis_id>/names")
def get_item_names(analysis_id: str) -> list[str]:
    return get_items(get_workspace().create_run(analysis_id, parse_query_settings())).names


@blueprint.get("/analyses/<analysis_id>/download/<name>")
def download_file(analysis_id: str, name: str) -> Response:
    """With `check`, only raise what the download would: a browser shows no reason for a failure."""
    workspace = get_workspace()
    revision = request.args.get("revision") or workspace.store.get_revision(analysis_id)
    result = workspace.get_result(analysis_id, parse_query_settings(), revision)
    if name not in (writers := get_download_writers(analysis_id, result)):
        raise InputError(f"This result has no {name}.")
    if "check" in request.args:
        if name not in [
            "edits.json",
            *(file.name for file in result.run.outputs.files if not file.can_fail),
        ]:
            result.get_summary_fields()
        return Response()
    file = tempfile.TemporaryFile(dir=workspace.store.root / "jobs")  # noqa: SIM115
    writers[name](file)
    file.seek(0)
    return send_file(file, as_attachment=True, download_name=name)


@blueprint.post(f"/analyses/<analysis_id>/figure/<any(scene, {', '.join(EMBEDDINGS)}):name>")
def get_figure(analysis_id: str, name: str) -> Response:
    """Send the scene or a map for Plotly to draw, since a canvas cannot be saved as SVG."""
    state = load_view_state(parse_body(ViewKeys) | {"analysis": analysis_id}, Result)
    result = state.result
    if name in EMBEDDINGS:
        points = EMBEDDINGS[name].embed(result.space, result.settings.seed)
        figure = plot_embedding(result, state.colours, points)
    else:
        figure = get_view(result.analysis.name).plot_scene(result, state.colours)
    return Response(to_json_plotly(figure), mimetype="application/json")


def _select_sketch_channels(run: Run[Settings], series: Series) -> tuple[Series, list[str]]:
    if run.analysis.input_kind == "speed":
        return Series(series.values[:, :1] * KMH_PER_MPS, series.offsets), ["speed_kmh"]
    assessment = get_channel_assessment(run)
    indices = assessment.select(run.settings.channels)
    return Series(series.values[:, indices], series.offsets), [
        assessment.names[index] for index in indices
    ]


def _parse_items(item_count: int, max_sketch_count: int) -> np.ndarray:
    body = request.get_data()
    items = np.frombuffer(body, "<i4", len(body) // 4)
    if len(items) > item_count or ((items < 0) | (items >= item_count)).any():
        raise InputError("There are no such items. Reload the page.")
    return items if len(items) else np.arange(0, item_count, item_count // max_sketch_count + 1)
