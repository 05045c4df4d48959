"""Opens a store's SQLite file: for one writer at a time, and never another program's file."""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

APPLICATION_ID = int.from_bytes(b"MGSW", "big")
FORMAT = 2

_PATIENCE = 60.0  # seconds to wait for another program's lock


@contextmanager
def to_read(path: Path) -> Iterator[sqlite3.Connection]:
    if not path.exists():
        raise FileNotFoundError(f"there is no store at {path}")
    with _explained(path):
        _refuse_foreign(path)
        # A killed sweep's log has to be replayed. But a file that was left in logging mode needs
        # side files even with no log, unless SQLite is told that it will not change.
        frozen = not os.access(path.resolve().parent, os.W_OK) and not _has_log(path)
        with _connect(path, "mode=ro&immutable=1" if frozen else "mode=rw") as database:
            database.execute("BEGIN")
            yield database


@contextmanager
def to_write(path: Path) -> Iterator[sqlite3.Connection]:
    if not path.parent.is_dir():
        raise FileNotFoundError(f"cannot keep a store in {path.parent}: there is no such folder")
    with _explained(path):
        _refuse_foreign(path)
        with _only_writer(path), _connect(path, "mode=rwc") as database:
            try:
                yield database
            finally:
                # At rest a store is one file. If a reader or a full disk prevents that, the log
                # stays, and is just as safe.
                with suppress(sqlite3.Error):
                    database.execute("PRAGMA busy_timeout = 0")
                    database.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchall()
                    database.execute("PRAGMA journal_mode = DELETE")


def _has_log(path: Path) -> bool:
    for ending in "-wal", "-journal":
        with suppress(FileNotFoundError):
            if Path(f"{path.resolve()}{ending}").stat().st_size:
                return True
    return False


def _connect(path: Path, options: str, patience: float = _PATIENCE) -> closing[sqlite3.Connection]:
    uri = f"{path.resolve().as_uri()}?{options}"
    return closing(
        sqlite3.connect(
            uri, uri=True, timeout=patience, isolation_level=None, check_same_thread=False
        )
    )


def pragma(database: sqlite3.Connection, name: str) -> int:
    return int(database.execute(f"PRAGMA {name}").fetchone()[0])


def _refuse_foreign(path: Path) -> None:
    if not path.exists() or (path.is_file() and path.stat().st_size == 0):
        return
    if not path.is_file():
        raise _foreign(path)
    # Opened in any other way, another program's database could be recovered or gain side files.
    with _connect(path, "mode=ro&immutable=1") as database:
        database.execute("PRAGMA writable_schema = ON")  # accepts a file that is still growing
        if pragma(database, "application_id") != APPLICATION_ID:
            raise _foreign(path)
        if (found := pragma(database, "user_version")) not in range(1, FORMAT + 1):
            raise ValueError(
                f"{path} is a store of format {found}, and this release reads up to "
                f"{FORMAT}: upgrade minority-env"
            )
        # SQLite reads the missing end of a page as zeros. With a log, it may yet be written.
        if path.stat().st_size % pragma(database, "page_size") and not _has_log(path):
            raise damaged(path, "it was cut short")


@contextmanager
def _only_writer(path: Path) -> Iterator[None]:
    """Hold a lock on a side file. It is SQLite's, so it is portable and ends with the process."""
    lock_path = Path(f"{path.resolve()}-lock")
    with _connect(lock_path, "mode=rwc", patience=0) as lock:
        lock.execute("PRAGMA journal_mode = OFF")
        lock.execute("BEGIN EXCLUSIVE")
        if pragma(lock, "user_version"):
            raise _busy(path)
        try:
            yield
        finally:
            # Another may have opened the file already. The mark tells it that this is no lock now.
            with suppress(OSError, sqlite3.Error):
                lock_path.unlink()
                lock.execute("PRAGMA user_version = 1")
                lock.commit()


@contextmanager
def _explained(path: Path) -> Iterator[None]:
    try:
        yield
    except sqlite3.Error as error:
        code = getattr(error, "sqlite_errorcode", sqlite3.SQLITE_CORRUPT) & 0xFF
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


def _busy(path: Path) -> BlockingIOError:
    return BlockingIOError(
        f"another sweep or program is writing to {path}: let it end, or use another store"
    )


def _foreign(path: Path) -> ValueError:
    return ValueError(f"{path} is not a minority-env store, and was left as it is")


def damaged(path: Path, cause: object) -> ValueError:
    return ValueError(f"{path} is damaged ({cause}): restore a copy, or start a new store")
