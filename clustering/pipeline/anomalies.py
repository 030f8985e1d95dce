"""Which items are flagged. Each analysis has its own checks, and its own words for them."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from clustering.core.diagnostics import Explanation
from clustering.core.formatting import format_quantity
from clustering.methods.assignment import ClusterAssignment

# This many steps of sensitivity halve every threshold.
SENSITIVITY_STEPS_PER_DOUBLING = 2.5


@dataclass(frozen=True)
class AnomalyFlags:
    """An item is flagged when its score is above 1, unless the user has `dismissed` it.

    Under DBSCAN, the flagged items are its noise. `unit` is that of the distance between items.
    """

    assignment: ClusterAssignment
    sensitivity: float
    dismissed: np.ndarray
    unit: str

    def compute_check_scores(self) -> np.ndarray:
        """Each item's worst score in the checks, at sensitivity 5."""
        raise NotImplementedError

    def get_minimum_scores(self) -> np.ndarray | float:
        """A score that the clustering gives an item, whatever the checks say."""
        return 0.0

    def explain_check(self, item: int) -> Explanation:
        raise NotImplementedError

    def format_time(self, item: int) -> str:
        """The time at which to look it up, unless the reason gives that."""
        return ""

    def get_cause(self, item: int) -> str:
        return "unlike the others"

    @cached_property
    def check_scores(self) -> np.ndarray:
        return self.compute_check_scores() * 2 ** (
            (self.sensitivity - 5) / SENSITIVITY_STEPS_PER_DOUBLING
        )

    @cached_property
    def scores(self) -> np.ndarray:
        if self.assignment.reach is not None:
            return self.assignment.reach.astype(np.float64) / max(self.assignment.eps or 0, 1e-30)
        return np.maximum(self.check_scores, self.get_minimum_scores())

    @cached_property
    def flagged(self) -> np.ndarray:
        is_anomalous = (
            self.scores > 1 if self.assignment.reach is None else self.assignment.labels < 0
        )
        return is_anomalous & ~self.dismissed

    def explain(self, item: int) -> Explanation:
        if self.check_scores[item] <= 1 and self.assignment.reach is not None:
            needed, eps = (
                format_quantity(x, self.unit)
                for x in (self.assignment.reach[item], self.assignment.eps or 0)
            )
            return Explanation(
                detail=f"outside every dense bundle; it needs eps {needed}, not {eps}"
            )
        return self.explain_check(item)
