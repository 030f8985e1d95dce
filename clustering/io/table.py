"""One file's rows, before any column has a meaning."""

from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace

import pandas as pd

from clustering.errors import InputError

NUMBER, TIME, TEXT = "number", "time", "text"


class NoTracks(InputError):
    """The file is sound but holds something else. Beside files of tracks, it is skipped."""

    def __init__(self, source: str, reason: str, detail: str = "", setting: str | None = None):
        super().__init__(f"{source}: {reason}. {detail}".rstrip(), setting)
        self.source, self.reason = source, reason


@dataclass(frozen=True)
class Table:
    """The index of `cells` is each row's line in the file. A column is text unless the file
    typed it.

    A large file is opened in two steps: `cells` holds its first rows, and `rest` reads it all.
    """

    source: str
    cells: pd.DataFrame
    encoding: str | None = None
    separator: str | None = None
    has_header: bool = True
    # What was left out on the way, as description -> count.
    repairs: Counter[str] = field(default_factory=Counter)
    # Column -> the text under its name, or the unit that the format prescribes.
    units: Mapping[str, str] = field(default_factory=dict)
    rest: Callable[[Mapping[str, str] | None], tuple[pd.DataFrame, Counter[str]]] | None = None

    def whole(self, kinds: Mapping[str, str] | None = None) -> Table:
        """All rows. `kinds` names the only columns needed, each as NUMBER, TIME or TEXT."""
        if self.rest is None:
            return self
        cells, repairs = self.rest(kinds)
        return replace(self, cells=cells, repairs=repairs, rest=None)

    def text(self, column: str) -> pd.Series:
        return as_text(self.cells[column])

    def cell_error(self, column: str, line: int, problem: str, setting: str) -> InputError:
        value = str(self.cells[column].loc[[line]].iloc[0])
        return InputError(
            f"{self.source}, line {line}: {value[:60]!r} in column {column!r} {problem}.", setting
        )


def as_text(values: pd.Series) -> pd.Series:
    """Blank for what is missing, and no '.0' after a whole number."""
    text = values.astype(str)
    text = text.fillna("") if text.hasnans else text
    return text.str.removesuffix(".0") if values.dtype.kind == "f" else text


def unique_names(names: list[str]) -> list[str]:
    """A blank takes its position from 1, and a repeated name gains it."""
    unique: dict[str, None] = {}
    for position, name in enumerate(names, 1):
        name = name or str(position)
        while name in unique:
            name = f"{name} ({position})"
        unique[name] = None
    return list(unique)
