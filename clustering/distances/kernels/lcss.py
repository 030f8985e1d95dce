"""The LCSS kernel, which returns the length of the longest common subsequence.

A row of the table rises by 0 or 1 from cell to cell, so it is stored as bits, and one addition
advances a word of them (Crochemore et al., 2001). A clear bit is a rise.
"""

from typing import Any

import numpy as np

from clustering.core.inlining import inlined
from clustering.distances.kernels.cells import (
    ONE,
    ROWS_PER_PASS,
    ZERO,
    add_four_squared_distances,
    compute_band_limits,
)
from clustering.distances.kernels.simd import (
    WIDTH,
    any_lane,
    bitcast_uint32,
    count_bits,
    lane_max,
    lane_min,
    load,
    shift_in_sign,
    splat,
    store,
    to_uint32,
)

# Columns in a word. Its top bit takes the carry.
BITS_PER_WORD = 31
NO_BITS, LOWEST_BIT, ALL_BITS = np.uint32(0), np.uint32(1), np.uint32(2**BITS_PER_WORD - 1)


def compute_uncertain_range(tolerance: float, channels: int) -> tuple[np.float32, np.float32]:
    """Return the squared distance below which a match is certain, and the width of the range above
    it in which rounding may hide one. Valid for float32 points within 0.5 of zero.
    """
    tolerance = min(tolerance, 2 * channels**0.5)
    rounding_error = channels**0.5 * 2.0**-25 + (channels + 4) * 2.0**-23 * tolerance
    certain_limit = max(tolerance - rounding_error, 0) ** 2
    return np.float32(certain_limit), np.float32((tolerance + rounding_error) ** 2 - certain_limit)


@inlined
def _create_low_mask(position: Any) -> Any:
    position = lane_min(lane_max(position, splat(ZERO)), splat(np.float32(BITS_PER_WORD)))
    return (splat(LOWEST_BIT) << to_uint32(position)) - splat(LOWEST_BIT)


@inlined
def _store_bounding_box(
    points: Any, first: int, stop: int, channels: int, boxes: Any, box: int
) -> None:
    for c in range(channels):
        low = high = load(points, first * channels + c)
        for j in range(first + 1, stop):
            value = load(points, j * channels + c)
            low, high = lane_min(low, value), lane_max(high, value)
        store(boxes, 2 * (box * channels + c), low)
        store(boxes, 2 * (box * channels + c) + 1, high)


@inlined
def _add_squared_box_gap(
    boxes: Any, first_box: int, second_box: int, channels: int, base: Any
) -> Any:
    """Return `base` plus the squared gap between two boxes: a lower bound for their points."""
    for c in range(channels):
        a, b = 2 * (first_box * channels + c), 2 * (second_box * channels + c)
        gap = lane_max(load(boxes, a) - load(boxes, b + 1), load(boxes, b) - load(boxes, a + 1))
        gap = lane_max(gap, splat(ZERO))
        base = base + gap * gap
    return base


@inlined
def _mask_to_band(matches: Any, shift: int, row_offset: int, low: Any, high: Any) -> Any:
    """Shift `matches` to their columns, and keep those `low` to `high` beyond `row_offset`."""
    position = splat(np.float32(row_offset))
    inside = _create_low_mask(position + high + splat(ONE)) - _create_low_mask(position + low)
    return (matches << splat(np.uint32(shift))) & inside


@inlined
def _advance_word(row_bits: Any, matches: Any, carry: Any) -> Any:
    """Return a word of the next row, and the carry into the word after it."""
    matches = matches & row_bits
    total = row_bits + matches + carry
    return (total & splat(ALL_BITS)) | (row_bits - matches), total >> splat(
        np.uint32(BITS_PER_WORD)
    )


@inlined
def _recompute_matches(
    exact_inputs: Any, i: int, first: int, stop: int, lengths: Any, work: Any
) -> None:
    """Match query points i to i + 3 in float64, in the lanes that `work[ROWS_PER_PASS]` marks."""
    exact, start, starts, limits = exact_inputs
    for lane in range(WIDTH):
        for k in range(max(0, -i), ROWS_PER_PASS if work[ROWS_PER_PASS, lane] else 0):
            work[k, lane] = 0
            for j in range(first, min(stop, int(lengths[0, lane]))):
                squared = 0.0
                for c in range(exact.shape[1]):
                    squared += (exact[start + i + k, c] - exact[starts[lane] + j, c]) ** 2
                work[k, lane] |= (np.sqrt(squared) <= limits[0]) << j - first


@inlined
def compute_lcss(
    pair: Any, channels: int, banded: bool, band: int, exact_inputs: Any, work: Any, out: Any
) -> None:
    """Store each lane's match count in `out`. Where float32 is inconclusive, float64 decides.

    `exact_inputs` holds the float64 points, the start of the query and of each lane in them, and
    the tolerance with its `compute_uncertain_range`. `work` holds uint32.
    """
    query, pad, points, block, lengths, width, boxes = pair
    base, uncertain_width = splat(-exact_inputs[3][1]), splat(exact_inputs[3][2])
    uncertain_bits, uses_boxes = bitcast_uint32(uncertain_width), width > BITS_PER_WORD
    table, words = ROWS_PER_PASS + 1, (width + BITS_PER_WORD - 1) // BITS_PER_WORD
    low, high, behind, ahead = compute_band_limits(lengths, points, width, band)
    for word in range(words):
        store(work, table + word, splat(ALL_BITS))
        if uses_boxes:
            _store_bounding_box(
                block,
                word * BITS_PER_WORD,
                min(width, (word + 1) * BITS_PER_WORD),
                channels,
                boxes,
                word,
            )
    for i in range(-pad, points, ROWS_PER_PASS):
        left = max(0, i - behind) if banded else 0
        right = min(width, i + ROWS_PER_PASS + ahead) if banded else width
        if uses_boxes:
            _store_bounding_box(query, i + pad, i + pad + ROWS_PER_PASS, channels, boxes, words)
        carry_a = carry_b = carry_c = carry_d = splat(NO_BITS)
        for word in range(left // BITS_PER_WORD, (right + BITS_PER_WORD - 1) // BITS_PER_WORD):
            first, stop = max(left, word * BITS_PER_WORD), min(right, (word + 1) * BITS_PER_WORD)
            if uses_boxes and not any_lane(
                _add_squared_box_gap(boxes, word, words, channels, base) <= uncertain_width
            ):
                stop = first
            a = b = c = d = splat(NO_BITS)
            minimum = other_minimum = uncertain_bits
            for j in range(stop - 1, first - 1, -1):
                p, q, r, s = add_four_squared_distances(query, i + pad, block, j, channels, base)
                a, b, c, d = (
                    shift_in_sign(a, p),
                    shift_in_sign(b, q),
                    shift_in_sign(c, r),
                    shift_in_sign(d, s),
                )
                # As unsigned bits, a negative number is large.
                minimum = lane_min(minimum, lane_min(bitcast_uint32(p), bitcast_uint32(q)))
                other_minimum = lane_min(
                    other_minimum, lane_min(bitcast_uint32(r), bitcast_uint32(s))
                )
            minimum = lane_min(minimum, other_minimum)
            if any_lane(minimum < uncertain_bits):
                for k, value in enumerate((a, b, c, d, uncertain_bits - minimum)):
                    store(work, k, value)
                _recompute_matches(exact_inputs, i, first, stop, lengths, work)
                a, b, c, d = load(work, 0), load(work, 1), load(work, 2), load(work, 3)
            if banded:
                shift, here = first - word * BITS_PER_WORD, i - word * BITS_PER_WORD
                a, b = (
                    _mask_to_band(a, shift, here, low, high),
                    _mask_to_band(b, shift, here + 1, low, high),
                )
                c = _mask_to_band(c, shift, here + 2, low, high)
                d = _mask_to_band(d, shift, here + 3, low, high)
            row_bits, carry_a = _advance_word(load(work, table + word), a, carry_a)
            row_bits, carry_b = _advance_word(row_bits, b, carry_b)
            row_bits, carry_c = _advance_word(row_bits, c, carry_c)
            row_bits, carry_d = _advance_word(row_bits, d, carry_d)
            store(work, table + word, row_bits)
    count = splat(ZERO)
    for word in range(words):
        length_mask = _create_low_mask(load(lengths, 0) - splat(np.float32(word * BITS_PER_WORD)))
        count = count + count_bits(length_mask - (length_mask & load(work, table + word)))
    store(out, 0, count)
