"""Real `dask scheduler` and `dask worker` processes on loopback."""

import os
import socket
import subprocess
import sys
from pathlib import Path

from tests.server import wait_until

BIN = Path(sys.executable).parent


def find_free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


class DaskCluster:
    def __init__(self, workers=2):
        from distributed import Client

        port, self.workers = find_free_port(), []
        self.address = f"tcp://127.0.0.1:{port}"
        quiet = ["--dashboard-address", "127.0.0.1:0"]
        self.scheduler = self._start("scheduler", "--port", str(port), *quiet)
        self.client = Client(self.address, timeout=60, set_as_default=False)
        self.scale_workers(workers)

    def scale_workers(self, count):
        self.workers = [worker for worker in self.workers if worker.poll() is None]
        while len(self.workers) < count:
            options = ["--nthreads", "1", "--no-nanny", "--dashboard-address", "127.0.0.1:0"]
            self.workers.append(self._start("worker", self.address, *options))
        wait_until(lambda: len(self.client.nthreads()) == count)

    def count_tasks(self):
        return self.client.run_on_scheduler(lambda dask_scheduler: len(dask_scheduler.tasks))

    def stop(self):
        self.client.close()
        for process in [*self.workers, self.scheduler]:
            process.kill()
            process.wait()

    def _start(self, *arguments):
        command = [BIN / "dask", *arguments, "--host", "127.0.0.1", "--no-dashboard"]
        # Not in the checkout: a worker must find Tracklens where it is installed.
        return subprocess.Popen(command, cwd=os.sep, stderr=subprocess.DEVNULL)
