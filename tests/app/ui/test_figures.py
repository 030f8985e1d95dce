import json

import numpy as np
import pytest
from plotly.graph_objects import Figure

from app.ui.figures import heatmaps, quality
from app.ui.figures.dendrogram import MAX_LEAF_COUNT, plot_dendrogram
from app.ui.summaries import get_headline
from clustering import Settings, analyse
from clustering.methods.agglomerative import get_tree
from clustering.methods.registry import METHODS
from tests.builders import create_line, write_tracks


def analyse_lanes(tmp_path, offsets, **settings):
    tracks = [create_line((0, y), (9, y), 2) for y in offsets]
    return analyse(write_tracks(tmp_path / "t.csv", tracks), Settings(**settings))


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("offsets", [[0], [0, 5], [0, 1, 5, 6, 20], [0, 0, 0]])
def test_every_view_draws_or_says_why_not(tmp_path, offsets, method):
    result = analyse_lanes(tmp_path, offsets, method=method)
    colours = list(range(len(result.medoids)))
    for figure in (
        quality.plot_silhouette_by_k(result),
        quality.plot_silhouette_by_eps(result),
        quality.plot_k_distance(result),
        quality.plot_item_silhouettes(result, colours, [0]),
        plot_dendrogram(result, get_tree(result.space, "average"), {}, colours, [0]),
        heatmaps.plot_matrix(result, colours, [0]),
    ):
        assert figure["data"] or figure["layout"]["annotations"][0]["text"]
        Figure(json.loads(json.dumps(figure, default=float)))


def test_a_long_chain_gives_a_truncated_dendrogram(tmp_path):
    offsets = np.cumsum(1 + np.arange(3000) / 1000)
    result = analyse_lanes(
        tmp_path, offsets, method="agglomerative", linkage="single", k=3, resample=False
    )
    tips = plot_dendrogram(result, get_tree(result.space, "single"), {}, [0, 1, 2], [])["data"][-1]
    assert len(tips["x"]) == MAX_LEAF_COUNT
    assert sum(len(tip["select"].split(",")) for tip in tips["customdata"]) == 3000


def test_the_headline_gives_the_noise_beside_the_silhouette(tmp_path):
    offsets = [0, 1, 10, 11, 50, 90]
    two = analyse_lanes(tmp_path, offsets, method="dbscan", eps=2, min_samples=2)
    assert ("0.90", "silhouette (33.3% noise)") in get_headline(two)
    one = analyse_lanes(tmp_path, offsets, method="dbscan", eps=20, min_samples=2)
    assert ("silhouette", "not defined") in get_headline(one)
