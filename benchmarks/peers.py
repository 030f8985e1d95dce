"""Times other libraries' distance matrices, each in an environment of its own.

Some have no build for the project's Python, and some pin older libraries. This module imports only
NumPy, since it also runs in those environments.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from functools import partial
from itertools import combinations
from pathlib import Path

import numpy as np

CORE_COUNT = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
# The newest version for which every peer has a wheel.
PEER_PYTHON = "3.13"
LCSS_TOLERANCE = 3.0
# A trial doubles its item count, from this, until it takes this long.
MIN_TRIAL_ITEMS, MIN_TRIAL_S = 12, 0.7
METRIC_PEERS = {
    "dtw": ("traj-dist-rs", "dtaidistance", "tslearn", "aeon"),
    "hausdorff": ("traj-dist-rs", "scipy"),
    "frechet": ("traj-dist-rs", "tslearn"),
    "lcss": ("traj-dist-rs", "tslearn", "aeon"),
    "sspd": ("traj-dist-rs",),
}
_REQUIREMENTS = {"traj-dist-rs": "traj-dist-rs>=1.0.0rc5"}

type MatrixFunction = Callable[[Sequence[np.ndarray]], object]


def get_peer_command(*packages: str) -> list[str]:
    """Return the command that starts Python in a separate environment with `packages`."""
    command = ["uv", "run", "-q", "--no-project", "--isolated", "--python", PEER_PYTHON]
    requirements = (f"--with={_REQUIREMENTS.get(name, name)}" for name in (*packages, "numpy"))
    return [*command, *requirements, "python", "-W", "ignore"]


def measure_rate(function: MatrixFunction, series: Sequence[np.ndarray], repeats: int = 1) -> float:
    """Return the best rate of `repeats` runs, in billions of point pairs a second."""
    function(series[:3])
    lengths = np.array([len(points) for points in series], float)
    durations_s = []
    for _ in range(repeats):
        start = time.perf_counter()
        function(series)
        durations_s.append(time.perf_counter() - start)
    return (lengths.sum() ** 2 - (lengths**2).sum()) / 2 / min(durations_s) / 1e9


def measure_peer(
    peer: str,
    metric: str,
    series: Sequence[np.ndarray],
    band: int | None = None,
    trial: bool = True,
) -> float:
    """Return a peer's rate. A `trial` uses only as many series as it manages in about a second."""
    with tempfile.TemporaryDirectory() as directory:
        np.savez(path := Path(directory, "series.npz"), *series)
        request = json.dumps([peer, metric, str(path), band, trial])
        return float(
            subprocess.check_output([*get_peer_command(peer), "-m", "benchmarks.peers", request])
        )


def _measure_trial_rate(function: MatrixFunction, series: Sequence[np.ndarray]) -> float:
    item_count = MIN_TRIAL_ITEMS
    while True:
        start = time.perf_counter()
        rate = measure_rate(function, series[:item_count])
        is_long = item_count > MIN_TRIAL_ITEMS and time.perf_counter() - start > MIN_TRIAL_S
        if is_long or item_count >= len(series):
            return rate
        item_count *= 2


def _load_traj_dist(metric: str, band: int | None) -> MatrixFunction:
    import traj_dist_rs

    create = getattr(traj_dist_rs.Metric, {"frechet": "discret_frechet"}.get(metric, metric))
    options = {"eps": LCSS_TOLERANCE} if metric == "lcss" else {}
    return partial(traj_dist_rs.pdist, metric=create(**options))


def _load_dtaidistance(metric: str, band: int | None) -> MatrixFunction:
    from dtaidistance import dtw, dtw_ndim

    options = {} if band is None else {"window": band + 1}
    return lambda series: (
        dtw.distance_matrix_fast([points.ravel() for points in series], **options)
        if series[0].shape[1] == 1
        else dtw_ndim.distance_matrix_fast(series, **options)
    )


def _load_tslearn(metric: str, band: int | None) -> MatrixFunction:
    from tslearn import metrics

    if metric == "lcss":
        return lambda series: [
            metrics.lcss(*pair, LCSS_TOLERANCE) for pair in combinations(series, 2)
        ]
    return partial(getattr(metrics, f"cdist_{metric}"), n_jobs=CORE_COUNT)


def _load_scipy(metric: str, band: int | None) -> MatrixFunction:
    from scipy.spatial.distance import directed_hausdorff

    return lambda series: [
        max(directed_hausdorff(a, b)[0], directed_hausdorff(b, a)[0])
        for a, b in combinations(series, 2)
    ]


def _load_aeon(metric: str, band: int | None) -> MatrixFunction:
    from aeon.distances import pairwise_distance

    options = {"epsilon": LCSS_TOLERANCE} if metric == "lcss" else {}
    return lambda series: pairwise_distance(
        [np.ascontiguousarray(points.T) for points in series],
        method=metric,
        n_jobs=CORE_COUNT,
        **options,
    )


_LOADERS = {
    "traj-dist-rs": _load_traj_dist,
    "dtaidistance": _load_dtaidistance,
    "tslearn": _load_tslearn,
    "scipy": _load_scipy,
    "aeon": _load_aeon,
}


def main() -> None:
    peer, metric, path, band, trial = json.loads(sys.argv[1])
    with np.load(path) as arrays:
        series = [arrays[name] for name in arrays.files]
    print((_measure_trial_rate if trial else measure_rate)(_LOADERS[peer](metric, band), series))


if __name__ == "__main__":
    main()
