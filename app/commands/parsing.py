"""Turns a command's options into settings, and finds those that would have no effect."""

import csv
import re
from collections.abc import Iterable, Mapping
from typing import Any

from app.commands.options import get_option_name
from clustering.analyses.registry import ANALYSES
from clustering.analyses.settings import Settings
from clustering.errors import InputError
from clustering.settings.analysis import AnalysisSettings
from clustering.settings.schema import Choice, SettingSpec, get_setting_specs


def parse_settings(options: Mapping[str, Any]) -> Settings:
    """Return the settings that `options` give. An option that is None, or absent, is not given."""
    specs = get_setting_specs(Settings).values()
    values: dict[str, Any] = {"analysis": options.get("analysis") or Settings().analysis}
    for spec in specs:
        if (value := options.get(get_option_name(spec))) is not None:
            values |= _parse_option(spec, value, specs)
    return Settings(**values)


def find_unused_settings(settings: AnalysisSettings) -> dict[str, str]:
    """Return name -> reason for each changed setting that another setting's value makes unused."""
    specs, values = ANALYSES[settings.analysis].setting_specs, settings.to_dict()
    reasons = {}
    for selector in list_selectors(specs):
        if (chosen := values[selector.name]) is None:
            continue
        parameters = {
            value: _list_parameters(choice, specs) for value, choice in selector.choices.items()
        }
        for name in sorted(set().union(*parameters.values()) - parameters[chosen]):
            if values[name] != specs[name].default:
                users = [value for value in parameters if name in parameters[value]]
                reasons[name] = (
                    f"--{name.replace('_', '-')} does not apply to {chosen}. "
                    f"Use it with --{selector.name} {' or '.join(users)}."
                )
    return reasons


def list_selectors(specs: Mapping[str, SettingSpec]) -> list[SettingSpec]:
    """Return the settings whose value decides which others apply, the last stage first."""
    selectors = (
        spec for spec in specs.values() if any(_get_parameters(c) for c in spec.choices.values())
    )
    return sorted(selectors, key=lambda spec: -spec.stage)


def _get_parameters(choice: str | Choice) -> tuple[str, ...]:
    return choice.parameters if isinstance(choice, Choice) else ()


def _list_parameters(choice: str | Choice, specs: Mapping[str, SettingSpec]) -> set[str]:
    """Return the parameters of `choice`, with those that they in turn may have."""
    names = set(_get_parameters(choice))
    nested = (other for name in names for other in specs[name].choices.values())
    return names.union(*(_list_parameters(other, specs) for other in nested))


def _parse_option(spec: SettingSpec, value: Any, specs: Iterable[SettingSpec]) -> dict[str, Any]:
    if spec.option_key:
        keys = [other.option_key for other in specs if other.flags == spec.flags]
        numbers = _parse_keyed_numbers(spec.flags, value, keys)
        return {spec.name: numbers[spec.option_key]} if spec.option_key in numbers else {}
    if spec.value_type is dict:
        value = _parse_columns(value)
    elif spec.example:
        rows = [_parse_numbers(spec, text) for text in value.split(";")]
        value = rows if ";" in spec.example or len(rows) > 1 else rows[0]
    elif spec.value_type is tuple:
        value = [cell.strip() for cell in next(csv.reader([value]), []) if cell.strip()]
    return {spec.name: value}


def _parse_keyed_numbers(flag: str, pairs: list[str], keys: list[str]) -> dict[str, float]:
    numbers = {}
    for key, _, number in (pair.partition("=") for pair in pairs):
        if key not in keys or not re.fullmatch(r"-?(\d+\.?\d*|\.\d+)", number):
            raise InputError(
                f"{flag} takes VARIABLE=X, such as {keys[0]}=1.5. Variables: {', '.join(keys)}."
            )
        numbers[key] = float(number)
    return numbers


def _parse_columns(pairs: list[str]) -> dict[str, str]:
    for pair in pairs:
        if "=" not in pair:
            raise InputError(f"--column takes ROLE=NAME, such as x=pos_x; got {pair!r}.")
    return {role.lower(): name for role, name in (pair.split("=", 1) for pair in pairs)}


def _parse_numbers(spec: SettingSpec, text: str) -> list[float]:
    try:
        return [float(number) for number in text.split(",")]
    except ValueError:
        raise InputError(
            f"--{spec.name} takes numbers such as {spec.example!r}; got {text!r}."
        ) from None
