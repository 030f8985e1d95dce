"""The report, the command that reproduces a result, `tracklens open`, and accessibility."""

import shlex
import shutil
import subprocess

import pandas as pd
import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from app.analyses.registry import PRESENTATIONS
from app.storage.store import Store
from app.ui.tabs.tab_bar import list_tabs
from clustering.analyses.registry import ANALYSES
from clustering.simulation.junction import Scene, simulate_junction
from tests.browser.driver import User
from tests.dask_cluster import BIN
from tests.server import Server

MARKUP = "</script><img src=x onerror=alert(1)><b>"


def serious_faults(page, within="body"):
    page.wait_for_timeout(100)  # assets/js/access.js follows a change after 50 ms.
    violations = Axe().run(page, within, {"resultTypes": ["violations"]}).response["violations"]
    return {
        fault["id"]: [node["html"][:150] for node in fault["nodes"][:3]]
        for fault in violations
        if fault["impact"] in ("serious", "critical")
    }


def open_report(user, tmp_path):
    path = shutil.copy(user.download("report.html"), tmp_path / "report.html")
    user.page.goto(path.as_uri())
    user.problems.remove(path.as_uri())  # Any other request would be a problem.
    expect(user.page.locator(".plotly-graph-div:not(:has(.main-svg))")).to_have_count(0)


def test_the_first_two_pages_are_accessible(user, junction_csv):
    user.open_start_page()
    assert serious_faults(user.page) == {}
    user.upload(junction_csv)
    user.page.wait_for_selector("#sketch canvas")
    assert serious_faults(user.page) == {}
    user.page.focus("#import-id")
    for key, reached in (("Tab", "time"), ("Shift+Tab", "id")):
        user.page.keyboard.press(key)
        expect(user.page.locator(f"#import-{reached}")).to_be_focused()


@pytest.mark.parametrize("analysis", ANALYSES)
def test_each_sample_and_its_report_are_accessible(user, tmp_path, analysis):
    page = user.page
    user.open_start_page()
    page.click(f".sample[data-value={analysis}]")
    page.wait_for_selector("#map[data-final=true]")
    # A view is dimmed on purpose while it is redrawn, which may start at any moment of a scan.
    page.add_style_tag(content="[data-dash-is-loading] { opacity: 1 !important }")
    page.click("#groups [data-value='0']")
    page.get_by_text("More", exact=True).click()
    page.click("#downloads summary")
    page.wait_for_selector("#details h2")
    faults = serious_faults(page)
    page.keyboard.press("Escape")
    view = PRESENTATIONS[analysis].load_view()
    # The shared tabs are checked once.
    for name in (tab.name for tab in list_tabs(view) if analysis == "routes" or tab in view.tabs):
        user.open_tab(name)
        faults |= serious_faults(page, f"#{name}-panel")
    open_report(user, tmp_path)
    expect(page.locator("pre")).to_contain_text(f"tracklens {analysis} simulated_")
    assert faults | serious_faults(page) == {}


def test_names_stay_text_everywhere(user, tmp_path):
    page, rows = user.page, simulate_junction(Scene(120, anomaly_fraction=0.03, seed=2))[0]
    rows = rows.assign(track_id="=" + MARKUP + rows["track_id"].astype(str), agent_type=MARKUP)
    rows.to_csv(path := tmp_path / "<b>day.csv", index=False)
    user.analyse(path)
    user.press("Site", "tab")
    with user.expect_repaint():
        page.get_by_label("Rename leg N", exact=True).fill(MARKUP)
        page.keyboard.press("Enter")
    user.press("Counts", "tab")
    expect(page.locator("#count-tables")).to_contain_text(MARKUP)
    user.press("Anomalies", "tab")
    page.click("#anomalies-grid [row-index='0'] [col-id=item]")
    expect(page.locator("#details h2")).to_contain_text(MARKUP)
    box = page.locator("#scene").bounding_box()
    page.mouse.move(box["x"] + box["width"] / 2 + 6, box["y"] + box["height"] / 2, steps=2)
    expect(page.locator("#scene .tip")).to_contain_text(MARKUP)
    expect(page.locator("img[src=x]")).to_have_count(0)
    assert pd.read_csv(user.download("labels.csv"))["id"].str.startswith("'=").all()
    assert (
        pd.read_excel(user.download("labels.xlsx"), engine="calamine")["id"]
        .str.startswith("=<")
        .all()
    )

    open_report(user, tmp_path)
    expect(page.locator("h1")).to_have_text("<b>day.csv")
    expect(page.locator(".reasons")).to_contain_text(MARKUP)
    expect(page.locator("img")).to_have_count(0)


def test_from_the_page_to_the_command_line_and_back(user, browser, junction_csv, tmp_path):
    page = user.page
    user.analyse(shutil.copy(junction_csv, tmp_path / "my day.csv"))
    user.type_value("k", 6)
    user.change_option("method", "DBSCAN")
    user.type_value("eps", 2.5)
    page.click("#groups [data-value='0']")
    with user.expect_repaint():
        page.get_by_label("Rename this route").fill("Main")
        page.keyboard.press("Enter")
    expect(page.locator("#command")).to_contain_text("--edits")
    labels = user.download("labels.csv").read_bytes()
    shutil.copy(user.download("edits.json"), tmp_path / "edits.json")
    program, *words = shlex.split(page.text_content("#command"))
    subprocess.run([BIN / program, *words], cwd=tmp_path, check=True)
    assert (tmp_path / "results/labels.csv").read_bytes() == labels

    for _ in range(2):
        with Server(tmp_path / "data", "open", tmp_path / "results") as server:
            other = User(browser, server)
            other.page.goto(server.start_url)
            expect(other.page.locator("#groups")).to_contain_text("Main")
            assert other.download("labels.csv").read_bytes() == labels
            other.page.close()
    assert len(Store(tmp_path / "data").list_analyses()) == 1
