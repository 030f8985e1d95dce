"""The tabs about the patterns: drivers, transitions, the library of phases, and scores."""

from typing import Any

from dash import Input, Output, html

from app.analyses.phases.figures import patterns
from app.analyses.phases.notes import describe_short_segments
from app.ui.analysis_view import Tab
from app.ui.components import (
    create_chart,
    create_markup_output,
    create_table,
    register_chart_clicks,
    register_tab_callback,
)
from app.ui.figures.style import create_message_figure
from app.ui.view_state import ViewKeys, load_view_state
from clustering.analyses.phases.linkage_scores import SCORE_NAMES, get_linkage_scores
from clustering.analyses.phases.result import PhaseResult
from clustering.analyses.settings import Settings
from clustering.cache import CacheMissError
from clustering.core.channel_names import get_variable_name

ARROWS = {
    "increasing": "↗",
    "decreasing": "↘",
    "stable high": "→",
    "stable low": "→",
}
_SCORE_HINTS = (
    "of straight cuts; click to use",
    "of a sample; higher is better",
    "lower is better",
)


def create_drivers_layout(_: Settings) -> list[Any]:
    return [create_chart("mixes", "Each driver's mix", "the most unusual first; click to select")]


@register_tab_callback("drivers", Output("mixes-chart", "figure"))
def draw_mixes(keys: ViewKeys) -> Any:
    state = load_view_state(keys, PhaseResult)
    return patterns.plot_mixes(state.result, state.colours)


def create_transitions_layout(_: Settings) -> list[Any]:
    return [
        create_chart("transitions", "What follows what", "share of each row"),
        create_chart(
            "importance", "Importance", "each variable's share of the differences between patterns"
        ),
    ]


@register_tab_callback(
    "order", Output("transitions-chart", "figure"), Output("importance-chart", "figure")
)
def draw_transitions(keys: ViewKeys) -> tuple[Any, Any]:
    result = load_view_state(keys, PhaseResult).result
    return patterns.plot_transitions(result), patterns.plot_importance(result)


def create_library_layout(_: Settings) -> list[Any]:
    return [html.Div(id="library", className="sheet", tabIndex=0)]


@register_tab_callback("library", create_markup_output("library"))
def list_library(keys: ViewKeys) -> list[Any]:
    result = load_view_state(keys, PhaseResult).result
    rows = [
        [
            *(f"{ARROWS[trend]} {trend}" for trend in trends),
            f"{count:,}",
            f"{fraction:.1%}",
            f"{mean:.1f}",
            f"{median:.1f}",
        ]
        for *trends, count, fraction, mean, median, _ in result.library.values
    ]
    headings = [
        *map(get_variable_name, result.tracks.channels),
        "phases",
        "share",
        "mean (s)",
        "median (s)",
    ]
    return [
        html.P(
            f"{len(rows)} combinations of trends. {describe_short_segments(result)}",
            className="hint",
        ),
        create_table(headings, rows),
    ]


def create_scores_layout(_: Settings) -> list[Any]:
    return [
        create_chart(f"score{index}", name, _SCORE_HINTS[index])
        for index, name in enumerate(SCORE_NAMES)
    ]


@register_tab_callback(
    "scores",
    *(Output(f"score{index}-chart", "figure") for index in range(len(SCORE_NAMES))),
    Input("extras-wake", "data"),
)
def draw_scores(keys: ViewKeys | None, _: Any) -> list[Any]:
    try:
        scores = (
            get_linkage_scores(load_view_state(keys, PhaseResult).result.space).values
            if keys
            else None
        )
    except CacheMissError:
        scores = None
    return [
        create_message_figure("The scores are on their way.")
        if scores is None
        else patterns.plot_linkage_scores(scores[index], index == len(SCORE_NAMES) - 1)
        for index in range(len(SCORE_NAMES))
    ]


register_chart_clicks("mixes", *(f"score{index}" for index in range(len(SCORE_NAMES))))


TABS = [
    Tab("drivers", "Drivers", create_drivers_layout, order=10),
    Tab("order", "Transitions", create_transitions_layout, order=20),
    Tab("library", "Library", create_library_layout, order=40),
    Tab("scores", "Scores", create_scores_layout, order=45),
]
