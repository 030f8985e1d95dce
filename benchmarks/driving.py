"""Cycle and Phases: the public data, and ten times as much.

uv run python -m benchmarks.driving DATA [cycle] [phases]
"""

import sys
import tempfile
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.command import measure_command
from clustering import Settings, analyse
from clustering.cache import Cache


def write_ten_copies(rows, key, columns, path):
    """Each copy is scaled a little, so that none repeats another."""
    copies = [
        rows.assign(
            **{key: rows[key].astype(str) + f"_{index}"}, **(rows[columns] * factor).round(3)
        )
        for index, factor in enumerate(np.linspace(0.95, 1.05, 10))
    ]
    pd.concat(copies).to_csv(path, index=False)
    return path


def measure_cycle(data, scratch):
    contest = data / "cycles/contest_file3.csv.gz"
    sets = [(contest, "kmh"), (data / "cycles/cmap", None), (data / "logs/obd_quito", None)]
    for path, unit in sets:
        settings, cache = Settings("cycle", speed_unit=unit), Cache()
        result = analyse(path, settings, cache=cache)
        start = time.perf_counter()
        analyse(
            path, replace(settings, length="1250-1350"), cache=cache
        ).cycle.profile.compute_max_error_pct(result.data_profile)
        rebuild = time.perf_counter() - start
        cost = measure_command(
            "cycle", path, "--out", scratch / path.name, *(["--speed-unit", unit] if unit else [])
        )
        print(f"{path.name}: {cost}; rebuild {rebuild:.1f} s", flush=True)
        if path == contest:
            trips = result.trips
            rows = pd.DataFrame(
                {
                    "trip_id": np.repeat(np.arange(len(trips.log_indices)), np.diff(trips.offsets)),
                    "time_s": trips.times,
                    "speed_kmh": trips.speeds,
                }
            )
            more = write_ten_copies(rows, "trip_id", ["speed_kmh"], scratch / "cycles.csv")
            print(
                "ten times:", measure_command("cycle", more, "--out", scratch / "more"), flush=True
            )


def measure_phases(data, scratch):
    rows = pd.read_csv(path := data / "following/ngsim_i80.csv.gz")
    measured = [name for name in rows if name.endswith(("_m", "_mps", "_mps2"))]
    more = write_ten_copies(rows, rows.columns[0], measured, scratch / "phases.csv")
    for each in (path, more):
        print(
            f"{each.name}:",
            measure_command("phases", each, "--out", scratch / "phases"),
            flush=True,
        )


if __name__ == "__main__":
    for name, part in {"cycle": measure_cycle, "phases": measure_phases}.items():
        if name in (sys.argv[2:] or [name]):
            with tempfile.TemporaryDirectory() as directory:
                part(Path(sys.argv[1]), Path(directory))
