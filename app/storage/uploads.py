"""Uploads in progress. Each file arrives in chunks, and is written once, where it will stay."""

import hashlib
import secrets
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO, Any

from werkzeug.security import safe_join

from app.storage.record import Analysis
from app.storage.store import AnalysisNotFoundError, Store
from clustering.errors import InputError
from clustering.io.limits import FILES, UPLOAD

COPY_BLOCK_BYTES = 1 << 20
MAX_NAME_LENGTH = 200


@dataclass
class _File:
    received_bytes: int = 0
    digest: Any = field(default_factory=hashlib.sha256)


@dataclass
class _Upload:
    """The expected totals are those that the sender declared. `refusal` is final once set."""

    expected_file_count: int | None
    expected_bytes: int | None
    files: dict[str, _File] = field(default_factory=dict)
    received_bytes: int = 0
    refusal: str = ""
    lock: threading.Lock = field(default_factory=threading.Lock)


class Uploads:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._uploads: dict[str, _Upload] = {}

    def begin(
        self, analysis_id: str = "", file_count: int | None = None, total_bytes: int | None = None
    ) -> str:
        """Return the id of a new upload. It can be finished only at the declared totals."""
        self._store.delete_abandoned_uploads()
        analysis_id = analysis_id or secrets.token_hex(8)
        self._store.create_upload_directory(analysis_id)
        self._uploads[analysis_id] = _Upload(file_count, total_bytes)
        return analysis_id

    def add_chunk(self, analysis_id: str, name: str, content: IO[bytes], offset: int = 0) -> None:
        """Write `content` at byte `offset` of the file `name`. A refusal discards the upload."""
        with self._open_upload(analysis_id) as upload:
            path = self._resolve_path(analysis_id, name)
            file = upload.files.setdefault(name, _File())
            FILES.check(len(upload.files), name)
            if offset not in (0, file.received_bytes):
                raise InputError(f"{name}: the upload was cut off. Try again.")
            try:
                path.parent.mkdir(parents=True, exist_ok=True)
                with path.open("ab" if offset else "xb") as output:
                    while block := content.read(COPY_BLOCK_BYTES):
                        upload.received_bytes += len(block)
                        UPLOAD.check(upload.received_bytes, name)
                        file.received_bytes += output.write(block)
                        file.digest.update(block)
            except FileExistsError:
                raise InputError(f"{name}: two files have this name.") from None
            except OSError as error:
                raise InputError(f"{name}: it could not be saved ({error.strerror}).") from None

    def finish(self, analysis_id: str, name: str) -> Analysis:
        """Turn a complete upload into an analysis called `name`."""
        with self._open_upload(analysis_id) as upload:
            if (
                not upload.files
                or upload.expected_file_count not in (None, len(upload.files))
                or upload.expected_bytes not in (None, upload.received_bytes)
            ):
                raise InputError(f"{name}: the upload was cut off. Try again.")
            file_digests = sorted(file.digest.digest() for file in upload.files.values())
            digest = hashlib.sha256(b"".join(file_digests)).hexdigest()[:32]
            analysis = Analysis(analysis_id, name[:MAX_NAME_LENGTH], time.time(), digest)
            self._store.commit_upload(analysis)
            del self._uploads[analysis_id]
        return analysis

    def discard(self, analysis_id: str) -> None:
        """Stop tracking an upload, once any chunk that is being written has been."""
        if upload := self._uploads.pop(analysis_id, None):
            upload.lock.acquire()
            upload.lock.release()

    @contextmanager
    def _open_upload(self, analysis_id: str) -> Iterator[_Upload]:
        if not (upload := self._uploads.get(analysis_id)):
            raise InputError("The upload was cut off. Try again.")
        with upload.lock:
            if upload.refusal:
                raise InputError(upload.refusal)
            if not self._store.is_uploading(analysis_id):
                raise AnalysisNotFoundError
            try:
                yield upload
            except BaseException as error:
                upload.refusal = str(error) or "The upload was cut off. Try again."
                upload.files.clear()
                with suppress(InputError):
                    self._store.delete(analysis_id)
                raise

    def _resolve_path(self, analysis_id: str, name: str) -> Path:
        directory = self._store.get_input_directory(analysis_id)
        joined = safe_join(str(directory), name) if name.isprintable() else None
        if joined is None or Path(joined) == directory:
            raise InputError(f"{name!r} cannot be used as a file name.")
        return Path(joined)
