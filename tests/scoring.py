"""Scores labels.csv against a table of truth. The tests and the accuracy benchmark share it."""

import numpy as np
import pandas as pd
from scipy.optimize import linear_sum_assignment
from sklearn.linear_model import RidgeClassifierCV

from clustering import Settings, analyse
from clustering.features.reservoir import compute_reservoir_models
from clustering.timeseries.scaling import scale_channels

ANOMALY_KINDS = ("wrong_way", "wrong way", "jump", "swerve", "off route", "stop", "speed")


def join_truth(labels, truth):
    """Truth's columns that labels.csv also has gain the prefix `true_`."""
    truth = truth.rename(columns={name: f"true_{name}" for name in truth if name in labels})
    return labels.assign(track_id=labels["id"].astype(int)).merge(truth, on="track_id")


def match_movements(labels, truth):
    """Road vehicles and false detections, with legs renamed to the true legs that they match."""
    joined = join_truth(labels, truth)
    joined = joined[joined["agent_type"] != "pedestrian"]
    predicted, true = (np.r_[joined[f"{p}from_leg"], joined[f"{p}to_leg"]] for p in ("", "true_"))
    known = ~np.isin(predicted, ["", "unknown"]) & (true != "")
    overlap = pd.crosstab(predicted[known], true[known])
    rows, columns = linear_sum_assignment(overlap, maximize=True)
    names = dict(zip(overlap.index[rows], overlap.columns[columns])) | {"": ""}
    legs = [joined[name].map(lambda leg: names.get(leg, "?")) for name in ("from_leg", "to_leg")]
    predicted = (legs[0] + legs[1]).mask(joined["turn"] == "unknown", "unknown")
    return joined.assign(found=predicted, true=joined["true_from_leg"] + joined["true_to_leg"])


def select_tracks(joined, truth, chosen):
    return joined if chosen is None else joined[joined["track_id"].isin(truth["track_id"][chosen])]


def score_movements(labels, truth, chosen=None, excused=None):
    joined = select_tracks(match_movements(labels, truth), truth, chosen)
    joined = joined[(joined["true"] != "") & (joined["found"] != "")]
    return ((joined["found"] == joined["true"]) | (joined["found"] == excused)).mean()


def compute_count_error(labels, truth, chosen=None):
    """Absolute errors summed over movements, with unknown as one more, over all vehicles."""
    joined = select_tracks(match_movements(labels, truth), truth, chosen)
    predicted = joined[joined["found"] != ""].drop_duplicates("vehicle")["found"].value_counts()
    true = joined[joined["true"] != ""].drop_duplicates("true_vehicle")["true"].value_counts()
    return predicted.sub(true, fill_value=0).abs().sum() / true.sum()


def compute_flag_rates(labels, truth):
    fractions = join_truth(labels, truth).groupby("fault")["anomaly"].mean()
    return {
        f"{fault or 'faultless'} flagged": fractions[fault]
        for fault in ("", *ANOMALY_KINDS)
        if fault in fractions
    }


def score_reservoir(directory, seeds=range(5)):
    """On the vowels, averaged: Ward's NMI with 9 clusters, and a ridge classifier's accuracy."""
    path, truth = directory / "japanese_vowels.csv.gz", directory / "japanese_vowels_truth.csv"
    known, scores = pd.read_csv(truth), []
    trains = (known["split"] == "train").to_numpy()
    for seed in seeds:
        ward = {"method": "agglomerative", "linkage": "ward", "k": 9}
        result = analyse(
            path, Settings("logs", compare="dynamics", seed=seed, **ward), attributes=truth
        )
        vectors = compute_reservoir_models(scale_channels(result.tracks.series, "dataset"), seed)
        model = RidgeClassifierCV(np.logspace(-2, 2, 9)).fit(
            vectors[trains], known["label"][trains]
        )
        scores.append(
            [result.agreement.nmi, model.score(vectors[~trains], known["label"][~trains])]
        )
    return np.mean(scores, axis=0)


def score_cycle(cleaned, cycle):
    """From the two files alone, in pandas: the worst indicator's error in percent, and the total
    variation between the distributions.
    """

    def describe_rows(rows):
        v = rows["speed_kmh"]
        a = (v.groupby(rows["trip"]).shift(-1) - v).fillna(0) / 3.6
        up, down = a > 0.1, a < -0.1
        idle = (v == 0) & ~up
        indicators = [v.mean(), v[~idle].mean(), a[up].mean(), a[down].mean()]
        indicators += [idle.mean(), up.mean(), down.mean(), v.std(ddof=0), a[up].std(ddof=0)]
        return np.array(indicators), pd.DataFrame({"v": v // 10, "a": a // 0.5}).value_counts(
            normalize=True
        )

    (expected, expected_bins), (actual, actual_bins) = (
        describe_rows(cleaned),
        describe_rows(cycle.assign(trip=0)),
    )
    return 100 * np.abs(actual / expected - 1).max(), actual_bins.sub(
        expected_bins, fill_value=0
    ).abs().sum() / 2
