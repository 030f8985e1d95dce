"""Simulated inputs for each analysis: a tenth of the usual size, the usual, and ten times."""

import sys

from clustering.simulation.drives import simulate_fleet, simulate_manoeuvres
from clustering.simulation.following import simulate_following
from clustering.simulation.junction import Scene, simulate_junction

SIZES = {"small": 1, "usual": 10, "large": 100}
# The seeds are used nowhere else.
ROWS = {
    "routes": lambda scale: simulate_junction(
        Scene(200 * scale, anomaly_fraction=0.005, faults=True, seed=901)
    )[0],
    "logs": lambda scale: simulate_manoeuvres(20 * scale, seed=902),
    "cycle": lambda scale: simulate_fleet(scale, 2, seed=903),
    "phases": lambda scale: simulate_following(10 * scale, seed=904),
}


def write_input(analysis, size, directory):
    if not (path := directory / f"{analysis}_{size}.csv").exists():
        ROWS[analysis](SIZES[size]).to_csv(path, index=False)
    return path


def select_requested(names):
    """Those that the command line names, or else all."""
    return [name for name in names if name in sys.argv] or list(names)
