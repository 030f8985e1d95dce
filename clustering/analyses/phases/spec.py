"""What shared code knows of Phases."""

from typing import Any

from clustering.analyses.phases.methods import PHASE_METHODS
from clustering.analyses.phases.settings import PhaseSettings
from clustering.errors import InputError
from clustering.pipeline.analysis_spec import AnalysisSpec, AttachmentSpec


def _resolve_options(options: dict[str, Any]) -> dict[str, Any]:
    sets_patterns = any(map(options.get, ("train", "k", "theta", "delta")))
    if "model" in options and (sets_patterns or options["method"] != PhaseSettings().method):
        raise InputError(
            "A saved model brings its own patterns and limits. Leave out the options that set them."
        )
    return options


PHASES = AnalysisSpec(
    name="phases",
    label="Phases",
    settings_schema=PhaseSettings,
    methods=PHASE_METHODS,
    help="Finds the action patterns in driving, and how drivers differ.",
    item_noun="phase",
    cluster_noun="pattern",
    input_kind="speed",
    suited_content="following",
    attachments={
        "model": AttachmentSpec("model.json", "Label with a saved model.json.", changes_items=True)
    },
    is_trainable=True,
    resolve_options=_resolve_options,
)
