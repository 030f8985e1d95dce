"""A space of micro-trips' features, with their speeds for the methods that read those."""

from dataclasses import dataclass, field

from clustering.core.series import Series
from clustering.features.extraction import Features
from clustering.space.distance_space import DistanceSpace


@dataclass(frozen=True)
class CycleSpace(DistanceSpace):
    trips: Series = field(kw_only=True)
    features: Features = field(kw_only=True)
