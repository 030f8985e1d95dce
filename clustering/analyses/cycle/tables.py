"""The tables that describe a cycle and the data behind it."""

from typing import Any

import numpy as np
import pandas as pd

from clustering.analyses.cycle.cleaning import smooth_speeds
from clustering.analyses.cycle.indicators import INDICATORS, KMH_PER_MPS, compute_profile
from clustering.analyses.cycle.result import CycleResult
from clustering.pipeline.tables import build_item_table

TRIED_SMOOTHING_S = 3


def build_cycle_table(result: CycleResult) -> pd.DataFrame:
    speeds = result.cycle.speeds
    return pd.DataFrame({"time_s": np.arange(len(speeds)), "speed_kmh": speeds})


def build_cleaned_table(result: CycleResult) -> pd.DataFrame:
    trips = result.trips
    seconds = (
        np.arange(len(trips.speeds)) - trips.offsets[trip_indices := trips.series.item_indices]
    )
    return pd.DataFrame({"trip": trip_indices + 1, "time_s": seconds, "speed_kmh": trips.speeds})


def build_indicator_table(result: CycleResult) -> pd.DataFrame:
    cycle_profile, data = result.cycle.profile, result.data_profile
    columns = {
        "data": data.indicators,
        "cycle": cycle_profile.indicators,
        "error_pct": cycle_profile.compute_errors_pct(data),
    }
    if result.reference is not None:
        reference_profile = compute_profile(result.reference)
        columns |= {
            "reference": reference_profile.indicators,
            "reference_error_pct": reference_profile.compute_errors_pct(data),
        }
    return pd.DataFrame(columns, list(INDICATORS)).reset_index(names="indicator").round(6)


def build_parts_table(result: CycleResult) -> pd.DataFrame:
    """Return the source of each part of the cycle. `joined` marks one that follows with no stop."""
    tracks, rows = result.tracks, []
    for part in result.cycle.parts:
        row: dict[str, Any] = {"start_s": part.start, "end_s": part.end, "kind": "ramp"}
        row |= {
            "joined": int(part.is_joined),
            "source": "",
            "id": "",
            "cluster": -1,
            "from_s": np.nan,
        }
        if part.item is not None:
            entry = tracks.entry_indices[part.item]
            source_time_s = (
                tracks.times[tracks.series.offsets[part.item] + part.offset]
                - tracks.parent_start_times[entry]
            )
            row |= {"kind": "whole" if part.is_whole else "part", "source": tracks.sources[entry]}
            row |= {
                "id": tracks.ids[entry],
                "cluster": result.labels[part.item],
                "from_s": round(source_time_s, 3),
            }
        rows.append(row)
    return pd.DataFrame(rows)


def build_fastsim_table(names: tuple[str, ...], result: CycleResult) -> pd.DataFrame:
    speeds = (result.cycle.speeds / KMH_PER_MPS).round(5)
    return pd.DataFrame(dict(zip(names, (np.arange(len(speeds)), speeds, 0, 0))))


def build_feature_table(result: CycleResult) -> pd.DataFrame:
    return build_item_table(result, result.space.features.rows, result.space.features.names)


def build_file_table(result: CycleResult) -> pd.DataFrame:
    logs, trips, segments = result.run.read(), result.trips, result.tracks
    sources = pd.Series(logs.sources)[logs.entry_indices].to_numpy()
    trip_lengths = pd.Series(trips.series.lengths).groupby(sources[trips.log_indices])
    is_whole = pd.Series(result.bounds.is_whole).groupby(
        pd.Series(segments.sources)[segments.entry_indices].to_numpy()
    )
    columns = {
        "records": pd.Series(logs.lengths).groupby(sources).sum(),
        "cleaned": trip_lengths.sum(),
        "trips": trip_lengths.size(),
    }
    table = pd.DataFrame(columns | {"micro_trips": is_whole.size(), "whole": is_whole.sum()})
    return table.fillna(0).astype(int).rename_axis("source").reset_index()


def compute_smoothing_effect(result: CycleResult) -> dict[str, float]:
    """Return the percent by which further smoothing would change each indicator."""
    trips = result.trips
    parts = [
        smooth_speeds(trips.speeds[start:stop], TRIED_SMOOTHING_S)
        for start, stop in zip(trips.offsets, trips.offsets[1:])
    ]
    changes = np.concatenate([np.diff(part, append=part[-1]) / KMH_PER_MPS for part in parts])
    return compute_profile(np.concatenate(parts), changes, result.fleet.weights).compute_errors_pct(
        result.data_profile
    )


def compute_cluster_fractions(result: CycleResult) -> np.ndarray:
    """Return each cluster's fraction of the cycle's time."""
    seconds = np.zeros(len(result.medoids) + 1)
    for part in result.cycle.parts:
        seconds[-1 if part.item is None else result.labels[part.item]] += part.end - part.start
    return seconds[:-1] / seconds.sum()
