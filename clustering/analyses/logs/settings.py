"""The settings of Logs."""

from dataclasses import dataclass

from clustering.errors import InputError
from clustering.features.registry import DEFAULT_FAMILIES, FEATURE_FAMILIES
from clustering.settings.analysis import AnalysisSettings
from clustering.settings.schema import Choice, Stage, declare_setting, remove_duplicates

SCALINGS = {
    "dataset": "Over all logs",
    "minmax": "Each log from 0 to 1",
    "zscore": "Each log's z-score",
}
COMPARISONS = {
    "shape": Choice(
        "The same shape", "The same course of events, early or late.", ("distance", "points")
    ),
    "style": Choice(
        "The same driving style",
        "The same habits, in whatever order.",
        ("features", "allow_for_road"),
    ),
    "dynamics": Choice(
        "The same dynamics", "One moment leads to the next alike (a reservoir).", ("points",)
    ),
}


@dataclass(frozen=True, kw_only=True)
class LogSettings(AnalysisSettings):
    channels: tuple[str, ...] | None = declare_setting(
        None,
        Stage.ITEMS,
        "Default: the driving signals.",
        parse=remove_duplicates,
        label="Channels",
    )
    # With no clock, it counts rows.
    window: float | None = declare_setting(
        None,
        Stage.ITEMS,
        "Cut logs into this many seconds; 0 keeps them whole.",
        label="Windows",
        hint="Cut logs into this many seconds; 0 for whole.",
    )
    scaling: str = declare_setting(
        "dataset",
        Stage.REPRESENTATION,
        "",
        choices=SCALINGS,
        label="Scale each channel",
        hint="Each log alone erases how hard one brakes.",
    )
    compare: str | None = declare_setting(
        None,
        Stage.REPRESENTATION,
        "Default: shape for short logs, else style.",
        choices=COMPARISONS,
        label="Group by",
    )
    features: tuple[str, ...] = declare_setting(
        DEFAULT_FAMILIES,
        Stage.REPRESENTATION,
        "For style.",
        choices=FEATURE_FAMILIES,
        choice_noun="feature family",
        parse=remove_duplicates,
        label="Features",
    )
    allow_for_road: bool | None = declare_setting(
        None,
        Stage.REPRESENTATION,
        "For style: compare at the same speed. Default: for long drives.",
        label="Allow for the road",
        hint="Compares drivers at the same speed. Automatic for drives, not for short windows.",
    )
    points: int | None = declare_setting(
        None,
        Stage.REPRESENTATION,
        "Downsample the longest log to this many.",
        minimum=2,
        label="Downsample to",
        hint="Points in the longest log.",
        placeholder="all",
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        for name, values in (("channels", self.channels), ("features", self.features)):
            if values == ():
                raise InputError(f"Choose at least one of the {name}.")
