"""Dash's HTML components and figures as plain markup, for the report and for large tables."""

from html import escape
from typing import Any

from dash.development.base_component import Component
from plotly.io import to_html

DEFAULT_FIGURE_HEIGHT = 440
_ATTRIBUTES = ("title", "colSpan", "aria-label", "data-action", "data-value")
_CONFIG = {
    "displaylogo": False,
    "showSendToCloud": False,
    "modeBarButtons": [["toImage"]],
    "toImageButtonOptions": {"format": "svg"},
    "responsive": True,
}


def render_markup(content: Any, is_interactive: bool = True) -> str:
    """Return the HTML of text, a Dash HTML component, a figure, or a list. Text is escaped.

    Unless `is_interactive`, a button becomes its label.
    """
    if isinstance(content, list | tuple):
        return "".join(render_markup(child, is_interactive) for child in content)
    if isinstance(content, dict):
        height = content["layout"].get("height", DEFAULT_FIGURE_HEIGHT)
        options = {"include_plotlyjs": False, "full_html": False, "validate": False}
        return to_html(content, _CONFIG, default_height=height, **options)
    if not isinstance(content, Component):
        return "" if content is None else escape(str(content))
    props, tag = vars(content), type(content).__name__.lower()
    style = "".join(f"{name}:{value};" for name, value in props.get("style", {}).items())
    attributes = {"class": props.get("className"), "style": style}
    attributes |= {name: props.get(name) for name in _ATTRIBUTES}
    if tag == "button" and not is_interactive:  # One with a look of its own is only an action.
        return render_markup(None if props.get("className") else props["children"], is_interactive)
    attribute_text = "".join(
        f' {name}="{escape(str(value))}"' for name, value in attributes.items() if value
    )
    return f"<{tag}{attribute_text}>{render_markup(props.get('children'), is_interactive)}</{tag}>"
