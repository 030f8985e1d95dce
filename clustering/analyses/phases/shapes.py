"""Resamples phases of any length to one length."""

import numpy as np

from clustering.core.series import Series

# A longer median would add columns, and nothing to tell patterns apart by.
MAX_POINT_COUNT = 60


def choose_point_count(series: Series) -> int:
    return int(min(np.median(series.lengths), MAX_POINT_COUNT))


def resample_phases(series: Series, point_count: int) -> np.ndarray:
    """Return (series, point_count, channels), by Fourier upsampling or linear downsampling."""
    resampled = series.resample_to_length(point_count)
    for length in np.unique(series.lengths[(series.lengths < point_count) & (series.lengths > 2)]):
        items = np.flatnonzero(series.lengths == length)
        resampled[items] = _build_upsampling_matrix(length, point_count) @ series.take(
            items
        ).values.reshape(len(items), length, -1)
    return resampled


def _build_upsampling_matrix(length: int, point_count: int) -> np.ndarray:
    """A plain Fourier series would join the last value to the first, and ring at that step. This
    takes out the line between them, and fits what is left with sines, which are zero at both ends.
    """
    source_positions = np.linspace(0, 1, length)
    target_positions = np.linspace(0, 1, point_count)
    frequencies = np.arange(1, length - 1)

    def evaluate_basis(positions: np.ndarray) -> np.ndarray:
        return np.c_[1 - positions, positions, np.sin(np.pi * np.outer(positions, frequencies))]

    return evaluate_basis(target_positions) @ np.linalg.inv(evaluate_basis(source_positions))
