"""The kinds of file that are not delimited text. Each entry turns a file into tables."""

import io
import json
import zipfile
from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from datetime import timedelta
from typing import Any
from xml.etree import ElementTree

import pandas as pd

from clustering.errors import InputError
from clustering.io.delimited import OPENING_LINES, detect_encoding, read_delimited
from clustering.io.header import find_header, tidy
from clustering.io.matlab import read_matlab
from clustering.io.source import TEXT_SUFFIXES, Source, check_size
from clustering.io.table import NoTracks, Table, unique_names
from clustering.settings.reading import ReadOptions


@dataclass(frozen=True)
class FileFormat:
    """`label` is for the list of accepted formats, and `noun` completes "this is not ... file"."""

    label: str
    noun: str
    suffixes: tuple[str, ...]
    read: Callable[[Source, ReadOptions], list[Table]]


def read_tables(source: Source, settings: ReadOptions) -> list[Table]:
    if source.suffix not in FORMATS:
        return read_delimited(source, settings)
    file_format = FORMATS[source.suffix]
    if source.size == 0:
        raise NoTracks(source.name, "the file is empty")
    try:
        return file_format.read(source, settings)
    except InputError, MemoryError:
        raise
    except ElementTree.ParseError as error:
        line = error.position[0]
        raise InputError(f"{source.name}, line {line}: the XML is damaged or cut short.") from None
    except json.JSONDecodeError as error:
        raise InputError(
            f"{source.name}, line {error.lineno}: the JSON is damaged or cut short."
        ) from None
    except Exception:  # Each library raises a dozen kinds, depending on where the damage is.
        raise InputError(
            f"{source.name}: this is not {file_format.noun} file, or it is damaged."
        ) from None


def read_attributes(source: Source) -> pd.DataFrame:
    """A small table whose first row is its header. It need hold no numbers."""
    try:
        if source.suffix in (".xlsx", ".xlsm", ".xls", ".ods"):
            cells = pd.read_excel(io.BytesIO(source.read()), dtype=str, engine="calamine")
        else:
            text = source.read().decode(detect_encoding(source))
            heading = text.lstrip("\ufeff\r\n").partition("\n")[0]
            separator = max(",;\t|", key=heading.count)
            cells = pd.read_csv(io.StringIO(text), sep=separator, dtype=str, na_filter=False)
    except InputError:
        raise
    except Exception:
        raise InputError(f"{source.name}: it cannot be read as a table.") from None
    cells.columns = unique_names([str(name).strip() for name in cells])
    return cells.fillna("").apply(lambda column: column.str.strip())


def _of_rows(source: Source, rows: Any, what: str, **facts: Any) -> list[Table]:
    cells = pd.DataFrame(rows)
    if cells.empty:
        raise NoTracks(source.name, f"it holds no {what}")
    cells.index = pd.RangeIndex(1, len(cells) + 1)
    return [Table(source.name, cells, **facts)]


def _workbook(source: Source, _: ReadOptions) -> list[Table]:
    """A table for each sheet that has rows of numbers."""
    from python_calamine import CalamineWorkbook

    def text(cell: Any) -> str:
        if isinstance(cell, timedelta):
            return str(cell.total_seconds())
        return str(cell).removesuffix(".0") if isinstance(cell, float) else str(cell).strip()

    content = io.BytesIO(source.read())
    if zipfile.is_zipfile(content):
        check_size(sum(part.file_size for part in zipfile.ZipFile(content).infolist()), source.name)
    content.seek(0)
    book, tables = CalamineWorkbook.from_filelike(content), {}
    for sheet in book.sheet_names:
        rows = [
            [*map(text, row)]
            for row in book.get_sheet_by_name(sheet, load_merged_cells=False).to_python(
                skip_empty_area=False
            )
        ]
        try:
            header = find_header(source.name, rows[:OPENING_LINES])
        except NoTracks:
            continue
        lines = pd.RangeIndex(header.first + 1, len(rows) + 1)
        cells, repairs = tidy(
            source.name, pd.DataFrame(rows[header.first :], lines, header.names, dtype=str), header
        )
        tables[sheet] = Table(
            source.name, cells, has_header=bool(header.given), repairs=repairs, units=header.units
        )
    if not tables:
        raise NoTracks(source.name, "no sheet has rows of numbers")
    several = len(tables) > 1
    return [replace(t, source=f"{t.source}/{name}") if several else t for name, t in tables.items()]


def _parquet(source: Source, _: ReadOptions) -> list[Table]:
    import pyarrow as pa
    from pyarrow import parquet

    file = parquet.ParquetFile(source.path if source.is_plain else pa.BufferReader(source.read()))
    groups = [file.metadata.row_group(at) for at in range(file.num_row_groups)]
    check_size(
        max(sum(group.total_byte_size for group in groups), 8 * file.metadata.num_rows), source.name
    )

    def frame(rows: Any) -> pd.DataFrame:
        # Whole numbers stay whole beside a blank, so that 19-digit ids survive.
        wide = {pa.int64(): pd.Int64Dtype(), pa.uint64(): pd.UInt64Dtype()}
        cells = rows.to_pandas(ignore_metadata=True, types_mapper=wide.get)
        return cells.set_axis(pd.RangeIndex(1, len(cells) + 1))

    def rest(kinds: Mapping[str, str] | None) -> tuple[pd.DataFrame, Counter[str]]:
        try:
            return frame(file.read(kinds and list(kinds))), Counter()
        except pa.ArrowException, OSError, ValueError:
            raise InputError(f"{source.name}: the Parquet file is damaged.") from None

    if file.metadata.num_rows == 0:
        raise NoTracks(source.name, "it has a header but no rows")
    return [Table(source.name, frame(next(file.iter_batches(OPENING_LINES))), rest=rest)]


def _gpx(source: Source, _: ReadOptions) -> list[Table]:
    import gpxpy

    tree = ElementTree.fromstring(source.read())  # It, unlike gpxpy, honours a declared encoding.
    for element in tree.iter():
        element.tag = element.tag.rpartition("}")[2]
    gpx = gpxpy.parse(ElementTree.tostring(tree, "unicode"))
    lines: list[tuple[Any, Any]] = [
        (t.name, [p for part in t.segments for p in part.points]) for t in gpx.tracks
    ]
    lines += [(route.name, route.points) for route in gpx.routes]
    names = unique_names([name or "" for name, _ in lines])
    rows = [
        {
            "track": name,
            "time": p.time and p.time.isoformat(),
            "lat": p.latitude,
            "lon": p.longitude,
        }
        | {"elevation": p.elevation}
        for name, (_, points) in zip(names, lines)
        for p in points
    ]
    return _in_file_order_unless_timed(_of_rows(source, rows, "tracks or routes"))


def _in_file_order_unless_timed(tables: list[Table]) -> list[Table]:
    """These formats fix the order of points, and their times are often missing or stuck."""
    cells = tables[0].cells
    if "time" in cells and (
        cells["time"].isna().any() or cells.duplicated(["track", "time"]).mean() > 0.1
    ):
        repairs = Counter(
            {"files whose incomplete times were not used": int(cells["time"].notna().any())}
        )
        return [
            replace(
                tables[0], cells=cells.rename(columns={"time": "recorded_at"}), repairs=+repairs
            )
        ]
    return tables


def _geojson(source: Source, _: ReadOptions) -> list[Table]:
    document = json.loads(source.read())
    features = document.get("features", [document]) if isinstance(document, dict) else []
    lines, others = [], 0
    for feature in features:
        geometry, facts = feature.get("geometry", feature) or {}, feature.get("properties") or {}
        parts: Any = {
            "LineString": [geometry.get("coordinates")],
            "MultiLineString": geometry.get("coordinates"),
        }
        if geometry.get("type") not in parts:
            others += 1
            continue
        points = [point for part in parts[geometry["type"]] for point in part]
        times = facts.get("coordTimes") or facts.get("times") or facts.get("timestamps") or []
        plain = {
            key: str(value) for key, value in facts.items() if isinstance(value, str | int | float)
        }
        name = next(
            (plain[key] for key in ("track_id", "id", "name") if key in plain),
            feature.get("id", ""),
        )
        for key in ("track_id", "id", "track", "time"):
            plain.pop(key, None)
        lines.append(
            (
                str(name),
                points or [[None, None]],
                times if len(times) == len(points) > 0 else None,
                plain,
            )
        )
    rows = [
        {"track": name, "x": point[0], "y": point[1], "time": times and times[at]} | plain
        for name, (_, points, times, plain) in zip(unique_names([line[0] for line in lines]), lines)
        for at, point in enumerate(points)
    ]
    repairs = +Counter({"features that are not lines skipped": others})
    (table,) = _in_file_order_unless_timed(_of_rows(source, rows, "lines"))
    # The standard says degrees; older files name a projection instead.
    degrees = (table.cells[["x", "y"]].apply(pd.to_numeric).abs().max() <= [180, 90]).all()
    cells = table.cells.dropna(axis=1, how="all")
    cells = cells.rename(columns={"x": "longitude", "y": "latitude"} if degrees else {})
    return [
        replace(
            table, cells=cells.loc[:, ~cells.columns.duplicated()], repairs=table.repairs + repairs
        )
    ]


def _sumo(source: Source, _: ReadOptions) -> list[Table]:
    rows = []
    with source.open() as stream:
        for _event, step in ElementTree.iterparse(stream):
            if step.tag == "timestep":
                for one in step:
                    kind = {"type": "pedestrian"} if one.tag == "person" else {}
                    rows.append({"time": step.get("time"), **one.attrib, **kind})
                step.clear()
    return _of_rows(source, rows, "SUMO floating-car data", units={"speed": "m/s"})


def _geolife(source: Source, _: ReadOptions) -> list[Table]:
    names = ["latitude", "longitude", "zero", "altitude_ft", "days", "date", "time"]
    cells = pd.read_csv(
        io.BytesIO(source.read()), skiprows=6, names=names, dtype=str, na_filter=False
    )
    (table,) = _of_rows(source, cells, "positions")
    return [replace(table, cells=table.cells.set_axis(table.cells.index + 6))]


FILE_FORMATS = (
    FileFormat("Excel", "a spreadsheet", (".xlsx", ".xlsm", ".xls", ".ods"), _workbook),
    FileFormat("Parquet", "a Parquet", (".parquet", ".pq"), _parquet),
    FileFormat("GPX", "a GPX", (".gpx",), _gpx),
    FileFormat("GeoJSON", "a GeoJSON", (".geojson", ".json"), _geojson),
    FileFormat("SUMO", "a SUMO floating-car", (".xml",), _sumo),
    FileFormat("", "a GeoLife", (".plt",), _geolife),
    FileFormat("MATLAB", "a MATLAB", (".mat",), read_matlab),
)
FORMATS = {suffix: entry for entry in FILE_FORMATS for suffix in entry.suffixes}
# In a directory or a zip, only these are read.
DATA_SUFFIXES = (*TEXT_SUFFIXES, *FORMATS)
_LABELS = ", ".join(entry.label for entry in FILE_FORMATS if entry.label)
ACCEPTED = f"CSV and other text tables, {_LABELS}, gz and zip"
