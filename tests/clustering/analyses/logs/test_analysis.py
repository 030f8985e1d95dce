import json
import re

import numpy as np
import pandas as pd
import pytest
from plotly.io.json import to_json_plotly

from app.analyses.logs.alignment_figure import plot_alignment
from app.analyses.logs.tabs import differences
from app.analyses.logs.view import get_overlay
from app.ui.tabs import comparison
from app.ui.view_state import ViewState
from clustering import InputError, Settings, analyse
from clustering.analyses.logs import duration_estimates
from clustering.analyses.logs.settings import COMPARISONS, SCALINGS
from clustering.analyses.registry import ANALYSES
from clustering.api import create_run
from clustering.features.registry import FEATURE_FAMILIES
from clustering.methods.registry import METHODS
from clustering.simulation.drives import simulate_drives, simulate_manoeuvres
from tests.scoring import score_reservoir
from tests.views import build_shared_views


@pytest.fixture
def logs(analyse_rows):
    return lambda rows, **settings: analyse_rows(rows, analysis="logs", **settings)


def test_short_logs_are_compared_by_shape_and_named_in_words(logs):
    result = logs(simulate_manoeuvres(seed=3))
    assert result.comparison == "shape" and result.agreement.ari > 0.97
    names = dict(zip(result.attributes["label"], result.get_label_columns([])["cluster_name"]))
    assert names["hard stop"].startswith("Brakes harder")
    assert "ccelerates harder" in names["launch"] and "rives faster" in names["lane change"]


@pytest.mark.parametrize("comparison", COMPARISONS)
def test_a_sensor_fault_is_traced_to_its_channel(logs, comparison):
    result = logs(simulate_manoeuvres(seed=3), compare=comparison)
    assert result.anomalies.scores.argmax() == 75 and 1 <= result.anomalies.flagged.sum() < 10
    blame = result.anomalies.get_attribution(75)
    assert result.tracks.channels[blame.channel] == "steering_deg"
    assert (blame.rows.start, blame.rows.stop) == pytest.approx((60, 101), abs=5)


def test_one_spike_in_one_of_many_channels_is_flagged(logs):
    values = np.random.default_rng(0).normal(size=(40 * 100, 20))
    values[1234, 7] = 15
    rows = (
        pd.DataFrame(values)
        .add_prefix("c")
        .assign(id=np.arange(4000) // 100, time=np.arange(4000) % 100)
    )
    flags = logs(rows).anomalies
    assert np.flatnonzero(flags.flagged).tolist() == [12]
    assert str(flags.explain(12)).startswith("c7 reaches 15 where") and str(
        flags.explain(12)
    ).endswith("at 34 s")
    rivals, edge = re.search(
        r"all but (\d+) others? stay below (\S+),", str(flags.explain(12))
    ).groups()
    assert (rows.groupby("id")["c7"].max() > float(edge) + 0.005).sum() == 1 + int(rivals)


def test_long_drives_are_grouped_by_style_and_not_by_road(logs):
    rows = simulate_drives(seed=4, roads=["town", "country"])
    result = logs(rows, k=3)
    assert result.comparison == "style" and result.agreement.ari > 0.85
    assert logs(rows, k=3, allow_for_road=False).agreement.ari < 0.5


def test_only_scaling_over_all_logs_keeps_how_hard_one_brakes(logs):
    random, dip = np.random.default_rng(0), -np.hanning(40)
    parts = [
        pd.DataFrame(
            {"id": index, "t": range(40), "accel": size * (dip + random.normal(0, 0.02, 40))}
        )
        for index, size in enumerate([1, 5] * 10)
    ]
    rows = pd.concat(parts).assign(label=lambda rows: rows["id"] % 2)
    assert logs(rows, k=2).agreement.ari == 1
    assert max(logs(rows, k=2, scaling=how).agreement.ari for how in ("zscore", "minmax")) < 0.3


def test_attributes_are_matched_by_file_or_id_and_only_score(tmp_path):
    rows = simulate_manoeuvres(20)
    for name, draw_log in rows.groupby("id"):
        draw_log.drop(columns=["id", "label"]).to_csv(tmp_path / f"{name}.csv", index=False)
    table = rows.groupby("id", as_index=False)["label"].first().rename(columns={"label": "kind"})
    table = table.assign(id=table["id"].str.upper() + ".csv", age=range(20, 40)).iloc[:, ::-1]
    table.to_csv(known := tmp_path / ".known.csv", sep=";", index=False)
    result = analyse(tmp_path, Settings("logs"), attributes=known)
    assert result.labels.tolist() == analyse(tmp_path, Settings("logs")).labels.tolist()
    summary = json.loads(result.write(tmp_path / "out")[2].read_text())
    assert summary["known"]["kind"]["ari"] > 0.8 and len(set(result.attributes["age"])) == 4
    known.write_text("name,age\nnobody,3\n")
    with pytest.raises(InputError, match="no column lists the items"):
        analyse(tmp_path, Settings("logs"), attributes=known)


def test_a_long_job_is_estimated_with_its_quicker_ways(tmp_path, monkeypatch):
    rows = pd.DataFrame(
        {"id": np.arange(20_000) // 1000, "a": np.random.default_rng(0).normal(size=20_000)}
    )
    rows.to_csv(path := tmp_path / "a.csv", index=False)
    run = create_run([path], Settings("logs"))
    assert duration_estimates.estimate_durations(run) == []
    monkeypatch.setattr(duration_estimates, "_measure_cells_per_second", lambda *_: 1e6)
    actual = {
        str(choice.changes): choice.seconds for choice in duration_estimates.estimate_durations(run)
    }
    # 190 pairs of a million cells; a band of 100 leaves a fifth, and a quarter's length a
    # sixteenth.
    assert actual == pytest.approx(
        {"{}": 190, "{'band': 100}": 38, "{'points': 250}": 190 / 16}, rel=0.03
    )


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("seed", range(60))
def test_any_small_input_ends_in_a_result_or_a_message(logs, tmp_path, seed):
    random = np.random.default_rng(seed)

    def draw_log(number):
        points = random.choice([1, 2, 3, 9, 80])
        values = random.normal(size=(points, 3)) * random.choice([0, 1, 1, 1e6], 3)
        values[random.random(values.shape) < random.choice([0, 0, 0.2, 0.9])] = np.nan
        time = np.cumsum(random.choice([1, 1, 1, 1, 0, 50], points))
        return pd.DataFrame(values, columns=["speed", "rpm", "other"]).assign(id=number, time=time)

    method = str(random.choice(list(METHODS)))
    settings = {
        "method": method,
        "compare": "shape"
        if METHODS[method].needs_series
        else str(random.choice(list(COMPARISONS))),
        "distance": "dtw"
        if METHODS[method].needs_series
        else str(random.choice(ANALYSES["logs"].distances)),
        "features": random.choice(sorted(set(FEATURE_FAMILIES) - {"idec"}), 2).tolist(),
        "scaling": str(random.choice(list(SCALINGS))),
        "window": [None, 0, 8][seed % 3],
        "allow_for_road": seed % 4 == 0,
        "sensitivity": 10,
    }
    try:
        result = logs(pd.concat(map(draw_log, range(random.choice([1, 2, 5, 30])))), **settings)
    except InputError as error:
        assert str(error).endswith((".", "?"))
        return
    result.write(tmp_path / "out", matrix=True, xlsx=True)
    assert np.isfinite(result.anomalies.scores).all() and np.isfinite(result.space.matrix).all()
    colours, last = list(range(len(result.medoids))), len(result.labels) - 1
    parts = [
        *build_shared_views(result),
        get_overlay(result, 0),
    ]
    parts += [
        differences.build_contrast_cards(ViewState(result, colours, [])),
    ]
    parts += [
        plot_alignment(result, colours, (0, last), 0, None),
        comparison._build_table([result.settings], [result], 0, result),
    ]
    assert to_json_plotly(parts)


def test_the_reservoir_on_the_vowels(data):
    nmi, accuracy = score_reservoir(data / "logs")
    assert nmi >= 0.88 and accuracy >= 0.975


def test_real_drives_are_not_compared_by_the_weather(data):
    result = analyse(data / "logs/obd_quito", Settings("logs"))
    assert result.tracks.channels == [
        "speed",
        "rpm",
        "acceleration",
        "throttle_position",
        "engine_load_value",
    ]
    assert result.comparison == "style" and "lacks throttle_position" in " ".join(
        map(str, result.get_remarks())
    )
