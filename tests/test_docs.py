"""The manual's examples run, in order, and its links lead somewhere."""

import re
import shlex
import sys
from pathlib import Path

import pandas as pd
import pytest

from app.cli.main import main
from clustering.core.extras import has_extra
from clustering.simulation.drives import simulate_drives, simulate_fleet, simulate_manoeuvres
from clustering.simulation.following import simulate_following
from clustering.simulation.junction import Scene, simulate_junction

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


@pytest.fixture(scope="module")
def directory(tmp_path_factory):
    """Holds the files that the examples name."""
    directory = tmp_path_factory.mktemp("examples")
    for name, seed in (("tracks.csv", 1), ("monday.csv", 2), ("tuesday.csv", 3)):
        rows = simulate_junction(Scene(80, seed=seed))[0]
        if name != "tracks.csv":
            frames = pd.factorize(rows.pop("time"), sort=True)[0]
            rows = rows.assign(frame=frames)
        rows.to_csv(directory / name, index=False)
    for name, rows, key in (
        ("drives", simulate_manoeuvres(15), "id"),
        ("fleet", simulate_fleet(3, 1), "vehicle_id"),
    ):
        (directory / name).mkdir()
        for index, group in rows.groupby(key):
            group.drop(columns=key).to_csv(directory / name / f"{index}.csv", index=False)
    simulate_drives(1).to_csv(directory / "drive.csv", index=False)
    simulate_following(6, 60).to_csv(directory / "following.csv", index=False)
    simulate_following(3, 60, seed=1).to_csv(directory / "others.csv", index=False)
    speeds = "".join(f"{index},{min(index, 60 - index)}\n" for index in range(61))
    (directory / "wltc.csv").write_text(f"time_s,speed_kmh\n{speeds}")
    (directory / "log.txt").write_text(speeds)
    return directory


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_examples_run(page, directory, monkeypatch):
    text = page.read_text("utf-8")
    if "--train" in text and not has_extra("deep"):
        pytest.skip("needs the deep extra")
    monkeypatch.chdir(directory)
    # The server's own tests start it. Lines with brackets give a command's syntax.
    monkeypatch.setattr("waitress.serve", lambda *_, sockets, **__: sockets[0].close())
    monkeypatch.setattr("app.server.application._warm_up", lambda: None)
    monkeypatch.setattr("signal.signal", lambda *_: None)
    monkeypatch.setattr("webbrowser.open", lambda _: None)
    monkeypatch.setenv("TRACKLENS_DATA_DIR", str(directory / "data"))
    for line in re.findall(r"^    (?:uv run )?(tracklens[^[|\n]*)$", text, re.MULTILINE):
        monkeypatch.setattr(sys, "argv", shlex.split(line))
        with pytest.raises(SystemExit) as exit:
            main()
        assert exit.value.code == 0, line
    for code in re.findall(r"^```python\n(.*?)^```", text, re.MULTILINE | re.DOTALL):
        exec(code, {})


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_links_lead_somewhere(page):
    for name, anchor in re.findall(r"\]\(([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        if name.startswith("https://"):
            continue
        target = page.parent / (name or page.name)
        assert target.is_file()
        if anchor:
            headings = re.findall("^#+ (.*)", target.read_text("utf-8").lower(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", text).replace(" ", "-") for text in headings]
