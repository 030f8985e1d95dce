"""The distances that are products of matrices: Euclidean, correlation and cross-correlation.

Each takes two (series, points, channels) arrays in float64, padded with zeros, and their lengths.
"""

from collections.abc import Callable

import numpy as np
from scipy import fft

# Below this share of the squared norms, the difference of products has lost too many digits.
CANCELLATION_LIMIT = 1e-8


def compute_euclidean(first: np.ndarray, second: np.ndarray, *_: np.ndarray) -> np.ndarray:
    first, second = first.reshape(len(first), -1), second.reshape(len(second), -1)
    norms = np.add.outer(*(np.einsum("ij,ij->i", rows, rows) for rows in (first, second)))
    squared = norms - 2 * first @ second.T
    is_imprecise = squared < CANCELLATION_LIMIT * norms
    for row in np.flatnonzero(is_imprecise.any(axis=1)):
        squared[row, is_imprecise[row]] = ((second[is_imprecise[row]] - first[row]) ** 2).sum(
            axis=1
        )
    return np.sqrt(squared)


def compute_correlation(first: np.ndarray, second: np.ndarray, *_: np.ndarray) -> np.ndarray:
    """Return 1 - Pearson's r over all channels together. A constant series is 1 from any other, and
    0 from a constant.
    """

    def standardise_rows(series: np.ndarray) -> np.ndarray:
        rows = series.reshape(len(series), -1)
        rows = rows - rows[:, :1]  # So that a constant becomes zero exactly.
        return _normalise_series(rows - rows.mean(axis=1, keepdims=True))

    first, second = standardise_rows(first), standardise_rows(second)
    return _convert_to_distance(first @ second.T, first, second)


def compute_sbd(
    first: np.ndarray, second: np.ndarray, first_lengths: np.ndarray, second_lengths: np.ndarray
) -> np.ndarray:
    """Return the shape-based distance. All channels shift together."""
    first, second = _normalise_series(first), _normalise_series(second)
    size = fft.next_fast_len(first.shape[1] + second.shape[1] - 1, real=True)
    first_spectra, second_spectra = (fft.rfft(series, size, axis=1) for series in (first, second))
    spectra = (
        first_spectra.transpose(1, 0, 2).copy() @ second_spectra.conj().transpose(1, 2, 0).copy()
    )
    correlations = fft.irfft(spectra, size, axis=0)
    lags = np.arange(size)[:, None, None]
    overlapping = (lags < first_lengths[:, None]) | (size - lags < second_lengths)
    return _convert_to_distance(
        correlations.max(axis=0, where=overlapping, initial=-1), first, second
    )


def _normalise_series(series: np.ndarray) -> np.ndarray:
    norms = np.sqrt((series**2).sum(axis=tuple(range(1, series.ndim)), keepdims=True))
    return series / np.where(norms > 0, norms, 1)


def _convert_to_distance(
    similarity: np.ndarray, first: np.ndarray, second: np.ndarray
) -> np.ndarray:
    is_constant = [~series.reshape(len(series), -1).any(axis=1) for series in (first, second)]
    return np.where(
        np.logical_and.outer(*is_constant) | (similarity > 1 - 1e-12), 0, 1 - similarity
    )


PRODUCT_DISTANCES: dict[str, Callable[..., np.ndarray]] = {
    "euclidean": compute_euclidean,
    "correlation": compute_correlation,
    "sbd": compute_sbd,
}
