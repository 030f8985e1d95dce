"""The Download menu. `assets/js/explorer.js` shows only the files that the result has."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from dash import Input, Output, callback, html

from app.commands.command_builder import build_command
from app.storage.record import Analysis
from app.ui.components import create_button, create_icon
from app.ui.view_state import ViewKeys, load_view_state
from app.workspace import get_workspace
from clustering.analyses.registry import load_implementation
from clustering.export.output_table import MenuSection
from clustering.pipeline.analysis_spec import SHARED_ATTACHMENTS, AnalysisSpec
from clustering.pipeline.result import Result


def create_layout(analysis: AnalysisSpec) -> html.Details:
    def create_entries(
        descriptions: Mapping[str, str], action: str = "download", suffix: str = ""
    ) -> list[Any]:
        nouns = {"item": analysis.item_noun, "group": analysis.cluster_noun}
        return [
            create_button(
                [html.Strong(name + suffix), html.Span(text.format(**nouns))], action, name
            )
            for name, text in descriptions.items()
        ]

    def describe_files(section: MenuSection) -> dict[str, str]:
        files = load_implementation(analysis.name).outputs.files
        return {file.name: file.description for file in files if file.section == section}

    records = {
        "report.html": "Figures, tables and notes in one file",
        **describe_files("records"),
        "edits.json": "Your edits, which the command needs",
    }
    pictures = {name: f"The {name} as you see it" for name in ("scene", "map")}
    command_title = [
        html.H3("The command that gives this result"),
        create_button("Copy", "copy-command", className="button small"),
    ]
    columns = [
        html.Section([html.H3(analysis.label), *create_entries(describe_files("analysis"))]),
        html.Section([html.H3("Labels and distances"), *create_entries(describe_files("labels"))]),
        html.Section(
            [
                html.H3("To hand on"),
                *create_entries(records),
                *create_entries(pictures, "picture", ".png"),
            ]
        ),
        html.Section(
            [html.Div(command_title, className="field-title"), html.Code(id="command")],
            className="command",
        ),
    ]
    summary = html.Summary([create_icon("download"), "Download"], className="button primary")
    return html.Details([summary, html.Div(columns)], className="menu", id="downloads")


@callback(Output("command", "children"), Input("shown", "data"), prevent_initial_call=True)
def show_command(keys: ViewKeys) -> str:
    return build_stored_command(keys["analysis"], load_view_state(keys, Result).result)


def build_stored_command(analysis_id: str, result: Result) -> str:
    """Return the command for the directory that the upload and its attachments came from."""
    store = get_workspace().store
    analysis, attached = store.load(analysis_id), store.get_attachment_paths(analysis_id)
    files = {
        name: analysis.added[name]
        for name in (*result.analysis.attachments, *SHARED_ATTACHMENTS)
        if name in attached and name in analysis.added
    }
    if result.run.edits:
        files["edits"] = "edits.json"
    return build_command(result, _list_input_names(analysis, result.run.inputs[0]), files)


def _list_input_names(analysis: Analysis, upload: Path) -> list[str]:
    """Loose files give an analysis the name "first.csv and 2 more"; a folder gives it its own."""
    if analysis.inputs or upload.is_file():
        return analysis.inputs or [upload.name]
    names = sorted(path.name for path in upload.iterdir())
    return names if analysis.name.rpartition(" and ")[0] in names else [analysis.name]
