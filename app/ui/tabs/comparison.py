"""The Compare tab: pinned results side by side, with their scores and their agreement."""

import math
from contextlib import suppress
from typing import Any

import numpy as np
from dash import html

from app.ui.components import (
    create_button,
    create_icon,
    create_markup_output,
    register_tab_callback,
)
from app.ui.glossary import add_definition
from app.ui.settings_text import describe_distance, describe_method
from app.ui.view_state import ViewKeys, load_view_state
from app.workspace import get_workspace
from clustering.analyses.settings import Settings
from clustering.cache import CacheMissError
from clustering.core.formatting import format_quantity
from clustering.errors import InputError
from clustering.pipeline.result import Result
from clustering.settings.analysis import AnalysisSettings
from clustering.settings.schema import Stage

NOTE = (
    "Pin a result, then change the settings. Scores other than ARI compare only under one heading."
)


def create_layout(_: Settings) -> list[Any]:
    return [html.Div(id="comparison", className="sheet", tabIndex=0)]


@register_tab_callback("comparison", create_markup_output("comparison"))
def draw_comparison(keys: ViewKeys) -> list[Any]:
    return [
        create_comparison_table(
            keys["analysis"], load_view_state(keys, Result).result, keys["revision"]
        ),
        html.P(NOTE, className="hint"),
    ]


def create_comparison_table(analysis_id: str, current: Result, revision: str) -> html.Table:
    pins = get_workspace().store.load(analysis_id).pins
    reading_names = current.analysis.list_settings(Stage.READING)
    pins = [
        pin
        for pin in pins
        if pin.get_key(*reading_names) == current.settings.get_key(*reading_names)
    ]
    results: dict[str, Result | None] = {}
    for pin in pins:
        results[pin.get_key()] = None
        with suppress(CacheMissError, InputError):
            results[pin.get_key()] = get_workspace().get_result(analysis_id, pin, revision)
    settings_list: list[AnalysisSettings] = (
        [*pins] if current.settings.get_key() in results else [*pins, current.settings]
    )
    results[current.settings.get_key()] = current
    return _build_table(
        settings_list,
        [results[settings.get_key()] for settings in settings_list],
        len(pins),
        current,
    )


def _build_table(
    settings_list: list[AnalysisSettings],
    results: list[Result | None],
    pinned_count: int,
    current: Result,
) -> html.Table:
    """Rows stand under their distance, and only there is the best silhouette marked."""
    spaces: dict[str, list[int]] = {}
    for index, (settings, result) in enumerate(zip(settings_list, results)):
        spaces.setdefault(
            result.space.identity
            if result
            else current.analysis.get_settings_key(settings, Stage.DISTANCES),
            [],
        ).append(index)
    order = [index for rows in spaces.values() for index in rows]
    letters = {
        index: chr(ord("A") + position) if position < 26 else str(position)
        for position, index in enumerate(order)
    }
    headings = [
        "",
        "",
        "",
        f"{current.analysis.cluster_noun}s",
        "flagged",
        "left out",
        "silhouette",
        "Calinski-Harabasz",
        "Davies-Bouldin",
    ]
    headings += ["ARI with label"] if current.agreement else []
    headings += [f"ARI with {letters[index]}" for index in order]
    body = []
    for rows in spaces.values():
        title = describe_distance(settings_list[rows[0]], results[rows[0]])
        body.append(html.Tr(html.Th(title, colSpan=len(headings)), className="heading"))
        scores = [row_result.silhouette for index in rows if (row_result := results[index])]
        best = (
            max((score for score in scores if not math.isnan(score)), default=None)
            if len(scores) > 1
            else None
        )
        for index in rows:
            settings, result = settings_list[index], results[index]
            cells: list[Any] = [
                html.Td("left the cache: show it to compute it again", colSpan=len(headings) - 3)
            ]
            if result:
                others = [
                    _compute_ari(result, results[other]) if other != index else math.nan
                    for other in order
                ]
                harabasz, bouldin = result.separation
                figures = [
                    len(result.medoids),
                    f"{result.anomalies.flagged.sum():,}",
                    f"{result.noise_fraction:.1%}",
                    (html.B if result.silhouette == best else html.Span)(
                        _format_score(result.silhouette)
                    ),
                    "–" if math.isnan(harabasz) else format_quantity(harabasz),
                    _format_score(bouldin),
                    *([_format_score(result.agreement.ari)] if result.agreement else []),
                    *map(_format_score, others),
                ]
                cells = [html.Td(figure) for figure in figures]
            name = create_button(
                describe_method(settings), "adjust", settings.get_key(), title="Show this result"
            )
            action = create_button(
                "Pin", "pin-add", settings.get_key(), className="button small primary"
            )
            if index < pinned_count:
                action = create_button(
                    create_icon("close"), "pin-remove", settings.get_key(), "Unpin"
                )
            parts = [html.Th(letters[index]), html.Td(action), html.Th(name), *cells]
            body.append(html.Tr(parts, className="current" if result is current else ""))
    head = html.Thead(html.Tr([html.Th(add_definition(name)) for name in headings]))
    return html.Table([head, html.Tbody(body)])


def _format_score(value: float) -> str:
    return "–" if math.isnan(value) else f"{value:.2f}"


def _compute_ari(first: Result, second: Result | None) -> float:
    """Return the ARI on the items that both results have."""
    from sklearn.metrics import adjusted_rand_score

    if second is None:
        return math.nan
    if first.tracks is second.tracks:
        return adjusted_rand_score(first.labels, second.labels)
    second_indices = second.tracks.item_indices
    pairs = np.array(
        [
            (index, second_indices[key])
            for key, index in first.tracks.item_indices.items()
            if key in second_indices
        ]
    )
    if len(pairs) < 2:
        return math.nan
    return adjusted_rand_score(first.labels[pairs[:, 0]], second.labels[pairs[:, 1]])
