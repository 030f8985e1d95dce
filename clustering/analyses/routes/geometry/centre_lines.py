"""Routes as centre lines: assigns a whole or partial track to one, with probabilities."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numba import njit

from clustering.analyses.routes.geometry.polylines import (
    compute_centre_line,
    compute_headings,
    compute_lengths,
    project_onto_lines,
    to_complex,
    to_xy,
)
from clustering.core.parallel import map_in_threads

# A route is at least this many lanes wide (one standard deviation), however tidy its few tracks.
MIN_SPREAD_LANES = 0.25
HEADING_SPREAD = np.radians(14)
# Points this many lane widths apart count as independent observations.
EVIDENCE_LANES = 5.0
# Of a Student distribution, whose heavy tails allow for a lane change.
DEGREES_OF_FREEDOM = 3.0
# A track is on a route if its points typically lie within this many lanes of the route's edge.
ON_ROUTE_LANES = 2.5


@dataclass(frozen=True)
class CentreLines:
    """`lines` are (routes, points) complex, and `spreads` the tracks' deviation about
    each point.
    """

    lines: np.ndarray
    spreads: np.ndarray
    sizes: np.ndarray
    kinds: np.ndarray
    lane_width: float

    def to_dict(self) -> dict[str, Any]:
        arrays = {"lines": to_xy(self.lines), "spreads": self.spreads}
        rounded = {
            name: np.round(values, 5 - int(np.log10(self.lane_width))).tolist()
            for name, values in arrays.items()
        }
        return rounded | {
            "sizes": self.sizes.tolist(),
            "kinds": self.kinds.tolist(),
            "lane": self.lane_width,
        }

    @classmethod
    def from_dict(cls, fields: dict[str, Any]) -> CentreLines:
        lines, spreads = (np.array(fields[name], float) for name in ("lines", "spreads"))
        sizes, kinds = (np.array(fields[name], int) for name in ("sizes", "kinds"))
        centres = cls(to_complex(lines), spreads, sizes, kinds, float(fields["lane"]))
        shapes_match = (
            lines.shape == (*spreads.shape, 2) and spreads.ndim == 2 and spreads.shape[1] > 1
        )
        shapes_match = shapes_match and sizes.shape == kinds.shape == spreads.shape[:1]
        is_positive = all(
            (values > 0).all() for values in (spreads, sizes, np.array(centres.lane_width))
        )
        if not (shapes_match and is_positive and np.isfinite(lines).all()):
            raise ValueError("the routes' arrays do not fit together")
        return centres

    def compute_probabilities(self, path: np.ndarray, kind: int) -> np.ndarray:
        """Return (points, routes) probabilities, given `path` up to each of its points."""
        log_likelihoods, _ = self._compute_log_likelihoods(
            path[None], np.ones((1, len(self.lines)), bool)
        )
        total = log_likelihoods[0].cumsum(axis=0) + np.log(self.sizes) - 1e3 * (self.kinds != kind)
        odds = np.exp(total - total.max(axis=1, keepdims=True))
        return odds / odds.sum(axis=1, keepdims=True)

    def assign_paths(
        self,
        paths: np.ndarray,
        kinds: np.ndarray,
        allowed: np.ndarray | None = None,
        batch_size: int = 200,
    ) -> np.ndarray:
        """The likeliest route of each whole or partial path, or -1 if it is on none.

        `allowed[path, route]` narrows the choice.
        """
        labels = np.full(len(paths), -1)
        allowed = (self.kinds == kinds[:, None]) & (True if allowed is None else allowed)

        def assign_batch(start: int) -> None:
            part = slice(start, start + batch_size)
            log_likelihoods, outside_distances = self._compute_log_likelihoods(
                paths[part], allowed[part]
            )
            best = (log_likelihoods.sum(axis=1) + np.log(self.sizes) - 1e9 * ~allowed[part]).argmax(
                axis=1
            )
            typical_distances = np.quantile(
                outside_distances[np.arange(len(best)), :, best], 0.75, axis=1
            )
            labels[part] = np.where(
                (typical_distances < ON_ROUTE_LANES * self.lane_width) & allowed[part].any(axis=1),
                best,
                -1,
            )

        list(
            map_in_threads(assign_batch, range(0, len(paths) if len(self.lines) else 0, batch_size))
        )
        return labels

    def _compute_log_likelihoods(
        self, paths: np.ndarray, allowed: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return (paths, points, routes) log-likelihoods, and distances outside each route."""
        shape = (*paths.shape, len(self.lines))
        log_likelihoods, outside_distances = np.zeros(shape), np.zeros(shape)
        # Looking back only, so that a prediction never sees what is still to come.
        path_headings = paths - paths[:, np.maximum(np.arange(paths.shape[1]) - 2, 0)]
        path_headings /= np.maximum(np.abs(path_headings), 1e-300)
        lines = np.array(self.lines, np.complex128, order="C")
        arguments = (
            np.array(paths, order="C"),
            path_headings,
            lines,
            np.array(compute_headings(lines), order="C"),
        )
        spreads, pairs = np.array(self.spreads, order="C"), np.argwhere(allowed).copy()
        _fill_log_likelihoods(
            *arguments, spreads, self.lane_width, pairs, log_likelihoods, outside_distances
        )
        weights = compute_lengths(paths) / paths.shape[1] / (EVIDENCE_LANES * self.lane_width)
        return log_likelihoods * weights[:, None, None], outside_distances


def fit_centre_lines(
    paths: np.ndarray, labels: np.ndarray, kinds: np.ndarray, lane_width: float
) -> CentreLines:
    """One centre line for each label from 0, from evenly spaced paths."""
    groups = [np.flatnonzero(labels == label) for label in range(labels.max(initial=-1) + 1)]
    lines, spreads = (np.zeros((len(groups), paths.shape[1]), dtype) for dtype in (complex, float))
    for index, members in enumerate(groups):
        sampled_paths = paths[members[:: len(members) // 200 + 1]]
        lines[index] = compute_centre_line(sampled_paths)
        spreads[index] = 1.48 * np.median(
            np.abs(compute_lateral_offsets(sampled_paths, lines[index])), axis=0
        )
    sizes = np.array([len(members) for members in groups], int)
    # A route with few tracks borrows the width of the others.
    typical_spread = np.average(np.median(spreads, axis=1), weights=sizes) if len(groups) else 0
    spreads = np.sqrt((sizes[:, None] * spreads**2 + 4 * typical_spread**2) / (sizes[:, None] + 4))
    spreads = np.maximum(spreads, MIN_SPREAD_LANES * lane_width)
    return CentreLines(lines, spreads, sizes, kinds[[members[0] for members in groups]], lane_width)


def compute_lateral_offsets(paths: np.ndarray, centre: np.ndarray) -> np.ndarray:
    """Return (paths, points): how far to the left of each point of `centre` each path passes."""
    return (
        (project_onto_lines(centre, paths)[0] - centre) * np.conj(compute_headings(centre, 4))
    ).imag


@njit(nogil=True, cache=True)
def _fill_log_likelihoods(
    paths: Any,
    path_headings: Any,
    lines: Any,
    line_headings: Any,
    spreads: Any,
    lane_width: float,
    pairs: Any,
    out: Any,
    outside_distances: Any,
) -> None:
    for pair, point in np.ndindex(len(pairs), paths.shape[1]):
        path, route = pairs[pair, 0], pairs[pair, 1]
        position, heading = paths[path, point], path_headings[path, point]
        vertex, min_cost = 0, np.inf
        for candidate in range(lines.shape[1]):
            offset, turn = (
                position - lines[route, candidate],
                heading - line_headings[route, candidate],
            )
            cost = offset.real**2 + offset.imag**2 + lane_width**2 * (turn.real**2 + turn.imag**2)
            if cost < min_cost:
                vertex, min_cost = candidate, cost
        spread = spreads[route, vertex]
        local = (position - lines[route, vertex]) * line_headings[route, vertex].conjugate()
        turn = abs(heading - line_headings[route, vertex]) if heading != 0 else 0.0
        squared = (local.imag / spread) ** 2 + (local.real / (3 * lane_width)) ** 2
        squared += (turn / HEADING_SPREAD) ** 2
        out[path, point, route] = -(DEGREES_OF_FREEDOM + 2) / 2 * np.log1p(
            squared / DEGREES_OF_FREEDOM
        ) - np.log(spread / lane_width)
        outside_distances[path, point, route] = (
            abs(local) - 2 * spread + (turn > 1.5) * 4 * lane_width
        )
