"""A job that cannot start, or dies, is recorded as failed, with its cause."""

import errno
import os
import signal
import sqlite3
import sys
from functools import partial

import pytest

from app.jobs.manager import JobManager
from app.jobs.queue import JobQueue, get_request_key
from clustering import Settings
from tests.server import wait_until

REQUEST = {"analysis": "0" * 16, "kind": "result", "settings": Settings().to_dict()}


def run_statement(statement):
    """Return a picklable job function. `exec` takes the request as its globals."""
    return partial(exec, statement)


def wait_for_failure(directory, job_function, queue=None):
    queue = queue or JobQueue(directory)
    manager = JobManager(directory, queue)
    pid = manager.call_job_fn("key", job_function, [REQUEST], {})
    job = wait_until(
        lambda: (job := queue.get(get_request_key(REQUEST))) and not job.is_active and job
    )
    wait_until(lambda: not manager.job_running(pid))
    assert job.state == "failed"
    return job.message


@pytest.mark.parametrize(
    ("statement", "expected"),
    [
        ("import no_such_library", "cannot be imported: No module named 'no_such_library'"),
        ("1 / 0", "ZeroDivisionError: division by zero"),
        ("raise MemoryError", "ran out of memory"),
        (f"raise OSError({errno.ENOSPC}, 'No space left')", "(No space left). Free some disk"),
        (f"raise OSError({errno.EMFILE}, 'Too many open files')", "Too many open files."),
        ("import os; os._exit(3)", "exited with status 3"),
    ],
)
def test_a_failure_in_the_child_is_named(tmp_path, statement, expected):
    assert expected in wait_for_failure(tmp_path, run_statement(statement))


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")
@pytest.mark.parametrize(("name", "blames_memory"), [("SIGKILL", True), ("SIGTERM", False)])
def test_only_a_kill_suggests_memory(tmp_path, name, blames_memory):
    number = int(getattr(signal, name))
    message = wait_for_failure(
        tmp_path, run_statement(f"import os; os.kill(os.getpid(), {number})")
    )
    assert f"signal {number}" in message
    assert ("memory" in message) == blames_memory


def test_a_process_that_cannot_start_is_logged_once(tmp_path, monkeypatch, caplog):
    def refuse_start(_):
        raise OSError(errno.EAGAIN, os.strerror(errno.EAGAIN))

    monkeypatch.setattr("multiprocessing.process.BaseProcess.start", refuse_start)
    message = wait_for_failure(tmp_path, run_statement("pass"))
    assert message.startswith("The job could not start.") and os.strerror(errno.EAGAIN) in message
    assert len(caplog.records) == 1


def test_the_cause_is_kept_when_no_record_can_be_written(tmp_path, monkeypatch):
    def refuse_write(*_, **__):
        raise sqlite3.OperationalError("database is locked")

    queue = JobQueue(tmp_path)
    monkeypatch.setattr(queue, "_update_attempt", refuse_write)
    assert "ZeroDivisionError" in wait_for_failure(tmp_path, run_statement("1 / 0"), queue)
