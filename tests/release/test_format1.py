"""What release 0.1.0 stored opens whole, through a real server.

`tests/data/format1` holds its Routes analysis, made from simulated data. The test data directory
has all four kinds.
"""

import io
import json
import shutil
from pathlib import Path

import pandas as pd
import pytest

from app.storage.record import serialise_analysis
from app.storage.run_import import import_run
from app.storage.store import Store
from clustering import Settings, Site, analyse
from tests.server import Client, Server

COMMITTED_DIRECTORY = Path(__file__).parents[1] / "data" / "format1"
ANALYSIS_IDS = {
    "routes": "2aa9a62122edc37e",
    "logs": "f4c0eb3854a83fba",
    "cycle": "1020b10e2f9f103c",
    "phases": "b6b724952cbd3ea2",
}
USER_NAME = "Größte 主要"


@pytest.fixture(scope="module")
def stored(request, tmp_path_factory):
    """A writable copy of the stored files that include the analysis `request.param`."""
    is_committed = request.param == "routes"
    source = COMMITTED_DIRECTORY if is_committed else request.getfixturevalue("data") / "format1"
    directory = tmp_path_factory.mktemp("stored") / "format1"
    shutil.copytree(source, directory, copy_function=shutil.copyfile)
    for path in [directory, *directory.rglob("*/")]:
        path.chmod(0o700)
    return StoredRelease(directory, request.param)


class StoredRelease:
    def __init__(self, directory, kind):
        self.directory, self.kind, self.analysis_id = directory, kind, ANALYSIS_IDS[kind]
        self.analysis_directory = directory / "data_dir" / "analyses" / self.analysis_id
        self.record = json.loads((self.analysis_directory / "analysis.json").read_bytes())
        self.results_directory = directory / "results" / kind

    def read_expected(self, name):
        return read_table((self.directory / "expected" / name).read_bytes())


@pytest.fixture(scope="module")
def client(stored):
    """The cache is deleted after one start, as the manual allows."""
    data_directory = stored.directory / "data_dir"
    Server(data_directory).stop()
    shutil.rmtree(data_directory / "cache")
    with Server(data_directory) as server:
        yield Client(server)


@pytest.fixture(scope="module")
def view(stored, client):
    return client.compute_view(stored.analysis_id, Settings(**stored.record["settings"]))


def read_table(content):
    return pd.read_csv(io.BytesIO(content), dtype=str, keep_default_na=False)


def for_analyses(*kinds):
    return pytest.mark.parametrize("stored", kinds or list(ANALYSIS_IDS), indirect=True)


@for_analyses()
def test_settings_pins_and_file_names_survive(stored, view):
    analysis = Store(stored.directory / "data_dir").load(stored.analysis_id)
    settings = json.loads(json.dumps(analysis.settings.to_dict()))
    assert settings.items() >= stored.record["settings"].items()
    assert analysis.pins == [Settings(**pin) for pin in stored.record["pins"]]
    for key in ("name", "created", "picture", "inputs", "added"):
        assert serialise_analysis(analysis)[key] == stored.record[key]


@for_analyses()
def test_edits_and_names_stay_on_the_same_items(stored, client, view):
    labels = read_table(client.download(view, "labels.csv"))
    expected = stored.read_expected(f"{stored.kind}_labels.csv")
    assert USER_NAME in set(expected["cluster_name"])
    columns = ["source", "id", "cluster", "cluster_name", "anomaly"]
    pd.testing.assert_frame_equal(labels[columns], expected[columns])


@for_analyses()
def test_the_edits_download_as_they_were_stored(stored, client, view):
    expected = (stored.analysis_directory / f"edits-{stored.kind}.json").read_bytes()
    assert json.loads(client.download(view, "edits.json")) == json.loads(expected)


@for_analyses("routes")
def test_the_renamed_leg_keeps_its_counts(stored, client, view):
    counts = read_table(client.download(view, "counts.csv"))
    pd.testing.assert_frame_equal(counts, stored.read_expected("routes_counts.csv"))


@for_analyses("routes")
def test_the_picture_is_served(stored, client):
    content = client.send_request("GET", f"api/analyses/{stored.analysis_id}/picture").content
    assert (
        content == (COMMITTED_DIRECTORY / "data_dir/analyses/2aa9a62122edc37e/picture").read_bytes()
    )


@for_analyses("routes")
def test_the_pinned_result_can_be_computed_again(stored, client, view):
    (pinned_settings,) = stored.record["pins"]
    pinned_view = client.compute_view(stored.analysis_id, Settings(**pinned_settings))
    client.request_view(stored.analysis_id, Settings(**stored.record["settings"]))
    assert pinned_view["used"]["k"] == 12


@for_analyses("logs")
def test_the_attributes_are_cross_tabulated(stored, client, view):
    attributes = read_table((stored.analysis_directory / "attributes.csv").read_bytes())
    assert attributes.columns[-1] in json.loads(client.download(view, "summary.json"))["known"]


@for_analyses("cycle")
def test_the_cycle_keeps_its_pin_ban_and_reference(stored, client, view):
    cycle = read_table(client.download(view, "cycle.csv"))
    pd.testing.assert_frame_equal(cycle, stored.read_expected("cycle.csv"))
    assert "reference" in read_table(client.download(view, "indicators.csv"))


@for_analyses("phases")
def test_the_classifier_outlives_the_cache(stored, client, view, data):
    (entry_path,) = (data / "format1/data_dir/cache").glob("*/trained-*/piece.json")
    expected_weights = json.loads(entry_path.read_bytes())["plain"]["weights"]
    assert json.loads(client.download(view, "model.json"))["weights"] == expected_weights


@for_analyses()
def test_a_results_directory_opens(stored, client):
    store = Store(stored.directory / "data_dir")
    analysis = store.load(import_run(store, stored.results_directory))
    opened_view = client.compute_view(analysis.id, analysis.settings)
    expected = read_table((stored.results_directory / "labels.csv").read_bytes())
    labels = read_table(client.download(opened_view, "labels.csv"))
    assert labels["cluster_name"].tolist() == expected["cluster_name"].tolist()
    assert ("model.json" in opened_view["downloads"]) == (stored.kind == "phases")


@for_analyses()
def test_a_new_run_replaces_every_file_of_a_results_directory(stored, tmp_path, junction_csv):
    output_directory = shutil.copytree(stored.results_directory, tmp_path / "results")
    written_paths = analyse(junction_csv).write(output_directory)
    assert set(output_directory.glob("[!.]*")) == set(written_paths)


@for_analyses("routes")
def test_a_saved_site_labels_its_own_file(stored):
    site_path = stored.results_directory / "site.json"
    result = analyse(stored.directory / "inputs/junction.csv.gz", site=Site.load(site_path))
    assert set(result.names) == set(json.loads(site_path.read_bytes())["names"])


@for_analyses("phases")
def test_a_saved_model_labels_its_own_file(stored):
    input_path = stored.directory / "inputs/following.csv.gz"
    result = analyse(input_path, Settings("phases"), model=stored.results_directory / "model.json")
    table = read_table((stored.results_directory / "labels.csv").read_bytes())
    expected_names = table["cluster_name"][table["cluster"] != "-1"].tolist()
    names = [result.names[label] for label in result.labels]
    assert sum(a == b for a, b in zip(names, expected_names, strict=True)) > 0.9 * len(names)
