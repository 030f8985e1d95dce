"""Five million rows of CSV into series, beside pandas.read_csv and a group-by.

    uv run python -m benchmarks.reading

Each reader runs in a process of its own. Memory is its peak above that after its imports.
"""

import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
import psutil

TRACKS, POINTS = 50_000, 100


def write_rows(path, layout):
    random = np.random.default_rng(0)
    ids = np.repeat(np.arange(TRACKS), POINTS)
    frames = ids * 3 + np.tile(np.arange(POINTS), TRACKS)
    x, y = (
        random.normal(0, 1, (TRACKS, POINTS)).cumsum(axis=1).ravel().round(2) + 300 for _ in "xy"
    )
    rows = pd.DataFrame({"track_id": ids, "time": frames / 10, "x": x.round(2), "y": y.round(2)})
    if "dates" in layout:
        rows["time"] = pd.Timestamp("2026-05-12") + pd.to_timedelta(frames * 100, "ms")
        rows["agent_type"] = np.where(ids % 9, "car", "truck")
    if "by time" in layout:
        rows = rows.sort_values("time", kind="stable")
    if "shuffled" in layout:
        rows = rows.sample(frac=1, random_state=0)
    rows.to_csv(path, index=False, **({"sep": ";", "decimal": ","} if "semi" in layout else {}))


def measure_reader(reader, path, layout):
    from clustering import read

    def read_with_pandas():
        options = {"sep": ";", "decimal": ","} if "semi" in layout else {}
        rows = pd.read_csv(path, parse_dates=["time"] if "dates" in layout else [], **options)
        if "shuffled" in layout:
            rows = rows.sort_values("time")
        if reader == "pandas":
            return [track.to_numpy() for _, track in rows.groupby("track_id")[["x", "y"]]]
        points = rows[["x", "y"]].to_numpy()
        return [points[positions] for positions in rows.groupby("track_id").indices.values()]

    before, start = psutil.Process().memory_info().rss, time.perf_counter()
    count = len(read(path).series if reader == "tracklens" else read_with_pandas())
    seconds, peak = time.perf_counter() - start, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    assert count == TRACKS
    print(f"{seconds:.2f} s, {(peak * 1024 - before) / Path(path).stat().st_size:.1f} x")


def main():
    print(
        "| Rows | MB | Tracklens | pandas, a loop over groups | pandas, `.indices` |\n"
        "|---|---|---|---|---|"
    )
    for layout in (
        "by track",
        "by time",
        "shuffled",
        "by time, dates and a class",
        "by track, semicolons",
    ):
        with tempfile.TemporaryDirectory() as directory:
            path = Path(directory, "rows.csv")

            def run_task(task, path=path, layout=layout):
                command = [sys.executable, "-m", "benchmarks.reading", task, path, layout]
                return subprocess.check_output(command, text=True).strip()

            run_task("write")
            print(
                f"| {layout} | {path.stat().st_size / 1e6:.0f}",
                run_task("tracklens"),
                run_task("pandas"),
                run_task("indices") + " |",
                sep=" | ",
            )


if __name__ == "__main__":
    if len(sys.argv) == 1:
        main()
    elif sys.argv[1] == "write":
        write_rows(*sys.argv[2:])
    else:
        measure_reader(*sys.argv[1:])
