"""Declares a setting once. Its validation, option, control and cache keys all follow from that."""

import json
import math
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, fields, replace
from enum import IntEnum, auto
from functools import cache, cached_property
from types import NoneType, UnionType
from typing import Any, Literal, TypedDict, Unpack, get_args, get_origin

import msgspec

from clustering.errors import InputError

type InputKind = Literal["positions", "channels", "speed"]


class Stage(IntEnum):
    """The first step of an analysis that a setting invalidates. All later steps follow."""

    READING = auto()
    ITEMS = auto()
    REPRESENTATION = auto()
    DISTANCES = auto()
    CLUSTERING = auto()
    # The steps from here on are quick, and need no background job.
    THRESHOLDS = auto()
    DELIVERABLE = auto()
    PRESENTATION = auto()


@dataclass(frozen=True)
class Choice:
    """One value of a setting.

    Attributes:
        parameters: The other settings that have an effect only with this value.
        family: The heading under which a menu lists it.
        extra: The optional dependencies that it needs.
    """

    label: str
    help: str = ""
    parameters: tuple[str, ...] = ()
    family: str = field(default="", kw_only=True)
    extra: str = field(default="", kw_only=True)


type Choices = Mapping[str, str | Choice]


class SettingOptions(TypedDict, total=False):
    """The optional attributes of `SettingSpec`."""

    minimum: float
    maximum: float
    choices: Choices
    choice_noun: str
    parse: Callable[[Any], Any]
    input_kinds: tuple[InputKind, ...]
    flags: str
    option_key: str
    metavar: str
    example: str
    label: str
    hint: str
    placeholder: str
    slider: tuple[float, float, float]


@dataclass(frozen=True)
class SettingSpec:
    """What a setting's declaration says.

    Attributes:
        help: For the command line.
        choices: The values allowed, or for a list or mapping, its elements or keys.
        parse: Normalises a value before its type is checked, and may raise `InputError`.
        input_kinds: The only kinds of input to which it applies. Empty for all.
        flags: The option, if not `--name`.
        option_key: For several settings that share the option `flags`, as `--option KEY=X`.
        example: For the error when a list of numbers cannot be parsed.
        label: Of its control. A setting with none has no control.
        hint: Under its control. It may name `{item}` and `{group}`.
        slider: Its minimum, maximum and step.
    """

    stage: Stage
    help: str
    default: Any
    name: str = ""
    annotation: Any = None
    minimum: float = 0
    maximum: float = math.inf
    choices: Choices = field(default_factory=dict)
    choice_noun: str = ""
    parse: Callable[[Any], Any] | None = None
    input_kinds: tuple[InputKind, ...] = ()
    flags: str = ""
    option_key: str = ""
    metavar: str = ""
    example: str = ""
    label: str = ""
    hint: str = ""
    placeholder: str = "auto"
    slider: tuple[float, float, float] | None = None

    @cached_property
    def value_type(self) -> type:
        """The annotation without None and without type arguments: int, str, tuple and so on."""
        options = get_args(self.annotation) if isinstance(self.annotation, UnionType) else ()
        annotation = next((item for item in options if item is not NoneType), self.annotation)
        return get_origin(annotation) or annotation

    def validate(self, value: Any) -> Any:
        """Return `value` as the declared type, or raise `InputError`."""
        if type(value) is type(self.default) and value == self.default:
            return value
        builtin = _convert_to_builtins(value)
        try:
            converted = msgspec.convert(
                self.parse(builtin) if self.parse and value is not None else builtin,
                self.annotation,
            )
        except msgspec.ValidationError:
            raise self._create_type_error(value) from None
        if converted is None:
            return None
        if self.value_type in (int, float):
            if not (self.minimum <= converted <= self.maximum and math.isfinite(converted)):
                raise self._create_type_error(value)
        elif self.choices:
            check_choices(self.choice_noun or self.name, converted, self.choices)
        return converted

    def _create_type_error(self, value: object) -> InputError:
        if self.value_type is tuple:
            example = value if isinstance(value, str) else "a"
            return InputError(f"{self.name} must be a list, such as [{example!r}].")
        bounds = f"from {self.minimum} to {self.maximum}"
        if self.maximum == math.inf:
            bounds = f"of {self.minimum} or more"
        descriptions: dict[type, str] = {
            int: f"a whole number {bounds}",
            float: f"a number {bounds}",
            bool: "True or False",
            dict: "a dictionary",
        }
        expected = descriptions.get(self.value_type, "text")
        return InputError(f"{self.name} must be {expected}, not {value!r}.")


def declare_setting(
    default: Any, stage: Stage, help: str, **options: Unpack[SettingOptions]
) -> Any:
    """Return the dataclass field of a setting. `SettingSpec` describes the arguments."""
    metadata = {SettingSpec: SettingSpec(stage, help, default, **options)}
    if isinstance(default, dict):
        return field(default_factory=dict, metadata=metadata)
    return field(default=default, metadata=metadata)


@dataclass(frozen=True)
class SettingsSchema:
    """The base of every group of settings. Each is a frozen, keyword-only dataclass."""

    def __post_init__(self) -> None:
        for name, spec in get_setting_specs(type(self)).items():
            object.__setattr__(self, name, spec.validate(getattr(self, name)))

    def to_dict(self) -> dict[str, Any]:
        """Return every setting by its public name, which is also its stored key."""
        return {entry.name: getattr(self, entry.name) for entry in fields(self)}

    def get_key(self, *names: str) -> str:
        """Return a canonical text of the named settings, or of all."""
        values = self.to_dict()
        return json.dumps({name: values[name] for name in names or values}, sort_keys=True)


@cache
def _collect_specs(schema: Any) -> dict[str, SettingSpec]:
    return {
        entry.name: replace(entry.metadata[SettingSpec], name=entry.name, annotation=entry.type)
        for entry in fields(schema)
        if SettingSpec in entry.metadata
    }


def get_setting_specs(schema: type[SettingsSchema]) -> Mapping[str, SettingSpec]:
    return _collect_specs(schema)  # type: ignore[arg-type]


def check_choices(noun: str, values: str | Iterable[str], choices: Iterable[str]) -> None:
    """Raise `InputError` unless each of `values` is among `choices`."""
    for value in [values] if isinstance(values, str) else values:
        if value not in choices:
            raise InputError(f"Unknown {noun} {value!r}. Choose from: {', '.join(choices)}.")


def get_choice_label(choice: str | Choice) -> str:
    return choice if isinstance(choice, str) else choice.label


def remove_duplicates(values: Any) -> Any:
    """A `parse` function for a list of names. Any other value is left to the type check."""
    is_names = isinstance(values, list) and all(isinstance(value, str) for value in values)
    return list(dict.fromkeys(values)) if is_names else values


def _convert_to_builtins(value: Any) -> Any:
    """Turn NumPy and pandas values, and any iterable, into the types that JSON has."""
    if hasattr(value, "tolist"):
        return value.tolist()
    if isinstance(value, Mapping):
        return {key: _convert_to_builtins(item) for key, item in value.items()}
    if isinstance(value, Iterable) and not isinstance(value, str | bytes):
        return [_convert_to_builtins(item) for item in value]
    return value
