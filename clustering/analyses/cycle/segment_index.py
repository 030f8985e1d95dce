"""The cleaned seconds, indexed for the search: prefix sums, and the seconds that can be joined."""

from typing import Any, NamedTuple

import numpy as np
from numba import njit

from clustering.analyses.cycle.cleaning import Trips
from clustering.analyses.cycle.indicators import (
    KMH_PER_MPS,
    SUM_COUNT,
    DrivingProfile,
    accumulate_second,
    encode_bins,
)
from clustering.analyses.cycle.microtrips import MicroTripBounds

# Two seconds may be joined if they share a cell of this many km/h and m/s2.
JOIN_KMH, JOIN_MPS2 = 0.5, 0.1
# A launch or a stop is borrowed from within this many seconds of it.
MAX_BORROWED_S = 240
MIN_RAMP_MPS2, MAX_RAMP_S = 0.6, 400
ANYWHERE, NEAR_START, NEAR_END = range(3)


class SegmentIndex(NamedTuple):
    """Arrays by second cover the data and then two ramps, which are the last two `segments`.

    `tables[kind]` lists seconds by cell and then in order, from `cell_starts[kind, cell]`.
    `weighted_seconds` repeats the moving seconds in proportion to their weights.
    """

    speeds: np.ndarray
    prefix_sums: np.ndarray
    bins: np.ndarray
    cells: np.ndarray
    segment_by_second: np.ndarray
    segments: np.ndarray
    # By segment: 1 if it starts at rest, plus 2 if it ends at rest; and the seconds of its first
    # idle.
    rest_flags: np.ndarray
    idle_durations: np.ndarray
    tables: np.ndarray
    cell_starts: np.ndarray
    weighted_seconds: np.ndarray
    whole_segments: np.ndarray
    ramp_step: float
    # The data's fraction of time in each bin. The last entry is for any bin that it lacks.
    bin_fractions: np.ndarray


def build_segment_index(
    trips: Trips,
    bounds: MicroTripBounds,
    weights: np.ndarray,
    data: DrivingProfile,
    max_accel: float,
) -> SegmentIndex:
    ramp_accel = float(
        np.clip(data.indicators["mean_acceleration_mps2"], MIN_RAMP_MPS2, max_accel / 2)
    )
    step = max(
        round(ramp_accel * KMH_PER_MPS, 1), round(float(trips.speeds.max()) / MAX_RAMP_S + 0.1, 1)
    )
    ramp = (np.arange(int(trips.speeds.max() / step) + 3) * step).round(3)
    count, spans = len(trips.speeds), bounds.spans
    speeds = np.r_[trips.speeds, ramp, ramp[:0:-1], 0]
    accelerations = np.r_[trips.accelerations, np.diff(speeds[count:], append=0) / KMH_PER_MPS]
    segments = np.r_[spans, [[count, count + len(ramp)], [count + len(ramp), len(speeds) - 1]]]
    segment_by_second = np.full(len(speeds), -1, np.int32)
    for index, (start, stop) in enumerate(segments.tolist()):
        segment_by_second[start:stop] = index
    rest_flags = np.r_[(bounds.starts_at_rest + 2 * bounds.ends_at_rest)[bounds.is_kept], 1, 2]
    moving = np.flatnonzero(speeds > 0)
    idles = moving[np.searchsorted(moving, segments[:, 0])] - segments[:, 0]

    # A trip's last second has no acceleration to be matched by.
    is_joinable = (speeds > 0) & (segment_by_second >= 0) & (np.arange(len(speeds)) < count)
    is_joinable[trips.offsets[1:] - 1] = False
    steps = accelerations // JOIN_MPS2
    cells = np.unique((speeds // JOIN_KMH) * 4096 + steps, return_inverse=True)[1].astype(np.int32)
    seconds, segment_indices = np.arange(len(speeds)), segment_by_second.clip(0)
    near_start = (rest_flags[segment_indices] & 1 > 0) & (
        seconds - segments[segment_indices, 0] - idles[segment_indices] < MAX_BORROWED_S
    )
    near_end = (rest_flags[segment_indices] & 2 > 0) & (
        segments[segment_indices, 1] - seconds < MAX_BORROWED_S
    )
    tables = np.zeros((3, is_joinable.sum() + 1), np.int32)
    cell_starts = np.zeros((3, cells.max() + 2), np.int32)
    order = np.argsort(cells, kind="stable")
    for kind, mask in enumerate((is_joinable, is_joinable & near_start, is_joinable & near_end)):
        table_seconds = order[mask[order]]
        tables[kind, : len(table_seconds)] = table_seconds
        cell_starts[kind, 1:] = np.bincount(
            cells[table_seconds], minlength=cells.max() + 1
        ).cumsum()

    data_bins = np.array(sorted(data.bin_fractions))
    bins = encode_bins(speeds, accelerations)
    bin_indices = np.minimum(np.searchsorted(data_bins, bins), len(data_bins) - 1)
    usable = np.flatnonzero(is_joinable)
    cumulative_weights = weights[usable].cumsum()
    weighted_seconds = usable[
        np.searchsorted(
            cumulative_weights, np.linspace(0, cumulative_weights[-1], len(usable), endpoint=False)
        )
    ]
    return SegmentIndex(
        speeds,
        _compute_sums_by_second(speeds, accelerations).cumsum(axis=0),
        np.where(data_bins[bin_indices] == bins, bin_indices, len(data_bins)).astype(np.int16),
        cells,
        segment_by_second,
        segments,
        rest_flags,
        idles,
        tables,
        cell_starts,
        weighted_seconds,
        np.flatnonzero(rest_flags == 3),
        step,
        np.array([*(data.bin_fractions[cell] for cell in data_bins), 0], np.float32),
    )


@njit(nogil=True, cache=True)
def _compute_sums_by_second(speeds: Any, accelerations: Any) -> Any:
    """Return each second's indicator sums, after a row of zeros."""
    sums = np.zeros((len(speeds) + 1, SUM_COUNT))
    for second in range(len(speeds)):
        accumulate_second(sums[second + 1], speeds[second], accelerations[second], 1.0)
    return sums
