"""What the page offers to download: the engine's files, and those to hand on with them."""

from typing import IO

from app.report.builder import create_report_writer
from app.ui.analysis_view import get_view
from app.ui.pages.download_menu import build_stored_command
from app.ui.tabs.comparison import create_comparison_table
from app.workspace import get_workspace
from clustering.core.edits import serialise_edits
from clustering.export.output_table import Writer
from clustering.pipeline.result import Result


def get_download_writers(analysis_id: str, result: Result) -> dict[str, Writer]:
    def write_report(file: IO[bytes]) -> None:
        store = get_workspace().store
        analysis, revision = store.load(analysis_id), store.get_revision(analysis_id)
        write = create_report_writer(
            result,
            get_view(result.analysis.name),
            analysis.name,
            build_stored_command(analysis_id, result),
            analysis.colours if len(analysis.colours) == len(result.medoids) else None,
            create_comparison_table(analysis_id, result, revision) if analysis.pins else None,
        )
        write(file)

    writers = result.run.outputs.get_writers(result) | {"report.html": write_report}
    if result.run.edits:
        writers["edits.json"] = lambda file: file.write(serialise_edits(result.run.edits))
    return writers
