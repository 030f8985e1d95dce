"""Describes settings in a few words, by how they differ from the defaults."""

from collections.abc import Iterable

from app.commands.parsing import list_selectors
from clustering.analyses.registry import ANALYSES
from clustering.pipeline.result import Result
from clustering.settings.analysis import AnalysisSettings
from clustering.settings.schema import Choice, SettingSpec, Stage, get_choice_label

# A longer list is given by its length.
MAX_LISTED_VALUES = 4


def describe_settings(result: Result) -> str:
    return f"{describe_distance(result.settings, result)}; {describe_method(result.settings)}"


def describe_distance(settings: AnalysisSettings, result: Result | None) -> str:
    """Describe all that decides the distances. A `result` adds the choices that it made itself."""
    specs = ANALYSES[settings.analysis].setting_specs
    values = (result.get_reproducing_settings() if result else settings).to_dict()
    selectors = [spec for spec in reversed(list_selectors(specs)) if spec.stage <= Stage.DISTANCES]
    labels, inactive_names = [], set[str]()
    for spec in selectors:
        chosen = None if spec.name in inactive_names else spec.choices.get(values[spec.name])
        for choice in spec.choices.values():
            inactive_names.update(choice.parameters if isinstance(choice, Choice) else ())
        if chosen:
            labels.append(get_choice_label(chosen))
            inactive_names.difference_update(
                chosen.parameters if isinstance(chosen, Choice) else ()
            )
    others = [
        specs[name]
        for name in values
        if name in specs
        and Stage.READING < specs[name].stage <= Stage.DISTANCES
        and specs[name] not in selectors
    ]
    changes = _describe_changes(settings, sorted(others, key=lambda spec: spec.stage))
    return ", ".join([*labels, *changes]) or "The usual features"


def describe_method(settings: AnalysisSettings) -> str:
    analysis = ANALYSES[settings.analysis]
    method, specs = analysis.methods[settings.method], analysis.setting_specs
    listed = [specs[name] for name in method.parameters]
    listed += [spec for spec in specs.values() if spec.stage == Stage.DELIVERABLE and spec.label]
    return ", ".join([method.label, *_describe_changes(settings, listed)])


def _describe_changes(settings: AnalysisSettings, specs: Iterable[SettingSpec]) -> list[str]:
    values = settings.to_dict()
    return [
        _describe_value(spec, values[spec.name])
        for spec in specs
        if values[spec.name] != spec.default
    ]


def _describe_value(spec: SettingSpec, value: object) -> str:
    label = spec.label.lower() or spec.name.replace("_", " ")
    if isinstance(value, bool):
        return label if value else f"no {label}"
    if not isinstance(value, tuple):
        return f"{label} {value:g}" if isinstance(value, float) else f"{label} {value}"
    if not all(isinstance(item, str) for item in value):
        return label
    return " + ".join(value) if len(value) <= MAX_LISTED_VALUES else f"{len(value)} {label}"
