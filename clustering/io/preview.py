"""What the import screen shows of the first table, even when it cannot become tracks yet."""

from collections.abc import Sequence
from pathlib import Path
from typing import TypedDict

from clustering.io.columns import lay_out
from clustering.io.formats import FORMATS, read_tables
from clustering.io.layout import GLOBE, PLANE
from clustering.io.reader import layouts
from clustering.io.signals import signal_of
from clustering.io.sources import find_sources
from clustering.io.table import NoTracks, Table, as_text
from clustering.settings.reading import ReadOptions

ROWS = 6


class Preview(TypedDict):
    source: str
    files: int
    encoding: str | None
    columns: list[str]
    roles: dict[str, str]
    rows: list[list[str]]
    content: str


def preview(inputs: Sequence[Path], settings: ReadOptions, quick: bool = False) -> Preview | None:
    """With `quick`, only what the first lines of a text file give, or None."""
    sources, _ = find_sources(inputs)
    if quick:
        if sources[0].suffix in FORMATS:
            return None
        saved = read_tables(sources[0], settings)[0]
        layout = lay_out(saved, settings, first_rows=True)
    else:
        try:
            _, saved, layout = next(layouts(sources, settings, []))
        except NoTracks:
            largest = max(sources, key=lambda source: source.size)
            saved = read_tables(largest, settings)[0]
            layout = lay_out(saved, settings, first_rows=True)
    table = layout.table
    head = table.cells.head(ROWS).apply(as_text).to_numpy().tolist()
    rows = [[cell[:80] for cell in row] for row in head]
    return {
        "source": table.source,
        "files": len(sources),
        "encoding": table.encoding,
        "columns": [*table.cells],
        "roles": layout.roles,
        "rows": rows,
        "content": _classify_content(saved, settings),
    }


def _classify_content(table: Table, settings: ReadOptions) -> str:
    """What a table's columns hold: positions, channels, speed or following."""
    placed = lay_out(table, ReadOptions(columns=settings.columns), first_rows=True)
    if placed.dialect.name and placed.measures in (PLANE, GLOBE):
        return "positions"
    channels = lay_out(table, ReadOptions("channels"), first_rows=True)
    signals = {signal_of(name) for name in channels.channels or ()} - {None}
    signals |= {"speed"} & set(settings.columns)
    if placed.measures in (PLANE, GLOBE):
        sensor = "z" in map(str.lower, table.cells) and placed.measures == PLANE
        return (
            "channels"
            if "id" not in placed.roles and (len(signals) >= 3 or sensor)
            else "positions"
        )
    if {"speed", "gap"} <= set(placed.roles) and signals <= {
        "speed",
        "acceleration",
        "gap",
        "closing",
    }:
        return "following"
    if signals and signals <= {"speed", "acceleration"} and "speed" in placed.roles:
        return "speed"
    # Two columns of unknown names are most likely positions.
    unknown = not signals and (len(channels.channels or ()) <= 2 or not table.has_header)
    return "positions" if unknown and not channels.dialect.name else "channels"
