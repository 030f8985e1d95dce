"""The reader's output: tracks or logs, with a record of every repair."""

import hashlib
import json
from dataclasses import dataclass, field
from dataclasses import fields as dataclass_fields
from functools import cached_property
from typing import Any, ClassVar

import numpy as np

from clustering.core.series import Series

# An id that several vehicles used -> the times at which it passed from one to the next.
IdReuseTimes = dict[str, list[float]]


@dataclass(frozen=True)
class Tracks:
    """The lists have an entry for every track, sorted by source and id.

    The arrays hold only the tracks that are not excluded: `channels` and a time for each point. The
    channels are x and y; or a speed log's, in SI units; or a log's own columns, with NaN for a
    missing value. `unit` is that of x and y, or of the speed in the file. `origin` is the longitude
    and latitude of (0, 0), if that is known.
    """

    cache_name: ClassVar[str] = "tracks"
    sources: list[str]
    ids: list[str]
    labels: list[str]
    classes: list[str]
    exclusion_reasons: list[str]
    channels: list[str]
    values: np.ndarray
    times: np.ndarray
    lengths: np.ndarray
    time_kind: str
    unit: str
    origin: list[float] | None
    columns: dict[str, str]
    repairs: dict[str, int]
    notes: list[str]
    skipped_files: list[str]
    # A table that became a log of another key, or a part of one -> that source and id.
    renamed: dict[str, list[str]] = field(default_factory=dict)
    # Of logs: the columns that are no channels -> why.
    ignored_columns: dict[str, str] = field(default_factory=dict)
    # Of tracks: a source -> the ids in it that stand for several vehicles.
    reused: dict[str, IdReuseTimes] = field(default_factory=dict)
    # Of speed logs: the sources whose clocks were unrolled; and a source -> each trip's vehicle.
    restarted: list[str] = field(default_factory=list)
    trip_vehicles: dict[str, dict[str, str]] = field(default_factory=dict)
    # Of logs: what holds one log in the files, as a key of `LOG_LAYOUTS`.
    log_layout: str = "file"

    @property
    def y_down(self) -> bool:
        """Unless the user says otherwise: a picture's y grows downward."""
        return self.unit == "px"

    @property
    def is_timed(self) -> bool:
        """Whether `times` are seconds, and not frames or the rows' order."""
        return self.time_kind in ("seconds", "clock")

    @cached_property
    def series(self) -> Series:
        return Series.from_lengths(self.values, self.lengths)

    @cached_property
    def digest(self) -> str:
        """A hash of all that an analysis may learn from. The labels are not part of it."""
        context = json.dumps(
            [
                self.series.digest,
                self.channels,
                self.time_kind,
                self.classes,
                self.exclusion_reasons,
            ]
        )
        files = np.unique(self.sources, return_inverse=True)[1]
        return hashlib.sha256(context.encode() + self.times.tobytes() + files.tobytes()).hexdigest()

    @cached_property
    def entry_indices(self) -> np.ndarray:
        """For each track in `series`, its index in the lists."""
        return np.flatnonzero([not reason for reason in self.exclusion_reasons])

    @cached_property
    def item_indices(self) -> dict[tuple[str, str], int]:
        """An item's key -> its index in `series`."""
        return {self.get_key(entry): item for item, entry in enumerate(self.entry_indices.tolist())}

    @cached_property
    def vehicles(self) -> np.ndarray:
        """For each log in `series`: its vehicle; or its directory, if there are several;
        or its id.
        """
        directories = np.array(
            [self.sources[entry].rpartition("/")[0] for entry in self.entry_indices]
        )
        ids = np.array([self.ids[entry] for entry in self.entry_indices])
        ids = np.where(directories != "", directories, ids) if len(set(directories)) > 1 else ids
        trip_vehicles = [
            self.trip_vehicles.get(self.sources[entry], {}).get(self.ids[entry], "")
            for entry in self.entry_indices
        ]
        return np.where(np.array(trip_vehicles) != "", trip_vehicles, ids)

    def get_times_s(self, frame_rate: float | None) -> np.ndarray:
        """Rows with no clock come one a second, unless the user gives their rate."""
        return self.times / (1 if self.is_timed else frame_rate or 1)

    def get_key(self, entry: int) -> tuple[str, str]:
        """Return (source, id), which identifies the same data under any settings."""
        return self.sources[entry], self.ids[entry]

    @cached_property
    def names(self) -> list[str]:
        """What to call each track in `series`: its id, and its file where there are several."""
        has_several_sources = self.sources[0] != self.sources[-1]
        keys = ((self.sources[entry], self.ids[entry]) for entry in self.entry_indices)
        return [
            f"{name} ({source})"
            if has_several_sources and not _is_named_after_file(name, source)
            else name
            for source, name in keys
        ]


@dataclass(frozen=True, kw_only=True)
class Segments(Tracks):
    """Windows, micro-trips or phases. For every entry of the lists: the id of the log that it was
    cut from, its start and end in that log's own time, and the time at which that log starts.
    """

    cache_name: ClassVar[str] = "segments"
    parent_ids: list[str]
    spans: np.ndarray
    parent_start_times: np.ndarray

    def get_key(self, entry: int) -> tuple[str, str]:
        """The id holds the time range, since a segment's number depends on the settings."""
        start, end = self.spans[entry] - self.parent_start_times[entry]
        return self.sources[entry], f"{self.parent_ids[entry]}@{start:.3f}-{end:.3f}"


def create_segments(
    logs: Tracks,
    log_indices: np.ndarray,
    spans: np.ndarray,
    exclusion_reasons: list[str],
    **arrays: Any,
) -> Segments:
    """Return the segments of `logs`. A log with no segment stays listed, as excluded.

    Args:
        log_indices: Each segment's index in `logs.series`, in rising order.
        spans: (segments, 2) start and end times.
        exclusion_reasons: Per segment, empty for one that is kept.
        arrays: The `values`, `times` and `lengths` of the kept segments.
    """
    entries = logs.entry_indices[log_indices]
    numbers = np.arange(len(log_indices)) - np.searchsorted(log_indices, log_indices) + 1
    ids = [
        f"{logs.ids[index]}#{number}" for index, number in zip(entries.tolist(), numbers.tolist())
    ]
    unsegmented = np.setdiff1d(np.arange(len(logs.ids)), entries)
    ids += [logs.ids[index] for index in unsegmented]
    exclusion_reasons = exclusion_reasons + [
        logs.exclusion_reasons[index] or "a log with nothing usable" for index in unsegmented
    ]
    order = np.argsort(entries := np.r_[entries, unsegmented], kind="stable")
    missing_times = np.full(len(unsegmented), np.nan)

    def expand_to_segments(values: list[str]) -> list[str]:
        return [values[index] for index in entries[order].tolist()]

    fields = {entry.name: getattr(logs, entry.name) for entry in dataclass_fields(Tracks)}
    fields |= {name: expand_to_segments(fields[name]) for name in ("sources", "labels", "classes")}
    fields |= {
        "ids": [ids[index] for index in order],
        "exclusion_reasons": [exclusion_reasons[index] for index in order],
    }
    return Segments(
        **fields | arrays,
        parent_ids=expand_to_segments(logs.ids),
        spans=np.r_[spans, np.c_[missing_times, missing_times]][order],
        parent_start_times=np.r_[logs.times[logs.series.offsets[log_indices]], missing_times][
            order
        ],
    )


def _is_named_after_file(name: str, source: str) -> bool:
    stem = name.rpartition("#")[0] or name
    return source == stem or source.startswith(f"{stem}.")


def looks_like_pixels(tracks: Tracks) -> bool:
    """Positive coordinates, from near 0 up to a picture's size."""
    low, high = tracks.values.min(), tracks.values.max()
    return tracks.unit == "px" or (
        not tracks.unit and 200 < high < 8200 and -high / 8 < low < high / 3
    )
