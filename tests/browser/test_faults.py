"""Whatever breaks, the page says so and offers a way on, and nothing that was saved is lost."""

import sys
import threading
from contextlib import ExitStack

import numpy as np
import pandas as pd
import psutil
import pytest
from playwright.sync_api import expect

from app.jobs.queue import CORES_PER_JOB
from clustering import analyse
from clustering.core.parallel import get_core_count
from clustering.simulation.junction import Scene, simulate_junction
from tests.browser.driver import User
from tests.builders import write_tracks
from tests.server import Server, wait_until

STAGES = [
    ("read", "Reading files"),
    ("result", "Following the traffic"),
    ("result", "Measuring distances"),
    ("result", "Finding the routes"),
    ("extras", "Drawing the t-SNE map"),
]


@pytest.fixture(scope="module")
def server(browser, tmp_path_factory):
    with Server(tmp_path_factory.mktemp("data")) as running:
        yield running


@pytest.fixture
def user(browser, server):
    """Failed requests are expected here, but no error in the page's own scripts."""
    person = User(browser, server)
    yield person
    person.page.close()
    assert [problem for problem in person.problems if "/assets/js/" in problem] == []


@pytest.fixture
def edited(user, junction_csv):
    """Call it at the end: an analysis that was edited before the fault is as it was."""
    user.analyse(junction_csv)
    user.page.click("#groups [data-value='0']")
    with user.expect_repaint():
        user.page.get_by_label("Rename this route").fill("Main")
        user.page.keyboard.press("Enter")
    user.type_value("k", 9)
    address, labels = user.page.url, user.download("labels.csv").read_bytes()

    def check_edits():
        user.page.goto(address)
        user.page.wait_for_selector("#explorer[data-painted]")
        assert user.download("labels.csv").read_bytes() == labels and b"Main" in labels

    return check_edits


def start_job(user, path, kind, previous_kind):
    """Do in the page what starts the job of `kind`, after that of `previous_kind` was killed."""
    if previous_kind is None:
        user.choose_files(path)
        return
    if previous_kind != "extras":
        user.press("Run again")
    if (previous_kind, kind) == ("read", "result"):
        user.press("Analyse")


@pytest.mark.parametrize("victim", ["job", "server"])
def test_a_kill_at_each_stage(user, server, edited, tmp_path, victim):
    page, path = user.page, tmp_path / "day.csv"
    simulate_junction(Scene(1500, seed=len(victim)))[0].to_csv(path, index=False)

    def find_job(stage):
        return next((job for job in server.jobs.list_active().values() if job.stage == stage), None)

    user.open_start_page()
    wait_until(lambda: not server.jobs.list_active())
    for (kind, stage), before in zip(STAGES, [None, *(kind for kind, _ in STAGES)]):
        # On a thread, since the browser is served only while this one waits for it.
        def kill(stage=stage):
            job = wait_until(lambda: find_job(stage))
            job.find_process().kill() if victim == "job" else server.crash()

        (killer := threading.Thread(target=kill)).start()
        start_job(user, path, kind, before)
        while killer.is_alive():
            page.wait_for_timeout(50)
        if victim == "server":
            if kind == "read":  # Later, it may be back before the page has missed it.
                expect(page.get_by_text("Tracklens is not answering")).to_be_visible()
            server.start()  # The page then loads itself again.
        if (victim, kind) != ("server", "extras"):
            expect(page.locator(f"#{kind}-stage")).to_contain_text("stopped before it finished")
    if victim == "job":
        user.press("Run again")
    page.wait_for_selector("#map[data-final=true]")
    assert np.array_equal(pd.read_csv(user.download("labels.csv"))["cluster"], analyse(path).labels)
    edited()


@pytest.mark.skipif(sys.platform != "linux", reason="needs a limit on another process's files")
def test_a_full_disk(user, server, edited, junction_csv):
    page = user.page

    def limit_file_size(size):
        for process in server.list_processes():
            process.rlimit(psutil.RLIMIT_FSIZE, (size, psutil.RLIM_INFINITY))

    wait_until(lambda: not server.jobs.list_active())
    try:
        limit_file_size(0)
        user.type_value("k", 4)
        expect(page.locator("#headline")).to_contain_text("4 routes")
        expect(page.locator("#toast")).to_contain_text("could not be saved")
        user.select_option("distance", "SSPD")
        expect(page.locator("#result-stage")).to_contain_text("Free some disk space")
        limit_file_size(psutil.RLIM_INFINITY)
        with user.expect_repaint():
            user.press("Run again")
        user.change_option("distance", "DTW")
        user.type_value("k", 9)

        wait_until(lambda: not server.jobs.list_active())
        limit_file_size(0)
        user.press("Undo")
        expect(page.locator("#toast")).to_contain_text("could not be saved")
        user.open_start_page()
        user.choose_files(junction_csv)
        expect(page.locator("#upload-error")).to_contain_text("Free some disk space")
    finally:
        limit_file_size(psutil.RLIM_INFINITY)
    edited()


def test_a_damaged_cache_is_computed_again(user, server, edited):
    user.page.goto("about:blank")
    server.stop()
    for index, path in enumerate(sorted(server.data_dir.glob("cache/*/*/*"))):
        whole = path.read_bytes()
        path.write_bytes([whole[:-8] + b"\x7f" * 8, whole[: len(whole) // 2], b""][index % 3])
    server.start()
    edited()


def test_a_cut_upload_can_be_tried_again(user, junction_csv):
    user.open_start_page()
    user.page.route("**/files?*", lambda route: route.abort(), times=1)
    user.choose_files(junction_csv)
    expect(user.page.locator("#upload-error")).to_contain_text("the upload was cut off")
    user.choose_files(junction_csv)
    expect(user.page.locator("#import-status")).to_contain_text("300 tracks")


def test_a_late_reply_does_not_undo_a_newer_move(user, junction_csv):
    page, pending_routes = user.page, []
    user.analyse(junction_csv)

    page.route(
        "**/view",
        lambda route: route.continue_() if pending_routes else pending_routes.append(route),
    )
    for k in ("3", "7"):
        page.fill("#k", k)
        page.press("#k", "Enter")
        while not pending_routes:
            page.wait_for_timeout(20)
    page.wait_for_function(
        "async () => (await import('/assets/js/state.js')).state.settings.k === 7"
    )
    with user.expect_repaint():
        pending_routes[0].continue_()
    for _ in range(2):
        assert pd.read_csv(user.download("labels.csv"))["cluster"].max() == 6
        expect(page.locator("#k")).to_have_value("7")
        page.reload()
        page.wait_for_selector("#explorer[data-painted]")


def test_a_new_result_leaves_the_maps_job_running(user, server, tmp_path):
    tracks = np.random.default_rng(3).normal(size=(600, 8, 2)).cumsum(axis=1)
    user.analyse(write_tracks(tmp_path / "walks.csv", tracks))
    analysis = user.page.url.rpartition("/")[2]

    def is_embedding():
        jobs = server.jobs.list_active().items()
        return [job for key, job in jobs if f"{analysis}-extras" in key and "t-SNE" in job.stage]

    process = wait_until(is_embedding)[0].find_process()
    process.suspend()
    user.change_option("method", "K-Medoids")
    assert [job.pid for job in is_embedding()] == [process.pid]
    process.resume()
    user.page.wait_for_selector("#map[data-final=true]")


def test_ten_browsers_each_get_their_own_result(browser, server, tmp_path):
    random, peak_count, finished = np.random.default_rng(0), [0], threading.Event()

    def watch_jobs():
        while not finished.wait(0.02):
            jobs = server.jobs.list_active().values()
            peak_count.append(sum((job.kind, job.state) == ("result", "running") for job in jobs))

    with ExitStack() as stack:
        users = [User(browser, server) for _ in range(10)]
        for index, user in enumerate(users):
            stack.callback(user.page.close)
            if index < 9:
                user.upload(
                    write_tracks(
                        tmp_path / f"{index}.csv",
                        random.normal(size=(20 + index, 8, 2)).cumsum(axis=1),
                    )
                )
        threading.Thread(target=watch_jobs).start()
        stack.callback(finished.set)
        for user in users[:9]:
            user.press("Analyse")
        users[0].page.wait_for_url("**/analysis/*")
        users[9].page.goto(users[0].page.url)
        for index, user in enumerate(users):
            user.page.wait_for_selector("#explorer[data-painted]")  # It may be last in the queue.
            expect(user.page.locator("#headline")).to_contain_text(f"{20 + index % 9} tracks")

        users[0].type_value("k", 5)
        users[9].type_value("k", 6)
        for user, k in ((users[0], 5), (users[9], 6)):
            assert pd.read_csv(user.download("labels.csv"))["cluster"].max() == k - 1
        assert [problem for user in users for problem in user.problems] == []
    assert 1 <= max(peak_count) <= max(1, get_core_count() // CORES_PER_JOB)
