"""The output files that every analysis has."""

import json
from types import ModuleType
from typing import IO, Any

import numpy as np
import pandas as pd
import pyarrow as pa

from clustering.export.output_table import OutputFile, collect_output_files, create_csv_writer
from clustering.export.spreadsheets import MAX_SHEET_ROWS, escape_formulas, write_csv, write_xlsx
from clustering.pipeline.points_table import build_points_table
from clustering.pipeline.result import Result
from clustering.pipeline.summary import build_summary
from clustering.pipeline.tables import build_item_table, build_labels_table

# Ids and names that a spreadsheet must not take for numbers.
_TEXT_COLUMNS = ("source", "id", "vehicle", "cluster_name", "from_leg", "to_leg")


def _build_points_table(result: Result) -> tuple[pd.DataFrame, str]:
    return build_points_table(result.run, result.tracks, build_labels_table(result, explain=False))


def _write_points(result: Result, file: IO[bytes]) -> None:
    points, separator = _build_points_table(result)
    write_csv(points, file, separator)


def _write_labels_workbook(result: Result, file: IO[bytes]) -> None:
    sheets = {"labels": build_labels_table(result), **result.run.outputs.get_sheets(result)}
    write_xlsx(sheets, file, _TEXT_COLUMNS)


def _write_points_workbook(result: Result, file: IO[bytes]) -> None:
    id_column = result.tracks.columns.get("id", "")
    write_xlsx({"points": _build_points_table(result)[0]}, file, (id_column,))


def _build_membership_table(result: Result) -> pd.DataFrame:
    assert result.memberships is not None
    columns = [f"cluster_{cluster}" for cluster in range(result.memberships.shape[1])]
    return build_item_table(result, result.memberships.round(4), columns)


def _write_matrix_csv(result: Result, file: IO[bytes]) -> None:
    names = escape_formulas(
        pa.array(result.tracks.names).take(result.space.sample.items)
    ).to_pandas()
    quoted = '"' + names.str.replace('"', '""') + '"'
    mark = "" if names.str.isascii().all() else "\ufeff"
    file.write(f"{mark}id,{','.join(quoted)}\r\n".encode())
    numbers = ",%.6g" * len(names) + "\r\n"
    for name, row in zip(quoted, result.space.matrix):
        file.write((name + numbers % tuple(row.tolist())).encode())


def _write_summary(result: Result, file: IO[bytes]) -> None:
    file.write(json.dumps(build_summary(result), indent=2).encode() + b"\n")


def _write_matrix_npy(result: Result, file: IO[bytes]) -> None:
    np.save(file, result.space.matrix)


def _has_full_matrix(result: Result) -> bool:
    return not result.space.sample.is_partial


_SHARED_FILES: list[OutputFile[Result]] = [
    OutputFile(
        "labels.csv",
        "A row for each {item}: {group}, anomaly",
        create_csv_writer(build_labels_table),
        section="labels",
        can_fail=False,
    ),
    OutputFile(
        "labels.xlsx",
        "The same for Excel, with the main tables",
        _write_labels_workbook,
        option="xlsx",
        section="labels",
    ),
    OutputFile(
        "points.csv",
        "Your own rows, with {group} and anomaly",
        _write_points,
        section="labels",
        can_fail=False,
    ),
    OutputFile(
        "points.xlsx",
        "The same for Excel",
        _write_points_workbook,
        lambda result: len(result.tracks.values) <= MAX_SHEET_ROWS,
        option="xlsx",
        section="labels",
    ),
    OutputFile(
        "memberships.csv",
        "How much each belongs to each {group}",
        create_csv_writer(_build_membership_table),
        lambda result: result.assignment.memberships is not None,
        section="labels",
    ),
    OutputFile(
        "matrix.csv",
        "All distances, with ids",
        _write_matrix_csv,
        _has_full_matrix,
        option="matrix",
        section="labels",
    ),
    OutputFile(
        "matrix.npy",
        "All distances, for NumPy",
        _write_matrix_npy,
        _has_full_matrix,
        option="matrix",
        section="labels",
    ),
    OutputFile(
        "sample_matrix.csv",
        "The distances within the sample, with ids",
        _write_matrix_csv,
        lambda result: not _has_full_matrix(result),
        option="matrix",
        section="labels",
    ),
    OutputFile("summary.json", "Settings, scores and repairs", _write_summary, section="records"),
]


def list_output_files(package: ModuleType) -> list[OutputFile[Any]]:
    """Return the shared files, and those that the modules of an analysis's `package` declare."""
    return [*_SHARED_FILES, *collect_output_files(package)]
