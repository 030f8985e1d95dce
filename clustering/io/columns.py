"""Decides what each column of a table is for, from the user's choices, names and values."""

import re
from dataclasses import replace
from itertools import pairwise

from clustering.io.dialects import in_dialect
from clustering.io.layout import DRIVE, GLOBE, KEYS, PLANE, Layout, list_columns
from clustering.io.numbers import MISSING
from clustering.io.roles import candidates, split_name
from clustering.io.table import NoTracks, Table
from clustering.io.wide import as_rows
from clustering.settings.reading import ReadOptions

# Column name -> the values by which it marks a row as unusable.
_YES, _NO = {"1", "true", "yes", "y"}, {"0", "false", "no", "n"}
_LOST = {"lost", "invalid", "void", "无效"}
_MARKS = {
    **dict.fromkeys(("lost", "islost", "invalid", "isinvalid", "outside"), _YES),
    **dict.fromkeys(("valid", "isvalid", "gpsvalid", "有效"), _NO),
    **dict.fromkeys(("status", "state", "gpsstatus", "定位状态"), _LOST),
}
_NUMBER = re.compile(r"[-+−(]?[\d.,'’\s]*\d\.?([eE][-+]?\d+)?[-)]?")
_STAMP = re.compile(r"\d{1,4}[-./]\w{1,3}[-./]\d{1,4}[ T]\d\d?:\d\d.*")


def lay_out(table: Table, settings: ReadOptions, first_rows: bool = False) -> Layout:
    """With `first_rows`, no more is read, and a chosen column need not be there."""
    table, dialect = in_dialect(replace(table, rest=None) if first_rows else table)
    chosen, reads = settings.columns, settings.input_kind
    head = table.cells.head(200)
    found = {
        role: _find(table, str(name), first_rows) for role, name in chosen.items() if name != ""
    }
    roles = {role: column for role, column in found.items() if column}
    taken = {column for role, column in roles.items() if role not in ("label", "class")}
    free = [column for column in head if column not in taken]
    fitting = candidates(free)
    for role, name in dialect.roles.items():
        fitting[role] = [c for c in free if split_name(c)[0] == name] or fitting.get(role, [])

    def sample(column: str) -> list[str]:
        return [
            text for value in head[column].tolist() if (text := str(value)) not in ("", "-", "nan")
        ]

    if len(fitting.get("id", [])) > 1 or (
        fitting.get("id") and split_name(fitting["id"][0])[0] in ("id", "编号")
    ):
        # A bare `id` that counts up is the row's number, unless the rows share their times.
        times = sample(fitting["time"][0]) if fitting.get("time") else []
        crowded = len(set(times)) < len(times) / 2
        fitting["id"] = [
            c
            for c in fitting["id"]
            if split_name(c)[0] not in ("id", "编号") or crowded or not _counts_up(sample(c))
        ]
    if not fitting.get("time") and table.has_header:
        fitting["time"] = [c for c in free if (cells := sample(c)) and _STAMP.fullmatch(cells[0])][
            :1
        ]
    for role, columns in fitting.items():
        if columns and role not in chosen:
            roles[role] = next((column for column in columns if sample(column)), columns[0])

    if reads == "channels":
        roles = {role: column for role, column in roles.items() if role in KEYS}
        numeric = [c for c in head if c not in roles.values() and _mostly_numbers(sample(c))]
        layout = Layout(table, dialect, roles, (), {}, tuple(numeric))
        return as_rows(layout, settings) or layout

    # Latitude and longitude say more than x and y, unless the user chose those.
    order = (
        (PLANE, GLOBE) if {*PLANE} & {role for role in chosen if chosen[role]} else (GLOBE, PLANE)
    )
    measures: tuple[str, ...] = next((pair for pair in order if {*pair} <= {*roles}), ())
    fixes = tuple(roles[role] for role in GLOBE) if measures == GLOBE and reads == "speed" else ()
    if reads == "speed" and ("speed" in roles or measures != GLOBE or "time" not in roles):
        measures = tuple(role for role in DRIVE if role in roles and "speed" in roles)
    if measures:
        roles = {
            r: c for r, c in roles.items() if r in measures or r not in (*PLANE, *GLOBE, *DRIVE)
        }
    marks = {column: _MARKS[name] for column in free if (name := split_name(column)[0]) in _MARKS}
    return Layout(table, dialect, roles, measures, marks, wants_speed=reads == "speed", fixes=fixes)


def _mostly_numbers(cells: list[str]) -> bool:
    """Also true of a column that is blank so far."""
    known = [cell for cell in cells[:: len(cells) // 12 + 1] if cell.lower() not in MISSING]
    return sum(bool(_NUMBER.fullmatch(cell)) for cell in known) >= 0.7 * len(known)


def _counts_up(values: list[str]) -> bool:
    numbers = [int(value) for value in values if value.isdecimal()]
    return len(numbers) == len(values) > 2 and all(a < b for a, b in pairwise(numbers))


def _find(table: Table, name: str, lenient: bool) -> str | None:
    columns = list(table.cells.columns)
    for column in [name] * (name in columns) + columns:
        if column.casefold() == name.casefold():
            return column
    if name.isdecimal() and 1 <= int(name) <= len(columns):
        return columns[int(name) - 1]
    if lenient:
        return None
    raise NoTracks(
        table.source,
        f"it has no column {name!r}",
        f"Its columns are: {list_columns(table)}.",
        "columns",
    )
