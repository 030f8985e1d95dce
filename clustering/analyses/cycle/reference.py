"""Another cycle, to show beside ours."""

from pathlib import Path

import numpy as np

from clustering.analyses.cycle.indicators import KMH_PER_MPS
from clustering.analyses.cycle.settings import CYCLE_LENGTH_RANGE_S
from clustering.errors import InputError
from clustering.io.reader import read_tracks
from clustering.settings.reading import ReadOptions

MAX_REFERENCE_S = 5 * CYCLE_LENGTH_RANGE_S[1]


def read_reference(path: Path) -> np.ndarray:
    """Return the speeds in the file at `path`, in km/h at 1 Hz, with no cleaning."""
    try:
        log = read_tracks([path], ReadOptions("speed"))
    except InputError as error:
        advice = " Name the column speed_kmh, speed_mph or speed_mps."
        raise InputError(f"{error}{advice if error.setting == 'speed_unit' else ''}") from None
    if len(log.series) != 1 or not 1 <= np.ptp(log.times) <= MAX_REFERENCE_S:
        raise InputError(
            f"{path.name}: a reference cycle is one trace of up to {MAX_REFERENCE_S:,} s."
        )
    seconds = np.arange(np.ptp(log.times) // 1 + 1)
    return np.interp(
        seconds, log.times - log.times[0], log.values[:, 0].clip(0, 200) * KMH_PER_MPS
    ).round(6)
