import json

import numpy as np
import pandas as pd
import pytest
from plotly.io.json import to_json_plotly
from scipy.cluster.hierarchy import linkage
from scipy.spatial.distance import pdist, squareform
from sklearn.metrics import adjusted_rand_score, calinski_harabasz_score

from app.analyses.phases.figures import patterns, timeline
from clustering import InputError, Settings, analyse
from clustering.analyses.phases.linkage_scores import get_linkage_scores
from clustering.analyses.phases.model import PhaseModel
from clustering.methods.agglomerative import get_tree
from clustering.methods.dynamic_tree_cut import label_branches
from clustering.simulation.following import simulate_following
from tests.views import build_shared_views


@pytest.fixture(scope="module")
def traffic(tmp_path_factory):
    simulate_following(seed=1).to_csv(
        path := tmp_path_factory.mktemp("following") / "a.csv", index=False
    )
    return analyse(path, Settings("phases"))


def test_the_dynamic_cut_finds_groups_at_different_heights():
    random = np.random.default_rng(0)
    centres, sizes = [(0, 0), (30, 0), (0, 60), (30, 60), (200, 200)], [50, 50, 50, 50, 2]
    points = np.repeat(centres, sizes, axis=0) + random.normal(0, 1.5, (202, 2))
    labels = label_branches(linkage(points, "ward"), squareform(pdist(points)), 10)
    assert adjusted_rand_score(np.arange(200) // 50, labels[:200]) == 1 and labels[
        200:
    ].tolist() == [-1, -1]


def test_patterns_are_named_from_their_figures(traffic):
    closing = traffic.statistics.values[:, 3, 0]
    assert {name.partition(",")[0] for name in traffic.names} == {
        "Catching up",
        "Holding distance",
        "Falling back",
    }
    for cluster, name in enumerate(traffic.names):
        assert name.startswith("Catching up") == (closing[traffic.labels == cluster].mean() < -0.4)


def test_the_sign_of_the_speed_difference_is_read_from_the_gap(traffic, analyse_rows):
    rows = simulate_following(seed=1)
    turned = analyse_rows(rows.assign(speed_diff_mps=-rows["speed_diff_mps"]), analysis="phases")
    assert turned.names == traffic.names and (turned.labels == traffic.labels).all()


def test_mixes_and_transitions_equal_a_count_of_labels_csv(traffic, tmp_path):
    files = {path.name: path for path in traffic.write(tmp_path)}
    labels = pd.read_csv(files["labels.csv"]).query("cluster >= 0")
    labels = labels.assign(
        driver=labels["id"].str.split("#").str[0].astype(int),
        seconds=labels["end_s"] - labels["start_s"],
    )
    fractions = pd.crosstab(
        labels["driver"],
        labels["cluster_name"],
        labels["seconds"],
        aggfunc="sum",
        normalize="index",
    )
    mixes = pd.read_csv(files["mixes.csv"]).set_index("driver")
    np.testing.assert_allclose(mixes.loc[fractions.index, fractions.columns], fractions, atol=1e-3)
    overall_mix = labels.groupby("cluster_name")["seconds"].sum() / labels["seconds"].sum()
    apart = (fractions - overall_mix).abs().sum(axis=1) / 2
    assert mixes["unusual"].is_monotonic_decreasing
    assert mixes["unusual"].corr(apart) > 0.99
    following_ones = labels.groupby("driver")["cluster"].shift(-1)
    assert (
        pd.crosstab(labels["cluster"].values, following_ones.values).values.tolist()
        == traffic.transitions.tolist()
    )
    points = pd.read_csv(files["points.csv"])
    assert (points["cluster"] >= 0).mean() == pytest.approx(
        1 - traffic.phases.short_fractions[1], abs=0.005
    )


def test_the_scores_by_linkage_equal_scikit_learns(traffic):
    space = traffic.space
    expected = calinski_harabasz_score(space.vectors, get_tree(space, "complete").cut(5))
    assert get_linkage_scores(space).values[1, 2, 3] == pytest.approx(expected)


def test_one_a_second_gives_the_trends_of_ten(traffic, analyse_rows):
    slow = analyse_rows(simulate_following(seed=1).iloc[::10], analysis="phases")
    for channel in range(4):
        actual, expected = (
            np.bincount(r.phases.trends[:, channel], r.phases.step_counts, 5)
            / r.phases.step_counts.sum()
            for r in (slow, traffic)
        )
        assert np.abs(actual - expected).max() < 0.06


def test_a_classifier_is_tested_on_unseen_drivers_and_labels_a_new_file(
    traffic, tmp_path, monkeypatch
):
    pytest.importorskip("jax")
    monkeypatch.setattr("clustering.analyses.phases.training.ROUND_COUNT", 6)
    trained = traffic.train()
    assert len(trained.tested_drivers) == 8 and trained.agreement > 0.93 and trained.baseline > 0.9
    assert trained.losses[-1, 0] < trained.losses[0, 0] / 2
    traffic.write(tmp_path / "out")
    saved = tmp_path / "out/model.json"
    attention = PhaseModel.load(saved).predict(traffic.tracks, np.arange(5))[1]
    assert attention.sum(axis=1) == pytest.approx(1, abs=1e-5)

    rows = simulate_following(seed=1).query("vehicle_id <= 6")
    rows.to_csv(tmp_path / "new.csv", index=False)
    again = analyse(tmp_path / "new.csv", Settings("phases", theta_speed=9), model=saved)
    names = again.get_label_columns([])["cluster_name"]
    assert (names == traffic.get_label_columns([])["cluster_name"][: len(names)]).mean() > 0.93
    rows.drop(columns="gap_m").to_csv(tmp_path / "new.csv", index=False)
    with pytest.raises(InputError, match="the model needs gap_m"):
        analyse(tmp_path / "new.csv", Settings("phases"), model=saved)
    fields = json.loads(saved.read_text())
    for damaged in (
        "[]",
        json.dumps(fields | {"names": ["one"]}),
        json.dumps(fields | {"spreads": [0] * 4}),
    ):
        saved.write_text(damaged)
        with pytest.raises(InputError, match="that Tracklens saved"):
            PhaseModel.load(saved)


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("seed", range(24))
def test_any_small_input_ends_in_a_result_or_a_message(analyse_rows, tmp_path, seed):
    random = np.random.default_rng(seed)
    rows = simulate_following(random.choice([1, 3]), random.choice([0.3, 3, 60]), seed).iloc[
        :: random.choice([1, 1, 10])
    ]
    rows = rows.drop(columns=rows.columns[3:][random.random(3) < 0.4])
    rows.iloc[:, 2:] = rows.iloc[:, 2:].mask(
        random.random(rows.iloc[:, 2:].shape) < random.choice([0, 0.1, 0.6])
    ) * (seed % 7 > 0)
    try:
        result = analyse_rows(
            rows,
            analysis="phases",
            method=["auto", "auto", "xmeans", "dbscan"][seed % 4],
            sensitivity=10,
        )
    except InputError as error:
        assert str(error).endswith((".", "?"))
        return
    result.write(tmp_path / "out", xlsx=True)
    colours = list(range(len(result.medoids)))
    parts = build_shared_views(result)
    parts += [
        timeline.plot_timeline(result, 0, colours, [0]),
        timeline.plot_trends(result.logs, 0, result.settings),
    ]
    parts += [
        patterns.plot_mixes(result, colours),
        patterns.plot_transitions(result),
        patterns.plot_importance(result),
    ]
    assert to_json_plotly(
        [*parts, patterns.plot_linkage_scores(get_linkage_scores(result.space).values[0], True)]
    )


def test_public_car_following_needs_no_full_matrix(data):
    result = analyse(data / "following/ngsim_i80.csv.gz", Settings("phases"))
    assert result.space.matrix.shape == (4000, 4000) and len(result.labels) > 8000
    assert len(result.mixes) == 302 and 3 <= len(result.medoids) <= 12


def test_copies_of_a_drive_stay_on_one_side_of_the_classifiers_test(analyse_rows, monkeypatch):
    pytest.importorskip("jax")
    monkeypatch.setattr("clustering.analyses.phases.training.ROUND_COUNT", 1)
    rows = simulate_following(5, 40)
    copies = pd.concat(rows.assign(vehicle_id=rows["vehicle_id"] + tens) for tens in (10, 20, 30))
    tested = analyse_rows(copies, analysis="phases").train().tested_drivers
    assert tested == [tens + tested[0][1] for tens in "123"]
