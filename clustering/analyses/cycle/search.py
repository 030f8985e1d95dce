"""Chooses the runs of a cycle by simulated annealing."""

from typing import Any, NamedTuple

import numpy as np
from numba import njit

from clustering.analyses.cycle.indicators import (
    KMH_PER_MPS,
    SECONDS,
    SUM_COUNT,
    accumulate_second,
    compute_profile,
    fill_indicators,
)
from clustering.analyses.cycle.runs import (
    RUN_ROW_LENGTH,
    draw_integer,
    grow_run,
    is_valid_run,
    mutate_run,
    set_whole_segment,
)
from clustering.analyses.cycle.segment_index import SegmentIndex
from clustering.core.inlining import inlined
from clustering.core.parallel import map_in_threads

# The costs, in units of one indicator that is 1% off: of the total variation between the
# distributions, and between the clusters' shares of time; of a join; of a ramp; and of each second
# outside the length asked for.
DISTRIBUTION_COST, CLUSTER_MIX_COST, JOIN_COST, RAMP_COST, OVERRUN_COST = 60.0, 20.0, 0.35, 3.0, 0.5
# An error costs next to nothing up to about this many percent, and in proportion beyond it.
SOFT_ERROR_PCT, LARGE_ERROR_PCT = 0.5, 10
# Each round has this many searches of this many steps. They cool from one temperature to another,
# while the indicators' weight rises from one figure to another: held strictly from the start, they
# would freeze a cycle of the wrong make-up. A round starts from the best cycles of the one before.
ROUNDS = (
    (8, 250_000, (3.0, 0.2), (0.1, 0.4)),
    (4, 500_000, (0.6, 0.1), (0.2, 1.0)),
    (2, 700_000, (0.5, 0.03), (0.6, 1.5)),
    (2, 500_000, (1.5, 0.1), (2.0, 5.0)),
    (2, 500_000, (4.0, 0.2), (5.0, 15.0)),
)
# The further rounds, which give up some of the distribution, run only until every error is this
# low.
REQUIRED_ROUND_COUNT, TARGET_ERROR_PCT = 3, 0.8
SECONDS_PER_RUN_SLOT = 15
# Larger than the cost of any cycle that meets the constraints.
CONSTRAINT_PENALTY = 1000


class SearchTarget(NamedTuple):
    """`clusters` (or -1) and `banned` are by segment. Pin i has run slot i to itself. `max_rise`
    and `max_fall` are in km/h per second.
    """

    indicators: np.ndarray
    cluster_fractions: np.ndarray
    clusters: np.ndarray
    banned: np.ndarray
    pins: np.ndarray
    min_length: int
    max_length: int
    max_rise: float
    max_fall: float


def search_cycle(
    segment_index: SegmentIndex, target: SearchTarget, seed: int
) -> list[np.ndarray] | None:
    """Return each run's (parts, 2) starts and ends, or None if no cycle fits the length
    and pins.
    """
    best = [
        np.zeros(
            (target.max_length // SECONDS_PER_RUN_SLOT + len(target.pins), RUN_ROW_LENGTH), np.int64
        )
    ]
    seeds = iter(np.random.SeedSequence(seed).generate_state(100, np.uint64) | np.uint64(1))
    for round_index, (search_count, *schedule) in enumerate(ROUNDS):
        if (
            round_index >= REQUIRED_ROUND_COUNT
            and _compute_max_error_pct(segment_index, target, best[0]) < TARGET_ERROR_PCT
        ):
            break
        starts = [
            (best[index % len(best)].copy(), np.array([next(seeds)]))
            for index in range(search_count)
        ]

        def run_search(start: Any, schedule: Any = schedule) -> float:
            return _anneal_runs(segment_index, target, *start, *schedule)

        order = np.argsort(list(map_in_threads(run_search, starts)), kind="stable")
        best = [starts[index][0] for index in order[: search_count // 2]]
    runs = [run[1 : 1 + 2 * run[0]].reshape(-1, 2) for run in best[0] if run[0]]
    seconds = 1 + sum(np.ptp(run, axis=1).sum() for run in runs)
    return (
        runs
        if target.min_length <= seconds <= target.max_length
        and best[0][: len(target.pins), 0].all()
        else None
    )


def _compute_max_error_pct(
    segment_index: SegmentIndex, target: SearchTarget, runs: np.ndarray
) -> float:
    spans = [span for run in runs for span in run[1 : 1 + 2 * run[0]].reshape(-1, 2)]
    indicators = compute_profile(
        np.concatenate([*(segment_index.speeds[a:b] for a, b in spans), [0.0]])
    ).indicators
    return max(
        abs(100 * (actual / expected - 1))
        for actual, expected in zip(indicators.values(), target.indicators)
        if expected
    )


@inlined
def _copy_array(source: Any, target: Any) -> None:
    """Assigning to a slice would take seconds to compile."""
    for index in range(len(source)):
        target[index] = source[index]


@inlined
def _copy_rows(source: Any, target: Any) -> None:
    for row in range(len(source)):
        _copy_array(source[row], target[row])


@inlined
def _add_constraint_penalties(
    target: SearchTarget, runs: Any, duration_s: float, cost: float
) -> float:
    """Return `cost` plus a penalty for a length out of range, and one for each unused pin."""
    cost += CONSTRAINT_PENALTY * (
        not target.min_length - 0.5 < duration_s < target.max_length + 0.5
    )
    for pin in range(len(target.pins)):
        cost += CONSTRAINT_PENALTY * (runs[pin, 0] == 0)
    return cost


@inlined
def _add_sums(
    segment_index: SegmentIndex, target: SearchTarget, run: Any, sign: float, totals: Any
) -> None:
    """`totals` are the indicators' sums, the cost of joins, and each cluster's seconds."""
    for index in range(run[0]):
        start, last = run[1 + 2 * index], run[2 + 2 * index] - 1
        for sum_index in range(SUM_COUNT):
            totals[sum_index] += sign * (
                segment_index.prefix_sums[last, sum_index]
                - segment_index.prefix_sums[start, sum_index]
            )
        following = segment_index.speeds[run[3 + 2 * index]] if index + 1 < run[0] else 0.0
        accumulate_second(
            totals,
            segment_index.speeds[last],
            (following - segment_index.speeds[last]) / KMH_PER_MPS,
            sign,
        )
        segment = segment_index.segment_by_second[start]
        totals[SUM_COUNT] += sign * (
            JOIN_COST * (index > 0) + RAMP_COST * (segment >= len(segment_index.segments) - 2)
        )
        if target.clusters[segment] >= 0:
            totals[SUM_COUNT + 1 + target.clusters[segment]] += sign * (last + 1 - start)


@inlined
def _add_bins(segment_index: SegmentIndex, run: Any, sign: int, counts: Any) -> None:
    for index in range(run[0]):
        for second in range(run[1 + 2 * index], run[2 + 2 * index]):
            counts[segment_index.bins[second]] += sign


@inlined
def _compute_cost(
    target: SearchTarget, totals: Any, indicators: Any, strictness: float, overrun: float
) -> float:
    """Return the cost without the distribution's part, which is far slower to compute."""
    fill_indicators(totals, indicators)
    seconds, cost = totals[SECONDS], totals[SUM_COUNT]
    for index in range(9):
        if target.indicators[index] != 0:
            error = abs(indicators[index] / target.indicators[index] - 1) * 100
            # An error that no change can remove, as ramps cause, must not outweigh all else.
            error = (
                error
                if error < LARGE_ERROR_PCT
                else LARGE_ERROR_PCT * (1 + np.log(error / LARGE_ERROR_PCT))
            )
            cost += strictness * (
                error**3 / (error * error + SOFT_ERROR_PCT**2) + max(error - SOFT_ERROR_PCT, 0)
            )
    for index, fraction in enumerate(target.cluster_fractions):
        cost += CLUSTER_MIX_COST / 2 * abs(totals[SUM_COUNT + 1 + index] / seconds - fraction)
    return cost + overrun * max(target.min_length - seconds, seconds - target.max_length, 0)


@njit(nogil=True, cache=True, fastmath=True)
def _compute_distribution_cost(counts: Any, bin_fractions: Any, seconds: float) -> float:
    total, second_fraction = np.float32(0), np.float32(1 / seconds)
    for index in range(len(counts)):
        total += abs(np.float32(counts[index]) * second_fraction - bin_fractions[index])
    return DISTRIBUTION_COST / 2 * float(total)


@inlined
def _propose_run(
    segment_index: SegmentIndex, target: SearchTarget, rng_state: Any, slot: int, run: Any
) -> bool:
    """Change `run`, a copy of the run in `slot`. Return whether that was possible."""
    move = draw_integer(rng_state, 100)
    if run[0] and move < 72 and not (slot < len(target.pins) and run[0] == 1 and move > 8):
        return mutate_run(segment_index, rng_state, target.max_length, run)
    if slot < len(target.pins):
        start, stop = segment_index.segments[target.pins[slot]]
        if (
            segment_index.rest_flags[target.pins[slot]] == 3
            and stop - start < target.max_length // 2
        ):
            return set_whole_segment(segment_index, target.pins[slot], run)
        return grow_run(
            segment_index,
            rng_state,
            start + draw_integer(rng_state, stop - start),
            target.max_length // 2,
            run,
        )
    if run[0] and move < 74:
        run[0] = 0
        return True
    second = segment_index.weighted_seconds[
        draw_integer(rng_state, len(segment_index.weighted_seconds))
    ]
    if move % 3 == 0 or len(segment_index.whole_segments) == 0:
        return grow_run(segment_index, rng_state, second, target.max_length, run)
    segment = (
        segment_index.segment_by_second[second]
        if move % 3 == 1
        else segment_index.whole_segments[
            draw_integer(rng_state, len(segment_index.whole_segments))
        ]
    )
    return segment_index.rest_flags[segment] == 3 and set_whole_segment(segment_index, segment, run)


@inlined
def _is_available(
    segment_index: SegmentIndex, target: SearchTarget, slot_by_segment: Any, slot: int, run: Any
) -> bool:
    """Check that no micro-trip is banned or in another run, and that a pinned one fills its run."""
    pinned = others = 0
    for index in range(run[0]):
        segment = segment_index.segment_by_second[run[1 + 2 * index]]
        if target.banned[segment] or (
            slot_by_segment[segment] not in (-1, slot) and segment < len(segment_index.segments) - 2
        ):
            return False
        if slot < len(target.pins) and segment == target.pins[slot]:
            pinned += run[2 + 2 * index] - run[1 + 2 * index]
        else:
            others += run[2 + 2 * index] - run[1 + 2 * index]
    if slot >= len(target.pins):
        return True
    start, stop = segment_index.segments[target.pins[slot]]
    if segment_index.rest_flags[target.pins[slot]] == 3 and stop - start < target.max_length // 2:
        return others == 0 and run[0] == 1
    return pinned >= min((stop - start) // 2, target.max_length // 8)


@inlined
def _assign_segments(
    segment_index: SegmentIndex, target: SearchTarget, slot_by_segment: Any, run: Any, slot: int
) -> None:
    for index in range(run[0]):
        slot_by_segment[segment_index.segment_by_second[run[1 + 2 * index]]] = slot
    for index, segment in enumerate(target.pins):
        slot_by_segment[segment] = index


@njit(nogil=True, cache=True, error_model="numpy")
def _anneal_runs(
    segment_index: SegmentIndex,
    target: SearchTarget,
    runs: Any,
    rng_state: Any,
    steps: int,
    temperature_range: Any,
    strictness_range: Any,
) -> float:
    """Leave the best cycle found in `runs`, and return its cost."""
    totals = np.zeros(SUM_COUNT + 1 + len(target.cluster_fractions))
    counts = np.zeros(len(segment_index.bin_fractions), np.int32)
    slot_by_segment, current, indicators = (
        np.full(len(segment_index.segments), -1, np.int32),
        runs.copy(),
        np.zeros(9),
    )
    trial, run = totals.copy(), np.zeros(RUN_ROW_LENGTH, np.int64)
    accumulate_second(totals, 0.0, 0.0, 1.0)  # The cycle's last second.
    counts[segment_index.bins[-1]] += 1
    used_slot_count = len(target.pins)
    for slot in range(len(current)):
        _add_sums(segment_index, target, current[slot], 1.0, totals)
        _add_bins(segment_index, current[slot], 1, counts)
        _assign_segments(segment_index, target, slot_by_segment, current[slot], slot)
        used_slot_count += slot >= len(target.pins) and current[slot, 0] > 0
    variation = _compute_distribution_cost(counts, segment_index.bin_fractions, totals[SECONDS])
    best, cost, temperature, overrun = np.inf, np.inf, temperature_range[0], OVERRUN_COST
    strictness = strictness_range[0]
    for step in range(steps):
        if step % 1024 == 0:
            # While it is hot, the length is loose, so that runs can come and go.
            temperature = temperature_range[0] * (temperature_range[1] / temperature_range[0]) ** (
                step / steps
            )
            strictness = strictness_range[0] * (strictness_range[1] / strictness_range[0]) ** (
                step / steps
            )
            overrun = OVERRUN_COST * max(min(0.1 / temperature, 2), 0.1, strictness)
            cost = _compute_cost(target, totals, indicators, strictness, overrun) + variation
        slot = min(draw_integer(rng_state, used_slot_count + 1), len(current) - 1)
        _copy_array(current[slot], run)
        if not (
            _propose_run(segment_index, target, rng_state, slot, run)
            and is_valid_run(segment_index, run, target.max_rise, target.max_fall)
            and _is_available(segment_index, target, slot_by_segment, slot, run)
        ):
            continue
        _copy_array(totals, trial)
        _add_sums(segment_index, target, current[slot], -1.0, trial)
        _add_sums(segment_index, target, run, 1.0, trial)
        cost_limit = cost - temperature * np.log((draw_integer(rng_state, 1 << 30) + 1) / (1 << 30))
        if slot < len(target.pins) and current[slot, 0] == 0:
            cost_limit = np.inf
        # One run seldom takes much off the variation.
        partial_cost = _compute_cost(target, trial, indicators, strictness, overrun)
        if partial_cost + 0.85 * variation > cost_limit:
            continue
        _add_bins(segment_index, current[slot], -1, counts)
        _add_bins(segment_index, run, 1, counts)
        new_variation = _compute_distribution_cost(
            counts, segment_index.bin_fractions, trial[SECONDS]
        )
        if partial_cost + new_variation > cost_limit:
            _add_bins(segment_index, run, -1, counts)
            _add_bins(segment_index, current[slot], 1, counts)
            continue
        _assign_segments(segment_index, target, slot_by_segment, current[slot], -1)
        _assign_segments(segment_index, target, slot_by_segment, run, slot)
        _copy_array(run, current[slot])
        _copy_array(trial, totals)
        cost, variation = partial_cost + new_variation, new_variation
        used_slot_count = max(used_slot_count, slot + 1)
        if run[0] == 0:  # The last run fills the hole.
            used_slot_count -= 1
            _copy_array(current[used_slot_count], current[slot])
            current[used_slot_count, 0] = 0
            _assign_segments(segment_index, target, slot_by_segment, current[slot], slot)
        final_cost = (
            _compute_cost(target, totals, indicators, strictness_range[1], OVERRUN_COST) + variation
        )
        final_cost = _add_constraint_penalties(target, current, totals[SECONDS], final_cost)
        if final_cost < best:
            best = final_cost
            _copy_rows(current, runs)
    return best
