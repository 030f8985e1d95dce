"""How much is accepted, and kept. Each limit can be set by an environment variable."""

import os
from dataclasses import dataclass

from clustering.errors import InputError


@dataclass(frozen=True)
class Limit:
    variable: str
    default: float
    unit: str
    what: str

    @property
    def value(self) -> int:
        """In bytes, or in files."""
        try:
            given = float(os.environ.get(self.variable, self.default))
            return int(given * (1e9 if self.unit == "GB" else 1))
        except ValueError, OverflowError:
            raise InputError(f"{self.variable} must be a number.") from None

    def check(self, amount: int, source: str) -> None:
        if amount > self.value:
            most = f"{self.value / 1e9:g}" if self.unit == "GB" else f"{self.value:,}"
            raise InputError(
                f"{source}: the limit is {most} {self.unit} {self.what}. {self.variable} raises it."
            )


UPLOAD = Limit("TRACKLENS_MAX_UPLOAD_GB", 2, "GB", "an upload")
UNPACKED = Limit("TRACKLENS_MAX_UNPACKED_GB", 20, "GB", "once unpacked")
FILES = Limit("TRACKLENS_MAX_FILES", 50_000, "files", "at a time")
CACHE = Limit("TRACKLENS_MAX_CACHE_GB", 10, "GB", "in the cache")
