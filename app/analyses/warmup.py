"""Fills numba's disk cache while the user is still choosing a file."""

import tempfile
from pathlib import Path

import numpy as np

from app.jobs.queue import lower_process_priority
from clustering import pairwise
from clustering.analyses.settings import Settings
from clustering.api import analyse
from clustering.distances.registry import DISTANCES
from clustering.simulation.drives import simulate_fleet, simulate_manoeuvres
from clustering.simulation.junction import Scene, simulate_junction


def compile_kernels() -> None:
    lower_process_priority()
    with tempfile.TemporaryDirectory() as directory:
        simulate_junction(Scene(30, faults=True))[0].to_csv(
            path := Path(directory, "few.csv"), index=False
        )
        analyse(path)
        simulate_manoeuvres(10).to_csv(path, index=False)
        analyse(path, Settings(analysis="logs"))
        analyse(path, Settings(analysis="logs", compare="style"))
        simulate_fleet(1, 2).to_csv(path, index=False)
        analyse(path, Settings(analysis="cycle", length="300")).get_summary_fields()
    for name in DISTANCES:
        pairwise([np.eye(2), np.ones((2, 2))], name)
