"""The page's speed in Chromium with no GPU.

    uv run python -m benchmarks.page [ANALYSIS...] [SIZE...]

Times *Analyse*, the first opening of every tab, a selection, and each slider.
"""

import tempfile
import threading
import time
from contextlib import suppress
from itertools import product
from pathlib import Path

import numpy as np
import psutil

from benchmarks import inputs
from clustering.analyses.registry import ANALYSES
from tests.browser.driver import User, launch_chromium
from tests.server import Server, wait_until

# From the key press to the first task after the frame that holds the new scene. Reading a pixel
# back forces the canvas to finish drawing.
STOPWATCH = """() => {
  window.lap = new Promise((done) => {
    addEventListener("keydown", ({ timeStamp }) => new MutationObserver((_, observer) => {
      observer.disconnect();
      createImageBitmap(document.querySelector("#scene canvas"), 0, 0, 1, 1)
        .then(() => done(performance.now() - timeStamp));
    }).observe(document.getElementById("explorer"), { attributeFilter: ["data-painted"] }),
    { once: true, capture: true });
  });
}"""
# From the click to the frame after the panel's last change, once it has been still for a while.
TAB_STOPWATCH = """(id) => {
  window.lap = new Promise((done) => addEventListener("click", ({ timeStamp }) => {
    let last, timer;
    const busy = () => document.querySelector(`#${id} [data-dash-is-loading=true]`);
    const settle = () => (busy() ? changed() : (observer.disconnect(), done(last - timeStamp)));
    const changed = () => {
      requestAnimationFrame(() => setTimeout(() => (last = performance.now())));
      clearTimeout(timer);
      timer = setTimeout(settle, 900);
    };
    const observer = new MutationObserver(changed);
    observer.observe(document.getElementById(id), { childList: true, subtree: true });
    changed();
  }, { once: true, capture: true }));
}"""
SLIDERS = [("Automatic", "k"), ("Automatic", "sensitivity")]
MORE_SLIDERS = [
    ("DBSCAN", "eps"),
    ("DBSCAN", "min_samples"),
    ("K-Medoids", "k"),
    ("Agglomerative", "k"),
]


def track_peak_memory(server, stop, peak):
    """Of the server and all its processes; shared pages count once."""
    root = psutil.Process(server.process.pid)
    while not stop.wait(0.25):
        with suppress(psutil.Error):
            family = [root, *root.children(recursive=True)]
            peak[0] = max(peak[0], sum(process.memory_full_info().pss for process in family))


def wait_for_jobs(user):
    user.page.wait_for_timeout(500)
    while user.server.jobs.list_active():
        user.page.wait_for_timeout(300)


def time_analyse(user, analysis, path):
    page, stop, peak, timings = user.page, threading.Event(), [0], []
    threading.Thread(target=track_peak_memory, args=[user.server, stop, peak], daemon=True).start()

    def time_until(name, selector):
        page.wait_for_selector(selector)
        timings.append(f"{name} {time.perf_counter() - start:.1f} s")

    user.open_start_page()
    with page.expect_request("**/finish?*"):
        user.choose_files(path)
    start = time.perf_counter()
    time_until("upload's end to first rows", "#rows td")
    time_until("to the sketch", "#analyse:enabled")
    page.locator("#import-kind").get_by_text(ANALYSES[analysis].label).click()
    wait_for_jobs(user)
    start = time.perf_counter()
    user.press("Analyse")
    page.wait_for_selector("#explorer[data-painted], #offer.active")
    if page.is_visible("#offer.active"):
        timings.append("asked before a long job")
        page.click("#offer .primary")
    time_until("Analyse to the result", "#explorer[data-painted]")
    time_until("to a first t-SNE", "#map[data-final=true], #map-note:has-text('Refining')")
    time_until("refined", "#map[data-final=true]")
    wait_for_jobs(user)
    stop.set()
    print(f"{path.stem}: {', '.join(timings)}; peak memory {peak[0] / 1e6:.0f} MB", flush=True)


def time_tabs(user):
    def time_click(panel, selector):
        user.page.evaluate(TAB_STOPWATCH, panel)
        user.page.click(selector)
        return f"{user.page.evaluate('window.lap'):.0f}"

    names = [tab.get_attribute("data-value") for tab in user.page.get_by_role("tab").all()]
    timings = [
        f"{name} {time_click(f'{name}-panel', f'[role=tab][data-value={name}]')}"
        for name in names[::-1]
    ]
    timings.append("selecting a group " + time_click("details", "#groups [data-value='0']"))
    user.page.keyboard.press("Escape")
    print(f"  ms: {', '.join(timings)}", flush=True)


def time_sliders(user, sliders):
    for method, name in sliders:
        if user.page.inner_text("#method").strip() != method:
            user.change_option("method", method)
            wait_for_jobs(user)
        timings = []
        for key in ["ArrowRight"] * 4 + ["ArrowLeft"] * 4:
            user.page.wait_for_timeout(900)
            user.page.evaluate(STOPWATCH)
            user.page.locator(f"#{name}-slider").press(key)
            timings.append(user.page.evaluate("window.lap"))
        print(
            f"  {method}, {name}: median {np.median(timings):.0f} ms, worst {max(timings):.0f} ms",
            flush=True,
        )


def main():
    with (
        tempfile.TemporaryDirectory() as scratch,
        launch_chromium() as browser,
        Server(Path(scratch, "data")) as server,
    ):
        user = User(browser, server, size=(1920, 1080))
        time.sleep(5)
        wait_until(lambda: len(server.list_processes()) <= 3)  # The kernels are compiled.
        for analysis, size in product(
            inputs.select_requested(ANALYSES), inputs.select_requested(inputs.SIZES)
        ):
            time_analyse(user, analysis, inputs.write_input(analysis, size, Path(scratch)))
            time_tabs(user)
            time_sliders(user, SLIDERS + MORE_SLIDERS * ((analysis, size) == ("routes", "large")))


if __name__ == "__main__":
    main()
