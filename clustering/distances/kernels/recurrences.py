"""The cell updates of DTW and Frechet, for the CPU and the GPU alike."""

from collections.abc import Callable

type CellUpdate[Value] = Callable[[Value, Value, Value, Value], Value]


def create_cell_updates[Value](
    add: Callable[[Value, Value], Value],
    minimum: Callable[[Value, Value], Value],
    maximum: Callable[[Value, Value], Value],
) -> tuple[CellUpdate[Value], CellUpdate[Value]]:
    """Return the uncompiled DTW and Frechet updates, over a processor's own operations.

    Each takes a cell's squared distance, and the cells diagonally before, left of and above it.
    """

    def update_dtw_cell(cost: Value, diagonal: Value, left: Value, up: Value) -> Value:
        return add(cost, minimum(minimum(diagonal, up), left))

    def update_frechet_cell(cost: Value, diagonal: Value, left: Value, up: Value) -> Value:
        return maximum(cost, minimum(minimum(diagonal, up), left))

    return update_dtw_cell, update_frechet_cell
