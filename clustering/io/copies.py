"""Sets aside what two files both hold, as a file saved twice or two overlapping exports do."""

from dataclasses import replace

import numpy as np

from clustering.core.tracks import Tracks


def without_copies(tracks: Tracks) -> Tracks:
    """Only by a clock: on a test bench, the same trace from 0 s may well be driven twice."""
    if tracks.time_kind != "clock" or tracks.sources[0] == tracks.sources[-1]:
        return tracks
    series, times = tracks.series, tracks.times
    starts, ends = series.get_end_values(times)
    sources, ids = (np.array(names)[tracks.entry_indices] for names in (tracks.sources, tracks.ids))

    def holds(whole: int, part: int) -> bool:
        rows = series.get_row_slice(whole)
        first = rows.start + np.searchsorted(times[rows], starts[part])
        theirs = slice(first, min(rows.stop, first + series.lengths[part]))
        return all(
            np.array_equal(values[theirs], values[series.get_row_slice(part)], equal_nan=True)
            for values in (times, series.values)
        )

    copies = np.zeros(len(series), bool)
    # A part keeps its id. A whole copy may not, where a file's name is the id.
    for kin in (ids, starts):
        order = np.lexsort((np.char.str_len(sources), -ends, starts, kin)).tolist()
        whole = order[0]
        for part in order[1:]:
            if kin[part] != kin[whole] or ends[part] > ends[whole]:
                whole = part
            elif sources[part] != sources[whole] and not copies[whole]:
                copies[part] |= holds(whole, part)
    if not copies.any():
        return tracks
    set_aside, kept = list(tracks.exclusion_reasons), ~copies[series.item_indices]
    for at in tracks.entry_indices[copies]:
        set_aside[at] = "also in another file"
    arrays = {"values": tracks.values[kept], "times": times[kept]}
    return replace(tracks, exclusion_reasons=set_aside, lengths=tracks.lengths[~copies], **arrays)
