import json

import numpy as np
import pytest

from clustering import InputError, Site
from clustering.pipeline.tables import build_labels_table
from tests.builders import create_line, create_rows

THROUGH = create_line((0, 0), (100, 0), 21)
TURN = np.r_[create_line((0, 0), (50, 0), 11), create_line((50, -5), (50, -50), 10)]


@pytest.fixture
def saved(analyse_rows, tmp_path):
    name = {"says": "", "do": "name", "of": ["rows.csv", "1"], "name": "Main road", "was": ""}
    analyse_rows(create_rows([THROUGH] * 45 + [TURN] * 15), edits=[name], unit="m").write(
        tmp_path / "day1"
    )
    return Site.load(tmp_path / "day1" / "site.json")


def test_another_day_gets_the_saved_names(analyse_rows, saved):
    labels = build_labels_table(
        analyse_rows(create_rows([TURN] * 3 + [THROUGH + 0.4, THROUGH + 40]), site=saved)
    )
    assert labels["cluster_name"].tolist() == ["W to S"] * 3 + ["Main road", ""]
    assert labels["anomaly"].tolist() == [0, 0, 0, 0, 1]


def test_before_the_fork_the_odds_are_the_shares_of_traffic(saved):
    assert saved.probabilities(THROUGH[:6])["Main road"] == pytest.approx(0.75, abs=0.03)
    assert saved.probabilities(THROUGH[:16])["Main road"] > 0.99
    assert saved.probabilities(TURN[:16])["Main road"] < 0.01


def test_other_units_are_refused(analyse_rows, saved):
    with pytest.raises(InputError, match=r"in metres, but rows\.csv is in pixels"):
        analyse_rows(create_rows([THROUGH]), site=saved, unit="px")


@pytest.mark.parametrize(
    "damage", [{"names": []}, {"routes": {}}, {"legs": [{"gates": []}]}, {"tracklens_site": "x"}]
)
def test_a_damaged_site_is_refused(saved, damage):
    with pytest.raises(InputError, match=r"not a site\.json"):
        Site.from_json(json.dumps(json.loads(saved.to_json()) | damage).encode(), "s.json")
