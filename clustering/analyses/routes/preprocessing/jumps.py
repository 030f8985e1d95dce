"""Finds where a tracker, not a driver, moved a vehicle."""

from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np

from clustering.analyses.routes.geometry.polylines import compute_angle_degrees, to_complex
from clustering.analyses.routes.preprocessing.scene_scale import SceneScale
from clustering.core.parallel import map_in_threads
from clustering.core.series import Series

MAX_SPIKE_POINTS = 3
# A step straight ahead may be this many frames too long: cameras drop frames without saying so.
MAX_DROPPED_FRAMES = 2
# A jump is this many times the upper quartile of the tracks' largest residuals, and at least this
# many lane widths.
NOISE_FACTOR = 3.0
MIN_JUMP_LANES = 0.6
# In a bend, the point before a spike can look like one. The real jump then is this much larger.
MAX_NEXT_JUMP_RATIO = 3.0
# No vehicle turns this far, at speed, from one point to the next but one.
REVERSAL_DEGREES = 165
# A jump that also turns the track this far, or moves it this many lanes sideways, is an id swap.
SWAP_DEGREES, SWAP_LANES = 45, 3
# The search takes 300 bytes a point, so large files go in parts, each with enough tracks to show
# what is usual.
BATCH_POINT_COUNT, MIN_BATCH_TRACK_COUNT = 400_000, 1000


@dataclass(frozen=True)
class Jumps:
    """Per track: the size, score and row of its worst jump.

    `is_spike` is per point, and marks those that jump out and back. A track that jumps and stays,
    or reverses at speed, `has_id_swap`: its id has passed to another vehicle.
    """

    cache_name: ClassVar[str] = "jumps"
    is_spike: np.ndarray
    sizes: np.ndarray
    scores: np.ndarray
    row_indices: np.ndarray
    is_reversal: np.ndarray
    has_id_swap: np.ndarray


def find_jumps(series: Series, times: np.ndarray, scale: SceneScale) -> Jumps:
    def find_in_batch(tracks: np.ndarray) -> Jumps:
        rows = series.get_row_indices(tracks)
        jumps = _find_batch_jumps(series.take(tracks), times[rows], scale)
        return replace(jumps, row_indices=rows[jumps.row_indices])

    batch_count = min(len(times) // BATCH_POINT_COUNT, len(series) // MIN_BATCH_TRACK_COUNT) + 1
    parts = list(map_in_threads(find_in_batch, np.array_split(np.arange(len(series)), batch_count)))
    return Jumps(*map(np.concatenate, zip(*(vars(part).values() for part in parts))))


def _find_batch_jumps(series: Series, times: np.ndarray, scale: SceneScale) -> Jumps:
    points, track_by_row, starts = (
        to_complex(series.values),
        series.item_indices,
        series.offsets[:-1],
    )
    rows = np.arange(len(points))
    first, last = starts[track_by_row], series.offsets[1:][track_by_row] - 1

    def shift_rows(offset: int) -> np.ndarray:
        return np.clip(rows + offset, first, last)

    def get_velocity(start: np.ndarray, end: np.ndarray) -> np.ndarray:
        return (points[end] - points[start]) / np.where(end > start, times[end] - times[start], 1)

    # How far each step departs from the steps before and after it, whichever is less.
    before, after = get_velocity(shift_rows(-1), rows), get_velocity(shift_rows(1), shift_rows(2))
    step, span = get_velocity(rows, shift_rows(1)), times[shift_rows(1)] - times

    def get_deviation(other: np.ndarray, is_defined: np.ndarray) -> np.ndarray:
        pace = (step * np.conj(other)).real / np.maximum(np.abs(other) ** 2, 1e-300)
        return np.where(
            is_defined, np.abs(step - other * np.clip(pace, 0, 1 + MAX_DROPPED_FRAMES)), np.inf
        )

    deviations = get_deviation(before, rows > first), get_deviation(after, rows + 1 < last)
    residuals = np.nan_to_num(np.minimum(*deviations), posinf=0) * span
    # A step of ordinary length that points between the steps round it is a corner, however sharp.
    entry_angles = np.where(rows > first, compute_angle_degrees(before, step), 0)
    exit_angles = np.where(rows + 1 < last, compute_angle_degrees(step, after), 0)
    max_step = 1.3 * np.maximum(np.abs(before), np.abs(after)) + scale.firm_accel * scale.time_step
    is_ordinary = np.abs(step) < max_step
    residuals[
        is_ordinary
        & (entry_angles * exit_angles >= 0)
        & (np.abs(entry_angles + exit_angles) < 190)
        & (np.maximum(np.abs(entry_angles), np.abs(exit_angles)) < 120)
    ] = 0
    # Across a gap in time, an ordinary change of speed adds up to more.
    scaled_residuals = residuals / np.maximum(span / scale.time_step, 1) ** 2
    track_maxima = np.maximum.reduceat(scaled_residuals, starts)
    noise_level = (
        float(np.quantile(track_maxima, 0.75)) if len(track_maxima) >= 8 else 4 * scale.jitter
    )
    limit = max(
        MIN_JUMP_LANES * scale.wide_lane_width,
        1.4 * scale.firm_accel * scale.time_step**2,
        NOISE_FACTOR * noise_level,
    )

    # A fast vehicle's steps are uneven too, so a jump must also rival a whole step.
    pace = np.minimum(np.abs(before), np.abs(after)) * scale.time_step
    scaled_residuals = scaled_residuals * limit / np.maximum(limit, 0.7 * pace)

    spikes = np.zeros(len(points), bool)
    candidates = np.flatnonzero(scaled_residuals > limit / 2)
    for candidate in candidates:
        for length in range(1, MAX_SPIKE_POINTS + 1):
            inside = slice(candidate + 1, candidate + 1 + length)
            back = candidate + length + 1
            if back > last[candidate] or spikes[candidate]:
                break
            fraction = (times[inside] - times[candidate]) / (times[back] - times[candidate])
            interpolated = points[candidate] + fraction * (points[back] - points[candidate])
            returns = (
                scaled_residuals[back - 1] > limit / 2
                and scaled_residuals[back] < MAX_NEXT_JUMP_RATIO * scaled_residuals[candidate]
            )
            if returns and (np.abs(points[inside] - interpolated) > limit).all():
                spikes[inside] = True
                break
    is_lasting = (scaled_residuals > limit) & ~spikes & ~spikes[shift_rows(1)] & (last - first > 2)
    spikes |= is_lasting & (rows == first)
    spikes[1:] |= (is_lasting & (rows == last - 1))[:-1]

    # Steady and fast on both sides, and opposite.
    window = max(2, round(0.12 * scale.crossing_time / scale.time_step))
    incoming, outgoing = (
        get_velocity(shift_rows(-window), rows),
        get_velocity(shift_rows(1), shift_rows(window + 1)),
    )
    noise = min(4 * scale.jitter / scale.time_step, 0.15 * scale.free_speed)
    steady = (np.abs(incoming - before) < 0.1 * np.abs(incoming) + noise) & (rows - first >= window)
    steady &= (np.abs(outgoing - after) < 0.1 * np.abs(outgoing) + noise) & (last - rows > window)
    fast = np.minimum(np.abs(incoming), np.abs(outgoing)) > 0.5 * scale.free_speed
    turn = np.abs(compute_angle_degrees(incoming, outgoing))
    reversal = steady & fast & (turn > REVERSAL_DEGREES) & (span < 0.2 * scale.crossing_time)
    is_off_course = (turn > SWAP_DEGREES) | (
        np.abs((step * span * np.conj(incoming)).imag)
        > SWAP_LANES * scale.lane_width * np.abs(incoming)
    )
    swap = reversal | (is_lasting & (rows > first) & (rows < last - 1) & is_off_course)

    scores = np.where(reversal, np.maximum(scaled_residuals / limit, 4), scaled_residuals / limit)
    worst_rows = np.lexsort((-scores, track_by_row))[starts]
    return Jumps(
        is_spike=spikes,
        sizes=np.where(reversal, np.abs(incoming), residuals)[worst_rows],
        scores=scores[worst_rows],
        row_indices=worst_rows,
        is_reversal=reversal[worst_rows],
        has_id_swap=np.logical_or.reduceat(swap, starts),
    )
