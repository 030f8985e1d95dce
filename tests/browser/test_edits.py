"""Edits as people type and click them."""

import pytest
from playwright.sync_api import expect

from clustering.simulation.junction import Scene, simulate_junction


@pytest.fixture
def page(user, junction_csv):
    """The explorer at k = 6, with the largest route selected."""
    user.analyse(junction_csv)
    user.type_value("k", 6)
    user.page.click("#groups [data-value='0']")
    return user.page


def test_ctrl_z_undoes_the_edit_and_not_the_typed_k(user, junction_csv):
    page = user.page
    user.analyse(junction_csv)
    expect(page.locator("#k")).not_to_have_value("")
    page.click("#k", click_count=3)
    with user.expect_repaint():
        page.keyboard.type("6\n")
    page.click("#groups [data-value='0']")
    with user.expect_repaint():
        user.press("Split")
    expect(page.locator("#headline")).to_contain_text("7 routes")
    with user.expect_repaint():
        page.keyboard.press("Control+z")
    expect(page.locator("#headline")).to_contain_text("6 routes")
    expect(page.locator("#k")).to_have_value("6")


def test_ctrl_z_in_a_box_undoes_typing_until_it_is_committed(user, page):
    with user.expect_repaint():
        user.press("Split")
    page.click("#k", click_count=3)
    page.keyboard.type("9")
    page.keyboard.press("Control+z")
    expect(page.locator("#k")).to_have_value("6")
    page.click("#k", click_count=3)
    with user.expect_repaint():
        page.keyboard.type("4\n")
    page.keyboard.press("Control+z")
    expect(page.get_by_role("button", name="Undo")).to_be_hidden()
    expect(page.locator("#k")).to_have_value("4")


@pytest.mark.parametrize("press_ms", [0, 800], ids=["quick", "slow"])
def test_a_click_on_split_also_saves_a_typed_name(page, press_ms):
    page.get_by_label("Rename this route").fill("Main")
    page.get_by_role("button", name="Split", exact=True).click(delay=press_ms)
    expect(page.locator("#headline")).to_contain_text("7 routes")
    expect(page.locator("#groups")).to_contain_text("Main")
    expect(page.locator("#toast")).to_be_hidden()


def test_a_rename_leaves_the_next_menu_open(user, page):
    page.get_by_label("Rename this route").fill("Main")
    with user.expect_repaint():
        page.get_by_label("Move to…").focus()
    expect(page.get_by_label("Move to…")).to_be_focused()


def test_two_quick_undos_undo_two_edits(user, page):
    with user.expect_repaint():
        page.get_by_label("Rename this route").fill("Main")
        page.keyboard.press("Enter")
    with user.expect_repaint():
        user.press("Split")
    page.keyboard.press("Control+z")
    page.keyboard.press("Control+z")
    expect(page.get_by_role("button", name="Undo")).to_be_hidden()
    expect(page.locator("#toast")).to_be_hidden()


@pytest.mark.parametrize("width", [800, 1024, 1280])
def test_nothing_in_the_header_overlaps(user, tmp_path, width):
    page, path = user.page, tmp_path / "Tuesday morning at High Street and Mill Lane.csv"
    rows = simulate_junction(Scene(200, faults=True, seed=2))[0]
    rows.assign(label=rows["track_id"] % 3).to_csv(path, index=False)
    page.set_viewport_size({"width": width, "height": 768})
    user.analyse(path)
    user.change_option("method", "DBSCAN")
    page.click("#groups [data-value='0']")
    with user.expect_repaint():
        user.press("Split")
    expect(page.locator("#headline")).to_contain_text("noise")
    parts = page.locator(".top nav > *, #headline > *, .top > .button, #downloads > summary")
    boxes = [part.bounding_box() for part in parts.all()]
    for index, box in enumerate(boxes):
        assert 0 <= box["x"] <= box["x"] + box["width"] <= width
        for other in boxes[:index]:
            overlaps = [
                min(box[start] + box[size], other[start] + other[size])
                - max(box[start], other[start])
                for start, size in (("x", "width"), ("y", "height"))
            ]
            assert min(overlaps) <= 0.5
