"""A column of text as numbers, with a decimal point or a decimal comma."""

import numpy as np
import pandas as pd
import pyarrow as pa

from clustering.io.table import Table

MISSING: tuple[str, ...] = (
    "",
    "-",
    "--",
    "—",
    "–",
    "?",
    "na",
    "n/a",
    "#n/a",
    "nan",
    "null",
    "none",
    "\\n",
)
MISSING += ("#div/0!", "#value!", "#num!", "#ref!")  # A spreadsheet's formula that failed.
_PLAIN = r"[-+]?(([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)?|inf|Inf|INF|infinity|Infinity)"
_GROUPED = r"[-+]?[1-9]\d{{0,2}}(\{0}\d{{3}})+(\{1}\d*)?"


def is_missing(text: pd.Series) -> pd.Series:
    return text.str.lower().isin(MISSING)


def parse_numbers(
    table: Table, column: str, decimal: str | None, strict: bool = True
) -> np.ndarray:
    """float64, with NaN for a missing value. Any other text is an error, if `strict`."""
    if table.cells[column].dtype.kind in "fiu":
        values = table.cells[column].to_numpy(np.float64, na_value=np.nan)
        return np.where(endless, np.nan, values) if (endless := np.isinf(values)).any() else values
    text = table.text(column).str.strip()
    text = text.mask(is_missing(text), "")
    if decimal == "comma" or table.separator == ";" or not _readable(text).all():
        text = text.str.normalize("NFKC").str.replace("−", "-").str.replace("[ '’]", "", regex=True)
        # A spreadsheet's accounting formats: (1.5) and 1.5- are negative.
        for negative in (r"^\(([0-9.,]+)\)$", r"^([0-9.,]+)-$"):
            text = text.str.replace(negative, r"-\1", regex=True)
        mark = {"comma": ",", "point": "."}[
            decimal
            or decimal_mark(
                table, column, text if strict else text[text.str.fullmatch("[-+0-9.,eE]*")]
            )
        ]
        group = "." if mark == "," else ","
        grouped = text.str.fullmatch(_GROUPED.format(group, mark))
        text = text.mask(grouped, text.str.replace(group, "")).str.replace(mark, ".")
        if not (readable := _readable(text)).all() and strict:
            raise table.cell_error(column, readable.idxmin(), "is not a number", "columns")
        text = text.where(readable, "")
    values = pa.array(text.mask(text == "")).cast(pa.float64()).to_numpy(zero_copy_only=False)
    return np.where(np.isfinite(values), values, np.nan)


def _readable(text: pd.Series) -> pd.Series:
    return text.str.fullmatch(f"(?:{_PLAIN}|)")


def decimal_mark(table: Table, column: str, text: pd.Series) -> str:
    """A mark is decimal if any cell shows that it cannot be grouping thousands."""
    marked = {mark: text[text.str.contains(mark, regex=False)] for mark in ".,"}
    proofs = {
        name: int((~marked[mark].str.fullmatch(_GROUPED.format(mark, other))).sum())
        for name, mark, other in (("point", ".", ","), ("comma", ",", "."))
    }
    if any(proofs.values()):
        return max(proofs, key=proofs.__getitem__)
    mark = "," if len(marked[","]) else "."
    if len(marked[mark]) == 0:
        return "point"
    if marked[mark].str.count("\\" + mark).max() > 1:
        return "point" if mark == "," else "comma"
    # A fixed three decimals in every row; grouping would leave the small values unmarked.
    if len(marked[mark]) == (text != "").sum():
        return "comma" if mark == "," else "point"
    problem = "could have a decimal mark or a thousands mark"
    raise table.cell_error(column, marked[mark].index[0], problem, "decimal")
