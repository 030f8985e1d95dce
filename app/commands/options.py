"""The commands' options, as name -> Typer annotation. A setting's follows from its declaration."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from inspect import Parameter, Signature
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from clustering.analyses.registry import ANALYSES
from clustering.distances.registry import DEVICES
from clustering.pipeline.analysis_spec import SHARED_ATTACHMENTS, AnalysisSpec
from clustering.settings.analysis import AnalysisSettings
from clustering.settings.reading import ReadingSettings
from clustering.settings.schema import SettingSpec, Stage, get_setting_specs


@dataclass(frozen=True)
class CommandOption:
    annotation: Any
    default: Any = None


def get_option_name(spec: SettingSpec) -> str:
    """Return the key of the option that sets `spec`, which several settings may share."""
    is_repeatable = spec.option_key or spec.value_type is dict
    return spec.flags.removeprefix("--") if is_repeatable else spec.name


def _create_option(
    value_type: Any,
    help: str,
    metavar: str | None = None,
    *flags: str,
    default: Any = None,
    **options: Any,
) -> CommandOption:
    option = Option(*flags, help=help.strip(), metavar=metavar or None, **options)
    return CommandOption(Annotated[value_type | None, option], default)


def _create_flag(name: str, help: str) -> CommandOption:
    return _create_option(bool, help, None, f"--{name}")


def _create_argument(annotation: Any) -> CommandOption:
    return CommandOption(annotation, Parameter.empty)


def _create_setting_option(spec: SettingSpec, option_keys: list[str]) -> CommandOption:
    choices = ", ".join(spec.choices)
    if spec.option_key:
        return _create_option(
            list[str], f"{spec.help} Variables: {', '.join(option_keys)}.", "VARIABLE=X"
        )
    if spec.value_type is dict:
        return _create_option(list[str], f"{spec.help} Roles: {choices}.", spec.metavar)
    if spec.value_type is tuple:
        help = f"{spec.help} Any of: {choices}." if choices else spec.help
        return _create_option(str, help, spec.metavar or "A,B")
    if choices:
        return _create_option(str, f"{spec.help} One of: {choices}.", "NAME", default=spec.default)
    # A setting that is off by default needs no option to turn it off.
    flags = f"--{spec.name.replace('_', '-')}" if spec.default is False else spec.flags
    return _create_option(
        spec.value_type, spec.help, spec.metavar, *filter(None, [flags]), default=spec.default
    )


def _create_setting_options(specs: Iterable[SettingSpec]) -> dict[str, CommandOption]:
    groups: dict[str, list[SettingSpec]] = {}
    for spec in specs:
        groups.setdefault(get_option_name(spec), []).append(spec)
    return {
        name: _create_setting_option(group[0], [spec.option_key for spec in group])
        for name, group in groups.items()
    }


_INPUTS = {
    "inputs": _create_argument(
        Annotated[list[Path], Argument(metavar="INPUT...", help="Files, folders or zips.")]
    )
}
_SCHEDULER = {
    "scheduler": _create_option(
        str, "Measure distances on Dask.", "ADDRESS", envvar="TRACKLENS_SCHEDULER"
    )
}
_DEVICE = {
    "device": _create_option(
        str,
        f"For DTW, Fréchet and Hausdorff. One of: {', '.join(DEVICES)}.",
        "NAME",
        default="auto",
        envvar="TRACKLENS_DEVICE",
    )
}
SERVE_OPTIONS = {
    "host": _create_option(str, "Any address but loopback asks for a token.", default="127.0.0.1"),
    "port": _create_option(int, "Default: 8050, or a free one if that is taken.", min=0, max=65535),
    "data_dir": _create_option(Path, "Where analyses are kept.", envvar="TRACKLENS_DATA_DIR"),
    "no_browser": _create_flag("no-browser", "Do not open a browser."),
    **_SCHEDULER,
    **_DEVICE,
}
OPEN_OPTIONS = {
    "results": _create_argument(
        Annotated[Path, Argument(metavar="DIR", help="A command's --out folder.")]
    ),
    **SERVE_OPTIONS,
}
INSPECT_OPTIONS = {
    **_INPUTS,
    "analysis": _create_option(
        str, f"Default: the one that suits. One of: {', '.join(ANALYSES)}.", "NAME"
    ),
    **_create_setting_options(get_setting_specs(ReadingSettings).values()),
}


def get_analysis_options(analysis: AnalysisSpec) -> dict[str, CommandOption]:
    """Return a command's options: its own settings, the shared ones, and then the files."""
    shared_names = get_setting_specs(AnalysisSettings)
    specs = sorted(
        analysis.setting_specs.values(),
        key=lambda spec: (spec.name in shared_names, spec.stage == Stage.READING),
    )
    options = {
        **_INPUTS,
        "out": _create_argument(
            Annotated[Path, Option(help="Folder for labels.csv and the other results.")]
        ),
        **_create_setting_options(specs),
        **_SCHEDULER,
        **(_DEVICE if analysis.distances else {}),
        "edits": _create_option(Path, "Apply an edits.json from the dashboard.", "FILE"),
    }
    for name, attachment in {**analysis.attachments, **SHARED_ATTACHMENTS}.items():
        options[name] = _create_option(Path, attachment.help, "FILE")
    if analysis.is_trainable:
        options["train"] = _create_flag("train", "Train a classifier, and write model.json.")
    if not analysis.distances:
        options["distance"] = _create_option(str, "Only euclidean.", hidden=True)
    return options | {
        "report": _create_flag("report", "Also write report.html."),
        "xlsx": _create_flag("xlsx", "Also write Excel workbooks."),
        "matrix": _create_flag("matrix", "Also write the distance matrix."),
    }


def create_command(
    run_command: Callable[[dict[str, Any]], None], options: Mapping[str, CommandOption]
) -> Callable[..., None]:
    """Return a function with the signature that Typer reads, which calls `run_command`."""

    def call_command(**values: Any) -> None:
        run_command(values)

    parameters = [
        Parameter(
            name, Parameter.KEYWORD_ONLY, default=option.default, annotation=option.annotation
        )
        for name, option in options.items()
    ]
    vars(call_command)["__signature__"] = Signature(parameters)
    call_command.__annotations__ = {name: option.annotation for name, option in options.items()}
    return call_command
