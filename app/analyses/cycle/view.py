"""Cycle in the explorer."""

from typing import Any

import numpy as np

from app.analyses.cycle import tabs
from app.analyses.cycle.figures import plot_cycle
from app.analyses.cycle.notes import NOTES
from app.analyses.cycle.pin_edits import PIN_EDIT_FACTORIES
from app.analyses.cycle.tabs import match
from app.ui.analysis_view import CLUSTERING_CONTROLS, AnalysisView, Sample, collect_tabs
from app.ui.view_state import ViewState
from clustering.analyses.cycle.result import CycleResult
from clustering.core.formatting import format_quantity
from clustering.simulation import drives


def serialise_result(result: CycleResult) -> dict[str, Any]:
    pin_states = {
        int(item): int(result.pin_states[item]) for item in np.flatnonzero(result.pin_states)
    }
    return {"axis": "time", "wishes": pin_states, "used": {"exclude": []}}


def describe_item(state: ViewState[CycleResult], item: int) -> tuple[dict[str, Any], list[Any]]:
    result, speeds = state.result, state.result.tracks.series[item][:, 0]
    details = {
        "Length": f"{len(speeds):,} s, {format_quantity(speeds.sum() / 3600, 'km')}",
        "Speed": f"mean {speeds.mean():.0f}, top {speeds.max():.0f} km/h",
    }
    pin_state = {1: "pinned", -1: "banned"}.get(result.pin_states[item])
    return details | ({"Cycle": pin_state} if pin_state else {}), []


def get_table_columns(result: CycleResult) -> dict[str, np.ndarray]:
    features = dict(zip(result.space.features.names, result.space.features.rows.T))
    return {
        "Seconds": result.tracks.lengths,
        "Mean km/h": features["mean_speed_kmh"],
        "Top km/h": features["speed max"],
        "Idle share": features["idle_share"],
    }


def create_report_sections(state: ViewState[CycleResult]) -> dict[str, Any]:
    table, distributions = match.build_match_views(state.result)
    return {
        "The cycle": plot_cycle(state.result, state.colours, []),
        "How well it matches": table,
        "Time at each speed and acceleration: darker is longer": distributions,
    }


VIEW: AnalysisView[CycleResult] = AnalysisView(
    sample=Sample(
        "fleet", "Ten hours of five vans, from a GPS logger with faults.", drives.simulate_fleet
    ),
    notes=NOTES,
    tabs=collect_tabs(tabs),
    controls=("length", "selection", *CLUSTERING_CONTROLS),
    more_controls=("sample", "seed"),
    serialise=serialise_result,
    describe_item=describe_item,
    get_columns=get_table_columns,
    create_report_sections=create_report_sections,
    edit_factories=PIN_EDIT_FACTORIES,
)
