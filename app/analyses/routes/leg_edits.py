"""The edits of a junction's legs. Each records all the legs as they then are."""

from dataclasses import replace

import numpy as np

from app.ui.analysis_view import EditCommand, EditFactory
from app.ui.editing import parse_name
from app.ui.view_state import ViewState
from clustering.analyses.routes.geometry.polylines import normalise_vectors
from clustering.analyses.routes.junction.legs import Leg, create_gates, serialise_legs
from clustering.analyses.routes.result import RouteResult
from clustering.core.edits import Edit
from clustering.errors import InputError
from clustering.methods.assignment import bisect_points

# A new leg points the way that this many of the nearest track ends do.
DIRECTION_END_COUNT = 10


def _list_editable_legs(result: RouteResult) -> list[Leg]:
    """A name from the compass is dropped, so that it still follows north."""
    user_names = {leg.name for leg in result.user_legs or ()}
    return [
        leg if leg.name in user_names else replace(leg, name="") for leg in result.movements.legs
    ]


def _create_edit(description: str, legs: list[Leg]) -> Edit:
    return {"says": description, "do": "legs", "legs": serialise_legs(legs)}


def _add_leg(state: ViewState[RouteResult], command: EditCommand) -> Edit:
    position, ends = complex(*command["place"]), state.result.space.traffic_model.ends
    nearest = np.argsort(np.abs(ends.positions.ravel() - position))[:DIRECTION_END_COUNT]
    outward = normalise_vectors(ends.outward.ravel()[nearest].sum(keepdims=True))
    leg = Leg("", create_gates(np.array([position]), outward), is_drawn=True)
    return _create_edit("Added a leg", [*_list_editable_legs(state.result), leg])


def _rename_leg(state: ViewState[RouteResult], command: EditCommand) -> Edit:
    legs, index = _list_editable_legs(state.result), command["leg"]
    names, new_name = [leg.name for leg in state.result.movements.legs], parse_name(command["name"])
    if new_name in {"unknown", *names} - {names[index]}:
        raise InputError(f"The name “{new_name}” is taken.")
    legs[index] = replace(legs[index], name=new_name)
    return _create_edit(f"Renamed leg {names[index]} to {new_name}", legs)


def _toggle_leg(state: ViewState[RouteResult], command: EditCommand) -> Edit:
    legs, index = _list_editable_legs(state.result), command["leg"]
    legs[index] = replace(legs[index], is_ignored=not legs[index].is_ignored)
    action = "Ignored" if legs[index].is_ignored else "Restored"
    return _create_edit(f"{action} leg {state.result.movements.legs[index].name}", legs)


def _merge_legs(state: ViewState[RouteResult], command: EditCommand) -> Edit:
    legs, source, target = _list_editable_legs(state.result), command["leg"], command["into"]
    legs[target] = replace(legs[target], gates=legs[target].gates + legs[source].gates)
    del legs[source]
    names = [leg.name for leg in state.result.movements.legs]
    return _create_edit(f"Merged leg {names[source]} into {names[target]}", legs)


def _split_leg(state: ViewState[RouteResult], command: EditCommand) -> Edit:
    legs, index = _list_editable_legs(state.result), command["leg"]
    leg, name = legs[index], state.result.movements.legs[index].name
    side = bisect_points((leg.gate_positions * np.conj(leg.outward)).imag[:, None] + 0j)[1]
    if side.all() or not side.any():
        raise InputError(f"Leg {name} is a single gate. Add a leg instead.")
    gates = np.array(leg.gates)
    legs[index] = replace(leg, gates=gates[side].tolist())
    return _create_edit(
        f"Split leg {name}", [*legs, replace(leg, name="", gates=gates[~side].tolist())]
    )


LEG_EDIT_FACTORIES: dict[str, EditFactory[RouteResult]] = {
    "leg-add": _add_leg,
    "leg-rename": _rename_leg,
    "leg-ignore": _toggle_leg,
    "leg-merge": _merge_legs,
    "leg-split": _split_leg,
}
