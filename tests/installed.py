"""Checks an installed Tracklens: the page has its assets, an upload gives its labels.csv, and
each sample runs to its report.

Run it with that environment's Python, from a copy of `tests` outside the checkout.
"""

import csv
import io
import re
import sys
import tempfile
from pathlib import Path

import clustering
from clustering.analyses.registry import ANALYSES
from clustering.simulation.junction import Scene, simulate_junction
from tests.server import Client, Server

assert Path(clustering.__file__).is_relative_to(sys.prefix), "this is not an installed copy"
with tempfile.TemporaryDirectory() as directory, Server(Path(directory)) as server:
    client = Client(server)
    links = re.findall(r'(?:src|href)="/([^"]+)"', client.send_request("GET", "").text)
    assert any(link.startswith("assets/base.css") for link in links)
    for link in [*links, "assets/js/explorer.js"]:
        client.send_request("GET", link)
    rows = simulate_junction(Scene(120, seed=1))[0]
    rows.to_csv(upload_path := Path(directory, "upload.csv"), index=False)
    content = client.download(client.compute_view(client.upload(upload_path)), "labels.csv")
    labels = list(csv.DictReader(io.StringIO(content.decode("utf-8-sig"))))
    assert {row["id"] for row in labels} == set(rows["track_id"].astype(str))
    assert {"left", "through", "right"} <= {row["turn"] for row in labels}
    print(f"Python {sys.version.split()[0]}: {len(labels)} tracks labelled", flush=True)
    for name in ANALYSES:
        view = client.compute_view(client.create_sample(name), clustering.Settings(name))
        assert len(view["groups"]) > 1 and b"To reproduce" in client.download(view, "report.html")
        print(f"{name}: {len(view['groups'])} groups", flush=True)
