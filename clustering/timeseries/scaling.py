"""Scales channels of different units, and imputes missing values."""

import numpy as np

from clustering.core.series import Series


def scale_channels(series: Series, scaling: str) -> Series:
    """Return `series` scaled as `scaling`, a key of `SCALINGS`, says. NaN stays NaN."""
    values = np.empty(series.values.shape)
    starts = series.offsets[:1] if scaling == "dataset" else series.offsets[:-1]
    lengths = np.diff(starts, append=len(values))
    for source, target in zip(series.values.T, values.T):
        column = np.ascontiguousarray(source)
        low, high = np.fmin.reduceat(column, starts), np.fmax.reduceat(column, starts)
        centre, spread = low, high - low
        if scaling != "minmax":
            is_present = np.isfinite(column)
            counts = np.maximum(np.add.reduceat(is_present, starts, dtype=int), 1)
            centre = np.add.reduceat(np.where(is_present, column, 0), starts) / counts
            deviations = np.where(is_present, column - np.repeat(centre, lengths), 0)
            spread = np.sqrt(np.add.reduceat(deviations**2, starts) / counts)
        spread = np.where(high > low, spread, np.inf)
        target[:] = (column - np.repeat(centre, lengths)) / np.repeat(spread, lengths)
    return Series(values, series.offsets)


def impute_missing(series: Series) -> Series:
    """Replace each NaN by a linear regression on the row's other channels, fitted on all logs."""
    is_missing = np.isnan(series.values)
    if not is_missing.any():
        return series
    means = np.nansum(series.values, axis=0) / np.maximum((~is_missing).sum(axis=0), 1)
    values = np.where(is_missing, 0, series.values - means)
    stride = len(values) // 100_000 + 1
    is_present = (~is_missing[::stride]).astype(float)
    covariance = values[::stride].T @ values[::stride] / np.maximum(is_present.T @ is_present, 1)
    # Pairs that are seen together in different rows need not agree, so the estimate is damped.
    variances, axes = np.linalg.eigh(covariance)
    covariance = axes * (np.maximum(variances, 0) + 0.05 * variances.mean() + 1e-12) @ axes.T
    rows = np.flatnonzero(is_missing.any(axis=1))
    packed = np.packbits(is_missing[rows], axis=1)
    patterns = np.unique(packed.view(f"V{packed.shape[1]}").ravel(), return_inverse=True)[1]
    order = np.argsort(patterns, kind="stable")
    for pattern_rows in np.split(rows[order], np.flatnonzero(np.diff(patterns[order])) + 1):
        missing_channels = is_missing[pattern_rows[0]]
        weights = np.linalg.solve(
            covariance[~missing_channels][:, ~missing_channels],
            covariance[~missing_channels][:, missing_channels],
        )
        values[np.ix_(pattern_rows, missing_channels)] = (
            values[pattern_rows][:, ~missing_channels] @ weights
        )
    return Series(values + means, series.offsets)
