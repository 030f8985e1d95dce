"""Edits, made as the page makes them, do what the user saw, and hold under other settings."""

import json

import numpy as np
import pytest
from scipy.cluster.hierarchy import fcluster

from app.ui.editing import create_edit
from app.ui.figures.dendrogram import plot_dendrogram
from app.ui.view_state import ViewState
from clustering import Settings, analyse
from clustering.cache import Cache
from clustering.methods.agglomerative import get_tree
from clustering.simulation.drives import simulate_manoeuvres
from tests.builders import create_line, write_tracks

# Lanes at these offsets: three tight groups, of which the first two are nearer, and two strays.
OFFSETS = [0, 0.1, 0.2, *np.linspace(5, 5.7, 8), 20, 20.1, 20.2, 20.3, 60, 90]


class Session:
    """One analysis, with its edits and its current settings."""

    def __init__(self, path, cache=None, **fixed_settings):
        self.path, self.fixed_settings = path, fixed_settings
        self.cache, self.edits = cache or Cache(), []

    def show(self, **settings):
        self.settings = settings
        full_settings = Settings(**self.fixed_settings | settings)
        self.result = analyse(self.path, full_settings, cache=self.cache, edits=self.edits)
        return self.result

    def edit(self, command, selection=(), **arguments):
        state = ViewState(self.result, [], [*map(int, selection)])
        self.edits = [
            *self.edits,
            json.loads(json.dumps(create_edit(state, {"do": command, **arguments}, {}))),
        ]
        return self.show(**self.settings)

    def list_members(self, cluster):
        return np.flatnonzero(self.result.labels == cluster).tolist()

    def list_named(self, name):
        """Return the items that show `name`, alone or joined with others."""
        names = self.result.get_label_columns([])["cluster_name"]
        return [item for item, text in enumerate(names) if name in text.split(" + ")]

    def downgrade_edits(self):
        """Drop the keys that release 0.1.0 did not write."""
        dropped = ("members", "replaces", "names")
        self.edits = [{k: v for k, v in edit.items() if k not in dropped} for edit in self.edits]


@pytest.fixture
def session(tmp_path):
    path = write_tracks(tmp_path / "lanes.csv", [create_line((0, y), (50, y)) for y in OFFSETS])
    return Session(path, method="agglomerative")


@pytest.mark.parametrize("is_released_format", [False, True])
def test_a_name_stays_on_a_merged_group_under_a_lower_k(session, is_released_format):
    session.edit("rename", cluster=int(session.show(k=5).labels[0]), name="Bus")
    session.edit("merge", [0, 11])
    if is_released_format:
        session.downgrade_edits()
    for k in range(1, 12):
        session.show(k=k)
        assert session.list_named("Bus") == [0, 1, 2, 11, 12, 13, 14]


@pytest.mark.parametrize("is_released_format", [False, True])
def test_a_name_stays_behind_when_its_medoid_becomes_a_new_group(session, is_released_format):
    session.edit("rename", cluster=int(session.show(k=5).labels[0]), name="Bus")
    session.edit("new", [1])
    if is_released_format:
        session.downgrade_edits()
        session.show(k=5)
    assert session.list_named("Bus") == [0, 2]


def test_a_split_leaves_the_name_on_the_tracks_that_were_named(session):
    session.edit("rename", cluster=int(session.show(k=5).labels[0]), name="Bus")
    session.edit("split", cluster=int(session.show(k=4).labels[0]))
    assert session.list_named("Bus") == [0, 1, 2]


def test_a_replaced_name_does_not_return(session):
    session.edit("rename", cluster=int(session.show(k=5).labels[0]), name="Bus")
    session.edit("rename", cluster=int(session.show(k=4).labels[0]), name="Coach")
    session.show(k=5)
    assert (session.list_named("Bus"), session.list_named("Coach")) == ([], [0, 1, 2])


@pytest.mark.parametrize("command", ["new", "move"])
def test_a_name_returns_when_its_noise_is_put_in_a_group(session, command):
    session.edit("rename", cluster=int(session.show(k=5).labels[0]), name="Bus")
    assert session.show(method="dbscan", eps=1, min_samples=4).edited.hidden_names == ["Bus"]
    session.edit(command, [0, 1, 2], cluster=0)
    assert session.list_named("Bus")[:3] == [0, 1, 2]


def test_a_name_outlives_its_medoid(session):
    session.edit("rename", cluster=int(session.show(k=5).labels[11]), name="Bus")
    session.show(k=2, area=[[-1, 20.25], [51, 20.25], [51, 61], [-1, 61]])
    assert session.result.names.count("Bus") == 1


def test_the_reported_case_on_labomni(data):
    session = Session(data / "routes/labomni.mat", distance="hausdorff", method="agglomerative")
    medoids = session.show(k=11).medoids
    for named_cluster in range(11):
        session.edits = []
        session.show(k=11)
        session.edit("rename", cluster=named_cluster, name="Mine")
        selection = medoids[[named_cluster, named_cluster - 1]]
        merged = session.list_members(session.edit("merge", selection).labels[selection[0]])
        session.show(k=7)
        assert session.list_named("Mine") == merged


@pytest.fixture(scope="module")
def random_walks(tmp_path_factory):
    tracks = np.random.default_rng(0).normal(size=(40, 6, 2)).cumsum(axis=1)
    return write_tracks(tmp_path_factory.mktemp("walks") / "walks.csv", tracks), Cache()


def draw_settings(random):
    if random.random() < 0.25:
        return {"method": "dbscan", "eps": random.uniform(0.8, 1.6), "min_samples": 3}
    return {
        "method": str(random.choice(["agglomerative", "kmedoids"])),
        "k": random.integers(1, 14),
    }


class EditModel:
    """The expected state as plain sets: who was named, and which items an edit has grouped."""

    def __init__(self, session):
        self.session = session
        self.named_items, self.fixed_groups, self.fixed_names = {}, [], {}

    def list_shown_names(self):
        return {name: set(self.session.list_named(name)) for name in self.named_items}

    def apply_random_edit(self, random, new_name):
        session, shown_before = self.session, self.list_shown_names()
        first, second = map(int, random.choice(len(session.result.medoids), 2, replace=False))
        members, others = set(session.list_members(first)), set(session.list_members(second))
        command = str(random.choice(["rename", "rename", "merge", "split", "new", "move"]))
        if command == "split" and len(members) < 2:
            return
        selection = {
            "merge": members | others,
            "new": set(random.permutation(sorted(members))[: 1 + len(members) // 3].tolist()),
            "move": {int(random.choice(sorted(others)))},
        }.get(command, members)
        session.edit(command, sorted(selection), cluster=first, name=new_name)

        if command == "rename":
            for name in [name for name, items in shown_before.items() if items == members]:
                del self.named_items[name], shown_before[name]
                assert session.list_named(name) == []
            self.named_items[new_name] = shown_before[new_name] = members
        else:
            self.record_grouping(command, members, selection)
        self.check_names(command, members, selection, shown_before)
        self.fixed_names = {
            name: group
            for name, group in self.list_shown_names().items()
            if group and group in self.fixed_groups
            if name in self.fixed_names
            or (command in ("merge", "split", "new") and group <= selection)
        }

    def record_grouping(self, command, members, selection):
        groups = [group - selection for group in self.fixed_groups]
        clusters = set(self.session.result.labels[list(selection)])
        parts = [set(self.session.list_members(cluster)) for cluster in clusters]
        assert len(parts) == (2 if command == "split" else 1)
        if command == "move":
            assert parts == [members | selection]
            # A moved item follows its target, whatever group that is in.
            self.fixed_groups = [g | selection if g == members else g for g in groups]
        else:
            assert set().union(*parts) == selection
            self.fixed_groups = groups + parts

    def check_names(self, command, members, selection, shown_before):
        for name, items in shown_before.items():
            shown = set(self.session.list_named(name))
            if command == "rename" or not items & (selection | members):
                assert shown == items
            elif command == "merge":
                assert shown == selection
            elif command == "move" and items == members:
                assert shown == members | selection
            else:
                assert shown <= items and (shown or command == "move")

    def check_invariants(self):
        session, result = self.session, self.session.result
        for group in filter(None, self.fixed_groups):
            assert set(session.list_members(result.labels[min(group)])) == group
            assert not result.anomalies.flagged[list(group)].any() or "k" in session.settings
        for name, group in self.fixed_names.items():
            assert set(session.list_named(name)) == group
        for name, shown in self.list_shown_names().items():
            assert not shown or shown & self.named_items[name]


@pytest.mark.parametrize("seed", range(30))
def test_random_edits_and_settings(random_walks, seed):
    random, session = np.random.default_rng(seed), Session(*random_walks)
    model = EditModel(session)
    session.show(method="agglomerative", k=6)
    for step in range(14):
        if len(session.result.medoids) < 2 or random.random() < 0.35:
            session.show(**draw_settings(random))
        else:
            model.apply_random_edit(random, f"Name {step}")
        model.check_invariants()


def test_noise_that_the_user_grouped_is_not_flagged(session):
    assert session.show(method="dbscan", eps=1, min_samples=3).anomalies.flagged.sum() == 2
    session.edit("merge", [0, 11])
    anomalies = session.show(method="dbscan", eps=0.01, min_samples=3).anomalies
    assert np.flatnonzero(~anomalies.flagged).tolist() == [0, 1, 2, 11, 12, 13, 14]
    assert ((anomalies.scores > 1) == anomalies.flagged).all()


def get_cut_heights(result, linkage="average"):
    figure = plot_dendrogram(result, get_tree(result.space, linkage), {}, list(range(20)), [])
    return [shape["y0"] for shape in figure["layout"]["shapes"]]


def test_the_dendrogram_keeps_the_methods_cut_after_a_merge(session):
    session.show(k=5)
    (height,) = get_cut_heights(session.edit("merge", [0, 11]))
    assert 0.7 < height < 5  # Within the widest group, and between the nearest two.


@pytest.mark.parametrize("method", ["auto", "kmedoids", "dbscan", "hdbscan", "divisive"])
def test_the_dendrogram_has_no_cut_under_a_method_that_made_none(session, method):
    assert get_cut_heights(session.show(method=method)) == []


def test_the_dendrogram_shows_the_cut_of_the_automatic_method_for_logs(analyse_rows):
    result = analyse_rows(simulate_manoeuvres(30), analysis="logs")
    (height,) = get_cut_heights(result, "ward")
    branches = fcluster(get_tree(result.space, "ward").merges, height, "distance")
    assert (np.bincount(branches) >= result.space.min_cluster_size).sum() == len(result.medoids)
