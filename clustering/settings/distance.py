"""The settings that decide the distance matrix."""

from dataclasses import dataclass

from clustering.settings.schema import InputKind, SettingsSchema, Stage, declare_setting

MIN_SAMPLE_SIZE = 100
# Speed logs are always compared by their features.
_SERIES_INPUTS: tuple[InputKind, ...] = ("positions", "channels")


@dataclass(frozen=True, kw_only=True)
class DistanceSettings(SettingsSchema):
    # Each analysis supplies the choices.
    distance: str = declare_setting(
        "dtw", Stage.DISTANCES, "", input_kinds=_SERIES_INPUTS, label="Distance"
    )
    band: int | None = declare_setting(
        None,
        Stage.DISTANCES,
        "Sakoe-Chiba radius, in points.",
        input_kinds=_SERIES_INPUTS,
        label="Band",
        hint="How many points a match may slip by.",
        placeholder="none",
    )
    tolerance: float | None = declare_setting(
        None,
        Stage.DISTANCES,
        "LCSS: points this close match.",
        input_kinds=_SERIES_INPUTS,
        label="Tolerance",
        hint="Points this close match.",
    )
    sample: int | None = declare_setting(
        None,
        Stage.DISTANCES,
        "The most to compare with each other. Default: by memory.",
        minimum=MIN_SAMPLE_SIZE,
        label="Sample",
        hint="The most to compare with each other.",
    )
