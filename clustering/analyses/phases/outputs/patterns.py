"""The files that describe the action patterns."""

from typing import IO

from clustering.analyses.phases.result import PhaseResult
from clustering.export.output_table import OutputFile, create_csv_writer


def _write_model(result: PhaseResult, file: IO[bytes]) -> None:
    assert result.model
    file.write(result.model.to_json().encode())


OUTPUT_FILES: list[OutputFile[PhaseResult]] = [
    OutputFile(
        "mixes.csv",
        "Each driver's share of time in each pattern",
        create_csv_writer(lambda result: result.mixes),
    ),
    OutputFile(
        "library.csv",
        "Each combination of trends, with its frequency",
        create_csv_writer(lambda result: result.library),
    ),
    OutputFile(
        "model.json",
        "The classifier, to label another file",
        _write_model,
        lambda result: result.classifier,
    ),
]
