"""Finds this process's GPU, and sends tiles to it. CUDA is imported only when it is asked for."""

from collections.abc import Sequence
from functools import cache

import numpy as np

from clustering.core.extras import has_extra, require_extra
from clustering.distances.tile_calculator import Tile, TileCalculator
from clustering.errors import InputError


@cache
def has_gpu() -> bool:
    if not has_extra("cuda"):
        return False
    from numba_cuda_mlir import cuda

    return bool(cuda.is_available())


def require_gpu() -> None:
    require_extra("cuda", "The device cuda")
    if not has_gpu():
        raise InputError(
            "The device cuda needs an NVIDIA GPU with a driver of version 580 or newer, and none "
            "was found. Check it with nvidia-smi, or use the device cpu."
        )


def compute_tiles(
    calculator: TileCalculator, tiles: Sequence[Tile], uses_gpu: bool
) -> list[np.ndarray]:
    """Return the distances of each tile, computed in this thread or on this process's GPU."""
    if not uses_gpu:
        return [*map(calculator, tiles)]
    from clustering.distances.backends.cuda_backend import compute_tile

    return [compute_tile(calculator, tile) for tile in tiles]
