from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial.distance import cdist
from sklearn.cluster import HDBSCAN
from sklearn.metrics import adjusted_rand_score, calinski_harabasz_score, davies_bouldin_score

from clustering import Settings
from clustering.analyses.registry import ANALYSES
from clustering.cache import Cache
from clustering.core.series import Series
from clustering.methods.dispatch import run_method
from clustering.methods.fuzzy import choose_fuzziness
from clustering.methods.registry import METHODS
from clustering.space.distance_space import DistanceSpace
from clustering.space.metrics import compute_separation
from tests.builders import create_point_space, draw_blobs


def cluster_space(space, method, **settings):
    return run_method(ANALYSES["logs"].methods, space, Settings("logs", method=method, **settings))


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("centres", [2, 4, 7])
def test_every_method_finds_plain_groups_with_no_k(method, centres):
    labels = cluster_space(create_point_space(draw_blobs(centres, 140, centres)), method).labels
    assert adjusted_rand_score(np.arange(140) % centres, labels) > 0.97


@pytest.mark.parametrize(
    "method", [name for name in METHODS if "eps" not in METHODS[name].parameters]
)
def test_a_tiny_group_is_outliers_not_the_best_k(method):
    points = np.r_[draw_blobs(0, 150, 3), [(300, 300), (301, 300)]]
    labels = cluster_space(replace(create_point_space(points), min_cluster_size=3), method).labels
    assert labels[-2:].tolist() == [-1, -1]
    assert adjusted_rand_score(np.arange(150) % 3, labels[:150]) > 0.97


def test_xmeans_leaves_one_long_cloud_whole():
    points = np.random.default_rng(0).normal(size=(400, 3)) * [8, 1, 1]
    assert cluster_space(create_point_space(points), "xmeans").labels.max() == 0


@pytest.mark.parametrize("seed", range(3))
def test_hdbscan_equals_scikit_learns(seed):
    points = draw_blobs(seed, 200, 5, spread=1.8)
    expected = HDBSCAN(8, copy=True).fit_predict(points)
    assert (
        adjusted_rand_score(
            expected, cluster_space(create_point_space(points), "hdbscan", min_samples=8).labels
        )
        > 0.95
    )


def test_fuzzy_memberships_are_a_fixed_point_of_bezdeks_rule():
    points = draw_blobs(1, 90, 3, spread=2.5)
    fractions, m = (
        cluster_space(create_point_space(points), "fuzzy", k=3).memberships,
        choose_fuzziness(points),
    )
    centres = (fractions**m).T @ points / (fractions**m).sum(axis=0)[:, None]
    pull = cdist(points, centres) ** (-2 / (m - 1))
    np.testing.assert_allclose(fractions, pull / pull.sum(axis=1, keepdims=True), atol=3e-3)


def test_divisive_halves_the_widest_group():
    labels = cluster_space(create_point_space([0, 1, 100, 110, 130, 140]), "divisive", k=3).labels
    assert adjusted_rand_score([0, 0, 1, 1, 2, 2], labels) == 1


def test_a_barycentre_keeps_a_peak_that_a_mean_would_flatten():
    peaks = [height * np.eye(30)[index] for height in (5, -5) for index in range(5, 25, 2)]
    actual = cluster_space(
        DistanceSpace(Series.from_arrays(peaks), "dtw", None, None, Cache()), "dtw-kmeans", k=2
    )
    assert adjusted_rand_score([0] * 10 + [1] * 10, actual.labels) == 1
    assert actual.barycentres[actual.labels[0]].max() == pytest.approx(5)


def test_the_two_scores_survive_the_embedding_of_a_matrix():
    points, labels = draw_blobs(3, 80), np.arange(80) % 4
    expected = calinski_harabasz_score(points, labels), davies_bouldin_score(points, labels)
    assert compute_separation(create_point_space(points).vectors, labels) == pytest.approx(
        expected, rel=1e-3
    )
    assert np.isnan(compute_separation(points, labels * 0)).all()
