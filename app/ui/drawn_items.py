"""Which items the scene, the map and the tables show."""

import numpy as np

from clustering.pipeline.result import Result

# Beyond the sample, this many flagged items are drawn, the highest score first.
MAX_FLAGGED_COUNT = 10_000


def select_drawn_items(result: Result) -> np.ndarray:
    """Those that pass the filters. Of too many: the sample, the anomalies and the medoids."""
    is_visible, sample = result.visible, result.space.sample
    is_drawn = is_visible & sample.is_member
    if sample.is_partial:
        # What a filter takes from the sample is made up with others that pass it.
        others, free_count = (
            np.flatnonzero(is_visible & ~is_drawn),
            len(sample.items) - is_drawn.sum(),
        )
        is_drawn[
            others[np.linspace(0, len(others) - 1, min(free_count, len(others))).astype(int)]
        ] = True
        flagged = np.flatnonzero(is_visible & result.anomalies.flagged)
        is_drawn[flagged[np.argsort(-result.anomalies.scores[flagged])[:MAX_FLAGGED_COUNT]]] = True
        is_drawn[result.medoids] = is_visible[result.medoids]
    return np.flatnonzero(is_drawn)
