"""What the user knows of the items, to cross-tabulate the clusters with. It never shapes them."""

from contextlib import suppress
from pathlib import Path, PurePosixPath

import pandas as pd

from clustering.core.formatting import format_quantity
from clustering.core.tracks import Segments, Tracks
from clustering.errors import InputError
from clustering.io.formats import read_attributes
from clustering.io.roles import split_name
from clustering.io.source import Source

# A numeric attribute with more values than this is cut into quartiles.
MAX_UNBINNED_VALUES = 12
_LABEL_COLUMN_NAMES = ("label", "truth", "groundtruth")


def collect_attributes(tracks: Tracks, table_path: Path | None) -> dict[str, list[str]]:
    """Return name -> a text per item, empty where unknown, for each attribute that varies."""

    def select_items(values: list[str]) -> list[str]:
        return [values[index] for index in tracks.entry_indices]

    files = select_items(tracks.sources)
    log_ids = select_items(tracks.parent_ids if isinstance(tracks, Segments) else tracks.ids)
    columns = {
        "class": select_items(tracks.classes),
        "folder": [file.rpartition("/")[0] for file in files],
        "file": files,
        "log": log_ids
        if isinstance(tracks, Segments) and len(set(log_ids)) > len(set(files))
        else [],
    }
    columns = {
        name: values for name, values in columns.items() if 1 < len(set(values)) < len(files)
    }
    if table_path:
        keys = [
            select_items(tracks.ids),
            log_ids,
            files,
            [file.rpartition("/")[0] for file in files],
        ]
        columns = _join_attribute_table(table_path, keys) | columns
    return columns | {"label": labels} if any(labels := select_items(tracks.labels)) else columns


def _join_attribute_table(path: Path, keys: list[list[str]]) -> dict[str, list[str]]:
    """The key is the column that names the most items: by id, log, file or folder."""
    table = read_attributes(Source(path.name, path))
    keys += [[PurePosixPath(name).name for name in names] for names in keys[1:3]]
    folded_keys = [pd.Series(names).str.casefold() for names in keys]
    candidates = [
        (names.isin(cells[cells != ""]).sum(), -column_index, -key_index, column)
        for column_index, column in enumerate(table)
        if (cells := table[column].str.casefold())[cells != ""].is_unique
        for key_index, names in enumerate(folded_keys)
    ]
    matched, _, key_index, key = max(candidates, default=(0, 0, 0, ""))
    if not matched:
        raise InputError(
            f"{path.name}: no column lists the items, each once. Give their ids or files, such as "
            f"{keys[0][0]!r}.",
            "attributes",
        )
    table = table[table[key] != ""]
    rows = (
        table.set_index(table[key].str.casefold())
        .drop(columns=key)
        .reindex(folded_keys[-key_index])
        .fillna("")
    )
    if rows.shape[1] == 0:
        raise InputError(f"{path.name}: it lists the items, but says nothing else of them.")
    return {
        "label" if split_name(column)[0] in _LABEL_COLUMN_NAMES else column: _bin_numbers(
            rows[column]
        ).tolist()
        for column in rows
    }


def _bin_numbers(cells: pd.Series) -> pd.Series:
    with suppress(ValueError):
        numbers = pd.to_numeric(cells.str.replace(",", ".").mask(cells == ""))
        if numbers.nunique() > MAX_UNBINNED_VALUES and numbers.value_counts().median() < 3:
            bins, edges = pd.qcut(numbers, 4, labels=False, retbins=True, duplicates="drop")
            spans = zip(map(format_quantity, edges), map(format_quantity, edges[1:]))
            return bins.map(
                {index: f"Q{index + 1}: {a} to {b}" for index, (a, b) in enumerate(spans)}
            ).fillna("")
    return cells
