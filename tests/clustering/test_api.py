import numpy as np
import pandas as pd
import pytest

from clustering import InputError, Settings, analyse
from clustering.analyses.registry import ANALYSES
from clustering.cache import Cache
from clustering.distances import pairwise
from clustering.methods.registry import METHODS
from tests.builders import create_line, write_tracks


@pytest.mark.parametrize("method", METHODS)
def test_finds_the_simulated_routes_and_odd_drivers(junction_csv, method):
    result = analyse(junction_csv, Settings(method=method))
    assert result.agreement.homogeneity > 0.97
    is_anomalous = np.array([not label for label in result.tracks.labels])
    flagged = result.anomalies.flagged
    if result.assignment.eps is None:
        assert flagged.tolist() == is_anomalous.tolist()
    else:
        assert flagged.any() and flagged.tolist() == (result.labels < 0).tolist()
    assert (np.diff(result.sizes) <= 0).all()
    assert (result.labels[result.medoids] == np.arange(len(result.medoids))).all()


def test_row_order_changes_nothing(junction_csv, tmp_path):
    rows = pd.read_csv(junction_csv, dtype=str).sample(frac=1, random_state=0)
    rows.to_csv(tmp_path / "shuffled.csv", index=False)
    plain, shuffled = analyse(junction_csv), analyse(tmp_path / "shuffled.csv")
    assert plain.tracks.ids == shuffled.tracks.ids
    assert plain.labels.tolist() == shuffled.labels.tolist()


@pytest.mark.parametrize("copies", [1, 5, 30])
def test_defaults_keep_a_path_and_its_reverse_apart(tmp_path, copies):
    path = create_line((0, 0), (100, 0))
    labels = analyse(write_tracks(tmp_path / "t.csv", [path, path[::-1]] * copies)).labels
    assert labels.tolist() == [0, 1] * copies


def test_each_matrix_is_computed_once(junction_csv, tmp_path, monkeypatch):
    computed, square = [], pairwise.compute_square_matrix

    def count_calls(measure, *rest):
        computed.append(measure.metric.name)
        return square(measure, *rest)

    monkeypatch.setattr("clustering.space.distance_space.compute_square_matrix", count_calls)
    for distance, method in [("dtw", "dbscan"), ("sspd", "dbscan"), ("dtw", "agglomerative")]:
        analyse(junction_csv, Settings(distance=distance, method=method), cache=Cache(tmp_path))
    assert computed == ["dtw", "sspd"]


@pytest.mark.parametrize("distance", ANALYSES["routes"].distances)
@pytest.mark.parametrize("method", METHODS)
def test_degenerate_tracks_end_in_a_result(tmp_path, distance, method):
    distance = "dtw" if METHODS[method].needs_series else distance
    still, moving = [(1, 1), (1, 1)], create_line((0, 0), (5, 5))
    for number, tracks in enumerate([[moving], [still] * 3, [still, moving, moving]]):
        path = write_tracks(tmp_path / f"{number}.csv", tracks)
        result = analyse(path, Settings(distance=distance, method=method))
        assert len(result.labels) == len(tracks)
        assert np.isfinite(result.anomalies.scores).all()


def test_new_tracks_are_assigned(junction_csv):
    result = analyse(junction_csv, Settings(method="dbscan"))
    known = [result.tracks.series[item] + 0.1 for item in result.medoids[:3]]
    assert result.assign([*known, create_line((40, 40), (60, 60))]).tolist() == [0, 1, 2, -1]


@pytest.mark.parametrize(
    "fields",
    [
        {"k": 0},
        {"k": 2.5},
        {"k": True},
        {"eps": np.nan},
        {"method": "magic"},
        {"classes": "car"},
        {"resample": "no"},
    ],
)
def test_bad_settings_are_named(fields):
    with pytest.raises(InputError, match=next(iter(fields))):
        Settings(**fields)
