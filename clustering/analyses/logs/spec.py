"""What shared code knows of Logs."""

from typing import Any

from clustering.analyses.logs.methods import LOG_METHODS
from clustering.analyses.logs.settings import LogSettings
from clustering.pipeline.analysis_spec import AnalysisSpec


def _resolve_options(options: dict[str, Any]) -> dict[str, Any]:
    """Naming features asks for a comparison by style."""
    return {"compare": "style"} | options if "features" in options else options


LOGS = AnalysisSpec(
    name="logs",
    label="Logs",
    settings_schema=LogSettings,
    methods=LOG_METHODS,
    help="Groups whole drives, and says what sets each group apart.",
    item_noun="log",
    cluster_noun="group",
    input_kind="channels",
    suited_content="channels",
    distances=("dtw", "frechet", "lcss", "euclidean", "correlation", "sbd"),
    resolve_options=_resolve_options,
)
