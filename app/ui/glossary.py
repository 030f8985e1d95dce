"""The field's words, each in a sentence, for wherever the page uses one."""

from typing import Any

from dash import html

DEFINITIONS = {
    "flagged": "Unlike the others. The Anomalies tab says why.",
    "left out": "The share in no group. The scores skip them, so leaving many out flatters those.",
    "rejoined": (
        "Tracks that only continue another: the tracker lost the vehicle, and found it again."
    ),
    "silhouette": (
        "From -1 to 1: how much nearer each is to its own group than to the next. "
        "Above 0.5 is clear."
    ),
    "ari": "Adjusted Rand index: 1 where two groupings agree fully, and 0 where only by chance.",
    "calinski-harabasz": "The spread between groups over that within them. Higher is better.",
    "davies-bouldin": "How much each group overlaps its nearest. Lower is better.",
    "most central": "The medoid: the member that is nearest to all the others of its group.",
    "factor": (
        "The peak-hour factor: the hour's vehicles over four times those of its busiest quarter."
    ),
    "85%": "The travel time that 85% stay under.",
    "classic": "The error of a cycle of whole micro-trips, nearest to each group's centre.",
    "halves": "How far two halves of the data differ from each other.",
    "total variation": "From 0 to 1: the share of time spent at other speeds and accelerations.",
    "t-sne": "A map that keeps neighbours together. Gaps between its islands mean little.",
    "mds": "A map that keeps the large distances as well as a plane can.",
    "pca": "A map along the two directions in which the data varies most.",
    "dendrogram": "A tree of which groups are nearest to each other.",
    "matrix": "The distance between every two.",
    "known": "The groups against what you already know, such as a label or a class.",
    "compare": "Results under different settings, side by side.",
    "site": "Legs, north, the clock, a study area and a background picture.",
}


def get_definition(label: str) -> str | None:
    """Return the definition of the term that `label` starts with."""
    opening = f"{label.lower()} "
    return next(
        (text for term, text in DEFINITIONS.items() if opening.startswith(f"{term} ")), None
    )


def add_definition(text: Any) -> Any:
    """Wrap `text` so that it shows its definition on hover, if it has one."""
    definition = isinstance(text, str) and get_definition(text)
    return html.Abbr(text, title=definition) if definition else text
