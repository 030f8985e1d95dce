"""What an analysis adds to the shared explorer, and to the report."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from types import ModuleType
from typing import Any, NotRequired, TypedDict

import numpy as np
import pandas as pd
from flask import current_app

from app.ui.figures.overview import plot_medoid_curves
from app.ui.figures.style import Figure
from app.ui.summaries import AnalysisNotes
from app.ui.view_state import ViewState
from clustering.analyses.settings import Settings
from clustering.core.discovery import import_submodules
from clustering.core.edits import Edit
from clustering.pipeline.result import Result

VIEWS_EXTENSION = "analysis_views"
CLUSTERING_CONTROLS = ("method", "linkage", "width", "k", "eps", "min_samples", "sensitivity")


class EditCommand(TypedDict):
    """What `assets/js/edits.js` sends. Each command `do` uses only some of the other keys."""

    do: str
    cluster: NotRequired[int]
    name: NotRequired[str]
    items: NotRequired[list[int]]
    leg: NotRequired[int]
    into: NotRequired[int]
    place: NotRequired[tuple[float, float]]


type EditFactory[R: Result] = Callable[[ViewState[R], EditCommand], Edit]


@dataclass(frozen=True)
class Tab:
    """A tab of the explorer. Its callback listens to the store `<name>-keys`.

    Attributes:
        order: Tabs are sorted by it. The shared ones, but for Anomalies, start at 100.
        settings: Those whose controls its layout holds.
        is_tall: The panel grows when it opens.
        follows_selection: It is drawn again when the selection changes.
        is_lead: It opens in place of the scene, not below it.
    """

    name: str
    label: str
    create_layout: Callable[[Settings], list[Any]]
    order: int = 50
    settings: tuple[str, ...] = ()
    is_tall: bool = False
    follows_selection: bool = False
    is_lead: bool = False


@dataclass(frozen=True)
class Sample:
    """Simulated data, for the start page."""

    name: str
    description: str
    create_rows: Callable[[], pd.DataFrame]


@dataclass(frozen=True, kw_only=True)
class AnalysisView[R: Result]:
    """The presentation of results of type `R`.

    Attributes:
        controls: The settings in the side panel, and `more_controls` those under "More".
        anomalies_order: Where the shared Anomalies tab stands among its own `tabs`.
        serialise: Adds to what the browser paints.
        describe_item: Returns an item's facts by title, and the components that follow them.
        get_overlay: Returns what the scene draws over a selected item.
        get_columns: Adds to the Table tab: title -> a text or a number for each item.
        create_report_sections: The report's first sections: title -> figures and tables.
        plot_scene: Draws the scene as a figure, given the colours.
        edit_factories: Its own edit commands, by name.
    """

    sample: Sample
    notes: AnalysisNotes[R]
    controls: tuple[str, ...]
    more_controls: tuple[str, ...]
    tabs: Sequence[Tab]
    anomalies_order: int = 99
    serialise: Callable[[R], dict[str, Any]]
    describe_item: Callable[[ViewState[R], int], tuple[dict[str, Any], list[Any]]]
    get_overlay: Callable[[R, int], dict[str, Any]] = field(
        default=lambda result, item: {"medoid": result.find_nearest_medoid(item)}
    )
    get_columns: Callable[[R], dict[str, np.ndarray]]
    create_report_sections: Callable[[ViewState[R]], dict[str, Any]]
    plot_scene: Callable[[R, list[int]], Figure] = field(default=plot_medoid_curves)
    edit_factories: Mapping[str, EditFactory[R]] = field(default_factory=dict)

    @property
    def lead_tab(self) -> Tab | None:
        return next((tab for tab in self.tabs if tab.is_lead), None)

    def list_control_names(self) -> list[str]:
        """Return every setting that has a control somewhere in the explorer."""
        in_tabs = (name for tab in self.tabs for name in tab.settings)
        return [*self.controls, *self.more_controls, *in_tabs]


def collect_tabs(package: ModuleType) -> list[Tab]:
    """Return the `TABS` of every module in `package`. The import registers their callbacks."""
    return [tab for module in import_submodules(package) for tab in module.TABS]


def get_view(analysis: str) -> AnalysisView[Any]:
    """Return an analysis's view, from the server that is answering this request."""
    return current_app.extensions[VIEWS_EXTENSION][analysis]
