import os

import pytest
from playwright.sync_api import expect

from tests.browser.driver import TIMEOUT_MS, User, launch_chromium
from tests.server import Server

expect.set_options(timeout=TIMEOUT_MS / 3)


@pytest.fixture(scope="session")
def browser():
    with launch_chromium() as instance:
        if instance is None:
            abort = pytest.fail if os.environ.get("CI") == "true" else pytest.skip
            abort("Chromium is not installed; put it on the PATH or set TRACKLENS_CHROMIUM")
        yield instance


@pytest.fixture(scope="session")
def server(browser, tmp_path_factory):
    instance = Server(tmp_path_factory.mktemp("data"))
    yield instance
    instance.stop()


@pytest.fixture
def user(browser, server):
    """Every journey also proves that the page logs no error and asks no outside host."""
    instance = User(browser, server)
    yield instance
    instance.page.close()
    assert instance.problems == []
