"""The code of an IDEC autoencoder, as features."""

import numpy as np

from clustering.core.extras import require_extra
from clustering.core.progress import Progress, ignore_progress
from clustering.core.series import Series
from clustering.features.univariate import NamedFeatures, UnivariateSeries

POINT_COUNT = 64
# As a feature, the code is drawn towards this many clusters, whatever method follows.
CLUSTER_COUNT = 6


def encode_series(
    series: Series, k: int, seed: int, progress: Progress = ignore_progress
) -> tuple[np.ndarray, np.ndarray]:
    """Return each series' code and soft assignments, after resampling all to one length."""
    require_extra("deep", "IDEC")
    from clustering.features.autoencoder import train_autoencoder

    rows = series.downsample(np.median(series.lengths) / POINT_COUNT).resample_to_length(
        POINT_COUNT
    )
    spread = rows.std(axis=(0, 1))
    rows = (rows - rows.mean(axis=(0, 1))) / np.where(spread > 0, spread, 1)
    return train_autoencoder(rows.reshape(len(series), -1), min(k, len(series)), seed, progress)


def compute_idec_features(channel_series: UnivariateSeries, seed: int) -> NamedFeatures:
    """Return one code for all channels together. A missing channel takes its mean."""
    is_present = channel_series.lengths > 0
    curves = np.full((len(channel_series), POINT_COUNT), np.nan)
    present = Series(channel_series.values[:, None], np.unique(channel_series.offsets))
    curves[is_present] = present.downsample(
        channel_series.median_length / POINT_COUNT
    ).resample_to_length(POINT_COUNT)[..., 0]
    curves = np.ma.masked_invalid(curves.reshape(-1, channel_series.item_count * POINT_COUNT).T)
    values = np.where(curves.mask, curves.mean(axis=0).filled(0), curves.data)
    codes = encode_series(
        Series.from_lengths(values, [POINT_COUNT] * channel_series.item_count), CLUSTER_COUNT, seed
    )[0]
    return [f"idec_{index + 1}" for index in range(codes.shape[1])], codes
