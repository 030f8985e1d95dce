"""A site's routes and legs, saved as JSON, to label another day's tracks."""

import hashlib
import json
import os
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike

from clustering.analyses.routes.geometry.centre_lines import CentreLines
from clustering.analyses.routes.geometry.polylines import to_complex, to_xy
from clustering.analyses.routes.geometry.resampling import resample_by_arc_length
from clustering.analyses.routes.junction.legs import Leg, deserialise_legs, serialise_legs
from clustering.analyses.routes.preprocessing.vehicles import STATION_COUNT, classify_road_user
from clustering.analyses.routes.space import RouteSpace
from clustering.core.projection import to_degrees, to_metres
from clustering.core.series import Series
from clustering.errors import InputError
from clustering.methods.assignment import ClusterAssignment
from clustering.settings.reading import UNITS

FORMAT = 1
# If fewer of the moving tracks match a saved route, the user is asked to check the view.
MIN_MATCHED_FRACTION = 0.7
MAX_FILE_BYTES = 50_000_000


@dataclass(frozen=True)
class Site:
    """Named routes and legs. `north` is in degrees, and `origin` a longitude and latitude."""

    names: list[str]
    centre_lines: CentreLines
    legs: list[Leg]
    unit: str
    north: float
    y_down: bool
    origin: list[float] | None = None

    def to_json(self) -> str:
        fields = {
            "tracklens_site": FORMAT,
            "names": self.names,
            "unit": self.unit,
            "north": self.north,
            "y_down": self.y_down,
            "origin": self.origin,
            "legs": serialise_legs(self.legs),
            "routes": self.centre_lines.to_dict(),
        }
        return json.dumps(fields)

    @cached_property
    def digest(self) -> str:
        return hashlib.sha256(self.to_json().encode()).hexdigest()

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Site:
        try:
            with Path(path).open("rb") as file:
                return cls.from_json(file.read(MAX_FILE_BYTES), str(path))
        except OSError as error:
            raise InputError(f"{path}: it cannot be opened ({error.strerror}).") from None

    @classmethod
    def from_json(cls, text: bytes, source: str) -> Site:
        try:
            fields: Any = json.loads(text)
            if fields["tracklens_site"] <= FORMAT:
                names, centres = (
                    [*map(str, fields["names"])],
                    CentreLines.from_dict(fields["routes"]),
                )
                if len(names) != len(centres.lines) or fields["unit"] not in (*UNITS, ""):
                    raise ValueError
                orientation_fields = (
                    fields["unit"],
                    float(fields["north"]) % 360,
                    bool(fields["y_down"]),
                )
                origin = fields["origin"] and [float(fields["origin"][index]) for index in (0, 1)]
                if origin and not (abs(origin[0]) <= 180 and abs(origin[1]) <= 90):
                    raise ValueError
                return cls(
                    names, centres, deserialise_legs(fields["legs"]), *orientation_fields, origin
                )
        except ValueError, TypeError, LookupError, OverflowError, RecursionError:
            raise InputError(f"{source}: this is not a site.json that Tracklens saved.") from None
        raise InputError(f"{source}: a newer Tracklens saved this site. Upgrade to open it.")

    def reproject_to(self, origin: list[float] | None) -> Site:
        """Return the site about another `origin`. Each file in degrees is projected about
        its own.
        """
        if not (origin and self.origin):
            return self

        def reproject(xy: np.ndarray) -> np.ndarray:
            return to_metres(to_degrees(xy, self.origin or ()), origin)

        gates = [np.array(leg.gates) for leg in self.legs]
        legs = [
            replace(leg, gates=np.c_[reproject(leg_gates[:, :2]), leg_gates[:, 2]].tolist())
            for leg, leg_gates in zip(self.legs, gates)
        ]
        centres = replace(
            self.centre_lines, lines=to_complex(reproject(to_xy(self.centre_lines.lines)))
        )
        return replace(self, centre_lines=centres, legs=legs, origin=origin)

    def probabilities(self, track: ArrayLike, kind: str = "car") -> dict[str, float]:
        """Return route name -> probability for a whole or partial (points, 2) track,
        highest first.
        """
        series = Series.from_arrays([track])
        if series.values.shape[1] != 2:
            raise ValueError("a track must have the shape (points, 2)")
        if self.origin and (np.abs(series.values) <= (180, 90)).all() and series.extent < 1:
            series = Series(to_metres(series.values, self.origin), series.offsets)
        path = to_complex(resample_by_arc_length(series, STATION_COUNT).values)
        route_probabilities = self.centre_lines.compute_probabilities(
            path, classify_road_user(kind)
        )[-1]
        by_name: dict[str, float] = {}
        for index in np.argsort(-route_probabilities):
            by_name[self.names[index]] = by_name.get(self.names[index], 0) + float(
                route_probabilities[index]
            )
        return by_name


@dataclass(frozen=True)
class SiteLabels:
    cache_name: ClassVar[str] = "site_labels"
    labels: np.ndarray


def label_by_site(space: RouteSpace, site: Site) -> ClusterAssignment:
    """Return labels that index `site.names`."""
    tracks, vehicles = space.traffic_model.tracks, space.traffic_model.vehicles
    if site.unit and tracks.unit and site.unit != tracks.unit:
        units = f"in {UNITS[site.unit]}, but {tracks.sources[0]} is in {UNITS[tracks.unit]}"
        raise InputError(f"The saved routes are {units}.")

    def compute_labels() -> SiteLabels:
        return SiteLabels(
            np.where(
                vehicles.is_moving,
                site.centre_lines.assign_paths(vehicles.paths, vehicles.kinds),
                -1,
            )
        )

    labels = space.cache.get(SiteLabels, [tracks.digest, site.digest], compute_labels).labels
    matched_fraction = (labels >= 0).sum() / max(vehicles.is_moving.sum(), 1)
    warning = (
        f"Only {matched_fraction:.0%} of the tracks fit the saved routes. Is this the same view?"
    )
    return ClusterAssignment(
        labels[vehicles.vehicle_by_track],
        message=warning if matched_fraction < MIN_MATCHED_FRACTION else "",
    )
