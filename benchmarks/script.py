"""File to labels for 5,000 junction tracks, beside the script that a user would write.

uv run python -m benchmarks.script
"""

import subprocess
import tempfile
import time
from pathlib import Path

from benchmarks.command import measure_command
from benchmarks.peers import get_peer_command
from clustering.simulation.junction import Scene, simulate_junction

# It is told k, which spares it a sweep.
SCRIPT = """
import sys
import kmedoids, pandas as pd
from dtaidistance import dtw_ndim
from sklearn.metrics import silhouette_samples

rows = pd.read_csv(sys.argv[1])
tracks = {name: t[["x_m", "y_m"]].to_numpy().copy() for name, t in rows.groupby("track_id")}
matrix = dtw_ndim.distance_matrix_fast(list(tracks.values()))
labels = kmedoids.fasterpam(matrix, 20, random_state=0).labels
scores = silhouette_samples(matrix, labels, metric="precomputed")
pd.DataFrame({"id": list(tracks), "cluster": labels, "silhouette": scores}).to_csv(sys.argv[2])
"""

with tempfile.TemporaryDirectory() as directory:
    rows = simulate_junction(Scene(5000, anomaly_fraction=0.005, seed=906))[0]
    rows.to_csv(path := Path(directory, "tracks.csv"), index=False)
    timings = [measure_command("routes", path, "--out", Path(directory, "out")) for _ in range(3)]
    print(f"{len(rows):,} rows. Tracklens: {'; '.join(timings)}", flush=True)
    python = get_peer_command("dtaidistance", "kmedoids", "pandas", "scikit-learn")
    subprocess.run([*python, "-c", ""], check=True)  # The installation is not timed.
    start = time.perf_counter()
    subprocess.run([*python, "-c", SCRIPT, path, Path(directory, "labels.csv")], check=True)
    print(f"The script: {time.perf_counter() - start:.1f} s")
