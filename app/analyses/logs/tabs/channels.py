"""The Channels tab: which channels the logs are compared on."""

from typing import Any

from dash import Output, dcc, html

from app.ui.analysis_view import Tab
from app.ui.channel_list import create_channel_options
from app.ui.components import register_tab_callback
from app.ui.view_state import ViewKeys, load_view_state
from clustering.analyses.logs.result import LogResult
from clustering.analyses.settings import Settings


def create_layout(settings: Settings) -> list[Any]:
    listing = dcc.Checklist(
        [], list(settings.channels or ()), id="channels", className="channel-list"
    )
    return [html.Div(listing, id="channels-field", className="sheet")]


@register_tab_callback("listing", Output("channels", "options"))
def list_channels(keys: ViewKeys) -> list[dict[str, Any]]:
    result = load_view_state(keys, LogResult).result
    return create_channel_options(result.channels, result.tracks.ignored_columns)


TABS = [Tab("listing", "Channels", create_layout, order=30, settings=("channels",))]
