"""The frame around every page, and the choice of page by address."""

from typing import Any

from dash import Input, Output, callback, dcc, html, set_props

from app.failures import report_failure
from app.jobs.queue import JOB_KINDS
from app.storage.store import AnalysisNotFoundError
from app.ui.components import create_header
from app.ui.pages import explorer, import_page, start
from app.workspace import get_workspace
from clustering.cache import CacheMissError
from clustering.errors import InputError

INDEX_TEMPLATE = """<!DOCTYPE html>
<html lang="en">
<head>{%metas%}<title>{%title%}</title><link rel="icon" href="/assets/icon.svg">{%css%}</head>
<body>{%app_entry%}<footer>{%config%}{%scripts%}{%renderer%}</footer></body>
</html>"""
OFFLINE_MESSAGE = (
    "Tracklens is not answering. Start it again, and this page will carry on where it was."
)


def create_layout() -> html.Div:
    requests = [dcc.Store(f"{kind}-{end}") for kind in JOB_KINDS for end in ("request", "ended")]
    toast = html.Div(id="toast", role="alert")
    offline = html.Div(OFFLINE_MESSAGE, id="offline", role="alert", hidden=True)
    page = [dcc.Location("address", refresh=False), html.Div(id="page")]
    return html.Div([*page, toast, offline, *requests])


@callback(Output("page", "children"), Input("address", "pathname"))
def choose_page(path: str) -> Any:
    try:
        match path.strip("/").split("/"):
            case [""]:
                return start.create_layout()
            case [("analysis" | "import") as page, analysis_id]:
                analysis = get_workspace().store.load(analysis_id)
                if page == "analysis" and analysis.started:
                    return explorer.create_layout(analysis)
                return import_page.create_layout(analysis)
        raise AnalysisNotFoundError
    except InputError as error:
        back = html.A("Back to the start", href="/", className="button primary")
        return [
            create_header(),
            html.Main([html.H1(str(error)), back], className="narrow dead-end"),
        ]


def show_error(error: Exception) -> None:
    """Any callback's error ends here, as a message in the page."""
    if isinstance(error, CacheMissError):
        text = "This result has left the cache. Reload the page to compute it again."
    else:
        text = report_failure(error)
    set_props("toast", {"children": html.P(text)})
