"""Runs tiles in batches, on threads, a GPU or Dask, and resumes a job that was interrupted."""

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from clustering.core.parallel import map_in_threads
from clustering.distances.backends.devices import compute_tiles, require_gpu
from clustering.distances.backends.journal import Journal
from clustering.distances.registry import DEVICES, GPU_DISTANCES, Device
from clustering.distances.tile_calculator import Tile, TileCalculator
from clustering.settings.schema import check_choices

if TYPE_CHECKING:
    from clustering.distances.backends.dask_backend import DaskBackend

# A batch takes about a second of one core, so that a remote call is worth its cost; less in a
# small job, which is cut into at least this many.
BATCH_COST, MIN_BATCH_COUNT = 1.5e10, 120
# What a job does in its first seconds is quicker done again than saved.
SAVE_AFTER_S = 3.0


class Runner:
    """Executes tiles. As a context manager, it owns the Dask connection and the journals.

    Args:
        scheduler: A Dask address. The connection opens at the first tile.
        journal_directory: Keeps finished tiles until the context exits without an error.
        device: Where the distances in `GPU_DISTANCES` run, here or on the Dask workers.
    """

    def __init__(
        self,
        scheduler: str | None = None,
        journal_directory: Path | None = None,
        device: Device = "cpu",
    ) -> None:
        check_choices("device", device, DEVICES)
        self.scheduler, self.journal_directory, self.device = scheduler, journal_directory, device
        self._cluster: DaskBackend | None = None
        self._journals: list[Journal] = []

    def __enter__(self) -> Runner:
        return self

    def __exit__(self, error: type[BaseException] | None, *_: Any) -> None:
        if self._cluster:
            self._cluster.close()
        for journal in self._journals if error is None else ():
            journal.discard()
        self._cluster, self._journals, self.scheduler, self.journal_directory = None, [], None, None
        self.device = "cpu"

    def connect(self) -> DaskBackend | None:
        """Raise `InputError` if the scheduler, its workers or a required GPU are not there."""
        if self.device == "cuda" and not self.scheduler:
            require_gpu()
        if self.scheduler and not self._cluster:
            from clustering.distances.backends.dask_backend import DaskBackend

            self._cluster = DaskBackend(self.scheduler, requires_gpu=self.device == "cuda")
        return self._cluster

    def should_use_gpu(self, calculator: TileCalculator) -> bool:
        """A GPU needs larger tiles. "auto" means the CPU, since no GPU's speed is measured."""
        return self.device == "cuda" and calculator.metric.name in GPU_DISTANCES

    def run(
        self,
        calculator: TileCalculator,
        tiles: Sequence[Tile],
        store_tile: Callable[[int, np.ndarray], None],
        report_progress: Callable[[float], None],
    ) -> None:
        """Call `store_tile`, from any thread, with each tile's index in `tiles` and its values."""
        uses_gpu = self.should_use_gpu(calculator)
        costs = np.array([calculator.estimate_cost(tile) for tile in tiles])
        batches = _split_into_batches(costs)
        journal = self.journal_directory and Journal(self.journal_directory, calculator, tiles)
        start_time, done_fraction, pending_batches = time.monotonic(), 0.0, []

        def store_batch(batch: range, values: list[np.ndarray], is_new: bool = True) -> float:
            for index, tile in zip(batch, values, strict=True):
                store_tile(index, tile)
            if journal and is_new and time.monotonic() - start_time >= SAVE_AFTER_S:
                journal.save(batch, values)
            return costs[batch].sum() / costs.sum()

        for batch in batches:
            if journal and (saved := journal.load(batch)):
                done_fraction += store_batch(batch, saved, is_new=False)
            else:
                pending_batches.append(batch)
        self._journals += [journal] if journal else []
        report_progress(done_fraction)
        pending_tiles = [[tiles[index] for index in batch] for batch in pending_batches]

        def run_on_thread(index: int) -> float:
            return store_batch(
                pending_batches[index], compute_tiles(calculator, pending_tiles[index], uses_gpu)
            )

        def run_on_dask(cluster: DaskBackend) -> Iterator[float]:
            return (
                store_batch(pending_batches[index], values)
                for index, values in cluster.run(calculator, pending_tiles, uses_gpu)
            )

        cluster = self.connect() if pending_batches else None
        fractions: Any = (
            run_on_dask(cluster)
            if cluster
            else map_in_threads(run_on_thread, range(len(pending_batches)))
        )
        with closing(fractions):
            for fraction in fractions:
                done_fraction += fraction
                report_progress(min(done_fraction, 1.0))


def _split_into_batches(costs: np.ndarray) -> list[range]:
    budget = min(BATCH_COST, costs.sum() / MIN_BATCH_COUNT)
    batches, start, batch_cost = [], 0, 0.0
    for stop, cost in enumerate(costs, 1):
        batch_cost += cost
        if batch_cost >= budget or stop == len(costs):
            batches.append(range(start, stop))
            start, batch_cost = stop, 0.0
    return batches
