"""The settings that every analysis has. Each one's own schema extends them."""

from dataclasses import dataclass
from typing import Any

from clustering.settings.distance import DistanceSettings
from clustering.settings.method import MethodSettings
from clustering.settings.reading import ReadingSettings
from clustering.settings.schema import Stage, declare_setting


@dataclass(frozen=True)
class AnalysisSettings(MethodSettings, DistanceSettings, ReadingSettings):
    analysis: str = "routes"


def declare_frame_rate(stage: Stage, help: str) -> Any:
    """Return the field `frame_rate`, which several analyses use, each at its own `stage`."""
    return declare_setting(
        None,
        stage,
        help,
        minimum=0.001,
        label="Frame rate",
        hint="Frames, or rows, a second.",
        placeholder="–",
    )
