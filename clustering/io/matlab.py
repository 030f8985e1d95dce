"""MATLAB files with a cell array of 2 x points matrices, and an optional `truth`."""

import io

import numpy as np
import pandas as pd

from clustering.errors import InputError
from clustering.io.source import Source
from clustering.io.table import NoTracks, Table
from clustering.settings.reading import ReadOptions


def read_matlab(source: Source, _: ReadOptions) -> list[Table]:
    from scipy.io import loadmat

    try:
        variables = loadmat(io.BytesIO(source.read()))
    except NotImplementedError:
        raise InputError(
            f"{source.name}: MATLAB 7.3 files cannot be read. Save it again with the -v7 flag."
        ) from None
    arrays = [name for name, value in variables.items() if _holds_tracks(value)]
    if "tracks" not in arrays and len(arrays) > 1:
        raise InputError(
            f"{source.name}: {' and '.join(arrays)} could each be the tracks. Name one 'tracks'."
        )
    if not arrays:
        raise NoTracks(source.name, "it has no cell array of matrices, one for each track")
    cells = variables["tracks" if "tracks" in arrays else arrays[0]]
    tracks = _as_points(source.name, list(cells.ravel(order="F")))
    lengths = [len(track) for track in tracks]
    points = np.concatenate(tracks)
    # With more than x and y, only the user knows which is which.
    names = "xy" if points.shape[1] == 2 else [f"row {at + 1}" for at in range(points.shape[1])]
    columns = {
        "id": np.repeat(np.arange(1, len(tracks) + 1), lengths),
        **dict(zip(names, points.T)),
    }
    if "truth" in variables:
        truth = [np.ravel(value) for value in variables["truth"].ravel(order="F")]
        if len(truth) != len(tracks):
            raise InputError(
                f"{source.name}: 'truth' has {len(truth)} values for {len(tracks)} tracks."
            )
        labels = [str(value[0]).removesuffix(".0") if value.size else "" for value in truth]
        columns["label"] = np.repeat(labels, lengths)
    return [Table(source.name, pd.DataFrame(columns, pd.RangeIndex(1, len(points) + 1)))]


def _holds_tracks(value: object) -> bool:
    if not isinstance(value, np.ndarray) or value.dtype != object:
        return False
    return any(_is_matrix(cell) and min(cell.shape) > 1 for cell in value.ravel())


def _is_matrix(cell: object) -> bool:
    return isinstance(cell, np.ndarray) and cell.dtype.kind in "fiu" and cell.ndim == 2


def _as_points(source: str, cells: list[np.ndarray]) -> list[np.ndarray]:
    """(points, channels) arrays. An empty cell becomes a blank row, so that it is listed."""
    for number, cell in enumerate(cells, 1):
        if not _is_matrix(cell):
            raise InputError(f"{source}: track {number} is not a matrix of numbers.")
    # The channels lie along the side that is the same in every cell; the shorter, if both are.
    sides = [{cell.shape[axis] for cell in cells if cell.size} for axis in (0, 1)]
    fixed = sorted((min(side), axis) for axis, side in enumerate(sides) if len(side) == 1)
    if not fixed:
        raise InputError(f"{source}: its tracks differ in both their rows and their columns.")
    channels, axis = fixed[0]
    return [
        np.moveaxis(cell, axis, 1).astype(np.float64)
        if cell.size
        else np.full((1, channels), np.nan)
        for cell in cells
    ]
