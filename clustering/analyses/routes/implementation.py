"""The functions that the registry loads for Routes."""

from pathlib import Path

from clustering.analyses.routes import outputs
from clustering.analyses.routes.analysis import analyse_routes, get_items
from clustering.analyses.routes.site import Site
from clustering.analyses.routes.summary import get_sheets, summarise_result
from clustering.export.output_table import OutputTable
from clustering.io.source import Source
from clustering.pipeline.implementation import AnalysisImplementation, AttachmentHandler
from clustering.pipeline.outputs import list_output_files


def _normalise_site(path: Path) -> bytes:
    return Site.from_json(Source(path.name, path).read(), path.name).to_json().encode()


IMPLEMENTATION = AnalysisImplementation(
    get_items=get_items,
    analyse=analyse_routes,
    outputs=OutputTable(list_output_files(outputs), summarise_result, get_sheets),
    attachments={"site": AttachmentHandler(_normalise_site)},
)
