"""Every name and option that release 0.1.0 documents, called as docs/interfaces.md shows it."""

import json
import re
from pathlib import Path

import numpy as np
import pytest
import typer

import clustering
from app.cli.main import cli
from clustering.cache import Cache
from clustering.simulation.drives import simulate_fleet, simulate_manoeuvres
from clustering.simulation.following import simulate_following
from tests.builders import create_line, write_tracks

ROOT = Path(__file__).parents[2]
RELEASED = json.loads((ROOT / "tests/data/released_interface.json").read_text())


@pytest.fixture(scope="module")
def routes(junction_csv):
    return clustering.analyse(junction_csv, clustering.Settings(columns={"label": "route"}))


def write_rows(rows, directory):
    rows.to_csv(path := directory / "rows.csv", index=False)
    return path


def test_this_module_uses_every_name_in_the_manual():
    table = (ROOT / "docs/interfaces.md").read_text("utf-8").partition("| Name | Does |")[2]
    names = {name for code in re.findall("`([^`]+)`", table) for name in re.findall(r"\w+", code)}
    assert names - set(re.findall(r"\w+", Path(__file__).read_text("utf-8"))) == set()


@pytest.mark.parametrize("command", RELEASED["options"])
def test_no_option_is_removed(command):
    parameters = typer.main.get_command(cli).commands[command].params
    flags = {flag for option in parameters for flag in (*option.opts, *option.secondary_opts)}
    assert flags >= set(RELEASED["options"][command])


def test_settings_keep_their_names_order_and_defaults():
    defaults = json.loads(clustering.Settings().get_key())
    assert defaults.items() >= RELEASED["settings"].items()
    names = list(clustering.Settings().to_dict())
    assert names[: len(RELEASED["settings"])] == list(RELEASED["settings"])


def test_pairwise():
    series = [[(0, 0), (1, 0)], [(0, 3), (1, 3)]]
    matrix = clustering.pairwise(
        series, "dtw", band=None, tolerance=None, scheduler=None, device="auto"
    )
    assert matrix.dtype == np.float32
    assert matrix[0, 1] == pytest.approx(18**0.5)
    assert clustering.pairwise(series=series, metric="lcss", band=1, tolerance=3.5)[0, 1] == 0


def test_analyse_reports_progress_and_reuses_a_cache(junction_csv):
    cache, stages = Cache(), []

    def progress(stage, share):
        stages.append(stage)

    optional = {"site": None, "edits": (), "attributes": None, "reference": None, "model": None}
    for k in (3, 4):
        stages.clear()
        settings = clustering.Settings(method="kmedoids", k=k)
        result = clustering.analyse(
            inputs=junction_csv, settings=settings, progress=progress, cache=cache, **optional
        )
        assert len(result.medoids) == k
        assert ("Measuring distances" in stages) == (k == 3)


def test_read(tmp_path):
    (path := tmp_path / "gps.csv").write_text("id,time,lat,lon\na,0,60,0\na,2,60.001,0\n")
    tracks = clustering.read(path, settings=None)
    assert (tracks.ids, tracks.repairs, len(tracks.channels)) == (["a"], {}, 2)
    assert tracks.times.tolist() == [0, 2]
    points = tracks.series[0]
    assert points[1, 1] - points[0, 1] == pytest.approx(111.4, abs=0.2)


def test_read_gives_speeds_in_si(tmp_path):
    (path := tmp_path / "log.csv").write_text("time_s,speed_kmh\n0,36\n1,36\n2,36\n")
    speeds = clustering.read(path, clustering.Settings("cycle")).series[0][:, 0]
    assert speeds.tolist() == pytest.approx([10, 10, 10])


def test_result(routes, tmp_path):
    assert isinstance(routes, clustering.Result)
    assert routes.labels[routes.medoids].tolist() == list(range(len(routes.names)))
    assert routes.silhouette == pytest.approx(np.nanmean(routes.silhouettes[routes.labels >= 0]))
    assert routes.anomalies.flagged.sum() >= 3
    assert routes.agreement.ari > 0.6
    assert tmp_path / "labels.csv" in routes.write(folder=str(tmp_path))


def test_routes_result_and_site(routes, tmp_path):
    assert 290 <= routes.counts.build_long_table()["count"].sum() <= 300
    track = routes.tracks.series[routes.medoids[0]]
    assert routes.assign(tracks=[track]).tolist() == [0]
    routes.write(tmp_path)
    for site in (routes.site, clustering.Site.load(path=tmp_path / "site.json")):
        assert np.argmax(site.probabilities(track=track)) == 0


def test_cycle_result(tmp_path):
    settings = clustering.Settings("cycle", length="1800")
    result = clustering.analyse(write_rows(simulate_fleet(3, 2), tmp_path), settings)
    assert len(result.cycle.speeds) == 1801


def test_logs_result_with_attributes(tmp_path):
    rows = simulate_manoeuvres(10)
    table = rows[["id"]].drop_duplicates().assign(depot=["north", "south"] * 5)
    table.to_csv(attributes := tmp_path / "depots.csv", index=False)
    settings = clustering.Settings("logs")
    clustering.analyse(write_rows(rows, tmp_path), settings, attributes=attributes).write(tmp_path)
    assert "depot" in json.loads((tmp_path / "summary.json").read_text())["known"]


def test_phases_result(tmp_path, monkeypatch):
    result = clustering.analyse(
        write_rows(simulate_following(5), tmp_path), clustering.Settings("phases")
    )
    assert result.mixes[result.names].sum(axis=1).tolist() == pytest.approx([1] * 5, abs=1e-3)
    assert result.library["share"].sum() == pytest.approx(1, abs=0.01)
    assert result.transitions.shape == (len(result.names),) * 2
    pytest.importorskip("jax")
    monkeypatch.setattr("clustering.analyses.phases.training.ROUND_COUNT", 1)
    result.train()
    assert tmp_path / "model.json" in result.write(tmp_path)


def test_input_error(tmp_path):
    path = write_tracks(tmp_path / "tracks.csv", [create_line((0, 0), (9, 0))])
    with pytest.raises(clustering.InputError, match="no column 'east'"):
        clustering.analyse(path, clustering.Settings(columns={"x": "east"}))
