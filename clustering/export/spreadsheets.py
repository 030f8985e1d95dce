"""Writes tables so that a spreadsheet shows them as they are, and runs none of their text."""

import codecs
from collections.abc import Mapping
from typing import IO, Any

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pandas.api.types import is_numeric_dtype

from clustering.core.parallel import map_in_threads
from clustering.errors import InputError

_FORMULA = r"^(\s*[=+\-@].|[\t\r])"
_NUMBER = r"^\s*[-+]?[\d.,\s]*\d[.,]?([eE][-+]?\d+)?\s*$"
# Text that is the same number after a trip through a spreadsheet: no leading zero, 15 digits.
_SAFE_NUMBER = r"-?(?:0|[1-9][0-9]{0,14}|(?:0|[1-9][0-9]{0,14})\.[0-9]+)"
MAX_SHEET_ROWS, MAX_SHEET_COLUMNS, MAX_CELL_LENGTH = 1_048_575, 16_384, 32_767
CHUNK_CELL_COUNT = 600_000


def escape_formulas(text: Any) -> Any:
    """Prefix an apostrophe to Arrow text that a spreadsheet would run. Numbers are unchanged."""
    is_formula = pc.match_substring_regex(text, _FORMULA)
    if not pc.any(is_formula).as_py():
        return text
    is_formula = pc.and_not(is_formula, pc.match_substring_regex(text, _NUMBER))
    if not pc.any(is_formula).as_py():
        return text
    return pc.if_else(is_formula, pc.binary_join_element_wise("'", text, ""), text)


def write_csv(table: pd.DataFrame, file: IO[bytes], separator: str = ",") -> None:
    names = pa.array([str(name) for name in table.columns])
    columns = [
        pa.table({"cells": cells if is_numeric_dtype(cells) else cells.astype(str)})[0]
        for _, cells in table.items()
    ]
    texts = [names, *(column for column in columns if pa.types.is_large_string(column.type))]
    # Excel reads UTF-8 only after a byte-order mark, which plain ASCII does not need.
    is_ascii = all(pc.all(pc.string_is_ascii(text), min_count=0).as_py() for text in texts)
    file.write(b"" if is_ascii else codecs.BOM_UTF8)
    file.write(_format_lines([names[index:][:1] for index in range(len(names))], separator))

    chunk_row_count = CHUNK_CELL_COUNT // len(columns) + 1

    def format_chunk(start: int) -> pa.Buffer:
        return _format_lines(
            [part[start:][:chunk_row_count].combine_chunks() for part in columns], separator
        )

    for lines in map_in_threads(format_chunk, range(0, len(table), chunk_row_count)):
        file.write(lines)


def _format_lines(columns: list[pa.Array], separator: str) -> pa.Buffer:
    """Arrow's own writer would quote all text, and the user's numbers with it. pandas' takes a
    minute for ten million rows.
    """
    cells = []
    for column in columns:
        text = escape_formulas(column.cast(pa.string()).fill_null(""))
        needs_quotes = pc.match_substring_regex(text, f'[{separator}"\r\n]')
        if pc.any(needs_quotes).as_py():
            quoted = pc.binary_join_element_wise(
                '"', pc.replace_substring(text, '"', '""'), '"', ""
            )
            text = pc.if_else(needs_quotes, quoted, text)
        cells.append(text)
    rows = pc.binary_join_element_wise(pc.binary_join_element_wise(*cells, separator), "\r\n", "")
    return rows.buffers()[2][: pc.sum(pc.binary_length(rows)).as_py()]


def write_xlsx(
    sheets: Mapping[str, pd.DataFrame], file: Any, text_columns: tuple[str, ...]
) -> None:
    """Write a sheet per table. Numeric text becomes a number, except in `text_columns`."""
    from rustpy_xlsxwriter import write_worksheets

    typed, widths = [], dict[str, Any]()
    for name, table in sheets.items():
        if len(table) > MAX_SHEET_ROWS or table.shape[1] > MAX_SHEET_COLUMNS:
            raise InputError(
                f"{len(table):,} rows of {table.shape[1]:,} columns are more than a sheet holds. "
                "Use the CSV."
            )
        columns: dict[str, pd.Series] = {}
        for title, cells in table.items():
            while title in columns:  # The writer needs titles that differ.
                title += " "
            columns[title] = _convert_cells(cells, title in text_columns)
        typed.append((name, pd.DataFrame(columns).reset_index(drop=True)))
        widths[name] = [48.0 if title == "reason" else max(11.0, len(title) + 2) for title in table]
    frozen = {"general": {"row": 1}}
    write_worksheets(typed, file, freeze_panes=frozen, bold_headers=True, column_widths=widths)


def _convert_cells(cells: pd.Series, keep_text: bool) -> pd.Series:
    """Return `cells` as floats, texts or both, with None for an empty cell."""
    text = cells.astype(str).replace("", None)
    if (text.str.len() > MAX_CELL_LENGTH).any():
        raise InputError(f"A text under {cells.name!r} is longer than a cell holds. Use the CSV.")
    numeric = text.str.fullmatch(_SAFE_NUMBER) & (not keep_text)
    if not numeric.any():
        return text
    numbers = text.where(numeric).astype(float)
    if numeric.sum() == text.count():
        return numbers
    return numbers.astype(object).where(numeric, text.astype(object))
