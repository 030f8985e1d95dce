import os
import subprocess
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from clustering import InputError, Settings, analyse, pairwise
from clustering.core.series import Series
from clustering.distances.backends.journal import Journal
from clustering.distances.backends.runner import Runner
from clustering.distances.pairwise import compute_square_matrix
from clustering.distances.registry import DISTANCES
from clustering.distances.tile_calculator import Metric, TileCalculator
from tests.dask_cluster import BIN, DaskCluster, find_free_port
from tests.server import wait_until


def draw_walks(count, points):
    random = np.random.default_rng(0)
    return [random.normal(size=(n, 2)).cumsum(0) for n in random.integers(5, points, count)]


def compute_matrix(series, runner, progress=lambda stage, fraction: None):
    with runner:
        measure = TileCalculator(Series.from_arrays(series), Metric())
        return compute_square_matrix(measure, np.arange(len(series)), runner, progress)


@pytest.fixture(scope="module")
def cluster_process():
    pytest.importorskip("distributed")
    cluster = DaskCluster()
    yield cluster
    cluster.stop()


@pytest.fixture
def dask(cluster_process):
    cluster_process.scale_workers(2)
    return cluster_process


def test_dask_gives_the_matrix_that_threads_give(dask):
    series = draw_walks(150, 90)
    for metric in (name for name, entry in DISTANCES.items() if not entry.needs_equal_lengths):
        expected = pairwise(series, metric, scheduler=dask.address)
        assert (expected == pairwise(series, metric)).all(), metric
    wait_until(lambda: dask.count_tasks() == 0)


def test_data_reaches_each_worker_once(dask, junction_csv):
    def count_transfers(dask_worker):
        keys = [key for entry in dask_worker.transfer_incoming_log for key in entry["keys"]]
        return sum(key.startswith("_unwrap_argument") for key in keys)

    # Dask's memory manager may drop a worker's idle copy between two stages of a job.
    dask.client.amm.stop()
    before = sum(dask.client.run(count_transfers).values())
    result = analyse(junction_csv, Settings(sample=150), scheduler=dask.address)
    assert result.labels.tolist() == analyse(junction_csv, Settings(sample=150)).labels.tolist()
    # One worker has it from the scheduler, and the other from that one.
    assert sum(dask.client.run(count_transfers).values()) - before == 1


@pytest.mark.parametrize("victims", [1, 2])
def test_killed_workers_change_nothing(dask, victims):
    series, fractions = draw_walks(500, 500), []

    def progress(stage, fraction):
        if fraction > 0.3 >= max(fractions, default=0):
            for worker in dask.workers[:victims]:
                worker.kill()
                worker.wait()
            dask.scale_workers(1)
        fractions.append(fraction)

    assert (compute_matrix(series, Runner(dask.address), progress) == pairwise(series)).all()
    assert (
        fractions == sorted(fractions) and fractions[-1] == pytest.approx(1) and len(fractions) > 20
    )


@pytest.mark.parametrize("first, second", [(False, False), (True, False), (False, True)])
def test_an_interrupted_job_resumes(request, monkeypatch, tmp_path, first, second):
    address = request.getfixturevalue("dask").address if first or second else None
    monkeypatch.setattr("clustering.distances.backends.runner.SAVE_AFTER_S", 0)
    series, fractions = draw_walks(400, 300), []

    def interrupt(stage, fraction):
        if fraction > 0.5:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        compute_matrix(series, Runner(address if first else None, tmp_path), interrupt)
    damaged = next(tmp_path.glob("*/*.npz"))
    damaged.write_bytes(damaged.read_bytes()[:300].ljust(damaged.stat().st_size, b"\0"))
    runner = Runner(address if second else None, tmp_path)
    resumed = compute_matrix(series, runner, lambda stage, fraction: fractions.append(fraction))
    assert (resumed == pairwise(series)).all()
    assert 0.45 < fractions[0] < 1
    assert list(tmp_path.iterdir()) == []


def test_tiles_of_other_data_are_not_resumed(monkeypatch, tmp_path):
    monkeypatch.setattr("clustering.distances.backends.runner.SAVE_AFTER_S", 0)
    series = draw_walks(100, 200)
    compute_square_matrix(
        TileCalculator(Series.from_arrays(series), Metric()), np.arange(100), Runner(None, tmp_path)
    )
    doubled = [2 * walk for walk in series]
    assert (compute_matrix(doubled, Runner(None, tmp_path)) == pairwise(doubled)).all()


def test_the_command_line_takes_the_scheduler_from_the_environment(dask, junction_csv, tmp_path):
    def run(address):
        command = [BIN / "tracklens", "routes", junction_csv, "--out", tmp_path / "out"]
        environment = {"TRACKLENS_SCHEDULER": address, "HOME": str(tmp_path)}
        return subprocess.run(command, env=environment, capture_output=True, text=True, timeout=60)

    refused = run(nowhere := f"127.0.0.1:{find_free_port()}")
    assert refused.returncode == 2 and not (tmp_path / "out").exists()
    assert refused.stderr.splitlines() == [
        f"The Dask scheduler at {nowhere} does not answer. Check its address, and that it runs."
    ]
    assert run(dask.address).returncode == 0
    actual = pd.read_csv(tmp_path / "out" / "labels.csv")["cluster"]
    assert actual.tolist() == analyse(junction_csv).labels.tolist()


def test_no_workers_and_a_lost_scheduler_are_named(monkeypatch):
    pytest.importorskip("distributed")
    monkeypatch.setattr("clustering.distances.backends.dask_backend.FIRST_WORKER_TIMEOUT_S", 0.5)
    empty_cluster = DaskCluster(workers=0)
    try:
        with pytest.raises(InputError, match="has no workers"):
            pairwise(draw_walks(5, 20), scheduler=empty_cluster.address)
        empty_cluster.scale_workers(1)
        with pytest.raises(InputError, match="has stopped answering"):
            compute_matrix(
                draw_walks(400, 400),
                Runner(empty_cluster.address),
                lambda _, x: x and empty_cluster.scheduler.kill(),
            )
    finally:
        empty_cluster.stop()


def test_only_its_own_stale_tiles_are_deleted(tmp_path):
    own_directory, user_directory = tmp_path / f"tiles-{'0' * 32}", tmp_path / "tiles-2024"
    for directory in (own_directory, user_directory):
        directory.mkdir()
        os.utime(directory, (1, 1))
    Journal(tmp_path, SimpleNamespace(digest="any"), [])
    assert list(tmp_path.iterdir()) == [user_directory]
