"""A classifier of phases: an embedding, a bidirectional LSTM, attention, and a dense softmax.

Training needs JAX. A saved model is JSON, and runs on NumPy alone.
"""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from clustering.analyses.phases.settings import TREND_SETTINGS, PhaseSettings
from clustering.analyses.phases.shapes import resample_phases
from clustering.analyses.phases.signals import CHANNEL_NAMES
from clustering.core.series import Series
from clustering.core.tracks import Tracks
from clustering.errors import InputError

FORMAT, MAX_FILE_BYTES = 1, 5_000_000
EMBEDDING_SIZE, HIDDEN_SIZE, ATTENTION_SIZE = 16, 24, 16
MAX_STEP_COUNT = 10
PREDICTION_BATCH_SIZE = 8000


def get_weight_shapes(variable_count: int, pattern_count: int) -> dict[str, tuple[int, ...]]:
    """The LSTM's arrays have a first axis for its two directions."""
    return {
        "embedding": (variable_count, EMBEDDING_SIZE),
        "embedding_bias": (EMBEDDING_SIZE,),
        "gates": (2, EMBEDDING_SIZE + HIDDEN_SIZE, 4 * HIDDEN_SIZE),
        "gates_bias": (2, 1, 4 * HIDDEN_SIZE),
        "attention": (2 * HIDDEN_SIZE, ATTENTION_SIZE),
        "query": (ATTENTION_SIZE,),
        "dense": (2 * HIDDEN_SIZE, pattern_count),
        "dense_bias": (pattern_count,),
    }


def run_network(weights: Mapping[str, Any], phases: Any, xp: Any = np) -> tuple[Any, Any]:
    """Map (phases, steps, variables) to each pattern's logit, and each step's attention.

    `xp` is `numpy` or `jax.numpy`.
    """
    embedded = phases @ weights["embedding"] + weights["embedding_bias"]
    bidirectional = xp.stack([embedded, embedded[:, ::-1]])
    state = cell = xp.zeros((2, len(phases), HIDDEN_SIZE), phases.dtype)
    states = []
    for step in range(phases.shape[1]):
        gates = xp.concatenate([bidirectional[:, :, step], state], axis=2) @ weights["gates"]
        *gate_inputs, candidate = xp.split(gates + weights["gates_bias"], 4, axis=2)
        forget_gate, input_gate, output_gate = ((1 + xp.tanh(gate / 2)) / 2 for gate in gate_inputs)
        cell = forget_gate * cell + input_gate * xp.tanh(candidate)
        states.append(state := output_gate * xp.tanh(cell))
    forward_states, backward_states = xp.stack(states, axis=2)
    hidden_states = xp.concatenate([forward_states, backward_states[:, ::-1]], axis=2)
    attention_scores = xp.tanh(hidden_states @ weights["attention"]) @ weights["query"]
    attention = xp.exp(attention_scores - attention_scores.max(axis=1, keepdims=True))
    attention = attention / attention.sum(axis=1, keepdims=True)
    return (attention[..., None] * hidden_states).sum(axis=1) @ weights["dense"] + weights[
        "dense_bias"
    ], attention


@dataclass(frozen=True)
class PhaseModel:
    """`trend_limits` are the settings that cut its phases. `centres` and `spreads` scale them."""

    names: list[str]
    variables: list[str]
    centres: list[float]
    spreads: list[float]
    step_count: int
    trend_limits: dict[str, float]
    weights: dict[str, np.ndarray]

    def prepare_inputs(self, phases: Tracks, items: np.ndarray) -> np.ndarray:
        for name in set(self.variables) - set(phases.channels):
            raise InputError(f"{phases.sources[0]}: the model needs {name}, which it lacks.")
        selected = phases.series.take(items)
        values = selected.values[:, [phases.channels.index(name) for name in self.variables]]
        scaled = Series(np.nan_to_num((values - self.centres) / self.spreads), selected.offsets)
        return resample_phases(scaled, self.step_count).astype(np.float32)

    def predict(self, phases: Tracks, items: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return each item's pattern, as an index into `names`, and the attention along it."""
        parts = np.array_split(items, len(items) // PREDICTION_BATCH_SIZE + 1)
        logits, attention = zip(
            *(run_network(self.weights, self.prepare_inputs(phases, part)) for part in parts)
        )
        return np.concatenate(logits).argmax(axis=1), np.concatenate(attention)

    def to_json(self) -> str:
        weights = {name: values.tolist() for name, values in self.weights.items()}
        fields = {
            "tracklens_model": FORMAT,
            "names": self.names,
            "variables": self.variables,
            "centres": self.centres,
            "spreads": self.spreads,
            "steps": self.step_count,
            "cutting": self.trend_limits,
            "weights": weights,
        }
        return json.dumps(fields)

    @classmethod
    def load(cls, path: Path) -> PhaseModel:
        try:
            with path.open("rb") as file:
                fields = json.loads(file.read(MAX_FILE_BYTES))
            if fields["tracklens_model"] <= FORMAT:
                return cls._from_fields(fields)
        except OSError as error:
            raise InputError(f"{path}: it cannot be opened ({error.strerror}).") from None
        except ValueError, TypeError, KeyError, RecursionError, OverflowError:
            raise InputError(
                f"{path.name}: this is not a model.json that Tracklens saved."
            ) from None
        raise InputError(f"{path.name}: a newer Tracklens saved this model. Upgrade to open it.")

    @classmethod
    def _from_fields(cls, fields: dict[str, Any]) -> PhaseModel:
        names, variables = ([*map(str, fields[name])] for name in ("names", "variables"))
        scaling = np.array([fields["centres"], fields["spreads"]], float).reshape(2, len(variables))
        shapes = get_weight_shapes(len(variables), len(names))
        weights = {
            name: np.array(fields["weights"][name], np.float32).reshape(shape)
            for name, shape in shapes.items()
        }
        trend_limits = {name: float(fields["cutting"][name]) for name in TREND_SETTINGS}
        PhaseSettings(**trend_limits)  # type: ignore[arg-type]
        is_finite = all(np.isfinite(values).all() for values in (scaling, *weights.values()))
        has_known_variables = names and variables and set(variables) <= set(CHANNEL_NAMES.values())
        if not (
            is_finite
            and has_known_variables
            and (scaling[1] > 0).all()
            and 2 <= fields["steps"] <= MAX_STEP_COUNT
        ):
            raise ValueError
        return cls(
            names,
            variables,
            scaling[0].tolist(),
            scaling[1].tolist(),
            int(fields["steps"]),
            trend_limits,
            weights,
        )
