"""Trains the classifier on the patterns, and tests it on drivers that it never saw."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from clustering.analyses.phases.model import PhaseModel, get_weight_shapes, run_network
from clustering.core.extras import require_extra
from clustering.core.progress import Progress
from clustering.core.tracks import Tracks
from clustering.errors import InputError
from clustering.pipeline.classifiers import TrainedClassifier

TEST_FRACTION = 0.2
ROUND_COUNT, STEPS_PER_ROUND, BATCH_SIZE, LEARNING_RATE = 25, 100, 128, 1e-2
# Without it, the network overfits to the training drivers.
WEIGHT_DECAY = 0.2
MAX_TEST_COUNT, MAX_BASELINE_COUNT = 10_000, 20_000


def train_classifier(
    model: PhaseModel,
    phases: Tracks,
    labels: np.ndarray,
    drivers: np.ndarray,
    seed: int,
    progress: Progress,
) -> TrainedClassifier:
    """`model` says how phases are read; its weights are ignored. `drivers` is per phase."""
    require_extra("deep", "The classifier")
    rng = np.random.default_rng(seed)
    originals = _deduplicate_drivers(phases, drivers)
    names = rng.permutation(np.unique(originals[labels >= 0]))
    if len(names) < 2 or labels.max() < 1:
        raise InputError(
            "The classifier needs two patterns, and two drivers: one to learn from, and "
            "one to be tested on."
        )
    test_drivers = names[: max(1, round(TEST_FRACTION * len(names)))]
    train_items, test_items = (
        rng.permutation(
            np.flatnonzero((np.isin(originals, test_drivers) == is_test) & (labels >= 0))
        )
        for is_test in (False, True)
    )
    train_inputs, test_inputs = (
        model.prepare_inputs(phases, items)
        for items in (
            train_items[: ROUND_COUNT * STEPS_PER_ROUND * BATCH_SIZE],
            test_items[:MAX_TEST_COUNT],
        )
    )
    weights, losses = _fit_weights(
        train_inputs,
        labels[train_items[: len(train_inputs)]],
        test_inputs,
        labels[test_items[:MAX_TEST_COUNT]],
        len(model.names),
        rng,
        progress,
    )
    predictions = replace(model, weights=weights).predict(phases, test_items)[0]
    return TrainedClassifier(
        {name: values.tolist() for name, values in weights.items()},
        losses,
        float((predictions == labels[test_items]).mean()),
        _score_logistic_regression(
            train_inputs[:MAX_BASELINE_COUNT],
            labels[train_items[:MAX_BASELINE_COUNT]],
            model.prepare_inputs(phases, test_items),
            labels[test_items],
        ),
        np.unique(drivers[test_items]).tolist(),
    )


def _deduplicate_drivers(phases: Tracks, drivers: np.ndarray) -> np.ndarray:
    """Per phase: its driver or, where a file repeats a drive under other names, the first of them.
    A copy of a driver that was trained on is not unseen.
    """
    originals, name_by_digest = drivers.copy(), dict[str, str]()
    for name, items in pd.Series(drivers).groupby(drivers).indices.items():
        originals[items] = name_by_digest.setdefault(phases.series.take(items).digest, name)
    return originals


def _score_logistic_regression(
    train_inputs: np.ndarray,
    train_labels: np.ndarray,
    test_inputs: np.ndarray,
    test_labels: np.ndarray,
) -> float:
    from sklearn.linear_model import LogisticRegression

    if np.ptp(train_labels) == 0:
        return float((test_labels == train_labels[0]).mean())
    model = LogisticRegression(max_iter=1000).fit(
        train_inputs.reshape(len(train_inputs), -1), train_labels
    )
    return float(model.score(test_inputs.reshape(len(test_inputs), -1), test_labels))


def _fit_weights(
    train_inputs: np.ndarray,
    train_labels: np.ndarray,
    test_inputs: np.ndarray,
    test_labels: np.ndarray,
    pattern_count: int,
    rng: np.random.Generator,
    progress: Progress,
) -> tuple[dict[str, np.ndarray], np.ndarray]:
    """For a fixed count of steps: the tested drivers decide nothing, not even when to stop."""
    import jax
    import jax.numpy as jnp
    import optax

    def compute_loss(weights: Any, phases: Any, labels: Any) -> Any:
        return optax.softmax_cross_entropy_with_integer_labels(
            run_network(weights, phases, jnp)[0], labels
        ).mean()

    weights = {
        name: jnp.asarray(
            rng.normal(0, 0 if "bias" in name else shape[-2 % len(shape)] ** -0.5, shape),
            jnp.float32,
        )
        for name, shape in get_weight_shapes(train_inputs.shape[2], pattern_count).items()
    }
    adam = optax.chain(
        optax.clip_by_global_norm(1),
        optax.adamw(
            optax.cosine_decay_schedule(LEARNING_RATE, ROUND_COUNT * STEPS_PER_ROUND),
            weight_decay=WEIGHT_DECAY,
        ),
    )

    @jax.jit
    def train_step(weights: Any, state: Any, phases: Any, labels: Any) -> Any:
        value, gradients = jax.value_and_grad(compute_loss)(weights, phases, labels)
        updates, state = adam.update(gradients, state, weights)
        return optax.apply_updates(weights, updates), state, value

    state, compute_test_loss, losses = (
        adam.init(weights),
        jax.jit(compute_loss),
        np.zeros((ROUND_COUNT, 2)),
    )
    for round_index in range(ROUND_COUNT):
        progress("Training the classifier", round_index / ROUND_COUNT)
        for batch in rng.integers(len(train_inputs), size=(STEPS_PER_ROUND, BATCH_SIZE)):
            weights, state, value = train_step(
                weights, state, train_inputs[batch], train_labels[batch]
            )
            losses[round_index, 0] += float(value) / STEPS_PER_ROUND
        losses[round_index, 1] = compute_test_loss(weights, test_inputs, test_labels)
    return {name: np.asarray(values) for name, values in weights.items()}, losses
