"""Removes cache entries, and nothing else: the user's own `cache/` may be the same directory."""

import gc
import re
import shutil
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from clustering.core.filesystem import retry_while_locked
from clustering.io.limits import CACHE

_DIGEST = "[0-9a-f]{32}"
_TEMPORARY_PREFIX = ".part-"
_ENTRY_NAME = re.compile(rf"[a-z_]+-{_DIGEST}|{re.escape(_TEMPORARY_PREFIX)}\w{{8}}")
# An entry holds arrays, their index, and, while it is being written, a directory of those.
_ENTRY_FILE_NAME = re.compile(r"piece(\.json)?|\w+\.npy|\d+-\d+\.npz")
# Where release 0.1.0 kept a trained classifier. It cannot be recomputed, and awaits its migration.
CLASSIFIER_ENTRY_PREFIX = "trained-"


def list_upload_caches(cache_root: Path) -> list[Path]:
    """Return the directories that are named like an upload's digest."""
    return [path for path in cache_root.glob("*/") if re.fullmatch(_DIGEST, path.name)]


def iter_cache_entries(upload_cache: Path) -> Iterator[Path]:
    """Yield the directories in `upload_cache` that have an entry's name and content."""
    for path in upload_cache.glob("*/"):
        if (
            _ENTRY_NAME.fullmatch(path.name)
            and not path.is_symlink()
            and all(_ENTRY_FILE_NAME.fullmatch(child.name) for child in path.glob("*"))
        ):
            yield path


def evict_cache_entries(cache_root: Path, protected_since: float) -> None:
    """Cut the cache to its size limit, least recently used first, and drop killed jobs' drafts.

    An entry that was used after the timestamp `protected_since` stays: a running job may need it.
    """
    entries = []
    for upload_cache in list_upload_caches(cache_root):
        for entry in iter_cache_entries(upload_cache):
            with suppress(FileNotFoundError):
                size_bytes = sum(file.stat().st_size for file in entry.rglob("*"))
                entries.append((entry.stat().st_mtime, size_bytes, entry))
    excess_bytes = sum(size_bytes for _, size_bytes, _ in entries) - CACHE.value
    for used_at, size_bytes, entry in sorted(entries):
        is_evictable = excess_bytes > 0 and not entry.name.startswith(CLASSIFIER_ENTRY_PREFIX)
        if (is_evictable or entry.name.startswith(_TEMPORARY_PREFIX)) and used_at < protected_since:
            with suppress(OSError):  # On Windows, an entry that is mapped stays for now.
                shutil.rmtree(entry)
                excess_bytes -= size_bytes


def delete_upload_cache(upload_cache: Path) -> None:
    """Delete every entry, and the directory if that empties it. Raise `OSError` if one remains."""

    def delete_entries() -> None:
        try:
            for entry in iter_cache_entries(upload_cache):
                with suppress(FileNotFoundError):
                    shutil.rmtree(entry)
        except PermissionError:
            gc.collect()  # A discarded result in a reference cycle keeps its matrix mapped.
            raise

    retry_while_locked(delete_entries)
    with suppress(OSError):
        upload_cache.rmdir()
