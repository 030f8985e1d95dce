"""What shared code knows of Routes."""

from clustering.analyses.routes.methods import ROUTE_METHODS
from clustering.analyses.routes.settings import RouteSettings
from clustering.pipeline.analysis_spec import AnalysisSpec, AttachmentSpec

ROUTES = AnalysisSpec(
    name="routes",
    label="Routes",
    settings_schema=RouteSettings,
    methods=ROUTE_METHODS,
    help="Finds routes, anomalies and turning counts.",
    item_noun="track",
    cluster_noun="route",
    input_kind="positions",
    suited_content="positions",
    distances=("dtw", "hausdorff", "frechet", "lcss", "sspd"),
    attachments={
        "site": AttachmentSpec("site.json", "Label with the routes in a saved site.json.")
    },
)
