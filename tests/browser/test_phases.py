import pandas as pd
import pytest
from playwright.sync_api import expect

from clustering.simulation.following import simulate_following


def test_the_sample_from_trends_to_a_model_on_a_new_file(user, tmp_path):
    page = user.page
    user.open_start_page()
    page.click(".sample[data-value=phases]")
    page.wait_for_selector("#mixes-chart .bars")
    expect(page.locator("#groups")).to_contain_text("Catching up")
    assert sorted(pd.read_csv(user.download("mixes.csv"))["driver"]) == list(range(1, 41))
    page.click("#timeline-chart .nsewdrag >> nth=0", force=True)
    expect(page.locator("#details")).to_contain_text("Phase 1#")

    before = len(pd.read_csv(user.download("labels.csv")))
    user.press("Trends", "tab")
    expect(page.locator("#trends-chart")).to_contain_text("stable low")
    user.type_value("theta_accel", 3)
    assert len(pd.read_csv(user.download("labels.csv"))) < before
    for tab, expected_text in (
        ("Library", "combinations of trends"),
        ("Transitions", "Speed difference"),
        ("Scores", "Ward"),
    ):
        user.press(tab, "tab")
        expect(page.locator("[role=tabpanel]:visible")).to_contain_text(expected_text)
    page.wait_for_selector("#map[data-final=true]")

    pytest.importorskip("jax")
    user.press("Classifier", "tab")
    user.press("Train")
    page.wait_for_selector("#attention-chart .bars")
    expect(page.locator("#classifier-note")).to_contain_text("not with any ground truth")
    names = set(pd.read_csv(user.download("labels.csv"))["cluster_name"].dropna())
    model = user.download("model.json")

    simulate_following(5, seed=9).to_csv(tmp_path / "other.csv", index=False)
    user.analyse(tmp_path / "other.csv")
    user.press("Classifier", "tab")
    with user.expect_repaint():
        with page.expect_file_chooser() as chooser:
            user.press("Use a saved model…")
        chooser.value.set_files(model)
    expect(page.locator("#method-field")).to_be_hidden()
    assert set(pd.read_csv(user.download("labels.csv"))["cluster_name"].dropna()) <= names
