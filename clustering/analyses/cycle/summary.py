"""What Cycle adds to summary.json and to the workbook."""

import math
from typing import Any

import pandas as pd

from clustering.analyses.cycle.fleet import describe_speed_source
from clustering.analyses.cycle.indicators import DrivingProfile, compute_profile
from clustering.analyses.cycle.result import CycleResult
from clustering.analyses.cycle.tables import (
    TRIED_SMOOTHING_S,
    build_cycle_table,
    build_file_table,
    build_indicator_table,
    build_parts_table,
    compute_cluster_fractions,
    compute_smoothing_effect,
)


def summarise_result(result: CycleResult) -> dict[str, Any]:
    cycle, data, fleet = result.cycle, result.data_profile, result.fleet

    def round_values(values: dict[str, float]) -> dict[str, float | None]:
        return {
            name: None if math.isnan(value) else round(value, 5) for name, value in values.items()
        }

    def summarise_profile(profile: DrivingProfile) -> dict[str, Any]:
        return {
            "length_s": profile.duration_s - 1,
            "figures": round_values(profile.indicators),
            "errors_pct": round_values(profile.compute_errors_pct(data)),
            "worst_error_pct": round(profile.compute_max_error_pct(data), 4),
            "total_variation": round(profile.compute_total_variation(data), 4),
        }

    grouping, first, second = result.data_halves
    cycle_fields = {
        "cluster_time_shares": compute_cluster_fractions(result).round(4).tolist(),
        "joins": cycle.join_count,
    }
    return {
        "used": {"speed": describe_speed_source(result.run.read())},
        "cleaning": {
            rule: {"places": count, "seconds": seconds}
            for rule, (count, seconds) in result.trips.count_changes().items()
        },
        "files": build_file_table(result).to_dict("records"),
        "vehicle_shares": dict(
            zip(fleet.names, (fleet.seconds / fleet.seconds.sum()).round(4).tolist())
        ),
        "data": {
            "seconds": data.duration_s,
            "figures": round_values(data.indicators),
            "cluster_time_shares": result.time_fractions.round(4).tolist(),
        },
        "cycle": summarise_profile(cycle.profile) | cycle_fields,
        "classic": result.classic_cycle and summarise_profile(result.classic_cycle.profile),
        "reference": None
        if result.reference is None
        else summarise_profile(compute_profile(result.reference)),
        "halves": {
            "by": grouping,
            "differences_pct": round_values(second.compute_errors_pct(first)),
            "total_variation": round(first.compute_total_variation(second), 4),
        },
        f"smoothing_over_{TRIED_SMOOTHING_S}_s_pct": round_values(compute_smoothing_effect(result)),
    }


def get_sheets(result: CycleResult) -> dict[str, pd.DataFrame]:
    return {
        "cycle": build_cycle_table(result),
        "indicators": build_indicator_table(result),
        "parts": build_parts_table(result),
    }
