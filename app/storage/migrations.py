"""Brings a data directory that an earlier release wrote up to date."""

import json
import logging
import shutil
from pathlib import Path

import numpy as np

from app.storage.eviction import CLASSIFIER_ENTRY_PREFIX
from app.storage.store import Store
from clustering.errors import InputError
from clustering.pipeline.classifiers import ClassifierStore, deserialise_classifier


def migrate_data_directory(store: Store) -> None:
    """Move the classifiers that release 0.1.0 kept in `cache/` to their analyses.

    A cache entry is deleted only once every analysis of its upload has a copy.
    """
    analyses = store.list_analyses()
    for digest in {analysis.digest for analysis in analyses} - {""}:
        directories = [store.get_classifier_directory(a.id) for a in analyses if a.digest == digest]
        for entry in list((store.cache / digest).glob(f"{CLASSIFIER_ENTRY_PREFIX}*")):
            try:
                _move_classifier(entry, directories)
            except (OSError, ValueError, KeyError, TypeError, EOFError, InputError) as error:
                logging.warning("The classifier in %s was left in the cache: %s", entry, error)


def _move_classifier(entry: Path, directories: list[Path]) -> None:
    fields = json.loads((entry / "piece.json").read_bytes())["plain"]
    classifier = deserialise_classifier(fields | {"losses": np.load(entry / "losses.npy")})
    classifier_id = entry.name.removeprefix(CLASSIFIER_ENTRY_PREFIX)
    for classifiers in map(ClassifierStore, directories):
        if classifiers.load(classifier_id) is None:
            classifiers.save(classifier_id, classifier)
    shutil.rmtree(entry)
