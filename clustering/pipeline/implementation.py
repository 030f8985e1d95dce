"""The code of an analysis, which is loaded only when it is to run."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from clustering.core.tracks import Tracks
from clustering.export.output_table import OutputTable
from clustering.pipeline.result import Result
from clustering.pipeline.run import Run
from clustering.settings.analysis import AnalysisSettings
from clustering.space.distance_space import DistanceSpace


@dataclass(frozen=True)
class DurationEstimate:
    """How long the distances would take, with `changes` to the settings."""

    label: str
    changes: dict[str, int]
    seconds: float


@dataclass(frozen=True)
class AttachmentHandler[S: AnalysisSettings]:
    """Both functions raise `InputError` for a file that cannot be used.

    Attributes:
        normalise: Returns the file's content in the one form in which it is stored.
        check_fit: Checks the file against a run's items.
    """

    normalise: Callable[[Path], bytes]
    check_fit: Callable[[Run[S], Path], object] = field(default=lambda run, path: None)


@dataclass(frozen=True, kw_only=True)
class AnalysisImplementation[S: AnalysisSettings, R: Result]:
    """The functions of one analysis.

    Attributes:
        get_items: Returns what is clustered: tracks, logs, or segments of them.
        estimate_durations: For a long job, the time as it is and with quicker settings.
        precompute: Fills the cache with what its own tabs will ask for.
    """

    get_items: Callable[[Run[S]], Tracks]
    analyse: Callable[[Run[S]], R]
    outputs: OutputTable[R]
    attachments: Mapping[str, AttachmentHandler[S]] = field(default_factory=dict)
    estimate_durations: Callable[[Run[S]], list[DurationEstimate]] = field(default=lambda run: [])
    precompute: Callable[[DistanceSpace], object] = field(default=lambda space: None)
