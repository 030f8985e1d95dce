"""One HTML file that holds an analysis's figures and tables, and needs no network."""

from datetime import date
from typing import IO, Any

import numpy as np
from dash import html
from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup
from plotly.offline import get_plotlyjs

from app.ui.analysis_view import AnalysisView
from app.ui.components import create_swatch, create_table
from app.ui.figures.heatmaps import plot_confusion
from app.ui.figures.overview import plot_embedding
from app.ui.glossary import add_definition
from app.ui.markup import render_markup
from app.ui.settings_text import describe_settings
from app.ui.summaries import get_headline, list_notes
from app.ui.tabs.attributes import list_plottable_attributes
from app.ui.view_state import ViewState
from clustering.cache import CacheMissError
from clustering.embedding import embeddings
from clustering.export.output_table import Writer
from clustering.pipeline.result import Result
from clustering.space.metrics import compute_mean_silhouette
from clustering.version import __version__

MAX_CLUSTER_COUNT, MAX_FLAGGED_COUNT = 100, 100


_TEMPLATES = Environment(
    loader=PackageLoader("app.report", "."),
    autoescape=True,
    undefined=StrictUndefined,
    keep_trailing_newline=True,
)
_TEMPLATES.filters["render"] = lambda content: Markup(render_markup(content, is_interactive=False))


def create_report_writer(
    result: Result,
    view: AnalysisView[Any],
    name: str,
    command: str,
    colours: list[int] | None = None,
    comparison: html.Table | None = None,
) -> Writer:
    """Return the writer of report.html.

    Args:
        name: The analysis's name, for the title.
        command: The command line that gives this result.
        colours: Each cluster's index in the palette.
        comparison: The table of pinned results.
    """

    def write(file: IO[bytes]) -> None:
        state = ViewState(result, colours or list(range(len(result.medoids))), [])
        page = _TEMPLATES.get_template("page.html.jinja").render(
            name=name,
            analysis_label=result.analysis.label,
            version=__version__,
            today=date.today(),
            plotly_script=get_plotlyjs(),
            headline=[(value, add_definition(label)) for value, label in get_headline(result)],
            settings=describe_settings(result),
            notes=list_notes(result, view.notes),
            sections=_create_sections(state, view, comparison),
            edits=[edit["says"] for edit in result.run.edits],
            command=command,
        )
        file.write(page.encode())

    return write


def _create_sections(
    state: ViewState[Result], view: AnalysisView[Any], comparison: html.Table | None
) -> dict[str, Any]:
    """Return title -> content, which is None for a section that this result lacks."""
    cluster_noun = state.result.analysis.cluster_noun.capitalize()
    return {
        f"{cluster_noun}s, with their numbers and colours": _build_cluster_table(state),
        **view.create_report_sections(state),
        **_build_map_section(state),
        "Against the known labels": _build_confusion_figure(state.result),
        "Beside other settings": comparison,
        "Anomalies": _build_anomaly_table(state.result),
    }


def _build_cluster_table(state: ViewState[Result]) -> Any:
    result = state.result
    rows, visible = [], result.visible
    for index, name in enumerate(result.names[:MAX_CLUSTER_COUNT]):
        if not (size := (members := visible & (result.labels == index)).sum()):
            continue
        score = compute_mean_silhouette(result.silhouettes[members])
        rows.append(
            [
                [
                    create_swatch(index, state.colours),
                    name if name.endswith(f" {index}") else f"{index}  {name}",
                ],
                f"{size:,}",
                f"{size / visible.sum():.1%}",
                "–" if np.isnan(score) else f"{score:z.2f}",
                result.tracks.names[result.medoids[index]],
            ]
        )
    return create_table(["", f"{result.item_noun}s", "share", "silhouette", "most central"], rows)


def _build_map_section(state: ViewState[Result]) -> dict[str, Any]:
    space, seed = state.result.space, state.result.settings.seed
    try:
        kind, points = "t-SNE", embeddings.embed_tsne(space, seed)
    except CacheMissError:
        kind, points = "MDS", embeddings.embed_mds(space, seed)
    title = f"Map by {kind}: similar {space.item_noun}s lie close together; crosses are flagged"
    return {title: plot_embedding(state.result, state.colours, points)}


def _build_confusion_figure(result: Result) -> Any:
    if "label" not in list_plottable_attributes(result) or not result.agreement:
        return None
    return plot_confusion(result, "label", result.agreement)


def _build_anomaly_table(result: Result) -> Any:
    flags, flagged = result.anomalies, np.flatnonzero(result.anomalies.flagged & result.visible)
    listed = flagged[np.argsort(-flags.scores[flagged], kind="stable")][:MAX_FLAGGED_COUNT]
    if len(listed) == 0:
        return html.P("Nothing is flagged.")
    rows = [
        [
            result.tracks.names[index],
            f"{flags.scores[index]:.2f}",
            flags.format_time(index),
            str(flags.explain(index)),
        ]
        for index in listed
    ]
    more = f"The strangest {len(listed)} of {len(flagged):,}; labels.csv has them all."
    table = html.Div(
        create_table(
            [result.item_noun, "score", "when" if any(row[2] for row in rows) else "", "why"], rows
        ),
        className="reasons",
    )
    return [table, html.P(more if len(listed) < len(flagged) else "", className="hint")]
