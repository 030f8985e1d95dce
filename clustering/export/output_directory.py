"""Replaces the run in an output directory with another: all of its files, or none."""

import os
import re
import shutil
import tempfile
from collections.abc import Callable, Collection, Iterable, Mapping
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import IO

import psutil

from clustering.core.filesystem import retry_while_locked
from clustering.errors import InputError
from clustering.export.manifest import MANIFEST_NAME, has_changed, read_manifest, serialise_manifest

_STAGING_PREFIX = ".tracklens-part-"


def check_output_directory(
    directory: Path, names: Iterable[str], input_paths: Collection[Path] = ()
) -> list[Path]:
    """Return the earlier run's files, which writing `names` will replace or delete.

    Raises `InputError` if that would lose a file of the user's: one of the resolved `input_paths`,
    one that no run wrote, or one that was changed after it was written.
    """
    manifest = read_manifest(directory)
    for path in (directory / name for name in names):
        if path.resolve() in input_paths:
            raise InputError(f"{path}: this is an input. Write to another folder.")
        if os.path.lexists(path) and path.name not in manifest:
            raise InputError(
                f"{path}: Tracklens has no record of writing this file, and will not replace it. "
                "Move it, or write to another folder."
            )
    earlier_paths = [
        path
        for path in sorted(directory.glob("*"))
        if path.name in manifest and path.resolve() not in input_paths
    ]
    try:
        changed_paths = [path for path in earlier_paths if has_changed(path, manifest[path.name])]
    except OSError as error:
        raise InputError(_describe_write_error(directory, error)) from None
    if changed_paths:
        raise InputError(
            f"{changed_paths[0]}: this file was changed after Tracklens wrote it, so it will not "
            "be replaced or deleted. Move it, or write to another folder."
        )
    return earlier_paths


def write_output_directory(
    directory: Path,
    writers: Mapping[str, Callable[[IO[bytes]], object]],
    input_paths: Collection[Path] = (),
) -> list[Path]:
    """Write a file with each of `writers`, in place of the earlier run's. Return their paths."""
    check_output_directory(directory, writers, input_paths)
    try:
        directory.mkdir(parents=True, exist_ok=True)
        staging = Path(tempfile.mkdtemp(dir=directory, prefix=f"{_STAGING_PREFIX}{os.getpid()}-"))
        new_directory, old_directory = staging / "new", staging / "old"
        try:
            new_directory.mkdir()
            old_directory.mkdir()
            for name, write in writers.items():
                with (new_directory / name).open("wb") as file:
                    write(file)
            manifest = serialise_manifest(new_directory / name for name in writers)
            (new_directory / MANIFEST_NAME).write_bytes(manifest)
            # Again, because writing can take minutes.
            earlier_paths = check_output_directory(directory, writers, input_paths)
            earlier_paths += directory.glob(MANIFEST_NAME)
            # In this order, even a killed process leaves no two runs mixed, and no file unlisted.
            _rename_all(
                [(path, old_directory / path.name) for path in earlier_paths]
                + [(new_directory / name, directory / name) for name in (MANIFEST_NAME, *writers)]
            )
            shutil.rmtree(old_directory, ignore_errors=True)
        finally:
            shutil.rmtree(new_directory, ignore_errors=True)
            with suppress(OSError):  # It holds any earlier file that could not be moved back.
                old_directory.rmdir()
            with suppress(OSError):
                staging.rmdir()
    except OSError as error:
        raise InputError(_describe_write_error(directory, error)) from None
    _delete_abandoned_staging(directory)
    return [directory / name for name in writers]


def _rename_all(renames: Iterable[tuple[Path, Path]]) -> None:
    """Rename each (source, target). On any failure, undo those that were done."""
    completed = []
    try:
        for source, target in renames:
            retry_while_locked(partial(source.replace, target))
            completed.append((source, target))
    except BaseException:
        for source, target in reversed(completed):
            retry_while_locked(partial(target.replace, source))
        raise


def _delete_abandoned_staging(directory: Path) -> None:
    """Delete what killed runs left."""
    for path in directory.glob(f"{_STAGING_PREFIX}*/"):
        match = re.fullmatch(r"(\d{1,9})-\w{8}", path.name.removeprefix(_STAGING_PREFIX))
        if match and not psutil.pid_exists(int(match[1])):
            shutil.rmtree(path, ignore_errors=True)


def _describe_write_error(directory: Path, error: OSError) -> str:
    message = f"{directory}: the results cannot be written ({error.strerror})."
    path = Path(error.filename or "")
    if isinstance(error, PermissionError) and path.parent == directory and path.is_file():
        return f"{message} If {path.name} is open in another program, close it and run again."
    return message
