"""Keeps trained classifiers. They are the user's work, so they are not cache entries."""

import hashlib
import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol, runtime_checkable

import numpy as np

from clustering.core.filesystem import read_bytes, write_atomically
from clustering.core.progress import Progress

FORMAT = 1
# Part of every stored classifier's id. It does not follow the package's version.
_ID_SALT = "0.1.0"


@dataclass(frozen=True)
class TrainedClassifier:
    """`losses` is [round, trained or tested]. The two agreements are with the clustering, on the
    phases of the `tested_drivers`.
    """

    weights: dict[str, Any]
    losses: np.ndarray
    agreement: float
    baseline: float
    tested_drivers: list[str]


@runtime_checkable
class Trainable(Protocol):
    """A result on whose labels a classifier can be trained."""

    @property
    def training_key(self) -> list[object]: ...

    @property
    def classifier(self) -> TrainedClassifier | None: ...

    def train(self, progress: Progress) -> TrainedClassifier: ...


def get_classifier_id(training_key: Sequence[object]) -> str:
    return hashlib.sha256(json.dumps([_ID_SALT, training_key]).encode()).hexdigest()[:32]


def serialise_classifier(classifier: TrainedClassifier) -> dict[str, Any]:
    return {
        "weights": classifier.weights,
        "losses": classifier.losses.tolist(),
        "agreement": classifier.agreement,
        "baseline": classifier.baseline,
        "tested_drivers": classifier.tested_drivers,
    }


def deserialise_classifier(fields: Mapping[str, Any]) -> TrainedClassifier:
    return TrainedClassifier(
        weights=dict(fields["weights"]),
        losses=np.array(fields["losses"], float),
        agreement=float(fields["agreement"]),
        baseline=float(fields["baseline"]),
        tested_drivers=list(fields["tested_drivers"]),
    )


class ClassifierStore:
    """Classifiers by id: in memory and, given a `directory`, in `<id>.json` there."""

    def __init__(self, directory: Path | None = None) -> None:
        self._directory = directory
        self._loaded: dict[str, TrainedClassifier] = {}

    def load(self, classifier_id: str) -> TrainedClassifier | None:
        """Return None if there is no such classifier, or its file is corrupt."""
        if classifier_id not in self._loaded and self._directory:
            try:
                fields = json.loads(read_bytes(self._directory / f"{classifier_id}.json"))
                self._loaded[classifier_id] = deserialise_classifier(fields)
            except FileNotFoundError, ValueError, KeyError, TypeError:
                return None
        return self._loaded.get(classifier_id)

    def save(self, classifier_id: str, classifier: TrainedClassifier) -> None:
        if self._directory:
            self._directory.mkdir(exist_ok=True)
            fields = {"tracklens_classifier": FORMAT, **serialise_classifier(classifier)}
            write_atomically(self._directory / f"{classifier_id}.json", json.dumps(fields).encode())
        self._loaded[classifier_id] = classifier
