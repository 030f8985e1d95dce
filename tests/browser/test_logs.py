import math

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect

from clustering import Settings, analyse
from clustering.analyses.logs import duration_estimates


def test_the_sample_from_groups_to_a_comparison(user):
    page = user.page
    user.open_start_page()
    page.click(".sample[data-value=logs]")
    expect(page.locator("#headline")).to_contain_text("5 groups")
    expect(page.locator("#apart")).to_contain_text("brakes harder")
    user.press("Anomalies", "tab")
    page.click("#anomalies-grid .ag-row:has-text('steering_deg')")
    expect(page.locator("#details")).to_contain_text("from 2.95 to 5.05 s")
    user.press("Alignment", "tab")
    expect(page.locator("#aligned-channel")).to_contain_text("steering_deg")
    page.keyboard.press("Escape")
    user.lasso("scene", 0.08, 0.04, 0.3, 0.1)
    expect(page.locator("#details")).to_contain_text("Drives faster")

    user.press("Compare", "tab")
    user.press("Pin")
    expect(page.locator("#comparison [data-action=pin-remove]")).to_have_count(1)
    user.change_option("compare", "The same driving style")
    expect(page.locator("#distance-field")).to_be_hidden()
    user.change_option("method", "Fuzzy c-means")
    expect(page.locator("#comparison .heading")).to_have_count(2)
    expect(page.locator("#comparison b")).to_have_count(0)  # No best across two distances.
    fractions = pd.read_csv(user.download("memberships.csv")).iloc[:, 2:]
    assert fractions.sum(axis=1).median() == pytest.approx(1, abs=0.02)
    assert "speed_kmh q95" in pd.read_csv(user.download("features.csv"))
    page.reload()
    page.wait_for_selector("#explorer[data-painted]")
    user.press("Compare", "tab")
    with user.expect_repaint():
        page.click("#comparison [data-action=adjust]:has-text('Automatic')")
    expect(page.locator("#compare")).to_contain_text("The same shape")

    user.press("Channels", "tab")
    expect(page.locator("#channels")).to_contain_text("drifts slowly")
    with user.expect_repaint():
        page.locator("#channels").get_by_text("engine_rpm").click()
    assert "engine_rpm" not in pd.read_csv(user.download("features.csv")).columns.str.split().str[0]
    user.press("PCA")
    page.wait_for_selector("#map[data-final=true]")


def test_a_long_job_asks_first(user, tmp_path):
    # Long on the machine at hand, with room for its speed to vary.
    cells = (
        3
        * duration_estimates.MIN_REPORTED_DURATION_S
        * duration_estimates._measure_cells_per_second("lcss", 3)
    )
    points = 20 * round((cells / math.comb(100, 2)) ** 0.5 / 20)
    values = np.random.default_rng(0).normal(size=(100 * points, 3)).round(2)
    rows = pd.DataFrame(values, columns=["a", "b", "c"]).assign(id=np.arange(len(values)) // points)
    rows.iloc[:, ::-1].to_csv(tmp_path / "long.csv", index=False)
    user.analyse(tmp_path / "long.csv")
    user.select_option("compare", "The same shape")
    user.select_option("distance", "LCSS")
    expect(user.page.locator("#offer")).to_contain_text(f"With a band of {points // 10:,} points")
    with user.expect_repaint():
        user.page.locator("#offer button:has-text('Downsampled')").click()
    expect(user.page.locator("#points")).to_have_value(str(points // 4))


@pytest.mark.parametrize("name", ["logs/obd_quito", "logs/manoeuvres", "formats/torque_obd.csv.gz"])
def test_public_logs_from_upload_to_labels(user, data, name):
    user.upload(data / name)
    expect(user.page.locator("#import-status")).to_contain_text("columns of numbers")
    user.analyse()
    labels, expected = (
        pd.read_csv(user.download("labels.csv")),
        analyse(data / name, Settings("logs")),
    )
    assert labels["cluster"][expected.tracks.entry_indices].tolist() == expected.labels.tolist()
    assert ("start_s" in labels) == ("torque" in name)
    if "manoeuvres" in name:
        user.press("Known", "tab")
        with user.expect_repaint():
            with user.page.expect_file_chooser() as chooser:
                user.press("Add a table…")
            chooser.value.set_files(data / "logs/manoeuvres_truth.csv")
        expect(user.page.locator("#confusion-chart")).to_contain_text("freada_agressiva")
