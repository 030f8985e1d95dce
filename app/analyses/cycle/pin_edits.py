"""The edits that make a cycle use some micro-trips, or not."""

from functools import partial

import numpy as np

from app.ui.analysis_view import EditCommand, EditFactory
from app.ui.editing import get_item_keys
from app.ui.view_state import ViewState
from clustering.analyses.cycle.result import CycleResult
from clustering.core.edits import Edit
from clustering.core.formatting import format_count


def _constrain_items(
    action: str, constraint: int, state: ViewState[CycleResult], command: EditCommand
) -> Edit:
    result, items = state.result, np.array(command.get("items", state.selection), int)
    description = f"{action} {format_count(len(items), result.item_noun)}"
    return {
        "says": description,
        "do": "wish",
        "wish": constraint,
        "tracks": get_item_keys(result, items),
    }


PIN_EDIT_FACTORIES: dict[str, EditFactory[CycleResult]] = {
    "pin": partial(_constrain_items, "Pinned", 1),
    "ban": partial(_constrain_items, "Banned", -1),
    "release": partial(_constrain_items, "Released", 0),
}
