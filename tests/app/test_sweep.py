"""Seeded tiny and degenerate inputs end in a result, with every download and view, or a message."""

import json
import os

import numpy as np
import pandas as pd
import pytest
from plotly.io.json import to_json_plotly

from app.analyses.routes.figures.turning_diagram import plot_turning_diagram
from app.analyses.routes.figures.volumes import plot_volumes
from app.analyses.routes.tabs.counts import build_count_tables
from clustering import InputError, Settings, Site, analyse
from clustering.analyses.registry import ANALYSES
from clustering.cache import Cache
from clustering.methods.registry import METHODS
from clustering.simulation.drives import simulate_fleet, simulate_manoeuvres
from clustering.simulation.following import simulate_following
from clustering.simulation.junction import Scene, simulate_junction
from tests.builders import create_line, create_rows
from tests.views import build_shared_views, render_report


def draw_scene(random):
    ends = np.array([(-50, 0), (50, 0), (0, 50), (0, -50), (35, 35)])

    def draw_track():
        points = random.choice([1, 2, 3, 5, 30])
        match random.integers(6):
            case 0:
                return np.tile(random.integers(-50, 50, 2), (points, 1))
            case 1:
                return random.normal(0, 5, (points, 2)).cumsum(axis=0)
        start, end = random.choice(ends, 2)
        return np.r_[create_line(start, (0, 0), points), create_line((0, 0), end, points + 1)[1:]]

    count = random.choice([1, 2, 3, 8, 40])
    tracks = [
        create_line((0, 0), (0, random.integers(2)), 2),
        *(draw_track() for _ in range(count - 1)),
    ]
    starts = random.integers(0, random.choice([1, 10, 5000]), count)
    rows = create_rows([t * random.choice([1, 1, 1, 1e-3]) for t in tracks], starts)
    kinds = np.array([["", "", ""], ["car", "pedestrian", "bicycle"], ["person"] * 3])
    return rows.assign(type=kinds[random.integers(3)][rows["id"] % 3])


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("seed", range(40))
def test_any_scene_ends_in_a_result(analyse_rows, tmp_path, seed):
    random = np.random.default_rng(seed)
    rows = draw_scene(random)
    result = analyse_rows(
        rows,
        unit="m",
        method=str(
            random.choice([*["auto"] * 6, *(m for m in METHODS if not METHODS[m].needs_series)])
        ),
        distance=str(random.choice(ANALYSES["routes"].distances)),
        start_time=[None, "07:00"][seed % 2],
        speed_matters=seed % 3 == 0,
        classes=[None, None, None, ["car"], []][seed % 5],
    )
    written = {path.name: path for path in result.write(tmp_path / "out", xlsx=True)}
    assert np.isfinite(result.anomalies.scores).all()
    assert json.loads(written["summary.json"].read_text())["tracks"] == rows["id"].nunique()
    if "site.json" in written:
        assert len(analyse_rows(rows, site=Site.load(written["site.json"]), unit="m").labels)

    parts = build_shared_views(result, range(len(result.labels))[:8])
    if counts := result.counts:
        parts += [
            plot_turning_diagram(result, counts),
            plot_volumes(counts),
            build_count_tables(result, counts),
        ]
    assert to_json_plotly(parts)


def draw_logs(random):
    """A few speed logs with one more channel. Some are constant, copies, or mostly blank."""
    count, points = random.choice([1, 2, 3, 6]), random.choice([2, 3, 12, 400])
    waves = np.abs(np.sin(np.arange(points) / random.uniform(3, 15, (count, 1)))).round(1)
    speeds = [40 * waves, 40 * waves[[0] * count], 0 * waves, 0 * waves + 30][
        random.choice([0, 0, 0, 1, 2, 3])
    ]
    gaps = np.where(random.random(speeds.shape) < random.choice([0, 0.5, 1]), np.nan, speeds + 5)
    ids, times = np.indices(speeds.shape).reshape(2, -1)
    rows = pd.DataFrame(
        {"trip_id": ids, "time_s": times, "speed_kmh": speeds.ravel(), "gap_m": gaps.ravel()}
    )
    return rows.iloc[: len(rows) - random.choice([0, points - 1])]


COMBINATIONS = [
    (analysis, distance, method)
    for analysis, kind in ANALYSES.items()
    for distance in kind.distances or ["euclidean"]
    for method, entry in kind.methods.items()
    if not entry.extra
]


@pytest.mark.parametrize("repeat", range(int(os.environ.get("TRACKLENS_SWEEPS", 1))))
@pytest.mark.parametrize(("analysis", "distance", "method"), COMBINATIONS)
def test_every_distance_and_method_on_degenerate_input(
    analyse_rows, analysis, distance, method, repeat
):
    random = np.random.default_rng([repeat, *f"{analysis}{distance}{method}".encode()])
    rows, k = (
        (draw_scene if analysis == "routes" else draw_logs)(random),
        [None, 1, 2, 50][random.integers(4)],
    )
    try:
        result = analyse_rows(
            rows, analysis=analysis, distance=distance, method=method, k=k, length="120"
        )
        assert result.get_summary_fields() is not None
    except InputError as error:
        assert str(error).endswith((".", "?")) and "\n" not in str(error)
        return
    check_result_and_views(result)


@pytest.fixture(scope="module")
def ordinary_inputs(tmp_path_factory):
    """Analysis name -> the path of a small simulated input, and a cache for it."""
    directory = tmp_path_factory.mktemp("ordinary")
    tables_by_analysis = {
        "routes": simulate_junction(Scene(60, seed=2))[0],
        "logs": simulate_manoeuvres(24),
        "cycle": simulate_fleet(2, seed=2),
        "phases": simulate_following(6, seed=2),
    }
    for analysis, rows in tables_by_analysis.items():
        rows.to_csv(directory / f"{analysis}.csv", index=False)
    return {analysis: (directory / f"{analysis}.csv", Cache()) for analysis in ANALYSES}


@pytest.mark.parametrize(
    ("analysis", "distance", "method"),
    # DTW K-Means is defined for DTW alone.
    [row for row in COMBINATIONS if row[2] != "dtw-kmeans" or row[1] == "dtw"],
)
def test_no_method_refuses_ordinary_input(ordinary_inputs, analysis, distance, method):
    path, cache = ordinary_inputs[analysis]
    settings = Settings(analysis, distance=distance, method=method, length="300")
    result = analyse(path, settings, cache=cache)
    assert len(result.medoids) >= 1
    assert to_json_plotly(build_shared_views(result))


def check_result_and_views(result):
    assert np.isfinite(result.anomalies.scores).all()
    assert result.labels.max() == len(result.medoids) - 1
    assert to_json_plotly(build_shared_views(result))
    assert render_report(result).rstrip().endswith(b"</html>")
