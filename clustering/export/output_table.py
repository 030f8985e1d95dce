"""Declares an output file once, for `--out`, `Result.write` and the Download menu alike."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from types import ModuleType
from typing import IO, Any, Literal

import pandas as pd

from clustering.core.discovery import import_submodules
from clustering.export.spreadsheets import write_csv

type Writer = Callable[[IO[bytes]], object]
type MenuSection = Literal["analysis", "labels", "records"]


@dataclass(frozen=True)
class OutputFile[R]:
    """A file that results of type `R` can give.

    Attributes:
        description: For the Download menu. It may name `{item}` and `{group}`.
        option: The command's flag without which it is not written.
        can_fail: Whether writing it may raise `InputError`, as a cycle that cannot be built does.
    """

    name: str
    description: str
    write: Callable[[R, IO[bytes]], object]
    is_available: Callable[[R], object] = field(default=lambda result: True)
    option: Literal["xlsx", "matrix"] | None = None
    section: MenuSection = "analysis"
    can_fail: bool = True


@dataclass(frozen=True)
class OutputTable[R]:
    """All that an analysis exports.

    Attributes:
        summarise: Returns its part of summary.json. The key `used` is merged.
        get_sheets: Returns its sheets of labels.xlsx, by title.
    """

    files: Sequence[OutputFile[R]]
    summarise: Callable[[R], dict[str, Any]]
    get_sheets: Callable[[R], Mapping[str, pd.DataFrame]] = field(default=lambda result: {})

    def get_writers(self, result: R, **options: bool) -> dict[str, Writer]:
        """Return name -> writer for each file that `result` has, less those of a false option."""
        return {
            file.name: partial(file.write, result)
            for file in self.files
            if options.get(file.option or "", True) and file.is_available(result)
        }


def create_csv_writer[R](
    build_table: Callable[[R], pd.DataFrame],
) -> Callable[[R, IO[bytes]], None]:
    return lambda result, file: write_csv(build_table(result), file)


def collect_output_files(package: ModuleType) -> list[OutputFile[Any]]:
    """Return the `OUTPUT_FILES` of every module in `package`."""
    return [file for module in import_submodules(package) for file in module.OUTPUT_FILES]
