"""What runs in a job's own process. It fills the cache; the server reads results from there."""

import time
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from app.failures import DISK_ERRORS
from app.jobs.queue import JobQueue, JobRequest, get_request_key, lower_process_priority
from app.jobs.reading import read_upload
from app.storage.eviction import evict_cache_entries
from app.storage.store import Store
from clustering.analyses.registry import ANALYSES, load_implementation
from clustering.analyses.settings import Settings
from clustering.api import create_run, execute_run, get_items
from clustering.cache import Cache
from clustering.core.progress import ignore_progress
from clustering.distances.registry import Device
from clustering.embedding import embeddings
from clustering.io.source import MEMORY_PER_BYTE
from clustering.io.sources import unpacked_size
from clustering.methods.agglomerative import get_tree
from clustering.methods.dispatch import iter_likely_settings, run_method
from clustering.pipeline.classifiers import Trainable
from clustering.space.distance_space import DistanceSpace
from clustering.space.sampling import estimate_matrix_bytes, get_sample_size

PROGRESS_INTERVAL_S = 0.1
# A stage's remaining time is not estimated from less than this.
MIN_ESTIMATE_BASIS_S = 0.5
MEMORY_BYTES_PER_VALUE = 100
# Some file systems keep modification times to two seconds only.
MTIME_RESOLUTION_S = 2
# On large data, slider values are precomputed for this long, or until another job has to wait.
PRECOMPUTE_TIMEOUT_S = 90


class ProgressReporter:
    """Writes progress to the job's record, with the remaining time of the current stage."""

    def __init__(self, queue: JobQueue, key: str) -> None:
        self.queue, self.key = queue, key
        self.stage, self.stage_started_at, self._written_at = "", 0.0, 0.0

    def __call__(self, stage: str, progress: float) -> None:
        now = time.monotonic()
        if stage != self.stage:
            self.stage, self.stage_started_at = stage, now
        elif now - self._written_at < PROGRESS_INTERVAL_S:
            return
        elapsed_s, self._written_at = now - self.stage_started_at, now
        can_estimate = progress > 0 and elapsed_s > MIN_ESTIMATE_BASIS_S
        remaining_s = elapsed_s * (1 - progress) / progress if can_estimate else None
        self.queue.update(self.key, stage=stage, progress=progress, remaining_s=remaining_s)


@dataclass(frozen=True)
class Worker:
    """`scheduler`, a Dask address, and `device` say where the distances are measured."""

    data_directory: Path
    scheduler: str | None
    device: Device

    def run_job(self, request: JobRequest) -> None:
        """The background callback. The server records any exception as the job's failure."""
        queue, store = JobQueue(self.data_directory), Store(self.data_directory)
        key = get_request_key(request)
        try:
            self._compute(store, request, ProgressReporter(queue, key))
        finally:
            with suppress(*DISK_ERRORS):
                claim_times = [job.claimed_at for job in queue.list_active().values()]
                evict_cache_entries(store.cache, min(claim_times, default=0) - MTIME_RESOLUTION_S)
        queue.update(key, state="done")

    def _compute(self, store: Store, request: JobRequest, reporter: ProgressReporter) -> None:
        analysis, settings = store.load(request["analysis"]), Settings(**request["settings"])
        attachments = store.get_attachment_paths(analysis.id)
        # It decides no cache entry, and may name the items of another analysis of these files.
        attachments.pop("attributes", None)
        run = create_run(
            store.get_input_paths(analysis),
            settings,
            Cache(store.get_cache_directory(analysis)),
            reporter,
            attachments=attachments,
            classifier_directory=store.get_classifier_directory(analysis.id),
        )
        wait_for_admission = partial(reporter.queue.wait_for_admission, reporter.key)
        wait_for_admission(MEMORY_PER_BYTE * unpacked_size(run.inputs))
        if request["kind"] == "read":
            read_upload(run)
            return
        series = get_items(run).series
        matrix_bytes = estimate_matrix_bytes(get_sample_size(len(series), settings.sample))
        wait_for_admission(matrix_bytes + MEMORY_BYTES_PER_VALUE * series.values.size)
        silent_run = replace(run, progress=ignore_progress)
        match request["kind"]:
            case "result":
                execute_run(run, self.scheduler, self.device)
            case "train":
                result = execute_run(replace(silent_run, edits=store.load_edits(analysis.id)))
                assert isinstance(result, Trainable)
                result.train(reporter)
            case _:
                _precompute_views(execute_run(silent_run).space, settings, reporter)


def _precompute_views(space: DistanceSpace, settings: Settings, reporter: ProgressReporter) -> None:
    reporter("Drawing the t-SNE map", 0)
    embeddings.embed_rough_tsne(space, settings.seed)
    lower_process_priority()
    reporter("Building the tree", 0)
    embeddings.embed_pca(space, settings.seed)
    get_tree(space, "average")
    load_implementation(settings.analysis).precompute(space)
    reporter("Refining the t-SNE map", 0)
    embeddings.embed_tsne(space, settings.seed)
    reporter("Preparing slider values", 0)
    methods = ANALYSES[settings.analysis].methods
    for next_settings in iter_likely_settings(methods, settings):
        is_blocking = any(job.state == "queued" for job in reporter.queue.list_active().values())
        if is_blocking or time.monotonic() - reporter.stage_started_at > PRECOMPUTE_TIMEOUT_S:
            break
        run_method(methods, space, next_settings)
