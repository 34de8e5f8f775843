"""A full disk, a closed folder or a damaged database, as one line that names the cause and the place."""

import errno
import os
import sqlite3
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from sstcast.errors import InputError

LEAST_ROOM = 2**20  # bytes; about what the smallest run writes

_MAKE_ROOM = "make room and run the command again"
_CHOOSE_ANOTHER = "change its permissions or use another folder"
_ADVICE = {
    errno.ENOSPC: _MAKE_ROOM,
    errno.EDQUOT: _MAKE_ROOM,
    errno.EFBIG: _MAKE_ROOM,
    errno.EROFS: "use another folder",
    errno.EACCES: _CHOOSE_ANOTHER,
    errno.EPERM: _CHOOSE_ANOTHER,
}
_RESTORE = "it is left as it is; restore a copy, or move it away to begin a new one"
_SQLITE_ADVICE = {
    sqlite3.SQLITE_FULL: _MAKE_ROOM,
    sqlite3.SQLITE_READONLY: _CHOOSE_ANOTHER,
    sqlite3.SQLITE_PERM: _CHOOSE_ANOTHER,
    sqlite3.SQLITE_CANTOPEN: "check that it is a file, and its permissions",
    sqlite3.SQLITE_IOERR: "check the disk and its free room",
    sqlite3.SQLITE_CORRUPT: _RESTORE,
    sqlite3.SQLITE_NOTADB: _RESTORE,
    sqlite3.SQLITE_BUSY: "close the program that holds it",
}


class StorageError(InputError):
    """A disk or the store refuses what it is given."""


@contextmanager
def storage_errors(*folders: Path) -> Iterator[None]:
    """`folders` are those being written to: the system does not say which file a full disk refused."""
    try:
        yield
    except Exception as error:
        if fault := as_storage_error(error, *folders):
            raise fault from error
        raise


def as_storage_error(error: BaseException, *folders: Path) -> StorageError | None:
    """None if it has another cause. Libraries wrap the system's error in theirs, often twice."""
    if isinstance(error, StorageError):
        return StorageError(str(error))
    for cause in causes(error):
        if isinstance(cause, sqlite3.Error) and (fault := _database_fault(cause)):
            return fault
        if isinstance(cause, OSError) and cause.errno in _ADVICE and not isinstance(error, InputError):
            if file := cause.filename2 or cause.filename:
                return _disk_fault(cause, file)
            if not isinstance(cause, PermissionError):  # without a file, that is a firewall's or the like
                return _disk_fault(cause, _first_without_room(folders))
    return None


def check_room(folder: Path) -> None:
    if refusal := _refusal(folder):
        raise _disk_fault(refusal, folder) from refusal


def _refusal(folder: Path) -> OSError | None:
    """Only writing shows a quota, or a file system that is mounted read-only."""
    existing = next(path for path in (folder, *folder.absolute().parents) if os.path.exists(path))  # noqa: PTH110
    try:
        with tempfile.TemporaryFile(dir=existing) as file:
            file.write(os.urandom(LEAST_ROOM))  # zeros take no room on a disk that compresses
    except OSError as error:
        return error
    return None


def _first_without_room(folders: tuple[Path, ...]) -> Path | str:
    for folder in folders:
        refusal = _refusal(folder)
        if refusal and _ADVICE.get(refusal.errno or 0) == _MAKE_ROOM:
            return folder.absolute()
    return "the command's output"


def _disk_fault(error: OSError, place: Path | str) -> StorageError:
    advice = _ADVICE.get(error.errno or 0, "check the disk")
    action = "use" if isinstance(error, PermissionError) else "write to"
    return StorageError(f"cannot {action} {place} ({error.strerror}); {advice}")


def _database_fault(error: sqlite3.Error) -> StorageError | None:
    from sstcast.runs.location import database_file  # SQLAlchemy would slow down --help

    code = getattr(error, "sqlite_errorcode", 0) & 0xFF  # the higher bits only add detail
    database = database_file()
    if code not in _SQLITE_ADVICE or database is None:
        return None
    if code in (sqlite3.SQLITE_CANTOPEN, sqlite3.SQLITE_IOERR) and (refusal := _refusal(database.parent)):
        return _disk_fault(refusal, database)
    fault = "is damaged" if _SQLITE_ADVICE[code] == _RESTORE else "cannot be used"
    return StorageError(f"the MLflow database {database} {fault} ({error}); {_SQLITE_ADVICE[code]}")


def causes(error: BaseException) -> list[BaseException]:
    """Itself first."""
    chain = [error]
    while (cause := chain[-1].__cause__ or chain[-1].__context__) and cause not in chain:
        chain.append(cause)
    return chain
