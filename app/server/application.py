"""Builds the dashboard and serves it."""

import errno
import importlib
import logging
import mimetypes
import multiprocessing
import os
import secrets
import signal
import socket
import sys
import threading
import webbrowser
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
import waitress
from dash import Dash, Input, Output
from flask import Flask
from platformdirs import user_data_path

from app.analyses.registry import PRESENTATIONS
from app.analyses.warmup import compile_kernels
from app.failures import DISK_ERRORS
from app.jobs.manager import JobManager
from app.jobs.process import JobProcess, set_preloaded_module
from app.jobs.queue import JOB_KINDS
from app.jobs.worker import Worker
from app.server import data_api, upload_api, view_api
from app.server.security import install_guard, is_loopback
from app.server.upload_api import MAX_ATTACHMENT_BYTES
from app.storage.run_import import import_run
from app.ui.analysis_view import VIEWS_EXTENSION
from app.ui.pages import shell
from app.workspace import WORKSPACE_EXTENSION, Workspace
from clustering.distances.alignment import compute_warping_path
from clustering.distances.backends.devices import require_gpu
from clustering.distances.registry import DEVICES, Device
from clustering.errors import InputError
from clustering.io.limits import UPLOAD
from clustering.settings.schema import check_choices

DEFAULT_PORT = 8050
# Inside the package once installed; beside it in a checkout.
ASSETS = next(
    directory / "assets"
    for directory in Path(__file__).parents[1:3]
    if (directory / "assets").is_dir()
)


def create_app(
    workspace: Workspace,
    token: str | None = None,
    scheduler: str | None = None,
    device: Device = "auto",
) -> Dash:
    # Windows' registry may claim otherwise, and browsers refuse a module of any other type.
    mimetypes.add_type("text/javascript", ".js")
    server: Any = Flask(__name__)
    server.secret_key = secrets.token_hex()
    server.extensions[WORKSPACE_EXTENSION] = workspace
    # Loading a view also registers its callbacks.
    server.extensions[VIEWS_EXTENSION] = {
        name: presentation.load_view() for name, presentation in PRESENTATIONS.items()
    }
    server.extensions[view_api.DEVICE_EXTENSION] = device
    install_guard(server, token)
    for module in (upload_api, data_api, view_api):
        server.register_blueprint(module.blueprint)
    root = workspace.store.root
    server.extensions["job_manager"] = job_manager = JobManager(root, workspace.jobs)
    app = Dash(
        __name__,
        server=server,
        title="Tracklens",
        update_title=None,
        assets_folder=str(ASSETS),
        assets_path_ignore=["js"],
        index_string=shell.INDEX_TEMPLATE,
        suppress_callback_exceptions=True,
        background_callback_manager=job_manager,
        on_error=shell.show_error,
    )
    app.layout = shell.create_layout()

    worker = Worker(root, scheduler, device)
    # A page's request ends its running job with the same outputs, so each kind has its own.
    for kind in JOB_KINDS:
        ends = Output(f"{kind}-ended", "data"), Input(f"{kind}-request", "data")
        app.callback(*ends, background=True, prevent_initial_call=True)(worker.run_job)
    return app


def run(
    host: str,
    port: int | None,
    data_dir: Path | None,
    scheduler: str | None,
    device: Device,
    no_browser: bool,
    results: Path | None = None,
) -> None:
    """With `results`, a command's output directory, it opens at that analysis."""
    check_choices("device", device, DEVICES)
    if device == "cuda" and not scheduler:
        require_gpu()
    listener = _listen(host, port)
    root = data_dir or user_data_path("tracklens", appauthor=False)
    try:
        workspace = Workspace(root)
    except DISK_ERRORS as error:
        cause = getattr(error, "strerror", error)
        raise InputError(f"{root}: it cannot be the data folder ({cause}).") from None
    page = f"analysis/{import_run(workspace.store, results)}" if results else ""
    token = None
    if not is_loopback(host):
        token = os.environ.get("TRACKLENS_TOKEN") or secrets.token_urlsafe(24)
    app = create_app(workspace, token, scheduler, device)

    set_preloaded_module("app.server.preload")
    threading.Thread(target=_warm_up, daemon=True).start()

    reachable = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
    address = f"[{reachable}]" if ":" in reachable else reachable
    url = f"http://{address}:{listener.getsockname()[1]}/{page}" + (
        f"?token={token}" if token else ""
    )
    print(f"Tracklens is at {url}\nAnalyses are kept in {root}\nPress Ctrl+C to stop.", flush=True)
    if scheduler:
        print(f"Distances are measured on Dask, at {scheduler}", flush=True)
    if not no_browser:
        threading.Thread(target=webbrowser.open, args=[url], daemon=True).start()
    logging.getLogger("waitress.queue").setLevel(logging.ERROR)
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
    try:
        waitress.serve(
            app.server,
            sockets=[listener],
            threads=8,
            max_request_body_size=max(UPLOAD.value, MAX_ATTACHMENT_BYTES) + 1,
            inbuf_overflow=MAX_ATTACHMENT_BYTES + 1,
        )
    finally:
        app.server.extensions["job_manager"].stop_supervising()
        for process in multiprocessing.active_children():
            process.kill()


def _warm_up() -> None:
    # If this fails, so will the first job, which reports the cause.
    with suppress(Exception):
        threading.Thread(target=JobProcess(compile_kernels).wait_for_exit, daemon=True).start()
    # What a first click would otherwise wait for.
    compute_warping_path(np.eye(2), np.eye(2))
    importlib.import_module("sklearn.metrics")


def _listen(host: str, port: int | None) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        return socket.create_server((host, DEFAULT_PORT if port is None else port), family=family)
    except OSError as error:
        if port is None and error.errno == errno.EADDRINUSE:
            return _listen(host, 0)
        reason = os.strerror(error.errno) if error.errno and error.errno > 0 else "unknown address"
        raise InputError(f"Cannot listen on {host}:{port or DEFAULT_PORT}: {reason}.") from None
