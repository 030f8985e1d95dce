"""IDEC (Guo, Gao, Liu and Yin), in JAX: an autoencoder whose code is drawn towards its clusters.

After pretraining on reconstruction alone, the loss adds the divergence between Student-t
assignments to the centres and a sharpened copy of them.
"""

from itertools import pairwise
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
import optax

from clustering.core.progress import Progress, ignore_progress
from clustering.methods import kmeans

HIDDEN_SIZES, CODE_SIZE = (128, 64), 10
CLUSTERING_WEIGHT = 0.1
BATCH_SIZE, LEARNING_RATE = 128, 1e-3
# Training goes in rounds of this many steps. The sharpened target is renewed after each.
STEPS_PER_ROUND, PRETRAINING_ROUNDS, MAX_CLUSTERING_ROUNDS = 100, 20, 20
CONVERGENCE_FRACTION = 0.001
_ADAM = optax.adam(LEARNING_RATE)


def train_autoencoder(
    rows: np.ndarray, k: int, seed: int, progress: Progress = ignore_progress
) -> tuple[np.ndarray, np.ndarray]:
    """Return the (rows, CODE_SIZE) codes and (rows, k) soft assignments of standardised `rows`."""
    rng, data = np.random.default_rng(seed), jnp.asarray(rows, jnp.float32)
    sizes = (rows.shape[1], *HIDDEN_SIZES, CODE_SIZE)
    weights: dict[str, Any] = {
        "encoder": _initialise_layers(sizes, rng),
        "decoder": _initialise_layers(sizes[::-1], rng),
        "centres": jnp.zeros((k, CODE_SIZE)),
    }
    state = _ADAM.init(weights)
    targets = jnp.ones((len(rows), k)) / k
    previous_labels = np.full(len(rows), -1)
    for round_index in range(round_count := PRETRAINING_ROUNDS + MAX_CLUSTERING_ROUNDS):
        progress("Training the autoencoder", round_index / round_count)
        if round_index == PRETRAINING_ROUNDS:
            codes = np.asarray(_apply_layers(weights["encoder"], data), float)
            weights["centres"] = jnp.asarray(
                kmeans.fit_kmeans(codes, np.ones(len(codes)), k, seed).cluster_centers_, jnp.float32
            )
        if is_clustering := round_index >= PRETRAINING_ROUNDS:
            memberships = compute_soft_assignments(
                _apply_layers(weights["encoder"], data), weights["centres"]
            )
            if (
                np.asarray(memberships.argmax(axis=1)) != previous_labels
            ).mean() < CONVERGENCE_FRACTION and round_index > PRETRAINING_ROUNDS + 2:
                break
            previous_labels, targets = (
                np.asarray(memberships.argmax(axis=1)),
                sharpen_assignments(memberships),
            )
        batches = rng.integers(len(rows), size=(STEPS_PER_ROUND, BATCH_SIZE))
        weights, state = _train_round(
            weights, state, data, targets, batches, CLUSTERING_WEIGHT * is_clustering
        )
    final_codes = _apply_layers(weights["encoder"], data)
    return np.asarray(final_codes, float), np.asarray(
        compute_soft_assignments(final_codes, weights["centres"]), float
    )


def compute_soft_assignments(codes: Any, centres: Any) -> Any:
    similarities = 1 / (1 + ((codes[:, None] - centres) ** 2).sum(axis=2))
    return similarities / similarities.sum(axis=1, keepdims=True)


def sharpen_assignments(memberships: Any) -> Any:
    squared = memberships**2 / memberships.sum(axis=0)
    return squared / squared.sum(axis=1, keepdims=True)


def compute_loss(weights: Any, rows: Any, targets: Any, clustering_weight: Any) -> Any:
    codes = _apply_layers(weights["encoder"], rows)
    reconstruction = ((_apply_layers(weights["decoder"], codes) - rows) ** 2).mean()
    divergence = optax.losses.kl_divergence(
        jnp.log(compute_soft_assignments(codes, weights["centres"])), targets
    )
    return reconstruction + clustering_weight * divergence.mean()


def _initialise_layers(sizes: tuple[int, ...], rng: np.random.Generator) -> list[tuple[Any, Any]]:
    return [
        (
            jnp.asarray(
                rng.normal(0, (1 / input_size) ** 0.5, (input_size, output_size)), jnp.float32
            ),
            jnp.zeros(output_size),
        )
        for input_size, output_size in pairwise(sizes)
    ]


def _apply_layers(layers: list[tuple[Any, Any]], values: Any) -> Any:
    for index, (weights, bias) in enumerate(layers):
        values = (jax.nn.relu(values) if index else values) @ weights + bias
    return values


@jax.jit
def _train_round(
    weights: Any, state: Any, data: Any, targets: Any, batches: Any, clustering_weight: Any
) -> Any:
    def train_step(carry: Any, batch: Any) -> Any:
        gradients = jax.grad(compute_loss)(carry[0], data[batch], targets[batch], clustering_weight)
        updates, state = _ADAM.update(gradients, carry[1])
        return (optax.apply_updates(carry[0], updates), state), None

    return jax.lax.scan(train_step, (weights, state), batches)[0]
