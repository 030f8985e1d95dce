import numpy as np
import pytest
from scipy.spatial.distance import pdist
from sklearn.manifold import trustworthiness

from clustering.embedding import embeddings
from tests.builders import create_point_space, draw_blobs


@pytest.mark.parametrize("count", [30, 1000], ids=["whole", "landmarks"])
def test_mds_recovers_a_flat_layout(count):
    points = draw_blobs(0, count)
    np.testing.assert_allclose(
        pdist(embeddings.embed_mds(create_point_space(points), 0)), pdist(points), atol=1e-3
    )


@pytest.mark.parametrize("count", [120, 700])
@pytest.mark.parametrize("embed", [embeddings.embed_rough_tsne, embeddings.embed_tsne])
def test_tsne_keeps_neighbours_together(embed, count):
    points = draw_blobs(0, count)
    assert trustworthiness(points, embed(create_point_space(points), 0)) > 0.97


@pytest.mark.parametrize("points", [[0], [0, 1], [0, 1, 2, 8, 9], [3] * 6, [0] * 5 + [1] * 5])
def test_tiny_and_copied_data_get_a_map(points):
    placed = embeddings.embed_tsne(create_point_space(points), 0)
    assert placed.shape == (len(points), 2) and np.isfinite(placed).all()
