"""Delimited text as people save it: any separator, a title above the header, units below it."""

import codecs
import csv
import io
import re
import shutil
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from itertools import islice
from typing import IO, Any

import chardet
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv as arrow

from clustering.errors import InputError
from clustering.io.header import Header, find_header, is_note, tidy
from clustering.io.numbers import MISSING, decimal_mark
from clustering.io.roles import recognised
from clustering.io.source import Source
from clustering.io.table import NUMBER, TEXT, NoTracks, Table
from clustering.settings.reading import ReadOptions

# In order of preference: a comma also appears inside numbers, and a space inside anything.
SEPARATORS = ("\t", ";", "|", ",", " ")
# What loggers and spreadsheets write. Among numbers, a few letters would fit many rarer ones too.
ENCODINGS = ("utf_8", "utf_16", "cp1252", "gb18030", "cp932", "cp1250", "cp1251")
# The encoding is judged by this many opening bytes, and the layout by this many lines.
OPENING_BYTES, OPENING_LINES = 1 << 20, 200
# pandas makes an object of each cell before it packs them.
ROWS_AT_ONCE = 200_000
csv.field_size_limit(1 << 27)  # A cell may hold a whole polyline.


def read_delimited(source: Source, settings: ReadOptions) -> list[Table]:
    encoding = settings.encoding or detect_encoding(source)
    with _text(source, encoding) as stream:
        opening = list(islice(_records(stream), OPENING_LINES))
    if not any(line.strip() for line in opening):
        raise NoTracks(source.name, "the file is empty")
    separator, rows = _choose_separator(source.name, opening)
    header = find_header(source.name, rows)
    width = len(header.names)
    body = {
        at: (row + [""] * width)[:width]
        for at, row in enumerate(rows, 1)
        if at > header.first and any(row)
    }
    cells = pd.DataFrame(list(body.values()), list(body), header.names, dtype=str)
    used = [
        name
        for at, name in enumerate(header.names)
        if name in header.given or any(row[at] for row in body.values())
    ]
    head = Table(
        source.name, cells[used], encoding, separator, bool(header.given), units=header.units
    )
    skipped = sum(line.count("\n") for line in opening[: header.first])
    return [replace(head, rest=_Body(source, head, header, skipped, settings.decimal).read)]


@dataclass(frozen=True)
class _Body:
    source: Source
    head: Table
    header: Header
    lines_above: int
    decimal: str | None

    def read(self, kinds: Mapping[str, str] | None) -> tuple[pd.DataFrame, Counter[str]]:
        """A regular file goes straight into arrays. Any irregularity calls for its text."""
        if kinds:
            with suppress(pa.ArrowException, InputError, UnicodeError):
                cells = self._typed(kinds)
                first = self.header.names[0]
                if (
                    kinds.get(first) != TEXT
                    or not is_note(cells[first].cat.categories.to_series()).any()
                ):
                    return cells, +Counter({"title or unit lines skipped": self.header.lines_above})
        cells, repairs = tidy(self.source.name, self._as_text(), self.header)
        # A column of nothing but odd spaces may have looked used in the first rows.
        return cells.assign(**{name: "" for name in kinds or () if name not in cells}), repairs

    def _typed(self, kinds: Mapping[str, str]) -> pd.DataFrame:
        head, types, marks = self.head, {}, set()
        for name, kind in kinds.items():
            sample = head.cells[name].tolist()
            if kind == TEXT or not any(sample):
                types[name] = pa.string()
            elif kind == NUMBER or not any(":" in cell for cell in sample):
                types[name] = pa.float64()
                if head.separator != "," and any(mark in cell for cell in sample for mark in ".,"):
                    marks.add(self.decimal or decimal_mark(head, name, head.cells[name]))
            elif re.match(r"\d{4}-\d\d-\d\d[ T][\d:.]+$", max(sample)):
                types[name] = pa.timestamp("ns")
            else:
                types[name] = pa.string()
        missing = [*MISSING, *map(str.upper, MISSING), "NaN"]
        comma = "comma" in marks or self.decimal == "comma"
        whole = self._by_arrow(types, null_values=missing, decimal_point="," if comma else ".")
        columns, lines = dict(zip(whole.column_names, whole.columns)), whole.num_rows
        del whole

        arrays = {}
        for name in list(columns):
            arrays[name] = _converted(columns.pop(name))
            if lines > 100_000:  # Column by column, so that a large table is never held twice.
                pa.default_memory_pool().release_unused()
        index = pd.RangeIndex(self.lines_above + 1, self.lines_above + 1 + lines)
        return pd.DataFrame(arrays, index, copy=False)

    def _by_arrow(
        self, types: dict[str, pa.DataType], as_saved: bool = False, **options: Any
    ) -> pa.Table:
        with _open_native_stream(self.source, self.head.encoding or "utf_8") as stream:
            return arrow.read_csv(
                stream,
                arrow.ReadOptions(column_names=self.header.names, skip_rows=self.lines_above),
                arrow.ParseOptions(
                    delimiter=self.head.separator,
                    newlines_in_values=as_saved,
                    ignore_empty_lines=not as_saved,
                ),
                arrow.ConvertOptions(column_types=types, include_columns=list(types), **options),
            )

    def _regular_text(self) -> pd.DataFrame | None:
        """None where a row is ragged, or a cell is padded or holds a line break."""
        with suppress(pa.ArrowException, UnicodeError):
            whole = self._by_arrow(
                dict.fromkeys(self.header.names, pa.large_string()), as_saved=True
            )
            every = pa.chunked_array(
                [chunk for column in whole.columns for chunk in column.chunks], pa.large_string()
            )
            odd = pc.or_(pc.starts_with(every, " "), pc.match_substring(every, "\n"))
            if self.head.separator != " " and not pc.any(odd).as_py():
                return whole.to_pandas().set_axis(pd.RangeIndex(len(whole)) + self.lines_above + 1)
        return None

    def _as_text(self) -> pd.DataFrame:
        if (regular := self._regular_text()) is not None:
            return regular
        separator, above = self.head.separator, self.lines_above
        with _text(self.source, self.head.encoding or "") as stream:
            for _ in range(above):
                stream.readline()
            try:
                chunks = pd.read_csv(
                    stream,
                    sep=r"\s+" if separator == " " else separator,
                    header=None,
                    names=self.header.names,
                    dtype=str,
                    na_filter=False,
                    skip_blank_lines=False,
                    skipinitialspace=True,
                    chunksize=ROWS_AT_ONCE,
                )
                cells = pd.concat(chunks, ignore_index=True)
            except pd.errors.ParserError as error:
                if found := re.search(r"in line (\d+)", str(error)):
                    line, problem = int(found[1]), "it has more values than the header has names"
                elif found := re.search(r"at row (\d+)", str(error)):
                    line, problem = int(found[1]) + 1, "a quotation mark is never closed"
                else:
                    raise InputError(f"{self.source.name}: it cannot be read as a table.") from None
                raise InputError(f"{self.source.name}, line {line + above}: {problem}.") from None
        cells.index = pd.RangeIndex(above + 1, above + 1 + len(cells))
        return cells


@contextmanager
def _open_native_stream(source: Source, encoding: str) -> Iterator[pa.NativeFile]:
    """Yield `source` as UTF-8, in a stream that holds no Python object.

    Arrow's threads release their input late. If that needs the GIL while the interpreter is
    shutting down, the process never exits.
    """
    with source.open() as stream:
        if source.is_plain and encoding == "utf_8":
            yield pa.OSFile(str(source.path))
            return
        sink = pa.BufferOutputStream()
        decoded = pa.transcoding_input_stream(pa.PythonFile(stream, "r"), encoding, "utf_8")
        shutil.copyfileobj(decoded, sink)
        yield pa.BufferReader(sink.getvalue())


def _converted(column: pa.ChunkedArray) -> Any:
    if column.type != pa.string():
        return np.concatenate([chunk.to_numpy(zero_copy_only=False) for chunk in column.chunks])
    coded = column.dictionary_encode()
    codes = np.concatenate([chunk.indices.to_numpy() for chunk in coded.chunks])
    texts = pd.Index(coded.chunks[-1].dictionary.to_pandas())
    return pd.Categorical.from_codes(codes, texts, validate=False)


def detect_encoding(source: Source) -> str:
    with source.open() as stream:
        # A logger that loses power leaves zeros at the end of its file.
        opening = stream.read(OPENING_BYTES).rstrip(b"\0")
    found = chardet.detect(
        opening,
        max_bytes=OPENING_BYTES,
        include_encodings=[*ENCODINGS, "ascii", "utf_16_le", "utf_16_be", "utf_32"],
    )["encoding"]
    if found is None:
        raise InputError(f"{source.name}: it is not a text file.", "encoding")
    name = codecs.lookup(found).name.replace("-", "_")
    return "utf_8" if name in ("ascii", "utf_8_sig") else name


@contextmanager
def _text(source: Source, encoding: str) -> Iterator[IO[str]]:
    is_utf8 = re.sub(r"[-_]", "", encoding.lower()) == "utf8"
    try:
        with source.open() as stream:
            yield io.TextIOWrapper(stream, "utf_8_sig" if is_utf8 else encoding)
    except UnicodeError:
        raise InputError(f"{source.name}: it is not {encoding} text.", "encoding") from None


def _records(lines: Iterator[str]) -> Iterator[str]:
    """Lines, joined where a quoted cell holds a line break."""
    for line in lines:
        if line.count('"') % 2 and re.search(r'(^|[,;\t|])"[^"]*$', line):
            for more in islice(lines, 20):
                line += more
                if more.count('"') % 2:
                    break
        yield line


def _choose_separator(source: str, lines: list[str]) -> tuple[str, list[list[str]]]:
    """The separator that yields known column names or, failing that, rows of even width."""
    best: tuple[tuple[int, bool], str, list[list[str]]] | None = None
    for separator in SEPARATORS:
        if not any(separator in line for line in lines):
            continue
        try:
            rows = [_split(line, separator) for line in lines]
        except csv.Error:
            continue
        widths = Counter(len(row) for row in rows if any(row))
        if not widths or max(widths) < 2:
            continue
        width, count = widths.most_common(1)[0]
        # Spaces would also split `Test Time` into known words.
        heads = [row for row in rows[:40] if separator != " " or len(row) <= width + 1]
        known = max((len(recognised(row)) for row in heads), default=0)
        merit = (min(known, 2), width > 1 and count > 0.6 * widths.total())
        if best is None or merit > best[0]:
            best = (merit, separator, rows)
        if merit == (2, True):
            break
    if best is None:
        raise NoTracks(source, "it has no columns", "Expected a table with at least two.")
    return best[1:]


def _split(line: str, separator: str) -> list[str]:
    line = " ".join(line.split()) if separator == " " else line
    row = next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
    return [cell.strip() for cell in row]
