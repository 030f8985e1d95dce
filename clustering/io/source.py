"""One input file: plain, gzipped, or a member of a zip."""

import gzip
import io
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath
from typing import IO, Any

import psutil

from clustering.errors import InputError
from clustering.io.limits import UNPACKED

TEXT_SUFFIXES = (".csv", ".tsv", ".txt", ".dat")
# Reading a clean table peaks at about this many times its unpacked size.
MEMORY_PER_BYTE = 3


@dataclass(frozen=True)
class Source:
    """`name` is the file's path inside the input. `size` is what it takes before gunzipping."""

    name: str
    path: Path
    size: int = 0
    member: zipfile.ZipInfo | None = field(default=None, repr=False)
    archive: zipfile.ZipFile | None = field(default=None, repr=False)

    @property
    def suffix(self) -> str:
        return PurePosixPath(self.name.lower().removesuffix(".gz")).suffix

    @property
    def is_plain(self) -> bool:
        """Whether a library can read `path` itself."""
        return self.member is None and self.name.lower().endswith(self.suffix)

    @property
    def stem(self) -> str:
        name = self.name[:-3] if self.name.lower().endswith(".gz") else self.name
        return name[: len(name) - len(self.suffix)]

    def open_packed(self) -> IO[bytes]:
        """The file's own bytes, which may be gzipped."""
        return (
            self.archive.open(self.member) if self.archive and self.member else self.path.open("rb")
        )

    @contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        """The unpacked bytes. Damage, wherever a reader meets it, becomes an `InputError`."""
        try:
            with ExitStack() as stack:
                stream: Any = stack.enter_context(self.open_packed())
                if self.name.lower().endswith(".gz"):
                    stream = io.BufferedReader(
                        _Metered(stack.enter_context(gzip.open(stream)), self.name)
                    )
                yield stream
        except gzip.BadGzipFile, zipfile.BadZipFile, EOFError, zlib.error:
            kind = "gzip" if self.name.lower().endswith(".gz") else "zip"
            raise InputError(f"{self.name}: the {kind} file is damaged or cut short.") from None
        except NotImplementedError:
            raise InputError(f"{self.name}: it is packed in a way that cannot be read.") from None
        except OSError as error:
            raise InputError(
                f"{self.name}: it cannot be opened ({error.strerror or error})."
            ) from None

    def read(self) -> bytes:
        with self.open() as stream:
            raw = stream.read()
        if not raw or raw.isspace():
            raise InputError(f"{self.name}: the file is empty.")
        return raw


class _Metered(io.RawIOBase):
    """A gzip file does not reliably state its unpacked size, so that is checked on the way."""

    def __init__(self, stream: Any, name: str) -> None:
        self.stream, self.name, self.count = stream, name, 0

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        count = self.stream.readinto(buffer)
        self.count += count
        if self.count >> 24 != (self.count - count) >> 24 or count == 0:
            check_size(self.count, self.name)
        return count


def check_size(size: int, source: str) -> None:
    UNPACKED.check(size, source)
    if size > (most := psutil.virtual_memory().total / MEMORY_PER_BYTE):
        raise InputError(
            f"{source}: it holds more than {most / 1e9:.1f} GB, which is too much for this "
            "computer's memory. Split it by hour or by day."
        )
