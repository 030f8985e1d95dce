"""Plane geometry on polylines. A point is a complex number, and a line a row of them."""

from typing import Any

import numpy as np
from numba import njit


def to_complex(xy: np.ndarray) -> np.ndarray:
    return xy[..., 0] + 1j * xy[..., 1]


def to_xy(points: np.ndarray) -> np.ndarray:
    return np.stack([points.real, points.imag], axis=-1)


def normalise_vectors(vectors: np.ndarray) -> np.ndarray:
    """Return unit vectors. Zero stays zero."""
    return vectors / np.where(vectors == 0, 1, np.abs(vectors))


def compute_headings(lines: np.ndarray, span: int = 2) -> np.ndarray:
    """Return the unit direction at each point, from `span` points behind to `span` ahead."""
    indices = np.arange(lines.shape[-1])
    return normalise_vectors(
        lines[..., np.minimum(indices + span, indices[-1])]
        - lines[..., np.maximum(indices - span, 0)]
    )


def compute_angle_degrees(first: Any, second: Any) -> np.ndarray:
    """Return the signed angle: positive where `second` is anticlockwise from `first`."""
    return np.degrees(np.angle(second * np.conj(first)))


def compute_lengths(lines: np.ndarray) -> np.ndarray:
    return np.abs(np.diff(lines, axis=-1)).sum(axis=-1)


def compute_centre_line(lines: np.ndarray) -> np.ndarray:
    """Return the median line, across and along the mean, so that an outlier does not bend it."""
    mean = lines.mean(axis=0)
    frame = np.where((heading := compute_headings(mean)) == 0, 1, heading)
    local = (lines - mean) / frame
    return mean + frame * (np.median(local.real, axis=0) + 1j * np.median(local.imag, axis=0))


def project_onto_lines(points: np.ndarray, lines: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the nearest positions on row i of `lines` to row i of `points`, and their segments.

    Either argument may be a single row, which is then broadcast.
    """
    points, lines = (np.array(rows, np.complex128, ndmin=2, order="C") for rows in (points, lines))
    shape = (len(lines) if len(points) == 1 else len(points), points.shape[1])
    projections, segment_indices = np.empty(shape, np.complex128), np.empty(shape, np.int64)
    _fill_projections(points, lines, projections, segment_indices)
    return projections, segment_indices


@njit(nogil=True, cache=True)
def _fill_projections(points: Any, lines: Any, projections: Any, segment_indices: Any) -> None:
    count = points.shape[1]
    xs = np.empty(count)
    ys = np.empty(count)
    closest = np.empty(count)
    vertices = np.empty(count, np.int64)
    for row in range(len(projections)):
        line, row_points = lines[row % len(lines)], points[row % len(points)]
        for index in range(count):
            xs[index], ys[index], closest[index], vertices[index] = (
                row_points[index].real,
                row_points[index].imag,
                np.inf,
                0,
            )
        for candidate in range(len(line)):
            x, y = line[candidate].real, line[candidate].imag
            for index in range(count):  # Innermost, where it is vectorised.
                squared = (xs[index] - x) ** 2 + (ys[index] - y) ** 2
                vertices[index] = candidate if squared < closest[index] else vertices[index]
                closest[index] = min(squared, closest[index])
        for index in range(count):
            point, vertex = row_points[index], vertices[index]
            # The lines are evenly spaced, so the nearest segment touches the nearest vertex.
            min_squared = np.inf
            for segment in range(max(vertex - 1, 0), min(vertex + 1, len(line) - 1)):
                direction, offset = line[segment + 1] - line[segment], point - line[segment]
                fraction = (offset * direction.conjugate()).real / (
                    direction.real**2 + direction.imag**2 + 1e-300
                )
                projection = line[segment] + direction * min(max(fraction, 0.0), 1.0)
                squared_error = (point - projection).real ** 2 + (point - projection).imag ** 2
                if squared_error < min_squared:
                    min_squared, projections[row, index], segment_indices[row, index] = (
                        squared_error,
                        projection,
                        segment,
                    )


def find_heaviest_runs(
    mask: np.ndarray, weights: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the weight, first index and last index of each row's heaviest run of true values."""
    total = np.cumsum(np.where(mask, weights, 0.0), axis=1)
    runs = total - np.maximum.accumulate(np.where(mask, 0.0, total), axis=1)
    starts = np.maximum.accumulate(np.where(mask, 0, np.arange(1, mask.shape[1] + 1)), axis=1)
    rows, last = np.arange(len(mask)), runs.argmax(axis=1)
    return runs[rows, last], np.minimum(starts[rows, last], last), last
