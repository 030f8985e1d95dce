"""Tables -> multichannel logs. Every column of numbers is read, and chosen from later."""

from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from itertools import combinations, compress, groupby
from os.path import commonprefix
from pathlib import PurePosixPath
from typing import Any

import numpy as np
import pandas as pd

from clustering.core.tracks import Tracks
from clustering.errors import InputError
from clustering.io.layout import Layout
from clustering.io.numbers import is_missing, parse_numbers
from clustering.io.roles import split_name, words_of
from clustering.io.rows import CLASHING_SHARE, LARGEST, commonest, in_order, row_ids
from clustering.io.speeds import FACTORS, TO_SI
from clustering.io.table import TEXT, Table
from clustering.io.times import parse_times
from clustering.settings.reading import ReadOptions

# A column in which more of the filled cells than this are no numbers is text.
STRAY_SHARE = 0.3
UNSURE_STEP = 5
STAND_INS = {255, 999, 9999, 99_999, 32_767, 32_768, 65_535, 2**31 - 1, 2**31, 2**32 - 1}
MOST_SPREAD = 200_000_000
_SIGNAL_NAMES = (
    "signal",
    "signalname",
    "channel",
    "name",
    "pid",
    "variable",
    "parameter",
    "sensor",
)


def logs_of(layout: Layout, lone_name: str, settings: ReadOptions) -> Tracks:
    columns = list(layout.table.cells)
    table = layout.table.whole(
        layout.kinds() | dict.fromkeys(filter(None, [signal_column(layout.table)]), TEXT)
    )
    roles = layout.roles
    repairs, channels = Counter(table.repairs), {}
    for column in layout.channels or ():
        numbers = parse_numbers(table, column, settings.decimal, strict=False)
        blank, strays = ~(np.abs(numbers) < LARGEST), 0
        if table.cells[column].dtype.kind not in "fiu":
            strays = int((blank & ~is_missing(table.text(column).str.strip())).sum())
        if strays <= STRAY_SHARE * (strays + (~blank).sum()):
            channels[column] = np.where(blank, np.nan, numbers) if blank.any() else numbers
            repairs["cells that are no numbers taken as blank"] += strays
    channels = _spread(table, channels)
    for name, numbers in channels.items():
        if (marked := _stand_ins(numbers)).any():
            channels[name] = np.where(marked, np.nan, numbers)
            repairs["stand-ins such as 255 or -999 taken as blank"] += int(marked.sum())
    if not channels:
        raise InputError(f"{table.source}: it has no column of numbers to compare.", "columns")
    values = np.column_stack(list(channels.values()))
    owners, names = row_ids(table, layout, lone_name)
    labels, classes = (
        commonest(table, roles.get(r), owners, len(names)) for r in ("label", "class")
    )

    usable, kind, times = np.isfinite(values).any(axis=1), "none", None
    faults = {"with no id": owners < 0}
    if "time" in roles:
        parsed = parse_times(table, roles["time"], layout.unit("time"), settings)
        times, kind = parsed.values, parsed.kind
        ticks = np.diff(np.unique(times[:2000]))
        # These may as well be milliseconds, so they are taken as a count with no unit.
        if (
            kind == "seconds"
            and not layout.unit("time")
            and len(ticks)
            and np.nanmedian(ticks) >= UNSURE_STEP
        ):
            kind = "frames"
        faults["with no time"] = np.isnan(times)
    for description, fault in faults.items():
        repairs[f"rows {description} left out"] = int((usable & fault).sum())
        if not (usable := usable & ~fault).any():
            raise InputError(
                f"{table.source}: it has only rows {description}, or no values.", "columns"
            )
    order = in_order(owners, times, usable)
    owners, values = owners[order], values[order]
    times = (
        np.arange(len(owners), dtype=float) - np.searchsorted(owners, owners)
        if times is None
        else times[order]
    )
    if kind == "frames" and layout.dialect.frame_rate:
        times, kind = times / layout.dialect.frame_rate, "seconds"
    rows = len(owners)
    _check_one_clock(layout, table, order, owners, times, values)
    owners, times, values = _merged(owners, times, values)
    repairs["rows with a duplicate time merged"] = rows - len(owners)

    lengths = np.bincount(owners, minlength=len(names))
    enough = slice(None) if lengths.min() > 1 else lengths[owners] > 1
    return Tracks(
        sources=[table.source] * len(names),
        ids=names,
        labels=labels,
        classes=classes,
        exclusion_reasons=[("no values", "only one row", "")[min(n, 2)] for n in lengths.tolist()],
        channels=list(channels),
        values=values[enough],
        times=times[enough],
        lengths=lengths[lengths > 1],
        time_kind=kind,
        unit="",
        origin=None,
        columns=roles,
        repairs=dict(+repairs),
        notes=[f"read as {layout.dialect.name}"] * bool(layout.dialect.name),
        skipped_files=[],
        log_layout="row" if layout.has_series_per_row else "file",
        ignored_columns={name: "text" for name in columns if name not in channels}
        | {column: f"the {role}" for role, column in roles.items()},
    )


def _stand_ins(numbers: np.ndarray) -> np.ndarray:
    """A logger's word for no value lies far beyond the others, which are more than a switch's."""
    marked = np.zeros(len(numbers), bool)
    for end in (np.fmax.reduce(numbers), np.fmin.reduce(numbers)) if len(numbers) else ():
        if abs(end) in STAND_INS:
            rest = np.unique(numbers[np.isfinite(numbers) & (numbers != end) & ~marked])
            if len(rest) > 5 and np.abs(rest - end).min() > np.ptp(rest) / 4:
                marked |= numbers == end
    return marked


def signal_column(table: Table) -> str | None:
    """In a table with a row for each value: the column that names its channel."""
    names = {split_name(column)[0]: column for column in table.cells}
    return (
        next((names[name] for name in _SIGNAL_NAMES if name in names), None)
        if "value" in names
        else None
    )


def _spread(table: Table, channels: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
    """`time, signal, value` becomes a channel for each signal."""
    value = next((name for name in channels if split_name(name)[0] == "value"), None)
    if value is None or (column := signal_column(table)) is None:
        return channels
    codes, names = table.text(column).str.strip().factorize(sort=True)
    if len(names) * len(codes) > MOST_SPREAD:
        raise InputError(
            f"{table.source}: {len(names):,} signals in {len(codes):,} rows are too many. Keep "
            "those that you need."
        )
    return {
        name: np.where(codes == at, channels[value], np.nan)
        for at, name in enumerate(names)
        if name
    }


def _check_one_clock(
    layout: Layout,
    table: Table,
    order: Any,
    owners: np.ndarray,
    times: np.ndarray,
    values: np.ndarray,
) -> None:
    """A coarse clock repeats a time in rows that follow each other. Rows far apart that give one
    channel two values at one time are two logs.
    """
    later = np.flatnonzero((owners[1:] == owners[:-1]) & (times[1:] == times[:-1])) + 1
    clashing = later[(np.abs(values[later] - values[later - 1]) > 0).any(axis=1)]
    if len(clashing) <= max(10, CLASHING_SHARE * len(owners)):
        return
    rows = np.arange(len(table.cells))[order]
    moments = np.cumsum(np.r_[True, times[1:] != times[:-1]])
    reach = pd.Series(rows).groupby(moments).agg(["min", "max", "size"])
    if ((reach["max"] - reach["min"]) >= 2 * reach["size"]).mean() > CLASHING_SHARE:
        raise InputError(
            f"{table.source}: {layout.roles['time']!r} starts again, so that "
            f"{len(clashing):,} rows repeat "
            "a time. Choose the column that tells the logs apart as id, or no time to "
            "keep the file's order.",
            "columns",
        )


def _merged(owners: np.ndarray, times: np.ndarray, values: np.ndarray) -> tuple[np.ndarray, ...]:
    """One row for each time, with the mean of each channel's values there."""
    opens = np.r_[True, (owners[1:] != owners[:-1]) | (times[1:] != times[:-1])]
    if opens.all():
        return owners, times, values
    # Sorted, so that the sums do not depend on the order of the rows.
    values = values[np.lexsort((*values.T, opens.cumsum()))]
    starts, known = np.flatnonzero(opens), np.isfinite(values)
    sums, counts = (
        np.add.reduceat(x, starts) for x in (np.where(known, values, 0), known.astype(int))
    )
    return owners[starts], times[starts], np.where(counts, sums, np.nan) / np.maximum(counts, 1)


def as_logs(
    parts: list[Tracks], stems: list[str], settings: ReadOptions, skipped: list[str]
) -> list[Tracks]:
    """Gives a channel one spelling and unit, and a lone or joined log its path as its id."""
    spellings: dict[object, str] = {}
    parts = [_spelled_alike(part, spellings) for part in parts]
    for key in (_by_prefix(parts), _folder):
        folders = [(name, list(inside)) for name, inside in groupby(sorted(parts, key=key), key)]
        if (settings.log_is == "folder" and key is _folder) or (
            settings.log_is in (None, "folder") and _are_one_log_each(folders)
        ):
            return [_joined_on_time(name or "log", inside) for name, inside in folders]
    # A table that shares no column with the many others says something of them, and is no log.
    uses = Counter(name for part in parts for name in part.channels)
    strays = [
        max(uses[name] for name in part.channels) <= min(1, len(parts) // 4) for part in parts
    ]
    if any(strays) and max(uses.values()) > len(parts) / 2:
        skipped += [
            f"{part.sources[0]}: none of the logs' columns" for part in compress(parts, strays)
        ]
        logs = [not stray for stray in strays]
        parts, stems = list(compress(parts, logs)), list(compress(stems, logs))
    if len(parts) == 1 or "id" in settings.columns or any(len(part.ids) > 1 for part in parts):
        return parts
    return [
        replace(part, ids=[stem], renamed={part.sources[0]: [part.sources[0], stem]})
        for part, stem in zip(parts, stems)
    ]


def _spelled_alike(part: Tracks, spellings: dict[object, str]) -> Tracks:
    """`spellings` gathers each channel's first name, whose unit the other files take."""

    def quantity(name: str) -> object:
        stem, unit = split_name(name)
        return next(((stem, at) for at, units in enumerate(FACTORS) if unit in units), None)

    def factor(name: str) -> float:
        return TO_SI.get(split_name(name)[1] or "", 1)

    own = [*map(quantity, part.channels)]
    keys = [
        key if key and own.count(key) == 1 else words_of(n) for key, n in zip(own, part.channels)
    ]
    names = [spellings.setdefault(key, name) for key, name in zip(keys, part.channels)]
    if len(set(names)) < len(names):
        return part
    factors = np.array([factor(old) / factor(new) for old, new in zip(part.channels, names)])
    notes = [
        f"converted {old} to {new}"
        for old, new, by in zip(part.channels, names, factors)
        if by != 1
    ]
    values = part.values * factors if notes else part.values
    return replace(part, channels=names, values=values, notes=part.notes + notes)


def _folder(part: Tracks) -> str:
    return part.sources[0].rpartition("/")[0]


def _by_prefix(parts: list[Tracks]) -> Callable[[Tracks], str]:
    """For `scene1_imu.csv, scene1_wheels.csv, scene2_imu.csv, …`: a file's name less the ending
    that all files with its columns share.
    """
    names: dict[frozenset[str], list[str]] = {}
    for part in parts:
        names.setdefault(frozenset(part.channels), []).append(part.sources[0][::-1])
    endings = {
        kind: commonprefix(alike)[::-1] if len(alike) > 1 else ""  # noqa: RUF071
        for kind, alike in names.items()
    }
    return lambda part: part.sources[0].removesuffix(endings[frozenset(part.channels)]).rstrip("/")


def _are_one_log_each(folders: list[tuple[str, list[Tracks]]]) -> bool:
    """A folder's files run at the same time, and hold different signals.

    Files with the same columns count as that only by a shared clock, and under the same names in
    every folder, as a phone's sensors are: otherwise they are drives that each start at zero.
    """
    names = {frozenset(PurePosixPath(p.sources[0]).name for p in inside) for _, inside in folders}

    def belong(a: Tracks, b: Tracks) -> bool:
        (start, end), (opens, closes) = a.times[[0, -1]], b.times[[0, -1]]
        together = min(end, closes) - max(start, opens) >= 0.5 * min(end - start, closes - opens)
        shared = len({*a.channels} & {*b.channels}) > min(len(a.channels), len(b.channels)) / 2
        sensors = a.time_kind == "clock" and len(names) == 1 < len(folders)
        return bool(together and (not shared or sensors))

    parts = [part for _, inside in folders for part in inside]
    timed = all(len(p.ids) == len(p.lengths) == 1 and p.time_kind != "none" for p in parts)
    pairs = (pair for _, inside in folders for pair in combinations(inside, 2))
    return timed and len(parts) > len(folders) and all(belong(*pair) for pair in pairs)


def _joined_on_time(folder: str, parts: list[Tracks]) -> Tracks:
    for part in parts:
        if len(part.lengths) != 1 or part.time_kind == "none":
            lacks = "no time" if part.time_kind == "none" else "not one log"
            raise InputError(
                f"{part.sources[0]}: it has {lacks}, so it cannot be joined.", "log_is"
            )
    uses = Counter(name for part in parts for name in part.channels)
    times = np.unique(np.concatenate([part.times for part in parts]))
    channels: dict[str, np.ndarray] = {}
    for part in parts:
        file = (
            PurePosixPath(part.sources[0].removeprefix(folder)).name.partition(".")[0].lstrip("_- ")
        )
        for name, values in zip(part.channels, part.values.T):
            # x, y, z and value say nothing without their file's name.
            plain = uses[name] == 1 and len(name) > 1 and name.lower() != "value"
            channels[name if plain else f"{file} {name}"] = column = np.full(len(times), np.nan)
            column[np.searchsorted(times, part.times)] = values
    return replace(
        parts[0],
        sources=[folder],
        ids=[folder],
        labels=[max(part.labels[0] for part in parts)],
        channels=list(channels),
        values=np.column_stack(list(channels.values())),
        times=times,
        lengths=np.array([len(times)]),
        repairs=dict(sum((Counter(part.repairs) for part in parts), Counter())),
        notes=["each folder is one log, its files joined on time"],
        log_layout="folder",
        renamed={part.sources[0]: [folder, folder] for part in parts},
        ignored_columns={name: why for part in parts for name, why in part.ignored_columns.items()},
    )
