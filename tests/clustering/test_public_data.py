"""The accuracy targets. `benchmarks/accuracy.py` prints the figures."""

import pandas as pd
import pytest
from sklearn.metrics import normalized_mutual_info_score, roc_auc_score

from clustering import Settings, analyse
from clustering.pipeline.tables import build_labels_table
from tests.scoring import compute_count_error, compute_flag_rates, join_truth, score_movements


@pytest.mark.parametrize(
    ("name", "target"), [("cross", 0.97), ("i5", 0.98), ("labomni", 0.9), ("i5sim3", 0.95)]
)
def test_routes(data, name, target):
    result = analyse(data / f"routes/{name}.mat", Settings(speed_matters=name == "i5sim3"))
    assert result.agreement.ari >= target
    assert (result.counts is not None) == (name == "cross")


def test_casia(data):
    labels = build_labels_table(analyse(data / "routes/casia.csv.gz"))
    both = join_truth(labels, pd.read_csv(data / "routes/casia_truth.csv"))
    assert normalized_mutual_info_score(both["route"], both["cluster"]) >= 0.92
    assert roc_auc_score(both["true_anomaly"], both["anomaly_score"]) >= 0.97


@pytest.mark.parametrize("name", ["signal4", "roundabout5"])
@pytest.mark.parametrize("suffix", ["", "_tracker"])
def test_junctions(data, name, suffix):
    labels = build_labels_table(analyse(data / f"junctions/{name}{suffix}.csv.gz"))
    truth = pd.read_csv(data / f"junctions/{name}{suffix}_truth.csv", keep_default_na=False)
    fractions = compute_flag_rates(labels, truth)
    assert fractions["faultless flagged"] <= 0.01
    if suffix:
        assert min(fractions["wrong_way flagged"], fractions["jump flagged"]) >= 0.95
        assert compute_count_error(labels, truth) <= 0.02
    else:
        assert score_movements(labels, truth) >= 0.995
