"""A real server under long use, with late requests and broken uploads."""

import socket

import numpy as np
import pytest
import requests

from app.storage.store import Store
from clustering import Settings
from tests.builders import write_tracks
from tests.server import Client, Server, wait_until

CAP_BYTES = 1_000_000


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    with Server(
        tmp_path_factory.mktemp("data"), TRACKLENS_MAX_CACHE_GB=str(CAP_BYTES / 1e9)
    ) as server:
        yield Client(server)


def get_memory_mb(server):
    return server.list_processes()[0].memory_info().rss / 1e6


def test_two_hundred_slider_moves_leave_memory_level(client, junction_csv):
    analysis, sizes = client.upload(junction_csv), []
    for move in range(200):
        view = client.compute_view(analysis, Settings(k=1 + move % 50, sensitivity=move // 50))
        assert len(view["groups"]) == 1 + move % 50
        sizes.append(get_memory_mb(client.server))
    wait_until(lambda: len(client.server.list_processes()) <= 3)  # Warming up is over.
    assert sizes[-1] - sizes[100] < 60


def test_fifty_analyses_leave_no_process_and_a_cache_within_its_cap(client, junction_csv, tmp_path):
    server, random, sizes = client.server, np.random.default_rng(0), []
    first = client.upload(junction_csv)
    keys = client.compute_view(first)["shown"]
    wish = {"do": "rename", "cluster": 0, "name": "Main"}
    client.send_request("POST", f"api/analyses/{first}/edits", json={"keys": keys, "wish": wish})
    labels = client.download(client.compute_view(first), "labels.csv")
    saved = {
        path: path.read_bytes() for path in (server.data_dir / "analyses" / first).rglob("*.*")
    }

    for _ in range(50):
        walks = random.normal(size=(12, 6, 2)).cumsum(axis=1)
        client.compute_view(client.upload(write_tracks(tmp_path / "walks.csv", walks)))
        sizes.append(get_memory_mb(server))
    assert sizes[-1] - sizes[19] < 30
    # The server, its fork server, and that one's tracker of resources.
    wait_until(lambda: len(server.list_processes()) <= 3)
    assert sum(path.stat().st_size for path in (server.data_dir / "cache").rglob("*.*")) < CAP_BYTES
    assert {path: path.read_bytes() for path in saved} == saved
    assert client.download(client.compute_view(first), "labels.csv") == labels and b"Main" in labels


def test_an_upload_that_is_cut_off_cannot_become_an_analysis(client):
    server, analysis = client.server, client.send_request("POST", "api/analyses").json()["id"]
    with socket.create_connection(("127.0.0.1", server.port)) as line:
        head = f"PUT /api/analyses/{analysis}/files?name=a.csv HTTP/1.1\r\nHost: localhost"
        line.sendall(f"{head}\r\nContent-Length: 999\r\n\r\nid,x,y\n1,0,0\n1,5,5\n".encode())
    refusal = requests.post(f"{server.url}api/analyses/{analysis}/finish?name=a.csv")
    assert (refusal.status_code, refusal.text) == (400, "a.csv: the upload was cut off. Try again.")
    assert analysis not in [listed.id for listed in Store(server.data_dir).list_analyses()]
