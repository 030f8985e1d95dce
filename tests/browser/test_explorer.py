import json

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect

from clustering import Settings, analyse
from tests.builders import create_line, write_tracks

PNG = b"\x89PNG"


def test_upload_slide_lasso_and_download(user, junction_csv, tmp_path):
    page = user.page
    user.upload(junction_csv)
    expect(page.locator("#import-status")).to_contain_text("300 tracks")
    user.analyse()
    route_count = len(analyse(junction_csv).medoids)
    expect(page.locator("#headline")).to_contain_text(f"{route_count} routes")
    user.move_slider("k", "ArrowLeft")
    expect(page.locator("#headline")).to_contain_text(f"{route_count - 1} routes")
    user.type_value("k", 40)
    expect(page.locator("#groups .number:not(:empty)")).to_have_text([*map(str, range(40))])
    user.change_option("method", "K-Medoids → DBSCAN")
    user.type_value("k", 12)
    user.move_slider("k", "ArrowRight")
    expect(page.locator("#k")).to_have_value("13")
    user.move_slider("min_samples", "ArrowLeft")
    expect(page.locator("#min_samples")).to_have_value("4")
    user.move_slider("eps", "End")
    expect(page.locator("#headline")).to_contain_text("1 route")
    user.type_value("eps", 2)

    # The lasso covers the northern arm.
    user.lasso("scene", 0.3, 0.08, 0.7, 0.25)
    rows = pd.read_csv(junction_csv)
    northern = rows[rows["y_m"] > 40]["track_id"].nunique()
    expect(page.locator("#details h2")).to_have_text(f"{northern} tracks selected")
    user.press("Table", "tab")
    expect(page.locator("#tab-note")).to_contain_text(str(northern))

    settings = Settings(method="kmedoids-dbscan", k=13, min_samples=4, eps=2)
    for path in analyse(junction_csv, settings).write(tmp_path, matrix=True):
        assert user.download(path.name).read_bytes() == path.read_bytes()


def test_methods_distances_and_a_restart(user, junction_csv):
    page = user.page
    user.analyse(junction_csv)
    user.change_option("method", "Agglomerative")
    expect(page.locator("#eps-field")).to_be_hidden()
    user.change_option("linkage", "Ward")
    user.change_option("distance", "Hausdorff")
    user.type_value("k", 5)
    user.move_slider("sensitivity", "End")
    before = user.download("labels.csv").read_bytes()
    page.wait_for_selector("#map[data-final=true]")
    address = page.url
    page.goto("about:blank")
    user.server.stop()
    user.server.start()
    page.goto(address)
    expect(page.locator("#headline")).to_contain_text("5 routes")
    assert user.download("labels.csv").read_bytes() == before
    settings = json.loads(user.download("summary.json").read_text())["settings"]
    assert (settings["distance"], settings["linkage"]) == ("hausdorff", "ward")


def click_chart(page, name, x, y):
    page.wait_for_selector(f"#{name}-chart .trace, #{name}-chart .hm", state="attached")
    box = page.locator(f"#{name}-chart .nsewdrag").bounding_box()
    position = (box["x"] + x * box["width"], box["y"] + y * box["height"])
    page.mouse.move(*position, steps=2)
    page.wait_for_timeout(300)  # Plotly throttles hovering, and a click goes to the last hover.
    page.wait_for_selector(f"#{name}-chart .hovertext", state="attached")
    page.mouse.click(*position)


def test_the_charts_set_values_and_select(user, junction_csv):
    page = user.page
    user.analyse(junction_csv)
    page.wait_for_selector("#map[data-final=true]")
    user.press("Silhouette", "tab")
    user.change_option("method", "DBSCAN")
    with user.expect_repaint():
        click_chart(page, "k-distance", 0.5, 0.8)
    expect(page.locator("#eps-field .auto")).to_have_attribute("aria-pressed", "false")
    user.change_option("method", "K-Medoids")
    expect(page.locator("#silhouette-k-chart .trace")).to_have_count(2)
    with user.expect_repaint():
        click_chart(page, "silhouette-k", 0.02, 0.5)
    expect(page.locator("#k")).to_have_value("2")
    user.press("Dendrogram", "tab")
    with user.expect_repaint():
        click_chart(page, "dendrogram", 0.503, 0.01)
    expect(page.locator("#headline")).to_contain_text("1 route")
    expect(page.locator("#method")).to_contain_text("Agglomerative")
    user.press("Matrix", "tab")
    click_chart(page, "matrix", 0.2, 0.8)
    expect(page.locator("#details h2")).to_have_text("2 tracks selected")
    user.lasso("map", 0.01, 0.01, 0.99, 0.99)
    expect(page.locator("#details h2")).to_have_text("300 tracks selected")
    for picture in (
        "[data-action=chart-picture][data-value=matrix]",
        ".scene [data-action=picture]",
    ):
        assert user.click_download(picture).read_bytes().startswith(PNG)
    page.wait_for_selector("#map[data-final=true]")
    dots = user.click_download(".map [data-action=vector]").read_text().count('class="point"')
    assert dots == 300
    assert "x (m)" in user.click_download(".scene [data-action=vector]").read_text()


def test_the_sample_its_anomalies_and_sorting(user):
    page = user.page
    user.open_start_page()
    page.click(".sample[data-value=routes]")
    expect(page.locator("header")).to_contain_text("simulated")
    page.wait_for_selector("#explorer[data-painted]")
    user.press("Anomalies", "tab")
    first = page.locator("#anomalies-grid [row-index='0'] [col-id=item]")
    first.click()
    expect(page.locator("#details h2")).to_have_text(f"Track {first.inner_text()}")
    expect(page.locator("#details .problem")).to_be_visible()
    page.keyboard.press("Escape")
    expect(page.locator("#details h2")).to_have_count(0)
    user.press("Table", "tab")
    for _ in range(2):
        page.click("#table-grid .ag-header-cell[col-id=item]")
    last = pd.read_csv(user.download("labels.csv"))["id"].max()
    expect(page.locator("#table-grid [row-index='0'] [col-id=item]")).to_have_text(str(last))


@pytest.mark.parametrize("count", [1, 2, 5])
def test_every_tab_opens_with_a_few_tracks(user, tmp_path, count):
    user.analyse(
        write_tracks(tmp_path / "few.csv", [create_line((0, y**2), (30, y)) for y in range(count)])
    )
    user.page.wait_for_selector("#map[data-final=true]")
    for tab in ("Silhouette", "Dendrogram", "Matrix"):
        user.press(tab, "tab")
        drawn = f"#{tab.lower()}-panel :is(.trace, .hm, .annotation-text:not(:empty))"
        user.page.wait_for_selector(drawn, state="attached")
    user.press("Table", "tab")
    expect(user.page.locator("#table-grid .ag-row [col-id=item]")).to_have_count(count)
    expect(user.page.locator("#toast")).to_be_empty()


@pytest.mark.parametrize(
    ("name", "tracks"),
    [
        ("routes/casia.csv.gz", 1500),
        ("routes/labomni.mat", 209),
        ("junctions/signal4.csv.gz", 1826),
    ],
)
def test_public_data_from_upload_to_labels(user, data, name, tracks):
    user.analyse(data / name)
    labels = pd.read_csv(user.download("labels.csv"))
    assert len(labels) == tracks
    assert np.array_equal(labels["cluster"], analyse(data / name).labels)
