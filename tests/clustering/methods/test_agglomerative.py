import numpy as np
import pytest
from scipy.cluster.hierarchy import fcluster, linkage
from sklearn.metrics import adjusted_rand_score

from clustering import Settings
from clustering.methods import agglomerative
from clustering.settings.method import LINKAGES
from tests.builders import create_point_space, draw_blobs

pytestmark = pytest.mark.quick


@pytest.mark.parametrize("method", LINKAGES)
def test_cuts_equal_scipys_on_the_points(method):
    points = draw_blobs(2, count=60, spread=3)
    space, merges = create_point_space(points), linkage(points, method)
    for k in (1, 2, 7, 60):
        labels = agglomerative.cluster_items(space, Settings(k=k, linkage=method)).labels
        assert adjusted_rand_score(labels, fcluster(merges, k, "maxclust")) == 1


def test_the_matrix_is_not_read_as_features():
    assert agglomerative.get_tree(create_point_space([0, 1, 5]), "single").merges[
        :, 2
    ].tolist() == [1, 4]


def test_tied_heights_still_give_k_clusters():
    cut = agglomerative.cluster_items(
        create_point_space(np.arange(10)), Settings(k=4, linkage="single")
    )
    assert len(set(cut.labels)) == 4
