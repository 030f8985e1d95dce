"""Findings as codes with values. Code branches on the code; the text is made only for display."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TypedDict


class Diagnostic(TypedDict):
    """A plain dictionary, so that a cache entry can hold it as JSON."""

    code: str
    values: dict[str, str | int]


def create_diagnostic(code: str, **values: str | int) -> Diagnostic:
    return {"code": code, "values": values}


def format_diagnostic(diagnostic: Diagnostic | None, templates: Mapping[str, str]) -> str:
    """Fill in the template for the diagnostic's code. Return "" for None."""
    return templates[diagnostic["code"]].format_map(diagnostic["values"]) if diagnostic else ""


@dataclass(frozen=True)
class Explanation:
    """A sentence about one item, in parts, since each view shows other parts of it.

    With `starts_with_name`, the text starts with a name from the user's data, whose case must stay.
    """

    category: str = ""
    detail: str = ""
    starts_with_name: bool = False

    def __str__(self) -> str:
        return ": ".join(filter(None, [self.category, self.detail]))

    @property
    def summary(self) -> str:
        return self.category or self.detail

    def format_sentence(self) -> str:
        text = str(self)
        return text and f"{text[0] if self.starts_with_name else text[0].upper()}{text[1:]}."
