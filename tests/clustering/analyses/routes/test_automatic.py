import numpy as np
import pytest
from sklearn.metrics import adjusted_rand_score

from clustering.analyses.routes.geometry.density_valleys import find_deepest_valley
from tests.builders import create_rows, draw_bundle


def test_a_valley_lies_between_two_modes_and_nowhere_in_one():
    random = np.random.default_rng(0)
    two = find_deepest_valley(np.r_[random.normal(0, 1, 100), random.normal(6, 1, 60)], 0)
    assert two.significance > 4 and 2 < two.position < 4.5
    assert find_deepest_valley(random.normal(0, 1, 500), 0).significance < 2


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("spread", [0.3, 3])
def test_one_bundle_is_one_route(analyse_rows, seed, spread):
    result = analyse_rows(create_rows(draw_bundle(seed, 60, spread=spread)))
    assert result.sizes.tolist() == [60]
    assert result.counts is None


@pytest.mark.parametrize("scale", [1, 37])
def test_lanes_are_routes_and_a_lane_change_is_neither_route_nor_anomaly(analyse_rows, scale):
    x = np.linspace(0, 100, 21)
    changes = [np.c_[x, np.interp(x, [index, index + 25], [0, 3.3])] for index in (20, 30, 40, 50)]
    tracks = [*draw_bundle(0, 30), *draw_bundle(1, 20, 3.3), *draw_bundle(2, 12, 6.6), *changes]
    result = analyse_rows(create_rows([track * scale for track in tracks]))
    assert len(result.sizes) == 3
    assert adjusted_rand_score(result.labels[:62], np.repeat([0, 1, 2], [30, 20, 12])) == 1
    assert not result.anomalies.flagged.any()


def test_the_k_slider_merges_and_splits_from_what_was_found(analyse_rows):
    rows = create_rows([*draw_bundle(0, 30), *draw_bundle(1, 20, 3.3), *draw_bundle(2, 12, 30)])
    assert analyse_rows(rows).assignment.k == 3
    assert analyse_rows(rows, k=2).sizes.tolist() == [50, 12]
    actual, finer = analyse_rows(rows).labels, analyse_rows(rows, k=5).labels
    assert finer.max() == 4 and all(len(set(actual[finer == label])) == 1 for label in range(5))


def test_pace_matters_only_on_request(analyse_rows):
    rows = create_rows([*draw_bundle(0, 30, points=21), *draw_bundle(1, 25, points=41)])
    assert analyse_rows(rows).sizes.tolist() == [55]
    assert analyse_rows(rows, speed_matters=True).labels.tolist() == [0] * 30 + [1] * 25


def test_partial_tracks_join_the_route_that_they_lie_on(analyse_rows):
    parts = [
        track[start : start + 8] for track, start in zip(draw_bundle(3, 4, 3.3), (0, 4, 9, 13))
    ]
    labels = analyse_rows(
        create_rows([*draw_bundle(0, 40), *draw_bundle(1, 30, 3.3), *parts])
    ).labels
    assert labels[70:].tolist() == [1] * 4 and labels.max() == 1


def test_each_kind_has_routes_of_its_own(analyse_rows):
    rows = create_rows(draw_bundle(0, 50))
    result = analyse_rows(rows.assign(type=np.where(rows["id"] > 30, "Bicycle", "car")))
    assert result.labels.tolist() == [0] * 30 + [1] * 20
