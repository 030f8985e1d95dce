"""The files of turning counts."""

from functools import partial
from typing import IO

from clustering.analyses.routes.result import RouteResult
from clustering.analyses.routes.summary import build_count_table, get_sheets
from clustering.export.output_table import OutputFile
from clustering.export.spreadsheets import write_csv, write_xlsx


def _write_table(title: str, result: RouteResult, file: IO[bytes]) -> None:
    write_csv(build_count_table(result, title), file)


def _write_workbook(result: RouteResult, file: IO[bytes]) -> None:
    write_xlsx(get_sheets(result), file, ("from_leg", "to_leg"))


OUTPUT_FILES: list[OutputFile[RouteResult]] = [
    OutputFile(
        "counts.xlsx",
        "The peak hour and the count sheets, for Excel",
        _write_workbook,
        lambda result: result.counts,
        option="xlsx",
    ),
    OutputFile(
        "counts.csv",
        "Turning counts by quarter of an hour and class",
        partial(_write_table, "counts"),
        lambda result: result.counts,
    ),
    OutputFile(
        "counts_wide.csv",
        "The count sheet: NBL, NBT, NBR, …",
        partial(_write_table, "count sheet"),
        lambda result: result.counts and result.counts.approaches is not None,
    ),
    OutputFile(
        "peak_hour.csv",
        "The peak hour's count sheet, by leg and turn",
        partial(_write_table, "peak hour"),
        lambda result: result.counts and result.counts.peak,
    ),
]
