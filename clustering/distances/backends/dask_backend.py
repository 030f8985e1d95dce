"""Batches of tiles on Dask distributed."""

import logging
import time
import warnings
from collections.abc import Iterator, Sequence
from concurrent.futures import CancelledError
from functools import cached_property
from itertools import islice
from queue import Empty, SimpleQueue
from typing import Any

import numpy as np

from clustering.core.extras import require_extra
from clustering.distances.backends.devices import compute_tiles, has_gpu
from clustering.distances.tile_calculator import Tile, TileCalculator
from clustering.errors import InputError
from clustering.version import __version__

CONNECT_TIMEOUT_S = 4
FIRST_WORKER_TIMEOUT_S = 8
WORKER_RESTART_TIMEOUT_S = 60
# Batches in flight per worker thread. More would accumulate results in the workers' memory.
BATCHES_PER_THREAD = 3


class DaskBackend:
    """The scheduler drops a client's tasks and data when it closes, or is killed."""

    def __init__(self, address: str, requires_gpu: bool = False) -> None:
        require_extra("dask", "A scheduler")
        from distributed import Client

        self.address = address
        self._shared_futures: dict[TileCalculator, Any] = {}
        logging.getLogger("distributed").setLevel(logging.CRITICAL)
        try:
            self.client = Client(address, timeout=CONNECT_TIMEOUT_S, set_as_default=False)
        except OSError, ValueError, TypeError, RuntimeError:
            raise self._create_error(
                "does not answer. Check its address, and that it runs"
            ) from None
        try:
            self.client.wait_for_workers(1, timeout=FIRST_WORKER_TIMEOUT_S)
            versions = self.client.run(lambda: __import__("clustering").__version__)
        except TimeoutError:
            self.close()
            raise self._create_error(f"has no workers. Start some: dask worker {address}") from None
        except ImportError, AttributeError:
            versions = {}
        if set(versions.values()) != {__version__}:
            self.close()
            raise self._create_error(
                f"has workers without Tracklens {__version__}. Install it on each"
            )
        if requires_gpu and not self._gpu_workers:
            self.close()
            raise self._create_error("has no worker with a GPU and the cuda extra")

    @cached_property
    def _gpu_workers(self) -> list[str]:
        return [address for address, is_found in self.client.run(has_gpu).items() if is_found]

    def run(
        self, calculator: TileCalculator, batches: Sequence[Sequence[Tile]], uses_gpu: bool
    ) -> Iterator[tuple[int, list[np.ndarray]]]:
        """Yield each batch's index and values, in the order in which they finish."""
        from distributed import KilledWorker

        try:
            yield from self._iter_results(calculator, batches, uses_gpu)
        except KilledWorker:
            raise self._create_error("keeps losing workers, perhaps for lack of memory") from None
        except CancelledError, OSError:
            raise self._create_error("has stopped answering. Finished tiles are kept") from None

    def _iter_results(
        self, calculator: TileCalculator, batches: Sequence[Sequence[Tile]], uses_gpu: bool
    ) -> Iterator[tuple[int, list[np.ndarray]]]:
        finished: SimpleQueue[Any] = SimpleQueue()
        running: dict[Any, int] = {}
        pending = iter(enumerate(batches))
        workers_seen_at = time.monotonic()
        # One tile of a GPU's size would take a thread minutes, so other workers are a last resort.
        placement = {"workers": self._gpu_workers, "allow_other_workers": True} if uses_gpu else {}
        shared_future, thread_count = self._share_calculator(calculator), self._count_threads()
        while True:
            for index, tiles in islice(
                pending, max(0, BATCHES_PER_THREAD * thread_count + 1 - len(running))
            ):
                future = self.client.submit(
                    _compute_batch,
                    shared_future,
                    _OpaqueArgument(tiles),
                    uses_gpu,
                    pure=False,
                    **placement,
                )
                future.add_done_callback(finished.put)
                running[future] = index
            if not running:
                return
            try:
                future = finished.get(timeout=1)
                # A worker may die between finishing a batch and handing it over.
                values = future.result(timeout=CONNECT_TIMEOUT_S)
            except Empty:
                pass
            except TimeoutError:
                finished.put(future)
            else:
                yield running.pop(future), values
            if time.monotonic() - workers_seen_at > 1 and (thread_count := self._count_threads()):
                workers_seen_at = time.monotonic()
            if time.monotonic() - workers_seen_at > WORKER_RESTART_TIMEOUT_S:
                raise self._create_error("has lost all its workers. Finished tiles are kept")

    def close(self) -> None:
        self._shared_futures.clear()
        self.client.close(timeout=CONNECT_TIMEOUT_S)

    def _share_calculator(self, calculator: TileCalculator) -> Any:
        """As a task's result, which each worker fetches once. Scattered data could not be
        recovered after the loss of the workers that hold it.
        """
        if calculator not in self._shared_futures:
            with warnings.catch_warnings():
                warnings.filterwarnings("ignore", "Sending large graph")
                self._shared_futures[calculator] = self.client.submit(
                    _unwrap_argument, _OpaqueArgument(calculator), pure=False
                )
        return self._shared_futures[calculator]

    def _count_threads(self) -> int:
        if self.client.status != "running":
            raise OSError
        return sum(self.client.nthreads().values())

    def _create_error(self, problem: str) -> InputError:
        return InputError(f"The Dask scheduler at {self.address} {problem}.")


class _OpaqueArgument:
    """Dask would otherwise search an argument's every tuple for tasks."""

    def __init__(self, content: Any) -> None:
        self.content = content


def _unwrap_argument(argument: _OpaqueArgument) -> Any:
    return argument.content


def _compute_batch(
    calculator: TileCalculator, tiles: _OpaqueArgument, uses_gpu: bool
) -> list[np.ndarray]:
    return compute_tiles(calculator, tiles.content, uses_gpu and has_gpu())
