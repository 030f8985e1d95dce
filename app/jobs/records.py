"""Small records that the server and its jobs share on disk, as JSON."""

import sqlite3
from pathlib import Path
from typing import Any

import diskcache
from diskcache.core import DBNAME, MODE_PICKLE


class _PickleFreeDisk(diskcache.JSONDisk):
    """JSONDisk writes no pickle, but would load one that it found."""

    def get(self, key: Any, raw: bool) -> Any:
        return super().get(key, True)

    def fetch(self, mode: int, filename: str, value: Any, read: bool) -> Any:
        if mode == MODE_PICKLE:
            raise OSError("a pickled record")  # diskcache treats that as a missing record.
        return super().fetch(mode, filename, value, read)


def open_records(directory: Path) -> diskcache.Cache:
    """Open the database in `directory`. The records are transient, so a corrupt one is replaced."""
    directory.mkdir(mode=0o700, parents=True, exist_ok=True)
    try:
        return diskcache.Cache(directory, disk=_PickleFreeDisk)
    except sqlite3.DatabaseError as error:
        if error.sqlite_errorname not in ("SQLITE_NOTADB", "SQLITE_CORRUPT"):
            raise
        for suffix in ("", "-wal", "-shm"):
            (directory / f"{DBNAME}{suffix}").unlink(missing_ok=True)
        return diskcache.Cache(directory, disk=_PickleFreeDisk)
