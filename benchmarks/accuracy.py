"""Every accuracy figure, with default settings.

    uv run python -m benchmarks.accuracy [FOLDER]

FOLDER holds the public data, and defaults to TRACKLENS_TEST_DATA. Each figure is given again for a
copy of its data that is rotated, scaled and shuffled.
"""

import os
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn import metrics

from clustering import Settings, analyse
from clustering.io.formats import read_tables
from clustering.io.sources import find_sources
from clustering.pipeline.tables import build_labels_table
from clustering.settings.reading import ReadOptions
from clustering.simulation.junction import Scene, simulate_junction
from tests.scoring import compute_count_error, compute_flag_rates, join_truth, score_movements

ROUTES = {"cross": "ARI", "i5": "ARI", "labomni": "ARI", "casia": "NMI", "i5sim3": "ARI"}
JUNCTIONS = ("signal4", "roundabout5", "signal4_tracker", "roundabout5_tracker")
SCRATCH = tempfile.TemporaryDirectory()


def load_dataset(data, name):
    """Rows with track_id, x, y and a time or frame; and the truth."""
    if (path := data / "routes" / f"{name}.mat").exists():
        rows = read_tables(find_sources([path])[0][0], ReadOptions("positions"))[0].cells.astype(
            float
        )
        rows = rows.rename(columns={"id": "track_id"}).astype({"track_id": int})
        truth = rows.groupby("track_id", as_index=False)["label"].first()
        rows["frame"] = rows.groupby("track_id").cumcount()
        return rows.drop(columns="label"), truth.rename(columns={"label": "route"})
    (path,) = data.glob(f"*/{name}.csv.gz")
    return pd.read_csv(path), pd.read_csv(
        path.with_name(f"{name}_truth.csv"), keep_default_na=False
    )


def transform_dataset(rows, truth):
    random = np.random.default_rng(0)
    ids = dict(zip(truth["track_id"], random.permutation(len(truth)) + 1))
    points = (rows["x"] + 1j * rows["y"]).to_numpy() * 3.7 * np.exp(0.65j) + (4000 - 900j)
    rows = rows.assign(x=points.real, y=points.imag, track_id=rows["track_id"].map(ids))
    return rows.sample(frac=1, random_state=0), truth.assign(track_id=truth["track_id"].map(ids))


def analyse_rows(rows, site=None, **settings):
    path = Path(SCRATCH.name, "tracks.csv")
    rows.to_csv(path, index=False)
    return analyse(path, Settings(**settings), site=site)


def score_routes(name, rows, truth):
    both = join_truth(build_labels_table(analyse_rows(rows, speed_matters=name == "i5sim3")), truth)
    score = {"ARI": metrics.adjusted_rand_score, "NMI": metrics.normalized_mutual_info_score}
    figures = {ROUTES[name]: score[ROUTES[name]](both["route"], both["cluster"])}
    if "true_anomaly" in both:
        figures["anomaly ROC AUC"] = metrics.roc_auc_score(
            both["true_anomaly"], both["anomaly_score"]
        )
    return figures | ({} if name == "i5sim3" else score_predictions(rows, truth))


def score_predictions(rows, truth):
    """Routes from half of the tracks; the others are cut short and judged by their true route."""
    first = truth.sort_values("original")["track_id"].iloc[::2]
    learned = analyse_rows(rows[rows["track_id"].isin(first)])
    both = join_truth(build_labels_table(learned), truth)
    meaning = both.groupby("cluster")["route"].agg(lambda routes: routes.mode()[0])
    meanings = np.array([meaning[cluster] for cluster in range(len(learned.medoids))])
    later = analyse_rows(rows[~rows["track_id"].isin(first)], site=learned.site)
    true = join_truth(build_labels_table(later), truth)["route"].to_numpy()[
        later.tracks.entry_indices
    ]
    vehicles = later.space.traffic_model.vehicles
    probabilities = np.array(
        [learned.centre_lines.compute_probabilities(path, 0) for path in vehicles.paths]
    )
    routes = np.unique(meanings)
    guesses = routes[(probabilities @ (meanings[:, None] == routes)).argmax(axis=2)][
        vehicles.vehicle_by_track
    ]
    stations = {
        fraction: (guesses.shape[1] - 1) * fraction // 100 for fraction in (25, 50, 75, 100)
    }
    return {
        f"route known at {s}%": (guesses[:, index] == true).mean() for s, index in stations.items()
    }


def score_junction(name, rows, truth):
    labels = build_labels_table(analyse_rows(rows))
    figures = compute_flag_rates(labels, truth)
    if name.endswith("tracker"):
        figures["count error"] = compute_count_error(labels, truth)
    else:
        figures["right movement"] = score_movements(labels, truth)
        figures |= score_predictions(rows, truth.assign(route=truth["from_leg"] + truth["to_leg"]))
    return figures | score_slices(rows, truth)


def score_slices(rows, truth):
    """Pooled over every five minutes. A vehicle that a slice cuts may be unknown, but not wrong."""
    minutes = (pd.to_datetime(rows["time"]) - pd.to_datetime(rows["time"]).min()).dt.total_seconds()
    whole = rows.groupby("track_id").size()
    parts = []
    for _, part in rows.groupby(minutes // 300):
        if part["track_id"].nunique() >= 50:
            sizes = part.groupby("track_id").size()
            cut = truth[truth["track_id"].isin(sizes.index[sizes < whole[sizes.index]])]["vehicle"]
            outside = truth[~truth["track_id"].isin(sizes.index)]["vehicle"]
            inside = truth[truth["track_id"].isin(sizes.index)]
            parts.append(
                (
                    build_labels_table(analyse_rows(part)),
                    inside.assign(cut=inside["vehicle"].isin([*cut, *outside])),
                )
            )
    return {f"5-minute slices: {name}": value for name, value in pool_scores(parts).items()}


def pool_scores(parts):
    figures = [
        compute_flag_rates(labels, truth[~truth["cut"] | (truth["fault"] == "")])
        | {"count error, whole vehicles": compute_count_error(labels, truth, ~truth["cut"])}
        | {"cut vehicles placed": score_movements(labels, truth, truth["cut"])}
        | {"cut vehicles misplaced": 1 - score_movements(labels, truth, truth["cut"], "unknown")}
        for labels, truth in parts
    ]
    return pd.DataFrame(figures).mean().to_dict()


def score_messy_simulations(transform):
    parts = []
    for seed in range(20):
        rows, truth = simulate_junction(
            Scene(150, 1500, "awkward", 0.02, True, True, True, seed=seed)
        )
        rows = rows.rename(columns={"x_m": "x", "y_m": "y"})
        times = rows.groupby("track_id")["time"]
        cut = (times.min() == rows["time"].min()) | (times.max() == rows["time"].max())
        truth["cut"] = truth["vehicle"].isin(truth[cut.to_numpy()]["vehicle"])
        truth["fault"] = truth["fault"].mask(truth["oddity"] != "", truth["oddity"])
        rows, truth = transform(rows, truth)
        parts.append((build_labels_table(analyse_rows(rows)), truth))
    return pool_scores(parts)


def main():
    data = Path(sys.argv[1] if len(sys.argv) > 1 else os.environ["TRACKLENS_TEST_DATA"])
    print("| Data | Figure | As given | Disguised |\n|---|---|---|---|")

    def print_scores(name, plain, turned):
        for figure, value in plain.items():
            print(f"| {name} | {figure} | {value:.3f} | {turned[figure]:.3f} |", flush=True)

    for name in [*ROUTES, *JUNCTIONS]:
        rows, truth = load_dataset(data, name)
        truth["original"] = truth["track_id"]
        figures = score_routes if name in ROUTES else score_junction
        print_scores(
            name, figures(name, rows, truth), figures(name, *transform_dataset(rows, truth))
        )
    print_scores(
        "20 messy simulations",
        score_messy_simulations(lambda *both: both),
        score_messy_simulations(transform_dataset),
    )


if __name__ == "__main__":
    main()
