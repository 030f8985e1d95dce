"""The one reader: files, folders and zips in; tracks or logs out."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from clustering.core.progress import Progress, ignore_progress
from clustering.core.projection import find_median_position, to_metres
from clustering.core.tracks import Tracks
from clustering.errors import InputError
from clustering.io.columns import lay_out
from clustering.io.copies import without_copies
from clustering.io.formats import read_tables
from clustering.io.layout import GLOBE, PLANE, Layout
from clustering.io.logs import as_logs, logs_of
from clustering.io.rows import tracks_of
from clustering.io.source import Source
from clustering.io.sources import find_sources
from clustering.io.table import NoTracks, Table
from clustering.settings.reading import UNITS, ReadOptions


def layouts(
    sources: Sequence[Source], settings: ReadOptions, refusals: list[NoTracks]
) -> Iterator[tuple[Source, Table, Layout]]:
    """Each table that holds tracks, as it was saved and as it is read. Others join `refusals`."""
    found = False
    for source in sources:
        try:
            tables = read_tables(source, settings)
        except NoTracks as error:
            tables = []
            refusals.append(error)
        for table in tables:
            try:
                (layout := lay_out(table, settings)).check()
            except NoTracks as error:
                refusals.append(error)
                continue
            found = True
            yield source, table, layout
    if not found:
        raise next((error for error in refusals if error.setting), refusals[0])


def lone_name(source: Source, table: Table) -> str:
    """The id of a table that is one track."""
    return source.stem if table.source == source.name else table.source


def read_tracks(
    inputs: Sequence[Path], settings: ReadOptions, progress: Progress = ignore_progress
) -> Tracks:
    sources, skipped = find_sources(inputs)
    by_name = {source.name: source for source in sources}
    parts, stems, refusals, class_sources = [], [], list[NoTracks](), set()
    progress("Reading files", 0)
    for source, table, layout in layouts(sources, settings, refusals):
        stems.append(lone_name(source, table))
        part = (tracks_of if layout.measures else logs_of)(layout, stems[-1], settings)
        if layout.wants_speed and layout.measures == GLOBE:
            part = _speeds_from_fixes(part)
        ending = layout.dialect.classes_in
        beside = by_name.get(source.name.replace(*ending), source) if ending else source
        if beside != source and (classified := _with_classes(part, beside, settings)):
            part = classified
            class_sources.add(beside.name)
        parts.append(part)
        progress("Reading files", min(1, len(parts) / len(sources)))
    skipped += [f"{e.source}: {e.reason}" for e in refusals if e.source not in class_sources]
    if settings.input_kind == "channels":
        return without_copies(_joined(as_logs(parts, stems, settings, skipped), skipped))
    return without_copies(_joined(_in_one_frame(parts, skipped), skipped))


def _speeds_from_fixes(fixes: Tracks) -> Tracks:
    """For a speed log that has only latitude and longitude: each step's mean speed."""
    if len(fixes.values) == 0:
        return replace(fixes, channels=["speed"], values=np.empty((0, 1)), unit="mps")
    steps = np.linalg.norm(
        np.diff(to_metres(fixes.values, find_median_position(fixes.values)), axis=0), axis=1
    )
    ticks, firsts = np.diff(fixes.times), fixes.series.offsets[:-1]
    speeds = np.r_[0, steps / np.where(ticks > 0, ticks, np.inf)]
    speeds[firsts] = speeds[firsts + 1]
    notes = [*fixes.notes, "speed worked out from the positions"]
    return replace(fixes, channels=["speed"], values=speeds[:, None], unit="mps", notes=notes)


def _with_classes(tracks: Tracks, source: Source, settings: ReadOptions) -> Tracks | None:
    table = read_tables(source, settings)[0].whole()
    roles = lay_out(table, ReadOptions()).roles
    if not {"id", "class"} <= set(roles):
        return None
    classes = dict(zip(table.text(roles["id"]), table.text(roles["class"])))
    found = [classes.get(name, "") for name in tracks.ids]
    return replace(tracks, classes=found, notes=[*tracks.notes, f"classes from {source.name}"])


def _in_one_frame(parts: list[Tracks], skipped: list[str]) -> list[Tracks]:
    """The parts with positions, if any have them, which must then share a unit."""
    if placed := [part for part in parts if tuple(part.channels) in (PLANE, GLOBE)]:
        skipped += [
            f"{part.sources[0]}: speeds but no positions"
            for part in parts
            if all(part is not p for p in placed)
        ]
        parts = placed
    first = parts[0]
    units = {
        part.unit: part.sources[0]
        for part in parts
        if part.unit or part.channels != first.channels or first.unit == "deg"
    }
    if placed and (len(units) > 1 or any(part.channels != first.channels for part in parts)):
        units.setdefault(first.unit, first.sources[0])
        described = " and ".join(
            f"{name} is in {UNITS.get(u, 'an unknown unit')}" for u, name in units.items()
        )
        raise InputError(f"{described}. Analyse them apart.")
    return parts


def _joined(parts: list[Tracks], skipped: list[str]) -> Tracks:
    first = parts[0]
    if not any(len(part.lengths) for part in parts):
        doubt = f" Is {first.columns['id']!r} really the track id?" if "id" in first.columns else ""
        raise InputError(f"{first.sources[0]}: no track has two rows.{doubt}", "columns")

    def stacked(arrays: list[np.ndarray]) -> np.ndarray:
        return arrays[0] if len(arrays) == 1 else np.concatenate(arrays)

    channels = list(dict.fromkeys(name for part in parts for name in part.channels))
    values = stacked([_with_channels(part, channels) for part in parts])
    unit, origin = next((part.unit for part in parts if part.unit), ""), None
    if unit == "deg":
        origin = find_median_position(values)
        values, unit, channels = to_metres(values, origin), "m", list(PLANE)
    kinds = {part.time_kind for part in parts}
    lists = ("sources", "ids", "labels", "classes", "exclusion_reasons")
    return replace(
        first,
        **{name: [entry for part in parts for entry in getattr(part, name)] for name in lists},  # type: ignore[arg-type]
        channels=channels,
        values=values,
        times=stacked([part.times for part in parts]),
        lengths=stacked([part.lengths for part in parts]),
        time_kind=kinds.pop()
        if len(kinds) == 1
        else "seconds"
        if kinds == {"seconds", "clock"} and first.channels != [*PLANE]
        else "none",
        unit=unit,
        origin=origin,
        repairs=dict(sum((Counter(part.repairs) for part in parts), Counter())),
        notes=list(dict.fromkeys(note for part in parts for note in part.notes)),
        skipped_files=skipped,
        log_layout=min((part.log_layout for part in parts), key=("row", "folder", "file").index),
        renamed={name: key for part in parts for name, key in part.renamed.items()},
        reused={name: ids for part in parts for name, ids in part.reused.items()},
        restarted=[name for part in parts for name in part.restarted],
        trip_vehicles={name: ids for part in parts for name, ids in part.trip_vehicles.items()},
        ignored_columns={
            name: why
            for part in parts
            for name, why in part.ignored_columns.items()
            if name not in channels
        },
    )


def _with_channels(part: Tracks, channels: list[str]) -> np.ndarray:
    """A channel that one log lacks is blank there."""
    if part.channels == channels:
        return part.values
    values = np.full((len(part.values), len(channels)), np.nan)
    values[:, [channels.index(name) for name in part.channels]] = part.values
    return values
