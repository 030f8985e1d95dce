"""Distance matrices beside the peers, in one run on the same cores.

    uv run python -m benchmarks.distances [METRIC...]

Every peer is timed on as many tracks as it manages in about a second; the fastest is then timed on
all of them, unless that would take minutes.
"""

import sys
from functools import partial

import numpy as np

from benchmarks.peers import CORE_COUNT, LCSS_TOLERANCE, METRIC_PEERS, measure_peer, measure_rate
from clustering import pairwise
from clustering.distances.kernels.simd import WIDTH

WORKLOADS = {
    "1,000 of 60-140": lambda random: random.integers(60, 141, 1000),
    "3,000 of 15": lambda random: np.full(3000, 15),
    "100 of 1,000": lambda random: np.full(100, 1000),
    "400 of 5-2,000": lambda random: np.exp(random.uniform(*np.log([5, 2000]), 400)).astype(int),
}


def draw_workload(workload):
    return draw_smooth_tracks(WORKLOADS[workload](np.random.default_rng(0)))


def draw_smooth_tracks(lengths):
    """Random drives across a 100 m scene."""
    random, tracks = np.random.default_rng(1), []
    for points in lengths:
        heading = random.uniform(0, 2 * np.pi) + random.normal(0, points**-0.5, points).cumsum()
        steps = np.column_stack([np.cos(heading), np.sin(heading)]) * 100 / points
        path = steps.cumsum(axis=0)
        tracks.append(path - path.mean(axis=0) + random.normal(0, 10, 2))
    return tracks


def main():
    print(f"{CORE_COUNT} cores, {WIDTH} lanes. Billions of point pairs a second.\n")
    print("| Tracks, points | Distance | Tracklens | Peers | Times the fastest |")
    print("|---|---|---|---|---|")
    for workload in WORKLOADS:
        tracks = draw_workload(workload)
        for metric in sys.argv[1:] or METRIC_PEERS:
            rates = {peer: measure_peer(peer, metric, tracks) for peer in METRIC_PEERS[metric]}
            fastest = max(rates, key=rates.get)
            if rates[fastest] > 0.2:  # Slower ones would take minutes on all the tracks.
                rates[fastest] = measure_peer(fastest, metric, tracks, trial=False)
            tolerance = LCSS_TOLERANCE if metric == "lcss" else None
            rate = measure_rate(partial(pairwise, metric=metric, tolerance=tolerance), tracks, 3)
            ranked = sorted(rates.items(), key=lambda pair: -pair[1])
            listed = ", ".join(f"{name} {value:.2g}" for name, value in ranked)
            print(f"| {workload} | {metric} | {rate:.1f} | {listed} | {rate / ranked[0][1]:.0f} |")


if __name__ == "__main__":
    main()
