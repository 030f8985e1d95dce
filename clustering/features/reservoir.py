"""The reservoir model space of Bianchi, Scardapane, Løkse and Jenssen.

A fixed random recurrent network reads each series in both directions. Its states are reduced by
PCA, and a series' vector is the weights of a ridge model that predicts its next reduced state.
"""

import numpy as np

from clustering.core.progress import Progress, ignore_progress
from clustering.core.series import Series

UNIT_COUNT, CONNECTIVITY = 200, 0.25
# A short memory and a gentle input did best on average over seven data sets.
SPECTRAL_RADIUS, INPUT_SCALE = 0.3, 0.1
COMPONENT_COUNT, RIDGE_PENALTY = 40, 1.0
# The PCA is fitted on about this many states, and this many are held at once.
PCA_STATE_COUNT, BATCH_POINT_COUNT = 20_000, 60_000
# Every series counts as if it were this long, so that its length does not shape its model.
NOMINAL_POINTS = 16


def compute_reservoir_models(
    series: Series, seed: int, progress: Progress = ignore_progress
) -> np.ndarray:
    """Return a float32 row of model weights for each series, whose channels must be
    standardised.
    """
    rng, channels = np.random.default_rng(seed), series.values.shape[1]
    recurrent_weights = rng.uniform(-1, 1, (UNIT_COUNT, UNIT_COUNT)) * (
        rng.random((UNIT_COUNT, UNIT_COUNT)) < CONNECTIVITY
    )
    recurrent_weights = (
        recurrent_weights * SPECTRAL_RADIUS / np.abs(np.linalg.eigvals(recurrent_weights)).max()
    ).astype(np.float32)
    input_weights = rng.choice([-1, 1], (channels, UNIT_COUNT)) * INPUT_SCALE / channels**0.5
    input_weights = input_weights.astype(np.float32)

    def compute_states(items: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return the (points, series, units) states, and the mask of the points that exist."""
        lengths, point_indices = (
            series.lengths[items],
            np.arange(series.lengths[items].max())[:, None],
        )
        forward, backward = (
            np.minimum(point_indices, lengths - 1),
            np.maximum(lengths - 1 - point_indices, 0),
        )
        rows = np.tile(series.offsets[items], 2) + np.c_[forward, backward]
        activations = series.values[rows].astype(np.float32) @ input_weights
        state = np.zeros(activations.shape[1:], np.float32)
        for activation in activations:
            activation[:] = state = np.tanh(state @ recurrent_weights + activation)
        forward_states, backward_states = np.split(activations, 2, axis=1)
        return np.concatenate(
            [forward_states, backward_states[backward, np.arange(len(items))]], axis=2
        ), point_indices < lengths

    shuffled = rng.permutation(len(series))
    pca_item_count = max(8, np.searchsorted(series.lengths[shuffled].cumsum(), PCA_STATE_COUNT))
    pca_states = np.concatenate(
        [
            batch_states[exists]
            for batch_states, exists in map(
                compute_states, _split_into_batches(series, shuffled[:pca_item_count])
            )
        ]
    )
    axes = np.linalg.eigh(np.atleast_2d(np.cov(np.r_[pca_states, pca_states].T)))[1][:, ::-1][
        :, :COMPONENT_COUNT
    ].astype(np.float32)

    vectors = np.empty((len(series), (COMPONENT_COUNT + 1) * COMPONENT_COUNT), np.float32)
    batches = _split_into_batches(series, np.arange(len(series)))
    for index, items in enumerate(batches):
        progress("Running the reservoir", index / len(batches))
        batch_states, exists = compute_states(items)
        reduced, step_mask = (
            (batch_states @ axes).transpose(1, 0, 2).astype(float),
            exists[1:].T[..., None],
        )
        counts = np.maximum(step_mask.sum(axis=1, keepdims=True), 1)
        current, following = reduced[:, :-1] * step_mask, reduced[:, 1:] * step_mask
        means = [part.sum(axis=1, keepdims=True) / counts for part in (current, following)]
        current = (current - means[0]) * step_mask
        transposed = current.transpose(0, 2, 1) * (NOMINAL_POINTS / counts)
        weights = np.linalg.solve(
            transposed @ current + RIDGE_PENALTY * np.eye(COMPONENT_COUNT), transposed @ following
        )
        model = np.concatenate([weights, means[1] - means[0] @ weights], axis=1)
        vectors[items] = model.reshape(len(items), -1)
    return vectors


def _split_into_batches(series: Series, items: np.ndarray) -> list[np.ndarray]:
    """Group `items` by length, since each batch is padded to its longest series."""
    items, batches = items[np.argsort(-series.lengths[items], kind="stable")], []
    while len(items):
        count = int(np.clip(BATCH_POINT_COUNT // series.lengths[items[0]], 1, 2000))
        batches.append(items[:count])
        items = items[count:]
    return batches
