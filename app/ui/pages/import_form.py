"""What the import page asks about a file: each control, and its options and value."""

from app.jobs.reading import ReadOutcome
from clustering.analyses.registry import ANALYSES
from clustering.analyses.settings import Settings
from clustering.core.tracks import Tracks, looks_like_pixels
from clustering.io.delimited import ENCODINGS
from clustering.io.layout import DRIVE, GLOBE, PLANE
from clustering.settings.reading import (
    LOG_LAYOUTS,
    ROLES,
    SPEED_UNITS,
    UNITS,
    ReadingSettings,
)
from clustering.settings.schema import get_choice_label, get_setting_specs

NO_VALUE = "(none)"
POSITION_ROLES = {"x and y": PLANE, "latitude and longitude": GLOBE}
Y_DIRECTIONS = {"up": "upward, as on a map", "down": "downward, as in a video"}
_SPECS = get_setting_specs(ReadingSettings)


def _describe_setting(name: str) -> tuple[str, str]:
    return _SPECS[name].label, _SPECS[name].hint


def _get_labels(name: str) -> dict[str, str]:
    return {value: get_choice_label(choice) for value, choice in _SPECS[name].choices.items()}


# Control -> its label and its explanation.
CONTROLS = {
    "id": (ROLES["id"], "Rows that share it belong together."),
    "time": (ROLES["time"], "With none, the file's order counts."),
    "log_is": _describe_setting("log_is"),
    "measure": ("Positions", "How the file gives a place."),
    "lat": (ROLES["lat"], "Degrees north."),
    "lon": (ROLES["lon"], "Degrees east."),
    "speed": (ROLES["speed"], "The vehicle's own."),
    "speed_unit": _describe_setting("speed_unit"),
    "accel": (ROLES["accel"], "Optional. It can tell the speed's unit."),
    "gap": (ROLES["gap"], "Optional: to the vehicle ahead."),
    "speed_diff": (ROLES["speed_diff"], "Optional: leader less follower."),
    "x": (ROLES["x"], "Position across the scene."),
    "y": (ROLES["y"], "Position up the scene."),
    "unit": _describe_setting("unit"),
    "y_down": ("Which way does y grow?", "It decides left and right turns."),
    "class": (ROLES["class"], "Optional: car, truck, pedestrian, …"),
    "label": (ROLES["label"], "Optional. Only scores the result."),
    "encoding": _describe_setting("encoding"),
    "decimal": _describe_setting("decimal"),
    "date_order": _describe_setting("date_order"),
}


def build_form(
    reading: ReadOutcome, settings: Settings, tracks: Tracks | None
) -> dict[str, tuple[dict[str, str], str | None]]:
    """The controls that apply, each with its options and its value."""
    form: dict[str, tuple[dict[str, str], str | None]] = {}
    preview = reading.preview
    analysis = ANALYSES[settings.analysis]
    input_kind = analysis.input_kind
    if preview:
        columns = {name: name for name in [NO_VALUE, *preview["columns"]]}
        position_kind = _choose_position_kind(preview["roles"], settings)
        value_roles = {"positions": ("class", *POSITION_ROLES[position_kind]), "speed": DRIVE}.get(
            input_kind, ()
        )
        roles = [
            role
            for role in ("id", "time", "label", *value_roles)
            if role not in analysis.ignored_roles
        ]
        form = {role: (columns, preview["roles"].get(role, NO_VALUE)) for role in roles}
        if input_kind == "positions":
            form["measure"] = (dict(zip(POSITION_ROLES, POSITION_ROLES)), position_kind)
        if input_kind == "channels":
            form["log_is"] = (
                LOG_LAYOUTS,
                settings.log_is or (tracks.log_layout if tracks else "file"),
            )
        if "x" in form:
            unit = tracks and ("deg" if tracks.origin else tracks.unit)
            form["unit"] = ({NO_VALUE: "not known"} | UNITS, unit or settings.unit or NO_VALUE)
    if tracks and input_kind == "speed":
        form["speed_unit"] = (SPEED_UNITS, tracks.unit)
    elif tracks and input_kind == "positions" and not tracks.origin:
        needs_answer = settings.y_down is None and looks_like_pixels(tracks)
        form["y_down"] = (
            Y_DIRECTIONS,
            None if needs_answer else "down" if settings.y_down else "up",
        )
    encoding = preview["encoding"] if preview else settings.encoding
    if encoding or reading.setting == "encoding":
        names = [*ENCODINGS, "big5", *filter(None, [encoding])]
        form["encoding"] = ({name: name.upper().replace("_", "-") for name in names}, encoding)
    values = settings.to_dict()
    for name in ("decimal", "date_order", "speed_unit"):
        if reading.setting == name or values[name]:
            form[name] = (_get_labels(name), values[name])
    return form


def _choose_position_kind(roles: dict[str, str], settings: Settings) -> str:
    """The kind of position that was found or, failing that, the one that the user left open."""
    possible = [
        name
        for name, required_roles in POSITION_ROLES.items()
        if settings.columns.get(required_roles[0]) != ""
    ]
    detected = [name for name in possible if POSITION_ROLES[name][0] in roles]
    return (detected or possible or [*POSITION_ROLES])[0]
