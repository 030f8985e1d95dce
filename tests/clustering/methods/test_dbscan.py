import numpy as np
import pytest
from sklearn.cluster import DBSCAN
from sklearn.metrics import adjusted_rand_score, silhouette_score

from clustering import Settings
from clustering.methods import dbscan, kmedoids_dbscan
from tests.builders import create_point_space, draw_blobs

pytestmark = pytest.mark.quick


@pytest.mark.parametrize("min_samples", [1, 2, 5, 12])
@pytest.mark.parametrize("grid", [False, True], ids=["continuous", "ties"])
def test_core_points_and_noise_equal_scikit_learns(min_samples, grid):
    points = draw_blobs(min_samples, count=90, spread=2.2)
    space = create_point_space(points.round() if grid else points)
    # Each distance in the matrix is an eps at which something may change.
    distances = np.unique(space.matrix)[1:]
    for eps in distances[np.geomspace(1, len(distances) - 1, 25).astype(int)].tolist():
        actual = dbscan.cluster_items(space, Settings(eps=eps, min_samples=min_samples)).labels
        expected = DBSCAN(eps, min_samples=min_samples, metric="precomputed").fit(space.matrix)
        core = expected.core_sample_indices_
        assert ((actual < 0) == (expected.labels_ < 0)).all()
        assert adjusted_rand_score(actual[core], expected.labels_[core]) == 1
        for border in np.setdiff1d(np.flatnonzero(actual >= 0), core):
            assert actual[border] in actual[core[space.matrix[border, core] <= eps]]


def test_the_eps_curve_holds_scikit_learns_silhouettes():
    space = create_point_space(draw_blobs(0, spread=1.8))
    curve = dbscan.cluster_items(space, Settings()).eps_curve
    for eps, score, clusters in list(zip(curve.eps, curve.silhouettes, curve.cluster_counts))[::4]:
        labels = dbscan.cluster_items(space, Settings(eps=eps)).labels
        kept = labels >= 0
        assert clusters == labels.max() + 1
        if clusters < 2:
            assert np.isnan(score)
        else:
            matrix = space.matrix[kept][:, kept]
            expected = silhouette_score(matrix, labels[kept], metric="precomputed")
            assert score == pytest.approx(expected, abs=1e-5)


def test_kmedoids_picks_k_and_dbscan_leaves_the_stray_out():
    cut = kmedoids_dbscan.cluster_items(create_point_space([*draw_blobs(1), (5, 5)]), Settings())
    assert cut.labels[-1] == -1
    assert adjusted_rand_score(cut.labels[:-1], np.arange(120) % 4) == 1


def test_the_users_k_steers_eps():
    space = create_point_space(np.repeat([0, 10, 100, 110], 20) + np.tile(np.linspace(0, 1, 20), 4))
    for k in (1, 2, 4):
        assert kmedoids_dbscan.cluster_items(space, Settings(k=k)).labels.max() + 1 == k
