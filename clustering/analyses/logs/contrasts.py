"""What sets each cluster apart from all the other items, ranked and in words."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from clustering.features.extraction import Features
from clustering.io.signals import signal_of

# Measure -> its name, and the words for more and for less of it in any channel.
MEASURES = {
    "mean": ("mean", "higher {}", "lower {}"),
    "q95": ("95th percentile", "higher {} peaks", "lower {} peaks"),
    "q5": ("5th percentile", "higher {} troughs", "lower {} troughs"),
    "sd": ("standard deviation", "more varied {}", "steadier {}"),
    "change_sd": ("change per step", "rougher {}", "smoother {}"),
}
# The same for driving signals. A signal's other measures say little, and are not ranked.
DRIVING_PHRASES = {
    "speed": {
        "mean": ("drives faster", "drives slower"),
        "sd": ("varies speed more", "keeps a steadier speed"),
        "change_q5": ("brakes more gently", "brakes harder"),
        "change_q95": ("accelerates harder", "accelerates more gently"),
    },
    "acceleration": {
        "q5": ("brakes more gently", "brakes harder"),
        "q95": ("accelerates harder", "accelerates more gently"),
        "change_sd": ("drives more jerkily", "drives more smoothly"),
    },
    "brake": {
        "q95": ("brakes harder", "brakes less"),
        "mean": ("brakes more", "brakes less"),
    },
    "steering": {"sd": ("steers more", "steers less"), "mean": MEASURES["mean"][1:]},
    "throttle": {
        "mean": ("uses more throttle", "uses less throttle"),
        "change_sd": ("works the throttle more", "holds the throttle steadier"),
    },
    "revs": {"mean": ("revs higher", "revs lower"), "sd": MEASURES["sd"][1:]},
    "load": {"mean": ("loads the engine more", "loads the engine less")},
    "turning": {"sd": ("turns more", "turns less"), "mean": MEASURES["mean"][1:]},
    "cornering": {"sd": ("corners harder", "corners more gently"), "mean": MEASURES["mean"][1:]},
    "gap": {"mean": ("keeps further back", "follows closer"), "sd": MEASURES["sd"][1:]},
}
_MEASURE_NAMES = {name: words[0] for name, words in MEASURES.items()}
_MEASURE_NAMES |= {"change_q5": "fast fall per step", "change_q95": "fast rise per step"}
# In standard deviations: Cohen's medium effect.
MIN_EFFECT_SIZE = 0.5


@dataclass(frozen=True)
class Contrast:
    """`effect` is the difference of the two means, in pooled standard deviations."""

    phrase: str
    channel: str
    measure: str
    effect: float
    cluster_mean: float
    other_mean: float


def serialise_contrast(contrast: Contrast) -> dict[str, str | float]:
    """Return it as summary.json holds it."""
    return {
        "words": contrast.phrase,
        "channel": contrast.channel,
        "measure": contrast.measure,
        "effect": contrast.effect,
        "inside": contrast.cluster_mean,
        "outside": contrast.other_mean,
    }


def rank_contrasts(
    statistics: Features, channels: Sequence[str], labels: np.ndarray
) -> list[list[Contrast]]:
    """Return each cluster's contrasts, strongest first. No phrase or unknown channel repeats."""
    candidates = []
    for index, channel in enumerate(channels):
        generic_phrases = {measure: phrases[1:] for measure, phrases in MEASURES.items()}
        measures = DRIVING_PHRASES.get(signal_of(channel) or "", generic_phrases)
        extremes = statistics.values[
            :, index, [statistics.names.index(name) for name in ("min", "max")]
        ]
        # Only the mean of a binary channel is meaningful.
        if np.isin(np.nan_to_num(extremes), (0, 1)).all() and "mean" in measures:
            measures = {"mean": measures["mean"]}
        for measure, phrases in measures.items():
            candidates.append((index, statistics.names.index(measure), phrases))
    values = statistics.values[
        :, [index for index, *_ in candidates], [index for _, index, _ in candidates]
    ]
    is_present = np.isfinite(values)
    centres = np.where(is_present, values, 0).sum(axis=0) / np.maximum(is_present.sum(axis=0), 1)
    values = np.where(is_present, values - centres, 0)
    moments = np.stack([is_present, values, values**2])
    total = moments[:, labels >= 0].sum(axis=1)
    rankings = []
    for cluster in range(labels.max() + 1):
        cluster_moments = moments[:, labels == cluster].sum(axis=1)
        (count, cluster_mean, square), (other_count, other_mean, other_square) = (
            (sums[0], *(sums[1:] / np.maximum(sums[0], 1)))
            for sums in (cluster_moments, total - cluster_moments)
        )
        scatter = count * (square - cluster_mean**2) + other_count * (other_square - other_mean**2)
        overall = total[2] / np.maximum(total[0], 1)
        spread = np.sqrt(
            np.maximum(scatter / np.maximum(count + other_count - 2, 1), 0.01 * overall)
        )
        varies = (count > 0) & (other_count > 0) & (spread > 1e-9 * np.abs(centres))
        effects = (cluster_mean - other_mean) / np.where(varies, spread, np.inf)
        ranked: dict[str, Contrast] = {}
        for index in np.argsort(-np.abs(effects), kind="stable"):
            channel, measure, phrases = candidates[index]
            name, phrase = channels[channel], phrases[int(effects[index] < 0)]
            topic = min(phrases) if "{}" not in phrase else name
            topic = (
                topic
                if all(phrase != other.phrase for other in ranked.values())
                else next(iter(ranked))
            )
            if abs(effects[index]) >= MIN_EFFECT_SIZE and topic not in ranked:
                means = (
                    float(np.round(side[index] + centres[index], 6 - int(np.log10(spread[index]))))
                    for side in (cluster_mean, other_mean)
                )
                measure_name = _MEASURE_NAMES[statistics.names[measure]]
                ranked[topic] = Contrast(
                    phrase.format(f"column {name}" if name.isdecimal() else name),
                    name,
                    measure_name,
                    float(effects[index]),
                    *means,
                )
        rankings.append(list(ranked.values()))
    return rankings
