"""The functions that the registry loads for Cycle."""

from pathlib import Path

from clustering.analyses.cycle import outputs
from clustering.analyses.cycle.analysis import analyse_cycle, get_items
from clustering.analyses.cycle.reference import read_reference
from clustering.analyses.cycle.summary import get_sheets, summarise_result
from clustering.export.output_table import OutputTable
from clustering.pipeline.implementation import AnalysisImplementation, AttachmentHandler
from clustering.pipeline.outputs import list_output_files


def _normalise_reference(path: Path) -> bytes:
    rows = (f"{time_s},{speed}\n" for time_s, speed in enumerate(read_reference(path).tolist()))
    return f"time_s,speed_kmh\n{''.join(rows)}".encode()


IMPLEMENTATION = AnalysisImplementation(
    get_items=get_items,
    analyse=analyse_cycle,
    outputs=OutputTable(list_output_files(outputs), summarise_result, get_sheets),
    attachments={"reference": AttachmentHandler(_normalise_reference)},
)
