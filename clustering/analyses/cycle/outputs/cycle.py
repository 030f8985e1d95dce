"""The files of a driving cycle."""

from functools import partial

from clustering.analyses.cycle import tables
from clustering.analyses.cycle.result import CycleResult
from clustering.export.output_table import OutputFile, create_csv_writer

_FASTSIM_3_COLUMNS = ("time_seconds", "speed_meters_per_second", "grade")
_FASTSIM_2_COLUMNS = ("cycSecs", "cycMps", "cycGrade", "cycRoadType")

OUTPUT_FILES: list[OutputFile[CycleResult]] = [
    OutputFile(
        "cycle.csv", "The cycle: km/h at each second", create_csv_writer(tables.build_cycle_table)
    ),
    OutputFile(
        "indicators.csv",
        "The nine indicators, and their errors",
        create_csv_writer(tables.build_indicator_table),
    ),
    OutputFile(
        "parts.csv",
        "Where each stretch came from, with the joins",
        create_csv_writer(tables.build_parts_table),
    ),
    OutputFile(
        "fastsim.csv",
        "The cycle for FASTSim 3",
        create_csv_writer(partial(tables.build_fastsim_table, _FASTSIM_3_COLUMNS)),
    ),
    OutputFile(
        "fastsim2.csv",
        "The cycle for FASTSim 2",
        create_csv_writer(partial(tables.build_fastsim_table, _FASTSIM_2_COLUMNS)),
    ),
    OutputFile(
        "cleaned.csv",
        "All the data at 1 Hz, after cleaning",
        create_csv_writer(tables.build_cleaned_table),
        can_fail=False,
    ),
    OutputFile(
        "features.csv", "The features of each {item}", create_csv_writer(tables.build_feature_table)
    ),
]
