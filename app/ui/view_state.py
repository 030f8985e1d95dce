"""What a browser has on screen. It sends the keys; the data stays on the server."""

from dataclasses import dataclass
from typing import Any, NotRequired, TypedDict

from app.workspace import get_workspace
from clustering.analyses.settings import Settings
from clustering.pipeline.result import Result


class ViewKeys(TypedDict):
    """Identifies a result. `analysis` is an analysis id, and `selection` lists item indices."""

    analysis: str
    settings: dict[str, Any]
    revision: str
    colours: list[int]
    selection: NotRequired[list[int]]


@dataclass(frozen=True)
class ViewState[R: Result]:
    """`colours` gives each cluster's index in the palette."""

    result: R
    colours: list[int]
    selection: list[int]


def load_view_state[R: Result](keys: ViewKeys, result_type: type[R]) -> ViewState[R]:
    """Raises `CacheMissError` where a job has to run first."""
    settings = Settings(**keys["settings"])
    result = get_workspace().get_result(keys["analysis"], settings, keys["revision"])
    if not isinstance(result, result_type):
        raise TypeError(f"expected a {result_type.__name__}, got a {type(result).__name__}")
    return ViewState(result, keys["colours"], keys.get("selection", []))
