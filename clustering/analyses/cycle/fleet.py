"""The vehicles behind the logs: their shares, their weights, and two halves to compare."""

from dataclasses import dataclass

import numpy as np

from clustering.analyses.cycle.cleaning import Trips
from clustering.analyses.cycle.indicators import KMH_PER_MPS, DrivingProfile, compute_profile
from clustering.analyses.cycle.settings import CycleSettings
from clustering.core.tracks import Tracks
from clustering.errors import InputError
from clustering.io.roles import words_of
from clustering.io.speeds import TO_SI
from clustering.io.times import DAY_S
from clustering.settings.reading import SPEED_UNITS

# Each half needs this fraction of the data, or the next grouping is tried.
MIN_HALF_FRACTION = 0.25


def find_excluded_logs(logs: Tracks, settings: CycleSettings) -> np.ndarray:
    vehicles = logs.vehicles
    for name in set(settings.exclude) - set(vehicles):
        listed_names = ", ".join(list(dict.fromkeys(vehicles))[:20])
        raise InputError(f"There is no vehicle {name!r}. The vehicles are: {listed_names}.")
    if (is_excluded := np.isin(vehicles, settings.exclude)).all():
        raise InputError("Every vehicle is excluded.")
    return is_excluded


def describe_speed_source(logs: Tracks) -> str:
    """Return a text such as "'speed', from GPS; in steps of 0.1 km/h; every 1 s"."""
    column = logs.columns.get("speed", "")
    speeds, unit = logs.values[:200_000, 0], SPEED_UNITS[logs.unit]
    steps = np.diff(np.unique((speeds / TO_SI[logs.unit]).round(6)))
    step = float(f"{np.median(steps):.2g}") if len(steps) else 0
    is_continuous = step * TO_SI[logs.unit] * KMH_PER_MPS < 0.03
    words, intervals = words_of(column), np.diff(logs.times[:10_000])
    if not column:
        kind = "Worked out from the positions"
    elif "gps" in words or "gnss" in words:
        kind = f"{column!r}, from GPS"
    elif {"obd", "can", "wheel", "ecu"} & set(words.split()):
        kind = f"{column!r}, from the vehicle"
    else:
        obd = step == 1 and logs.unit == "kmh"
        kind = f"{column!r}, " + ("probably from OBD" if obd else "of an unstated source")
    resolution = "finer than 0.03 km/h" if is_continuous else f"in steps of {step:g} {unit}"
    rate_text = (
        f"every {np.median(intervals[intervals > 0]):.3g} s" if logs.is_timed else "with no clock"
    )
    return f"{kind}; {resolution}; {rate_text}"


@dataclass(frozen=True)
class Fleet:
    """`vehicle_by_second` indexes `names`. `weights` are by second too."""

    names: list[str]
    vehicle_by_second: np.ndarray
    weights: np.ndarray

    @classmethod
    def from_logs(cls, logs: Tracks, trips: Trips, weighs_equally: bool) -> Fleet:
        names, vehicle_by_log = np.unique(logs.vehicles, return_inverse=True)
        vehicle_by_second = np.repeat(vehicle_by_log[trips.log_indices], trips.series.lengths)
        seconds = np.bincount(vehicle_by_second)
        weights = (
            len(vehicle_by_second) / np.count_nonzero(seconds) / seconds[vehicle_by_second]
            if weighs_equally
            else np.ones(len(vehicle_by_second))
        )
        return cls(names.tolist(), vehicle_by_second, weights)

    @property
    def seconds(self) -> np.ndarray:
        return np.bincount(self.vehicle_by_second, minlength=len(self.names))

    def split_in_halves(
        self, trips: Trips, has_dates: bool
    ) -> tuple[str, DrivingProfile, DrivingProfile]:
        """Return the name of the grouping that split the data, and each half's profile."""
        log_by_second = np.repeat(trips.log_indices, trips.series.lengths)
        days = (trips.times // DAY_S).astype(int) * has_dates
        groupings = {
            "vehicle": self.vehicle_by_second,
            "day": np.unique(log_by_second * 100_000 + days, return_inverse=True)[1]
            if has_dates
            else 0 * days,
            "trip": trips.series.item_indices,
            "time": np.arange(len(days)) * 2 // len(days),
        }
        for grouping in groupings:
            groups = groupings[grouping]
            sizes = np.bincount(groups, self.weights)
            totals = [0.0, 0.0]
            sides = np.zeros(groups.max() + 1, bool)
            for group in np.argsort(-sizes, kind="stable"):
                sides[group] = totals[1] < totals[0]
                totals[int(sides[group])] += sizes[group]
            if min(totals) >= MIN_HALF_FRACTION * sum(totals):
                break
        first, second = (
            compute_profile(trips.speeds[half], trips.accelerations[half], self.weights[half])
            for half in (~sides[groups], sides[groups])
        )
        return grouping, first, second
