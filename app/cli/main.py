"""The `tracklens` command. Heavy libraries are imported inside the commands that need them."""

import atexit
import gc
import io
import sys
from functools import partial
from typing import Any

import typer

from app.cli.inspect_command import inspect_files
from app.cli.run_command import run_analysis
from app.commands.options import (
    INSPECT_OPTIONS,
    OPEN_OPTIONS,
    SERVE_OPTIONS,
    create_command,
    get_analysis_options,
)
from clustering.analyses.registry import ANALYSES
from clustering.errors import InputError
from clustering.version import __version__

cli = typer.Typer(
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    help="Explore vehicle trajectories. With no command, starts the dashboard.",
)

GC_THRESHOLD = 50_000
# What to add to a message that a setting would settle.
REMEDIES = {
    "columns": "Choose columns with --column ROLE=NAME.",
    "channels": "tracklens inspect lists them, and --channels chooses.",
    "log_is": "Say what holds one log with --log-is.",
    "encoding": "Name its encoding with --encoding.",
    "decimal": "Say which with --decimal point or --decimal comma.",
    "speed_unit": "Give it with --speed-unit kmh, mps, mph, fps or knots.",
    "date_order": "Say which with --date-order dmy or --date-order mdy.",
}


def _serve(options: dict[str, Any]) -> None:
    from app.server.application import run

    run(**options)


cli.command("serve", help="Start the dashboard.")(create_command(_serve, SERVE_OPTIONS))
for _name, _analysis in ANALYSES.items():
    cli.command(_name, help=_analysis.help)(
        create_command(partial(run_analysis, _analysis), get_analysis_options(_analysis))
    )
cli.command("open", help="Explore a command's results in the dashboard.")(
    create_command(_serve, OPEN_OPTIONS)
)
cli.command("inspect", help="Say how files are read, and what is repaired.")(
    create_command(inspect_files, INSPECT_OPTIONS)
)


def main() -> None:
    arguments = sys.argv[1:]
    # The collector would spend a second on the libraries' objects, as they load and as they go.
    gc.set_threshold(GC_THRESHOLD)
    atexit.register(gc.freeze)
    if isinstance(sys.stdout, io.TextIOWrapper):  # A file's name may not suit the terminal.
        sys.stdout.reconfigure(errors="backslashreplace")
    if arguments == ["--version"]:
        print(f"tracklens {__version__}")
        return
    if not arguments or (arguments[0].startswith("-") and arguments[0] != "--help"):
        arguments = ["serve", *arguments]
    try:
        cli(arguments, prog_name="tracklens")
    except InputError as error:
        print(f"{error} {REMEDIES.get(error.setting or '', '')}".strip(), file=sys.stderr)
        sys.exit(2)
