"""How the logs were compared, in sentences."""

from app.ui.summaries import AnalysisNotes
from clustering.analyses.logs.result import LogResult
from clustering.analyses.logs.settings import COMPARISONS
from clustering.timeseries.resampling import get_time_unit


def list_findings(result: LogResult) -> list[str]:
    comparison, channels = (
        COMPARISONS[result.comparison].label.lower(),
        ", ".join(result.tracks.channels),
    )
    windows = f"Cut into windows of {result.window:g} {get_time_unit(result.tracks)}."
    return [f"Compared for {comparison}, on: {channels}."] + ([windows] if result.window else [])


NOTES = AnalysisNotes(list_findings)
