"""A store keeps a sweep's header and runs in SQLite. docs/store-format.md describes the format."""

import functools
import json
import sqlite3
import threading
import time
import warnings
import zlib
from collections.abc import Iterable, Iterator, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from os import PathLike
from pathlib import Path
from typing import NamedTuple

import numpy as np

from minority_env.engine.interrupts import ctrl_c_deferred
from minority_env.sweeps import store_file
from minority_env.sweeps.grid import Grid, Run
from minority_env.sweeps.header import Header
from minority_env.sweeps.results import NUMBER_KINDS, Field, Layout, Result, size_of
from minority_env.sweeps.store_file import APPLICATION_ID, FORMAT, PATIENCE_SECONDS, damaged, pragma

_CREATE_FORMAT_1 = (
    f"PRAGMA application_id = {APPLICATION_ID}",
    "CREATE TABLE sweep (key TEXT PRIMARY KEY, value TEXT NOT NULL)",
    "CREATE TABLE layouts (id INTEGER PRIMARY KEY, fields TEXT NOT NULL)",
    "CREATE TABLE runs (id INTEGER PRIMARY KEY, point TEXT NOT NULL, run INTEGER NOT NULL, "
    "seed INTEGER NOT NULL, layout INTEGER NOT NULL REFERENCES layouts, data BLOB NOT NULL)",
)
_UPGRADE_TO_FORMAT_2 = (
    "ALTER TABLE runs ADD COLUMN checksum INTEGER",
    "UPDATE runs SET checksum = "
    "checksum((SELECT fields FROM layouts WHERE layouts.id = layout), point, run, data)",
)
_MIGRATIONS = _CREATE_FORMAT_1, _UPGRADE_TO_FORMAT_2  # An empty file has format 0.

_HEADER_TYPES = {
    "experiment": str,
    "version": str,
    "seed": int,
    "runs": int,
    "grid": dict,
    "settings": dict,
    "objects": dict,
    "digests": dict,
}
_PARSING_ERRORS = ValueError, TypeError, LookupError, AttributeError, SyntaxError

# Commits are spaced to take this share of the time, but are never more than a second apart.
_COMMITTING_SHARE = 0.05
_LONGEST_GAP_SECONDS = 1.0
_BRIEF_WAIT_SECONDS = 0.01  # A commit that meets a reader waits this long, and is then put off.
_BACKGROUND_SECONDS = 0.1
_QUIET_SECONDS = 10  # The last commit warns once it has waited this long.


class StoredRun(NamedTuple):
    """A stored run has the key of its point, its number at that point, and its result."""

    point_key: str
    number: int
    result: Result


class _StoredLayout(NamedTuple):
    layout: Layout
    size: int
    crc: int


def _crc(text: str) -> int:
    return zlib.crc32(text.encode())


def _run_checksum(layout_crc: int, point_key: str, number: int, data: bytes) -> int:
    return zlib.crc32(data, zlib.crc32(f"{point_key}{number}".encode(), layout_crc))


def _header_checksum(rows: Mapping[str, str]) -> str:
    return str(_crc("".join(key + rows[key] for key in sorted(rows))))


class Store:
    """An open store reads and writes runs. `open_to_read` and `open_to_write` make one."""

    def __init__(self, path: Path, database: sqlite3.Connection) -> None:
        self.path = path
        self._database = database
        self._layouts: dict[int, _StoredLayout] = {}
        self._uncommitted: list[tuple[Run, Result]] = []
        self._next_commit = 0.0
        self._background: Future[None] | None = None
        self._lock = threading.RLock()  # It keeps the background thread and the caller apart.
        with self.reporting_damage():
            self._format = pragma(database, "user_version")
            (verdict,) = database.execute("PRAGMA quick_check(1)").fetchone()
            if verdict != "ok":
                raise ValueError(verdict.splitlines()[-1])

    @contextmanager
    def reporting_damage(self) -> Iterator[None]:
        """Report contents that make no sense to this block as damage to the file."""
        try:
            yield
        except _PARSING_ERRORS as error:
            raise damaged(self.path, error) from error

    # Reading

    def header(self) -> Header | None:
        """Return the header, or None if that has yet to be written."""
        if self._format == 0:
            return None
        with self._lock, self.reporting_damage():
            rows = dict(self._database.execute("SELECT key, value FROM sweep"))
            if not rows and self.count_runs() == 0:
                return None
            if self._format == 1:
                rows = {"objects": "{}", "digests": "{}"} | rows
            elif rows.pop("checksum", None) != _header_checksum(rows):
                raise ValueError("its description fails its checksum")
            entries = {key: json.loads(rows.get(key, "null")) for key in _HEADER_TYPES}
            for key, kind in _HEADER_TYPES.items():
                if not isinstance(entries[key], kind):
                    raise TypeError(f"its {key} entry is missing or malformed")
        return Header(**entries)

    def grid(self, header: Header) -> Grid:
        """Return the grid that this store's header describes."""
        with self.reporting_damage():
            return Grid(header.grid, header.runs, header.seed)

    def count_runs(self) -> int:
        """Count the stored runs, with any damaged ones."""
        if self._format == 0:
            return 0
        (count,) = self._database.execute("SELECT count(*) FROM runs").fetchone()
        return int(count)

    def runs(self) -> Iterator[StoredRun]:
        """Yield the sound runs in the order in which they were stored, and warn of damaged ones."""
        checksums = "NULL" if self._format == 1 else "checksum"
        query = f"SELECT point, run, seed, layout, data, {checksums} FROM runs ORDER BY rowid"
        damaged_by_seed: dict[int, str] = {}
        for point_key, number, seed, layout_id, data, checksum in self._database.execute(query):
            try:
                layout, size, crc = self._layout(layout_id)
                is_sound = len(data) == size and number >= 0
                if is_sound and self._format > 1:
                    is_sound = checksum == _run_checksum(crc, point_key, number, data)
            except _PARSING_ERRORS:
                is_sound = False
            if is_sound:
                damaged_by_seed.pop(seed, None)  # The damaged run has been played again.
                yield StoredRun(point_key, number, Result(layout, data))
            else:
                damaged_by_seed[seed] = f"run {number!r} of {point_key!r:.200}"
        if damaged_by_seed:
            listed = ", ".join(list(damaged_by_seed.values())[:5])
            warnings.warn(
                f"{self.path} has damaged runs, {len(damaged_by_seed):,} in all: {listed}. "
                "They count as missing, so resuming the sweep plays them again",
                stacklevel=5,
            )

    def _layout(self, layout_id: int) -> _StoredLayout:
        if layout_id not in self._layouts:
            query = "SELECT fields FROM layouts WHERE id = ?"
            (text,) = self._database.execute(query, (layout_id,)).fetchone()
            layout = _parse_layout(text)
            self._layouts[layout_id] = _StoredLayout(layout, size_of(layout), _crc(text))
        return self._layouts[layout_id]

    # Writing

    def write_header(self, header: Header) -> None:
        """Bring the file to the present format, and replace its header."""
        rows = {key: json.dumps(getattr(header, key)) for key in _HEADER_TYPES}
        rows["checksum"] = _header_checksum(rows)
        with self._lock:
            self._database.execute("PRAGMA journal_mode = DELETE")
            with self._transaction(PATIENCE_SECONDS):
                self._migrate()
                self._database.execute("DELETE FROM sweep")
                self._database.executemany("INSERT INTO sweep VALUES (?, ?)", rows.items())
            self._format = FORMAT

    def _migrate(self) -> None:
        def checksum(fields: str, point_key: str, number: int, data: bytes) -> int:
            return _run_checksum(_crc(fields), point_key, number, data)

        self._database.create_function("checksum", 4, checksum)
        for migration in _MIGRATIONS[self._format :]:
            for statement in migration:
                self._database.execute(statement)
        self._database.execute(f"PRAGMA user_version = {FORMAT}")

    def add(self, runs: Iterable[tuple[Run, Result]]) -> None:
        """Hold these runs for the next commit."""
        with self._lock:
            self._uncommitted.extend(runs)

    def commit(self) -> None:
        """Write the runs added, unless that was just done or a reader is in the way."""
        background = self._background
        if background is not None and background.done():
            background.result()  # This raises the error that ended the thread.
        with self._lock:
            began = time.monotonic()
            if self._uncommitted and began >= self._next_commit:
                self._write_runs(_BRIEF_WAIT_SECONDS)
                gap = (time.monotonic() - began) / _COMMITTING_SHARE
                self._next_commit = began + min(gap, _LONGEST_GAP_SECONDS)

    @contextmanager
    def committing_in_background(self) -> Iterator[None]:
        """Commit from another thread too, since the caller may spend hours in one run."""
        ended = threading.Event()

        def commit_until_ended() -> None:
            while not ended.wait(_BACKGROUND_SECONDS):
                self.commit()

        with ThreadPoolExecutor(1) as thread:
            try:
                self._background = background = thread.submit(commit_until_ended)
                yield
            finally:
                ended.set()
                self._background = None
        background.result()

    def commit_patiently(self) -> None:
        """Write the runs added, however long a reader keeps them out."""
        seconds_waited = 0
        while self._uncommitted:
            if seconds_waited == _QUIET_SECONDS:
                warnings.warn(f"waiting for another program to close {self.path}", stacklevel=1)
            self._write_runs(patience=1)
            seconds_waited += 1

    def _write_runs(self, patience: float) -> None:
        """Write the runs added, or leave them if the file stays locked for `patience` seconds."""
        insert = "INSERT INTO runs (point, run, seed, layout, data, checksum) VALUES (?,?,?,?,?,?)"
        find_layout = functools.cache(self._find_or_insert_layout)
        runs = self._uncommitted
        try:
            with self._transaction(patience):
                self._uncommitted = []  # If the disk is full, the runs are not tried again.
                for run, (layout, data) in runs:
                    layout_id, crc = find_layout(layout)
                    checksum = _run_checksum(crc, run.point_key, run.number, data)
                    row = run.point_key, run.number, run.seed, layout_id, data, checksum
                    self._database.execute(insert, row)
        except sqlite3.OperationalError as error:
            if error.sqlite_errorcode != sqlite3.SQLITE_BUSY:
                raise

    def _find_or_insert_layout(self, layout: Layout) -> tuple[int, int]:
        """Return the id of the layout's row, and the CRC of its text."""
        text = json.dumps([field._asdict() for field in layout])
        query = "SELECT max(id) FROM layouts WHERE fields = ?"
        (layout_id,) = self._database.execute(query, (text,)).fetchone()
        if layout_id is None:
            insert = "INSERT INTO layouts (fields) VALUES (?)"
            layout_id = self._database.execute(insert, (text,)).lastrowid
        return layout_id, _crc(text)

    @contextmanager
    def _transaction(self, patience: float) -> Iterator[None]:
        self._database.execute(f"PRAGMA busy_timeout = {int(1000 * patience)}")
        with ctrl_c_deferred(), self._database:
            self._database.execute("BEGIN EXCLUSIVE")
            yield


def _parse_layout(text: str) -> Layout:
    fields = []
    for entry in json.loads(text):
        if np.dtype(entry["dtype"]).kind not in NUMBER_KINDS:
            raise ValueError(f"{entry['name']!r} does not hold numbers")
        labels = tuple(map(tuple, entry.get("labels", ())))
        dims = tuple(entry["dims"])
        fields.append(Field(entry["name"], dims, entry["dtype"], tuple(entry["shape"]), labels))
    return tuple(fields)


@contextmanager
def open_to_read(path: str | PathLike[str]) -> Iterator[Store]:
    """Open a store as it stands now, even if a sweep is writing to it."""
    path = Path(path).expanduser()
    with store_file.connect_to_read(path, functools.partial(_count_runs, path)) as database:
        yield Store(path, database)


@contextmanager
def open_to_write(path: str | PathLike[str]) -> Iterator[Store]:
    """Open or make a store, as its only writer. Every run added is committed by the end."""
    path = Path(path).expanduser()
    with store_file.connect_to_write(path, functools.partial(_count_runs, path)) as database:
        store = Store(path, database)
        try:
            yield store
        finally:
            store.commit_patiently()


def _count_runs(path: Path, database: sqlite3.Connection) -> int:
    store = Store(path, database)
    return 0 if store.header() is None else store.count_runs()
