"""A store's SQLite file has one writer at a time, and another program's file is never touched."""

import re
import shutil
import sqlite3
import tempfile
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import TypeAlias

APPLICATION_ID = int.from_bytes(b"MGSW", "big")
FORMAT = 2
PATIENCE_SECONDS = 60.0
"""A connection waits this long for another program's lock."""

# These are the ways to open a file, as options of SQLite's URI.
_READ = "mode=ro"
_READ_OR_WRITE = "mode=rw"  # SQLite falls back to reading if the file is protected.
_CREATE = "mode=rwc"
_AS_IT_IS = "mode=ro&immutable=1"  # This takes no lock, and neither reads nor makes side files.

_LOG_ENDINGS = "-journal", "-wal"
_UNREADABLE = ValueError, sqlite3.Error

CountRuns: TypeAlias = Callable[[sqlite3.Connection], int]
"""Such a function returns the number of runs in a store, or raises if the store is damaged."""


@contextmanager
def connect_to_read(path: Path, count_runs: CountRuns) -> Iterator[sqlite3.Connection]:
    """Connect to a store, in one transaction that sees no later commit and changes nothing."""
    if not path.exists():
        raise FileNotFoundError(f"there is no store at {path}")
    with _explaining_errors(path), tempfile.TemporaryDirectory() as folder:
        _refuse_foreign(path)
        if _has_leftover_log(path):
            connection = _connect(_recovered_copy(path, folder, count_runs) or path, _AS_IT_IS)
        elif _lacks_side_files(path):
            connection = _connect(path, _AS_IT_IS)
        else:
            # In write-ahead mode, a read-only connection would leave its side files behind.
            connection = _connect(path, _READ_OR_WRITE)
        with connection as database:
            database.execute("BEGIN")
            yield database


@contextmanager
def connect_to_write(path: Path, count_runs: CountRuns) -> Iterator[sqlite3.Connection]:
    """Connect to a new or existing store, as its only writer."""
    if not path.parent.is_dir():
        raise FileNotFoundError(f"cannot keep a store in {path.parent}: there is no such folder")
    with _explaining_errors(path):
        _refuse_foreign(path)
        with _only_writer(path):
            _delete_harmful_logs(path, count_runs)
            with _connect(path, _CREATE) as database:
                yield database


def pragma(database: sqlite3.Connection, name: str) -> int:
    """Read one of SQLite's numeric settings."""
    return int(database.execute(f"PRAGMA {name}").fetchone()[0])


def damaged(path: Path, cause: object) -> ValueError:
    """Make the error for a store that cannot be read."""
    return ValueError(f"{path} is damaged ({cause}): restore a copy, or start a new store")


def _connect(
    path: Path, options: str, patience: float = PATIENCE_SECONDS
) -> closing[sqlite3.Connection]:
    # The URI of a Windows share begins with a host, which SQLite takes only as part of the path.
    uri = re.sub("^file://(?!/)", "file:////", path.resolve().as_uri())
    database = sqlite3.connect(
        f"{uri}?{options}", patience, isolation_level=None, check_same_thread=False, uri=True
    )
    database.text_factory = lambda text: text.decode(errors="replace")  # Checksums find damage.
    return closing(database)


def _side_file(path: Path, ending: str) -> Path:
    return Path(f"{path.resolve()}{ending}")


def _lacks_side_files(path: Path) -> bool:
    """Say whether SQLite needs side files to read the store, and cannot make them.

    That holds for a store that 0.2 left in write-ahead mode, in a read-only folder. Any writer
    would have made those files, so such a store is safe to read without locks.
    """
    with _connect(path, _READ_OR_WRITE) as database:
        try:
            pragma(database, "user_version")
        except sqlite3.OperationalError as error:
            if _primary_code(error) in (sqlite3.SQLITE_CANTOPEN, sqlite3.SQLITE_READONLY):
                return True
            raise
    return False


def _has_leftover_log(path: Path) -> bool:
    """Say whether SQLite would apply a side file to the store on opening it, as after a kill."""
    if not path.exists():
        return False
    write_ahead_log = _side_file(path, "-wal")
    if write_ahead_log.exists() and write_ahead_log.stat().st_size > 0:
        return True
    if not _side_file(path, "-journal").exists():
        return False
    try:
        with _connect(path, _READ) as database:
            pragma(database, "user_version")  # This succeeds if the journal's writer is alive.
    except sqlite3.Error as error:
        return getattr(error, "sqlite_errorcode", None) == sqlite3.SQLITE_READONLY_ROLLBACK
    return False


def _delete_harmful_logs(path: Path, count_runs: CountRuns) -> None:
    if not _has_leftover_log(path):
        return
    with tempfile.TemporaryDirectory() as folder:
        if _recovered_copy(path, folder, count_runs) is None:
            for ending in _LOG_ENDINGS:
                _side_file(path, ending).unlink(missing_ok=True)


def _recovered_copy(path: Path, folder: str, count_runs: CountRuns) -> Path | None:
    """Return a copy of the store with its logs applied, or None if they would do it harm.

    SQLite cannot tell whose the logs are, and those of an earlier copy of the store would ruin it.
    """
    copy = Path(folder, "store")
    shutil.copyfile(path, copy)
    for ending in _LOG_ENDINGS:
        with suppress(FileNotFoundError):
            shutil.copyfile(_side_file(path, ending), _side_file(copy, ending))

    def runs_in(file: Path, options: str) -> int:
        with _connect(file, options) as database:
            return count_runs(database)

    try:
        runs_without_logs = runs_in(path, _AS_IT_IS)
    except _UNREADABLE:
        runs_in(copy, _READ_OR_WRITE)  # This applies the logs, and raises if they do not mend it.
        return copy
    if _is_in_write_ahead_mode(copy):
        with suppress(*_UNREADABLE):
            if runs_in(copy, _READ_OR_WRITE) >= runs_without_logs:
                return copy
    return None


def _is_in_write_ahead_mode(path: Path) -> bool:
    """Read the two bytes of SQLite's file header that say so. Only 0.2 and earlier set them."""
    with path.open("rb") as file:
        file.seek(18)
        return file.read(2) == bytes([2, 2])


def _refuse_foreign(path: Path) -> None:
    """Raise unless `path` is absent, empty, or a whole store in a known format."""
    if not path.exists():
        return
    if not path.is_file():
        raise _foreign(path)
    if path.stat().st_size == 0:
        return
    # Opened in any other way, another program's database could be recovered or gain side files.
    with _connect(path, _AS_IT_IS) as database:
        database.execute("PRAGMA writable_schema = ON")  # This accepts a growing file.
        if pragma(database, "application_id") != APPLICATION_ID:
            raise _foreign(path)
        found_format = pragma(database, "user_version")
        if not 1 <= found_format <= FORMAT:
            raise ValueError(
                f"{path} is a store of format {found_format}, and this release reads up to "
                f"{FORMAT}: upgrade minority-env"
            )
        # SQLite reads the missing end of a page as zeros. A log may yet replace that page.
        has_log = any(_side_file(path, ending).exists() for ending in _LOG_ENDINGS)
        ends_within_a_page = path.stat().st_size % pragma(database, "page_size") != 0
        if ends_within_a_page and not has_log:
            raise damaged(path, "it was cut short")


@contextmanager
def _only_writer(path: Path) -> Iterator[None]:
    """Hold a lock on a side file. It is SQLite's, so it is portable and ends with the process."""
    lock_path = _side_file(path, "-lock")
    with _connect(lock_path, _CREATE, patience=0) as lock:
        lock.execute("PRAGMA journal_mode = OFF")
        lock.execute("BEGIN EXCLUSIVE")
        was_deleted = pragma(lock, "user_version") != 0
        if was_deleted:
            raise _busy(path)
        try:
            yield
        finally:
            # Another sweep may have opened this file already, so mark it as deleted for that one.
            with suppress(OSError, sqlite3.Error):
                lock_path.unlink()
                lock.execute("PRAGMA user_version = 1")
                lock.commit()


@contextmanager
def _explaining_errors(path: Path) -> Iterator[None]:
    """Turn SQLite's errors into ones that name the cause and the mend."""
    try:
        yield
    except sqlite3.Error as error:
        code = _primary_code(error)
        if code == sqlite3.SQLITE_NOTADB:
            raise _foreign(path) from error
        if code in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_ERROR):
            raise damaged(path, error) from error
        if code == sqlite3.SQLITE_BUSY:
            raise _busy(path) from error
        raise OSError(
            f"cannot use {path}: {error}. Any runs in it are safe. "
            "Check the space and permissions there, then repeat the call to resume"
        ) from error


def _primary_code(error: sqlite3.Error) -> int:
    """Return the low byte of the error's code. Python's own errors have none, and mean damage."""
    return getattr(error, "sqlite_errorcode", sqlite3.SQLITE_CORRUPT) & 0xFF


def _busy(path: Path) -> BlockingIOError:
    return BlockingIOError(
        f"another sweep or program is writing to {path}: let it end, or use another store"
    )


def _foreign(path: Path) -> ValueError:
    return ValueError(f"{path} is not a minority-env store, and was left as it is")
