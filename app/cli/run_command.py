"""Runs an analysis from a command's options, and prints its outcome.

The options are checked before any numerical library is imported.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from app.analyses.registry import PRESENTATIONS
from app.commands.parsing import find_unused_settings, parse_settings
from clustering.analyses.registry import ATTACHMENTS, load_implementation
from clustering.analyses.settings import Settings
from clustering.core.extras import require_extra
from clustering.core.progress import Progress
from clustering.errors import InputError
from clustering.pipeline.analysis_spec import AnalysisSpec

if TYPE_CHECKING:
    from clustering.pipeline.result import Result
    from clustering.pipeline.run import Run

MAX_LISTED_CLUSTERS = 12
_FILE_OPTIONS = ("edits", *ATTACHMENTS)


def run_analysis(analysis: AnalysisSpec, values: dict[str, Any]) -> None:
    """Run the command of `analysis`. `values` has every option, with None if it was not given."""
    options = analysis.resolve_options(
        {name: value for name, value in values.items() if value is not None}
    )
    settings = _create_settings(analysis, options)

    from app.storage.run_manifest import RUN_FILE_NAME
    from clustering.api import execute_run
    from clustering.export.output_directory import check_output_directory
    from clustering.pipeline.classifiers import Trainable

    inputs, output_directory = options["inputs"], options["out"]
    files = {name: options[name] for name in _FILE_OPTIONS if name in options}
    # What every run writes is checked before the analysis, which can take minutes.
    check_output_directory(
        output_directory,
        ["labels.csv", "points.csv", "summary.json", RUN_FILE_NAME],
        {path.resolve() for path in (*inputs, *files.values())},
    )
    with _show_progress() as progress:
        run = _create_run(inputs, settings, progress, files)
        device = options.get("device", "cpu")
        if "scheduler" not in options and device != "cuda":
            _print_duration_estimates(run)
        result = execute_run(run, options.get("scheduler"), device)
        PRESENTATIONS[analysis.name].load_notes().check_result(result)
        if options.get("train") and isinstance(result, Trainable):
            result.train(progress)
        progress("Writing files", 0)
        written_paths = _write_files(result, options, files)
    _print_outcome(result)
    print(f"Wrote {', '.join(path.name for path in written_paths)} to {output_directory}")
    print(f"To explore the result: tracklens open {output_directory}")


def _create_settings(analysis: AnalysisSpec, options: dict[str, Any]) -> Settings:
    """An option that would change nothing is more likely a mistake than intended."""
    if not analysis.distances and options.pop("distance", "euclidean") != "euclidean":
        raise InputError(
            f"{analysis.label} compares features, so --distance can only be euclidean."
        )
    if options.get("train"):
        require_extra("deep", "--train")
    settings = parse_settings(options | {"analysis": analysis.name})
    for reason in find_unused_settings(settings).values():
        raise InputError(reason)
    return settings


def _create_run(
    inputs: list[Path], settings: Settings, progress: Progress, files: dict[str, Path]
) -> Run[Settings]:
    from platformdirs import user_cache_path

    from clustering.api import create_run
    from clustering.cache import Cache
    from clustering.core.edits import load_edits

    # Only a long job's finished tiles are kept, so that the same command resumes from them.
    cache = Cache(journal_directory=user_cache_path("tracklens", appauthor=False))
    edits = load_edits(files["edits"]) if "edits" in files else []
    attachments = {name: path for name, path in files.items() if name in ATTACHMENTS}
    return create_run(inputs, settings, cache, progress, edits, attachments)


def _print_duration_estimates(run: Run[Settings]) -> None:
    from clustering.core.formatting import format_duration

    if estimates := load_implementation(run.analysis.name).estimate_durations(run):
        alternatives = [
            f"--{name} {value} would take {format_duration(estimate.seconds)}."
            for estimate in estimates[1:]
            for name, value in estimate.changes.items()
        ]
        duration = format_duration(estimates[0].seconds)
        print(f"The distances will take about {duration}.", *alternatives, flush=True)


def _write_files(result: Result, options: dict[str, Any], files: dict[str, Path]) -> list[Path]:
    from app.commands.command_builder import build_command
    from app.storage.run_manifest import RUN_FILE_NAME, create_run_writer

    inputs, output_directory = options["inputs"], options["out"]
    writers = result.run.outputs.get_writers(
        result, matrix="matrix" in options, xlsx="xlsx" in options
    )
    writers[RUN_FILE_NAME] = create_run_writer(result, output_directory, files)
    if "report" in options:
        from app.report.builder import create_report_writer

        view = PRESENTATIONS[result.analysis.name].load_view()
        command = build_command(result, [*map(str, inputs)], files)
        writers["report.html"] = create_report_writer(
            result, view, inputs[0].resolve().name, command
        )
    return result.write_files(output_directory, writers)


def _print_outcome(result: Result) -> None:
    from app.ui.summaries import get_headline, list_notes

    print(", ".join(f"{value} {name}" for value, name in get_headline(result)))
    print(*list_notes(result, PRESENTATIONS[result.analysis.name].load_notes()), sep="\n")
    for cluster, (size, name) in enumerate(zip(result.sizes, result.names[:MAX_LISTED_CLUSTERS])):
        print(f"{cluster:3}  {size:7,}  {name}")
    if (unlisted_count := len(result.names) - MAX_LISTED_CLUSTERS) > 0:
        print(f"     and {unlisted_count:,} smaller")


@contextmanager
def _show_progress() -> Iterator[Progress]:
    from rich import progress as rich
    from rich.console import Console

    console = Console(stderr=True)
    with rich.Progress(console=console, transient=True, disable=not console.is_terminal) as bar:
        task = bar.add_task("Starting", total=1)

        def report_progress(stage: str, fraction: float) -> None:
            if stage != bar.tasks[0].description:
                bar.reset(task, description=stage)
            bar.update(task, completed=fraction)

        yield report_progress
