"""The Differences tab: what sets each group apart."""

from typing import Any

from dash import html

from app.ui.analysis_view import Tab
from app.ui.colours import get_cluster_colour
from app.ui.components import (
    create_button,
    create_markup_output,
    create_swatch,
    register_tab_callback,
)
from app.ui.view_state import ViewKeys, ViewState, load_view_state
from clustering.analyses.logs.result import LogResult
from clustering.analyses.settings import Settings
from clustering.core.formatting import format_count, format_quantity

MAX_CLUSTER_COUNT, MAX_CONTRAST_COUNT = 60, 6
# A bar is full at this many standard deviations.
FULL_BAR_EFFECT = 4


def create_layout(_: Settings) -> list[Any]:
    return [html.Div(id="apart", tabIndex=0)]


@register_tab_callback("apart", create_markup_output("apart"))
def draw_differences(keys: ViewKeys) -> Any:
    return build_contrast_cards(load_view_state(keys, LogResult))


def build_contrast_cards(state: ViewState[LogResult]) -> Any:
    result = state.result
    if len(result.medoids) < 2:
        return html.P("It takes two groups to differ. Raise k.", className="hint alone")
    sections = []
    for cluster, contrasts in enumerate(result.contrasts[:MAX_CLUSTER_COUNT]):
        rows = [
            html.Li(
                [
                    html.Span(
                        [
                            contrast.phrase,
                            html.Small(
                                ""
                                if contrast.channel in contrast.phrase
                                else f" {contrast.channel}"
                            ),
                        ]
                    ),
                    html.Span(
                        className="bar",
                        style={"--share": min(1, abs(contrast.effect) / FULL_BAR_EFFECT)},
                    ),
                    html.Small(
                        f"{format_quantity(contrast.cluster_mean)} vs "
                        f"{format_quantity(contrast.other_mean)}"
                    ),
                ],
                title=f"The {contrast.measure} of {contrast.channel}, in this group and in the "
                f"others: {abs(contrast.effect):.1f} standard deviations apart",
            )
            for contrast in contrasts[:MAX_CONTRAST_COUNT]
        ] or [html.Li("Nothing stands out from the others.", className="hint")]
        title = [
            create_swatch(cluster, state.colours),
            result.edited.names.get(
                result.edited.labels[result.medoids[cluster]], f"Group {cluster}"
            ),
            html.Small(
                f"{format_count(size := result.sizes[cluster], result.item_noun)} vs the other "
                f"{result.sizes.sum() - size:,}"
            ),
        ]
        colour = {"--bar": get_cluster_colour(cluster, state.colours)}
        sections.append(
            html.Section([create_button(title, "group", str(cluster)), html.Ul(rows)], style=colour)
        )
    return sections


TABS = [Tab("apart", "Differences", create_layout, order=10)]
