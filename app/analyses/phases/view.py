"""Phases in the explorer."""

from typing import Any

import numpy as np

from app.analyses.phases import tabs
from app.analyses.phases.figures.patterns import plot_mixes, plot_transitions
from app.analyses.phases.notes import NOTES
from app.ui.analysis_view import CLUSTERING_CONTROLS, AnalysisView, Sample, collect_tabs
from app.ui.figures.overview import plot_medoid_curves
from app.ui.view_state import ViewState
from clustering.analyses.phases.result import PhaseResult
from clustering.analyses.phases.trends import TREND_NAMES
from clustering.core.channel_names import get_variable_name
from clustering.simulation import following


def serialise_result(result: PhaseResult) -> dict[str, Any]:
    # Acceleration, or the speed difference where there is one.
    highlighted_channels = [len(result.tracks.channels) - 1] * len(result.medoids)
    return {
        "axis": "time",
        "telling": highlighted_channels,
        "usesSite": result.saved_model is not None,
    }


def describe_item(state: ViewState[PhaseResult], item: int) -> tuple[dict[str, Any], list[Any]]:
    result, tracks = state.result, state.result.tracks
    start = tracks.spans[entry := tracks.entry_indices[item], 0] - tracks.parent_start_times[entry]
    trends = result.phases.trends[result.phases.is_kept][item]
    details = {"Lasts": f"{result.durations_s[item]:.3g} s, from {start:.6g} s"}
    return details | {
        get_variable_name(name): TREND_NAMES[trend] for name, trend in zip(tracks.channels, trends)
    }, []


def get_table_columns(result: PhaseResult) -> dict[str, np.ndarray]:
    return {"Seconds": result.durations_s} | result.means


def create_report_sections(state: ViewState[PhaseResult]) -> dict[str, Any]:
    return {
        "The most central phase of each pattern": plot_medoid_curves(state.result, state.colours),
        "Each driver's mix, the most unusual first": plot_mixes(state.result, state.colours),
        "What follows what": plot_transitions(state.result),
    }


VIEW: AnalysisView[PhaseResult] = AnalysisView(
    sample=Sample(
        "following", "Forty drivers behind a leader in heavy traffic.", following.simulate_following
    ),
    notes=NOTES,
    tabs=collect_tabs(tabs),
    controls=CLUSTERING_CONTROLS,
    more_controls=("frame_rate", "sample", "seed"),
    serialise=serialise_result,
    describe_item=describe_item,
    get_columns=get_table_columns,
    create_report_sections=create_report_sections,
)
