"""A distance space whose items are tracks, with their traffic model."""

from dataclasses import dataclass, field

from clustering.analyses.routes.traffic_model import TrafficModel
from clustering.space.distance_space import DistanceSpace


@dataclass(frozen=True)
class RouteSpace(DistanceSpace):
    traffic_model: TrafficModel = field(kw_only=True)
