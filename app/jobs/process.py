"""Starts a job's process, and finds out why it ended.

This module is the child's entry point. It imports no library, so the child can report one that
fails to import.
"""

import multiprocessing
import pickle
import signal
import sys
from collections.abc import Callable
from contextlib import suppress
from multiprocessing.connection import Connection

from app.failures import report_failure

# Never a plain fork: the server has threads. The fork server has imported, and run nothing.
if sys.platform == "linux":
    _CONTEXT = multiprocessing.get_context("forkserver")
else:
    _CONTEXT = multiprocessing.get_context("spawn")

STOPPED_PREFIX = "The job stopped before it finished"


def set_preloaded_module(name: str) -> None:
    """Have the fork server import a module once, for all the processes that it starts."""
    _CONTEXT.set_forkserver_preload([name])


class JobProcess:
    """A running child process that calls `function`, which the standard `pickle` must accept."""

    def __init__(self, function: Callable[[], object]) -> None:
        self._receiver, sender = _CONTEXT.Pipe(duplex=False)
        # Pickled apart, so that the imports happen inside the child's exception handler.
        arguments = (pickle.dumps(function), sender)
        self._process = _CONTEXT.Process(target=_call_in_child, args=arguments)
        with sender:
            self._process.start()
        assert self._process.pid is not None
        self.pid = self._process.pid

    def kill(self) -> None:
        self._process.kill()

    def wait_for_exit(self) -> str:
        """Block until the process ends, and return the cause to show if it left work undone."""
        cause = ""
        with self._receiver, suppress(EOFError, OSError):
            cause = self._receiver.recv_bytes().decode()
        self._process.join()
        return cause or describe_exit_code(self._process.exitcode or 0)


def describe_exit_code(exit_code: int) -> str:
    """Word a `multiprocessing` exit code, which is negative for a signal."""
    if exit_code >= 0:
        return f"{STOPPED_PREFIX}: its process exited with status {exit_code}."
    message = f"{STOPPED_PREFIX}: its process got signal {-exit_code}"
    if -exit_code == getattr(signal, "SIGKILL", None):
        return f"{message} (killed). The system sends that when it runs out of memory."
    return f"{message} ({(signal.strsignal(-exit_code) or 'unknown').lower()})."


def _call_in_child(pickled_function: bytes, sender: Connection) -> None:
    try:
        pickle.loads(pickled_function)()
    except KeyboardInterrupt:
        pass  # Ctrl+C reaches the whole process group, and the server is stopping too.
    except Exception as error:
        sender.send_bytes(report_failure(error).encode(errors="backslashreplace"))
