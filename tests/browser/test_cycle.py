import pandas as pd
from playwright.sync_api import expect

from clustering.simulation.drives import simulate_fleet
from tests.scoring import score_cycle


def test_the_sample_from_cleaning_to_a_rebuilt_cycle(user, tmp_path):
    page = user.page
    user.open_start_page()
    page.click(".sample[data-value=cycle]")
    page.wait_for_selector("#indicators table")
    expect(page.locator("#cycle-note")).to_contain_text("All indicators within 0.")
    cleaned, cycle = (pd.read_csv(user.download(name)) for name in ("cleaned.csv", "cycle.csv"))
    assert score_cycle(cleaned, cycle)[0] < 1

    user.press("Parts", "tab")
    first = page.locator("#parts tbody tr").first
    banned = first.locator("th").inner_text()
    with user.expect_repaint():
        first.get_by_role("button", name="Ban").click()
    expect(page.locator("#shares")).to_contain_text("banned")
    assert banned not in set(pd.read_csv(user.download("parts.csv"))["id"])
    with user.expect_repaint():
        user.press("Undo")
    assert pd.read_csv(user.download("cycle.csv")).equals(cycle)

    user.press("Cleaning", "tab")
    page.get_by_text("Long idles cut short").click()
    expect(page.locator("#cleaning-chart")).to_contain_text("as logged")
    user.type_value("longest_idle", 20)
    user.press("Sources", "tab")
    expect(page.locator("#speed-source")).to_contain_text("from GPS; in steps of 0.1 km/h")
    with user.expect_repaint():
        page.locator("#exclude").get_by_text("van 2").click()
    assert len(pd.read_csv(user.download("cleaned.csv"))) < 0.9 * len(cleaned)

    user.type_value("length", "900")
    expect(page.locator("#cycle-note")).to_contain_text("900 s and")
    cycle.to_csv(tmp_path / "other.csv", index=False)
    with user.expect_repaint():
        with page.expect_file_chooser() as chooser:
            user.press("Compare with a cycle…")
        chooser.value.set_files(tmp_path / "other.csv")
    user.press("Match", "tab")
    expect(page.locator("#indicators thead")).to_contain_text("reference")
    page.fill("#length", "soon")
    page.press("#length", "Enter")
    expect(page.locator("#toast")).to_contain_text("Write the length in seconds")


def test_public_logs_from_upload_to_fastsim(user, data):
    user.upload(data / "cycles/contest_file3.csv.gz")
    expect(user.page.locator("#import-status")).to_contain_text("has no unit")
    user.select_option("import-speed_unit", "km/h")
    user.analyse()
    assert 1200 < len(pd.read_csv(user.download("fastsim.csv"))) <= 1300


def test_a_vehicle_that_outweighs_the_rest_is_named(user, tmp_path):
    rows = simulate_fleet(3, 2, seed=1)
    kept = (rows["vehicle_id"] == "van 1") | (rows.groupby("vehicle_id").cumcount() < 1500)
    rows[kept].to_csv(tmp_path / "uneven.csv", index=False)
    user.analyse(tmp_path / "uneven.csv")
    expect(user.page.locator("#cycle-note")).to_contain_text("Vehicle van 1 has")
    user.press("Weigh vehicles equally")
    expect(user.page.locator("#cycle-note")).to_contain_text("Vehicles weigh equally.")
    expect(user.page.locator("#cycle-note .caution")).to_have_count(0)
