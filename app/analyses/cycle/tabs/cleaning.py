"""The Cleaning tab: each rule with its limits and what it touched, before and after."""

from typing import Any

import numpy as np
from dash import Input, Output, State, ctx, dcc, html

from app.analyses.cycle.figures import plot_cleaning_event
from app.ui.analysis_view import Tab
from app.ui.components import create_chart, register_tab_callback
from app.ui.controls import create_control
from app.ui.figures.style import create_message_figure
from app.ui.view_state import ViewKeys, load_view_state
from clustering.analyses.cycle.cleaning import RULES
from clustering.analyses.cycle.result import CycleResult
from clustering.analyses.settings import Settings
from clustering.core.formatting import format_count

SETTINGS_BY_RULE = {
    "impossible": ("top_speed",),
    "noise": ("noise_speed",),
    "spike": ("most_accel", "most_braking"),
    "filled": ("fill_gap",),
    "stop": ("stop_gap", "rest_speed"),
    "creep": ("creep_speed",),
    "parking": ("parking",),
    "idle": ("longest_idle",),
}


def create_layout(settings: Settings) -> list[Any]:
    rules: Any = [{"value": rule, "label": label} for rule, label in RULES.items()]
    limits = [
        html.Div(
            [create_control(name, settings) for name in SETTINGS_BY_RULE.get(rule, ())],
            className="row",
        )
        for rule in RULES
    ]
    columns = [dcc.RadioItems(rules, None, id="rule"), html.Div(id="touched"), html.Div(limits)]
    next_button = html.Button("Next", id="next-place", className="button small")
    return [
        html.Div(columns, className="sheet rules"),
        create_chart("cleaning", "Before and after", "", next_button),
        dcc.Store("place", data=0),
    ]


@register_tab_callback(
    "cleaning",
    Output("touched", "children"),
    Output("rule", "value"),
    Output("place", "data"),
    Output("cleaning-chart", "figure"),
    Output("cleaning-caption", "children"),
    Input("rule", "value"),
    Input("next-place", "n_clicks"),
    State("place", "data"),
)
def draw_cleaning(keys: ViewKeys, rule: str | None, _: Any, event_index: int) -> tuple[Any, ...]:
    result = load_view_state(keys, CycleResult).result
    changes, events = result.trips.count_changes(), result.trips.events
    cells = [
        html.Div(
            f"{seconds:,} s" if event_count else "none", title=format_count(event_count, "place")
        )
        for event_count, seconds in changes.values()
    ]
    rule = rule or next((name for name in ("spike", *RULES) if changes[name][0]), "spike")
    rule_events = events[events[:, 0] == list(RULES).index(rule)]
    if len(rule_events) == 0:
        return cells, rule, 0, create_message_figure("This rule found nothing to do."), ""
    event_index = (event_index + 1) % len(rule_events) if ctx.triggered_id == "next-place" else 0
    # The largest first; of gaps, which may last for days, the smallest.
    _, log, start, end, _ = rule_events[
        np.argsort(rule_events[:, 4] * (1 if rule == "break" else -1), kind="stable")[event_index]
    ]
    log_name = result.run.read().names[int(log)]
    caption = f"{event_index + 1} of {format_count(len(rule_events), 'place')}: {log_name}"
    # Beside the driving round it, a change this slow could not be seen.
    max_kmh = (
        3 * getattr(result.settings, SETTINGS_BY_RULE[rule][0])
        if rule in ("noise", "creep")
        else None
    )
    return (
        cells,
        rule,
        event_index,
        plot_cleaning_event(result, int(log), start, end, max_kmh),
        caption,
    )


TABS = [
    Tab(
        "cleaning",
        "Cleaning",
        create_layout,
        order=30,
        settings=sum(SETTINGS_BY_RULE.values(), ()),
        is_tall=True,
    )
]
