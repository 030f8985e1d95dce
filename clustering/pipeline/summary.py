"""summary.json: the settings, scores and repairs of a result."""

import math
from collections import Counter
from typing import Any

from clustering.distances.registry import DISTANCES
from clustering.pipeline.result import Result
from clustering.space.metrics import Agreement, compute_agreement
from clustering.version import __version__

# More values than this are ids, not kinds, and no table of them can be read.
MAX_ATTRIBUTE_VALUES = 200


def build_summary(result: Result) -> dict[str, Any]:
    tracks, assignment, settings, analysis_fields = (
        result.tracks,
        result.assignment,
        result.settings,
        result.get_summary_fields(),
    )
    used = {
        "band": result.space.band,
        "tolerance": result.space.tolerance,
        "k": assignment.k,
        "eps": assignment.eps,
        "min_samples": assignment.min_samples,
        "width": assignment.width,
    }
    method = result.analysis.methods[settings.method]
    parameters = method.parameters + DISTANCES[result.space.distance].parameters
    figures = (result.silhouette, result.noise_fraction, *result.separation)
    names = ("silhouette", "noise_share", "calinski_harabasz", "davies_bouldin")
    scores = {name: None if math.isnan(x) else round(x, 4) for name, x in zip(names, figures)}
    agreements = {
        name: _serialise_agreement(compute_agreement(values, result.labels))
        for name, values in result.attributes.items()
        if name != "label" and len(set(values)) <= MAX_ATTRIBUTE_VALUES
    }
    return {
        "version": __version__,
        "analysis": settings.analysis,
        "sources": list(dict.fromkeys(tracks.sources)),
        "settings": settings.to_dict(),
        "used": {"columns": tracks.columns, "unit": tracks.unit or None}
        | {name: value for name, value in used.items() if name in parameters}
        | analysis_fields.pop("used", {}),
        result.summary_count_key: len(tracks.ids),
        "sample": len(result.space) if result.space.sample.is_partial else None,
        "clusters": len(result.medoids),
        "cluster_names": result.names,
        "cluster_sizes": result.sizes.tolist(),
        "anomalies": int(result.anomalies.flagged.sum()),
        "scores": scores | _serialise_agreement(result.agreement),
        "known": agreements,
        "read": tracks.notes,
        "repaired": tracks.repairs,
        "set_aside": dict(Counter(filter(None, tracks.exclusion_reasons))),
        "skipped_files": tracks.skipped_files,
        **analysis_fields,
        "edits": [edit["says"] for edit in result.run.edits],
        "messages": result.messages,
    }


def _serialise_agreement(agreement: Agreement | None) -> dict[str, Any]:
    if agreement is None:
        return {}
    table = {
        "labels": agreement.labels,
        "clusters": agreement.clusters,
        "counts": agreement.confusion.tolist(),
    }
    scores = {"ari": agreement.ari, "nmi": agreement.nmi, "homogeneity": agreement.homogeneity}
    return {name: round(score, 4) for name, score in scores.items()} | {"confusion": table}
