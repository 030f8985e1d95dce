"""The Site tab: legs, orientation, clock, study area, picture and saved routes.

`assets/js/site.js` lists the legs and acts on the buttons.
"""

from typing import Any

from dash import html

from app.ui.analysis_view import Tab
from app.ui.components import create_button
from app.ui.controls import create_control
from clustering.analyses.settings import Settings

CONTROLS = ("y_down", "north", "start_time", "frame_rate")


def create_layout(settings: Settings) -> list[Any]:
    def create_action(label: str, action: str) -> html.Button:
        return create_button(label, action, className="button small")

    def create_row(title: str, hint: str, *buttons: html.Button) -> html.Div:
        heading = html.Div(
            [html.Span(title), html.Div(buttons, className="row")], className="field-title"
        )
        return html.Div([heading, html.P(hint, className="hint")], className="field")

    legs = [
        create_row("Legs", "", create_action("Add a leg", "leg-add")),
        html.Ul(id="legs"),
    ]
    bearings = [create_control(name, settings) for name in CONTROLS]
    extras = [
        create_row(
            "Study area",
            "Only what lies inside it is analysed.",
            create_action("Clear", "area-clear"),
            create_action("Draw", "area-draw"),
        ),
        html.Div(
            create_row(
                "Street map",
                "Its tiles tell their provider where the site is.",
                create_action("Show", "street-map"),
            ),
            id="street-map",
            hidden=True,
        ),
        create_row(
            "Picture",
            "A camera frame or an aerial view, behind the scene.",
            create_action("Remove", "picture-remove"),
            create_action("Place", "picture-place"),
            create_action("Choose", "picture-choose"),
        ),
        create_row(
            "Saved routes",
            "Label this file with another day's site.json.",
            create_action("Stop using", "site-remove"),
            create_action("Choose", "site-choose"),
        ),
    ]
    return [html.Div(column, className="site-column") for column in (legs, bearings, extras)]


TABS = [Tab("site", "Site", create_layout, order=20, settings=CONTROLS)]
