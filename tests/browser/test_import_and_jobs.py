import json
import shutil
import threading
from contextlib import suppress
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect

from app.jobs.queue import Job, JobQueue
from tests.browser.driver import User
from tests.builders import write_tracks
from tests.server import Server


def test_a_file_can_be_removed_and_uploaded_again(user, junction_csv, tmp_path):
    path = shutil.copy(junction_csv, tmp_path / "again.csv")
    user.analyse(path)
    directory = user.server.data_dir / "analyses" / user.page.url.rpartition("/")[2]
    user.open_start_page()
    user.press("Delete again.csv")
    expect(user.page.get_by_text("again.csv")).to_have_count(0)
    assert not directory.exists()
    user.analyse(path)
    expect(user.page.locator("#headline")).to_contain_text("300 tracks")


def test_unknown_columns_are_chosen_on_the_import_page(user, tmp_path):
    path = tmp_path / "odd.csv"
    path.write_text("who;a;b\n<b>1</b>;0,5;0\n<b>1</b>;9;0\n2;0;5\n2;9;5\n2;;5\n")
    user.upload(path)
    expect(user.page.locator("#import-status")).to_contain_text("no column was found for x or y")
    expect(user.page.locator("#analyse")).to_be_disabled()
    for role, column, left in (
        ("id", "who", "for x or y"),
        ("x", "a", "for y"),
        ("y", "b", "left out: 1"),
    ):
        user.select_option(f"import-{role}", column)
        expect(user.page.locator("#import-status")).to_contain_text(left)
    user.analyse()
    user.press("Table", "tab")
    expect(user.page.locator("#table-grid")).to_contain_text("<b>1</b>")


def test_a_broken_file_gets_a_message(user, tmp_path):
    (tmp_path / "broken.csv.gz").write_bytes(b"\x1f\x8b nonsense")
    user.upload(tmp_path / "broken.csv.gz")
    expect(user.page.locator("#import-status")).to_contain_text("broken.csv.gz: the gzip file")


def test_a_folder_keeps_its_paths(user, tmp_path):
    (tmp_path / "site" / "day2").mkdir(parents=True)
    for name in ("one.csv", "day2/one.csv"):
        write_tracks(tmp_path / "site" / name, [[(0, 0), (len(name), 1)]])
    user.analyse(tmp_path / "site")
    assert pd.read_csv(user.download("labels.csv"))["source"].tolist() == [
        "day2/one.csv",
        "one.csv",
    ]


@pytest.mark.parametrize("ending", ["cancelled", "killed"])
def test_a_stopped_job_says_so_and_runs_again(user, tmp_path, ending):
    page, jobs = user.page, JobQueue(user.server.data_dir)
    walks = np.random.default_rng(len(ending)).normal(size=(30, 5, 2)).cumsum(axis=1)
    user.upload(write_tracks(tmp_path / "queued.csv", walks))
    # These fill the queue, so that the page's job waits for as long as the test needs.
    blockers = [f"blocker{index}" for index in range(64)]
    for key in blockers:
        jobs.claim(key, Job.create("result"))
    try:
        user.press("Analyse")
        expect(page.locator("#result-stage")).to_contain_text("Waiting for")
        page.reload()
        expect(page.locator("#result-stage")).to_contain_text("Waiting for")
        if ending == "cancelled":
            user.press("Cancel")
        else:
            (job,) = [job for key, job in jobs.list_active().items() if "-result-" in key]
            job.find_process().kill()
        expected_text = "Cancelled" if ending == "cancelled" else "stopped before it finished"
        expect(page.locator("#result-stage")).to_contain_text(expected_text)
    finally:
        for key in blockers:
            jobs.delete(key)
    user.press("Run again")
    expect(page.locator("#headline")).to_contain_text("30 tracks")


def test_an_ambiguous_date_and_a_speed_log_are_asked_about(user, tmp_path):
    rows = "".join(f"03/04/2026 10:00:0{index},{10 * index}\n" for index in range(5))
    (tmp_path / "log.csv").write_text("time,speed\n" + rows)
    user.upload(tmp_path / "log.csv")
    status = user.page.locator("#import-status")
    expect(status).to_contain_text("day/month or month/day")
    user.select_option("import-date_order", "day/month/year")
    expect(status).to_contain_text("has no unit")
    user.select_option("import-speed_unit", "m/s")
    expect(status).to_contain_text("1 speed log in m/s, 5 rows, 80 m driven")
    user.page.locator("#import-kind").get_by_text("Routes").click()
    expect(status).to_contain_text("It holds speeds but no positions")


def test_the_street_map_is_asked_for_only_when_turned_on(user, tmp_path):
    page, asked = user.page, []
    rows = "".join(f"1,{51.5 + index / 1000},-0.1,{index},0\n" for index in range(4))
    (tmp_path / "gps.csv").write_text("id,lat,lon,x,y\n" + rows)
    user.upload(tmp_path / "gps.csv")
    user.select_option("import-measure", "x and y")
    expect(page.locator("#import-x")).to_be_visible()
    user.select_option("import-measure", "latitude and longitude")
    expect(page.locator("#import-lat")).to_contain_text("lat")
    user.analyse()
    assert json.loads(user.download("routes.geojson").read_text())["features"]
    assert user.problems == []

    def fulfil_request(route):
        """The request ends here, in the browser."""
        asked.append(route.request.url)
        route.fulfill(body=tile, headers={"Access-Control-Allow-Origin": "*"})

    tile = page.screenshot(clip={"x": 0, "y": 0, "width": 8, "height": 8})
    page.route("https://tile.openstreetmap.org/**", fulfil_request)
    user.press("Site", "tab")
    with page.expect_response("https://tile.openstreetmap.org/**"):
        user.press("Show")
    credit = page.get_by_role("link", name="OpenStreetMap contributors")
    expect(credit).to_have_attribute("href", "https://www.openstreetmap.org/copyright")
    assert user.click_download(".scene [data-action=picture]").stat().st_size
    zoom = int(asked[0].split("/")[-3])
    x, y = (
        (0.5 - 0.1 / 360) * 2**zoom,
        (0.5 - np.arcsinh(np.tan(np.radians(51.5015))) / (2 * np.pi)) * 2**zoom,
    )
    assert any(url.endswith(f"/{zoom}/{int(x)}/{int(y)}.png") for url in asked)
    user.problems[:] = [problem for problem in user.problems if problem not in asked]


def test_cancel_returns_to_the_last_result(user, tmp_path):
    page, jobs = user.page, JobQueue(user.server.data_dir)
    walks = np.random.default_rng(1).normal(size=(20, 5, 2)).cumsum(axis=1)
    user.analyse(write_tracks(tmp_path / "back.csv", walks))
    blockers = [f"blocker{index}" for index in range(64)]
    for key in blockers:
        jobs.claim(key, Job.create("result"))
    try:
        user.select_option("distance", "SSPD")
        expect(page.locator("#result-stage")).to_contain_text("Waiting for")
        with user.expect_repaint():
            user.press("Cancel")
    finally:
        for key in blockers:
            jobs.delete(key)
    expect(page.locator("#distance")).to_contain_text("DTW")
    expect(page.locator("#result-job")).to_be_hidden()
    user.change_option("distance", "SSPD")
    expect(page.locator("#distance")).to_contain_text("SSPD")


def test_a_large_upload_is_not_spooled_to_the_temporary_directory(browser, tmp_path):
    content = b"id,x,y,note\n" + b"".join(b"1,%d,0,%s\n" % (x, b"a" * 9000) for x in range(7000))
    (path := tmp_path / "large.csv").write_bytes(content)
    with Server(tmp_path / "data") as server:
        process, stop_event, spooled_paths = server.list_processes()[0], threading.Event(), set()

        def watch_open_files():
            while not stop_event.wait(0.002):
                for link in Path(f"/proc/{process.pid}/fd").glob("*"):
                    with suppress(OSError):
                        if link.stat().st_nlink == 0 and link.stat().st_size > len(content) / 8:
                            spooled_paths.add(link.readlink())

        user = User(browser, server)
        threading.Thread(target=watch_open_files).start()
        try:
            user.upload(path)
        finally:
            stop_event.set()
            user.page.close()
    assert spooled_paths == set()
    assert next(tmp_path.glob("data/analyses/*/files/*")).read_bytes() == content


def test_a_broken_library_is_named_once_and_the_job_is_not_retried(browser, tmp_path, junction_csv):
    (tmp_path / "libraries").mkdir()
    (tmp_path / "libraries/kmedoids.py").write_text("raise ImportError('kmedoids is corrupt')")
    log_path, environment = tmp_path / "log.txt", {"PYTHONPATH": str(tmp_path / "libraries")}
    with log_path.open("w") as log, Server(tmp_path / "data", stderr=log, **environment) as server:
        user = User(browser, server)
        user.analyse(junction_csv)
        user.select_option("method", "K-Medoids")
        expect(user.page.locator("#result-stage")).to_contain_text("kmedoids is corrupt")
        failure_count = log_path.read_text().count("Unexpected failure")
        user.page.wait_for_timeout(3000)
        user.page.close()
        # The job that prepares slider values may meet the same library later.
        assert failure_count <= log_path.read_text().count("Unexpected failure") <= 2


def test_a_dropped_file_is_uploaded(user):
    user.open_start_page()
    files = user.page.evaluate_handle(
        """() => {
          const files = new DataTransfer();
          files.items.add(new File(["id,x,y\\n1,0,0\\n1,5,5\\n"], "dropped.csv"));
          return files;
        }"""
    )
    user.page.dispatch_event("#drop", "drop", {"dataTransfer": files})
    expect(user.page.locator("#import-status")).to_contain_text("1 track, 2 positions")
