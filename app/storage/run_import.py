"""Copies a command's run into the data directory, for `tracklens open`."""

import hashlib
import json
from pathlib import Path

from app.storage.attachments import attach_file
from app.storage.run_manifest import RUN_FILE_NAME, RunManifest, compute_digest, read_run_manifest
from app.storage.store import Store
from app.storage.uploads import Uploads
from clustering.errors import InputError
from clustering.io.source import Source
from clustering.io.sources import find_sources, short_names
from clustering.pipeline.classifiers import (
    ClassifierStore,
    deserialise_classifier,
    get_classifier_id,
)


def import_run(store: Store, output_directory: Path) -> str:
    """Return the id of the run's analysis, which is created the first time only."""
    path = (
        output_directory.parent if output_directory.is_file() else output_directory
    ) / RUN_FILE_NAME
    manifest = read_run_manifest(path)
    identity = [str(path.parent.resolve()), path.stat().st_mtime_ns, manifest.fields]
    analysis_id = hashlib.sha256(json.dumps(identity).encode()).hexdigest()[:16]
    if any(analysis.id == analysis_id for analysis in store.list_analyses()):
        return analysis_id
    sources = _find_unchanged_sources(manifest)
    store.delete(analysis_id)
    try:
        _create_analysis(store, analysis_id, manifest, sources)
    except BaseException:
        store.delete(analysis_id)
        raise
    return analysis_id


def _find_unchanged_sources(manifest: RunManifest) -> list[Source]:
    for path in [*manifest.inputs, *manifest.files.values()]:
        if not path.exists():
            raise InputError(
                f"{path}: the run read this, and it is not there now. Put it back, or run "
                "the command again."
            )
    if compute_digest(sources := find_sources(manifest.inputs)[0]) != manifest.digest:
        raise InputError(
            f"{manifest.inputs[0]}: the input has changed since that run. Run the command again."
        )
    return sources


def _create_analysis(
    store: Store, analysis_id: str, manifest: RunManifest, sources: list[Source]
) -> None:
    uploads, (first_input, *other_inputs) = Uploads(store), manifest.inputs
    uploads.begin(analysis_id)
    for source in sources:
        with source.open_packed() as content:
            uploads.add_chunk(analysis_id, source.name, content)
    suffix = f" and {len(other_inputs)} more" if other_inputs else ""
    uploads.finish(analysis_id, first_input.name + suffix)
    store.update(
        analysis_id, settings=manifest.settings, started=True, inputs=short_names(manifest.inputs)
    )
    for name, path in manifest.files.items():
        attach_file(store, analysis_id, name, path)
    if classifier := manifest.fields.get("classifier"):
        ClassifierStore(store.get_classifier_directory(analysis_id)).save(
            get_classifier_id(classifier["key"]), deserialise_classifier(classifier["piece"])
        )
