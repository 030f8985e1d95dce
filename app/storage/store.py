"""The data directory. It may be shared with the user's own files, which are never touched.

analyses/<id>/analysis.json   name, settings and format version
analyses/<id>/edits-*.json    the user's corrections, oldest first
analyses/<id>/attributes.csv  what the user knows of the items, if anything
analyses/<id>/reference.csv   a cycle to compare with, if any
analyses/<id>/model.json      a saved classifier to label with, if any
analyses/<id>/classifiers/    the classifiers that were trained, if any
analyses/<id>/site.json       saved routes to label with, if any
analyses/<id>/picture         the picture behind the scene, if any
analyses/<id>/files/          the upload, untouched
analyses/<id>/.uploading      marks an upload that is not finished
cache/<upload's digest>/      matrices and other cache entries; safe to delete
jobs/                         job records; safe to delete
"""

import hashlib
import json
import re
import shutil
import threading
import time
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from app.storage.eviction import delete_upload_cache, iter_cache_entries, list_upload_caches
from app.storage.record import FORMAT, Analysis, deserialise_analysis, serialise_analysis
from clustering.analyses.registry import ANALYSES, ATTACHMENTS
from clustering.analyses.settings import Settings
from clustering.core.edits import Edit, load_edits, serialise_edits
from clustering.core.filesystem import read_bytes, retry_while_locked, write_atomically
from clustering.errors import InputError

RECORD_NAME = "analysis.json"
UPLOAD_MARKER = ".uploading"
INPUT_DIRECTORY = "files"
CLASSIFIER_DIRECTORY = "classifiers"
# The files beside the upload, by the name of what they hold. Each analysis has its own edits.
_FILE_NAMES = {
    "record": RECORD_NAME,
    "edits": "edits-{analysis}.json",
    "picture": "picture",
    **{name: attachment.file_name for name, attachment in ATTACHMENTS.items()},
}
ABANDONED_AFTER_S = 3600


class AnalysisNotFoundError(InputError):
    def __init__(self) -> None:
        super().__init__("There is no such analysis. It may have been deleted.")


class StaleRevisionError(InputError):
    def __init__(self) -> None:
        super().__init__("This analysis was changed in another window. Reload the page.")


class Store:
    def __init__(self, root: Path) -> None:
        self.root = root.resolve()
        self._lock = threading.Lock()
        self.cache = self.root / "cache"
        # A directory that already exists may be the user's, and keeps its permissions.
        self.root.mkdir(mode=0o700, parents=True, exist_ok=True)
        for name in ("analyses", "cache", "jobs"):
            (self.root / name).mkdir(mode=0o700, exist_ok=True)

    def create_upload_directory(self, analysis_id: str) -> None:
        directory = self._get_directory(analysis_id)
        directory.mkdir(mode=0o700, exist_ok=True)
        self.get_input_directory(analysis_id).mkdir()
        (directory / UPLOAD_MARKER).touch()

    def is_uploading(self, analysis_id: str) -> bool:
        directory = self._get_directory(analysis_id)
        return (directory / UPLOAD_MARKER).exists() and not (directory / RECORD_NAME).exists()

    def commit_upload(self, analysis: Analysis) -> None:
        self._write_record(analysis)
        (self._get_directory(analysis.id) / UPLOAD_MARKER).unlink()

    def load(self, analysis_id: str) -> Analysis:
        try:
            fields = json.loads(read_bytes(self._get_directory(analysis_id) / RECORD_NAME))
            if (version := fields["format"]) <= FORMAT:
                return deserialise_analysis(fields)
        except FileNotFoundError, AnalysisNotFoundError:
            raise AnalysisNotFoundError from None
        except ValueError, TypeError, KeyError, AttributeError:
            raise InputError("This analysis's record is damaged. Its files are intact.") from None
        raise InputError(f"A newer Tracklens saved this analysis (format {version}). Upgrade.")

    def update(self, analysis_id: str, **changes: Any) -> None:
        with self._lock:
            before = self.load(analysis_id)
            if (after := replace(before, **changes)) != before:
                self._write_record(after)

    def set_pinned(self, analysis_id: str, settings: Settings, pinned: bool) -> None:
        with self._lock:
            analysis = self.load(analysis_id)
            pins = [pin for pin in analysis.pins if pin.get_key() != settings.get_key()]
            self._write_record(replace(analysis, pins=[*pins, settings] if pinned else pins))

    def load_edits(self, analysis_id: str) -> list[Edit]:
        path = self.get_attachment_path(analysis_id, "edits")
        return load_edits(path) if path.exists() else []

    def change_edits(self, analysis_id: str, revision: str, added: Edit | None) -> str:
        """Add an edit or, with None, undo the last. Return the new revision.

        Raises `StaleRevisionError` if `revision` is not the current one.
        """
        with self._lock:
            if revision != self.get_revision(analysis_id):
                raise StaleRevisionError
            edits = self.load_edits(analysis_id)
            changed = [*edits, added] if added else edits[:-1]
            self.write_attachment(analysis_id, "edits", serialise_edits(changed))
            return self.get_revision(analysis_id)

    def get_attachment_paths(
        self, analysis_id: str, names: Iterable[str] = ATTACHMENTS
    ) -> dict[str, Path]:
        """Return the paths of those of `names` that exist."""
        paths = {name: self.get_attachment_path(analysis_id, name) for name in names}
        return {name: path for name, path in paths.items() if path.exists()}

    def get_revision(self, analysis_id: str) -> str:
        """Changes whenever the edits, or a file that was added to the analysis, do."""
        content = b"".join(
            map(
                read_bytes, self.get_attachment_paths(analysis_id, ["edits", *ATTACHMENTS]).values()
            )
        )
        return hashlib.sha256(content).hexdigest()[:16]

    def get_attachment_path(self, analysis_id: str, name: str) -> Path:
        kind = self.load(analysis_id).settings.analysis if name == "edits" else ""
        return self._get_directory(analysis_id) / _FILE_NAMES[name].format(analysis=kind)

    def write_attachment(self, analysis_id: str, name: str, content: bytes) -> None:
        try:
            write_atomically(self.get_attachment_path(analysis_id, name), content)
        except FileNotFoundError:
            raise AnalysisNotFoundError from None
        except OSError as error:
            raise InputError(f"The change could not be saved ({error.strerror}).") from None

    def list_analyses(self) -> list[Analysis]:
        """Newest first. One that cannot be opened is listed with the reason."""
        analyses = []
        for path in (self.root / "analyses").glob(f"*/{RECORD_NAME}"):
            try:
                analyses.append(self.load(path.parent.name))
            except AnalysisNotFoundError:
                continue
            except InputError as error:
                name, saved = path.parent.name, path.stat().st_mtime
                analyses.append(Analysis(name, name, saved, "", outcome=str(error)))
        return sorted(analyses, key=lambda analysis: -analysis.created)

    def delete(self, analysis_id: str) -> None:
        """Delete an analysis or an upload, and its cache unless another has the same data.

        The record goes last, so if a file is in use the analysis stays listed for another attempt.
        """
        directory = self._get_directory(analysis_id)
        with self._lock:
            digests = {analysis.id: analysis.digest for analysis in self.list_analyses()}
            if analysis_id not in digests and not self.is_uploading(analysis_id):
                return
            digest = digests.pop(analysis_id, "")
            try:
                if digest and digest not in digests.values():
                    delete_upload_cache(self.cache / digest)
                retry_while_locked(partial(_delete_analysis_files, directory))
            except OSError as error:
                raise InputError(
                    f"{error.filename}: it cannot be deleted ({error.strerror}). Close any program "
                    "that uses it, and delete the analysis again."
                ) from None
        self.delete_orphaned_caches()

    def delete_abandoned_uploads(self) -> None:
        """Delete the uploads that have received nothing for `ABANDONED_AFTER_S`."""
        for marker in list((self.root / "analyses").glob(f"*/{UPLOAD_MARKER}")):
            with suppress(OSError, InputError):
                modified_at = max(path.stat().st_mtime for path in marker.parent.rglob("*"))
                is_stale = time.time() - modified_at > ABANDONED_AFTER_S
                if is_stale and self.is_uploading(marker.parent.name):
                    self.delete(marker.parent.name)

    def delete_orphaned_caches(self) -> None:
        """Delete the cache entries of uploads that no analysis has."""
        upload_caches = list_upload_caches(self.cache)
        digests = {analysis.digest for analysis in self.list_analyses()}
        if "" in digests:  # Any of them could belong to the analysis that cannot be opened.
            return
        for upload_cache in upload_caches:
            if upload_cache.name not in digests and any(iter_cache_entries(upload_cache)):
                with suppress(OSError):
                    delete_upload_cache(upload_cache)

    def get_input_directory(self, analysis_id: str) -> Path:
        return self._get_directory(analysis_id) / INPUT_DIRECTORY

    def get_classifier_directory(self, analysis_id: str) -> Path:
        return self._get_directory(analysis_id) / CLASSIFIER_DIRECTORY

    def get_input_paths(self, analysis: Analysis) -> list[Path]:
        """A lone file is read whatever its name; of several, only those that look like data."""
        files = self.get_input_directory(analysis.id)
        entries = list(files.iterdir())
        return entries if len(entries) == 1 and entries[0].is_file() else [files]

    def get_cache_directory(self, analysis: Analysis) -> Path:
        directory = self.cache / analysis.digest
        directory.mkdir(mode=0o700, parents=True, exist_ok=True)
        return directory

    def _get_directory(self, analysis_id: str) -> Path:
        if not re.fullmatch("[0-9a-f]{16}", analysis_id):
            raise AnalysisNotFoundError
        return self.root / "analyses" / analysis_id

    def _write_record(self, analysis: Analysis) -> None:
        record = json.dumps(serialise_analysis(analysis), indent=1)
        self.write_attachment(analysis.id, "record", record.encode())


def _delete_analysis_files(directory: Path) -> None:
    """Delete what Tracklens wrote in `directory`, and the directory if that empties it."""
    for name in (INPUT_DIRECTORY, CLASSIFIER_DIRECTORY):
        if (directory / name).exists():
            shutil.rmtree(directory / name)
    names = {name.format(analysis=kind) for name in _FILE_NAMES.values() for kind in ANALYSES}
    for name in [*sorted(names - {RECORD_NAME}), RECORD_NAME, UPLOAD_MARKER]:
        for path in [*directory.glob(f"{name}.????????.part"), directory / name]:
            path.unlink(missing_ok=True)
    with suppress(OSError):
        directory.rmdir()
