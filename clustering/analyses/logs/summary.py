"""What Logs adds to summary.json."""

from typing import Any

from clustering.analyses.logs.contrasts import serialise_contrast
from clustering.analyses.logs.result import LogResult
from clustering.timeseries.resampling import get_time_step


def summarise_result(result: LogResult) -> dict[str, Any]:
    channels, used_names = result.channels, result.tracks.channels
    unused = {
        name: reason or "not chosen"
        for name, reason in zip(channels.names, channels.reasons)
        if name not in used_names
    }
    return {
        "used": {
            "compare": result.comparison,
            "allow_for_road": result.allows_for_road,
            "channels": used_names,
            "step": get_time_step(result.tracks),
            "window": result.window,
        },
        "coverage": dict(zip(channels.names, channels.coverage.round(3).tolist())),
        "left_out": result.tracks.ignored_columns | unused,
        "sets_apart": [[*map(serialise_contrast, contrasts)] for contrasts in result.contrasts],
    }
