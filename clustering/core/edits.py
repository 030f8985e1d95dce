"""The user's corrections, replayed over whatever the method finds.

They name tracks, never cluster numbers, so they hold through any change of settings. Each is a
dictionary with `says`, its description, and `do`:

    group    `tracks` become a cluster of their own; with `others`, so do those
    move     `tracks` join the cluster of the track `to`
    name     the cluster of the track `of` is called `name`, in place of `was`
    dismiss  `tracks` are not anomalous
    wish     the cycle must use `tracks` (1), must not (-1), or may (0)
    legs     `legs` replace the junction's legs

What an edit did to the names is recorded in it, because other settings could suggest another
outcome. A name is identified by the index of its edit. Release 0.1.0 wrote none of these keys, and
`clustering.core.cluster_names` then infers them:

    members  in `name`: the tracks that were named, the most central first
    replaces in `name`: the names that it replaced
    names    in `group` and `move`: the new `members` of each `edit` whose name it affected
"""

import json
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import filterfalse
from pathlib import Path
from typing import Any

import numpy as np

from clustering.core.cluster_names import ClusterName
from clustering.core.filesystem import read_bytes
from clustering.errors import InputError

Edit = Mapping[str, Any]
FORMAT = 1
NAME_SEPARATOR = " + "
# What each kind of edit holds, beside `says`.
_FIELDS: dict[str, dict[str, type]] = {
    "group": {"tracks": list},
    "move": {"tracks": list, "to": list},
    "name": {"of": list, "name": str, "was": str},
    "dismiss": {"tracks": list},
    "wish": {"tracks": list, "wish": int},
    "legs": {"legs": list},
}


def serialise_edits(edits: Sequence[Edit]) -> bytes:
    return json.dumps({"tracklens_edits": FORMAT, "edits": list(edits)}).encode()


def load_edits(path: str | Path) -> list[Edit]:
    try:
        saved = json.loads(read_bytes(Path(path)))
        if saved["tracklens_edits"] <= FORMAT:
            return [_validate_edit(edit) for edit in saved["edits"]]
    except OSError as error:
        raise InputError(f"{path}: it cannot be opened ({error.strerror}).") from None
    except ValueError, TypeError, KeyError, RecursionError:
        raise InputError(f"{path}: these are not edits that Tracklens saved.") from None
    raise InputError(f"{path}: a newer Tracklens saved these edits. Upgrade to open them.")


def _validate_edit(edit: Edit) -> Edit:
    fields = {"says": str} | _FIELDS[edit["do"]]
    keys = [
        *(key for name in ("tracks", "others", "members") for key in edit.get(name, [])),
        *(key for entry in edit.get("names", []) for key in entry["members"]),
        *(edit[name] for name in ("to", "of") if name in edit),
    ]
    indices = [*edit.get("replaces", []), *(entry["edit"] for entry in edit.get("names", []))]
    if (
        not all(isinstance(edit[name], field_type) for name, field_type in fields.items())
        or any([*map(type, key)] != [str, str] for key in keys)
        or not all(isinstance(index, int) for index in indices)
    ):
        raise TypeError
    return edit


@dataclass(frozen=True)
class EditState:
    """`move_targets[i]` is the item that i was moved to, or -1."""

    labels: np.ndarray
    cluster_names: list[ClusterName]
    dismissed: np.ndarray
    move_targets: np.ndarray

    @cached_property
    def names(self) -> dict[int, str]:
        """Label -> name. Where a slider has merged named clusters, all their names show."""
        texts = defaultdict[int, list[str]](list)
        for name in self.cluster_names:
            if (label := name.find_label(self.labels)) >= 0:
                texts[label].append(name.text)
        return {
            label: NAME_SEPARATOR.join(dict.fromkeys(cluster_texts))
            for label, cluster_texts in texts.items()
        }

    @property
    def hidden_names(self) -> list[str]:
        """The user's names that no cluster shows."""
        names = (name for name in self.cluster_names if name.edit_index is not None)
        return [name.text for name in names if name.find_label(self.labels) < 0]


def replay_edits(
    edits: Sequence[Edit],
    labels: np.ndarray,
    names: Mapping[int, str],
    item_indices: Mapping[tuple[str, str], int],
) -> EditState:
    """Apply `edits` to the method's `labels`, of which a saved site or model `names` some.

    `item_indices` maps (source, id) to an item's index. Tracks that are absent now are ignored.
    """
    item_count = len(labels)
    cluster_names = [
        ClusterName(text, np.flatnonzero(labels == label)) for label, text in names.items()
    ]
    state = EditState(
        labels.copy(), cluster_names, np.zeros(item_count, bool), np.full(item_count, -1)
    )
    for edit_index, edit in enumerate(edits):
        match edit["do"]:
            case "group" | "move":
                _apply_regrouping(state, edit, item_indices)
            case "name":
                _apply_name(state, edit, edit_index, item_indices)
            case "dismiss":
                state.dismissed[_find_items(edit["tracks"], item_indices)] = True
    return state


def infer_name_members(
    state: EditState, edit: Edit, item_indices: Mapping[tuple[str, str], int]
) -> dict[ClusterName, np.ndarray]:
    """Return the new members of each name that a `group` or `move` edit affects in `state`."""
    labels, tracks = state.labels, _find_items(edit["tracks"], item_indices)
    if edit["do"] == "move":
        target_labels = labels[_find_items([edit["to"]], item_indices)]
        moved = tracks[~np.isin(labels[tracks], target_labels[target_labels >= 0])]
        outcomes = {name: name.drop_members(labels, moved) for name in state.cluster_names}
    else:
        parts = [tracks, _find_items(edit.get("others", []), item_indices)]
        # An edit of release 0.1.0 tells a selection from whole clusters only in its description.
        is_selection = "names" in edit or edit.get("says", "").startswith("Made a ")
        outcomes = {
            name: name.follow_regrouping(labels, parts, has_whole_clusters=not is_selection)
            for name in state.cluster_names
        }
    return {
        name: members
        for name, members in outcomes.items()
        if not np.array_equal(members, name.members)
    }


def _find_items(
    keys: Iterable[Sequence[str]], item_indices: Mapping[tuple[str, str], int]
) -> np.ndarray:
    indices = (item_indices.get((source, track_id)) for source, track_id in keys)
    return np.array([index for index in indices if index is not None], int)


def _apply_regrouping(
    state: EditState, edit: Edit, item_indices: Mapping[tuple[str, str], int]
) -> None:
    inferred = infer_name_members(state, edit, item_indices)
    recorded = {entry["edit"]: entry["members"] for entry in edit.get("names", [])}
    for name in list(state.cluster_names):
        if name.edit_index in recorded:
            name.members = _find_items(recorded[name.edit_index], item_indices)
            is_removed = not recorded[name.edit_index]
        elif name in inferred and (name.edit_index is None or "names" not in edit):
            name.members = inferred[name]
            is_removed = len(name.members) == 0
        else:
            continue
        if is_removed:
            state.cluster_names.remove(name)

    labels, tracks = state.labels, _find_items(edit["tracks"], item_indices)
    if edit["do"] == "group":
        for part in (tracks, _find_items(edit.get("others", []), item_indices)):
            labels[part] = labels.max() + 1
        return
    target = _find_items([edit["to"]], item_indices)
    if len(target) and labels[target[0]] >= 0:
        labels[tracks], state.move_targets[tracks] = labels[target[0]], target[0]
    else:
        labels[np.r_[tracks, target]] = labels.max() + 1


def _apply_name(
    state: EditState, edit: Edit, edit_index: int, item_indices: Mapping[tuple[str, str], int]
) -> None:
    labels = state.labels
    members = _find_items(edit.get("members", [edit["of"]]), item_indices)
    new_name = ClusterName(edit["name"], members, edit_index)
    label = new_name.find_label(labels)
    if "members" not in edit and label >= 0:
        new_name.members = np.r_[members, np.setdiff1d(np.flatnonzero(labels == label), members)]

    def is_replaced(name: ClusterName) -> bool:
        if "replaces" in edit and name.edit_index is not None:
            return name.edit_index in edit["replaces"]
        was_shown = f"{NAME_SEPARATOR}{name.text}{NAME_SEPARATOR}" in (
            f"{NAME_SEPARATOR}{edit['was']}{NAME_SEPARATOR}"
        )
        return was_shown and name.find_label(labels) == label

    state.cluster_names[:] = [*filterfalse(is_replaced, state.cluster_names), new_name]
