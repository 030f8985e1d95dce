"""A table with a whole series in each row, as the UCR archive has them."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd

from clustering.io.layout import Layout
from clustering.io.numbers import parse_numbers
from clustering.io.table import Table, as_text
from clustering.settings.reading import ReadOptions

LEAST_POINTS = 8
# Without a header, this many columns are points, not channels, however rough they look.
SURELY_POINTS = 60
MOST_LABELS = 60


def as_rows(layout: Layout, settings: ReadOptions) -> Layout | None:
    """The same data with a row for each point, if each row is a series.

    Columns such as `speed_1, speed_2, …, accel_1, …` give a channel for each name.
    """
    table, roles, chosen = layout.table, dict(layout.roles), settings.log_is == "row"
    if not chosen and (settings.log_is or "time" in roles):
        return None
    numbered = {
        c: re.fullmatch(r"(.*?)[ _.]?([0-9]+(\.[0-9]+)?) ?s?", c) for c in layout.channels or ()
    }
    stems: dict[str, list[str]] = {}
    for column, match in numbered.items():
        if match or (chosen and not any(numbered.values())):
            stems.setdefault(match[1] if match else "", []).append(column)
    stems = {
        stem: some for stem, some in stems.items() if len(some) >= (2 if chosen else LEAST_POINTS)
    }
    if not stems or ("id" in roles and not chosen and not table.text(roles["id"]).is_unique):
        return None

    def numbers(rows: Table, columns: list[str]) -> np.ndarray:
        return np.column_stack([parse_numbers(rows, c, settings.decimal, False) for c in columns])

    first = next(iter(stems.values()))
    opening = numbers(table, first)
    if not (
        chosen or "id" in roles or len(first) >= SURELY_POINTS or _smoother_across(opening[:, 1:])
    ):
        return None
    whole = (opening % 1 == 0) | np.isnan(opening)
    few = len(np.unique(opening[:, 0])) <= min(MOST_LABELS, len(opening) / 2)
    if (
        not table.has_header
        and "label" not in settings.columns
        and whole[:, 0].all()
        and few
        and not whole.all()
    ):
        roles["label"] = first.pop(0)

    table = table.whole()
    blocks = {
        stem if len(stems) > 1 else "value": numbers(table, columns)
        for stem, columns in stems.items()
    }
    count, points = len(table.cells), max(block.shape[1] for block in blocks.values())
    ids = table.cells[roles["id"]] if "id" in roles else pd.Series(np.arange(1, count + 1))
    # A name that is left over, such as a first column of text, is the id.
    names = [c for c in table.cells if c not in numbered and c not in roles.values()]
    if (
        "id" not in roles
        and "id" not in settings.columns
        and names
        and table.text(names[0]).is_unique
    ):
        ids = table.cells[names[0]]
    keys = {"id": ids} | {
        role: table.cells[roles[role]] for role in ("label", "class") if role in roles
    }
    cells = {role: as_text(column).repeat(points).array for role, column in keys.items()}
    for name, block in blocks.items():
        padded = np.pad(block, [(0, 0), (0, points - block.shape[1])], constant_values=np.nan)
        cells[f"{name} values" if name in keys else name] = padded.ravel()
    long = replace(table, cells=pd.DataFrame(cells, table.cells.index.repeat(points)))
    dialect = replace(layout.dialect, name="a series in each row", reshape=lambda _: long)
    channels = tuple(name for name in cells if name not in keys)
    return replace(
        layout,
        table=long,
        dialect=dialect,
        roles={r: r for r in keys},
        channels=channels,
        has_series_per_row=True,
    )


def _smoother_across(values: np.ndarray) -> bool:
    across, down = (np.abs(np.diff(values, axis=axis)) for axis in (1, 0))
    across, down = across[np.isfinite(across)], down[np.isfinite(down)]
    return bool(len(across) and len(down) and across.mean() < 0.7 * down.mean())
