"""The SQLite file that holds a sweep. docs/sweeps.md describes the format."""

import json
import sqlite3
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from minority_env.sweeps.results import NUMBER_KINDS, Field, Layout, Result, size_of

APPLICATION_ID = int.from_bytes(b"MGSW", "big")
FORMAT = 1

_SCHEMA = f"""
BEGIN IMMEDIATE;
PRAGMA application_id = {APPLICATION_ID};
PRAGMA user_version = {FORMAT};
CREATE TABLE sweep (key TEXT PRIMARY KEY, value TEXT NOT NULL);
CREATE TABLE layouts (id INTEGER PRIMARY KEY, fields TEXT NOT NULL);
CREATE TABLE runs (
    id INTEGER PRIMARY KEY,
    point TEXT NOT NULL,
    run INTEGER NOT NULL,
    seed INTEGER NOT NULL,
    layout INTEGER NOT NULL REFERENCES layouts,
    data BLOB NOT NULL
);
COMMIT;
"""
_HEADER = {
    "experiment": str,
    "version": str,
    "seed": int,
    "runs": int,
    "grid": dict,
    "settings": dict,
    "fingerprint": dict,
}
_PATIENCE = 60.0  # seconds to wait for another program's lock


class Store:
    """An open store. It may be used from any thread, but from one at a time."""

    def __init__(self, path: Path, database: sqlite3.Connection) -> None:
        self.path, self._database = path, database
        self._layout_ids: dict[Layout, int] = {}

    @contextmanager
    def parsing(self) -> Iterator[None]:
        """Report contents that make no sense to this block as damage to the file."""
        try:
            yield
        except (ValueError, TypeError, LookupError) as error:
            raise _damaged(self.path, error) from error

    def header(self) -> dict[str, Any] | None:
        """What the sweep is, or None if that has yet to be written."""
        if not _pragma(self._database, "application_id"):
            return None
        with self.parsing():
            rows = self._database.execute("SELECT key, value FROM sweep").fetchall()
            header = {key: json.loads(value) for key, value in rows}
            if not header and not self.latest_runs():
                return None
            for key, kind in _HEADER.items():
                if not isinstance(header.get(key), kind):
                    raise TypeError(f"its {key} entry is missing or malformed")
        return header

    def latest_runs(self) -> dict[str, int]:
        """The id of the last run stored for each point, which has every measure added so far."""
        return dict(self._database.execute("SELECT point, max(id) FROM runs GROUP BY point"))

    def runs(self, first: int = 0, last: int = 2**63 - 1) -> Iterator[tuple[str, int, Result]]:
        """The point, number and result of the runs with these ids."""
        layouts: dict[int, tuple[Layout, int]] = {}
        query = "SELECT point, run, layout, data FROM runs WHERE id BETWEEN ? AND ?"
        for point, number, layout_id, data in self._database.execute(query, (first, last)):
            if layout_id not in layouts:
                layout = self._layout(layout_id)
                layouts[layout_id] = layout, size_of(layout)
            layout, size = layouts[layout_id]
            if len(data) != size or number < 0:
                raise ValueError(f"run {number} of {point} is malformed")
            yield point, number, Result(layout, data)

    def _layout(self, layout_id: int) -> Layout:
        query = "SELECT fields FROM layouts WHERE id = ?"
        (text,) = self._database.execute(query, (layout_id,)).fetchone()
        layout = tuple(
            Field(field["name"], tuple(field["dims"]), field["dtype"], tuple(field["shape"]))
            for field in json.loads(text)
        )
        for field in layout:
            if np.dtype(field.dtype).kind not in NUMBER_KINDS:
                raise ValueError(f"{field.name!r} does not hold numbers")
        self._layout_ids[layout] = layout_id
        return layout

    def begin(self, header: Mapping[str, Any]) -> None:
        """Write what the sweep is, and make ready for `add`."""
        database = self._database
        if not _pragma(database, "application_id"):
            database.executescript(_SCHEMA)
        # With a log, a commit outlives the process without waiting for the disk.
        database.execute("PRAGMA journal_mode = WAL")
        database.execute("PRAGMA synchronous = NORMAL")
        database.execute("BEGIN IMMEDIATE")
        with database:
            rows = [(key, json.dumps(value)) for key, value in header.items()]
            database.executemany("REPLACE INTO sweep VALUES (?, ?)", rows)

    def add(self, point: str, number: int, seed: int, result: Result) -> None:
        """Commit one run."""
        if (layout_id := self._layout_ids.get(result.layout)) is None:
            fields = json.dumps([field._asdict() for field in result.layout])
            layout_id = self._database.execute(
                "INSERT INTO layouts (fields) VALUES (?)", (fields,)
            ).lastrowid
            assert layout_id is not None
            self._layout_ids[result.layout] = layout_id
        self._database.execute(
            "INSERT INTO runs (point, run, seed, layout, data) VALUES (?, ?, ?, ?, ?)",
            (point, number, seed, layout_id, result.data),
        )

    def flush(self) -> None:
        """Move the log into the file itself and on to the disk, against a power cut."""
        self._database.execute("PRAGMA wal_checkpoint(PASSIVE)").fetchall()


@contextmanager
def reading(path: str | PathLike[str]) -> Iterator[Store]:
    """Open a store as it stands now, whether or not a sweep is writing to it."""
    path = Path(path).expanduser()
    if not path.exists():
        raise FileNotFoundError(f"there is no store at {path}")
    with _explained(path):
        _refuse_foreign(path)
        with _connect(path, "mode=rw") as database:  # a killed sweep's log has to be replayed
            database.execute("BEGIN")
            yield Store(path, database)


@contextmanager
def writing(path: str | PathLike[str]) -> Iterator[Store]:
    """Open or create a store as its only writer. Nothing is written before `begin`."""
    path = Path(path).expanduser()
    if not path.parent.is_dir():
        raise FileNotFoundError(f"cannot keep a store in {path.parent}: there is no such folder")
    with _explained(path):
        _refuse_foreign(path)
        with _only_writer(path), _connect(path, "mode=rwc") as database:
            try:
                yield Store(path, database)
            finally:
                # At rest a store is one file, which a read-only folder can hold. If a reader or a
                # full disk prevents that, the log stays, and is just as safe.
                with suppress(sqlite3.Error):
                    database.execute("PRAGMA busy_timeout = 0")
                    database.execute("PRAGMA journal_mode = DELETE")


def _connect(path: Path, options: str, patience: float = _PATIENCE) -> closing[sqlite3.Connection]:
    uri = f"{path.resolve().as_uri()}?{options}"
    return closing(
        sqlite3.connect(
            uri, uri=True, timeout=patience, isolation_level=None, check_same_thread=False
        )
    )


def _pragma(database: sqlite3.Connection, name: str) -> int:
    return int(database.execute(f"PRAGMA {name}").fetchone()[0])


def _refuse_foreign(path: Path) -> None:
    if not path.exists() or (path.is_file() and path.stat().st_size == 0):
        return
    if not path.is_file():
        raise _foreign(path)
    # Opened in any other way, another program's database could be recovered or gain side files.
    with _connect(path, "mode=ro&immutable=1") as database:
        database.execute("PRAGMA writable_schema = ON")  # accepts a file that is still growing
        if _pragma(database, "application_id") != APPLICATION_ID:
            raise _foreign(path)
        if (found := _pragma(database, "user_version")) != FORMAT:
            raise ValueError(
                f"{path} is a store of format {found}, and this release reads format {FORMAT}: "
                "upgrade minority-env"
            )


@contextmanager
def _only_writer(path: Path) -> Iterator[None]:
    """Hold a lock on a side file. It is SQLite's, so it is portable and ends with the process."""
    lock_path = Path(f"{path.resolve()}-lock")
    with _connect(lock_path, "mode=rwc", patience=0) as lock:
        lock.execute("PRAGMA journal_mode = OFF")
        lock.execute("BEGIN EXCLUSIVE")
        try:
            yield
        finally:
            with suppress(OSError):
                lock_path.unlink()


@contextmanager
def _explained(path: Path) -> Iterator[None]:
    try:
        yield
    except sqlite3.Error as error:
        code = getattr(error, "sqlite_errorcode", sqlite3.SQLITE_CORRUPT) & 0xFF
        if code == sqlite3.SQLITE_NOTADB:
            raise _foreign(path) from error
        if code in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_ERROR):
            raise _damaged(path, error) from error
        if code == sqlite3.SQLITE_BUSY:
            raise BlockingIOError(
                f"another sweep or program is writing to {path}: let it end, or use another store"
            ) from error
        raise OSError(
            f"cannot use {path}: {error}. Any runs in it are safe. "
            "Check the space and permissions there, then repeat the call to resume"
        ) from error


def _foreign(path: Path) -> ValueError:
    return ValueError(f"{path} is not a minority-env store, and was left as it is")


def _damaged(path: Path, cause: Exception) -> ValueError:
    return ValueError(f"{path} is damaged ({cause}): restore a copy, or start a new store")
