"""The outcome of any analysis. Each adds its own names, anomalies and deliverable."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar, Self

import numpy as np

from clustering.core.diagnostics import Explanation
from clustering.core.edits import EditState, replay_edits
from clustering.core.formatting import format_count
from clustering.core.tracks import Tracks
from clustering.export.output_directory import write_output_directory
from clustering.export.output_table import Writer
from clustering.io.sources import find_sources
from clustering.methods.assignment import ClusterAssignment, bisect_points, renumber_by_size
from clustering.pipeline.analysis_spec import AnalysisSpec
from clustering.pipeline.anomalies import AnomalyFlags
from clustering.pipeline.attributes import collect_attributes
from clustering.pipeline.run import Run
from clustering.settings.analysis import AnalysisSettings
from clustering.space.distance_space import DistanceSpace
from clustering.space.metrics import (
    Agreement,
    compute_agreement,
    compute_cluster_sums,
    compute_mean_silhouette,
    compute_separation,
    compute_silhouettes,
    find_medoids,
)


@dataclass(frozen=True)
class Result:
    """The clusters and anomalies of one run.

    Arrays have an entry for each item in `tracks.series`, and `medoids` one per cluster. Clusters
    count from 0 by falling size, and -1 means none. `labels` include the user's edits.
    """

    # The key under which summary.json counts the items.
    summary_count_key: ClassVar[str] = "items"

    run: Run[AnalysisSettings]
    tracks: Tracks
    space: DistanceSpace
    assignment: ClusterAssignment
    labels: np.ndarray
    medoids: np.ndarray
    silhouettes: np.ndarray
    edited: EditState

    @classmethod
    def create(
        cls,
        run: Run[AnalysisSettings],
        tracks: Tracks,
        space: DistanceSpace,
        assignment: ClusterAssignment,
        is_unsuitable: np.ndarray | None = None,
        names: Sequence[str] = (),
        **extra_fields: Any,
    ) -> Self:
        """Apply the edits to `assignment`, whose labels `names` may name, and score the result.

        An item that `is_unsuitable` is a medoid only if its cluster has no other.
        """
        edited = replay_edits(
            run.edits, assignment.labels, dict(enumerate(names)), tracks.item_indices
        )
        labels, sample = renumber_by_size(edited.labels), space.sample
        sums = compute_cluster_sums(space.matrix, labels, sample.proxies)
        medoids = find_medoids(
            sums,
            labels,
            sample,
            np.zeros(len(labels), bool) if is_unsuitable is None else is_unsuitable,
        )
        scores = compute_silhouettes(sums, labels, sample.proxies)
        result = cls(
            run, tracks, space, assignment, labels, medoids, scores, edited, **extra_fields
        )
        # Expensive values are computed in the job, where a bad attribute table must raise too.
        _ = (
            space.vectors,
            result.anomalies.scores,
            "attributes" in run.attachments and result.attributes,
        )
        return result

    @property
    def settings(self) -> AnalysisSettings:
        return self.run.settings

    @property
    def analysis(self) -> AnalysisSpec:
        return self.run.analysis

    @property
    def item_noun(self) -> str:
        return self.space.item_noun

    @property
    def sizes(self) -> np.ndarray:
        return np.bincount(self.labels[self.labels >= 0])

    @property
    def silhouette(self) -> float:
        """The mean over the items in clusters; NaN with fewer than two clusters."""
        return compute_mean_silhouette(self.silhouettes)

    @cached_property
    def separation(self) -> tuple[float, float]:
        """The Calinski-Harabasz and Davies-Bouldin scores."""
        return compute_separation(self.space.vectors[self.space.sample.proxies], self.labels)

    @cached_property
    def memberships(self) -> np.ndarray | None:
        """(items, clusters) under a fuzzy method. A cluster sums those of its labels."""
        if self.assignment.memberships is None:
            return None
        overlap = np.zeros((self.assignment.memberships.shape[1], len(self.medoids)))
        is_clustered, strongest = self.labels >= 0, self.assignment.memberships.argmax(axis=1)
        np.add.at(
            overlap,
            (strongest[self.space.sample.proxies[is_clustered]], self.labels[is_clustered]),
            1,
        )
        memberships = self.assignment.memberships @ (
            overlap / np.maximum(overlap.sum(axis=1, keepdims=True), 1)
        )
        return memberships[self.space.sample.proxies]

    @property
    def noise_fraction(self) -> float:
        return float((self.labels < 0).mean())

    @property
    def stitched_count(self) -> int:
        """How many items only continue another."""
        return 0

    @property
    def unit(self) -> str:
        """Of the distance between items."""
        return ""

    @property
    def messages(self) -> list[str]:
        hidden_name_messages = [
            f"The name “{name}” has no {self.analysis.cluster_noun} at these settings."
            for name in self.edited.hidden_names
        ]
        item_indices = self.tracks.item_indices if self.run.edits else {}
        unmatched_count = sum(
            not any(tuple(key) in item_indices for key in edit["tracks"])
            for edit in self.run.edits
            if edit.get("tracks")
        )
        pronoun = "its" if unmatched_count == 1 else "their"
        edits = format_count(unmatched_count, "edit")
        warning = f"{edits} did nothing: {pronoun} {self.item_noun}s are not here."
        return [
            *filter(None, [self.assignment.message, warning if unmatched_count else ""]),
            *hidden_name_messages,
        ]

    @cached_property
    def attributes(self) -> dict[str, list[str]]:
        """What the user knows of each item: its label, class, file, folder and attributes."""
        path = self.run.attachment_paths.get("attributes")
        modified_ns = path.stat().st_mtime_ns if path and path.is_file() else None
        key = ["attributes", self.run.reading_key, self.tracks.digest, str(path), modified_ns]
        return self.run.cache.memoise(key, lambda: collect_attributes(self.tracks, path))

    @cached_property
    def agreement(self) -> Agreement | None:
        """With the label column, if there is one."""
        return (
            compute_agreement(self.attributes["label"], self.labels)
            if "label" in self.attributes
            else None
        )

    @cached_property
    def edited_assignment(self) -> ClusterAssignment:
        """The assignment, in which items that the user clustered are not noise or outliers."""
        assignment, is_unassigned = self.assignment, self.labels < 0
        is_assigned_by_user = (assignment.labels < 0) & ~is_unassigned
        if assignment.reach is not None:
            reach = np.where(
                is_assigned_by_user,
                np.minimum(assignment.reach, assignment.eps or 0),
                assignment.reach,
            )
            assignment = replace(assignment, reach=reach)
        if assignment.outliers is not None:
            assignment = replace(assignment, outliers=assignment.outliers & is_unassigned)
        return replace(assignment, labels=self.labels)

    @cached_property
    def anomalies(self) -> AnomalyFlags:
        raise NotImplementedError

    @property
    def visible(self) -> np.ndarray:
        """Per item: whether it passes the filters."""
        return np.ones(len(self.labels), bool)

    @cached_property
    def names(self) -> list[str]:
        """The user's name for each cluster, or one from its figures."""
        names = [
            self.edited.names.get(self.edited.labels[medoid]) or name
            for medoid, name in zip(self.medoids, self.generate_names())
        ]
        uses, seen = Counter(names), Counter[str]()
        for index, name in enumerate(names):
            seen[name] += 1
            names[index] = (
                name if uses[name] == 1 else f"{name} ({_format_letter_suffix(seen[name])})"
            )
        return names

    def generate_names(self) -> list[str]:
        raise NotImplementedError

    def get_label_columns(self, explain: Sequence[int] | None = None) -> dict[str, np.ndarray]:
        """The text columns of labels.csv, per item. `explain` limits the flags put into words."""
        reasons = np.array([*map(str, self.explain_items(explain))], object)
        return {"cluster_name": np.array([*self.names, ""], object)[self.labels], "reason": reasons}

    def explain_items(self, flagged_items: Sequence[int] | None = None) -> np.ndarray:
        """Return an `Explanation` per item, but of no flag other than `flagged_items`."""
        explanations = self.get_remarks()
        explanations[self.anomalies.dismissed] = Explanation("flag dismissed")
        flagged = np.flatnonzero(self.anomalies.flagged)
        for item in flagged if flagged_items is None else np.intersect1d(flagged, flagged_items):
            explanations[item] = self.anomalies.explain(int(item))
        return explanations

    def get_remarks(self) -> np.ndarray:
        """Return the `Explanation` of each item that is not flagged."""
        return np.full(len(self.labels), Explanation(), object)

    def bisect(self, members: np.ndarray) -> np.ndarray:
        """Return the mask of one side of the best split of the items `members`."""
        vectors = self.space.vectors[self.space.sample.proxies[members]]
        return bisect_points(vectors)[1]

    def get_summary_fields(self) -> dict[str, Any]:
        """Return what this analysis adds to summary.json."""
        return self.run.outputs.summarise(self)

    def get_reproducing_settings(self) -> AnalysisSettings:
        """Return settings that give this result again, with none that it ignored."""
        return self.settings

    def find_nearest_medoid(self, item: int) -> int | None:
        """The medoid of the item's own cluster or, for noise, of the nearest."""
        if self.labels[item] >= 0:
            return int(self.medoids[self.labels[item]])
        distances = self.space.measure_between(np.array([item]), self.medoids)[0]
        return int(self.medoids[distances.argmin()]) if len(distances) else None

    def write(self, folder: str | Path, matrix: bool = False, xlsx: bool = False) -> list[Path]:
        """Write the result's files in place of any earlier run's, and return their paths.

        Args:
            folder: The output directory. It is made if need be.
            matrix: Also write the distance matrix.
            xlsx: Also write Excel workbooks.

        Raises:
            InputError: If a file of the user's would be lost, or the files cannot be written.
        """
        return self.write_files(
            Path(folder), self.run.outputs.get_writers(self, matrix=matrix, xlsx=xlsx)
        )

    def write_files(self, directory: Path, writers: Mapping[str, Writer]) -> list[Path]:
        """Write all of `writers` or none, and never replace one of the run's inputs."""
        paths = [source.path for source in find_sources(self.run.inputs)[0]]
        paths += self.run.attachment_paths.values()
        return write_output_directory(directory, writers, {path.resolve() for path in paths})


def _format_letter_suffix(number: int) -> str:
    """a, b, ... z, aa: a digit here would be mistaken for the cluster's number."""
    rest, last = divmod(number - 1, 26)
    return (_format_letter_suffix(rest) if rest else "") + chr(ord("a") + last)
