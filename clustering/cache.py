"""Keeps the costly intermediate results of an analysis, by a key that names their content.

An entry is a flat dataclass of arrays and JSON values. Nothing is pickled.
"""

import hashlib
import json
import os
import shutil
import tempfile
import zlib
from collections.abc import Callable
from dataclasses import Field, fields
from pathlib import Path
from tokenize import TokenError
from typing import Any, ClassVar, Protocol

import numpy as np

from clustering.version import __version__

# Raise this when an entry changes its meaning. One whose fields changed is recomputed anyway.
CACHE_FORMAT = 2
# Larger arrays are memory-mapped, so that the server and its jobs share one copy of a matrix.
MMAP_THRESHOLD_BYTES = 4_000_000
MAX_MEMOISED_COUNT = 16
INDEX_NAME = "piece.json"
# What a corrupt or incomplete entry raises. Any other error is the disk's, and would recur.
_CORRUPTION_ERRORS = (
    *(ValueError, EOFError, TypeError, KeyError),
    *(TokenError, SyntaxError, FileNotFoundError),
)


class CacheEntry(Protocol):
    """A dataclass whose `cache_name`, of lower-case letters and underscores, no other type has."""

    __dataclass_fields__: ClassVar[dict[str, Field[Any]]]
    cache_name: ClassVar[str]


class CacheMissError(Exception):
    """An entry of `entry_type` is missing from a cache that may not compute it."""

    def __init__(self, entry_type: type[CacheEntry]) -> None:
        super().__init__(entry_type.cache_name)
        self.entry_type = entry_type


class Cache:
    """Holds entries in memory and, given a `folder`, on disk.

    Args:
        folder: An existing directory for the entries.
        computes: If False, a missing entry raises `CacheMissError`. The server works that way: it
            runs the same code as a job does, and so learns whether a job is needed.
        journal_directory: For the tiles of a matrix that is in progress. The default is `folder`.
    """

    def __init__(
        self,
        folder: Path | None = None,
        computes: bool = True,
        journal_directory: Path | None = None,
    ) -> None:
        self.directory, self.computes = folder, computes
        self.journal_directory = journal_directory or folder
        self._entries: dict[str, Any] = {}
        self._memoised: dict[str, Any] = {}

    def get[Entry: CacheEntry](
        self, entry_type: type[Entry], key: object, compute: Callable[[], Entry]
    ) -> Entry:
        """Return the entry under `key`, a JSON value, calling `compute` if there is none."""
        digest = hashlib.sha256(json.dumps([__version__, CACHE_FORMAT, key]).encode()).hexdigest()
        name = f"{entry_type.cache_name}-{digest[:32]}"
        if name not in self._entries:
            entry = _load_entry(self.directory / name, entry_type) if self.directory else None
            if entry is None:
                if not self.computes:
                    raise CacheMissError(entry_type)
                entry = compute()
                if self.directory:
                    _save_entry(self.directory / name, entry)
                    entry = _load_entry(self.directory / name, entry_type, verify=False) or entry
            self._entries[name] = entry
        return self._entries[name]

    def memoise[Value](self, key: object, compute: Callable[[], Value]) -> Value:
        """Keep in memory what is cheap enough for the server, but not for every slider move."""
        name = json.dumps(key)
        value = self._memoised.pop(name, None) or compute()
        self._memoised[name] = value
        for stale_name in list(self._memoised)[:-MAX_MEMOISED_COUNT]:
            self._memoised.pop(stale_name, None)
        return value


def _compute_checksum(json_fields: dict[str, Any], arrays: dict[str, np.ndarray]) -> int:
    shapes = {name: [values.shape, values.dtype.str] for name, values in arrays.items()}
    checksum = zlib.crc32(json.dumps([json_fields, shapes]).encode())
    for values in arrays.values():
        checksum = zlib.crc32(values.ravel().view(np.uint8).data, checksum)
    return checksum


def _load_entry[Entry: CacheEntry](
    directory: Path, entry_type: type[Entry], verify: bool = True
) -> Entry | None:
    """Load an entry, and touch it for eviction. Delete it and return None if it is corrupt."""
    if not directory.is_dir():
        return None
    try:
        index, arrays = json.loads((directory / INDEX_NAME).read_text("utf-8")), {}
        for name in index["arrays"]:
            is_large = (path := directory / f"{name}.npy").stat().st_size > MMAP_THRESHOLD_BYTES
            arrays[name] = np.asarray(np.load(path, mmap_mode="r" if is_large else None))
        if verify and _compute_checksum(index["plain"], arrays) != index["checksum"]:
            raise ValueError
        os.utime(directory)
        return entry_type(**index["plain"], **arrays)
    except _CORRUPTION_ERRORS:
        shutil.rmtree(directory, ignore_errors=True)
        return None


def _save_entry(directory: Path, entry: CacheEntry) -> None:
    """Write elsewhere and rename, so that a killed job leaves no partial entry."""
    values = {field.name: getattr(entry, field.name) for field in fields(entry)}
    arrays = {name: value for name, value in values.items() if isinstance(value, np.ndarray)}
    json_fields = {name: value for name, value in values.items() if name not in arrays}
    with tempfile.TemporaryDirectory(dir=directory.parent, prefix=".part-") as parent:
        (staging := Path(parent, "piece")).mkdir()
        for name, array in arrays.items():
            np.save(staging / f"{name}.npy", array, allow_pickle=False)
        checksum = _compute_checksum(json_fields, arrays)
        index = {"plain": json_fields, "arrays": list(arrays), "checksum": checksum}
        (staging / INDEX_NAME).write_text(json.dumps(index), "utf-8")
        try:
            staging.rename(directory)
        except OSError:
            if not directory.is_dir():  # Otherwise another job saved the same entry first.
                raise
