"""Starts a job when a page requests one, shows its progress, and notifies the page at its end.

A page writes a request to `<kind>-wanted`, and listens to `<kind>-wake`.
"""

import time
from typing import Any

from dash import Input, Output, State, callback, ctx, dcc, html, no_update, set_props

from app.failures import DISK_ERRORS, report_failure
from app.jobs.queue import JOB_KINDS, Job, JobRequest, get_job_key, get_request_key
from app.ui.components import create_button
from app.workspace import get_workspace
from clustering.core.formatting import format_duration
from clustering.settings.analysis import AnalysisSettings

POLL_MS = {"read": 100, "result": 100, "extras": 400, "train": 400}
# A job that has no record by then was never requested.
START_TIMEOUT_S = 45
CANCEL_TIMEOUT_S = 10


def create_job_request(analysis_id: str, kind: str, settings: AnalysisSettings) -> JobRequest:
    return {"analysis": analysis_id, "kind": kind, "settings": settings.to_dict()}


def request_job_again(analysis_id: str, kind: str, settings: AnalysisSettings) -> None:
    """For a cache entry that is still missing: another page ended its job, or it was evicted."""
    job = get_workspace().jobs.get(get_job_key(analysis_id, kind, settings))
    if job and job.state == "done" and ctx.triggered_id == f"{kind}-wake":
        set_props(
            f"{kind}-wanted",
            {"data": {**create_job_request(analysis_id, kind, settings), "asked": time.time()}},
        )


def create_job_panel(kind: str) -> html.Div:
    bar = html.Progress(id=f"{kind}-bar", max="1")
    buttons = [
        create_button(
            "Cancel", f"{kind}-back", id=f"{kind}-cancel", className="button while-active"
        ),
        create_button("Go back", f"{kind}-back", className="button once-stopped back"),
        html.Button("Run again", id=f"{kind}-retry", className="button primary once-stopped"),
    ]
    status = [html.Strong(id=f"{kind}-stage", role="status"), html.Span(id=f"{kind}-left")]
    state = [dcc.Store(f"{kind}-{name}") for name in ("wanted", "watched", "wake")]
    timer = dcc.Interval(f"{kind}-tick", POLL_MS[kind], max_intervals=0)
    return html.Div(
        [html.Div([*status, bar], className="job-text"), *buttons, *state, timer],
        id=f"{kind}-job",
        className="job",
    )


def start_job(job_request: Any, _: int | None) -> tuple[Any, Any]:
    """Request a job, unless one is under way or has failed and awaits the user's word."""
    if job_request is None:
        return no_update, None
    jobs, key = get_workspace().jobs, get_request_key(job_request)
    watched = job_request | {"since": time.time()}
    job = jobs.get(key)
    # The maps are asked for once for each result, and have no settings to go back to.
    is_retry = str(ctx.triggered_id).endswith("retry") or job_request["kind"] == "extras"
    if job and (job.is_active if is_retry else job.blocks_restart):
        return no_update, watched
    try:
        jobs.delete(key)
        jobs.check_writable()
    except DISK_ERRORS as error:
        return no_update, watched | {"problem": report_failure(error)}
    return watched, watched


def poll_job(watched: Any, ticks: int | None, notified_stage: Any) -> tuple[Any, ...]:
    """Asks for one more tick at a time, so that slow replies cannot pile up."""
    if watched is None:
        return "job", "", "", None, 0
    if "problem" in watched:
        return "job stopped", watched["problem"], "", None, 0
    job = get_workspace().jobs.get(get_request_key(watched))
    if job is None:
        if time.time() - watched["since"] > START_TIMEOUT_S:
            return "job stopped", "The request for this job never reached the server.", "", None, 0
        job = Job.create(watched["kind"])
    # Set on the side: as an output, it would close a loop of callbacks.
    if job.state == "done":
        set_props(f"{job.kind}-wake", {"data": time.time()})
        return "job", no_update, "", no_update, 0
    if not job.is_active:
        return "job stopped", job.message, "", None, 0
    if (
        job.kind == "extras" and job.stage != notified_stage
    ):  # The page takes each extra as it comes.
        set_props("extras-wake", {"data": job.stage})
    progress = str(job.progress) if job.progress else None
    return (
        "job active",
        job.stage or "Starting",
        _format_remaining_time(job),
        progress,
        (ticks or 0) + 1,
    )


def cancel_job(_: int, watched: JobRequest) -> None:
    """Waits for a job that is only just starting."""
    jobs, key, deadline = (
        get_workspace().jobs,
        get_request_key(watched),
        time.time() + CANCEL_TIMEOUT_S,
    )
    while jobs.get(key) is None and time.time() < deadline:
        time.sleep(0.05)
    jobs.cancel(key)


def _format_remaining_time(job: Job) -> str:
    if job.remaining_s is None:
        return f"{job.progress:.0%}" if job.progress else ""
    return f"{job.progress:.0%} · about {format_duration(job.remaining_s)} left in this step"


for _kind in JOB_KINDS:
    callback(
        Output(f"{_kind}-request", "data"),
        Output(f"{_kind}-watched", "data"),
        Input(f"{_kind}-wanted", "data"),
        Input(f"{_kind}-retry", "n_clicks"),
    )(start_job)
    callback(
        Output(f"{_kind}-job", "className"),
        Output(f"{_kind}-stage", "children"),
        Output(f"{_kind}-left", "children"),
        Output(f"{_kind}-bar", "value"),
        Output(f"{_kind}-tick", "max_intervals"),
        Input(f"{_kind}-watched", "data"),
        Input(f"{_kind}-tick", "n_intervals"),
        State(f"{_kind}-wake", "data"),
        prevent_initial_call=True,
    )(poll_job)
    callback(
        Input(f"{_kind}-cancel", "n_clicks"),
        State(f"{_kind}-watched", "data"),
        prevent_initial_call=True,
    )(cancel_job)
