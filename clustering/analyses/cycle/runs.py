"""A run goes from rest to rest: a whole micro-trip, or parts joined at matching states.

It is a row of integers: its part count, then each part's first second and its end. The functions
here propose a change to a run, and return whether it is possible.

They are compiled into the search, whose disk cache does not notice a change to this file: delete
the `__pycache__` directory beside it after one.
"""

from typing import Any

import numpy as np

from clustering.analyses.cycle.segment_index import ANYWHERE, NEAR_END, NEAR_START, SegmentIndex
from clustering.core.inlining import inlined

MAX_PART_COUNT = 8
RUN_ROW_LENGTH = 1 + 2 * MAX_PART_COUNT
# The minimum duration of a part between two joins, and of any other part.
MIN_INNER_PART_S, MIN_PART_S = 20, 5
MAX_TRIMMED_IDLE_FRACTION = 0.25
# A part may be extended to its own micro-trip's start or end if that is this near.
MAX_OWN_END_S = 300


@inlined
def draw_integer(rng_state: Any, count: int) -> int:
    """Return a random integer below `count`, by xorshift. Each search has its own `rng_state`."""
    bits = rng_state[0]
    bits ^= bits << np.uint64(13)
    bits ^= bits >> np.uint64(7)
    bits ^= bits << np.uint64(17)
    rng_state[0] = bits
    return np.int64((bits >> np.uint64(32)) * np.uint64(max(count, 1)) >> np.uint64(32))  # type: ignore[return-value]


@inlined
def _draw_matching_second(
    segment_index: SegmentIndex, rng_state: Any, second: int, table: int, low: int, high: int
) -> int:
    """Return a random second from `low` up to `high` in the same join cell as `second`, or -1."""
    cell, sorted_seconds = segment_index.cells[second], segment_index.tables[table]
    first, last = segment_index.cell_starts[table, cell], segment_index.cell_starts[table, cell + 1]
    if low > 0 or high < len(segment_index.speeds):
        first, last = (
            _bisect_left(sorted_seconds, first, last, low),
            _bisect_left(sorted_seconds, first, last, high),
        )
    return sorted_seconds[first + draw_integer(rng_state, last - first)] if last > first else -1


@inlined
def _bisect_left(sorted_seconds: Any, first: int, last: int, second: int) -> int:
    while first < last:
        middle = (first + last) // 2
        first, last = (middle + 1, last) if sorted_seconds[middle] < second else (first, middle)
    return first


@inlined
def _append_part(run: Any, start: int, stop: int) -> bool:
    if run[0] == MAX_PART_COUNT:
        return False
    run[1 + 2 * run[0]], run[2 + 2 * run[0]] = start, stop
    run[0] += 1
    return True


@inlined
def _prepend_part(run: Any, start: int, stop: int) -> bool:
    if run[0] == MAX_PART_COUNT:
        return False
    for index in range(2 * run[0], 0, -1):
        run[index + 2] = run[index]
    run[0], run[1], run[2] = run[0] + 1, start, stop
    return True


@inlined
def _complete_tail(segment_index: SegmentIndex, rng_state: Any, run: Any) -> bool:
    """Extend `run` to rest: by its own micro-trip's stop, another's, or a ramp."""
    end, second_count = run[2 * run[0]], len(segment_index.speeds)
    segment = segment_index.segment_by_second[end - 1]
    stop = segment_index.segments[segment, 1]
    if segment_index.rest_flags[segment] & 2 and (
        end == stop or (stop - end < MAX_OWN_END_S and draw_integer(rng_state, 2))
    ):
        run[2 * run[0]] = stop
        return True
    if end == stop:
        return False
    stays_in_segment = segment_index.rest_flags[segment] & 2 and draw_integer(rng_state, 2)
    other = _draw_matching_second(
        segment_index,
        rng_state,
        end,
        NEAR_END,
        end + 1 if stays_in_segment else 0,
        stop if stays_in_segment else second_count,
    )
    if other >= 0:
        return _append_part(
            run, other, segment_index.segments[segment_index.segment_by_second[other], 1]
        )
    ramp_end, steps = (
        segment_index.segments[-1, 1],
        int((segment_index.speeds[end - 1] - 0.5) / segment_index.ramp_step),
    )
    return not stays_in_segment and steps > 0 and _append_part(run, ramp_end - steps, ramp_end)


@inlined
def _complete_head(segment_index: SegmentIndex, rng_state: Any, run: Any) -> bool:
    segment = segment_index.segment_by_second[run[1]]
    start = segment_index.segments[segment, 0]
    if segment_index.rest_flags[segment] & 1 and (
        segment_index.speeds[run[1]] == 0
        or (run[1] - start < MAX_OWN_END_S and draw_integer(rng_state, 2))
    ):
        run[1] = start
        return True
    stays_in_segment = segment_index.rest_flags[segment] & 1 and draw_integer(rng_state, 2)
    other = _draw_matching_second(
        segment_index,
        rng_state,
        run[1],
        NEAR_START,
        start if stays_in_segment else 0,
        run[1] if stays_in_segment else len(segment_index.speeds),
    )
    if other >= 0:
        return _prepend_part(
            run, segment_index.segments[segment_index.segment_by_second[other], 0], other
        )
    ramp, steps = (
        segment_index.segments[-2, 0],
        int((segment_index.speeds[run[1]] - 0.5) / segment_index.ramp_step),
    )
    return not stays_in_segment and _prepend_part(run, ramp, ramp + steps + 1)


@inlined
def set_whole_segment(segment_index: SegmentIndex, segment: int, run: Any) -> bool:
    run[0] = 0
    return _append_part(run, segment_index.segments[segment, 0], segment_index.segments[segment, 1])


@inlined
def grow_run(
    segment_index: SegmentIndex, rng_state: Any, second: int, max_length_s: int, run: Any
) -> bool:
    """Replace `run` by a new one around `second`."""
    start, stop = segment_index.segments[segment_index.segment_by_second[second]]
    length = MIN_INNER_PART_S + draw_integer(rng_state, 1 + draw_integer(rng_state, max_length_s))
    run[0], first = 0, max(start, second - draw_integer(rng_state, length))
    _append_part(run, first, min(stop - draw_integer(rng_state, 2), first + length))
    return (
        run[2] > run[1]
        and _complete_tail(segment_index, rng_state, run)
        and _complete_head(segment_index, rng_state, run)
    )


@inlined
def mutate_run(segment_index: SegmentIndex, rng_state: Any, max_length_s: int, run: Any) -> bool:
    """Trim the idle, move a join, or give `run` another head, middle or tail."""
    move, index = draw_integer(rng_state, 10), draw_integer(rng_state, run[0])
    start, stop = run[1 + 2 * index], run[2 + 2 * index]
    segment = segment_index.segment_by_second[start]
    if move == 0:
        segment = segment_index.segment_by_second[run[1]]
        run[1] = segment_index.segments[segment, 0] + draw_integer(
            rng_state, 1 + int(MAX_TRIMMED_IDLE_FRACTION * segment_index.idle_durations[segment])
        )
        return True
    if segment >= len(segment_index.segments) - 2:
        return False
    if move <= 4 and index + 1 < run[0]:
        following = segment_index.segment_by_second[run[3 + 2 * index]]
        max_shift = 4 << draw_integer(rng_state, 7)
        second = min(
            max(stop + draw_integer(rng_state, 2 * max_shift + 1) - max_shift, start + 1),
            segment_index.segments[segment, 1] - 1,
        )
        other = _draw_matching_second(
            segment_index,
            rng_state,
            second,
            ANYWHERE,
            segment_index.segments[following, 0],
            run[4 + 2 * index],
        )
        run[2 + 2 * index], run[3 + 2 * index] = second, other
        return other >= 0
    # Often close to an end, which changes little.
    offset = draw_integer(rng_state, min(stop - start, 8 << draw_integer(rng_state, 8)))
    if move % 2:
        second = start + offset
        for position in range(1, 2 * (run[0] - index) + 1):
            run[position] = run[position + 2 * index]
        run[0], run[1] = run[0] - index, second
        return _complete_head(segment_index, rng_state, run)
    second = stop - 1 - offset
    run[0], run[2 + 2 * index] = index + 1, second
    if second == start:
        return False
    while draw_integer(rng_state, 3) == 0:
        other = _draw_matching_second(
            segment_index, rng_state, run[2 * run[0]], ANYWHERE, 0, len(segment_index.speeds)
        )
        end = min(
            other + MIN_INNER_PART_S + draw_integer(rng_state, max_length_s // 2),
            segment_index.segments[segment_index.segment_by_second[other], 1] - 1,
        )
        if other < 0 or end <= other or not _append_part(run, other, end):
            return False
    return _complete_tail(segment_index, rng_state, run)


@inlined
def is_valid_run(segment_index: SegmentIndex, run: Any, max_rise: float, max_fall: float) -> bool:
    """Check for parts that are too short, repeated seconds, and joins that are too steep."""
    for index in range(run[0]):
        start, stop = run[1 + 2 * index], run[2 + 2 * index]
        segment = segment_index.segment_by_second[start]
        if run[0] > 1 and segment < len(segment_index.segments) - 2:
            moving_s = stop - max(
                start, segment_index.segments[segment, 0] + segment_index.idle_durations[segment]
            )
            if moving_s < (MIN_INNER_PART_S if 0 < index < run[0] - 1 else MIN_PART_S):
                return False
        for earlier in range(index):
            is_disjoint = (
                run[2 + 2 * earlier] + MIN_PART_S <= start
                or stop + MIN_PART_S <= run[1 + 2 * earlier]
            )
            if segment_index.segment_by_second[run[1 + 2 * earlier]] == segment and not is_disjoint:
                return False
        if (
            index
            and not -max_fall
            <= segment_index.speeds[start] - segment_index.speeds[run[2 * index] - 1]
            <= max_rise
        ):
            return False
    return True
