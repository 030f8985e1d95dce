"""Binds a name to items, so that it stays on them through any edit or change of settings."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np


@dataclass(eq=False)
class ClusterName:
    """It shows on the cluster of its anchor: the first of `members` that is in a cluster.

    `members` are item indices, the most central first. `edit_index` is that of the edit that gave
    the name, or None for a name from a saved site or model.
    """

    text: str
    members: np.ndarray
    edit_index: int | None = None

    def find_anchor(self, labels: np.ndarray) -> int | None:
        clustered = self.members[labels[self.members] >= 0]
        return int(clustered[0]) if len(clustered) else None

    def find_label(self, labels: np.ndarray) -> int:
        """Return the label of the cluster that shows this name, or -1."""
        anchor = self.find_anchor(labels)
        return -1 if anchor is None else int(labels[anchor])

    def drop_members(self, labels: np.ndarray, items: np.ndarray) -> np.ndarray:
        """Return the members once `items` have left. The name stays on what remains of its
        cluster, and has no members if none of them remains there.
        """
        label, remaining = self.find_label(labels), self.members[~np.isin(self.members, items)]
        if label < 0:  # The user could not see the name, so did not mean to remove it.
            return remaining if len(remaining) else self.members
        if self.find_anchor(labels) not in items:
            return remaining
        stays = labels[remaining] == label
        return np.r_[remaining[stays], remaining[~stays]] if stays.any() else remaining[:0]

    def follow_regrouping(
        self, labels: np.ndarray, parts: Sequence[np.ndarray], has_whole_clusters: bool
    ) -> np.ndarray:
        """Return the members once each of `parts` has become a cluster.

        The name goes with the parts if they hold most of the members that show it, and then to the
        part that holds the most. With `has_whole_clusters`, the parts were whole clusters under
        other labels, so holding the anchor suffices.
        """
        label, regrouped = self.find_label(labels), np.concatenate(parts)
        shown = self.members[labels[self.members] == label]
        if has_whole_clusters and self.edit_index is not None:
            is_carried = bool(np.isin(self.members[:1], regrouped).any())
        else:
            is_carried = 2 * int(np.isin(shown, regrouped).sum()) > len(shown)
        if not is_carried:
            return self.drop_members(labels, regrouped)
        largest = max(parts, key=lambda part: (np.isin(shown, part).sum(), len(part)))
        return self.members[np.isin(self.members, largest)]
