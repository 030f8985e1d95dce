"""Job records and the queue, shared by the server and the processes that do the work.

Dash's manager has no queue, and forgets a job when its page is reloaded. These records supply both.
"""

import hashlib
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any, Literal, Self, TypedDict

import psutil

from app.failures import DISK_ERRORS
from app.jobs.process import STOPPED_PREFIX
from app.jobs.records import open_records
from clustering.analyses.registry import ANALYSES
from clustering.analyses.settings import Settings
from clustering.core.formatting import format_count
from clustering.core.parallel import get_core_count
from clustering.settings.analysis import AnalysisSettings
from clustering.settings.schema import Stage

# Kind of job -> the last stage whose settings it depends on.
JOB_KINDS = {
    "read": Stage.READING,
    "result": Stage.CLUSTERING,
    "extras": Stage.DISTANCES,
    "train": Stage.CLUSTERING,
}
# A job uses every core for part of its time only, so larger machines run several.
CORES_PER_JOB = 4
RECORD_LIFETIME_S = 7 * 24 * 3600
ADMISSION_POLL_S = 0.1
# Two readings of one process's creation time differ by less than this.
CREATION_TIME_TOLERANCE_S = 2
KILL_TIMEOUT_S = 5
INTERRUPTED_MESSAGE = f"{STOPPED_PREFIX}, because Tracklens or the computer was shut down."

type JobState = Literal["queued", "running", "done", "failed", "cancelled"]


class JobRequest(TypedDict):
    """What a page sends to start a job. `analysis` is an analysis id."""

    analysis: str
    kind: str
    settings: dict[str, Any]


@dataclass(frozen=True)
class Job:
    """One attempt at a job, which `claimed_at` tells from the others.

    `pid` is the server's until `has_process`, and then that of the job's own process.
    """

    kind: str
    pid: int
    process_created_at: float
    claimed_at: float
    has_process: bool = False
    state: JobState = "queued"
    memory_bytes: int = 0
    stage: str = ""
    progress: float = 0.0
    remaining_s: float | None = None
    message: str = ""

    @classmethod
    def create(cls, kind: str) -> Self:
        process = psutil.Process()
        return cls(kind, process.pid, process.create_time(), time.time())

    @property
    def is_active(self) -> bool:
        return self.state in ("queued", "running")

    @property
    def blocks_restart(self) -> bool:
        """Whether a new request waits: for this attempt to end or, if it failed, for the user."""
        return self.is_active or self.state == "failed"

    def find_process(self) -> psutil.Process | None:
        """Return the process `pid` if it is alive, and is not a later one with a reused id."""
        with suppress(psutil.Error):
            process = psutil.Process(self.pid)
            age_gap_s = abs(process.create_time() - self.process_created_at)
            if age_gap_s < CREATION_TIME_TOLERANCE_S and process.status() != psutil.STATUS_ZOMBIE:
                return process
        return None


def get_job_key(analysis_id: str, kind: str, settings: AnalysisSettings) -> str:
    settings_key = ANALYSES[settings.analysis].get_settings_key(settings, JOB_KINDS[kind])
    digest = hashlib.sha256(settings_key.encode()).hexdigest()[:16]
    return f"{analysis_id}-{kind}-{digest}"


def get_request_key(request: JobRequest) -> str:
    return get_job_key(request["analysis"], request["kind"], Settings(**request["settings"]))


class JobQueue:
    def __init__(self, data_directory: Path) -> None:
        self._records = open_records(data_directory / "jobs" / "records")
        self._supervised_pids: set[int] = set()
        # Outcomes that a full disk kept out of the database.
        self._unsaved_jobs: dict[str, Job] = {}

    def get(self, key: str) -> Job | None:
        """Return a job's record. One whose process vanished unobserved is reported as failed."""
        job = self._read(key)
        if (
            job
            and job.is_active
            and job.pid not in self._supervised_pids
            and not job.find_process()
        ):
            # It may have finished just now.
            if (latest := self._read(key)) != job:
                return latest
            return replace(job, state="failed", message=INTERRUPTED_MESSAGE)
        return job

    def list_active(self) -> dict[str, Job]:
        jobs = {key: self.get(key) for key in list(self._records)}
        return {key: job for key, job in jobs.items() if job and job.is_active}

    def claim(self, key: str, job: Job) -> bool:
        """Record `job` under `key`, unless an earlier attempt is still active."""
        with self._records.transact():
            if (earlier := self.get(key)) and earlier.is_active:
                return False
            self._write(key, job)
        return True

    def assign_process(self, key: str, claim: Job, pid: int) -> bool:
        """Hand a claimed job to its process. Return False if it has ended meanwhile."""
        created_at = 0.0
        with suppress(psutil.NoSuchProcess):
            created_at = psutil.Process(pid).create_time()
        return self._update_attempt(
            key, claim, pid=pid, process_created_at=created_at, has_process=True
        )

    @contextmanager
    def supervise(self, pid: int) -> Iterator[None]:
        """Within this block the caller reports the end of process `pid`, so `get` does not."""
        self._supervised_pids.add(pid)
        try:
            yield
        finally:
            self._supervised_pids.discard(pid)

    def finish(self, key: str, claim: Job, state: JobState, message: str = "") -> None:
        """End the attempt `claim`, if it is still active."""
        try:
            self._update_attempt(key, claim, state=state, message=message)
        except DISK_ERRORS:
            job = self._read(key)
            if not job or (job.is_active and job.claimed_at == claim.claimed_at):
                self._unsaved_jobs[key] = replace(claim, state=state, message=message)

    def update(self, key: str, **changes: Any) -> None:
        with self._records.transact():
            if (job := self._read(key)) and job.is_active:
                self._write(key, replace(job, **changes))

    def wait_for_admission(self, key: str, memory_bytes: int) -> None:
        """Block until the job may run: first in, first out, within the cores and free memory.

        Each kind has its own queue, so that maps never delay a first result, nor a long analysis
        the reading of a new file.
        """
        self.update(key, memory_bytes=memory_bytes, state="queued")
        while not self._try_admit(key):
            time.sleep(ADMISSION_POLL_S)

    def cancel(self, key: str) -> None:
        """Kill an active job, and wait until its process has released its files."""
        with self._records.transact():
            if not ((job := self.get(key)) and job.is_active):
                return
            self._write(key, replace(job, state="cancelled", message="Cancelled."))
            if not (job.has_process and (process := job.find_process())):
                return
            with suppress(psutil.NoSuchProcess):
                process.kill()
        deadline = time.monotonic() + KILL_TIMEOUT_S
        while job.find_process() and time.monotonic() < deadline:
            time.sleep(0.01)

    def delete(self, key: str) -> None:
        self._records.delete(key)
        self._unsaved_jobs.pop(key, None)

    def delete_analysis_jobs(self, analysis_id: str) -> None:
        for key in list(self._records):
            if key.startswith(f"{analysis_id}-"):
                self.cancel(key)
                self.delete(key)

    def check_writable(self) -> None:
        """Raise one of `DISK_ERRORS` if a job could not record its progress."""
        self._records.set("probe", None, expire=1)

    def _try_admit(self, key: str) -> bool:
        with self._records.transact():
            if not (own_job := self._read(key)):
                return True
            others = [job for other_key, job in self.list_active().items() if other_key != key]
            running = [job for job in others if job.state == "running"]
            ahead = [
                job
                for job in others
                if job.kind == own_job.kind
                and (job.state == "running" or job.claimed_at < own_job.claimed_at)
            ]
            reserved_bytes = sum(job.memory_bytes for job in running)
            fits = own_job.memory_bytes + reserved_bytes <= psutil.virtual_memory().available
            if len(ahead) < max(1, get_core_count() // CORES_PER_JOB) and (fits or not running):
                self.update(key, state="running", stage="")
                return True
            blocking_count = len(ahead) or len(running)
            self.update(key, stage=f"Waiting for {format_count(blocking_count, 'other job')}")
            return False

    def _update_attempt(self, key: str, claim: Job, **changes: Any) -> bool:
        with self._records.transact():
            job = self._read(key)
            if not (job and job.is_active and job.claimed_at == claim.claimed_at):
                return False
            self._write(key, replace(job, **changes))
        return True

    def _read(self, key: str) -> Job | None:
        if unsaved_job := self._unsaved_jobs.get(key):
            return unsaved_job
        try:
            return Job(**self._records.get(key))
        except TypeError:  # There is no record, or another release wrote it.
            return None

    def _write(self, key: str, job: Job) -> None:
        self._records.set(key, asdict(job), expire=RECORD_LIFETIME_S)
        self._unsaved_jobs.pop(key, None)


def lower_process_priority() -> None:
    with suppress(psutil.Error):
        psutil.Process().nice(psutil.IDLE_PRIORITY_CLASS if sys.platform == "win32" else 15)
