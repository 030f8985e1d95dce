"""What Phases adds to summary.json and to the workbook."""

from typing import Any

import pandas as pd

from clustering.analyses.phases.result import PhaseResult


def summarise_result(result: PhaseResult) -> dict[str, Any]:
    classifier, (segment_fraction, time_fraction) = result.classifier, result.phases.short_fractions
    used = {"variables": result.tracks.channels, "points": int(result.shapes.lengths[0])}
    return {
        "used": used | ({"model": result.saved_model.trend_limits} if result.saved_model else {}),
        "short_pieces": {
            "share": round(segment_fraction, 4),
            "share_of_time": round(time_fraction, 4),
        },
        "importance": dict(zip(result.tracks.channels, result.importance.round(4).tolist())),
        "transitions": result.transitions.tolist(),
        "classifier": classifier
        and {
            "agreement_with_the_clustering": round(classifier.agreement, 4),
            "logistic_regression": round(classifier.baseline, 4),
            "tested_drivers": classifier.tested_drivers,
            "losses": classifier.losses.round(4).tolist(),
        },
    }


def get_sheets(result: PhaseResult) -> dict[str, pd.DataFrame]:
    return {"mixes": result.mixes, "library": result.library}
