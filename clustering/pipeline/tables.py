"""The tables that have a row for each item."""

from typing import Any

import numpy as np
import pandas as pd

from clustering.core.tracks import Segments
from clustering.pipeline.result import Result


def build_labels_table(result: Result, explain: bool = True) -> pd.DataFrame:
    """Return labels.csv: a row for every item, even an excluded one."""
    tracks, anomalies = result.tracks, result.anomalies
    table = pd.DataFrame({"source": tracks.sources, "id": tracks.ids})

    def add_column(name: str, values: Any, default: Any) -> None:
        table[name] = pd.Series(values, tracks.entry_indices).reindex(
            table.index, fill_value=default
        )

    text_columns = result.get_label_columns(None if explain else [])
    add_column("cluster", result.labels, -1)
    add_column("cluster_name", text_columns.pop("cluster_name"), "")
    add_column("is_medoid", np.isin(np.arange(len(result.labels)), result.medoids).astype(int), 0)
    add_column("silhouette", result.silhouettes.round(4), np.nan)
    add_column("anomaly", anomalies.flagged.astype(int), 0)
    add_column("anomaly_score", anomalies.scores.round(4), np.nan)
    for name, values in text_columns.items():
        add_column(name, values, "")
    reasons = pd.Series(tracks.exclusion_reasons, dtype=str)
    table["reason"] = table["reason"].mask(reasons != "", "set aside: " + reasons)
    if isinstance(tracks, Segments):
        table[["start_s", "end_s"]] = (tracks.spans - tracks.parent_start_times[:, None]).round(3)
    return table


def build_item_table(result: Result, values: np.ndarray, columns: list[str]) -> pd.DataFrame:
    """A table with a row for each item that was not set aside, under its source and id."""
    tracks = result.tracks
    keys = pd.DataFrame({"source": tracks.sources, "id": tracks.ids}).iloc[tracks.entry_indices]
    return pd.concat([keys.reset_index(drop=True), pd.DataFrame(values, columns=columns)], axis=1)
