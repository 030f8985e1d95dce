"""A finished cycle: its speeds, and the source of each part."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from clustering.analyses.cycle.indicators import DrivingProfile, compute_profile
from clustering.analyses.cycle.segment_index import SegmentIndex


@dataclass(frozen=True)
class CyclePart:
    """Seconds `start` to `end` of the cycle, from `offset` seconds into the micro-trip `item`.

    A ramp has no item. A part that `is_joined` follows the previous one without a stop.
    """

    start: int
    end: int
    item: int | None
    offset: int
    is_joined: bool
    is_whole: bool


@dataclass(frozen=True)
class Cycle:
    speeds: np.ndarray
    parts: list[CyclePart]

    @classmethod
    def from_runs(cls, segment_index: SegmentIndex, runs: list[np.ndarray]) -> Cycle:
        """Order `runs` from the slowest to the fastest, as the standard cycles do."""

        def get_run_speeds(run: np.ndarray) -> np.ndarray:
            return np.concatenate([segment_index.speeds[start:stop] for start, stop in run])

        runs, parts, time_s = sorted(runs, key=lambda run: get_run_speeds(run).max()), [], 0
        for run in runs:
            for index, (start, stop) in enumerate(run.tolist()):
                segment = int(segment_index.segment_by_second[start])
                item = segment if segment < len(segment_index.segments) - 2 else None
                is_whole = (
                    len(run) == 1 and [start, stop] == segment_index.segments[segment].tolist()
                )
                offset = start - int(segment_index.segments[segment, 0])
                parts.append(
                    CyclePart(
                        time_s, time_s := time_s + stop - start, item, offset, index > 0, is_whole
                    )
                )
        return cls(np.concatenate([*map(get_run_speeds, runs), [0.0]]), parts)

    @cached_property
    def profile(self) -> DrivingProfile:
        return compute_profile(self.speeds)

    @property
    def join_count(self) -> int:
        return sum(part.is_joined for part in self.parts)

    @property
    def items(self) -> list[int]:
        return list(dict.fromkeys(part.item for part in self.parts if part.item is not None))
