"""The server's view of the data directory. It reads what jobs cached, and computes no entry."""

import json
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache
from pathlib import Path

from flask import current_app

from app.jobs.queue import JobQueue
from app.jobs.reading import ReadOutcome
from app.storage.migrations import migrate_data_directory
from app.storage.store import StaleRevisionError, Store
from app.storage.uploads import Uploads
from clustering.analyses.settings import Settings
from clustering.api import create_run, execute_run
from clustering.cache import Cache
from clustering.errors import InputError
from clustering.io.preview import preview
from clustering.pipeline.result import Result
from clustering.pipeline.run import Run

WORKSPACE_EXTENSION = "tracklens"
MAX_OPEN_CACHES = 4
MAX_RECENT_RESULTS = 16


class Workspace:
    """Its runs and results raise `CacheMissError` where a job has to run first."""

    def __init__(self, root: Path) -> None:
        self.store = Store(root)
        migrate_data_directory(self.store)
        self.store.delete_abandoned_uploads()
        self.store.delete_orphaned_caches()
        self.uploads = Uploads(self.store)
        self.jobs = JobQueue(self.store.root)
        self._get_cache = lru_cache(MAX_OPEN_CACHES)(lambda path: Cache(path, computes=False))
        self._get_recent_result = lru_cache(MAX_RECENT_RESULTS)(self._compute_result)

    def create_run(self, analysis_id: str, settings: Settings) -> Run[Settings]:
        """Return the run of a stored analysis, without its edits."""
        analysis = self.store.load(analysis_id)
        return create_run(
            self.store.get_input_paths(analysis),
            settings,
            self._get_cache(self.store.get_cache_directory(analysis)),
            attachments=self.store.get_attachment_paths(analysis_id),
            classifier_directory=self.store.get_classifier_directory(analysis_id),
        )

    def preview_first_rows(self, analysis_id: str, settings: Settings) -> ReadOutcome:
        """Return what can be shown while the job is still reading."""
        with suppress(InputError):
            run = self.create_run(analysis_id, settings)
            return ReadOutcome(preview(run.inputs, run.read_options, quick=True))
        return ReadOutcome(None)

    def get_result(self, analysis_id: str, settings: Settings, revision: str) -> Result:
        """An older `revision` is available only while it is among the recent results."""
        return self._get_recent_result(analysis_id, settings.get_key(), revision)

    def delete(self, analysis_id: str) -> None:
        self.uploads.discard(analysis_id)
        self.jobs.delete_analysis_jobs(analysis_id)
        self._get_recent_result.cache_clear()
        self._get_cache.cache_clear()
        self.store.delete(analysis_id)

    def _compute_result(self, analysis_id: str, settings_key: str, revision: str) -> Result:
        run = self.create_run(analysis_id, Settings(**json.loads(settings_key)))
        run = replace(run, edits=self.store.load_edits(analysis_id))
        if revision != self.store.get_revision(analysis_id):
            raise StaleRevisionError
        try:
            return execute_run(run)
        except InputError as error:
            if error.setting != "attributes":
                raise
        # The table may name the items of another analysis of these files.
        attachments = {name: path for name, path in run.attachments.items() if name != "attributes"}
        return execute_run(replace(run, attachments=attachments))


def get_workspace() -> Workspace:
    """Return the workspace of the server that is answering this request."""
    return current_app.extensions[WORKSPACE_EXTENSION]
