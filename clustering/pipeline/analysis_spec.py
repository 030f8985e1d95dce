"""What shared code knows of an analysis. A spec imports no numerical library."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from clustering.core.channel_names import get_channel_heading
from clustering.distances.registry import DISTANCES
from clustering.methods.registry import MethodSpec
from clustering.settings.analysis import AnalysisSettings
from clustering.settings.schema import Choices, InputKind, SettingSpec, Stage, get_setting_specs


@dataclass(frozen=True)
class AttachmentSpec:
    """A file that the user adds to an analysis.

    Attributes:
        file_name: Its name in the data directory.
        changes_items: Whether the items may differ with it.
    """

    file_name: str
    help: str
    changes_items: bool = False


SHARED_ATTACHMENTS = {
    "attributes": AttachmentSpec("attributes.csv", "A table to cross-tabulate the clusters with."),
}


@dataclass(frozen=True, kw_only=True)
class AnalysisSpec:
    """The declaration of an analysis.

    Attributes:
        item_noun: Its word for what is clustered, and `cluster_noun` for a cluster.
        suited_content: The kind of table, as the reader's preview names it, that calls for it.
        ignored_roles: Column roles that its input kind has, but that it does not use.
        distances: The user's choices. With none, it compares features.
        attachments: Its own, by the name of their option.
        is_trainable: Whether its result is `Trainable`.
        resolve_options: Completes or refuses a command's options, given by name.
    """

    name: str
    label: str
    help: str
    item_noun: str
    cluster_noun: str
    input_kind: InputKind
    suited_content: str
    settings_schema: type[AnalysisSettings]
    methods: Mapping[str, MethodSpec[Any, Any]]
    ignored_roles: tuple[str, ...] = ()
    distances: tuple[str, ...] = ()
    attachments: Mapping[str, AttachmentSpec] = field(default_factory=dict)
    is_trainable: bool = False
    resolve_options: Callable[[dict[str, Any]], dict[str, Any]] = field(default=dict)

    @cached_property
    def setting_specs(self) -> dict[str, SettingSpec]:
        """The settings that apply to this analysis, with its own methods and distances."""
        own_choices: dict[str, Choices] = {
            "method": self.methods,
            "distance": {name: DISTANCES[name] for name in self.distances},
        }
        return {
            name: replace(spec, choices=own_choices.get(name, spec.choices))
            for name, spec in get_setting_specs(self.settings_schema).items()
            if not spec.input_kinds or self.input_kind in spec.input_kinds
        }

    def list_settings(self, last_stage: Stage) -> list[str]:
        """Return the names of the settings that decide every stage up to `last_stage`."""
        specs = self.setting_specs.values()
        return ["analysis", *(spec.name for spec in specs if spec.stage <= last_stage)]

    def get_settings_key(self, settings: AnalysisSettings, last_stage: Stage) -> str:
        """Return a text that is equal for two settings only if they agree up to `last_stage`."""
        return settings.get_key(*self.list_settings(last_stage))

    def format_channels(self, channels: list[str]) -> list[str]:
        """Return headings. A user's own columns keep their names."""
        return [*map(get_channel_heading, channels)] if self.input_kind == "speed" else channels
