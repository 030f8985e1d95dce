"""The settings that decide how files become tracks or logs."""

from dataclasses import dataclass
from typing import Any, Self

from clustering.errors import InputError
from clustering.settings.schema import (
    InputKind,
    SettingsSchema,
    Stage,
    declare_setting,
    get_setting_specs,
)

ROLES = {
    "id": "Id",
    "time": "Time or frame",
    "x": "x",
    "y": "y",
    "lat": "Latitude",
    "lon": "Longitude",
    "speed": "Speed",
    "accel": "Acceleration",
    "gap": "Gap",
    "speed_diff": "Speed difference",
    "class": "Class",
    "label": "Known label",
}
UNITS = {"m": "metres", "ft": "feet", "px": "pixels", "deg": "degrees"}
SPEED_UNITS = {"kmh": "km/h", "mps": "m/s", "mph": "mph", "fps": "ft/s", "knots": "knots"}
DATE_ORDERS = {"dmy": "day/month/year", "mdy": "month/day/year"}
DECIMALS = {"point": "point (1.5)", "comma": "comma (1,5)"}
LOG_LAYOUTS = {
    "file": "a file, or an id in it",
    "row": "a row",
    "folder": "a folder, joined on time",
}


def _check_encoding(name: Any) -> Any:
    try:
        "".encode(str(name))
    except LookupError, ValueError:
        raise InputError(f"There is no text encoding named {name!r}.") from None
    return name


@dataclass(frozen=True, kw_only=True)
class ReadingSettings(SettingsSchema):
    # Role -> a column's name, its position from 1, or "" for no column.
    columns: dict[str, str | int] = declare_setting(
        {},
        Stage.READING,
        "Repeatable.",
        choices=ROLES,
        choice_noun="column role",
        flags="--column",
        metavar="ROLE=NAME",
    )
    encoding: str | None = declare_setting(
        None,
        Stage.READING,
        "Default: detected.",
        parse=_check_encoding,
        metavar="NAME",
        label="Text encoding",
        hint="Change it if names look garbled.",
    )
    decimal: str | None = declare_setting(
        None,
        Stage.READING,
        "The decimal mark.",
        choices=DECIMALS,
        label="Decimal mark",
        hint="How this file writes one and a half.",
    )
    date_order: str | None = declare_setting(
        None,
        Stage.READING,
        "For dates like 03/04/2026.",
        choices=DATE_ORDERS,
        label="Order of dates",
        hint="How this file writes a date.",
    )
    unit: str | None = declare_setting(
        None,
        Stage.READING,
        "Of x and y.",
        choices=UNITS,
        input_kinds=("positions",),
        label="Unit of x and y",
        hint="Distances are shown in it.",
    )
    speed_unit: str | None = declare_setting(
        None,
        Stage.READING,
        "Of a speed column.",
        choices=SPEED_UNITS,
        label="Unit of speed",
        hint="As the file has it.",
    )
    log_is: str | None = declare_setting(
        None,
        Stage.READING,
        "What holds one log. Default: detected.",
        choices=LOG_LAYOUTS,
        input_kinds=("channels",),
        label="One log is",
        hint="How the files hold them.",
    )


@dataclass(frozen=True)
class ReadOptions(ReadingSettings):
    """All that the reader is told: the user's settings, and what to look for."""

    input_kind: InputKind = "positions"

    @classmethod
    def from_settings(cls, settings: ReadingSettings, input_kind: InputKind) -> Self:
        values = settings.to_dict()
        return cls(
            input_kind, **{name: values[name] for name in get_setting_specs(ReadingSettings)}
        )
