"""Past the full matrix, and on Dask.

uv run python -m benchmarks.scale [growth] [agreement] [dask]
"""

import sys
import tempfile
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
from sklearn.metrics import adjusted_rand_score

from benchmarks.command import measure_command
from clustering import Settings, analyse, pairwise
from clustering.cache import Cache
from clustering.core.parallel import get_core_count
from clustering.simulation.junction import Scene, simulate_junction
from tests.dask_cluster import DaskCluster

BUSY = Scene(vehicles_per_hour=1700, anomaly_fraction=0.003, rare_fraction=0.001, seed=21)


def write_week(directory):
    rows, _ = simulate_junction(replace(BUSY, vehicle_count=90_000, faults=True, rows_per_step=3))
    for count in (10_000, 12_500, 25_000, 50_000, 100_000):
        rows[rows["track_id"] <= count].to_csv(directory / f"{count:06}.csv", index=False)


def measure_growth(directory):
    write_week(directory)
    for path in sorted(directory.glob("[01]*.csv")):
        figures = measure_command("routes", path, "--out", directory / "out")
        with path.open("rb") as file:
            rows = sum(1 for _ in file) - 1
        print(f"{int(path.stem):,} tracks, {rows:,} rows: {figures}", flush=True)


def measure_agreement(directory):
    """The sample is the one that 10,001 tracks would get, and one half as large."""
    for faults in (False, True):
        rows, truth = simulate_junction(
            replace(BUSY, vehicle_count=8900 if faults else 10_000, faults=faults)
        )
        rows.to_csv(path := directory / "day.csv", index=False)
        rare, cache = (truth["from_leg"] == "G").to_numpy(), Cache()
        print(f"{len(truth):,} tracks, faults {faults}; {rare.sum()} from the farm gate")
        for method in ("auto", "kmedoids", "dbscan", "kmedoids-dbscan", "agglomerative"):
            results = [
                analyse(path, Settings(method=method, sample=size), cache=cache)
                for size in (len(truth), 6000, 3000)
            ]
            for result in results:
                labels, unsampled = result.labels, results[0]
                rare_cluster = np.bincount(labels[rare] + 1).argmax() - 1
                print(
                    f"  {method}, {len(result.space):,}: {len(result.medoids)} routes, "
                    f"ARI {adjusted_rand_score(unsampled.labels, labels):.3f}, "
                    f"silhouette {result.silhouette:.3f}, "
                    f"rare route {rare_cluster >= 0 and rare[labels == rare_cluster].mean() > 0.8}",
                    flush=True,
                )


def measure_dask(_):
    random = np.random.default_rng(0)
    series = [random.normal(size=(n, 2)).cumsum(0) for n in random.integers(300, 500, 3600)]
    cluster = DaskCluster(workers=get_core_count())
    try:
        for scheduler in (None, cluster.address):
            pairwise(series[:50], scheduler=scheduler)
        for scheduler in (None, cluster.address) * 2:
            start = time.perf_counter()
            pairwise(series, scheduler=scheduler)
            print("Dask" if scheduler else "threads", f"{time.perf_counter() - start:.1f} s")
    finally:
        cluster.stop()


if __name__ == "__main__":
    for name, part in {
        "growth": measure_growth,
        "agreement": measure_agreement,
        "dask": measure_dask,
    }.items():
        if name in (sys.argv[1:] or [name]):
            with tempfile.TemporaryDirectory() as scratch:
                part(Path(scratch))
