"""The functions that the registry loads for Logs."""

from clustering.analyses.logs import outputs
from clustering.analyses.logs.analysis import analyse_logs, get_items
from clustering.analyses.logs.duration_estimates import estimate_durations
from clustering.analyses.logs.summary import summarise_result
from clustering.export.output_table import OutputTable
from clustering.pipeline.implementation import AnalysisImplementation
from clustering.pipeline.outputs import list_output_files

IMPLEMENTATION = AnalysisImplementation(
    get_items=get_items,
    analyse=analyse_logs,
    outputs=OutputTable(list_output_files(outputs), summarise_result),
    estimate_durations=estimate_durations,
)
