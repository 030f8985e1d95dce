"""How each analysis is presented. Its notes need no Dash, so they load apart from its view."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from app.ui.analysis_view import AnalysisView
    from app.ui.summaries import AnalysisNotes


@dataclass(frozen=True)
class Presentation:
    load_notes: Callable[[], AnalysisNotes[Any]]
    load_view: Callable[[], AnalysisView[Any]]


def _load_routes_notes() -> AnalysisNotes[Any]:
    from app.analyses.routes.notes import NOTES

    return NOTES


def _load_routes_view() -> AnalysisView[Any]:
    from app.analyses.routes.view import VIEW

    return VIEW


def _load_logs_notes() -> AnalysisNotes[Any]:
    from app.analyses.logs.notes import NOTES

    return NOTES


def _load_logs_view() -> AnalysisView[Any]:
    from app.analyses.logs.view import VIEW

    return VIEW


def _load_cycle_notes() -> AnalysisNotes[Any]:
    from app.analyses.cycle.notes import NOTES

    return NOTES


def _load_cycle_view() -> AnalysisView[Any]:
    from app.analyses.cycle.view import VIEW

    return VIEW


def _load_phases_notes() -> AnalysisNotes[Any]:
    from app.analyses.phases.notes import NOTES

    return NOTES


def _load_phases_view() -> AnalysisView[Any]:
    from app.analyses.phases.view import VIEW

    return VIEW


PRESENTATIONS = {
    "routes": Presentation(_load_routes_notes, _load_routes_view),
    "logs": Presentation(_load_logs_notes, _load_logs_view),
    "cycle": Presentation(_load_cycle_notes, _load_cycle_view),
    "phases": Presentation(_load_phases_notes, _load_phases_view),
}
