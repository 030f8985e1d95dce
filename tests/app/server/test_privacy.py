"""Tracks are personal data: who can reach them, and what is left of them."""

import pickle
import re
import sqlite3

import psutil
import pytest
import requests
from diskcache.core import MODE_PICKLE

from app.jobs.queue import Job, JobQueue
from app.server.application import create_app
from app.workspace import Workspace
from tests.server import Client, Server


@pytest.fixture(scope="module")
def guarded(tmp_path_factory):
    return create_app(Workspace(tmp_path_factory.mktemp("data")), "secret").server


@pytest.fixture(scope="module")
def routes(guarded):
    """Every method of every route, with something in place of each variable."""
    return [
        (method, re.sub("<[^>]*>", "site", rule.rule.replace("<analysis_id>", "0" * 16)))
        for rule in guarded.url_map.iter_rules()
        for method in rule.methods
    ]


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("shared") / "data") as running:
        yield running


def test_it_listens_on_loopback_alone(server):
    lines = server.list_processes()[0].net_connections()
    assert [line.laddr.ip for line in lines if line.status == psutil.CONN_LISTEN] == ["127.0.0.1"]


@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "rebound.example"},
        {"Origin": "http://other.example"},
        {"Sec-Fetch-Site": "cross-site"},
    ],
    ids=["host", "origin", "embedded"],
)
def test_every_route_refuses_other_sites(server, routes, headers):
    assert {"PUT", "DELETE"} < {method for method, _ in routes} and len(routes) > 50
    for method, path in routes:
        assert requests.request(method, server.url + path[1:], headers=headers).status_code == 403


def test_every_route_asks_for_the_token(guarded, routes):
    stranger, user = guarded.test_client(), guarded.test_client()
    stranger.set_cookie("tracklens_token", "guess")
    for method, path in routes:
        assert stranger.open(f"{path}?token=guess", method=method).status_code == 403
    user.get("/?token=secret")
    assert user.post("/api/analyses").status_code == 200


def test_the_data_is_private_and_goes_with_its_analysis(server, tmp_path):
    client, root = Client(server), server.data_dir
    (path := tmp_path / "trips.csv").write_text("id,x,y\nMrs_Private,0,0\nMrs_Private,5,5\n")
    client.download(client.compute_view(analysis := client.upload(path)), "points.csv")

    def list_traces():
        return [
            file
            for file in root.rglob("*")
            if file.is_file() and b"Mrs_Private" in file.read_bytes()
        ]

    assert {directory.stat().st_mode & 0o077 for directory in [root, *root.iterdir()]} == {0}
    assert len(list_traces()) > 1
    client.send_request("DELETE", f"api/analyses/{analysis}")
    assert not list_traces() and not [*root.glob("analyses/*"), *root.glob("cache/*")]


def test_a_pickle_among_the_job_records_is_not_loaded(tmp_path, monkeypatch):
    JobQueue(tmp_path).claim("a", Job.create("result"))
    with sqlite3.connect(tmp_path / "jobs/records/cache.db") as records:
        records.execute("UPDATE Cache SET mode = ?, value = ?", [MODE_PICKLE, pickle.dumps({})])
    monkeypatch.setattr(pickle, "load", pytest.fail)
    assert JobQueue(tmp_path).list_active() == {}


def test_damaged_job_records_are_started_afresh(tmp_path):
    (tmp_path / "jobs/records").mkdir(parents=True)
    (tmp_path / "jobs/records/cache.db").write_bytes(b"no database" * 100)
    assert JobQueue(tmp_path).claim("a", Job.create("result"))
