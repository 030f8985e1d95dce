"""Routes in the explorer."""

from app.analyses.routes import tabs, track_details, view_payload
from app.analyses.routes.figures.scene import plot_scene
from app.analyses.routes.leg_edits import LEG_EDIT_FACTORIES
from app.analyses.routes.notes import NOTES
from app.analyses.routes.tabs import counts
from app.ui.analysis_view import CLUSTERING_CONTROLS, AnalysisView, Sample, collect_tabs
from clustering.analyses.routes.result import RouteResult
from clustering.simulation import junction

VIEW: AnalysisView[RouteResult] = AnalysisView(
    sample=Sample(
        "junction",
        "75 minutes at a signal, with queues, odd drivers and a faulty tracker.",
        lambda: junction.simulate_junction(junction.SAMPLE)[0],
    ),
    notes=NOTES,
    tabs=collect_tabs(tabs),
    controls=("distance", *CLUSTERING_CONTROLS),
    more_controls=("speed_matters", "resample", "band", "tolerance", "sample", "seed"),
    anomalies_order=0,
    serialise=view_payload.serialise_result,
    describe_item=track_details.describe_item,
    get_overlay=track_details.get_overlay,
    get_columns=track_details.get_table_columns,
    create_report_sections=counts.create_report_sections,
    plot_scene=plot_scene,
    edit_factories=LEG_EDIT_FACTORIES,
)
