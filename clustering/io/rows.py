"""One table -> its tracks: sorted, repaired, and with every repair counted."""

import re
from collections import Counter

import numpy as np
import pandas as pd

from clustering.core.projection import looks_like_degrees
from clustering.core.tracks import IdReuseTimes, Tracks
from clustering.errors import InputError
from clustering.io.layout import GLOBE, PLANE, Layout
from clustering.io.numbers import MISSING, parse_numbers
from clustering.io.restarts import restarts, unrolled
from clustering.io.reuse import find_reuse, told_apart
from clustering.io.speeds import to_si, unit_from_fixes
from clustering.io.table import Table, as_text
from clustering.io.times import Times, parse_times
from clustering.settings.reading import UNITS, ReadOptions

# If more of the rows than this put one track in two places at once, the times cannot order them.
CLASHING_SHARE = 0.2
# Beyond this, a value is a logger's stand-in for "none".
LARGEST = 1e15


def row_ids(table: Table, layout: Layout, lone_name: str) -> tuple[np.ndarray, list[str]]:
    """Each row's place among the sorted ids, or -1. A file with no id column is one track."""
    if "id" not in layout.roles:
        return np.zeros(len(table.cells), np.int32), [lone_name]
    codes, names = _coded(table.cells[layout.roles["id"]])
    for column in layout.id_with:
        parts, prefixes = _coded(table.cells[column])
        if "" in prefixes:  # As in a merged cell, a blank repeats the one above.
            known = pd.Series(parts).where(np.array(prefixes)[parts] != "")
            parts = known.ffill().bfill().fillna(0).to_numpy(int)
        pairs, joint = np.unique(
            codes.astype(np.int64) * len(prefixes) + parts, return_inverse=True
        )
        # Only where an id would otherwise cover two vehicles.
        owners, others = divmod(pairs, len(prefixes))
        if any(names[at] for at in owners[1:][np.diff(owners) == 0]):
            codes = joint
            names = [names[a] and f"{prefixes[b]}/{names[a]}" for a, b in zip(owners, others)]
    ordered = _in_natural_order(set(names) - {""})
    places = {name: at for at, name in enumerate(ordered)}
    return np.array([places.get(name, -1) for name in names], np.int32)[codes], ordered


def tracks_of(
    layout: Layout, lone_name: str, settings: ReadOptions, reuse: IdReuseTimes | None = None
) -> Tracks:
    """Degrees stay degrees here, so that all files can share one projection.

    A table with reused ids is read again, given its `reuse`, so that each use has its own class.
    """
    table, roles = layout.table.whole(layout.kinds()), layout.roles
    repairs = Counter(table.repairs)
    notes = [f"read as {layout.dialect.name}"] * bool(layout.dialect.name)
    owners, names = row_ids(table, layout, lone_name)
    times = (
        parse_times(table, roles["time"], layout.unit("time"), settings)
        if "time" in roles
        else None
    )
    if reuse and times:
        owners, names = told_apart(owners, names, times.values, reuse)
        repairs["ids used again for another vehicle, split as id#1, id#2"] = len(reuse)
    labels, classes = (
        commonest(table, roles.get(r), owners, len(names)) for r in ("label", "class")
    )
    channels = [parse_numbers(table, roles[role], settings.decimal) for role in layout.measures]
    restarted, driven_by = 0, {}
    if layout.wants_speed and times and (restarted := restarts(owners, times, channels[0])):
        times = unrolled(owners, times)
        repairs["restarts of the clock taken as later driving"] = restarted
    if layout.wants_speed and layout.vehicle:
        vehicles = commonest(table, layout.vehicle, owners, len(names))
        driven_by = {table.source: dict(zip(names, vehicles))}
    usable = _usable(table, layout, owners, channels, times, repairs)
    fixes = [parse_numbers(table, column, settings.decimal, False) for column in layout.fixes]
    told = None
    if fixes and times is not None and layout.measures != GLOBE:
        told = unit_from_fixes(
            channels[0], np.column_stack(fixes), times, in_order(owners, times.values, usable)
        )
    del table  # The text is no longer needed, and is most of the memory.

    order = in_order(owners, None if times is None else times.values, usable)
    owners = owners[order]
    values = np.empty((len(owners), len(channels)))
    for at in range(len(channels)):
        values[:, at] = channels.pop(0)[order]
    if times is None:
        moments = np.arange(len(owners)) - np.searchsorted(owners, owners).astype(float)
        kind = "none"
    else:
        moments, kind = times.values[order], times.kind
    del times, order
    traffic = layout.measures in (PLANE, GLOBE) and not layout.wants_speed and len(names) > 1
    if traffic and not reuse and (reuse := find_reuse(owners, moments, values, names)):
        del owners, moments, values
        return tracks_of(layout, lone_name, settings, reuse)
    if kind == "frames" and layout.dialect.frame_rate:
        moments, kind = moments / layout.dialect.frame_rate, "seconds"
    owners, moments, values = _merge_repeats(layout, owners, moments, values, repairs)

    measures, unit = layout.measures, ""
    if measures == PLANE:
        unit = settings.unit or layout.unit("x") or ""
        if not settings.unit and unit in ("", "m") and looks_like_degrees(values):
            unit = "deg"
            notes.append("took x and y as longitude and latitude")
        measures = GLOBE if unit == "deg" else PLANE
    elif measures != GLOBE:
        values, unit, found = to_si(
            layout,
            values,
            moments if kind in ("seconds", "clock") else None,
            settings.speed_unit,
            told,
        )
        notes += found
    if measures == GLOBE and (np.abs(values).max(axis=0) > (360, 90)).any():
        cause = "latitudes lie beyond 90 degrees, or longitudes beyond 360. Are the two swapped?"
        raise InputError(f"{layout.table.source}: {cause}", "columns")
    if "id" not in roles:
        notes.append(
            f"no id column, so each file is one {'log' if layout.wants_speed else 'track'}"
        )
        _check_one_track(layout, values, measures, settings)

    lengths = np.bincount(owners, minlength=len(names))
    enough = slice(None) if lengths.min() > 1 else lengths[owners] > 1
    what = "position" if measures in (PLANE, GLOBE) else "speed"
    return Tracks(
        sources=[layout.table.source] * len(names),
        ids=names,
        labels=labels,
        classes=[layout.dialect.class_names.get(name, name) for name in classes],
        exclusion_reasons=[
            (f"no {what}", f"only one {what}", "")[min(n, 2)] for n in lengths.tolist()
        ],
        channels=list(measures),
        values=values[enough],
        times=moments[enough],
        lengths=lengths[lengths > 1],
        time_kind=kind,
        unit="deg" if measures == GLOBE else unit if unit in UNITS or measures != PLANE else "",
        origin=None,
        columns=roles,
        repairs=dict(+repairs),
        notes=notes,
        skipped_files=[],
        restarted=[layout.table.source] * bool(restarted),
        trip_vehicles=driven_by,
        reused={layout.table.source: reuse} if reuse else {},
    )


def _coded(column: pd.Series) -> tuple[np.ndarray, list[str]]:
    """Each row's index into the column's distinct texts."""
    if isinstance(column.dtype, pd.CategoricalDtype):
        codes, values = column.cat.codes.to_numpy(), column.cat.categories
    else:
        codes, values = pd.factorize(column)
    texts = [
        text.replace("\u00a0", " ").replace("\0", " ").strip()
        for text in as_text(pd.Series(values)).tolist()
    ]
    if (codes < 0).any():
        return np.where(codes < 0, len(texts), codes), [*texts, ""]
    return codes, texts


def _usable(
    table: Table,
    layout: Layout,
    owners: np.ndarray,
    channels: list[np.ndarray],
    times: Times | None,
    repairs: Counter[str],
) -> np.ndarray:
    is_place = layout.measures in (PLANE, GLOBE)
    lacks_value = np.zeros(len(owners), bool)
    for channel in channels[: 2 if is_place else 1]:
        lacks_value |= ~((channel < LARGEST) & (channel > -LARGEST))
    if layout.measures == GLOBE:  # Receivers write 0, 0 until they have a fix.
        lacks_value |= (channels[0] == 0) & (channels[1] == 0)
    faults = {}
    for column, bad in layout.marks.items():
        codes, texts = _coded(table.cells[column])
        faults[f"marked unusable in {column!r}"] = np.array(
            [text.lower() in bad for text in texts]
        )[codes]
    faults |= {
        "with no id": owners < 0,
        f"with no {'position' if is_place else 'speed'}": lacks_value,
    }
    if times is not None:
        faults["with no time"] = np.isnan(times.values)
    # An empty row is no repair.
    usable = ~(
        lacks_value & (owners < 0 if "id" in layout.roles else faults.get("with no time", False))
    )
    for description, fault in faults.items():
        repairs[f"rows {description} left out"] = int(np.count_nonzero(usable & fault))
        usable &= ~fault
        if not usable.any():
            raise InputError(f"{table.source}: it has only rows {description}.", "columns")
    return usable


def in_order(
    owners: np.ndarray, times: np.ndarray | None, usable: np.ndarray
) -> np.ndarray | slice:
    """The usable rows by track and time. Most files are already in one of the two orders."""

    def timely(order: np.ndarray | slice) -> bool:
        if times is None:
            return True
        moments, tracks = times[order], owners[order]
        return bool(((moments[1:] >= moments[:-1]) | (tracks[1:] != tracks[:-1])).all())

    def by_track(order: np.ndarray | None) -> np.ndarray:
        # numpy sorts 16-bit keys by radix, several times faster than wider ones.
        for shift in range(0, max(int(owners.max()).bit_length(), 1), 16):
            keys = ((owners if order is None else owners[order]) >> shift).astype(np.uint16)
            step = np.argsort(keys, kind="stable").astype(np.int32 if len(owners) < 2**31 else int)
            order = step if order is None else order[step]
        assert order is not None
        return order if usable.all() else order[usable[order]]

    if usable.all() and (owners[1:] >= owners[:-1]).all() and timely(slice(None)):
        return slice(None)
    opening = np.argsort(owners[:20_000], kind="stable")
    if timely(opening[usable[opening]]) and timely(order := by_track(None)):
        return order
    assert times is not None
    return by_track(np.argsort(times))


def _merge_repeats(
    layout: Layout, owners: np.ndarray, times: np.ndarray, values: np.ndarray, repairs: Counter[str]
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Averages the rows that share a track and a time, whatever their order in the file."""
    repeats = (owners[1:] == owners[:-1]) & (times[1:] == times[:-1])
    if not repeats.any():
        return owners, times, values
    opens = np.r_[True, ~repeats]
    shared = np.flatnonzero(np.r_[repeats, False] | ~opens)
    values[shared] = values[shared[np.lexsort((*values[shared].T, opens.cumsum()[shared]))]]
    later = np.flatnonzero(~opens)
    clashing = int((values[later, :2] != values[later - 1, :2]).any(axis=1).sum())
    if layout.measures not in (
        PLANE,
        GLOBE,
    ):  # Under a coarse clock, one vehicle's speeds are close.
        apart = np.abs(values[later, 0] - values[later - 1, 0])
        clashing = int((apart > values[:, 0].std() / 2).sum())
    if clashing > max(10, CLASHING_SHARE * len(owners)):
        raise InputError(
            f"{layout.table.source}: in {clashing:,} rows a track has two places or "
            "speeds at the same "
            f"time. Either {layout.roles['time']!r} is too coarse to order the rows, or several "
            "vehicles share an id. Choose another column, or no time to keep the file's order.",
            "columns",
        )
    repairs["rows with a duplicate time merged"] = len(later)
    starts = np.flatnonzero(opens)
    means = np.add.reduceat(values, starts) / np.diff(starts, append=len(values))[:, None]
    return owners[starts], times[starts], means


def _check_one_track(
    layout: Layout, points: np.ndarray, measures: tuple[str, ...], settings: ReadOptions
) -> None:
    """Leaps across the whole scene mean many tracks, under an id that was not recognised."""
    # A receiver's log may leap about, but its times show that it is one vehicle.
    timed_fixes = measures == GLOBE and "time" in layout.roles
    if measures not in (PLANE, GLOBE) or timed_fixes or "id" in settings.columns:
        return
    steps = np.linalg.norm(np.diff(points, axis=0), axis=1)
    leaps = (steps > np.ptp(points, axis=0).max() / 4) & (steps > 5 * np.median(np.r_[steps, 0]))
    # One wild fix makes two leaps in a row.
    lone = leaps & ~np.r_[leaps[1:], False] & ~np.r_[False, leaps[:-1]]
    if (lone.sum() > (2 if measures == GLOBE else 0) and len(points) > 8) or leaps.sum() > 8:
        cause = f"no column was found for id, and it seems to hold about {leaps.sum() + 1} tracks"
        raise InputError(f"{layout.table.source}: {cause}.", "columns")


def _in_natural_order(names: set[str]) -> list[str]:
    """'car2' before 'car10'."""
    if all(name.isascii() and name.isdecimal() and len(name) < 40 for name in names):
        return sorted(sorted(names), key=int)
    padded = {name: re.sub("[0-9]+", lambda digits: digits[0].zfill(40), name) for name in names}
    return sorted(sorted(names), key=padded.__getitem__)


def commonest(table: Table, column: str | None, owners: np.ndarray, count: int) -> list[str]:
    """Each track's most frequent value in a column, or '' where it has none."""
    if column is None:
        return [""] * count
    codes, texts = _coded(table.cells[column])
    names, rank = np.unique(
        ["" if text.lower() in MISSING else text for text in texts] + [""], return_inverse=True
    )
    # Most tracks have one value, and then any row tells it.
    chosen = np.zeros(count + 1, codes.dtype)
    chosen[owners] = codes
    mixed = np.zeros(count + 1, bool)
    mixed[owners[chosen[owners] != codes]] = True
    winners = rank[chosen]
    rows = np.flatnonzero(mixed[owners] & (owners >= 0) & (rank > 0)[codes])
    pairs, votes = np.unique(
        owners[rows].astype(np.int64) * len(names) + rank[codes[rows]], return_counts=True
    )
    ranked = pairs[np.lexsort((-pairs, votes))]
    winners[ranked // len(names)] = ranked % len(names)
    return names[winners[:count]].tolist()
