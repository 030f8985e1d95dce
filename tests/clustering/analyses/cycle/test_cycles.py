import json
import threading

import numpy as np
import pandas as pd
import pytest
from plotly.io.json import to_json_plotly
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.spatial.distance import pdist
from sklearn.metrics import adjusted_rand_score

from app.analyses.cycle.figures import plot_cleaning_event, plot_cycle, plot_distributions
from app.analyses.cycle.tabs import match, parts
from app.ui.view_state import ViewState
from clustering import InputError, Settings, analyse
from clustering.analyses.cycle.tables import compute_cluster_fractions
from clustering.cache import Cache
from clustering.simulation.drives import draw_smooth_noise, simulate_fleet, simulate_speed_trace
from tests.scoring import score_cycle
from tests.views import build_shared_views


@pytest.fixture(scope="module")
def build(tmp_path_factory):
    simulate_fleet(seed=5).to_csv(
        path := tmp_path_factory.mktemp("fleet") / "fleet.csv", index=False
    )
    cache = Cache()
    return lambda **settings: analyse(path, Settings("cycle", **settings), cache=cache)


def write_tables(result, directory):
    return {
        path.stem: pd.read_csv(path) for path in result.write(directory) if path.suffix == ".csv"
    }


def check_is_drivable_and_real(result):
    cycle, tracks, used = result.cycle, result.tracks, set()
    steps = np.diff(cycle.speeds) / 3.6
    assert cycle.speeds[0] == cycle.speeds[-1] == 0 and steps.min() >= -8 and steps.max() <= 3.97
    for before, part in zip([None, *cycle.parts], cycle.parts):
        assert part.is_joined == (cycle.speeds[part.start] > 0)
        if part.item is None:
            continue
        rows = tracks.series[part.item][part.offset :]
        assert (
            cycle.speeds[part.start : part.end].tolist()
            == rows[: part.end - part.start, 0].tolist()
        )
        seconds = {(part.item, part.offset + index) for index in range(part.end - part.start)}
        assert not seconds & used
        used |= seconds
        if part.is_joined and before.item is not None:
            would_be = tracks.series[before.item][before.offset + before.end - before.start]
            assert (np.abs(would_be - rows[0]) <= (0.5, 0.1)).all()


def test_the_cycle_matches_by_an_independent_count(build, tmp_path):
    result = build()
    files = write_tables(result, tmp_path)
    worst, apart = score_cycle(files["cleaned"], files["cycle"])
    assert worst < 1 and apart < 0.15
    assert files["indicators"]["error_pct"].abs().max() == pytest.approx(worst, abs=1e-4)
    assert 1200 < len(files["cycle"]) <= 1300 and files["parts"]["joined"].sum() <= 8
    check_is_drivable_and_real(result)
    assert np.abs(compute_cluster_fractions(result) - result.time_fractions).max() < 0.08
    summary = json.loads((tmp_path / "summary.json").read_text())
    assert summary["cycle"]["total_variation"] == pytest.approx(apart, abs=1e-3)
    assert (
        summary["classic"]["worst_error_pct"] > 3 * worst and summary["halves"]["by"] == "vehicle"
    )
    assert files["fastsim"]["speed_meters_per_second"].to_numpy() == pytest.approx(
        files["cycle"]["speed_kmh"] / 3.6, abs=1e-4
    )

    labels, points = files["labels"].set_index("id"), files["points"]
    first = labels[labels["cluster"] >= 0].iloc[3]
    seconds = (pd.to_datetime(points["time"]) - pd.Timestamp(points["time"][0])).dt.total_seconds()
    inside = (points["vehicle_id"] == "van 1") & seconds.between(
        first["start_s"], first["end_s"], "left"
    )
    assert set(points["cluster"][inside]) == {first["cluster"]}


def test_every_view_draws(build):
    result = build()
    views = [
        plot_cycle(result, [0, 1, 2, 3, 4], [0]),
        plot_distributions({"a": result.data_profile}),
        match.build_indicator_table(result),
    ]
    views += [
        parts.build_part_tables(ViewState(result, [0, 1, 2, 3, 4], [])),
        build_shared_views(result),
    ]
    assert to_json_plotly(
        [
            *views,
            *(
                plot_cleaning_event(result, int(log), a, b)
                for _, log, a, b, _ in result.trips.events[::20]
            ),
        ]
    )


@pytest.mark.parametrize("length, rows", [("600", [601]), ("1,750 – 1,800 s", range(1751, 1801))])
def test_the_length_is_the_users(build, length, rows):
    assert len(build(length=length).cycle.speeds) in rows


def test_an_exact_length_still_has_a_classic_cycle_beside_it(build):
    assert 0.93 * 1800 <= len(build(length="1800").classic_cycle.speeds) <= 1801


def test_a_reference_joins_the_indicators(build, tmp_path):
    pd.DataFrame({"time_s": range(5), "speed_kmh": [0, 10, 20, 10, 0]}).to_csv(
        reference := tmp_path / "other.csv", index=False
    )
    run = build().run
    result = analyse(run.inputs, run.settings, cache=run.cache, reference=reference)
    mean = write_tables(result, tmp_path / "out")["indicators"].iloc[0]
    assert mean["reference"] == 8
    assert mean["reference_error_pct"] == pytest.approx(100 * (8 / mean["data"] - 1), abs=1e-4)


def test_pins_and_bans(build):
    plain = build()
    ids, lengths, whole = (
        np.array(plain.tracks.ids)[plain.tracks.entry_indices],
        plain.tracks.lengths,
        plain.bounds.is_whole,
    )
    unused = ~np.isin(np.arange(len(ids)), plain.cycle.items)
    pins = [
        np.flatnonzero(unused & (lengths > 60) & (lengths < 200) & kind)[0]
        for kind in (whole, ~whole)
    ]
    result = build(pin=ids[pins].tolist(), ban=ids[plain.cycle.items].tolist())
    assert set(pins) <= set(result.cycle.items) and not set(result.cycle.items) & set(
        plain.cycle.items
    )
    assert result.cycle.profile.compute_max_error_pct(result.data_profile) < 2
    check_is_drivable_and_real(result)
    with pytest.raises(InputError, match="Unpin"):
        _ = build(pin=ids[whole][:40].tolist()).cycle
    with pytest.raises(InputError, match="no micro-trip's id"):
        build(ban=["van 9#1"])


def test_the_classic_selection_uses_whole_micro_trips(build):
    result = build(selection="classic")
    assert (
        all(part.is_whole for part in result.cycle.parts)
        and 1200 < len(result.cycle.speeds) <= 1300
    )
    check_is_drivable_and_real(result)


def test_vehicles_can_be_left_out_or_weighed_equally(build):
    names = [f"van {number}" for number in range(1, 6)]
    alone = [build(exclude=[other for other in names if other != name]) for name in names]
    means = [result.trips.speeds.mean() for result in alone]
    assert build(equal_vehicles=True).data_profile.indicators["mean_speed_kmh"] == pytest.approx(
        np.mean(means)
    )
    assert {alone[0].tracks.parent_ids[index] for index in alone[0].tracks.entry_indices} == {
        "van 1"
    }
    assert alone[0].tracks.exclusion_reasons.count("its vehicle excluded") == 4


def test_data_with_no_stops_gets_marked_ramps(analyse_rows):
    speeds = simulate_speed_trace(60_000, "ordinary", np.random.default_rng(0), "motorway") * 3.6
    rows = pd.DataFrame({"time_s": np.arange(len(speeds)), "speed_kmh": speeds.round(1)})
    result = analyse_rows(rows[speeds > 70], analysis="cycle")
    ramps = [part.item is None for part in result.cycle.parts]
    assert ramps[0] and ramps[-1] and sum(ramps) == 2
    check_is_drivable_and_real(result)
    assert abs(result.cycle.profile.compute_errors_pct(result.data_profile)["mean_speed_kmh"]) < 6


def test_too_little_data_says_how_much_is_needed(analyse_rows):
    with pytest.raises(InputError, match="needs at least 2,600 s"):
        analyse_rows(simulate_fleet(1, 0.4).head(900), analysis="cycle")


def test_speed_and_its_unit_can_come_from_the_positions(analyse_rows):
    speeds = simulate_speed_trace(4000, "calm", np.random.default_rng(1))
    rows = pd.DataFrame(
        {"time": np.arange(len(speeds)), "lat": 48 + speeds.cumsum() / 111_195, "lon": 11.0}
    )
    for more in ({}, {"speed": speeds / 0.44704}):
        result = analyse_rows(rows.assign(**more), analysis="cycle")
        assert result.data_profile.indicators["mean_speed_kmh"] == pytest.approx(
            3.6 * speeds.mean(), rel=0.01
        )


def test_the_kernel_method_is_average_linkage_on_the_induced_distance(build):
    result = build(method="kernel", k=4, width=3)
    induced = np.sqrt(2 - 2 * np.exp(-pdist(result.space.vectors, "sqeuclidean") / 18))
    assert (
        adjusted_rand_score(fcluster(linkage(induced, "average"), 4, "maxclust"), result.labels)
        == 1
    )
    median = np.median(pdist(result.space.vectors))
    assert build(method="kernel").assignment.width == pytest.approx(median, rel=0.01)


@pytest.mark.parametrize("method", ["idec", "idec-tsne"])
def test_idec_tells_slow_roads_from_fast_ones(analyse_rows, method, monkeypatch):
    random = np.random.default_rng(2)
    logs = [
        3.6 * simulate_speed_trace(seconds, "calm", random, road)
        for road, seconds in (("town", 4000), ("motorway", 30_000))
    ]
    rows = pd.concat(
        pd.DataFrame({"id": index, "label": index, "t": range(len(x)), "speed_kmh": x})
        for index, x in enumerate(logs)
    )
    with (
        monkeypatch.context() as patched,
        pytest.raises(InputError, match=r"pip install '.\[deep\]'"),
    ):
        patched.setattr("clustering.core.extras.find_spec", lambda _: None)
        analyse_rows(rows, analysis="cycle", method=method)
    pytest.importorskip("jax")
    assert analyse_rows(rows, analysis="cycle", method=method, k=2).agreement.ari > 0.9


def test_idecs_assignments_on_paper():
    autoencoder = pytest.importorskip("clustering.features.autoencoder")
    fractions = autoencoder.compute_soft_assignments(
        np.array([[0.0], [1.0]]), np.array([[0.0], [2.0]])
    )
    np.testing.assert_allclose(fractions, [[5 / 6, 1 / 6], [0.5, 0.5]])
    np.testing.assert_allclose(
        autoencoder.sharpen_assignments(fractions), [[25 / 27, 2 / 27], [1 / 3, 2 / 3]]
    )


@pytest.mark.parametrize(
    "name, unit, most_apart",
    [
        ("cycles/contest_file3.csv.gz", "kmh", 0.17),
        ("cycles/cmap", None, 0.17),
        ("logs/obd_quito", None, 0.17),
    ],
)
def test_public_data_within_one_percent(data, tmp_path, name, unit, most_apart):
    result = analyse(data / name, Settings("cycle", speed_unit=unit))
    files = write_tables(result, tmp_path)
    worst, apart = score_cycle(files["cleaned"], files["cycle"])
    assert worst < 1 and apart <= most_apart
    check_is_drivable_and_real(result)


def test_one_unbroken_motorway_drive_gives_a_cycle(analyse_rows):
    speeds = 105 + draw_smooth_noise(np.random.default_rng(0), 8000, 9, 30)
    result = analyse_rows(
        pd.DataFrame({"time_s": range(8000), "speed_kmh": speeds.round(1)}), analysis="cycle"
    )
    check_is_drivable_and_real(result)
    assert (
        1200 < len(result.cycle.speeds) <= 1300
        and result.cycle.profile.compute_total_variation(result.data_profile) < 0.2
    )


def test_views_that_ask_at_once_do_not_deadlock(analyse_rows):
    result = analyse_rows(simulate_fleet(2, 1), analysis="cycle", length="300")
    asks = [
        threading.Thread(target=getattr, args=[result, name], daemon=True)
        for name in ("cycle", "data", "time_shares")
    ]
    for ask in asks:
        ask.start()
    for ask in asks:
        ask.join(90)
    assert not any(ask.is_alive() for ask in asks)
