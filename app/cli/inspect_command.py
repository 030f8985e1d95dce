"""Says how files are read, with no analysis."""

from dataclasses import replace
from typing import Any

from app.commands.parsing import parse_settings


def inspect_files(options: dict[str, Any]) -> None:
    settings, inputs = parse_settings(options), options["inputs"]
    from app.ui.summaries import describe_contents, list_import_notes
    from clustering.analyses.registry import suggest_analysis
    from clustering.api import create_run
    from clustering.io.preview import preview
    from clustering.timeseries.channels import get_channel_assessment

    run = create_run(inputs, settings)
    if not options["analysis"] and (first_table := preview(inputs, run.read_options)):
        run = create_run(
            inputs, replace(settings, analysis=suggest_analysis(first_table["content"]))
        )
    tracks = run.read()
    print(f"For {run.analysis.label}: {describe_contents(tracks, run.analysis.input_kind)}")
    print("Columns:", ", ".join(f"{role}={name}" for role, name in tracks.columns.items()))
    if run.analysis.input_kind == "channels":
        channels = get_channel_assessment(run)
        for name, coverage, reason in zip(channels.names, channels.coverage, channels.reasons):
            print(f"{coverage:5.0%}  {name}" + (f" (left out: {reason})" if reason else ""))
    for note in list_import_notes(tracks):
        print(note)
