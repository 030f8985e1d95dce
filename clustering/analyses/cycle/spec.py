"""What shared code knows of Cycle."""

from clustering.analyses.cycle.methods import CYCLE_METHODS
from clustering.analyses.cycle.settings import CycleSettings
from clustering.pipeline.analysis_spec import AnalysisSpec, AttachmentSpec

CYCLE = AnalysisSpec(
    name="cycle",
    label="Cycle",
    settings_schema=CycleSettings,
    methods=CYCLE_METHODS,
    help="Builds a driving cycle that matches your speed logs.",
    item_noun="micro-trip",
    cluster_noun="group",
    input_kind="speed",
    suited_content="speed",
    ignored_roles=("label", "gap", "speed_diff"),
    attachments={"reference": AttachmentSpec("reference.csv", "A cycle to compare with.")},
)
