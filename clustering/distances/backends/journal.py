"""The finished tiles of an unfinished job, on disk."""

import hashlib
import shutil
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from zipfile import BadZipFile

import numpy as np

from clustering.distances.tile_calculator import Tile, TileCalculator
from clustering.version import __version__

RETENTION_S = 7 * 24 * 3600


class Journal:
    """A file for each batch. One that was cut short fails its checksum, and is computed again."""

    def __init__(self, parent: Path, calculator: TileCalculator, tiles: Sequence[Tile]) -> None:
        digest = hashlib.sha256(f"{__version__} {calculator.digest}".encode())
        for rows, columns in tiles:
            digest.update(rows.tobytes() + b"|" + (b"" if columns is None else columns.tobytes()))
        self.directory = parent / f"tiles-{digest.hexdigest()[:32]}"
        for other in parent.glob("tiles-" + "[0-9a-f]" * 32):
            with suppress(FileNotFoundError):
                if other != self.directory and time.time() - other.stat().st_mtime > RETENTION_S:
                    shutil.rmtree(other, ignore_errors=True)

    def load(self, batch: range) -> list[np.ndarray] | None:
        try:
            with self._get_batch_path(batch).open("rb") as file, np.load(file) as saved:
                return [saved[f"arr_{index}"] for index in range(len(batch))]
        except OSError, BadZipFile, EOFError, KeyError, ValueError:
            return None

    def save(self, batch: range, values: list[np.ndarray]) -> None:
        # On a full disk the job continues, but cannot be resumed.
        with suppress(OSError):
            self.directory.mkdir(mode=0o700, parents=True, exist_ok=True)
            np.savez(self._get_batch_path(batch), *values)

    def discard(self) -> None:
        shutil.rmtree(self.directory, ignore_errors=True)

    def _get_batch_path(self, batch: range) -> Path:
        return self.directory / f"{batch.start}-{batch.stop}.npz"
