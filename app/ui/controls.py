"""Builds a setting's control from its declaration. `assets/js/controls.js` keeps it in step."""

import math
from itertools import groupby
from typing import Any, Literal

from dash import Input, State, dcc, html

from app.ui.analysis_view import AnalysisView
from app.ui.components import create_button, create_dropdown, create_field, register_client_callback
from clustering.analyses.registry import ANALYSES
from clustering.analyses.settings import Settings
from clustering.core.extras import has_extra
from clustering.pipeline.analysis_spec import AnalysisSpec
from clustering.settings.schema import Choice, Choices, SettingSpec, Stage, get_setting_specs

type ControlKind = Literal["choice", "several", "switch", "text", "number", "slider"]


def get_control_kind(spec: SettingSpec) -> ControlKind:
    kinds: dict[type, ControlKind] = {
        tuple: "several",
        bool: "switch",
        str: "choice" if spec.choices else "text",
    }
    return kinds.get(spec.value_type, "slider" if spec.slider else "number")


def serialise_controls(view: AnalysisView[Any], analysis: AnalysisSpec) -> dict[str, Any]:
    """Return what the browser needs to read the controls, and to show only those that apply."""
    controls = {}
    for name in view.list_control_names():
        spec = analysis.setting_specs[name]
        choices = {
            value: [choice.help, choice.parameters]
            for value, choice in spec.choices.items()
            if isinstance(choice, Choice) and get_control_kind(spec) == "choice"
        }
        controls[name] = {
            "kind": get_control_kind(spec),
            "label": spec.label,
            "span": [spec.minimum, None if math.isinf(spec.maximum) else spec.maximum],
            "whole": spec.value_type is int,
            "slider": spec.slider,
            "blank": spec.placeholder,
            "usual": spec.default,
            "choices": choices or None,
        }
    return {"controls": controls, "space": analysis.list_settings(Stage.DISTANCES)}


def create_layout(view: AnalysisView[Any], settings: Settings) -> html.Div:
    """Return the side panel's controls. The browser shows the filters where a result has any."""
    period = dcc.RangeSlider(0, 1, value=[0, 1], id="period", marks=None, allow_direct_input=False)
    filters = [
        html.Summary("Filter"),
        create_field("classes", "Classes", dcc.Checklist([], [], id="classes", inline=True)),
        create_field("period", "Time of entry", period),
    ]
    more = [html.Summary("More"), *(create_control(name, settings) for name in view.more_controls)]
    children = [
        *(create_control(name, settings) for name in view.controls),
        html.Details(filters, id="filters", hidden=True),
        html.Details(more),
    ]
    return html.Div(children, className="controls")


def create_control(name: str, settings: Settings) -> html.Div:
    analysis, value = ANALYSES[settings.analysis], settings.to_dict()[name]
    spec = analysis.setting_specs[name]
    hint = spec.hint.format(item=analysis.item_noun, group=analysis.cluster_noun)
    match get_control_kind(spec):
        case "choice":
            return create_field(name, spec.label, _create_menu(name, spec.choices, value), hint)
        case "several":
            options: Any = [
                {"value": key, "label": html.Span(choice.label, title=choice.help)}
                for key, choice in _wrap_labels(spec.choices).items()
            ]
            checklist = dcc.Checklist(options, list(value or ()), id=name)
            return create_field(name, spec.label, checklist, hint)
        case "switch":
            options = [{"label": spec.label, "value": "on"}]
            checkbox = dcc.Checklist(options, ["on"] if value else [], id=name)
            return html.Div(
                [checkbox, html.P(hint, className="hint")], id=f"{name}-field", className="field"
            )
        case "slider":
            auto_button = create_button(
                "auto", "auto", name, className="auto", title="Let Tracklens choose this value"
            )
            # sliders.js adds the slider itself.
            row = html.Div(_create_text_box(name, value, ""), className="stepped")
            return create_field(
                name, spec.label, row, hint, auto_button if spec.default is None else None
            )
    return create_field(
        name, spec.label, None, hint, _create_text_box(name, value, spec.placeholder)
    )


def _wrap_labels(choices: Choices) -> dict[str, Choice]:
    return {
        value: Choice(choice) if isinstance(choice, str) else choice
        for value, choice in choices.items()
    }


def _create_menu(name: str, choices: Choices, value: str | None) -> dcc.Dropdown:
    """Choices that have a family stand under its heading."""
    labels, headings = {}, []
    for family, members in groupby(_wrap_labels(choices).items(), lambda item: item[1].family):
        if family:
            labels[family] = family
            headings.append(family)
        labels |= {key: _format_choice(choice) for key, choice in members}
    return create_dropdown(name, labels, value, headings)


def _format_choice(choice: Choice) -> str:
    lacks_extra = choice.extra and not has_extra(choice.extra)
    return f"{choice.label} (needs the {choice.extra} extra)" if lacks_extra else choice.label


def _create_text_box(name: str, value: float | str | None, placeholder: str) -> dcc.Input:
    """Not a number input, which would report nothing at all for an invalid value."""
    text = f"{value:.15g}" if isinstance(value, int | float) else value or ""
    return dcc.Input(text, id=name, debounce=True, placeholder=placeholder, className="number")


# One callback each: Dash refuses one whose inputs are not all in the page.
for _name, _spec in get_setting_specs(Settings).items():
    if _spec.label and _spec.stage != Stage.READING:
        register_client_callback("controls.changed", Input(_name, "value"), State(_name, "id"))
register_client_callback("filters.changed", Input("classes", "value"), Input("period", "value"))
