"""The start page: a drop zone, the samples, and recent analyses."""

from datetime import datetime
from typing import Any

from dash import dcc, html

from app.storage.record import Analysis
from app.ui.analysis_view import get_view
from app.ui.components import create_button, create_header, create_icon, register_load_callback
from app.workspace import get_workspace
from clustering.analyses.registry import ANALYSES
from clustering.io.formats import ACCEPTED


def create_layout() -> list[Any]:
    choices = [
        create_button("Choose files", "choose", "files", className="button primary"),
        create_button("Choose a folder", "choose", "folder", className="button"),
    ]
    drop = html.Section(
        [
            create_icon("upload"),
            html.H2("Drop your tracks or drive logs here"),
            html.P(f"{ACCEPTED}."),
            html.Div(choices, className="row", id="upload-choices"),
            html.Div(
                [
                    html.Progress(),
                    html.Span(),
                    create_button("Cancel", "abort", className="button"),
                ],
                id="upload-progress",
                className="row",
                hidden=True,
            ),
            html.P(id="upload-error", role="alert", className="problem"),
        ],
        id="drop",
    )
    samples = [
        create_button(
            [
                html.Strong(spec.label),
                html.Span(spec.help),
                html.Span(["Try it: ", get_view(name).sample.description], className="try"),
            ],
            "sample",
            name,
            className="sample",
        )
        for name, spec in ANALYSES.items()
    ]
    analyses = get_workspace().store.list_analyses()
    recent = html.Ul([_create_recent_row(analysis) for analysis in analyses], className="recent")
    main = [
        html.H1("See the patterns in how vehicles move"),
        html.P(
            "Tracklens finds the groups, explains the odd ones out, and needs no tuning. "
            "Your data stays with you.",
            className="lead",
        ),
        drop,
        html.H2(["Or open a sample", html.Span("simulated", className="badge")]),
        html.Div(samples, className="samples"),
        html.H2("Recent analyses"),
        recent,
        html.P("Your analyses will be listed here.", className="none-yet"),
        dcc.Store("start-page", data=True),
    ]
    return [create_header(), html.Main(main, className="narrow start")]


def _create_recent_row(analysis: Analysis) -> html.Li:
    status = analysis.outcome or ("Not finished" if analysis.started else "Not analysed yet")
    link = [
        html.Strong(analysis.name),
        html.Span(status),
        html.Time(f"{datetime.fromtimestamp(analysis.created):%Y-%m-%d %H:%M}"),
    ]
    remove = create_button(create_icon("delete"), "delete", analysis.id, f"Delete {analysis.name}")
    return html.Li([html.A(link, href=f"/analysis/{analysis.id}"), remove])


register_load_callback("start.boot", "start-page")
