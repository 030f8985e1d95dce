"""The settings that a clustering method receives."""

from dataclasses import dataclass

from clustering.settings.schema import SettingsSchema, Stage, declare_setting

LINKAGES = {
    "average": "Average",
    "single": "Single",
    "weighted": "Weighted",
    "complete": "Complete",
    "ward": "Ward",
}
# The sliders' upper ends. The command line and Python accept larger values.
MAX_SLIDER_K = 60
MAX_SLIDER_MIN_SAMPLES = 30


@dataclass(frozen=True, kw_only=True)
class MethodSettings(SettingsSchema):
    # Each analysis supplies the choices.
    method: str = declare_setting("auto", Stage.CLUSTERING, "", label="Method")
    k: int | None = declare_setting(
        None,
        Stage.CLUSTERING,
        "Number of groups. Default: automatic.",
        minimum=1,
        label="k",
        hint="How many {group}s to look for.",
        slider=(1, MAX_SLIDER_K, 1),
    )
    # The slider's steps come from the data.
    eps: float | None = declare_setting(
        None,
        Stage.THRESHOLDS,
        "DBSCAN's radius. Default: automatic.",
        label="eps",
        hint="Two {item}s this close are neighbours.",
        slider=(0, 1, 1),
    )
    min_samples: int | None = declare_setting(
        None,
        Stage.CLUSTERING,
        "How many make a dense bundle.",
        minimum=1,
        label="min_samples",
        hint="How many make a dense bundle.",
        slider=(1, MAX_SLIDER_MIN_SAMPLES, 1),
    )
    linkage: str = declare_setting(
        "average",
        Stage.CLUSTERING,
        "For agglomerative.",
        choices=LINKAGES,
        label="Linkage",
        hint="How the gap between two groups is measured.",
    )
    width: float | None = declare_setting(
        None,
        Stage.CLUSTERING,
        "Of the Gaussian kernel. Default: the median distance.",
        minimum=1e-9,
        label="Kernel width",
        hint="Beyond a few of these, all are equally far.",
    )
    sensitivity: float = declare_setting(
        5.0,
        Stage.THRESHOLDS,
        "0 to 10: how readily an anomaly is flagged.",
        maximum=10,
        label="Flag",
        hint="Higher flags more {item}s as anomalies.",
        slider=(0, 10, 0.5),
    )
    seed: int = declare_setting(
        0,
        Stage.DISTANCES,
        "For everything random.",
        maximum=2**31 - 1,
        label="Seed",
        hint="Another seed gives other random starts.",
        placeholder="0",
    )
