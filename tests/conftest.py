import os
from pathlib import Path

import pytest

from clustering import Settings, analyse
from clustering.simulation.junction import Scene, simulate_junction


@pytest.fixture(scope="session")
def data():
    directory = os.environ.get("TRACKLENS_TEST_DATA")
    if not directory:
        pytest.skip("TRACKLENS_TEST_DATA does not name the folder of public data")
    return Path(directory)


@pytest.fixture(scope="session")
def junction_csv(tmp_path_factory):
    """300 simulated vehicles, three of them odd. `route` is their movement, or blank if odd."""
    rows, truth = simulate_junction(Scene(300, anomaly_fraction=0.01, seed=1))
    routes = (truth["from_leg"] + truth["to_leg"]).where(truth["oddity"] == "", "")
    path = tmp_path_factory.mktemp("junction") / "junction.csv"
    rows.assign(route=routes.to_numpy()[rows["track_id"] - 1]).to_csv(path, index=False)
    return path


@pytest.fixture
def analyse_rows(tmp_path):
    """Analyses a table of rows."""

    def run(rows, site=None, edits=(), **settings):
        rows.to_csv(path := tmp_path / "rows.csv", index=False)
        return analyse(path, Settings(**settings), site=site, edits=edits)

    return run
