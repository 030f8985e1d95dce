"""The Classifier tab: training, its loss and agreement, attention, and a saved model."""

from typing import Any

import numpy as np
from dash import Input, Output, html

from app.analyses.phases.figures import patterns
from app.analyses.phases.notes import describe_classifier
from app.ui import job_progress
from app.ui.analysis_view import Tab
from app.ui.components import (
    create_attachment_buttons,
    create_button,
    create_chart,
    register_client_callback,
    register_tab_callback,
)
from app.ui.figures.style import create_message_figure
from app.ui.view_state import ViewKeys, load_view_state
from clustering.analyses.phases.result import PhaseResult
from clustering.analyses.settings import Settings
from clustering.core.extras import require_extra
from clustering.errors import InputError

TRAINING_HINT = (
    "A classifier learns these patterns, so that it can label other files with them. Training "
    "takes about half a minute, and holds only for the settings that it was started with."
)


def create_layout(_: Settings) -> list[Any]:
    actions = [
        create_button("Train", "train", id="train", className="button small primary"),
        *create_attachment_buttons("model", "Use a saved model…", "Stop using it"),
    ]
    column = [
        html.P(id="classifier-note"),
        html.Div(actions, className="row"),
        job_progress.create_job_panel("train"),
    ]
    return [
        html.Div(column, className="site-column"),
        create_chart("loss", "Loss"),
        create_chart("attention", "Attention"),
    ]


@register_tab_callback(
    "classifier",
    Output("classifier-note", "children"),
    Output("train", "hidden"),
    Output("model-remove", "hidden"),
    Output("loss-chart", "figure"),
    Output("attention-chart", "figure"),
    Output("attention-caption", "children"),
    Input("train-wake", "data"),
)
def draw_classifier(keys: ViewKeys, _: Any) -> tuple[Any, ...]:
    state = load_view_state(keys, PhaseResult)
    result = state.result
    model, classifier, note, can_train = (
        result.model,
        result.classifier,
        describe_classifier(result),
        False,
    )
    if model is None:
        try:
            require_extra("deep", "Training")
            note, can_train = TRAINING_HINT, True
        except InputError as error:
            note = str(error)
    loss = patterns.plot_losses(classifier.losses) if classifier else create_message_figure("")
    attention, caption = create_message_figure(""), ""
    if model:
        item = [*state.selection, *result.medoids, 0][0]
        (pattern,), (weights,) = model.predict(result.tracks, np.array([item]))
        attention = patterns.plot_attention(result, item, weights)
        caption = f"{result.tracks.names[item]}, read as: {model.names[pattern]}"
    return note, not can_train, result.saved_model is None, loss, attention, caption


register_client_callback("explorer.trained", Input("train-wake", "data"))


TABS = [Tab("classifier", "Classifier", create_layout, order=48, follows_selection=True)]
