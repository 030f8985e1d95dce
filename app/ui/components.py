"""Small layout components that several pages use."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from typing import Any
from urllib.parse import urlencode

from dash import Input, Output, State, callback, clientside_callback, dcc, html

from app.ui.colours import get_cluster_colour
from app.ui.figures.style import create_message_figure
from app.ui.glossary import add_definition
from app.ui.markup import render_markup
from clustering.analyses.registry import ANALYSES
from clustering.analyses.settings import Settings
from clustering.settings.schema import Stage


def register_client_callback(target: str, *dependencies: Any) -> None:
    """Register 'module.function' of `assets/js` as a callback that runs in the browser."""
    module, function = target.split(".")
    call = f"(await import('/assets/js/{module}.js')).{function}(...values)"
    outcome = "dash_clientside.no_update" if isinstance(dependencies[0], Output) else ""
    script = f"async (...values) => {{ {call}; return {outcome}; }}"
    clientside_callback(script, *dependencies, prevent_initial_call=not outcome)


def register_load_callback(target: str, store: str) -> None:
    """Pass a store's data to the browser when its page appears.

    Dash makes that first call only for a callback with an output in the new page.
    """
    register_client_callback(target, Output(store, "clear_data"), Input(store, "data"))


def create_button(
    children: Any, action: str, value: str = "", label: str = "", **props: Any
) -> html.Button:
    """A button that `assets/js` handles by its action's name. `label` is for one with no words."""
    props |= {"data-action": action, "data-value": value}
    if label:
        props |= {"aria-label": label, "title": label}
    return html.Button(children, **props)


def create_icon(name: str) -> html.Span:
    return html.Span(className=f"icon icon-{name}")


def create_header(*crumbs: Any, extras: list[Any] | None = None) -> html.Header:
    brand = html.A([html.Img(src="/assets/icon.svg", alt=""), "Tracklens"], href="/")
    trail = html.Nav([brand, *(html.Span(crumb, className="crumb") for crumb in crumbs)])
    return html.Header([trail, *(extras or [])], className="top")


def create_dropdown(
    name: str,
    options: Mapping[str, str],
    value: str | None,
    headings: Collection[str] = (),
    searchable: bool = False,
) -> dcc.Dropdown:
    choices: Any = [
        {"value": key, "label": label, "disabled": key in headings}
        for key, label in options.items()
    ]
    searchable |= len(options) > 12 and not headings
    return dcc.Dropdown(
        choices, value, id=name, clearable=False, searchable=searchable, maxHeight=520
    )


def create_chart(name: str, title: str, hint: str = "", *extra_controls: Any) -> html.Figure:
    """A Plotly graph, `<name>-chart`. `register_chart_clicks` makes its points act."""
    caption = [
        html.Strong(title),
        *extra_controls,
        html.Span(hint, id=f"{name}-caption", className="hint"),
        create_button(
            "SVG", "chart-vector", name, className="vector", title=f"Save “{title}” as SVG"
        ),
        create_button(create_icon("picture"), "chart-picture", name, f"Save “{title}” as PNG"),
    ]
    config: Any = {"displayModeBar": False, "showSendToCloud": False, "doubleClick": False}
    graph = dcc.Graph(
        f"{name}-chart", figure=create_message_figure(""), config=config, responsive=True
    )
    return html.Figure([html.Figcaption(caption), graph], id=f"{name}-figure")


def register_chart_clicks(*charts: str) -> None:
    for name in charts:
        register_client_callback(
            "charts.clicked", Input(f"{name}-chart", "clickData"), Input(f"{name}-chart", "id")
        )


def create_markup_output(element: str) -> Output:
    """Return an output that replaces an element's `children`, for `register_tab_callback`.

    The children travel as markup: each Dash component slows every later change to the page.
    """
    return Output(element, "data-markup")


def register_tab_callback(tab: str, *dependencies: Any) -> Any:
    """Return a decorator that registers the callback that fills `tab`. It receives the
    keys first.
    """
    outputs = [part for part in dependencies if isinstance(part, Output)]
    others = dependencies[len(outputs) :]

    def register(draw: Callable[..., Any]) -> Any:
        def run_callback(*values: Any) -> Any:
            results = draw(*values) if len(outputs) > 1 else [draw(*values)]
            return [
                render_markup(part) if output.component_property == "data-markup" else part
                for output, part in zip(outputs, results, strict=True)
            ]

        callback(
            outputs,
            [
                Input(f"{tab}-keys", "data"),
                *(dependency for dependency in others if isinstance(dependency, Input)),
            ],
            [dependency for dependency in others if isinstance(dependency, State)],
            prevent_initial_call=True,
        )(run_callback)
        return draw

    return register


def create_swatch(cluster: int, colours: list[int]) -> html.I:
    return html.I(className="swatch", style={"background": get_cluster_colour(cluster, colours)})


def create_field(
    name: str, label: str, control: Any, hint: str = "", aside: Any = None
) -> html.Div:
    """A control with its label and its one-line explanation."""
    title = html.Div([html.Label(label, htmlFor=name), aside], className="field-title")
    explained = html.P(hint, id=f"{name}-hint", className="hint")
    return html.Div([title, control, explained], id=f"{name}-field", className="field")


def get_geometry_url(analysis_id: str, settings: Settings, model: str = "") -> str:
    """It changes whenever the items do, as they may with a saved `model`."""
    analysis = ANALYSES[settings.analysis]
    query = urlencode(
        {"settings": analysis.get_settings_key(settings, Stage.ITEMS), "model": model}
    )
    resource = "geometry" if analysis.input_kind == "positions" else "profiles"
    return f"/api/analyses/{analysis_id}/{resource}?{query}"


def create_table(headings: Sequence[Any], rows: Iterable[Sequence[Any]]) -> html.Table:
    """A plain table, for a `.sheet`. A row's first cell names it."""
    body = [html.Tr([html.Th(name), *map(html.Td, cells)]) for name, *cells in rows]
    return html.Table(
        [
            html.Thead(html.Tr([html.Th(add_definition(name)) for name in headings])),
            html.Tbody(body),
        ]
    )


def create_attachment_buttons(name: str, add: str, remove: str = "Remove it") -> list[html.Button]:
    """Buttons that add a file to the analysis, and take it away. The second is `<name>-remove`."""
    return [
        create_button(add, "attach", name, className="button small"),
        create_button(
            remove, "detach", name, className="button small", id=f"{name}-remove", hidden=True
        ),
    ]
