"""Turns what the user asks for in the page into an edit that will outlast the present settings."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from app.ui.analysis_view import EditCommand, EditFactory
from app.ui.view_state import ViewState
from clustering.core.cluster_names import ClusterName
from clustering.core.edits import Edit, infer_name_members
from clustering.core.formatting import format_count
from clustering.errors import InputError
from clustering.pipeline.result import Result

MAX_NAME_LENGTH = 60


def create_edit(
    state: ViewState[Result], command: EditCommand, factories: Mapping[str, EditFactory[Any]]
) -> Edit:
    """Return the edit for `command`. `factories` are the analysis's own commands."""
    if not (create := {**_SHARED_FACTORIES, **factories}.get(command["do"])):
        raise InputError(f"There is no such edit as {command['do']!r}.")
    return create(state, command)


def _rename_cluster(state: ViewState[Result], command: EditCommand) -> Edit:
    return _make_name_edit(state.result, command["cluster"], parse_name(command["name"]))


def _merge_clusters(state: ViewState[Result], _: EditCommand) -> Edit:
    result = state.result
    clusters = np.setdiff1d(result.labels[state.selection], [-1])
    description = "Merged " + " and ".join(result.names[cluster] for cluster in clusters)
    keys = get_item_keys(result, np.isin(result.labels, clusters))
    return _record_names(result, {"says": description, "do": "group", "tracks": keys})


def _split_cluster(state: ViewState[Result], command: EditCommand) -> Edit:
    result, name = state.result, state.result.names[command["cluster"]]
    members = np.flatnonzero(result.labels == command["cluster"])
    side = result.bisect(members)
    if side.all() or not side.any():
        raise InputError(f"The {result.item_noun}s of {name} do not differ.")
    halves = {
        "tracks": get_item_keys(result, members[side]),
        "others": get_item_keys(result, members[~side]),
    }
    return _record_names(result, {"says": f"Split {name}", "do": "group", **halves})


def _create_cluster(state: ViewState[Result], _: EditCommand) -> Edit:
    result, items = state.result, np.array(state.selection, int)
    description = (
        f"Made a {result.analysis.cluster_noun} of {format_count(len(items), result.item_noun)}"
    )
    return _record_names(
        result, {"says": description, "do": "group", "tracks": get_item_keys(result, items)}
    )


def _move_items(state: ViewState[Result], command: EditCommand) -> Edit:
    result, items, cluster = state.result, np.array(state.selection, int), command["cluster"]
    description = f"Moved {format_count(len(items), result.item_noun)} to {result.names[cluster]}"
    (target,) = get_item_keys(result, _rank_members(result, cluster)[:1])
    return _record_names(
        result,
        {"says": description, "do": "move", "tracks": get_item_keys(result, items), "to": target},
    )


def _dismiss_flags(state: ViewState[Result], _: EditCommand) -> Edit:
    items = np.array(state.selection, int)
    flagged = items[state.result.anomalies.flagged[items]]
    description = f"Dismissed {format_count(len(flagged), 'flag')}"
    return {"says": description, "do": "dismiss", "tracks": get_item_keys(state.result, flagged)}


def get_item_keys(result: Result, items: np.ndarray) -> list[list[str]]:
    return [list(result.tracks.get_key(index)) for index in result.tracks.entry_indices[items]]


def _list_shown_names(result: Result, cluster: int) -> list[ClusterName]:
    """Return the names that the user gave, and that `cluster` shows."""
    names = (name for name in result.edited.cluster_names if name.edit_index is not None)
    return [name for name in names if name.find_label(result.labels) == cluster]


def _rank_members(result: Result, cluster: int) -> np.ndarray:
    """Return a cluster's items: those that carry its name, its medoid, and the rest by fit."""
    members = np.flatnonzero(result.labels == cluster)
    ranked = np.concatenate(
        [
            *(name.members for name in _list_shown_names(result, cluster)),
            [result.medoids[cluster]],
            members[np.argsort(-result.silhouettes[members], kind="stable")],
        ]
    )
    return pd.unique(ranked[result.labels[ranked] == cluster])


def _make_name_edit(result: Result, cluster: int, name: str) -> Edit:
    members = get_item_keys(result, _rank_members(result, cluster))
    return {
        "says": f"Renamed {result.names[cluster]} to {name}",
        "do": "name",
        "of": members[0],
        "name": name,
        "was": result.edited.names.get(result.edited.labels[result.medoids[cluster]], ""),
        "members": members,
        "replaces": [shown.edit_index for shown in _list_shown_names(result, cluster)],
    }


def _record_names(result: Result, edit: dict[str, Any]) -> Edit:
    """Add to a `group` or `move` edit what it does to the names, as the user sees them now."""
    inferred = infer_name_members(result.edited, edit | {"names": []}, result.tracks.item_indices)
    entries = [
        {"edit": name.edit_index, "members": get_item_keys(result, members)}
        for name, members in inferred.items()
        if name.edit_index is not None
    ]
    return edit | {"names": entries}


def parse_name(text: str) -> str:
    name = " ".join(text.split())
    if not 0 < len(name) <= MAX_NAME_LENGTH:
        raise InputError(f"A name needs 1 to {MAX_NAME_LENGTH} characters.")
    return name


_SHARED_FACTORIES: dict[str, EditFactory[Result]] = {
    "rename": _rename_cluster,
    "merge": _merge_clusters,
    "split": _split_cluster,
    "new": _create_cluster,
    "move": _move_items,
    "dismiss": _dismiss_flags,
}
