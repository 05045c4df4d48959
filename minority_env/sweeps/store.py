"""What a store holds. docs/sweeps.md describes the format."""

import json
import sqlite3
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from minority_env.sweeps import store_file
from minority_env.sweeps.results import NUMBER_KINDS, Field, Result, Schema, size_of
from minority_env.sweeps.store_file import APPLICATION_ID, FORMAT, damaged, pragma

_MIGRATIONS = (
    (  # from nothing to format 1
        f"PRAGMA application_id = {APPLICATION_ID}",
        "CREATE TABLE sweep (key TEXT PRIMARY KEY, value TEXT NOT NULL)",
        "CREATE TABLE layouts (id INTEGER PRIMARY KEY, fields TEXT NOT NULL)",
        "CREATE TABLE runs (id INTEGER PRIMARY KEY, point TEXT NOT NULL, run INTEGER NOT NULL, "
        "seed INTEGER NOT NULL, layout INTEGER NOT NULL REFERENCES layouts, data BLOB NOT NULL)",
    ),
    (
        "ALTER TABLE runs ADD COLUMN checksum INTEGER",
        "UPDATE runs SET checksum = "
        "checksum((SELECT fields FROM layouts WHERE layouts.id = layout), point, run, data)",
    ),
)
_HEADER = {
    "experiment": str,
    "version": str,
    "seed": int,
    "runs": int,
    "grid": dict,
    "settings": dict,
    "objects": dict,
    "digests": dict,
}


def _crc(text: str) -> int:
    return zlib.crc32(text.encode())


def _run_checksum(schema_crc: int, point: str, number: int, data: bytes) -> int:
    return zlib.crc32(data, zlib.crc32(f"{point}{number}".encode(), schema_crc))


def _header_checksum(rows: Mapping[str, str]) -> str:
    return str(_crc("".join(key + rows[key] for key in sorted(rows))))


class Store:
    """An open store. It may be used from any thread, but from one at a time."""

    def __init__(self, path: Path, database: sqlite3.Connection) -> None:
        self.path, self._database = path, database
        self._schemas: dict[int, tuple[Schema, int, int]] = {}  # with its size and CRC
        self._schema_ids: dict[Schema, int] = {}
        with self.parsing():
            self._format = pragma(database, "user_version")
            if (verdict := database.execute("PRAGMA quick_check(1)").fetchone()[0]) != "ok":
                raise ValueError(verdict.splitlines()[-1])

    @contextmanager
    def parsing(self) -> Iterator[None]:
        """Report contents that make no sense to this block as damage to the file."""
        try:
            yield
        except (ValueError, TypeError, LookupError, AttributeError, SyntaxError) as error:
            raise damaged(self.path, error) from error

    def header(self) -> dict[str, Any] | None:
        """What the sweep is, or None if that has yet to be written."""
        if not self._format:
            return None
        with self.parsing():
            rows = dict(self._database.execute("SELECT key, value FROM sweep"))
            if not rows and not self.latest_runs():
                return None
            if self._format == 1:
                rows = {"objects": "{}", "digests": "{}"} | rows
            elif rows.pop("checksum", None) != _header_checksum(rows):
                raise ValueError("its description fails its checksum")
            header = {key: json.loads(rows.get(key, "null")) for key in _HEADER}
            for key, kind in _HEADER.items():
                if not isinstance(header[key], kind):
                    raise TypeError(f"its {key} entry is missing or malformed")
        return header

    def latest_runs(self) -> dict[str, int]:
        """The id of the last run stored for each point, which has every measure added so far."""
        return dict(self._database.execute("SELECT point, max(rowid) FROM runs GROUP BY point"))

    def runs(
        self, first: int = -(2**63), last: int = 2**63 - 1
    ) -> Iterator[tuple[str, int, Result]]:
        """The point, number and result of the runs with these ids."""
        # By `rowid`, since damage to the declaration of `id` would hide every run without an error.
        checked = self._format > 1
        query = f"SELECT point, run, layout, data, {'checksum' if checked else 0} FROM runs"
        rows = self._database.execute(f"{query} WHERE rowid BETWEEN ? AND ?", (first, last))
        for point, number, schema_id, data, checksum in rows:
            schema, size, crc = self._schemas.get(schema_id) or self._read_schema(schema_id)
            if len(data) != size or number < 0:
                raise ValueError(f"run {number} of {point} is malformed")
            if checked and checksum != _run_checksum(crc, point, number, data):
                raise ValueError(f"run {number} of {point} fails its checksum")
            yield point, number, Result(schema, data)

    def _read_schema(self, schema_id: int) -> tuple[Schema, int, int]:
        query = "SELECT fields FROM layouts WHERE id = ?"
        (text,) = self._database.execute(query, (schema_id,)).fetchone()
        schema = tuple(
            Field(
                field["name"],
                tuple(field["dims"]),
                field["dtype"],
                tuple(field["shape"]),
                tuple(map(tuple, field.get("labels", ()))),
            )
            for field in json.loads(text)
        )
        for field in schema:
            if np.dtype(field.dtype).kind not in NUMBER_KINDS:
                raise ValueError(f"{field.name!r} does not hold numbers")
        self._schema_ids[schema] = schema_id
        return self._schemas.setdefault(schema_id, (schema, size_of(schema), _crc(text)))

    def begin(self, header: Mapping[str, Any]) -> None:
        """Bring the file to the present format, write what the sweep is, and prepare for `add`."""
        database = self._database
        database.create_function("checksum", 4, lambda text, *run: _run_checksum(_crc(text), *run))
        rows = {key: json.dumps(header[key]) for key in _HEADER}
        rows["checksum"] = _header_checksum(rows)
        database.execute("BEGIN IMMEDIATE")
        with database:
            for migration in _MIGRATIONS[self._format :]:
                for statement in migration:
                    database.execute(statement)
            database.execute(f"PRAGMA user_version = {FORMAT}")
            database.execute("DELETE FROM sweep")
            database.executemany("INSERT INTO sweep VALUES (?, ?)", rows.items())
        # With a log, a commit outlives the process without waiting for the disk.
        database.execute("PRAGMA journal_mode = WAL")
        database.execute("PRAGMA synchronous = NORMAL")
        self._format = pragma(database, "user_version")  # a read opens the log, as `flush` needs

    def add(self, point: str, number: int, seed: int, result: Result) -> None:
        """Commit one run."""
        if (schema_id := self._schema_ids.get(result.schema)) is None:
            fields = json.dumps([field._asdict() for field in result.schema])
            schema_id = self._database.execute(
                "INSERT INTO layouts (fields) VALUES (?)", (fields,)
            ).lastrowid
            assert schema_id is not None
            self._read_schema(schema_id)
        checksum = _run_checksum(self._schemas[schema_id][2], point, number, result.data)
        self._database.execute(
            "INSERT INTO runs (point, run, seed, layout, data, checksum) VALUES (?, ?, ?, ?, ?, ?)",
            (point, number, seed, schema_id, result.data, checksum),
        )

    def flush(self) -> None:
        """Move the log into the file itself and on to the disk, against a power cut."""
        self._database.execute("PRAGMA wal_checkpoint(PASSIVE)").fetchall()


@contextmanager
def reading(path: str | PathLike[str]) -> Iterator[Store]:
    """Open a store as it stands now, whether or not a sweep is writing to it."""
    with store_file.to_read(path := Path(path).expanduser()) as database:
        yield Store(path, database)


@contextmanager
def writing(path: str | PathLike[str]) -> Iterator[Store]:
    """Open or create a store as its only writer. Nothing is written before `begin`."""
    with store_file.to_write(path := Path(path).expanduser()) as database:
        yield Store(path, database)
