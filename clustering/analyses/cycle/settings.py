"""The settings of Cycle."""

import re
from dataclasses import dataclass
from typing import Any

from clustering.errors import InputError
from clustering.settings.analysis import AnalysisSettings, declare_frame_rate
from clustering.settings.schema import Stage, declare_setting, remove_duplicates

CYCLE_LENGTH_RANGE_S = (120, 7200)
SELECTIONS = {"optimised": "Match the data", "classic": "Lie nearest to each centre"}


def parse_length_s(value: object) -> tuple[int, int]:
    """Return the minimum and maximum of a length such as 1800, "1200-1300" or (1200, 1300)."""
    match = re.fullmatch(
        r"[\s(\[]*(\d{1,9})(?:\s*(?:-|–|to|,\s)\s*(\d{1,9}))?[\s)\]s]*",
        re.sub(r",(?=\d{3})", "", str(value)),
    )
    minimum, maximum = (int(match[1]), int(match[2] or match[1])) if match else (0, 0)
    if not CYCLE_LENGTH_RANGE_S[0] <= minimum <= maximum <= CYCLE_LENGTH_RANGE_S[1]:
        raise InputError(
            "Write the length in seconds, from {} to {}, as 1800 or 1200-1300; not {!r}.".format(
                *CYCLE_LENGTH_RANGE_S, value
            )
        )
    return minimum, maximum


def _normalise_length(value: Any) -> str:
    return "-".join(map(str, dict.fromkeys(parse_length_s(value))))


@dataclass(frozen=True, kw_only=True)
class CycleSettings(AnalysisSettings):
    length: str = declare_setting(
        "1200-1300",
        Stage.DELIVERABLE,
        "Of the cycle, in seconds.",
        parse=_normalise_length,
        metavar="S[-S]",
        label="Length (s)",
        hint="Of the cycle: a range, or one number.",
        placeholder="1200-1300",
    )
    selection: str = declare_setting(
        "optimised", Stage.DELIVERABLE, "", choices=SELECTIONS, label="Choose micro-trips to"
    )
    pin: tuple[str, ...] = declare_setting(
        (),
        Stage.DELIVERABLE,
        "Micro-trips that it must use.",
        parse=remove_duplicates,
        metavar="ID,ID",
    )
    ban: tuple[str, ...] = declare_setting(
        (),
        Stage.DELIVERABLE,
        "Micro-trips that it must not use.",
        parse=remove_duplicates,
        metavar="ID,ID",
    )
    exclude: tuple[str, ...] = declare_setting(
        (), Stage.ITEMS, "Vehicles to leave out.", parse=remove_duplicates, label="Leave out"
    )
    equal_vehicles: bool = declare_setting(
        False,
        Stage.DELIVERABLE,
        "Weigh each vehicle the same.",
        label="Weigh vehicles equally",
        hint="Otherwise each counts by its hours.",
    )

    # The limits of the cleaning rules. Each label continues the name of its rule.
    fill_gap: float = declare_setting(
        5.0, Stage.ITEMS, "Fill gaps of up to this many seconds.", label="up to (s)"
    )
    stop_gap: float = declare_setting(
        180.0, Stage.ITEMS, "A gap at rest of up to this long is a stop.", label="up to (s)"
    )
    rest_speed: float = declare_setting(
        10.0, Stage.ITEMS, "km/h: nearly at rest, beside a gap.", label="below (km/h)"
    )
    top_speed: float = declare_setting(
        200.0, Stage.ITEMS, "km/h: any faster is impossible.", minimum=1, label="above (km/h)"
    )
    noise_speed: float = declare_setting(
        3.5,
        Stage.ITEMS,
        "km/h: what a logger that never reads 0 reads at rest.",
        label="below (km/h)",
    )
    most_accel: float = declare_setting(
        3.97, Stage.ITEMS, "m/s2: any more is repaired.", minimum=1, label="gaining (m/s²)"
    )
    most_braking: float = declare_setting(
        8.0, Stage.ITEMS, "m/s2: any more is repaired.", minimum=1, label="losing (m/s²)"
    )
    parking: float = declare_setting(
        600.0, Stage.ITEMS, "Seconds: a longer stand is removed.", minimum=1, label="beyond (s)"
    )
    creep_speed: float = declare_setting(
        10.0, Stage.ITEMS, "km/h: a slower run is idle.", label="below (km/h)"
    )
    longest_idle: int = declare_setting(
        180, Stage.ITEMS, "Seconds: an idle is cut to this.", minimum=1, label="to (s)"
    )
    smoothing: int = declare_setting(
        0,
        Stage.ITEMS,
        "Seconds of a moving mean.",
        maximum=30,
        label="Smooth over (s)",
        hint="A moving mean; 0 for none.",
    )
    frame_rate: float | None = declare_frame_rate(
        Stage.ITEMS, "Rows a second, with no clock. Default: 1."
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        for name in set(self.pin) & set(self.ban):
            raise InputError(f"{name!r} cannot be both pinned and banned.")

    @property
    def length_s(self) -> tuple[int, int]:
        return parse_length_s(self.length)
