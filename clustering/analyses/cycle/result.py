"""The outcome of Cycle: the cycle itself, built when first asked for, and how well it matches."""

import hashlib
import threading
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from clustering.analyses.cycle.classic import select_nearest_micro_trips
from clustering.analyses.cycle.cleaning import SLOPE_MARGIN, Trips
from clustering.analyses.cycle.cycles import Cycle
from clustering.analyses.cycle.fleet import Fleet
from clustering.analyses.cycle.indicators import (
    INDICATORS,
    KMH_PER_MPS,
    DrivingProfile,
    compute_profile,
)
from clustering.analyses.cycle.microtrips import MicroTripBounds
from clustering.analyses.cycle.reference import read_reference
from clustering.analyses.cycle.search import SearchTarget, search_cycle
from clustering.analyses.cycle.segment_index import SegmentIndex, build_segment_index
from clustering.analyses.cycle.settings import CycleSettings
from clustering.analyses.cycle.space import CycleSpace
from clustering.core.diagnostics import Explanation
from clustering.core.tracks import Segments
from clustering.errors import InputError
from clustering.pipeline.run import Run
from clustering.timeseries.result import SeriesResult

# Name -> the mean speed in km/h, idles included, below which it applies. They lie between those of
# the WLTC's four phases, which are 19, 40, 57 and 92, and of a city's worst hour.
ROAD_SPEED_LIMITS_KMH = {"Congested": 15, "Urban": 35, "Suburban": 65, "Highway": np.inf}
# With less data than this many cycles, the match is not to be trusted.
RECOMMENDED_CYCLE_LENGTHS = 10
# Whole micro-trips can fill a cycle this far, and seldom to the second.
CLASSIC_MIN_FRACTION = 0.93

# Several views ask for the same cycle at once.
_BUILD_LOCK = threading.RLock()


@dataclass(frozen=True)
class CycleResult(SeriesResult):
    run: Run[CycleSettings]
    tracks: Segments
    space: CycleSpace
    trips: Trips
    bounds: MicroTripBounds

    @property
    def settings(self) -> CycleSettings:
        return self.run.settings

    @property
    def fleet(self) -> Fleet:
        return self._memoise(
            "fleet",
            lambda: Fleet.from_logs(self.run.read(), self.trips, self.settings.equal_vehicles),
        )

    @property
    def data_profile(self) -> DrivingProfile:
        """What the cycle must match: every cleaned second."""
        return self._memoise(
            "data",
            lambda: compute_profile(
                self.trips.speeds, self.trips.accelerations, self.fleet.weights
            ),
        )

    @property
    def data_halves(self) -> tuple[str, DrivingProfile, DrivingProfile]:
        has_dates = self.tracks.time_kind == "clock"
        return self._memoise("halves", lambda: self.fleet.split_in_halves(self.trips, has_dates))

    @cached_property
    def reference(self) -> np.ndarray | None:
        return (
            read_reference(path) if (path := self.run.attachment_paths.get("reference")) else None
        )

    @property
    def time_fractions(self) -> np.ndarray:
        """Each cluster's share of the time in clusters."""
        is_clustered = self.labels >= 0
        seconds = self.tracks.lengths * self.fleet.weights[self.bounds.spans[:, 0]]
        return np.bincount(self.labels[is_clustered], seconds[is_clustered]) / (
            seconds[is_clustered].sum() or 1
        )

    @cached_property
    def pin_states(self) -> np.ndarray:
        """Per item: 1 if pinned and -1 if banned, in the settings or by an edit."""
        states, tracks = np.zeros(len(self.labels), int), self.tracks
        for state, names in ((1, self.settings.pin), (-1, self.settings.ban)):
            for name in names:
                matches = [
                    index
                    for index, entry in enumerate(tracks.entry_indices)
                    if name in (tracks.ids[entry], f"{tracks.sources[entry]}:{tracks.ids[entry]}")
                ]
                if len(matches) != 1:
                    problem = (
                        "names several micro-trips; write it as source:id"
                        if matches
                        else "is no micro-trip's id; labels.csv lists them"
                    )
                    raise InputError(f"{name!r} {problem}.")
                states[matches] = state
        for edit in self.run.edits:
            if edit["do"] == "wish":
                states[
                    [
                        tracks.item_indices[source, item_id]
                        for source, item_id in edit["tracks"]
                        if (source, item_id) in tracks.item_indices
                    ]
                ] = edit["wish"]
        return states

    @property
    def cycle(self) -> Cycle:
        """Raises `InputError` where none can be built."""
        is_classic = self.settings.selection == "classic"
        if (
            cycle := self.classic_cycle
            if is_classic
            else self._get_cycle(
                "optimised",
                lambda segment_index, target: search_cycle(
                    segment_index, target, self.settings.seed
                ),
            )
        ):
            return cycle
        remedy = "Unpin or allow some micro-trips" if self.pin_states.any() else "Add logs"
        remedy = "Match the data instead" if is_classic else remedy
        material = "whole micro-trips" if is_classic else "these micro-trips"
        raise InputError(
            f"No cycle of {self.settings.length} s can be made of {material}. {remedy}, or ask "
            "for another length."
        )

    @property
    def classic_cycle(self) -> Cycle | None:
        """The classic cycle. Where it is only for comparison, it may fall short of an
        exact length.
        """
        is_selected = self.settings.selection == "classic"

        def select_runs(
            segment_index: SegmentIndex, target: SearchTarget
        ) -> list[np.ndarray] | None:
            min_length = (
                target.min_length
                if is_selected
                else min(target.min_length, int(CLASSIC_MIN_FRACTION * target.max_length))
            )
            return select_nearest_micro_trips(
                segment_index, target._replace(min_length=min_length), self.space.series.values
            )

        return self._get_cycle(f"classic {is_selected}", select_runs)

    @property
    def messages(self) -> list[str]:
        cycle_lengths = len(self.trips.speeds) / self.settings.length_s[1]
        warning = f"The data is only {cycle_lengths:.0f} cycles long. "
        warning += f"{RECOMMENDED_CYCLE_LENGTHS} or more match better."
        return super().messages + ([warning] if cycle_lengths < RECOMMENDED_CYCLE_LENGTHS else [])

    def generate_names(self) -> list[str]:
        is_clustered, lengths = self.labels >= 0, self.tracks.lengths
        distances = (lengths * self.statistics.values[:, 0, 0])[is_clustered]
        speeds = np.bincount(self.labels[is_clustered], distances) / np.bincount(
            self.labels[is_clustered], lengths[is_clustered]
        )
        roads = (
            next(name for name, top in ROAD_SPEED_LIMITS_KMH.items() if speed < top)
            for speed in speeds
        )
        return [f"{road}, {speed:.0f} km/h" for road, speed in zip(roads, speeds)]

    def get_remarks(self) -> np.ndarray:
        remarks = super().get_remarks()
        remarks[~self.bounds.is_whole] = Explanation("incomplete", "cut by a gap")
        return remarks

    def _memoise[Value](self, name: object, compute: Callable[[], Value]) -> Value:
        with _BUILD_LOCK:
            return self.run.cache.memoise(
                [name, self.run.items_key, self.settings.equal_vehicles], lambda: [compute()]
            )[0]

    def _get_cycle(
        self,
        name: str,
        select_runs: Callable[[SegmentIndex, SearchTarget], list[np.ndarray] | None],
    ) -> Cycle | None:
        settings, (min_length, max_length) = self.settings, self.settings.length_s

        def build_cycle() -> Cycle | None:
            arguments = (
                self.trips,
                self.bounds,
                self.fleet.weights,
                self.data_profile,
                settings.most_accel,
            )
            segment_index = self._memoise("segment index", lambda: build_segment_index(*arguments))
            target = SearchTarget(
                np.array([self.data_profile.indicators[name] for name in INDICATORS]),
                self.time_fractions.astype(float),
                np.r_[self.labels, -1, -1].astype(np.int64),
                np.r_[self.pin_states < 0, False, False],
                np.flatnonzero(self.pin_states > 0),
                # A cycle of n seconds has n + 1 rows. Within a range, either count fits.
                min_length + 1,
                max(max_length, min_length + 1),
                settings.most_accel * KMH_PER_MPS - SLOPE_MARGIN / 2,
                settings.most_braking * KMH_PER_MPS - SLOPE_MARGIN / 2,
            )
            runs = select_runs(segment_index, target)
            return Cycle.from_runs(segment_index, runs) if runs else None

        selection_digest = hashlib.sha256(
            self.labels.tobytes() + self.pin_states.tobytes()
        ).hexdigest()
        return self._memoise([name, selection_digest, settings.length, settings.seed], build_cycle)
