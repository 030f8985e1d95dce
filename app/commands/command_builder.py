"""Builds the command line that gives a result again."""

import csv
import io
import shlex
import subprocess
import sys
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from app.commands.parsing import find_unused_settings
from clustering.analyses.registry import ANALYSES
from clustering.pipeline.classifiers import Trainable
from clustering.pipeline.result import Result
from clustering.settings.analysis import AnalysisSettings
from clustering.settings.schema import SettingSpec


def build_command(result: Result, inputs: Sequence[str], files: Mapping[str, object]) -> str:
    """Return the command, quoted for this computer. `files` maps an option to its file."""
    words = ["tracklens", result.analysis.name]
    words += [f"./{name}" if name.startswith("-") else name for name in inputs]
    words += ["--out", "results", *iter_arguments(result.get_reproducing_settings())]
    if isinstance(result, Trainable) and result.classifier:
        words.append("--train")
    words += [word for option, file in files.items() for word in (f"--{option}", str(file))]
    return subprocess.list2cmdline(words) if sys.platform == "win32" else shlex.join(words)


def iter_arguments(settings: AnalysisSettings) -> Iterator[str]:
    """Yield the options for each setting that is not the default, and that has an effect."""
    specs, unused = ANALYSES[settings.analysis].setting_specs, find_unused_settings(settings)
    for name, value in settings.to_dict().items():
        if name in specs and name not in unused and value != specs[name].default:
            yield from _format_option(specs[name], value)


def _format_option(spec: SettingSpec, value: Any) -> list[str]:
    name = spec.name.replace("_", "-")
    if spec.option_key:
        return [spec.flags, f"{spec.option_key}={value:.12f}".rstrip("0").rstrip(".")]
    if isinstance(value, dict):
        return [word for key, item in value.items() for word in (spec.flags, f"{key}={item}")]
    if isinstance(value, bool):
        true_flag, false_flag = (spec.flags or f"--{name}/--no-{name}").split("/")
        return [true_flag if value else false_flag]
    return [f"--{name}", _format_value(value)]


def _format_value(value: Any) -> str:
    if not isinstance(value, tuple):
        return str(value).removesuffix(".0") if isinstance(value, float) else str(value)
    if value and isinstance(value[0], tuple):
        return ";".join(map(_format_value, value))
    csv.writer(line := io.StringIO(), lineterminator="").writerow(value)
    return line.getvalue()
