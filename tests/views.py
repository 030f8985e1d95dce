"""Builds what the page and the report show of a result, with no server."""

import io

from app.analyses.registry import PRESENTATIONS
from app.report.builder import create_report_writer
from app.server.view_api import serialise_view
from app.ui.pages import selection_details
from app.ui.summaries import get_headline, list_notes
from app.ui.view_state import ViewState


def create_view_state(result, selection=()):
    return ViewState(result, list(range(len(result.medoids))), list(selection))


def build_shared_views(result, items=(0,)):
    """Return the headline, the notes, the view payload, and the details of each of `items`."""
    view = PRESENTATIONS[result.analysis.name].load_view()
    return [
        get_headline(result),
        list_notes(result, view.notes),
        serialise_view(result, view, create_view_state(result).colours),
        *(
            selection_details.describe_item(create_view_state(result, [item]), view)
            for item in items
        ),
    ]


def render_report(result):
    view = PRESENTATIONS[result.analysis.name].load_view()
    create_report_writer(result, view, "name", "command")(page := io.BytesIO())
    return page.getvalue()
