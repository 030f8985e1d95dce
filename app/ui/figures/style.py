"""The look that all figures share."""

import base64
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

Figure = dict[str, Any]

INK, MUTED, GRID, ACCENT = "#1c2430", "#5d6878", "#e9ecf1", "#2456d6"
FONT = "Inter, system-ui, -apple-system, 'Segoe UI', Roboto, sans-serif"


def create_figure(traces: list[Figure], x: Figure, y: Figure, **layout: Any) -> Figure:
    return {
        "data": traces,
        "layout": {
            "font": {"family": FONT, "size": 11, "color": MUTED},
            "margin": {"l": 46, "r": 10, "t": 8, "b": 36},
            "paper_bgcolor": "white",
            "plot_bgcolor": "white",
            "showlegend": False,
            "legend": {"orientation": "h", "x": 1, "xanchor": "right", "y": 1, "yanchor": "bottom"},
            "hovermode": "x",
            "hoverlabel": {"bgcolor": INK, "bordercolor": INK, "font": {"color": "white"}},
            "dragmode": False,
            "xaxis": x,
            "yaxis": y,
        }
        | layout,
    }


def create_axis(title: str = "", **more: Any) -> Figure:
    style = {"gridcolor": GRID, "zeroline": False, "automargin": True, "fixedrange": True}
    return (
        style | {"ticks": "", "title": {"text": title, "standoff": 4, "font": {"size": 12}}} | more
    )


def create_log_axis(title: str, values: list[float]) -> Figure:
    steps = "D2" if max(values) < 100 * min(values) else 1
    return create_axis(
        title, type="log", dtick=steps, minorloglabels="complete", exponentformat="none"
    )


def format_title(name: str, unit: str) -> str:
    return f"{name} ({unit})" if unit else name


def create_marker_line(direction: str, position: float) -> Figure:
    """Return a dashed line across the plot, at x or y = `position`."""
    other = "y" if direction == "x" else "x"
    return {
        "type": "line",
        f"{direction}0": position,
        f"{direction}1": position,
        f"{other}ref": "paper",
        f"{other}0": 0,
        f"{other}1": 1,
        "line": {"color": INK, "width": 1.2, "dash": "dash"},
    }


def create_message_figure(text: str) -> Figure:
    """In place of a figure that cannot be drawn."""
    note = {"text": text, "showarrow": False, "font": {"size": 13}}
    return create_figure(
        [], create_axis(visible=False), create_axis(visible=False), annotations=[note]
    )


def encode_array(values: np.ndarray, dtype: str = "f4") -> dict[str, str]:
    """An array in the form that Plotly and the page's own scripts decode."""
    data = base64.b64encode(np.ascontiguousarray(values, f"<{dtype}").data).decode()
    return {"dtype": dtype, "bdata": data, "shape": ",".join(map(str, values.shape))}


def encode_items(items: ArrayLike) -> str:
    """Items to select, as text: Dash copies and compares a list number by number."""
    return ",".join(map(str, np.array(items, int).tolist()))
