import subprocess
import sys
import threading

import pytest

from app.jobs.queue import INTERRUPTED_MESSAGE, Job, JobQueue

pytestmark = pytest.mark.quick

CLAIM = """
import sys, pathlib
from app.jobs.queue import Job, JobQueue
JobQueue(pathlib.Path(sys.argv[1])).claim("a", Job.create("result"))
"""


def test_a_job_whose_server_died_has_failed(tmp_path):
    subprocess.run([sys.executable, "-c", CLAIM, tmp_path], check=True)
    job = JobQueue(tmp_path).get("a")
    assert (job.state, job.message) == ("failed", INTERRUPTED_MESSAGE)


def test_a_job_is_claimed_once(tmp_path):
    assert [JobQueue(tmp_path).claim("a", Job.create("result")) for _ in range(2)] == [True, False]


def waits_until_the_first_is_done(jobs, kind, memory):
    jobs.claim("first", Job.create("result"))
    jobs.wait_for_admission("first", 0)
    jobs.claim("second", Job.create(kind))
    second = threading.Thread(target=jobs.wait_for_admission, args=["second", memory])
    second.start()
    while not (job := jobs.get("second")).stage and job.state == "queued":
        pass
    jobs.update("first", state="done")
    second.join()
    assert jobs.get("second").state == "running"
    return job.state == "queued"


def test_jobs_queue_for_cores(tmp_path, monkeypatch):
    monkeypatch.setattr("app.jobs.queue.get_core_count", lambda: 2)
    assert waits_until_the_first_is_done(JobQueue(tmp_path / "a"), "result", 0)
    assert not waits_until_the_first_is_done(JobQueue(tmp_path / "b"), "read", 0)


def test_jobs_queue_for_memory(tmp_path, monkeypatch):
    monkeypatch.setattr("app.jobs.queue.get_core_count", lambda: 64)
    assert waits_until_the_first_is_done(JobQueue(tmp_path / "a"), "result", 10**15)
    assert not waits_until_the_first_is_done(JobQueue(tmp_path / "b"), "result", 1)
