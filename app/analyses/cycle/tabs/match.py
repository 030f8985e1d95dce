"""The Match tab: the indicators, and the distributions of speed and acceleration."""

import math
from typing import Any

from dash import Output, html

from app.analyses.cycle.figures import plot_distributions
from app.ui.analysis_view import Tab
from app.ui.components import (
    create_chart,
    create_markup_output,
    create_table,
    register_tab_callback,
)
from app.ui.figures.style import create_message_figure
from app.ui.glossary import add_definition
from app.ui.view_state import ViewKeys, load_view_state
from clustering.analyses.cycle.indicators import (
    HELD_OUT_INDICATORS,
    INDICATORS,
    DrivingProfile,
    compute_profile,
)
from clustering.analyses.cycle.result import CycleResult
from clustering.analyses.settings import Settings
from clustering.core.formatting import format_quantity
from clustering.errors import InputError

GOOD_ERROR_PCT = 1


def create_layout(_: Settings) -> list[Any]:
    chart = create_chart("distributions", "Speed and acceleration", "share of time")
    return [html.Div(id="indicators", className="sheet", tabIndex=0), chart]


@register_tab_callback(
    "matching", create_markup_output("indicators"), Output("distributions-chart", "figure")
)
def draw_match(keys: ViewKeys) -> tuple[Any, Any]:
    return build_match_views(load_view_state(keys, CycleResult).result)


def build_match_views(result: CycleResult) -> tuple[Any, Any]:
    try:
        profiles = {"Data": result.data_profile, "Cycle": result.cycle.profile}
    except InputError as error:
        return html.P(str(error), className="hint"), create_message_figure("")
    if result.reference is not None:
        profiles["Reference"] = compute_profile(result.reference)
    return build_indicator_table(result), plot_distributions(profiles)


def build_indicator_table(result: CycleResult) -> list[Any]:
    data, cycle_profile, (grouping, first, second) = (
        result.data_profile,
        result.cycle.profile,
        result.data_halves,
    )

    def format_values(profile: DrivingProfile) -> dict[str, Any]:
        return {
            name: f"{x:.1%}" if name.endswith("share") else format_quantity(x)
            for name, x in profile.indicators.items()
        }

    def format_errors(compared: DrivingProfile, baseline: DrivingProfile = data) -> dict[str, Any]:
        percents = {
            name: "–" if math.isnan(x) else f"{x:+z.1f}%".replace("+0.0", "0.0")
            for name, x in compared.compute_errors_pct(baseline).items()
        }
        return percents | {"apart": f"{compared.compute_total_variation(baseline):.2f}"}

    css_classes = {
        name: "good"
        if abs(cycle_profile.compute_errors_pct(data)[name]) <= GOOD_ERROR_PCT
        else "poor"
        for name in INDICATORS
    }
    error_cells = {
        name: html.B(text, className=css_classes.get(name, ""))
        for name, text in format_errors(cycle_profile).items()
    }
    columns = {
        "data": format_values(data),
        "cycle": format_values(cycle_profile),
        "error": error_cells,
    }
    if result.reference is not None:
        columns |= {
            "reference": format_values(other := compute_profile(result.reference)),
            "its error": format_errors(other),
        }
    if result.settings.selection != "classic" and result.classic_cycle:
        columns["classic"] = format_errors(result.classic_cycle.profile)
    columns["halves"] = format_errors(second, first)

    labels = {
        **INDICATORS,
        "apart": add_definition("Total variation"),
        "": html.Strong("Not optimised"),
        **HELD_OUT_INDICATORS,
    }
    rows = [
        [label, *(column.get(name, "") for column in columns.values())]
        for name, label in labels.items()
    ]
    note = (
        f"The halves are split by {grouping}. The data pins a figure down no better than about "
        "half of their difference."
    )
    return [create_table(["Indicator", *columns], rows), html.P(note, className="hint")]


TABS = [Tab("matching", "Match", create_layout, order=10)]
