"""Finds the header among a sheet's or a text file's first rows, and the rows that are no data."""

import re
from collections import Counter
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from clustering.errors import InputError
from clustering.io.roles import recognised
from clustering.io.table import NoTracks, unique_names

_NUMBER = re.compile(r"[-+−]?[.,]?\d[\d.,]*([eE][-+]?\d+)?")


@dataclass(frozen=True)
class Header:
    """`names` covers every column, and the file has those `given`. Data starts at `first`."""

    names: list[str]
    given: list[str]
    units: dict[str, str]
    first: int
    lines_above: int


def find_header(source: str, rows: list[list[str]]) -> Header:
    def numbers(row: list[str]) -> int:
        return sum(bool(_NUMBER.fullmatch(cell)) for cell in row)

    if len(rows) > 1 and _counts_along(rows[0]) and not _counts_along(rows[1]):
        return Header(names := unique_names(rows[0]), names, {}, 1, 0)
    first = next((at for at, row in enumerate(rows) if numbers(row) >= 2), len(rows))
    # A title may hold numbers too, so known names further down still count.
    known = [
        len(recognised(row)) if numbers(row) < len(row) / 2 else 0 for row in rows[: first + 20]
    ]
    at = None
    if max(known, default=0) >= 2:
        at = known.index(max(known))
    elif filled := [sum(map(bool, row)) for row in rows[: first if first < len(rows) else 1]]:
        at = filled.index(max(filled)) if max(filled) > 1 else None
    if at is not None:
        # A row of units holds no cell that opens with a digit; a row of data with blanks does.
        starts = (n for n in range(at + 1, len(rows)) if any(_opens_data(c) for c in rows[n]))
        first = next(starts, len(rows))
    if first >= len(rows):
        raise NoTracks(
            source, f"it has {'no' if at is None else 'a header but no'} rows of numbers"
        )

    given = rows[at] if at is not None else []
    widths = Counter(len(row) for row in rows[first:] if any(row))
    if (
        given
        and set(widths) == {len(given) + 1}
        and all(row[-1] for row in rows[first:] if any(row))
    ):
        given = ["row", *given]  # R writes row names, and no name for them.
    names = unique_names(given + [""] * (max(widths) - len(given)))
    below = [row for row in rows[at + 1 : first] if any(row)] if at is not None else []
    above = sum(any(row) for n, row in enumerate(rows[:first]) if n != at)
    units = dict(zip(names, below[0])) if below else {}
    return Header(names, [name for name, cell in zip(names, given) if cell], units, first, above)


def _counts_along(row: list[str]) -> bool:
    """Whether it ends in many evenly rising numbers, as the header of a wide table does."""
    if len(tail := row[2:]) < 8 or not all(re.fullmatch(r"\d+(\.\d+)?", cell) for cell in tail):
        return False
    steps = np.diff(np.array(tail, float))
    return bool(steps[0] > 0 and np.allclose(steps, steps[0]))


def _opens_data(cell: str) -> bool:
    return bool(re.match(r"[-+−.,]?\d(?!/[a-z])|\[\s*\[|linestring", cell, re.IGNORECASE))


def tidy(source: str, cells: pd.DataFrame, header: Header) -> tuple[pd.DataFrame, Counter[str]]:
    """Drop blank columns and rows, repeated headers, comments and totals from a table of text."""
    blanks = {name: _is_blank(column) for name, column in cells.items()}
    empty = [name for name in cells if name not in header.given and blanks[name].all()]
    last = header.names[-1]
    if (
        header.given
        and last not in header.given
        and last not in empty
        and blanks[last].mean() > 0.5
    ):
        line = cells.index[blanks[last].argmin()]
        raise InputError(f"{source}, line {line}: it has more values than the header has names.")
    cells = cells.drop(columns=empty)
    first = cells.iloc[:, 0].str.strip().str.removeprefix("\ufeff")
    alone = np.all(
        [np.ones(len(cells), bool), *(blanks[name] for name in cells.columns[1:])], axis=0
    )
    repeated = pd.Series(bool(header.given), cells.index)
    for name in header.given[:3]:
        repeated &= cells[name].str.contains(name, regex=False)
        if not repeated.any():
            break
        repeated[repeated] = cells[name][repeated].str.strip().str.removeprefix("\ufeff") == name
    notes = is_note(first)
    if alone.any():
        notes[alone] |= first[alone].str.contains(r"[^\d\s.,:+-]")
    repairs = {
        "title or unit lines skipped": header.lines_above,
        "repeated header lines skipped": int(repeated.sum()),
        "comment or total lines skipped": int(notes.sum()),
    }
    dropped = repeated | notes | (alone & (first == ""))
    return cells[~dropped] if dropped.any() else cells, +Counter(repairs)


def _is_blank(cells: pd.Series) -> np.ndarray:
    # In Arrow: pandas' overhead for each column would outweigh the reading of a small file.
    sizes = pc.binary_length(pc.utf8_trim_whitespace(pa.array(cells.array)))
    return np.asarray(sizes.fill_null(1)) == 0


def is_note(first_cells: pd.Series) -> pd.Series:
    # With \s or \b in it, pandas would match cell by cell, in Python.
    pattern = "[ \t]*(#[ \t]|(grand |sub)?(totals?|sum)([^a-z0-9_]|$)|合计)"
    return first_cells.astype(str).str.lower().str.match(pattern)
