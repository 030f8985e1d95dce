"""Finds the ids that a tracker gave to one vehicle and later, after a silence, to another."""

import numpy as np

from clustering.core.tracks import IdReuseTimes

# In steps. The longer silences come first, since dropped frames cut passages into scraps.
SILENCES = (10, 2.5)
# In widths of the scene: the most that one passage covers; a leap that no hidden vehicle makes as
# well; and one that merely resumes.
LONGEST_WAY, FAR, STANDING = 1.33, 0.25, 0.1
# A second passage with no leap may be one walker's, unless this share of the second passages leap.
HABIT_SHARE = 0.25
# No tracker keeps a vehicle's id for this many passages' time, unless it resumes where it stood.
LONGEST_SILENCE = 20
SAMPLED_ROWS, SAMPLED_POINTS = 20_000, 9


def find_reuse(
    owners: np.ndarray, times: np.ndarray, points: np.ndarray, ids: list[str]
) -> IdReuseTimes:
    """The rows are in the order of owner and time."""
    every, same = len(times) // SAMPLED_ROWS + 1, owners[1:] == owners[:-1]
    ticks = (times[1::every] - times[:-1:every])[same[::every]]
    if not ticks.any():
        return {}
    tick, some, rows = np.median(ticks[ticks > 0]), points[::every], set[int]()
    width = 2 * np.quantile(np.linalg.norm(some - np.median(some, axis=0), axis=1), 0.99)
    blocks = [times[at : at + SAMPLED_ROWS + 1] for at in range(0, len(times), SAMPLED_ROWS)]
    for steps in SILENCES:
        silent = same & np.concatenate([np.diff(block) > steps * tick for block in blocks])
        if not silent.any():
            continue
        breaks = np.flatnonzero(silent | ~same)
        firsts, lasts = np.r_[0, breaks + 1], np.r_[breaks, len(times) - 1]
        ways = _ways(points, firsts, lasts)
        leaps = _leaps(times, points, breaks)
        twice = same[breaks] & (ways[:-1] + leaps + ways[1:] > LONGEST_WAY * width)
        found = twice & (leaps > FAR * width)
        if steps == SILENCES[0] and (passage := np.quantile(times[lasts] - times[firsts], 0.75)):
            forgotten = times[breaks + 1] - times[breaks] > LONGEST_SILENCE * passage
            found |= same[breaks] & forgotten & (twice | (leaps > STANDING * width))
        found |= twice & ((found & twice).sum() >= HABIT_SHARE * twice.sum())
        rows.update(breaks[found] + 1)
    reuse: IdReuseTimes = {}
    for row in sorted(rows):
        reuse.setdefault(ids[owners[row]], []).append(float(times[row]))
    return reuse


def _leaps(times: np.ndarray, points: np.ndarray, breaks: np.ndarray) -> np.ndarray:
    """From where each stretch ended, or if that is less, from where its speed would take it."""
    moved, last = points[breaks + 1] - points[breaks], points[breaks] - points[breaks - 1]
    with np.errstate(all="ignore"):
        steps = (times[breaks + 1] - times[breaks]) / (times[breaks] - times[breaks - 1])
        return np.fmin(*np.linalg.norm([moved, moved - steps[:, None] * last], axis=2))


def _ways(points: np.ndarray, firsts: np.ndarray, lasts: np.ndarray) -> np.ndarray:
    """Out to each stretch's furthest point and on to its last, so that a U-turn counts in full."""
    ways = np.zeros(len(firsts))
    for share in np.linspace(0, 1, SAMPLED_POINTS)[1:]:
        via = points[firsts + (share * (lasts - firsts)).astype(int)]
        legs = (np.linalg.norm(via - points[end], axis=1) for end in (firsts, lasts))
        ways = np.maximum(ways, sum(legs))
    return ways


def told_apart(
    owners: np.ndarray, ids: list[str], times: np.ndarray, reuse: IdReuseTimes
) -> tuple[np.ndarray, list[str]]:
    """As `row_ids` gives them, with `17#1` and `17#2` in place of a reused `17`."""
    uses = np.array([len(reuse.get(name, ())) + 1 for name in ids])
    places = np.r_[uses.cumsum() - uses, -1].astype(np.int32)[owners]
    order = np.argsort(owners, kind="stable")
    bounds = np.searchsorted(owners[order], np.arange(len(ids) + 1))
    for owner in np.flatnonzero(uses > 1):
        rows = order[bounds[owner] : bounds[owner + 1]]
        places[rows] += np.searchsorted(reuse[ids[owner]], times[rows], "right")
    return places, [
        f"{name}#{use + 1}" if count > 1 else name
        for name, count in zip(ids, uses.tolist())
        for use in range(count)
    ]
