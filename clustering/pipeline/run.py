"""One call of an analysis: what it was given, and the steps that every analysis starts with."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, TypedDict

from clustering.cache import Cache
from clustering.core.edits import Edit
from clustering.core.progress import Progress, ignore_progress
from clustering.core.series import Series
from clustering.core.tracks import Tracks
from clustering.distances.backends.runner import Runner
from clustering.distances.registry import DEFAULT_TOLERANCE_FRACTION, DISTANCES
from clustering.export.output_table import OutputTable
from clustering.io.reader import read_tracks
from clustering.io.sources import find_sources
from clustering.pipeline.analysis_spec import AnalysisSpec
from clustering.settings.analysis import AnalysisSettings
from clustering.settings.reading import ReadOptions
from clustering.settings.schema import Stage


class SpaceArguments(TypedDict):
    series: Series
    distance: str
    band: int | None
    tolerance: float | None
    cache: Cache
    progress: Progress
    sample_limit: int | None
    seed: int
    runner: Runner
    item_noun: str


@dataclass(frozen=True, kw_only=True)
class Run[S: AnalysisSettings]:
    """The arguments of an analysis whose settings have the schema `S`.

    Attributes:
        attachments: Name -> a path or, where the analysis accepts that, a loaded object.
        classifier_directory: Keeps the classifiers that are trained on the result.
    """

    analysis: AnalysisSpec
    inputs: Sequence[Path]
    settings: S
    cache: Cache
    outputs: OutputTable[Any]
    progress: Progress = ignore_progress
    runner: Runner = field(default_factory=Runner)
    edits: Sequence[Edit] = ()
    attachments: Mapping[str, object] = field(default_factory=dict)
    classifier_directory: Path | None = None

    @property
    def attachment_paths(self) -> dict[str, Path]:
        return {name: path for name, path in self.attachments.items() if isinstance(path, Path)}

    @cached_property
    def read_options(self) -> ReadOptions:
        return ReadOptions.from_settings(self.settings, self.analysis.input_kind)

    @cached_property
    def reading_key(self) -> list[object]:
        """Changes when a file does, or the way in which it is read."""
        paths = sorted({source.path for source in find_sources(self.inputs)[0]})
        stamps = [[str(path), (stat := path.stat()).st_size, stat.st_mtime_ns] for path in paths]
        return [stamps, self.analysis.get_settings_key(self.settings, Stage.READING)]

    @property
    def items_key(self) -> list[object]:
        """Changes when the files do, or any setting that decides the items."""
        return [self.reading_key, self.analysis.get_settings_key(self.settings, Stage.ITEMS)]

    def read(self) -> Tracks:
        """Return the tracks or logs as the files have them, after the reader's repairs."""
        return self.cache.get(
            Tracks,
            self.reading_key,
            lambda: read_tracks(self.inputs, self.read_options, self.progress),
        )

    def get_space_arguments(self, series: Series, distance: str) -> SpaceArguments:
        """Return what a `DistanceSpace` over `series` takes from this run."""
        settings, parameters = self.settings, DISTANCES[distance].parameters
        tolerance = settings.tolerance if "tolerance" in parameters else None
        if "tolerance" in parameters and tolerance is None:
            tolerance = float(f"{DEFAULT_TOLERANCE_FRACTION * series.extent:.3g}")
        return {
            "series": series,
            "distance": distance,
            "band": settings.band if "band" in parameters else None,
            "tolerance": tolerance,
            "cache": self.cache,
            "progress": self.progress,
            "sample_limit": settings.sample,
            "seed": settings.seed,
            "runner": self.runner,
            "item_noun": self.analysis.item_noun,
        }
