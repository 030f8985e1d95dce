"""Dash's diskcache manager, with processes from the standard library.

Dash's own start goes through dill, which cannot pickle a function on Python 3.15, and it reports
nothing when a process dies.
"""

import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

from dash import DiskcacheManager

from app.failures import DISK_ERRORS, report_failure
from app.jobs.process import JobProcess
from app.jobs.queue import Job, JobQueue, JobRequest, get_request_key
from app.jobs.records import open_records

# What Dash is given in place of a process id when no process was started.
_NO_PROCESS = 0


class JobManager(DiskcacheManager):
    """Runs background callbacks that take one `JobRequest` and return nothing."""

    def __init__(self, data_directory: Path, queue: JobQueue) -> None:
        super().__init__(open_records(data_directory / "jobs" / "dash"))
        self._queue = queue
        self._running: dict[int, tuple[str, Job, JobProcess]] = {}
        self._is_stopping = False

    def make_job_fn(self, fn: Any, progress: Any, key: Any = None) -> Any:
        return fn

    def call_job_fn(
        self, key: str, job_fn: Callable[[JobRequest], None], args: Sequence[Any], context: Any
    ) -> int:
        """Start the job unless it is active. A failure is recorded, not raised: Dash's renderer
        would repeat the request without end.
        """
        (request,) = args
        job_key = get_request_key(request)
        claim = Job.create(request["kind"])
        try:
            if not self._queue.claim(job_key, claim):
                return _NO_PROCESS
            process = JobProcess(partial(job_fn, request))
        except Exception as error:
            message = f"The job could not start. {report_failure(error)}"
            self._queue.finish(job_key, claim, "failed", message)
            return _NO_PROCESS
        self._running[process.pid] = arguments = (job_key, claim, process)
        threading.Thread(target=self._supervise, args=arguments, daemon=True).start()
        return process.pid

    def job_running(self, job: Any) -> bool:
        return int(job or _NO_PROCESS) in self._running

    def terminate_job(self, job: Any) -> None:
        """Dash calls this when a page's newer request replaces an older one."""
        if running := self._running.get(int(job or _NO_PROCESS)):
            job_key, claim, process = running
            # Any other page that waits for this job finds its result missing, and asks again.
            self._queue.finish(job_key, claim, "done")
            process.kill()

    def stop_supervising(self) -> None:
        """Call before the server kills its jobs, which then read as interrupted, not as killed."""
        self._is_stopping = True

    def _supervise(self, job_key: str, claim: Job, process: JobProcess) -> None:
        with self._queue.supervise(process.pid):
            with suppress(*DISK_ERRORS):
                if not self._queue.assign_process(job_key, claim, process.pid):
                    process.kill()
            cause = process.wait_for_exit()
            if not self._is_stopping:
                self._queue.finish(job_key, claim, "failed", cause)
        del self._running[process.pid]
