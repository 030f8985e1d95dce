"""The classic selection: whole micro-trips, nearest to each cluster's centre first."""

import numpy as np

from clustering.analyses.cycle.search import SearchTarget
from clustering.analyses.cycle.segment_index import SegmentIndex


def select_nearest_micro_trips(
    segment_index: SegmentIndex, target: SearchTarget, points: np.ndarray
) -> list[np.ndarray] | None:
    """Fill each cluster's share of the time. Return None if whole micro-trips cannot."""
    lengths, labels = np.ptp(segment_index.segments, axis=1), target.clusters
    selected, queues = target.pins.tolist(), []
    if (segment_index.rest_flags[target.pins] != 3).any():
        return None
    for cluster in range(len(target.cluster_fractions)):
        candidates = [
            segment
            for segment in segment_index.whole_segments[
                labels[segment_index.whole_segments] == cluster
            ].tolist()
            if not target.banned[segment] and segment not in selected
        ]
        distances = np.linalg.norm(
            points[candidates] - points[labels[:-2] == cluster].mean(axis=0), axis=1
        )
        queues.append([candidates[segment] for segment in np.argsort(distances, kind="stable")])

    def get_missing_s(cluster: int) -> float:
        selected_s = sum(lengths[segment] for segment in selected if labels[segment] == cluster)
        return (
            target.cluster_fractions[cluster] * (target.min_length + target.max_length) / 2
            - selected_s
        )

    # First within each cluster's own time; then wherever the cycle is still short.
    for is_within_quota in (True, False):
        while (seconds := 1 + lengths[selected].sum()) < (
            target.max_length if is_within_quota else target.min_length
        ):
            options = [
                (get_missing_s(cluster), segment, queue)
                for cluster, queue in enumerate(queues)
                for available_s in [
                    min(
                        target.max_length - seconds,
                        1.2 * get_missing_s(cluster) if is_within_quota else np.inf,
                    )
                ]
                if (
                    segment := next(
                        (segment for segment in queue if lengths[segment] <= available_s), None
                    )
                )
                is not None
            ]
            if not options:
                break
            _, segment, queue = max(options)
            selected.append(segment)
            queue.remove(segment)
    if not target.min_length <= 1 + lengths[selected].sum() <= target.max_length:
        return None
    return [segment_index.segments[[segment]] for segment in selected]
