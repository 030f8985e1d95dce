"""The files that hold what the logs were compared by."""

import numpy as np
import pandas as pd

from clustering.analyses.logs.result import LogResult
from clustering.export.output_table import OutputFile, create_csv_writer
from clustering.pipeline.tables import build_item_table


def _build_feature_table(result: LogResult) -> pd.DataFrame:
    families = result.features or [(result.tracks.channels, result.statistics)]
    columns = [name for channels, family in families for name in family.list_column_names(channels)]
    return build_item_table(result, np.hstack([family.rows for _, family in families]), columns)


def _build_barycentre_table(result: LogResult) -> pd.DataFrame:
    """The values are as they were compared, so in scaled units."""
    barycentres = result.assignment.barycentres
    assert barycentres
    tables = [
        pd.DataFrame(barycentres[label], columns=result.tracks.channels)
        for label in result.assignment.labels[result.medoids]
    ]
    table = pd.concat(tables, keys=range(len(tables)), names=["cluster", "step"])
    return table.reset_index(allow_duplicates=True)


OUTPUT_FILES: list[OutputFile[LogResult]] = [
    OutputFile(
        "features.csv", "The features of each {item}", create_csv_writer(_build_feature_table)
    ),
    OutputFile(
        "barycentres.csv",
        "Each group's warped mean, in scaled units",
        create_csv_writer(_build_barycentre_table),
        lambda result: result.assignment.barycentres,
    ),
]
