"""The outcome of Routes: movements, counts, centre lines and flags."""

import hashlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import ClassVar

import numpy as np
from numpy.typing import ArrayLike

from clustering.analyses.routes.counts.label_columns import (
    build_movement_columns,
    find_parked_tracks,
)
from clustering.analyses.routes.counts.turning_counts import TurningCounts, count_movements
from clustering.analyses.routes.flags import RouteFlags
from clustering.analyses.routes.geometry.centre_lines import CentreLines, fit_centre_lines
from clustering.analyses.routes.geometry.polylines import to_complex
from clustering.analyses.routes.geometry.resampling import resample_by_arc_length
from clustering.analyses.routes.junction.legs import (
    Leg,
    deserialise_legs,
    extend_legs,
    name_legs,
    serialise_legs,
)
from clustering.analyses.routes.junction.movements import Movements
from clustering.analyses.routes.preprocessing.clock import Clock
from clustering.analyses.routes.preprocessing.vehicles import (
    CYCLE,
    PEDESTRIAN,
    STATION_COUNT,
    VEHICLE,
    classify_road_user,
)
from clustering.analyses.routes.settings import RouteSettings
from clustering.analyses.routes.site import Site
from clustering.analyses.routes.space import RouteSpace
from clustering.core.diagnostics import Explanation
from clustering.core.series import Series
from clustering.distances.registry import DISTANCES
from clustering.errors import InputError
from clustering.methods.assignment import bisect_points
from clustering.pipeline.result import Result
from clustering.pipeline.run import Run

# A route is named after a movement that this share of its tracks make.
MIN_NAMING_FRACTION = 0.8


@dataclass(frozen=True)
class RouteResult(Result):
    summary_count_key: ClassVar[str] = "tracks"

    run: Run[RouteSettings]
    space: RouteSpace
    saved_site: Site | None

    @property
    def settings(self) -> RouteSettings:
        return self.run.settings

    @property
    def unit(self) -> str:
        """Of the distance between tracks."""
        return self.tracks.unit if DISTANCES[self.settings.distance].in_data_units else ""

    @property
    def stitched_count(self) -> int:
        return len(self.labels) - len(self.space.traffic_model.vehicles)

    @cached_property
    def clock(self) -> Clock:
        times = self.space.traffic_model.vehicles.times
        span = float(times[:, 0].min()), float(times[:, -1].max())
        return Clock.from_settings(self.tracks.time_kind, *span, self.settings)

    @property
    def y_down(self) -> bool:
        if self.settings.y_down is not None:
            return self.settings.y_down
        return self.saved_site.y_down if self.saved_site else self.tracks.y_down

    @property
    def north(self) -> float:
        if self.settings.north is not None:
            return self.settings.north
        return self.saved_site.north if self.saved_site else 0.0

    @cached_property
    def anomalies(self) -> RouteFlags:
        traffic_model = self.space.traffic_model
        is_excused = (
            traffic_model.detected.is_rare
            | ~traffic_model.vehicles.is_moving
            | traffic_model.vehicles.is_truncated.any(axis=1)
        )
        is_unmatched = (
            (self.labels < 0)
            & ~is_excused[traffic_model.vehicles.vehicle_by_track]
            & bool(self.saved_site)
        )
        common = (
            self.edited_assignment,
            self.settings.sensitivity,
            self.edited.dismissed,
            self.unit,
        )
        return RouteFlags(
            *common, traffic_model, self.medoids, is_unmatched, self.clock, self.names
        )

    @cached_property
    def user_legs(self) -> list[Leg] | None:
        """The legs that the user edited or saved. Those with no name follow the compass."""
        edited = [edit["legs"] for edit in self.run.edits if edit["do"] == "legs"]
        if edited:
            try:
                return deserialise_legs(edited[-1])
            except ValueError, TypeError, KeyError:
                raise InputError("The legs in the edits are damaged.") from None
        return self.saved_site.legs if self.saved_site else None

    @cached_property
    def movements(self) -> Movements:
        """Per vehicle. `space.traffic_model.vehicles.vehicle_by_track` maps tracks to vehicles."""
        traffic_model, user_legs, orientation = (
            self.space.traffic_model,
            self.user_legs,
            (self.north, self.y_down),
        )
        legs = name_legs(
            extend_legs(user_legs, traffic_model.legs, traffic_model.scale.wide_lane_width)
            if user_legs
            else traffic_model.legs,
            *orientation,
        )
        key = ["movements", self.tracks.digest, serialise_legs(legs), orientation]
        movements = self.space.cache.memoise(
            key, lambda: traffic_model.find_movements(legs, *orientation)
        )
        if user_legs:
            movements = replace(movements, is_junction=len(legs) >= 2)
        moved = np.flatnonzero(self.edited.move_targets >= 0)
        if len(moved) == 0 or not movements.is_junction:
            return movements
        # A vehicle whose movement was unclear takes that of the route that the user moved it to.
        moved_vehicles, target_vehicles = (
            traffic_model.vehicles.vehicle_by_track[indices]
            for indices in (moved, self.edited.move_targets[moved])
        )
        inherits = (movements.turns[moved_vehicles] == "unknown") & (
            movements.turns[target_vehicles] != "unknown"
        )
        entry_legs, exit_legs, turns = (
            movements.entry_legs.copy(),
            movements.exit_legs.copy(),
            movements.turns.copy(),
        )
        for values in (entry_legs, exit_legs, turns):
            values[moved_vehicles[inherits]] = values[target_vehicles[inherits]]
        return replace(movements, entry_legs=entry_legs, exit_legs=exit_legs, turns=turns)

    @cached_property
    def is_vehicle_included(self) -> np.ndarray:
        """Per vehicle: whether it passes the filters of class and time."""
        vehicles, settings = self.space.traffic_model.vehicles, self.settings
        start, end = settings.period or (-np.inf, np.inf)
        is_included = (vehicles.times[:, 0] >= start) & (vehicles.times[:, 0] < end)
        if settings.classes is not None:
            classes = np.array(self.tracks.classes)[
                self.tracks.entry_indices[vehicles.first_tracks]
            ]
            is_included &= np.isin(classes, settings.classes)
        return is_included

    @property
    def filter_description(self) -> str:
        """What passes the filters; empty with none."""
        classes, period, phrases = self.settings.classes, self.settings.period, []
        if classes is not None:
            phrases.append(", ".join(name or "no class" for name in classes) or "nothing")
        if period:
            clipped_period = np.clip(period, self.tracks.times.min(), self.tracks.times.max())
            phrases.append(
                "entering from {} to {}".format(*map(self.clock.format_time, clipped_period))
            )
        return "; ".join(phrases)

    @cached_property
    def counts(self) -> TurningCounts | None:
        """None where the scene is no junction."""
        if not self.movements.is_junction:
            return None
        start, end = self.settings.period or (-np.inf, np.inf)
        arguments = (self.is_vehicle_included, self.clock, (start, end), (self.north, self.y_down))
        # Not again at each move of a slider, which changes no movement.
        movements = self.movements
        key = [
            "counts",
            self.tracks.digest,
            self.settings.get_key("classes", "period"),
            repr((movements.legs, *arguments[1:])),
        ]
        key.append(
            hashlib.sha256(np.r_[movements.entry_legs, movements.exit_legs].data).hexdigest()
        )
        return self.space.cache.memoise(
            key, lambda: count_movements(self.space.traffic_model, movements, *arguments)
        )

    def generate_names(self) -> list[str]:
        """The movement, or a number."""
        vehicles, movements = self.space.traffic_model.vehicles, self.movements
        leg_count = len(movements.legs)
        codes = np.where(
            movements.turns != "unknown", movements.entry_legs * leg_count + movements.exit_legs, -1
        )
        names = []
        for cluster, medoid in enumerate(self.medoids):
            kind = vehicles.kinds[vehicles.vehicle_by_track[medoid]]
            name = (
                f"{ {VEHICLE: 'Route', CYCLE: 'Cycle route', PEDESTRIAN: 'Walk'}[kind] } {cluster}"
            )
            member_codes = codes[vehicles.vehicle_by_track[self.labels == cluster]]
            code_counts = np.bincount(member_codes[member_codes >= 0], minlength=1)
            if movements.is_junction and code_counts.max() >= max(
                MIN_NAMING_FRACTION * code_counts.sum(), len(member_codes) / 3
            ):
                entry_name, exit_name = (
                    movements.legs[index].name
                    for index in divmod(int(code_counts.argmax()), leg_count)
                )
                name = f"{entry_name} to {exit_name}" + (", cycles" if kind == CYCLE else "")
            names.append(name)
        return names

    @cached_property
    def centre_lines(self) -> CentreLines:
        """Each cluster's centre line, from its whole and ordinary tracks where it has any."""
        traffic_model = self.space.traffic_model
        vehicles, vehicle_by_track = traffic_model.vehicles, traffic_model.vehicles.vehicle_by_track
        is_reference = (
            vehicles.is_moving
            & ~vehicles.is_truncated.any(axis=1)
            & (traffic_model.max_scores <= 1)
        )[vehicle_by_track]
        lacks_reference = ~np.isin(self.labels, self.labels[is_reference])
        labels = np.where(is_reference | lacks_reference, self.labels, -1)
        return fit_centre_lines(
            vehicles.paths[vehicle_by_track],
            labels,
            vehicles.kinds[vehicle_by_track],
            traffic_model.scale.lane_width,
        )

    @property
    def site(self) -> Site:
        """These routes and legs, to label another day's file with."""
        # There, clusters are numbered afresh, and a number in a name would mislead.
        names = [
            f"Saved {name.lower()}"
            if name.split()[-1] == str(index)
            and not self.edited.names.get(self.edited.labels[medoid])
            else name
            for index, (name, medoid) in enumerate(zip(self.names, self.medoids))
        ]
        legs = self.movements.legs if self.movements.is_junction else []
        return Site(
            names,
            self.centre_lines,
            legs,
            self.tracks.unit,
            self.north,
            self.y_down,
            self.tracks.origin,
        )

    @property
    def visible(self) -> np.ndarray:
        return self.is_vehicle_included[self.space.traffic_model.vehicles.vehicle_by_track]

    def get_remarks(self) -> np.ndarray:
        vehicles, remarks = self.space.traffic_model.vehicles, super().get_remarks()
        for end, name in enumerate(("start", "end")):
            remarks[vehicles.is_truncated[vehicles.vehicle_by_track, end]] = Explanation(
                "incomplete", f"cut by the recording's {name}"
            )
        remarks[find_parked_tracks(self.space.traffic_model)] = Explanation("parked")
        return remarks

    def get_label_columns(self, explain: Sequence[int] | None = None) -> dict[str, np.ndarray]:
        columns = super().get_label_columns(explain) | build_movement_columns(
            self.space.traffic_model, self.movements
        )
        columns["cluster_name"][
            (self.labels < 0) & find_parked_tracks(self.space.traffic_model)
        ] = "Parked"
        return columns

    def bisect(self, members: np.ndarray) -> np.ndarray:
        vehicles = self.space.traffic_model.vehicles
        return bisect_points(vehicles.paths[vehicles.vehicle_by_track[members], ::6])[1]

    def assign(self, tracks: Iterable[ArrayLike], kind: str = "car") -> np.ndarray:
        """Return the cluster of each new track, or -1 if it is on no route.

        Args:
            tracks: Whole or partial (points, 2) arrays, in the analysis's own coordinates.
            kind: Their class, such as "car", "bicycle" or "pedestrian".
        """
        if isinstance(tracks, str | Path):
            raise TypeError(
                "assign takes arrays; to label a file, use analyse(file, site=result.site)"
            )
        series = Series.from_arrays(tracks)
        if len(series) and series.values.shape[1] != 2:
            raise ValueError("a track must have the shape (points, 2)")
        paths = to_complex(
            resample_by_arc_length(series, STATION_COUNT).values.reshape(-1, STATION_COUNT, 2)
        )
        return self.centre_lines.assign_paths(paths, np.full(len(series), classify_road_user(kind)))
