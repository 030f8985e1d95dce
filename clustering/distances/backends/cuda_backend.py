"""Computes tiles on a GPU, from any thread, in a bounded amount of its memory."""

from collections.abc import Iterator
from contextlib import contextmanager
from queue import LifoQueue
from typing import Any

import numpy as np
from numba_cuda_mlir import cuda

from clustering.core.series import Series
from clustering.distances.kernels import cuda_tile
from clustering.distances.registry import WARP_SIZE
from clustering.distances.tile_calculator import Tile, TileCalculator

# The tiles in flight. Each one's transfers and last warps overlap with the others' kernels.
STREAM_COUNT = 4
# Per stream. With longer series, fewer warps run at once.
MAX_SCRATCH_BYTES = 512 * 2**20
WARPS_PER_BLOCK = 4


class _Workspace:
    """A stream with its own buffers. They are reused, since freeing one stalls every stream."""

    def __init__(self) -> None:
        self.stream = cuda.stream()
        self._buffers: dict[str, Any] = {}

    def reserve_array(self, name: str, size: int, dtype: Any) -> Any:
        if name not in self._buffers or len(self._buffers[name]) < size:
            self._buffers[name] = cuda.device_array(size, dtype, stream=self.stream)
        return self._buffers[name][:size]

    def upload_array(self, name: str, values: np.ndarray) -> Any:
        array = self.reserve_array(name, len(values), values.dtype)
        array.copy_to_device(values, stream=self.stream)
        return array

    def upload_series(self, name: str, packed: cuda_tile.PackedSeries) -> list[Any]:
        arrays = {"values": packed.values, "starts": packed.starts, "lengths": packed.lengths}
        return [self.upload_array(f"{name} {part}", values) for part, values in arrays.items()]


# None stands for a workspace that no tile has needed yet.
_idle_workspaces: LifoQueue[_Workspace | None] = LifoQueue()
for _ in range(STREAM_COUNT):
    _idle_workspaces.put(None)


@contextmanager
def _borrow_workspace() -> Iterator[_Workspace]:
    workspace = _idle_workspaces.get()
    try:
        workspace = workspace or _Workspace()
        yield workspace
    finally:
        _idle_workspaces.put(workspace)


def compute_tile(calculator: TileCalculator, tile: Tile) -> np.ndarray:
    """Return the float32 distances that `calculator(tile)` does, up to rounding."""
    rows, columns = tile[0], tile[0] if tile[1] is None else tile[1]
    raw = np.zeros((len(rows), len(columns)), np.float32)
    if len(tasks := _list_tasks(len(rows), len(columns), is_triangular=tile[1] is None)):
        _run_kernel(calculator, rows, columns, tasks, raw.ravel())
    return calculator.convert_to_distances(raw, rows, columns)


def _list_tasks(row_count: int, column_count: int, is_triangular: bool) -> np.ndarray:
    """Return each warp's first index in the tile: the longest series first, and by column group,
    so that the warps of a block read the same columns.
    """
    first_columns, rows = np.mgrid[0:column_count:WARP_SIZE, 0:row_count]
    tasks = rows * column_count + first_columns
    return (tasks[first_columns < rows] if is_triangular else tasks.ravel())[::-1].copy()


def _run_kernel(
    calculator: TileCalculator,
    rows: np.ndarray,
    columns: np.ndarray,
    tasks: np.ndarray,
    raw: np.ndarray,
) -> None:
    series, metric = Series(calculator.values, calculator.offsets), calculator.metric
    channel_count = series.values.shape[1]
    kernel = cuda_tile.compile_cuda_kernel(
        metric.name,
        channel_count if channel_count <= cuda_tile.MAX_REGISTER_CHANNELS else 0,
        metric.band is not None,
    )
    queries, targets = cuda_tile.pack_queries(series, rows), cuda_tile.pack_columns(series, columns)
    scratch_points = int(targets.lengths.max()) + cuda_tile.STEP_COLUMNS
    block_values = scratch_points * WARP_SIZE * WARPS_PER_BLOCK
    block_count = min(
        -(-len(tasks) // WARPS_PER_BLOCK), max(1, MAX_SCRATCH_BYTES // raw.itemsize // block_values)
    )
    with _borrow_workspace() as workspace:
        out = workspace.upload_array("out", raw)
        kernel[block_count, WARP_SIZE * WARPS_PER_BLOCK, workspace.stream](
            *workspace.upload_series("query", queries),
            *workspace.upload_series("column", targets),
            workspace.upload_array("tasks", tasks),
            channel_count,
            calculator.band,
            workspace.reserve_array("scratch", block_count * block_values, np.float32),
            scratch_points,
            out,
        )
        # A copy that waited for the kernel would block the other streams' copies.
        workspace.stream.synchronize()
        out.copy_to_host(raw, stream=workspace.stream)
        workspace.stream.synchronize()
