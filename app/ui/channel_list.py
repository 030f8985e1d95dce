"""The list of channels to tick, with each one's coverage."""

from typing import Any

from dash import html

from clustering.timeseries.channels import ChannelAssessment


def create_channel_options(
    channels: ChannelAssessment, ignored_columns: dict[str, str]
) -> list[dict[str, Any]]:
    """Return the options: the default channels first, and those that cannot be chosen last."""

    def create_option(name: str, reason: str, coverage: float | None) -> dict[str, Any]:
        parts = [html.Span(name, title=name), html.Small(reason, title=reason)]
        if coverage is not None:
            title = f"It has values for {coverage:.0%} of the time"
            parts += [
                html.Span(className="bar", style={"--share": coverage}, title=title),
                html.Small(f"{coverage:.0%}"),
            ]
        return {
            "value": name,
            "label": html.Span(parts, className="channel"),
            "disabled": coverage is None,
        }

    is_usable = channels.present.sum(axis=0) > 0
    order = sorted(
        range(len(channels.names)),
        key=lambda index: (not is_usable[index], bool(channels.reasons[index])),
    )
    options = [
        create_option(
            channels.names[index],
            channels.reasons[index],
            float(channels.coverage[index]) if is_usable[index] else None,
        )
        for index in order
    ]
    return options + [create_option(name, reason, None) for name, reason in ignored_columns.items()]
