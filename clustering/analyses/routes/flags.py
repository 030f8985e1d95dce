"""Which tracks are flagged, why, and where."""

from dataclasses import dataclass

import numpy as np

from clustering.analyses.routes.anomalies.scoring import CHECK_NAMES, REASONS, TRACKER_CATEGORY
from clustering.analyses.routes.geometry.polylines import compute_headings
from clustering.analyses.routes.preprocessing.clock import Clock
from clustering.analyses.routes.traffic_model import TrafficModel
from clustering.core.diagnostics import Explanation
from clustering.core.formatting import format_quantity
from clustering.pipeline.anomalies import AnomalyFlags

UNMATCHED_SCORE = 1.5


@dataclass(frozen=True)
class RouteFlags(AnomalyFlags):
    """`is_unmatched` marks the tracks that are on none of a saved site's routes."""

    traffic_model: TrafficModel
    medoids: np.ndarray
    is_unmatched: np.ndarray
    clock: Clock
    names: list[str]

    def compute_check_scores(self) -> np.ndarray:
        return self.traffic_model.scores.max(axis=0)

    def get_minimum_scores(self) -> np.ndarray:
        return UNMATCHED_SCORE * self.is_unmatched

    def get_failed_check(self, item: int) -> str | None:
        """Return the name of the check with the highest score, if the track fails any."""
        return (
            CHECK_NAMES[self.traffic_model.scores[:, item].argmax()]
            if self.check_scores[item] > 1
            else None
        )

    def get_cause(self, item: int) -> str:
        if (check := self.get_failed_check(item)) is None:
            return super().get_cause(item)
        return TRACKER_CATEGORY if REASONS[check][0] == TRACKER_CATEGORY else check

    def format_time(self, item: int) -> str:
        tracks = self.traffic_model.tracks
        row = tracks.series.offsets[item] + self.get_anomalous_rows(item).start
        return "" if tracks.time_kind == "none" else self.clock.format_time(tracks.times[row])

    def explain_check(self, item: int) -> Explanation:
        check = self.get_failed_check(item)
        if check is None:
            return Explanation(detail=f"on none of the {len(self.medoids)} saved routes in use")
        magnitude = self.traffic_model.anomaly_scores.magnitudes[CHECK_NAMES.index(check), item]
        unit, opposed_route = (
            self.traffic_model.tracks.unit or "units",
            self.find_opposed_route(item),
        )
        time_unit = "s" if self.clock.ticks_per_second else "frame"
        detail = REASONS[check][1].format(
            route="the traffic" if opposed_route is None else self._format_route(opposed_route),
            length=format_quantity(magnitude, unit),
            time=self.clock.format_duration(magnitude),
            factor=f"{magnitude:.1f}",
            speed=format_quantity(
                magnitude * (self.clock.ticks_per_second or 1), f"{unit}/{time_unit}"
            ),
        )
        return Explanation(
            TRACKER_CATEGORY if self.get_cause(item) == TRACKER_CATEGORY else "", detail
        )

    def _format_route(self, cluster: int) -> str:
        name = self.names[cluster]
        return name.lower() if name == f"Route {cluster}" else f"“{name}”"

    def get_anomalous_rows(self, item: int) -> slice:
        """Return the slice of the track's points that is anomalous. It may be empty."""
        if (check := self.get_failed_check(item)) is None:
            return slice(0, 0)
        tracks = self.traffic_model.tracks
        times = tracks.times[tracks.series.get_row_slice(item)]
        first, last = self.traffic_model.anomaly_scores.time_ranges[CHECK_NAMES.index(check), item]
        start = max(0, int(np.searchsorted(times, first, "right")) - 1)
        return slice(start, min(len(times), int(np.searchsorted(times, last)) + 1))

    def get_anomalous_points(self, item: int) -> np.ndarray:
        return self.traffic_model.tracks.series[item][self.get_anomalous_rows(item)]

    def find_opposed_route(self, item: int) -> int | None:
        """Return the route whose flow a wrong-way track meets."""
        if self.get_failed_check(item) != "wrong way" or len(self.medoids) == 0:
            return None
        vehicles, lane_width = self.traffic_model.vehicles, self.traffic_model.scale.lane_width
        vehicle, medoid_vehicles = (
            vehicles.vehicle_by_track[item],
            vehicles.vehicle_by_track[self.medoids],
        )
        first, last = self.traffic_model.anomaly_scores.time_ranges[
            CHECK_NAMES.index("wrong way"), item
        ]
        stations = np.flatnonzero(
            (vehicles.times[vehicle] >= first - 1e-3) & (vehicles.times[vehicle] <= last)
        )
        stations = stations[::4, None, None]
        distances = np.abs(vehicles.paths[vehicle][stations] - vehicles.paths[medoid_vehicles])
        heading_errors = np.abs(
            compute_headings(vehicles.paths[vehicle])[stations]
            + compute_headings(vehicles.paths[medoid_vehicles])
        )
        return int(
            np.minimum((distances + 2 * lane_width * heading_errors).min(axis=2), 3 * lane_width)
            .sum(axis=0)
            .argmin()
        )
