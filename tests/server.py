"""A real server, and a client that makes the page's requests with no browser."""

import json
import os
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import psutil
import requests

from app.jobs.queue import JobQueue, get_job_key
from clustering import Settings


def wait_until(condition, timeout_s=120):
    deadline = time.monotonic() + timeout_s
    while not (value := condition()):
        assert time.monotonic() < deadline, f"the condition is still false after {timeout_s} s"
        time.sleep(0.01)
    return value


class Server:
    def __init__(self, data_dir, *options, stderr=None, **environment):
        self.stderr = stderr
        self.data_dir, self.port, self.options = data_dir, 0, options
        self.environment = os.environ | environment
        self.start()

    def start(self):
        options = ["--no-browser", "--port", str(self.port), "--data-dir", self.data_dir]
        command = [Path(sys.executable).with_name("tracklens"), *self.options, *options]
        self.process = subprocess.Popen(
            command, stdout=subprocess.PIPE, stderr=self.stderr, text=True, env=self.environment
        )
        self.start_url = self.process.stdout.readline().split()[-1]
        self.port = int(self.start_url.split("/")[2].rpartition(":")[2])
        self.url, self.jobs = f"http://127.0.0.1:{self.port}/", JobQueue(self.data_dir)

    def list_processes(self):
        root = psutil.Process(self.process.pid)
        return [root, *root.children(recursive=True)]

    def stop(self):
        self.process.terminate()
        self.process.communicate(timeout=30)

    def crash(self):
        """As a power cut would."""
        for process in self.list_processes():
            with suppress(psutil.NoSuchProcess):
                process.kill()
        self.process.communicate(timeout=30)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.stop()


class Client:
    def __init__(self, server):
        self.server = server
        self.callbacks = self.send_request("GET", "_dash-dependencies").json()

    def send_request(self, method, path, **options):
        response = requests.request(method, self.server.url + path, timeout=120, **options)
        assert response.ok, response.text
        return response

    def upload(self, path):
        analysis, name = self.send_request("POST", "api/analyses").json()["id"], {"name": path.name}
        self.send_request(
            "PUT", f"api/analyses/{analysis}/files", params=name, data=path.read_bytes()
        )
        self.send_request("POST", f"api/analyses/{analysis}/finish", params=name)
        return analysis

    def create_sample(self, kind):
        return self.send_request("POST", f"api/samples/{kind}").json()["url"].rpartition("/")[2]

    def request_view(self, analysis, settings):
        """The reply to a change of settings."""
        return self.send_request(
            "POST", f"api/analyses/{analysis}/view", json={"settings": settings.to_dict()}
        ).json()

    def compute_view(self, analysis, settings=None):
        """Return the view for `settings`, after running its job if one is needed."""
        settings = settings or Settings()
        if job_request := (view := self.request_view(analysis, settings)).get("wish"):
            self.server.jobs.delete(key := get_job_key(analysis, "result", settings))
            self._start_job(job_request)
            job = wait_until(
                lambda: (job := self.server.jobs.get(key)) and not job.is_active and job
            )
            assert job.state == "done", job.message
            view = self.request_view(analysis, settings)
        assert "labels" in view, view
        return view

    def download(self, view, name):
        query = {"settings": json.dumps(view["asked"])}
        return self.send_request(
            "GET", f"api/analyses/{view['shown']['analysis']}/download/{name}", params=query
        ).content

    def _start_job(self, job_request):
        callback = next(
            candidate
            for candidate in self.callbacks
            if candidate["inputs"][0]["id"] == "result-request"
        )
        inputs = [callback["inputs"][0] | {"value": job_request | {"since": time.time()}}]
        outputs = {"id": "result-ended", "property": "data"}
        body = {"output": callback["output"], "outputs": outputs, "inputs": inputs}
        self.send_request(
            "POST",
            "_dash-update-component",
            json=body | {"changedPropIds": ["result-request.data"]},
        )
