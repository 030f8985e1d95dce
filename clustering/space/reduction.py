"""Standardisation and PCA of per-item feature vectors."""

import numpy as np

from clustering.core.series import Series

# Clipping keeps one extreme value from becoming a principal component.
MAX_Z_SCORE = 6
RETAINED_VARIANCE, MAX_COMPONENT_COUNT = 0.95, 40
# Missing values are imputed by iterated PCA.
IMPUTATION_COMPONENT_COUNT, IMPUTATION_PASS_COUNT = 4, 8
MAX_EXACT_SIZE = 800


def project_principal_components(rows: np.ndarray, component_count: int) -> np.ndarray:
    """Return the (rows, at most `component_count`) PCA scores of a (rows, features) array."""
    return _compute_pca(rows, component_count)[0]


def standardise_columns(rows: np.ndarray) -> np.ndarray:
    """Return z-scores by column. A missing value is imputed from the row's other columns: with the
    mean instead, all items that lack a channel would look alike.
    """
    is_missing = ~np.isfinite(rows)
    present_counts, rows = np.maximum((~is_missing).sum(axis=0), 1), np.where(is_missing, 0, rows)
    mean = rows.sum(axis=0) / present_counts
    rows = np.where(is_missing, 0, rows - mean)
    spread = np.sqrt((rows**2).sum(axis=0) / present_counts)
    varies = spread > 1e-9 * np.abs(mean)
    rows = np.clip(rows / np.where(varies, spread, np.inf), -MAX_Z_SCORE, MAX_Z_SCORE)
    for _ in range(IMPUTATION_PASS_COUNT if is_missing.any() else 0):
        scores, axes = _compute_pca(rows, min(IMPUTATION_COMPONENT_COUNT, len(rows) // 4 + 1))
        # A weak component may describe only the imputed values.
        scores *= scores.var(axis=0) > 0.1 * scores[:, 0].var()
        rows[is_missing] = np.clip(scores @ axes + rows.mean(axis=0), -MAX_Z_SCORE, MAX_Z_SCORE)[
            is_missing
        ]
    return rows


def reduce_to_points(rows: np.ndarray, variance_fraction: float = RETAINED_VARIANCE) -> Series:
    """Return each row's PCA scores as a series of one point, for the Euclidean distance."""
    scores = project_principal_components(rows, MAX_COMPONENT_COUNT)
    explained = (scores**2).sum(axis=0).cumsum()
    component_count = (
        np.searchsorted(explained, variance_fraction * ((rows - rows.mean(axis=0)) ** 2).sum()) + 1
    )
    return Series(
        np.ascontiguousarray(scores[:, :component_count], float), np.arange(len(rows) + 1)
    )


def _compute_pca(rows: np.ndarray, component_count: int) -> tuple[np.ndarray, np.ndarray]:
    centred, component_count = rows - rows.mean(axis=0), min(component_count, *rows.shape)
    if rows.shape[1] <= min(len(rows), MAX_EXACT_SIZE):
        axes = np.linalg.eigh(centred.T @ centred)[1].T[::-1][:component_count]
    elif len(rows) <= MAX_EXACT_SIZE:
        axes = np.linalg.eigh(centred @ centred.T)[1].T[::-1][:component_count] @ centred
        norms = np.linalg.norm(axes, axis=1, keepdims=True)
        axes /= np.where(norms > 1e-6 * norms.max(), norms, np.inf)
    else:
        from sklearn.utils.extmath import randomized_svd

        axes = randomized_svd(centred, component_count, random_state=0)[2]
    axes = axes * np.sign(axes[np.arange(component_count), np.abs(axes).argmax(axis=1)])[:, None]
    return centred @ axes.T, axes
