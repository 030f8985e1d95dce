"""A real browser. The journeys and the page's benchmark share them."""

import os
import shutil
from contextlib import contextmanager

from playwright.sync_api import sync_playwright

TIMEOUT_MS = 90_000


@contextmanager
def launch_chromium():
    """The browser on the PATH or Playwright's own, or None where there is neither."""
    names = [
        os.environ.get("TRACKLENS_CHROMIUM", ""),
        "chromium",
        "chromium-browser",
        "google-chrome",
    ]
    with sync_playwright() as playwright:
        path = next(
            filter(None, map(shutil.which, [*names, playwright.chromium.executable_path])), None
        )
        if path is None:
            yield None
            return
        yield playwright.chromium.launch(executable_path=path, args=["--disable-gpu"])


class User:
    """Does what a person does on the page, and waits for what a person waits for."""

    def __init__(self, browser, server, size=(1366, 768)):
        self.server, self.problems = server, []
        self.page = page = browser.new_page(viewport={"width": size[0], "height": size[1]})
        page.set_default_timeout(TIMEOUT_MS)
        page.on("pageerror", lambda error: self.problems.append(error.stack))
        page.on("console", lambda m: m.type == "error" and self.problems.append(m.text))
        allowed_prefixes = (server.url, "data:", "blob:")
        page.on(
            "request", lambda r: r.url.startswith(allowed_prefixes) or self.problems.append(r.url)
        )
        page.on("dialog", lambda dialog: dialog.accept())

    def open_start_page(self):
        self.page.goto(self.server.url)
        self.page.wait_for_selector("#drop[data-ready]")

    def choose_files(self, path, button=None):
        with self.page.expect_file_chooser() as chooser:
            self.press(button or ("Choose a folder" if path.is_dir() else "Choose files"))
        chooser.value.set_files(path)

    def upload(self, path):
        self.open_start_page()
        self.choose_files(path)
        self.page.wait_for_selector("#import-status > *")

    def analyse(self, path=None):
        if path:
            self.upload(path)
        self.press("Analyse")
        self.page.wait_for_selector("#explorer[data-painted]")

    def press(self, name, role="button"):
        self.page.get_by_role(role, name=name, exact=True).click()

    def open_tab(self, name):
        """For a tab's first opening. It returns once the tab is filled."""
        page, tab = self.page, f"[role=tab][data-value={name}]"
        if name == "site" or page.get_attribute(tab, "aria-selected") == "true":
            page.click(tab)  # The server is not asked.
        else:
            changed = f'"changedPropIds":["{name}-keys.data"'
            with page.expect_response(lambda reply: changed in (reply.request.post_data or "")):
                page.click(tab)
        page.wait_for_selector(f"#{name}-panel [data-dash-is-loading=true]", state="detached")

    @contextmanager
    def expect_repaint(self):
        before = self.page.get_attribute("#explorer", "data-painted")
        yield
        self.page.wait_for_selector(f"#explorer:not(.stale):not([data-painted='{before}'])")

    def select_option(self, control, option):
        self.page.click(f"#{control}")
        self.press(option, "option")

    def change_option(self, control, option):
        with self.expect_repaint():
            self.select_option(control, option)

    def move_slider(self, name, key):
        with self.expect_repaint():
            self.page.locator(f"#{name}-slider").press(key)

    def type_value(self, name, value):
        with self.expect_repaint():
            self.page.fill(f"#{name}", str(value))
            self.page.press(f"#{name}", "Enter")

    def lasso(self, view, left, top, right, bottom):
        """Corners are shares of the view's size."""
        box, mouse = self.page.locator(f"#{view}").bounding_box(), self.page.mouse
        corners = [(left, top), (right, top), (right, bottom), (left, bottom)]
        self.page.keyboard.down("Shift")
        for index, (x, y) in enumerate(corners):
            mouse.move(box["x"] + x * box["width"], box["y"] + y * box["height"], steps=3)
            if index == 0:
                mouse.down()
        mouse.up()
        self.page.keyboard.up("Shift")

    def click_download(self, selector):
        with self.page.expect_download() as download:
            self.page.click(selector)
        return download.value.path()

    def download(self, name):
        self.page.click("#downloads summary")
        return self.click_download(f"#downloads button:has-text('{name}')")
