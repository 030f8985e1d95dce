"""The routes that create and delete analyses, and that add files to them."""

import io
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path, PureWindowsPath
from typing import TypedDict

from flask import Response, request, send_file

from app.server.blueprint import create_blueprint, parse_body
from app.storage.attachments import attach_file, get_attachment_handler
from app.ui.analysis_view import get_view
from app.workspace import get_workspace
from clustering.analyses.registry import ATTACHMENTS
from clustering.analyses.settings import Settings
from clustering.core.filesystem import read_bytes, retry_while_locked
from clustering.errors import InputError
from clustering.io.limits import FILES, UPLOAD

# The server holds a request's body in memory up to this size, and would spool a larger one to the
# system's temporary directory. So an upload arrives in chunks.
MAX_ATTACHMENT_BYTES = 50 * 10**6
UPLOAD_CHUNK_BYTES = 16 * 2**20
# File systems allow 255.
MAX_FILE_NAME_BYTES = 249

blueprint = create_blueprint("uploads")


class UploadStart(TypedDict):
    id: str
    chunkBytes: int


class Redirect(TypedDict):
    url: str


@blueprint.post("/analyses")
def begin_upload() -> UploadStart:
    workspace, name = get_workspace(), request.args.get("name", "The upload")
    total_bytes, file_count = (request.args.get(key, type=int) for key in ("bytes", "files"))
    UPLOAD.check(total_bytes or 0, name)
    FILES.check(file_count or 0, name)
    workspace.jobs.check_writable()
    if (total_bytes or 0) > (free_bytes := shutil.disk_usage(workspace.store.root).free):
        raise InputError(
            f"{name}: the disk has only {free_bytes / 1e6:,.0f} MB free. Free some space."
        )
    analysis_id = workspace.uploads.begin(file_count=file_count, total_bytes=total_bytes)
    return {"id": analysis_id, "chunkBytes": UPLOAD_CHUNK_BYTES}


@blueprint.put("/analyses/<analysis_id>/files")
def add_chunk(analysis_id: str) -> Response:
    name, offset = request.args.get("name", ""), request.args.get("offset", 0, type=int)
    get_workspace().uploads.add_chunk(analysis_id, name, request.stream, offset)
    return Response()


@blueprint.post("/analyses/<analysis_id>/finish")
def finish_upload(analysis_id: str) -> Redirect:
    get_workspace().uploads.finish(analysis_id, request.args.get("name", "Upload"))
    return {"url": f"/import/{analysis_id}"}


@blueprint.post("/samples/<analysis>")
def add_sample(analysis: str) -> Redirect:
    settings, workspace = Settings(analysis), get_workspace()
    sample, analysis_id = get_view(analysis).sample, workspace.uploads.begin()
    content = io.BytesIO(sample.create_rows().to_csv(index=False).encode())
    workspace.uploads.add_chunk(analysis_id, f"simulated_{sample.name}.csv", content)
    workspace.uploads.finish(analysis_id, f"Sample {sample.name} (simulated)")
    workspace.store.update(analysis_id, settings=settings, started=True)
    return {"url": f"/analysis/{analysis_id}"}


@blueprint.delete("/analyses/<analysis_id>")
def delete_analysis(analysis_id: str) -> Response:
    get_workspace().delete(analysis_id)
    return Response()


@blueprint.put(f"/analyses/<analysis_id>/<any({', '.join(ATTACHMENTS)}):name>")
def add_attachment(analysis_id: str, name: str) -> Response:
    """One that does not fit the analysis's items is refused."""
    store = get_workspace().store
    run = get_workspace().create_run(analysis_id, store.load(analysis_id).settings)
    with _save_body() as path:
        get_attachment_handler(run.analysis.name, name).check_fit(run, path)
        attach_file(store, analysis_id, name, path)
    return Response()


@blueprint.delete(f"/analyses/<analysis_id>/<any(picture, {', '.join(ATTACHMENTS)}):name>")
def delete_attachment(analysis_id: str, name: str) -> Response:
    store = get_workspace().store
    if name == "picture":
        store.update(analysis_id, picture=None)
    retry_while_locked(lambda: store.get_attachment_path(analysis_id, name).unlink(missing_ok=True))
    return Response()


@blueprint.put("/analyses/<analysis_id>/picture")
def add_picture(analysis_id: str) -> Response:
    get_workspace().store.write_attachment(analysis_id, "picture", _read_body("A picture"))
    return Response()


@blueprint.put("/analyses/<analysis_id>/placement")
def place_picture(analysis_id: str) -> Response:
    placement = parse_body(tuple[float, float, float, float])
    get_workspace().store.update(analysis_id, picture=list(placement))
    return Response()


@blueprint.get("/analyses/<analysis_id>/picture")
def get_picture(analysis_id: str) -> Response:
    """As plain bytes, which only the page's script decodes: no browser will run them."""
    path = get_workspace().store.get_attachment_path(analysis_id, "picture")
    if not path.exists():
        raise InputError("The picture is missing from the data folder.")
    return send_file(io.BytesIO(read_bytes(path)), mimetype="application/octet-stream", max_age=0)


def _read_body(subject: str) -> bytes:
    if len(content := request.stream.read(MAX_ATTACHMENT_BYTES + 1)) > MAX_ATTACHMENT_BYTES:
        raise InputError(f"{subject} may hold up to {MAX_ATTACHMENT_BYTES / 1e6:g} MB.")
    return content


@contextmanager
def _save_body() -> Iterator[Path]:
    """Yield the request's body as a temporary file, under its original name."""
    name = PureWindowsPath(request.args.get("name", "")).name  # Split at either kind of slash.
    is_usable = name.isprintable() and name.strip(".") and len(name.encode()) <= MAX_FILE_NAME_BYTES
    with tempfile.TemporaryDirectory(dir=get_workspace().store.root / "jobs") as directory:
        (path := Path(directory, name if is_usable else "added")).write_bytes(
            _read_body("An added file")
        )
        yield path
