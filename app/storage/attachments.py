"""Adds a file to a stored analysis. Each is checked, and stored in one normalised form."""

from pathlib import Path
from typing import Any

from app.storage.store import Store
from clustering.analyses.registry import load_implementation
from clustering.analyses.settings import Settings
from clustering.api import get_items
from clustering.core.edits import load_edits, serialise_edits
from clustering.errors import InputError
from clustering.io.formats import read_attributes
from clustering.io.source import Source
from clustering.pipeline.attributes import collect_attributes
from clustering.pipeline.implementation import AttachmentHandler
from clustering.pipeline.run import Run


def _normalise_attributes(path: Path) -> bytes:
    return read_attributes(Source(path.name, path)).to_csv(index=False).encode("utf-8-sig")


def _check_attribute_keys(run: Run[Settings], path: Path) -> None:
    collect_attributes(get_items(run), path)


_SHARED_HANDLERS: dict[str, AttachmentHandler[Settings]] = {
    "edits": AttachmentHandler(lambda path: serialise_edits(load_edits(path))),
    "attributes": AttachmentHandler(_normalise_attributes, _check_attribute_keys),
}


def get_attachment_handler(analysis: str, name: str) -> AttachmentHandler[Any]:
    handlers = {**_SHARED_HANDLERS, **load_implementation(analysis).attachments}
    if name not in handlers:
        raise InputError(f"An analysis takes no {name!r}.")
    return handlers[name]


def attach_file(store: Store, analysis_id: str, name: str, path: Path) -> None:
    handler = get_attachment_handler(store.load(analysis_id).settings.analysis, name)
    store.write_attachment(analysis_id, name, handler.normalise(path))
    store.update(analysis_id, added=store.load(analysis_id).added | {name: path.name})
