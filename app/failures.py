"""Turns an exception into a message that names its cause.

A job process imports this before anything that could fail to import, so it needs no library.
"""

import errno
import logging
import sqlite3

from clustering.errors import InputError

# What a full or failing disk raises, from a file or from the job database.
DISK_ERRORS = (OSError, sqlite3.Error)
_NO_SPACE_ERRNOS = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
_NO_SPACE_SQLITE_CODES = (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR, sqlite3.SQLITE_CANTOPEN)


def report_failure(error: BaseException) -> str:
    """Return the message for `error`, and log its traceback if it is unexpected."""
    if isinstance(error, InputError):
        return str(error)
    if isinstance(error, MemoryError):
        return "The computer ran out of memory."
    if _is_disk_full(error):
        cause = getattr(error, "strerror", None) or error
        return f"The data folder cannot be written ({cause}). Free some disk space, and try again."
    logging.error("Unexpected failure", exc_info=error)
    if isinstance(error, OSError):
        return f"The operating system reported an error: {error}."
    if isinstance(error, ImportError):
        return f"A library cannot be imported: {error}. Reinstall Tracklens."
    return f"Tracklens failed with {type(error).__name__}: {error}"


def _is_disk_full(error: BaseException) -> bool:
    if isinstance(error, sqlite3.Error):
        # The low byte of an extended result code is its primary code.
        return getattr(error, "sqlite_errorcode", 0) & 0xFF in _NO_SPACE_SQLITE_CODES
    return isinstance(error, OSError) and error.errno in _NO_SPACE_ERRNOS
