"""The Known tab: the clusters against a label, a file, a folder, or a table of attributes."""

from typing import Any

from dash import Input, Output, html

from app.ui.components import (
    create_attachment_buttons,
    create_chart,
    create_dropdown,
    register_chart_clicks,
    register_tab_callback,
)
from app.ui.figures.heatmaps import plot_confusion
from app.ui.figures.style import create_message_figure
from app.ui.view_state import ViewKeys, load_view_state
from clustering.analyses.settings import Settings
from clustering.pipeline.result import Result
from clustering.pipeline.summary import MAX_ATTRIBUTE_VALUES
from clustering.space.metrics import compute_agreement

NO_ATTRIBUTES_MESSAGE = (
    "Nothing else is known of these. Add a table with a column of their ids or files,<br>"
    "and a column for each thing that you know: the driver, the vehicle, the weather."
)


def list_plottable_attributes(result: Result) -> list[str]:
    """What is known, the label first. Anything with very many values is an id."""
    names = [
        name
        for name, values in result.attributes.items()
        if 0 < len(set(values) - {""}) <= MAX_ATTRIBUTE_VALUES
    ]
    return sorted(names, key=lambda name: name != "label")


def create_layout(_: Settings) -> list[Any]:
    controls = [
        html.Div(create_dropdown("known-by", {}, None), className="field inline"),
        *create_attachment_buttons("attributes", "Add a table…"),
    ]
    return [create_chart("confusion", "Clusters against", "", *controls)]


@register_tab_callback(
    "confusion",
    Output("confusion-chart", "figure"),
    Output("confusion-caption", "children"),
    Output("known-by", "options"),
    Output("known-by", "value"),
    Output("attributes-remove", "hidden"),
    Input("known-by", "value"),
)
def draw_confusion(keys: ViewKeys, attribute: str | None) -> tuple[Any, ...]:
    result = load_view_state(keys, Result).result
    names = list_plottable_attributes(result)
    if not names:
        return (
            create_message_figure(NO_ATTRIBUTES_MESSAGE),
            "",
            [],
            None,
            "attributes" not in result.run.attachments,
        )
    attribute = attribute if attribute and attribute in names else names[0]
    agreement = compute_agreement(result.attributes[attribute], result.labels)
    assert agreement
    scores = (
        f"ARI {agreement.ari:.3f}, NMI {agreement.nmi:.3f}, homogeneity {agreement.homogeneity:.3f}"
    )
    caption = f"{scores}; 1 is full agreement. Click a cell to select"
    return (
        plot_confusion(result, attribute, agreement),
        caption,
        names,
        attribute,
        "attributes" not in result.run.attachments,
    )


register_chart_clicks("confusion")
