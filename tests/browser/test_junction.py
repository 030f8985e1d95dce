import json

import pandas as pd
from playwright.sync_api import expect

from clustering.simulation.junction import Scene, simulate_junction
from tests.builders import create_rows, draw_bundle


def download_labels(user):
    return pd.read_csv(user.download("labels.csv"), keep_default_na=False)


def click_route(user, cluster, **options):
    user.page.click(f"#groups [data-value='{cluster}']", **options)


def type_name(user, box, name):
    with user.expect_repaint():
        user.page.get_by_label(box, exact=True).fill(name)
        user.page.keyboard.press("Enter")


def choose_file(user, action, path):
    with user.page.expect_file_chooser() as chooser:
        user.page.click(f"[data-action={action}]")
    chooser.value.set_files(path)


def test_edits_outlast_sliders_and_reloads_and_can_be_undone(user, junction_csv):
    page = user.page
    user.analyse(junction_csv)
    before = download_labels(user)
    click_route(user, 0)
    type_name(user, "Rename this route", "<b>Main</b>")
    expect(page.locator("#groups")).to_contain_text("<b>Main</b>")
    click_route(user, 1)
    click_route(user, 2, modifiers=["Control"])
    with user.expect_repaint():
        user.press("Merge 2 routes")
    page.click("#anomalies-grid [row-index='0'] [col-id=item]")
    with user.expect_repaint():
        user.press("Dismiss flag")
    with user.expect_repaint():
        page.get_by_label("Move to…").select_option(label="A new route")
    user.type_value("k", 30)
    page.reload()
    page.wait_for_selector("#explorer[data-painted]")
    after = download_labels(user)
    moved = before["anomaly_score"].idxmax()
    assert (after["cluster"] == after["cluster"][moved]).sum() == 1
    assert (
        after["cluster"][before["cluster"].isin([1, 2])].drop(moved, errors="ignore").nunique() == 1
    )
    assert "<b>Main</b>" in set(after["cluster_name"])
    assert after["anomaly"].sum() == before["anomaly"].sum() - 1
    assert (
        pd.read_csv(user.download("points.csv")).groupby("track_id")["cluster"].first().tolist()
        == after["cluster"].tolist()
    )

    with user.expect_repaint():
        page.click("#k-field .auto")
    click_route(user, 0)
    with user.expect_repaint():
        page.locator("#edit-bar").get_by_text("Split").click()
    for _ in range(5):
        with user.expect_repaint():
            user.press("Undo")
    expect(page.get_by_role("button", name="Undo")).to_be_hidden()
    pd.testing.assert_frame_equal(download_labels(user), before)


def test_counts_follow_the_legs_and_the_filters(user, tmp_path):
    page = user.page
    rows, truth = simulate_junction(Scene(200, vehicles_per_hour=140, seed=3))
    rows.to_csv(tmp_path / "day.csv", index=False)
    user.analyse(tmp_path / "day.csv")
    user.press("Counts", "tab")
    expect(page.locator("#count-notes")).to_contain_text("200 vehicles on 4 legs")
    expect(page.locator("#count-notes")).to_contain_text("Peak hour")
    page.click(".entry-exit tbody tr:has(th:text-is('N')) td:last-child button")
    northern = (truth["from_leg"] == "N").sum()
    expect(page.locator("#details h2")).to_have_text(f"{northern} tracks selected")
    assert pd.read_csv(user.download("counts_wide.csv")).filter(like="SB").sum().sum() == northern

    user.press("Site", "tab")
    type_name(user, "Rename leg N", "High St")
    with user.expect_repaint():
        page.locator("#legs li").nth(2).get_by_text("Ignore").click()
    page.click("#filters summary")
    with user.expect_repaint():
        page.locator("#classes").get_by_text("truck").click()
    counts = pd.read_csv(user.download("counts.csv"))
    kept = truth[
        (truth["agent_type"] == "car") & (truth["from_leg"] != "S") & (truth["to_leg"] != "S")
    ]
    assert counts["count"].sum() == len(kept) and set(counts["from_leg"]) == {"High St", "E", "W"}
    user.press("Counts", "tab")
    expect(page.locator("#count-notes")).to_contain_text("Only: car.")
    book = pd.read_excel(user.click_download("#counts .button"), None, engine="calamine")
    assert list(book) == ["peak hour", "count sheet", "counts"]
    assert {word for sheet in (counts, *book.values()) for word in sheet["only"]} == {"car"}
    assert book["count sheet"]["total"].sum() == len(kept)
    with user.expect_repaint():
        page.locator("#period-field [role=slider]").first.press("PageUp")
    assert pd.read_csv(user.download("counts.csv"))["count"].sum() < len(kept)

    user.press("Site", "tab")
    for act, count in (("Split", 5), ("Merge into…", 4)):
        with user.expect_repaint():
            first = page.locator("#legs li").first
            first.get_by_text(act).click() if act == "Split" else first.locator(
                "select"
            ).select_option(index=1)
        expect(page.locator("#legs li")).to_have_count(count)
    user.type_value("north", 180)
    assert json.loads(user.download("summary.json").read_text())["junction"]["north"] == 180


def test_one_kind_of_anomaly_stays_listed_while_its_flags_are_dismissed(user, tmp_path):
    page = user.page
    lane = draw_bundle(0, 60)
    against, astray = [track[::-1] for track in lane[:3]], [lane[0] + (0, 40)]
    create_rows([*lane, *against, *astray], range(0, 2560, 40)).to_csv(
        tmp_path / "a.csv", index=False
    )
    user.analyse(tmp_path / "a.csv")
    rows = page.locator("#anomalies-grid .ag-row [col-id=item]")
    expect(rows).to_have_count(4)
    page.click("#causes button:has-text('Wrong way')")
    expect(rows).to_have_count(3)
    rows.first.click()
    with user.expect_repaint():
        user.press("Dismiss flag")
    expect(rows).to_have_count(2)
    expect(page.locator("#causes [aria-pressed=true]")).to_contain_text("Wrong way")
    page.keyboard.press("Escape")
    expect(rows).to_have_count(3)


def test_legs_can_be_added_to_a_plain_road(user, tmp_path):
    page = user.page
    create_rows(draw_bundle(0, 50), range(0, 2000, 40)).to_csv(tmp_path / "road.csv", index=False)
    user.analyse(tmp_path / "road.csv")
    user.press("Counts", "tab")
    expect(page.locator("#count-notes")).to_contain_text("does not look like a junction")
    user.press("Site", "tab")
    user.press("Add a leg")
    box = page.locator("#scene").bounding_box()
    with user.expect_repaint():
        page.mouse.click(box["x"] + 34, box["y"] + box["height"] / 2)
    user.type_value("start_time", "2026-01-05 08:00")
    counts = pd.read_csv(user.download("counts.csv"))
    assert counts["count"].tolist() == [23, 22, 5] and set(counts["turn"]) == {"through"}


def test_study_area_picture_and_saved_routes(user, junction_csv, tmp_path):
    page = user.page
    user.analyse(junction_csv)
    click_route(user, 0)
    type_name(user, "Rename this route", "Main")
    site = user.download("site.json")
    simulate_junction(Scene(100, seed=9))[0].to_csv(tmp_path / "day2.csv", index=False)
    user.analyse(tmp_path / "day2.csv")
    user.press("Site", "tab")
    with user.expect_repaint():
        choose_file(user, "site-choose", site)
    expect(page.locator("#method-field")).to_be_hidden()
    assert "Main" in set(download_labels(user)["cluster_name"])
    with user.expect_repaint():
        user.press("Stop using")

    user.press("Draw")
    with user.expect_repaint():
        user.lasso("scene", 0.4, 0.02, 0.6, 0.3)
    assert download_labels(user)["reason"].str.contains("study area").any()
    with user.expect_repaint():
        user.press("Clear")

    page.screenshot(path=tmp_path / "aerial.png", clip={"x": 0, "y": 0, "width": 80, "height": 80})
    choose_file(user, "picture-choose", tmp_path / "aerial.png")
    user.press("Done")
    page.reload()
    page.wait_for_selector("#explorer[data-painted]")
    user.press("Site", "tab")
    user.press("Remove")
    expect(page.get_by_role("button", name="Place")).to_be_hidden()


def test_pixel_data_is_asked_which_way_y_grows(user, tmp_path):
    rows, truth = simulate_junction(Scene(100, seed=4))
    rows = rows.assign(x=400 + 6 * rows.pop("x_m"), y=400 - 6 * rows.pop("y_m")).drop(
        columns=["x_m", "y_m"], errors="ignore"
    )
    rows.to_csv(tmp_path / "video.csv", index=False)
    user.upload(tmp_path / "video.csv")
    expect(user.page.locator(".question")).to_contain_text("pixels")
    user.select_option("import-y_down", "downward, as in a video")
    expect(user.page.locator(".question")).to_be_hidden()
    user.analyse()
    assert download_labels(user)["turn"].tolist() == truth["turn"].tolist()
