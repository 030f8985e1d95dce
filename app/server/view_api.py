"""The routes that change what is on screen: settings, edits and pins."""

from contextlib import suppress
from typing import Any, NotRequired, TypedDict

import numpy as np
from flask import Response, current_app, request
from plotly.io.json import to_json_plotly

from app.jobs.queue import JobRequest, get_job_key
from app.server.blueprint import create_blueprint, parse_body, parse_query_settings
from app.server.downloads import get_download_writers
from app.storage.record import Analysis
from app.storage.store import StaleRevisionError
from app.ui.analysis_view import AnalysisView, EditCommand, get_view
from app.ui.colours import get_cluster_colour, match_colours
from app.ui.components import get_geometry_url
from app.ui.drawn_items import select_drawn_items
from app.ui.editing import create_edit
from app.ui.figures.style import encode_array
from app.ui.job_progress import create_job_request
from app.ui.summaries import get_counts
from app.ui.tabs.attributes import list_plottable_attributes
from app.ui.view_state import ViewKeys, load_view_state
from app.workspace import get_workspace
from clustering.analyses.registry import ANALYSES, load_implementation
from clustering.analyses.settings import Settings
from clustering.cache import CacheMissError
from clustering.core.formatting import format_duration
from clustering.core.series import Series
from clustering.core.tracks import Segments, Tracks
from clustering.errors import InputError
from clustering.pipeline.result import Result
from clustering.settings.schema import Stage
from clustering.space.distance_space import Matrix
from clustering.space.sampling import Sample

# If a cache entry of one of these types is missing, the distances are still to be measured.
_ENTRIES_UP_TO_DISTANCES = (Tracks, Segments, Series, Sample, Matrix)

DEVICE_EXTENSION = "device"
blueprint = create_blueprint("view")


class ViewRequest(TypedDict):
    """`shown` is the result on screen, whose colours the new one takes over."""

    settings: dict[str, Any]
    shown: NotRequired[ViewKeys | None]


class ProblemReply(TypedDict):
    problem: str


class DurationOffer(TypedDict):
    label: str
    changes: dict[str, int]
    takes: str


class JobReply(TypedDict):
    """The job that the result needs and, if it is long, the quicker settings to offer first."""

    wish: JobRequest
    offer: list[DurationOffer]


class ResultReply(TypedDict):
    """`serialise_view` gives the reply's other keys. `unsaved` is why the settings were not."""

    unsaved: str
    shown: ViewKeys
    downloads: list[str]
    space: str
    geometry: str


class EditRequest(TypedDict):
    keys: ViewKeys
    wish: EditCommand


class EditReply(TypedDict):
    revision: str


@blueprint.post("/analyses/<analysis_id>/view")
def update_view(analysis_id: str) -> Response:
    """A plain route: a Dash callback would double a slider's latency."""
    view_request = parse_body(ViewRequest)
    reply = {"asked": view_request["settings"], **_create_reply(analysis_id, view_request)}
    return Response(to_json_plotly(reply), mimetype="application/json")


@blueprint.post("/analyses/<analysis_id>/edits")
def add_edit(analysis_id: str) -> EditReply:
    edit_request = parse_body(EditRequest)
    keys, command, edit = (
        edit_request["keys"] | {"analysis": analysis_id},
        edit_request["wish"],
        None,
    )
    if command["do"] != "undo":
        state = load_view_state(keys, Result)
        edit = create_edit(state, command, get_view(state.result.analysis.name).edit_factories)
    return {"revision": get_workspace().store.change_edits(analysis_id, keys["revision"], edit)}


@blueprint.route("/analyses/<analysis_id>/pins", methods=["POST", "DELETE"])
def set_pinned(analysis_id: str) -> Response:
    get_workspace().store.set_pinned(analysis_id, parse_query_settings(), request.method == "POST")
    return Response()


def serialise_view(result: Result, view: AnalysisView[Any], colours: list[int]) -> dict[str, Any]:
    """Return what the browser paints: the shared keys, and those that `view` adds."""
    assignment, extra = result.assignment, view.serialise(result)
    used = {
        "k": assignment.k,
        "eps": assignment.eps,
        "min_samples": assignment.min_samples,
        "width": assignment.width,
        "tolerance": result.space.tolerance,
    }
    empty_tabs = [] if list_plottable_attributes(result) else ["confusion"]
    return {
        "labels": encode_array(
            result.labels, "i1" if len(result.medoids) <= np.iinfo("i1").max else "i4"
        ),
        "flagged": encode_array(np.flatnonzero(result.anomalies.flagged), "i4"),
        "drawn": encode_array(select_drawn_items(result), "i4"),
        "hidden": None if result.visible.all() else encode_array(~result.visible, "i1"),
        "groups": [
            {"name": name, "colour": get_cluster_colour(cluster, colours), "medoid": medoid}
            for cluster, (name, medoid) in enumerate(zip(result.names, result.medoids.tolist()))
        ],
        "used": used | extra.pop("used", {}),
        "epsSteps": assignment.eps_curve.eps.tolist() if assignment.eps_curve else [],
        "noun": result.item_noun,
        "emptyTabs": empty_tabs + extra.pop("emptyTabs", []),
        "distanceUnit": result.unit,
        "message": " ".join(result.messages),
        "lastEdit": result.run.edits[-1]["says"] if result.run.edits else None,
        **extra,
    }


def _create_reply(
    analysis_id: str, view_request: ViewRequest
) -> ProblemReply | JobReply | dict[str, Any]:
    workspace = get_workspace()
    try:
        settings, saved = Settings(**view_request["settings"]), workspace.store.load(analysis_id)
        reading_names = ANALYSES[settings.analysis].list_settings(Stage.READING)
        if settings.get_key(*reading_names) != saved.settings.get_key(*reading_names):
            raise StaleRevisionError
        revision = workspace.store.get_revision(analysis_id)
        result = workspace.get_result(analysis_id, settings, revision)
    except InputError as error:
        return ProblemReply(problem=str(error))
    except CacheMissError as miss:
        _try_update(analysis_id, pending=settings)
        offers = (
            _list_offers(analysis_id, settings)
            if miss.entry_type in _ENTRIES_UP_TO_DISTANCES
            else []
        )
        return JobReply(wish=create_job_request(analysis_id, "result", settings), offer=offers)
    colours = _choose_colours(result, view_request.get("shown"), saved)
    outcome = " · ".join(" ".join(pair) for pair in get_counts(result))
    reply: ResultReply = {
        "unsaved": _try_update(
            analysis_id, settings=settings, pending=None, colours=colours, outcome=outcome
        ),
        "shown": {
            "analysis": analysis_id,
            "settings": view_request["settings"],
            "revision": revision,
            "colours": colours,
        },
        "downloads": list(get_download_writers(analysis_id, result)),
        "space": f"{result.space.identity} {settings.seed}",
        "geometry": get_geometry_url(analysis_id, settings, _get_items_version(result)),
    }
    return {**reply, **serialise_view(result, get_view(settings.analysis), colours)}


def _try_update(analysis_id: str, **changes: Any) -> str:
    """Return the error, if any. On a full disk, what is cached can still be explored."""
    try:
        get_workspace().store.update(analysis_id, **changes)
    except InputError as error:
        return str(error)
    return ""


def _list_offers(analysis_id: str, settings: Settings) -> list[DurationOffer]:
    job = get_workspace().jobs.get(get_job_key(analysis_id, "result", settings))
    # The estimates are for the CPU.
    if current_app.extensions[DEVICE_EXTENSION] != "cuda" and not (job and job.blocks_restart):
        with suppress(CacheMissError, InputError):
            run = get_workspace().create_run(analysis_id, settings)
            return [
                {
                    "label": estimate.label,
                    "changes": estimate.changes,
                    "takes": format_duration(estimate.seconds),
                }
                for estimate in load_implementation(settings.analysis).estimate_durations(run)
            ]
    return []


def _get_items_version(result: Result) -> str:
    """Return the items' digest if an attachment, and not only the settings, decides them."""
    attachments = result.analysis.attachments.items()
    is_attached = any(
        spec.changes_items and name in result.run.attachments for name, spec in attachments
    )
    return result.tracks.digest if is_attached else ""


def _choose_colours(result: Result, shown: ViewKeys | None, saved: Analysis) -> list[int]:
    with suppress(StaleRevisionError, CacheMissError):
        if (
            shown
            and (previous := load_view_state(shown, Result)).result.tracks.names
            == result.tracks.names
        ):
            return match_colours(previous.result.labels, previous.colours, result.labels)
    is_unchanged = saved.settings == result.settings and len(saved.colours) == len(result.medoids)
    return saved.colours if is_unchanged else list(range(len(result.medoids)))
