import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect

from clustering.simulation.junction import Scene, simulate_junction
from tests.browser.driver import User
from tests.builders import write_tracks
from tests.dask_cluster import DaskCluster
from tests.server import Server, wait_until


def test_a_sampled_analysis_says_so_and_still_covers_every_track(user, tmp_path):
    page = user.page
    rows, truth = simulate_junction(Scene(900, anomaly_fraction=0.01, seed=3))
    rows.to_csv(tmp_path / "many.csv", index=False)
    user.analyse(tmp_path / "many.csv")
    expect(page.locator("#drawn")).to_be_hidden()
    page.get_by_text("More", exact=True).click()
    user.type_value("sample", 200)
    expect(page.locator("#sample-note summary")).to_have_text("Sample of 200")
    expect(page.locator("#drawn")).to_contain_text("of 900")
    labels = pd.read_csv(user.download("labels.csv"))
    assert len(labels) == len(truth) and labels["anomaly"].sum() >= 7

    page.reload()
    page.wait_for_selector("#map[data-final=true]")
    state = "(await import('/assets/js/state.js')).state"
    drawn = page.evaluate(f"async () => {state}.result.drawn")
    assert set(np.flatnonzero(labels["anomaly"])) <= set(drawn) and len(drawn) < 230
    page.click("#groups [data-value='0']")
    largest = (labels["cluster"] == 0).sum()
    expect(page.locator("#details h2")).to_have_text(f"{largest} tracks selected")
    outside = min(set(range(900)) - set(drawn))
    page.evaluate(f"async () => (await import('/assets/js/state.js')).select([{outside}])")
    expect(page.locator("#details")).to_contain_text("Nearest in the sample")
    assert outside in page.evaluate(f"async () => {state}.result.drawOrder")
    for tab in ("Silhouette", "Dendrogram", "Matrix"):
        user.press(tab, "tab")
        page.wait_for_selector(f"#{tab.lower()}-panel .trace, #{tab.lower()}-panel .hm")
    user.move_slider("k", "ArrowLeft")
    user.change_option("method", "DBSCAN")
    user.move_slider("eps", "ArrowLeft")
    assert len(pd.read_csv(user.download("sample_matrix.csv"))) == 200


def test_the_page_runs_on_dask_with_progress_and_cancel(browser, tmp_path):
    pytest.importorskip("distributed")
    dask = DaskCluster()
    server = Server(tmp_path / "data", "--scheduler", dask.address)
    try:
        user = User(browser, server)
        walks = np.random.default_rng(0).normal(size=(150, 3000, 2)).cumsum(axis=1)
        user.analyse(write_tracks(tmp_path / "long.csv", walks))
        user.page.get_by_text("More", exact=True).click()
        user.page.get_by_text("Resample along the path").click()
        expect(user.page.locator("#result-left")).to_contain_text("left in this step")
        assert dask.count_tasks() > 0
        with user.expect_repaint():
            user.press("Cancel")
        wait_until(lambda: dask.count_tasks() == 0)
        dask.stop()
        user.select_option("distance", "Hausdorff")
        expect(user.page.locator("#result-stage")).to_contain_text("does not answer")
        assert user.problems == []
    finally:
        server.stop()
        dask.stop()
