"""Finds the files in the user's inputs: plain, gzipped, in folders or in zips.

Zips are read in place. Nothing is unpacked to disk, so no entry's name can lead anywhere.
"""

import io
import os
import zipfile
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache
from itertools import takewhile
from pathlib import Path

from clustering.errors import InputError
from clustering.export.manifest import MANIFEST_NAME, read_manifest
from clustering.io.formats import ACCEPTED, DATA_SUFFIXES
from clustering.io.limits import FILES
from clustering.io.source import Source, check_size


def find_sources(inputs: Sequence[Path]) -> tuple[list[Source], list[str]]:
    """The files to read, sorted by name, and the names of the stray files beside them."""
    found: dict[object, Source] = {}
    skipped: list[str] = []
    list_output_names = cache(read_manifest)
    for given in inputs:
        if not given.exists():
            raise InputError(f"{given}: there is no such file or folder.")
        for source in _walk(given):
            named_itself = source.path == given and source.member is None
            is_output = source.path.name in list_output_names(source.path.parent)
            if named_itself or (_is_data(source) and not is_output):
                found[source.path.resolve(), source.name if source.member else ""] = source
            elif source.path.name != MANIFEST_NAME:
                skipped.append(source.name)
            FILES.check(len(found) + len(skipped), given.name)
    if not found:
        named = ", ".join(skipped[:3] or (path.name for path in inputs))
        raise InputError(f"{named}: nothing here holds tracks. Tracklens reads {ACCEPTED}.")
    check_size(sum(map(_stated_size, found.values())), next(iter(found.values())).name)
    # Files of one name from different inputs are told apart by their paths from where those part.
    uses = Counter(source.name for source in found.values())
    homes = dict(zip(inputs, short_names(inputs)))
    sources = [
        source if uses[source.name] == 1 else replace(source, name=_full_name(source, homes))
        for source in found.values()
    ]
    return sorted(sources, key=lambda source: source.name), sorted(skipped)


def unpacked_size(inputs: Sequence[Path]) -> int:
    """As far as the files state it; 0 if they cannot be listed."""
    with suppress(InputError):
        return sum(map(_stated_size, find_sources(inputs)[0]))
    return 0


def _walk(given: Path) -> Iterator[Source]:
    for path in given.rglob("*") if given.is_dir() else [given]:
        name = path.relative_to(given).as_posix() if path != given else path.name
        if path.is_file() and path.suffix.lower() == ".zip" and not path.name.startswith("."):
            yield from _members(path, name, "" if path == given else f"{name}/")
        elif path.is_file():
            yield Source(name, path, path.stat().st_size)


def _members(path: Path, name: str, prefix: str) -> Iterator[Source]:
    try:
        archive = zipfile.ZipFile(path)
    except zipfile.BadZipFile, OSError, NotImplementedError, ValueError:
        raise InputError(f"{name}: the zip file is damaged or cut short.") from None
    members = [member for member in archive.infolist() if not member.is_dir()]
    if any(member.flag_bits & 1 for member in members):
        raise InputError(f"{name}: it is locked with a password. Unpack it first.")
    if len({member.filename for member in members}) < len(members):
        raise InputError(f"{name}: two of its files have the same name.")
    for member in members:
        yield Source(
            prefix + member.filename.replace("\\", "/"), path, member.file_size, member, archive
        )


def _stated_size(source: Source) -> int:
    """A gzip file ends with its unpacked size, modulo 4 GiB; if it is cut short, with anything."""
    if source.member or not source.name.lower().endswith(".gz") or source.size < 18:
        return source.size
    with source.path.open("rb") as file:
        file.seek(-4, io.SEEK_END)
        stated = int.from_bytes(file.read(), "little")
    return stated if stated < 1100 * source.size else source.size


def short_names(inputs: Sequence[Path]) -> list[str]:
    """Each input's path from the folder that holds them all."""
    paths = [Path(os.path.abspath(path)).parts for path in inputs]  # noqa: PTH100  # Links keep their names.
    shared = len(
        list(takewhile(lambda parts: len(set(parts)) == 1, zip(*(path[:-1] for path in paths))))
    )
    return ["/".join(path[shared:]) for path in paths]


def _full_name(source: Source, homes: dict[Path, str]) -> str:
    given = next(given for given in homes if source.path.is_relative_to(given))
    lone = given == source.path and source.member is None
    return homes[given] if lone else f"{homes[given]}/{source.name}"


def _is_data(source: Source) -> bool:
    parts = source.name.split("/")
    hidden = any(part.startswith((".", "__MACOSX", "~$")) and part.strip(".") for part in parts)
    prose = parts[-1].lower().startswith(("readme", "licen", "copyright"))
    return source.suffix in DATA_SUFFIXES and source.size > 0 and not (hidden or prose)
