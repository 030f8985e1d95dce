"""The one path to a result, for the page, the command line and Python alike."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, overload

from clustering.analyses.registry import ANALYSES, load_implementation
from clustering.analyses.settings import Settings
from clustering.cache import Cache
from clustering.core.edits import Edit
from clustering.core.progress import Progress, ignore_progress
from clustering.core.tracks import Tracks
from clustering.distances.backends.runner import Runner
from clustering.distances.registry import Device
from clustering.io.reader import read_tracks
from clustering.pipeline.result import Result
from clustering.pipeline.run import Run
from clustering.settings.reading import ReadOptions

if TYPE_CHECKING:
    from clustering.analyses.cycle.result import CycleResult
    from clustering.analyses.phases.result import PhaseResult
    from clustering.analyses.routes.result import RouteResult
    from clustering.analyses.routes.site import Site

type InputPath = str | os.PathLike[str]
type Inputs = InputPath | Iterable[InputPath]


@overload
def analyse(
    inputs: Inputs,
    settings: None = None,
    progress: Progress = ignore_progress,
    cache: Cache | None = None,
    *,
    site: Site | None = None,
    edits: Sequence[Edit] = (),
    attributes: InputPath | None = None,
    reference: None = None,
    model: None = None,
    scheduler: str | None = None,
    device: Device = "auto",
) -> RouteResult: ...


@overload
def analyse(
    inputs: Inputs,
    settings: Settings | None = None,
    progress: Progress = ignore_progress,
    cache: Cache | None = None,
    *,
    site: Site,
    edits: Sequence[Edit] = (),
    attributes: InputPath | None = None,
    reference: None = None,
    model: None = None,
    scheduler: str | None = None,
    device: Device = "auto",
) -> RouteResult: ...


@overload
def analyse(
    inputs: Inputs,
    settings: Settings | None = None,
    progress: Progress = ignore_progress,
    cache: Cache | None = None,
    *,
    site: None = None,
    edits: Sequence[Edit] = (),
    attributes: InputPath | None = None,
    reference: InputPath,
    model: None = None,
    scheduler: str | None = None,
    device: Device = "auto",
) -> CycleResult: ...


@overload
def analyse(
    inputs: Inputs,
    settings: Settings | None = None,
    progress: Progress = ignore_progress,
    cache: Cache | None = None,
    *,
    site: None = None,
    edits: Sequence[Edit] = (),
    attributes: InputPath | None = None,
    reference: None = None,
    model: InputPath,
    scheduler: str | None = None,
    device: Device = "auto",
) -> PhaseResult: ...


@overload
def analyse(
    inputs: Inputs,
    settings: Settings | None = None,
    progress: Progress = ignore_progress,
    cache: Cache | None = None,
    *,
    site: Site | None = None,
    edits: Sequence[Edit] = (),
    attributes: InputPath | None = None,
    reference: InputPath | None = None,
    model: InputPath | None = None,
    scheduler: str | None = None,
    device: Device = "auto",
) -> Result: ...


def analyse(
    inputs: Inputs,
    settings: Settings | None = None,
    progress: Progress = ignore_progress,
    cache: Cache | None = None,
    *,
    site: Site | None = None,
    edits: Sequence[Edit] = (),
    attributes: InputPath | None = None,
    reference: InputPath | None = None,
    model: InputPath | None = None,
    scheduler: str | None = None,
    device: Device = "auto",
) -> Result:
    """Run the analysis that `settings` names, by default Routes.

    Args:
        inputs: Files, directories or zips.
        progress: Called with a stage's name, and the fraction of it that is done.
        cache: Calls that share one share their costly steps, so a change of k or eps is instant.
        site: For Routes: saved routes, which replace the clustering method.
        edits: The user's corrections, from an edits.json.
        attributes: A table to cross-tabulate the clusters with.
        reference: For Cycle: another cycle to compare with.
        model: For Phases: a saved model.json, which replaces the clustering method.
        scheduler: The address of a Dask scheduler, on which to measure the distances.
        device: Where DTW, Frechet and Hausdorff run: "auto", "cpu" or "cuda".

    Raises:
        InputError: For a file or a setting that cannot be used.
    """
    if not isinstance(settings, Settings | None):
        raise TypeError("settings must be a Settings, such as Settings(k=3)")
    paths = {"attributes": attributes, "reference": reference, "model": model}
    attachments: dict[str, object] = {name: Path(path) for name, path in paths.items() if path}
    if site:
        attachments["site"] = site
    run = create_run(
        _list_paths(inputs), settings or Settings(), cache, progress, edits, attachments
    )
    return execute_run(run, scheduler, device)


def read(inputs: Inputs, settings: Settings | None = None) -> Tracks:
    """Return the tracks or logs in some files, directories or zips, with no analysis."""
    settings = settings or Settings()
    options = ReadOptions.from_settings(settings, ANALYSES[settings.analysis].input_kind)
    return read_tracks(_list_paths(inputs), options)


def create_run(
    inputs: Sequence[Path],
    settings: Settings,
    cache: Cache | None = None,
    progress: Progress = ignore_progress,
    edits: Sequence[Edit] = (),
    attachments: Mapping[str, object] | None = None,
    classifier_directory: Path | None = None,
) -> Run[Settings]:
    """Bundle the arguments of the analysis that `settings` names. Nothing is read yet."""
    return Run(
        analysis=ANALYSES[settings.analysis],
        inputs=inputs,
        settings=settings,
        cache=cache or Cache(),
        outputs=load_implementation(settings.analysis).outputs,
        progress=progress,
        edits=edits,
        attachments=attachments or {},
        classifier_directory=classifier_directory,
    )


def get_items(run: Run[Settings]) -> Tracks:
    """Return what `run` clusters: tracks, logs, or segments of them."""
    return load_implementation(run.analysis.name).get_items(run)


def execute_run(run: Run[Settings], scheduler: str | None = None, device: Device = "cpu") -> Result:
    with Runner(scheduler, run.cache.journal_directory, device) as runner:
        runner.connect()
        return load_implementation(run.analysis.name).analyse(replace(run, runner=runner))


def _list_paths(inputs: Inputs) -> list[Path]:
    if not isinstance(inputs, str | os.PathLike | list | tuple | Iterator):
        raise TypeError(f"inputs must be a path or a list of paths, not a {type(inputs).__name__}")
    return [Path(inputs)] if isinstance(inputs, str | os.PathLike) else [*map(Path, inputs)]
