"""File operations that survive a crash, and another process that briefly holds the file."""

import os
import secrets
import time
from collections.abc import Callable
from pathlib import Path

# Windows refuses to replace, delete or open a file while another handle has it open or mapped.
LOCK_TIMEOUT_S = 2.0
LOCK_POLL_S = 0.01


def retry_while_locked[Value](operation: Callable[[], Value]) -> Value:
    """Call `operation`, repeating it on `PermissionError` for up to `LOCK_TIMEOUT_S`."""
    deadline = time.monotonic() + LOCK_TIMEOUT_S
    while True:
        # Decided first, so that a slow attempt, which may have freed the file, is repeated.
        is_last_attempt = time.monotonic() > deadline
        try:
            return operation()
        except PermissionError:
            if is_last_attempt:
                raise
            time.sleep(LOCK_POLL_S)


def read_bytes(path: Path) -> bytes:
    """Read a file that `write_atomically` may be replacing."""
    return retry_while_locked(path.read_bytes)


def write_atomically(path: Path, content: bytes) -> None:
    """Write `<path>.<8 hex digits>.part` and rename it, so that a crash keeps the old content."""
    temporary_path = path.with_name(f"{path.name}.{secrets.token_hex(4)}.part")
    try:
        with temporary_path.open("xb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        retry_while_locked(lambda: temporary_path.replace(path))
    finally:
        temporary_path.unlink(missing_ok=True)
