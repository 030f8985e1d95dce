"""t-SNE of 10,000 tracks, beside openTSNE's defaults on the same distances.

uv run python -m benchmarks.maps
"""

import tempfile
import time
from pathlib import Path

import numpy as np
from openTSNE import TSNE
from sklearn.manifold import trustworthiness

from clustering import analyse
from clustering.embedding import embeddings
from clustering.simulation.junction import Scene, simulate_junction

with tempfile.TemporaryDirectory() as directory:
    simulate_junction(Scene(10_000, anomaly_fraction=0.005, seed=905))[0].to_csv(
        path := Path(directory, "a.csv"), index=False
    )
    space = analyse(path).space
    for name, embed in {
        "First": lambda: embeddings.embed_rough_tsne(space, 0),
        "Refined, further": lambda: embeddings.embed_tsne(space, 0),
        "openTSNE's defaults": lambda: TSNE(metric="precomputed", n_jobs=-1, random_state=0).fit(
            space.matrix
        ),
    }.items():
        start, points = time.perf_counter(), np.array(embed())
        seconds = time.perf_counter() - start
        trust = trustworthiness(space.matrix, points, n_neighbors=10, metric="precomputed")
        print(f"| {name} | {seconds:.1f} s | {trust:.4f} |", flush=True)
