"""The functions that the registry loads for Phases."""

from pathlib import Path

import numpy as np

from clustering.analyses.phases import outputs
from clustering.analyses.phases.analysis import analyse_phases, get_items, get_signals
from clustering.analyses.phases.linkage_scores import get_linkage_scores
from clustering.analyses.phases.model import PhaseModel
from clustering.analyses.phases.settings import PhaseSettings
from clustering.analyses.phases.summary import get_sheets, summarise_result
from clustering.export.output_table import OutputTable
from clustering.pipeline.implementation import AnalysisImplementation, AttachmentHandler
from clustering.pipeline.outputs import list_output_files
from clustering.pipeline.run import Run


def _normalise_model(path: Path) -> bytes:
    return PhaseModel.load(path).to_json().encode()


def _check_model_variables(run: Run[PhaseSettings], path: Path) -> None:
    PhaseModel.load(path).prepare_inputs(get_signals(run), np.arange(1))


IMPLEMENTATION = AnalysisImplementation(
    get_items=get_items,
    analyse=analyse_phases,
    outputs=OutputTable(list_output_files(outputs), summarise_result, get_sheets),
    attachments={"model": AttachmentHandler(_normalise_model, _check_model_variables)},
    precompute=get_linkage_scores,
)
