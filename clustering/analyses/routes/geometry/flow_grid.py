"""The traffic flow by position and direction, on a grid."""

from typing import Any

import numpy as np
from numba import njit
from scipy.ndimage import gaussian_filter

from clustering.analyses.routes.geometry.polylines import normalise_vectors

DIRECTION_COUNT = 12
MAX_CELLS_PER_SIDE = 600


class FlowGrid:
    """Sums over paths, blurred by `width`. A lone path counts as 1 on its own line."""

    def __init__(self, paths: np.ndarray, headings: np.ndarray, steps: np.ndarray, width: float):
        # The grid turns with the data, so that turning the data changes nothing.
        centre = paths.mean()
        axis = np.sqrt(normalise_vectors(((paths - centre) ** 2).mean())) or 1
        local = (paths - centre) / axis
        half = np.quantile(np.abs(np.stack([local.real, local.imag])), 0.998, axis=(1, 2))
        cell = max(width, 2 * half.max() / MAX_CELLS_PER_SIDE)
        cells = np.ceil(half / cell).astype(int) + 8
        self._shape = (DIRECTION_COUNT, *(2 * cells + 1))
        self._coordinates = np.stack(
            [
                np.angle(headings / axis) / (2 * np.pi) * DIRECTION_COUNT % DIRECTION_COUNT,
                local.real / cell + cells[0],
                local.imag / cell + cells[1],
            ]
        )
        self._steps = np.broadcast_to(steps / cell, paths.shape)

    def accumulate(self, weights: np.ndarray | float = 1.0) -> np.ndarray:
        """The grid of `weights`, given for each point of each path."""
        grid = np.zeros(self._shape)
        _transfer_trilinear(grid, self._coordinates, 0, self._steps * weights, True)
        blurred = gaussian_filter(grid, (0.8, 0.8, 0.8), mode=["wrap", "constant", "constant"])
        # Spreading onto the grid, blurring and reading back make one Gaussian a cell wide.
        return blurred * 2 * np.pi

    def sample_along(self, grid: np.ndarray, reverse: bool = False) -> np.ndarray:
        """At each point of each path, the traffic that heads the same way, or the opposite."""
        values = np.zeros(self._steps.shape)
        _transfer_trilinear(grid, self._coordinates, reverse * DIRECTION_COUNT // 2, values, False)
        return values

    def sample_any_direction(self, grid: np.ndarray) -> np.ndarray:
        """At each point of each path, the traffic in any direction."""
        total = np.repeat(grid.sum(axis=0, keepdims=True), DIRECTION_COUNT, axis=0)
        return self.sample_along(total) / np.sqrt(2 * np.pi)


@njit(nogil=True, cache=True)
def _transfer_trilinear(
    grid: Any, coordinates: Any, direction_shift: int, values: Any, onto_grid: bool
) -> None:
    """Add each value to the eight cells around its coordinates, or those cells to the value."""
    for path, point in np.ndindex(values.shape):
        direction, x, y = (
            coordinates[0, path, point],
            coordinates[1, path, point],
            coordinates[2, path, point],
        )
        if not (0 <= x < grid.shape[1] - 1 and 0 <= y < grid.shape[2] - 1):
            continue
        a, b, c = int(direction), int(x), int(y)
        for i, j, k in np.ndindex(2, 2, 2):
            weight = (1 - abs(direction - a - i)) * (1 - abs(x - b - j)) * (1 - abs(y - c - k))
            cell = ((a + i + direction_shift) % DIRECTION_COUNT, b + j, c + k)
            if onto_grid:
                grid[cell] += weight * values[path, point]
            else:
                values[path, point] += weight * grid[cell]
