"""analysis.json: the record of a stored analysis."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from clustering.analyses.settings import Settings

FORMAT = 1


@dataclass(frozen=True)
class Analysis:
    """`digest` is a hash of the uploaded files, and `created` a Unix timestamp."""

    id: str
    name: str
    created: float
    digest: str
    settings: Settings = field(default_factory=Settings)
    started: bool = False
    # Each cluster's index in the palette.
    colours: list[int] = field(default_factory=list)
    # A few words for the list of analyses.
    outcome: str = ""
    # Settings whose result a job is still computing.
    pending: Settings | None = None
    # The picture's placement: x and y of its top left corner, units per pixel, and degrees.
    picture: list[float] | None = None
    # The settings of the results in the Compare tab.
    pins: list[Settings] = field(default_factory=list)
    # The original names of a command's inputs, and of each attachment.
    inputs: list[str] = field(default_factory=list)
    added: dict[str, str] = field(default_factory=dict)


def serialise_analysis(analysis: Analysis) -> dict[str, Any]:
    return {
        "format": FORMAT,
        "id": analysis.id,
        "name": analysis.name,
        "created": analysis.created,
        "digest": analysis.digest,
        "settings": analysis.settings.to_dict(),
        "started": analysis.started,
        "colours": analysis.colours,
        "outcome": analysis.outcome,
        "pending": analysis.pending and analysis.pending.to_dict(),
        "picture": analysis.picture,
        "pins": [settings.to_dict() for settings in analysis.pins],
        "inputs": analysis.inputs,
        "added": analysis.added,
    }


def deserialise_analysis(fields: Mapping[str, Any]) -> Analysis:
    """Raises `KeyError`, `TypeError` or `ValueError` for a corrupt record."""
    return Analysis(
        id=fields["id"],
        name=fields["name"],
        created=fields["created"],
        digest=fields["digest"],
        settings=Settings(**fields["settings"]),
        started=fields["started"],
        colours=fields["colours"],
        outcome=fields["outcome"],
        pending=Settings(**fields["pending"]) if fields["pending"] else None,
        picture=fields["picture"],
        pins=[Settings(**pin) for pin in fields["pins"]],
        inputs=fields["inputs"],
        added=fields["added"],
    )
