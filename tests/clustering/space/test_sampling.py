import tracemalloc

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import cdist
from sklearn.metrics import adjusted_rand_score, silhouette_samples

from clustering import InputError, Settings, analyse
from clustering.analyses.registry import ANALYSES
from clustering.methods.dispatch import run_method
from clustering.methods.registry import METHODS
from clustering.simulation.junction import Scene, simulate_junction
from clustering.space.metrics import compute_cluster_sums, compute_silhouettes
from clustering.space.sampling import get_sample_size
from tests.builders import create_point_space, draw_blobs


def crowd_and_few(seed):
    """Four crowds of 1,000, and 8 points of their own far away."""
    rare = np.random.default_rng(seed).normal(60, 0.2, (8, 2))
    return np.r_[draw_blobs(seed, 4000), rare], np.r_[np.arange(4000) % 4, [4] * 8]


@pytest.mark.parametrize("seed", range(3))
def test_sparse_places_keep_all_their_items(seed):
    points, _ = crowd_and_few(seed)
    sample = create_point_space(points, 450).sample
    assert len(sample.items) == 450 and sample.is_member[-8:].all()
    assert sample.weights.sum() == len(points)
    # Each proxy is, but for rare ties of cells, the nearest in the sample.
    true = cdist(points, points[sample.items])
    assert (true.argmin(axis=1) == sample.proxies).mean() > 0.99


@pytest.mark.parametrize("method", [name for name in METHODS if name != "auto"])
def test_every_method_labels_all_and_finds_a_rare_group(method):
    points, truth = crowd_and_few(0)
    k = 5 if "k" in METHODS[method].parameters else None
    labels = run_method(
        ANALYSES["logs"].methods, create_point_space(points, 450), Settings(method=method, k=k)
    ).labels
    assert adjusted_rand_score(truth, labels) > 0.98
    assert len(set(labels[-8:])) == 1 and (labels == labels[-1]).sum() == 8


def test_silhouettes_are_close_to_those_of_the_full_matrix():
    points, truth = crowd_and_few(1)
    space = create_point_space(points, 600)
    proxy = space.sample.proxies
    actual = compute_silhouettes(compute_cluster_sums(space.matrix, truth, proxy), truth, proxy)
    exact = silhouette_samples(points, truth)
    assert abs(actual.mean() - exact.mean()) < 0.002 and np.abs(actual - exact).max() < 0.05


def test_distances_outside_the_sample_are_exact():
    points, _ = crowd_and_few(2)
    rows, columns = np.arange(0, 4008, 97), np.array([4007, 5, 6])
    actual = create_point_space(points, 200).measure_between(rows, columns)
    np.testing.assert_allclose(actual, cdist(points[rows], points[columns]), rtol=1e-4, atol=1e-4)


@pytest.mark.parametrize("gigabytes, whole", [(1, 4000), (2, 6000), (8, 10_000), (512, 10_000)])
def test_the_size_follows_the_memory(monkeypatch, gigabytes, whole):
    monkeypatch.setattr(
        "clustering.space.sampling.get_memory_limit_bytes", lambda: gigabytes * 10**9
    )
    assert get_sample_size(whole, None) == whole
    assert get_sample_size(whole + 1, None) == 0.6 * whole
    assert get_sample_size(whole + 1, 50_000) == whole + 1


def test_copies_do_not_upset_the_sample():
    space = create_point_space([0] * 300 + [5] * 300, 100)
    labels = run_method(ANALYSES["logs"].methods, space, Settings(method="kmedoids")).labels
    assert adjusted_rand_score([0] * 300 + [1] * 300, labels) == 1


def test_a_sampled_junction_agrees_with_the_whole(tmp_path):
    rows, truth = simulate_junction(
        Scene(2500, anomaly_fraction=0.004, rare_fraction=0.004, faults=True, seed=2)
    )
    rows.to_csv(path := tmp_path / "rows.csv", index=False)
    whole, sampled = analyse(path), analyse(path, Settings(sample=700))
    assert len(sampled.space) == 700
    assert adjusted_rand_score(whole.labels, sampled.labels) >= 0.99
    assert sampled.anomalies.flagged.tolist() == whole.anomalies.flagged.tolist()
    pd.testing.assert_frame_equal(
        sampled.counts.build_long_table(), whole.counts.build_long_table()
    )
    gate = (truth["from_leg"] == "G").to_numpy()
    rare_cluster = np.bincount(sampled.labels[gate] + 1).argmax() - 1
    assert rare_cluster >= 0 and gate[sampled.labels == rare_cluster].all()
    names = [file.name for file in sampled.write(tmp_path / "out", matrix=True)]
    assert "sample_matrix.csv" in names and "matrix.csv" not in names
    assert len(pd.read_csv(tmp_path / "out" / "labels.csv")) == len(truth)


@pytest.fixture(scope="module")
def fifty_thousand(tmp_path_factory):
    """Two roads. 50,000 squared is past 2**31."""
    random, count = np.random.default_rng(0), 50_000
    y = 30 * (np.arange(count) % 5 == 0) + random.normal(0, 0.3, count)
    rows = {"id": np.repeat(np.arange(count), 3), "x": np.tile([0, 50, 100], count)}
    path = tmp_path_factory.mktemp("many") / "many.csv"
    pd.DataFrame(rows | {"y": np.repeat(y, 3)}).to_csv(path, index=False)
    return path


def test_fifty_thousand_tracks_need_no_full_matrix(fifty_thousand):
    tracemalloc.start()
    result = analyse(fifty_thousand, Settings(resample=False))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert result.labels.tolist() == (np.arange(50_000) % 5 == 0).tolist()
    assert peak < 1e9  # The float32 matrix alone would take 1e10.


def test_a_sample_that_cannot_fit_is_refused(fifty_thousand, monkeypatch):
    monkeypatch.setattr("clustering.space.sampling.get_memory_limit_bytes", lambda: 8 * 10**9)
    with pytest.raises(InputError, match="50,000 with each other needs 30 GB"):
        analyse(fifty_thousand, Settings(sample=50_000))
