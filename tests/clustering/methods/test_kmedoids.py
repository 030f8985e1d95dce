from itertools import combinations

import numpy as np
import pytest
from sklearn.metrics import adjusted_rand_score, silhouette_score

from clustering import Settings
from clustering.methods import kmedoids
from tests.builders import create_point_space, draw_blobs

pytestmark = pytest.mark.quick


@pytest.mark.parametrize("seed", range(3))
def test_finds_the_optimum_that_brute_force_finds(seed):
    space = create_point_space(draw_blobs(seed, count=15, centres=3, spread=2))
    matrix = space.matrix
    labels = kmedoids.cluster_items(space, Settings(k=3)).labels
    cost = sum(matrix[labels == c][:, labels == c].sum(axis=0).min() for c in range(3))
    best = min(matrix[list(medoids)].min(axis=0).sum() for medoids in combinations(range(15), 3))
    assert cost == pytest.approx(best)


@pytest.mark.parametrize("count", [100, 1100], ids=["whole", "restarts on samples"])
def test_the_sweep_picks_the_number_of_blobs(count):
    space = create_point_space(draw_blobs(0, count, centres=5))
    cut = kmedoids.cluster_items(space, Settings())
    assert cut.k == 5
    assert adjusted_rand_score(cut.labels, np.arange(count) % 5) == 1
    expected = silhouette_score(space.matrix, cut.labels, metric="precomputed")
    assert cut.k_curve.best[3] == pytest.approx(expected, abs=1e-5)


def test_copies_leave_no_cluster_empty():
    cut = kmedoids.cluster_items(create_point_space([0] * 5 + [9] * 5), Settings(k=3))
    assert np.bincount(cut.labels).tolist() == [5, 5]
    assert "Only 2 of the tracks differ" in cut.message
