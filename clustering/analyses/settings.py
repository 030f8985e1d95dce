"""The public `Settings`: those of every analysis, as one flat dataclass."""

from dataclasses import dataclass
from typing import Any

from clustering.analyses.cycle.settings import CycleSettings
from clustering.analyses.logs.settings import LogSettings
from clustering.analyses.phases.settings import PhaseSettings
from clustering.analyses.registry import ANALYSES
from clustering.analyses.routes.settings import RouteSettings
from clustering.distances.registry import DISTANCES
from clustering.settings.schema import check_choices

# The keys of stored format 1, in their order. A later setting is written after them.
_FORMAT_1_KEYS = """
    analysis columns encoding decimal date_order unit speed_unit log_is channels window scaling
    compare features allow_for_road points fill_gap stop_gap rest_speed top_speed noise_speed
    most_accel most_braking parking creep_speed longest_idle smoothing exclude equal_vehicles length
    selection pin ban theta_speed theta_accel theta_gap theta_speed_diff delta_speed delta_accel
    delta_gap delta_speed_diff gamma tau resample distance band tolerance sample method k eps
    min_samples linkage width speed_matters sensitivity seed area y_down north start_time frame_rate
    classes period
""".split()  # noqa: SIM905


@dataclass(frozen=True)
class Settings(PhaseSettings, CycleSettings, LogSettings, RouteSettings):
    """Everything that decides an analysis. A setting left at None is chosen from the data.

    The first argument names the analysis. The others are keywords, named as the command line's
    options are. A value of the wrong type, or out of range, raises `InputError`.
    """

    def __post_init__(self) -> None:
        check_choices("analysis", str(self.analysis), ANALYSES)
        super().__post_init__()
        analysis = ANALYSES[self.analysis]
        check_choices("distance", self.distance, analysis.distances or DISTANCES)
        check_choices("method", self.method, analysis.methods)

    def to_dict(self) -> dict[str, Any]:
        values = super().to_dict()
        return {key: values[key] for key in _FORMAT_1_KEYS} | values
