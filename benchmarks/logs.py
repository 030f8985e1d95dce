"""Logs: speed beside the peers in one run, a large folder from end to end, and accuracy.

uv run python -m benchmarks.logs features | folder | accuracy DATA
"""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from benchmarks.command import measure_command
from benchmarks.peers import CORE_COUNT, get_peer_command


def draw_walks(count, channels, points=1000):
    random = np.random.default_rng(0)
    return [random.normal(size=(points, channels)).cumsum(axis=0) / 10 for _ in range(count)]


# What Tracklens's statistics, structure and entropy share with tsfresh.
SHARED = {
    "statistics": {
        **dict.fromkeys(
            ["mean", "standard_deviation", "minimum", "maximum", "skewness", "kurtosis"]
        ),
        "quantile": [{"q": q} for q in (0.05, 0.25, 0.5, 0.75, 0.95)],
        "autocorrelation": [{"lag": 1}, {"lag": 5}],
    },
    "structure": {
        **dict.fromkeys(
            ["first_location_of_maximum", "first_location_of_minimum", "count_above_mean"]
        ),
    },
    "entropy": {"binned_entropy": [{"max_bins": 10}], "approximate_entropy": [{"m": 2, "r": 0.2}]},
}
FEATURE_LOGS = {"statistics": 200, "structure": 200, "entropy": 8}


def measure_tsfresh(family):
    import pandas as pd
    from tsfresh import extract_features

    logs = draw_walks(FEATURE_LOGS[family], 25)
    rows = pd.concat(
        pd.DataFrame(log).add_prefix("c").assign(id=index) for index, log in enumerate(logs)
    )
    timings = []
    for jobs in (0, CORE_COUNT):
        start = time.perf_counter()
        options = {"column_id": "id", "n_jobs": jobs, "disable_progressbar": True}
        extract_features(rows, default_fc_parameters=SHARED[family], **options)
        timings.append(time.perf_counter() - start)
    print(min(timings))


def measure_features():
    from clustering.cache import Cache
    from clustering.core.series import Series
    from clustering.features.extraction import extract_features
    from clustering.features.registry import FEATURE_FAMILIES

    def measure_family(family, count):
        series, timings = Series.from_arrays(draw_walks(count, 25)), []
        for _ in range(3):
            start = time.perf_counter()
            extract_features(series, [family], 0, Cache())
            timings.append(time.perf_counter() - start)
        return min(timings)

    for family in FEATURE_FAMILIES:
        line = f"{family}: {measure_family(family, 200):.2f} s for 200 logs"
        if family in SHARED:
            peer_command = [
                *get_peer_command("tsfresh"),
                "-m",
                "benchmarks.logs",
                "tsfresh",
                family,
            ]
            peer_s = float(subprocess.check_output(peer_command))
            ratio = peer_s / measure_family(family, FEATURE_LOGS[family])
            line += f"; {ratio:.0f}x tsfresh"
        print(line, flush=True)


def write_log_directory(directory):
    import pandas as pd
    from scipy.ndimage import gaussian_filter1d

    random = np.random.default_rng(0)
    kinds = gaussian_filter1d(random.normal(size=(5, 1000, 25)), 20, axis=1) * 8
    for index in range(1000):
        log = kinds[index % 5] + gaussian_filter1d(random.normal(size=(1000, 25)), 3, axis=0)
        rows = pd.DataFrame(log.round(3)).add_prefix("can_").assign(time_s=np.arange(1000) / 50)
        rows.to_csv(Path(directory, f"drive_{index:04}.csv"), index=False)


def measure_directory():
    with tempfile.TemporaryDirectory() as logs, tempfile.TemporaryDirectory() as out:
        write_log_directory(logs)
        for options in (
            ["--method", "kmedoids"],
            ["--compare", "style"],
            ["--compare", "dynamics"],
        ):
            print(*options, measure_command("logs", logs, "--out", out, *options), flush=True)


def measure_accuracy(data):
    from clustering import Settings, analyse
    from clustering.analyses.logs.settings import COMPARISONS
    from clustering.cache import Cache
    from clustering.simulation.drives import simulate_drives, simulate_manoeuvres
    from tests.scoring import score_reservoir

    logs = Path(data, "logs")
    with tempfile.TemporaryDirectory() as scratch:
        sets = {
            "manoeuvres": (logs / "manoeuvres", logs / "manoeuvres_truth.csv"),
            "vowels": (logs / "japanese_vowels.csv.gz", logs / "japanese_vowels_truth.csv"),
        }
        simulated = {
            "simulated manoeuvres": simulate_manoeuvres(seed=7),
            "simulated drives": simulate_drives(seed=7),
            "simulated drives on two roads": simulate_drives(seed=7, roads=["town", "country"]),
        }
        for name, rows in simulated.items():
            rows.to_csv(path := Path(scratch, f"{name}.csv"), index=False)
            sets[name] = (path, None)
        for name, (path, truth) in sets.items():
            cache, cells = Cache(), []
            for comparison in COMPARISONS:
                without_k = analyse(
                    path, Settings("logs", compare=comparison), cache=cache, attributes=truth
                )
                settings = Settings("logs", compare=comparison, k=len(without_k.agreement.labels))
                with_k = analyse(path, settings, cache=cache, attributes=truth)
                cells.append(
                    f"{without_k.agreement.ari:.2f} ({len(without_k.medoids)}) / "
                    f"{with_k.agreement.ari:.2f}"
                )
            print(f"| {name} | {' | '.join(cells)} |")
    print("Reservoir on the vowels: NMI {:.3f}, classifier {:.3f}".format(*score_reservoir(logs)))


if __name__ == "__main__":
    parts = {
        "tsfresh": measure_tsfresh,
        "features": measure_features,
        "folder": measure_directory,
        "accuracy": measure_accuracy,
    }
    parts[sys.argv[1]](*sys.argv[2:])
