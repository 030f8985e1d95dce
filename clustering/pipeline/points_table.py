"""The user's own rows and columns, with each row's cluster and flag."""

from typing import Any

import numpy as np
import pandas as pd

from clustering.core.tracks import Segments, Tracks
from clustering.io.layout import Layout
from clustering.io.reader import layouts, lone_name
from clustering.io.restarts import unrolled
from clustering.io.reuse import told_apart
from clustering.io.rows import row_ids
from clustering.io.sources import find_sources
from clustering.io.table import Table, as_text
from clustering.io.times import parse_times
from clustering.pipeline.run import Run
from clustering.settings.analysis import AnalysisSettings


def build_points_table(
    run: Run[AnalysisSettings], tracks: Tracks, labels: pd.DataFrame
) -> tuple[pd.DataFrame, str]:
    """Return the table and its separator. `labels` has a row for each entry of the
    tracks' lists.
    """
    entries: dict[tuple[str, str], list[int]] = {}
    log_ids = tracks.parent_ids if isinstance(tracks, Segments) else tracks.ids
    for index, key in enumerate(zip(tracks.sources, log_ids)):
        entries.setdefault(key, []).append(index)
    used_sources = {*tracks.sources, *tracks.renamed}
    cells_by_source, entry_arrays, separators = {}, [], set()
    for source, table, layout in layouts(find_sources(run.inputs)[0], run.read_options, []):
        if table.source not in used_sources:
            continue
        table = table.whole()
        parsed_table = layout.table if layout.dialect.reshape else table
        track_by_row, ids = row_ids(parsed_table, layout, lone_name(source, table))
        if reuse := tracks.reused.get(table.source):
            times = parse_times(
                parsed_table, layout.roles["time"], layout.unit("time"), run.read_options
            )
            track_by_row, ids = told_apart(track_by_row, ids, times.values, reuse)
        renamed: Any = tuple(tracks.renamed.get(table.source, ()))
        entries_by_track = [entries.get(renamed or (table.source, name), []) for name in ids]
        if isinstance(tracks, Segments):
            row_entries = _find_row_segments(
                tracks,
                entries_by_track,
                track_by_row,
                _parse_row_times(parsed_table, layout, track_by_row, run, tracks),
            )
        else:
            row_entries = np.array(
                [
                    *(
                        track_entries[0] if track_entries else -1
                        for track_entries in entries_by_track
                    ),
                    -1,
                ],
                np.int32,
            )[track_by_row]
        # A row that holds a whole track became many.
        entry_arrays.append(row_entries[~parsed_table.cells.index.duplicated()])
        is_text = (table.cells.dtypes == "str").all()
        cells_by_source[table.source] = table.cells if is_text else table.cells.apply(as_text)
        separators.add(table.separator)
    points, entry = (
        pd.concat(cells_by_source.values(), ignore_index=True),
        np.concatenate(entry_arrays),
    )
    added = {}
    if len(cells_by_source) > 1:
        codes = np.repeat(
            np.arange(len(cells_by_source), dtype=np.int32), [len(rows) for rows in entry_arrays]
        )
        added["source"] = pd.Categorical.from_codes(codes, list(cells_by_source))
    for name, default in (("cluster", -1), ("anomaly", 0)):
        added[name] = np.r_[labels[name], default].astype(np.int32)[entry]
    for name, values in added.items():
        while name in points.columns.str.lower():
            name += "_tracklens"
        points[name] = values
    # Semicolons go with decimal commas, which stay as the user wrote them.
    return points, ";" if separators == {";"} else ","


def _parse_row_times(
    table: Table,
    layout: Layout,
    track_by_row: np.ndarray,
    run: Run[AnalysisSettings],
    tracks: Tracks,
) -> np.ndarray:
    # Micro-trips are cut in seconds, and windows of logs in the file's own steps.
    rate = (run.analysis.input_kind == "speed" and run.settings.to_dict().get("frame_rate")) or 1
    if "time" not in layout.roles:
        return pd.Series(track_by_row).groupby(track_by_row).cumcount().to_numpy(float) / rate
    times = parse_times(table, layout.roles["time"], layout.unit("time"), run.read_options)
    if table.source in tracks.restarted:
        times = unrolled(track_by_row, times)
    return times.values / (layout.dialect.frame_rate or rate if times.kind == "frames" else 1)


def _find_row_segments(
    segments: Segments,
    entries_by_track: list[list[int]],
    track_by_row: np.ndarray,
    times: np.ndarray,
) -> np.ndarray:
    """Return each row's segment, or -1. `entries_by_track` lists segments in order of time."""
    row_entries = np.full(len(track_by_row), -1, np.int32)
    for track, rows in pd.Series(track_by_row).groupby(track_by_row).indices.items():
        if track >= 0 and len(track_entries := np.array(entries_by_track[track], int)):
            starts, ends = segments.spans[track_entries].T
            index = np.searchsorted(starts, times[rows] + 1e-6, "right") - 1
            row_entries[rows] = np.where(
                (index >= 0) & (times[rows] < ends[index]), track_entries[index], -1
            )
    return row_entries
