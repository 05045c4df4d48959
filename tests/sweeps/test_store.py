import itertools
import json
import shutil
import signal
import sqlite3
import sys
import threading
import time
import warnings
import zlib
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from functools import partial
from pathlib import Path

import numpy as np
import pytest

import minority_env as mg
from minority_env.sweeps import store_file
from minority_env.sweeps.store import open_to_read, open_to_write

sweep = partial(mg.sweep, progress=False)
posix = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals and limits")


def square(x, seed):
    return {"square": x * x, "digits": ("place", [seed % 10, seed // 10 % 10])}


def sql(path, statement):
    with closing(sqlite3.connect(path, isolation_level=None)) as database:
        return database.execute(statement).fetchall()


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir() if path.is_file()}


def assert_refused_untouched(path, cause):
    before = contents(path.parent)
    with pytest.raises(ValueError, match=cause):
        mg.load_sweep(path)
    with pytest.raises(ValueError, match=cause):
        sweep(square, {"x": [1, 2]}, store=path)
    assert contents(path.parent) == before


def test_the_documented_format_can_be_read_with_sqlite_alone(store):
    data = sweep(square, {"x": [3]}, store=store)
    assert list(contents(store.parent)) == [store.name]
    assert sql(store, "PRAGMA user_version") == [(2,)]
    assert sql(store, "PRAGMA journal_mode") == [("delete",)]
    query = "SELECT point, run, seed, fields, data FROM runs JOIN layouts ON layout = layouts.id"
    ((point, run, seed, fields, blob),) = sql(store, query)
    assert (json.loads(point), run, seed) == ({"x": 3}, 0, data.seed.item())
    dtype = [(field["name"], field["dtype"], tuple(field["shape"])) for field in json.loads(fields)]
    assert np.frombuffer(blob, dtype)["square"] == 9
    checksum = zlib.crc32(f"{fields}{point}{run}".encode() + blob)
    assert sql(store, "SELECT checksum FROM runs") == [(checksum,)]


@pytest.mark.parametrize("name", ["a b?c#d%20.db", ":memory:", "r\u00e9sum\u00e9'; --.db"])
def test_any_file_name_is_just_a_name(tmp_path, monkeypatch, name):
    monkeypatch.chdir(tmp_path)
    assert sweep(square, {"x": [1]}, store=name).identical(mg.load_sweep(name))
    assert list(contents(tmp_path)) == [name]


@pytest.mark.parametrize("text", [b"\n", b"x", b"f_c,volatility\n0.5,0.1\n" * 100])
def test_a_text_file_is_refused(store, text):
    store.write_bytes(text)
    assert_refused_untouched(store, "not a minority-env store")


def test_a_folder_is_refused(store):
    store.mkdir()
    assert_refused_untouched(store, "not a minority-env store")


def test_another_database_is_refused_without_replaying_its_log(store, tmp_path_factory):
    live = tmp_path_factory.mktemp("live") / store.name
    with closing(sqlite3.connect(live, isolation_level=None)) as database:
        database.executescript("PRAGMA journal_mode = WAL; CREATE TABLE runs (x)")
        shutil.copytree(live.parent, store.parent, dirs_exist_ok=True)
    assert_refused_untouched(store, "not a minority-env store")


def test_a_newer_format_is_refused(store):
    sweep(square, {"x": [1]}, store=store)
    sql(store, "PRAGMA user_version = 3")
    assert_refused_untouched(store, "format 3.*upgrade")


@pytest.mark.parametrize(
    "damage",
    [
        "DROP TABLE runs",
        "DELETE FROM sweep",
        "DELETE FROM sweep WHERE key = 'grid'",
        "UPDATE sweep SET value = '3' WHERE key = 'settings'",
    ],
)
def test_a_damaged_store_is_refused(store, damage):
    sweep(square, {"x": [1]}, store=store)
    sql(store, damage)
    assert_refused_untouched(store, "is damaged")


@pytest.mark.parametrize(
    ("damage", "lost"),
    [
        ("UPDATE runs SET data = zeroblob(length(data)) WHERE @", 1),
        ("UPDATE runs SET data = x'00' WHERE @", 1),
        ("UPDATE runs SET run = -1 WHERE @", 1),
        ("UPDATE runs SET point = CAST(x'7bff' AS TEXT) WHERE @", 1),
        ("UPDATE runs SET layout = 9 WHERE @", 1),
        ("DELETE FROM layouts", 6),
        ("UPDATE layouts SET fields = replace(fields, '<i8', 'O')", 6),
        ("UPDATE layouts SET fields = replace(fields, '<i8', ',i8')", 6),
        ("UPDATE layouts SET fields = CAST(fields AS BLOB)", 6),
    ],
)
def test_a_damaged_run_is_named_and_played_again_and_the_rest_are_kept(store, damage, lost):
    call = partial(sweep, square, {"x": [1, 2, 3]}, runs=2, store=store)
    whole = call()
    sql(store, damage.replace("@", """point = '{"x":2}' AND run = 1"""))
    named = """run 1 of '{"x":2}'""" if "data" in damage else ""
    with pytest.warns(UserWarning, match=f"damaged runs, {lost} in all: {named}"):
        assert mg.load_sweep(store).attrs["finished_runs"] == 6 - lost
    with pytest.warns(UserWarning, match="damaged runs"):
        assert call().identical(whole)
    with warnings.catch_warnings(action="error"):
        assert mg.load_sweep(store).identical(whole)


@pytest.mark.slow
@pytest.mark.parametrize("lost", [1, 100, 4096, 10_000])
def test_a_store_that_was_cut_short_is_refused(store, lost):
    sweep(square, {"x": range(500)}, store=store)
    store.write_bytes(store.read_bytes()[:-lost])
    assert_refused_untouched(store, "is damaged")


@pytest.mark.slow
def test_a_flipped_bit_is_reported_or_changes_nothing(store):
    data, refused = sweep(square, {"x": [1, 2.5]}, runs=2, store=store), 0
    whole = np.fromfile(store, np.uint8)
    for place in np.flatnonzero(whole)[::2]:
        flipped = whole.copy()
        flipped[place] ^= 1 << place % 7
        flipped.tofile(store)
        try:
            with warnings.catch_warnings(action="error"):
                loaded = mg.load_sweep(store)
        except (ValueError, OSError, UserWarning):
            refused += 1
        else:
            assert loaded.identical(data), place
    assert refused


def test_a_lock_that_was_opened_just_before_its_release_is_no_lock(store, monkeypatch):
    first, connect = open_to_write(store), store_file._connect

    def connect_as_the_first_ends(*arguments, **keywords):
        connection = connect(*arguments, **keywords)
        monkeypatch.undo()
        first.__exit__(None, None, None)
        return connection

    first.__enter__()
    monkeypatch.setattr(store_file, "_refuse_foreign", lambda path: None)
    monkeypatch.setattr(store_file, "_connect", connect_as_the_first_ends)
    with pytest.raises(BlockingIOError), open_to_write(store):
        pass  # a third writer would make a new lock file, and so get in too
    assert sweep(square, {"x": [2]}, store=store).square.item() == 4


def test_a_viewers_open_query_delays_commits_and_stops_nothing(store):
    with closing(sqlite3.connect(store, isolation_level=None, check_same_thread=False)) as viewer:

        def experiment(x, seed):
            if x == 0:
                viewer.executescript("BEGIN; SELECT count(*) FROM runs")
            time.sleep(0.06)
            if x == 3:
                assert viewer.execute("SELECT count(*) FROM runs").fetchall() == [(0,)]
                viewer.execute("COMMIT")
            return x

        data = sweep(experiment, {"x": [0, 1, 2, 3]}, store=store, replays=0)
    assert mg.load_sweep(store).identical(data)


def test_a_reader_who_may_not_write_still_keeps_commits_out_while_it_reads(store, monkeypatch):
    sweep(square, {"x": [1]}, store=store)
    monkeypatch.setattr("os.access", lambda *_, **__: False)
    with (
        open_to_read(store),
        closing(sqlite3.connect(store, timeout=0)) as writer,
        pytest.raises(sqlite3.OperationalError, match="locked"),
    ):
        writer.execute("BEGIN EXCLUSIVE")


def copy_during_a_commit(store, copy):
    """With its journal, as a kill would leave it, once the first pages have been overwritten."""
    with closing(sqlite3.connect(store, isolation_level=None)) as database:
        database.executescript(
            "PRAGMA cache_size = 1; BEGIN; UPDATE runs SET data = zeroblob(3000)"
        )
        for ending in "", "-journal":
            shutil.copy(f"{store}{ending}", f"{copy}{ending}")


def test_a_commit_that_a_kill_cut_short_is_undone_but_not_by_reading(store):
    data = sweep(square, {"x": range(300)}, store=store)
    copy_during_a_commit(store, killed := store.with_name("killed.db"))
    before = contents(store.parent)
    assert before[killed.name] != before[store.name]
    assert mg.load_sweep(killed).identical(data)
    assert contents(store.parent) == before
    assert sweep(square, {"x": range(300)}, store=killed).identical(data)
    assert sql(killed, "SELECT count(*) FROM runs") == [(300,)]


def test_the_journal_of_an_earlier_copy_does_no_harm(store):
    sweep(square, {"x": range(300)}, store=store)
    copy_during_a_commit(store, copy := store.with_name("copy.db"))
    data = sweep(square, {"x": range(300)}, runs=3, store=store)
    shutil.copy(store, copy)
    assert mg.load_sweep(copy).identical(data)
    assert copy.read_bytes() == store.read_bytes()
    sweep(square, {"x": [0]}, store=copy)
    assert mg.load_sweep(copy).equals(data)


def test_a_call_that_is_refused_for_its_size_changes_nothing(store, monkeypatch):
    call = partial(sweep, lambda seed: np.zeros(10_000), {}, store=store)
    call(runs=2)
    before = store.read_bytes()
    monkeypatch.setattr("minority_env._support.memory._headrooms", lambda: [10**8])
    with pytest.raises(ValueError, match="GB of memory"):
        call(runs=10_000)
    assert store.read_bytes() == before


def test_a_store_that_was_asked_for_more_than_memory_holds_still_loads(store, monkeypatch):
    def experiment(seed):
        if next(calls) >= 2:
            raise KeyboardInterrupt
        return np.ones(10_000)

    calls = itertools.count()
    sweep(experiment, {}, runs=2, store=store, replays=0)
    with pytest.raises(mg.SweepInterrupted):
        sweep(experiment, {}, runs=2000, store=store, replays=0)
    monkeypatch.setattr("minority_env._support.memory._headrooms", lambda: [10**8])
    assert mg.load_sweep(store).value.sum("value_axis_0").values.tolist() == [10_000] * 2


@posix
def test_a_store_on_a_windows_share(store, monkeypatch):
    """There the first part of a path becomes the host of its URI."""
    monkeypatch.setattr(Path, "as_uri", lambda path: f"file:/{path}")
    assert sweep(square, {"x": [1]}, store=store).identical(mg.load_sweep(store))


def test_missing_and_empty_files(store):
    with pytest.raises(FileNotFoundError, match="no store"):
        mg.load_sweep(store)
    with pytest.raises(FileNotFoundError, match="no such folder"):
        sweep(square, {"x": [1]}, store=store / "deeper.db")
    assert not store.exists()
    store.touch()
    with pytest.raises(ValueError, match="no sweep yet"):
        mg.load_sweep(store)
    assert sweep(square, {"x": [2]}, store=store).square.item() == 4


@pytest.mark.slow
def test_a_running_sweep_can_be_read_but_not_joined(store, start_script):
    reached, release = threading.Event(), threading.Event()

    def experiment(x, seed):
        if x == 1:
            time.sleep(0.06)  # This ends the batch that quick runs share.
        if x == 2:
            while mg.load_sweep(store).attrs["finished_runs"] < 2:
                time.sleep(0.01)
            reached.set()
            release.wait(60)
        return square(x, seed)

    with ThreadPoolExecutor() as background:
        first = background.submit(sweep, experiment, {"x": range(4)}, store=store, replays=0)
        try:
            assert reached.wait(60)
            np.testing.assert_array_equal(mg.load_sweep(store).square[:, 0], [0, 1, np.nan, np.nan])
            with pytest.raises(BlockingIOError, match="another sweep"):
                sweep(square, {"x": [9]}, store=store)
            other = start_script("mg.sweep(lambda x, seed: 0, {'x': [9]}, store='sweep.db')")
            assert "another sweep" in other.communicate()[1]
        finally:
            release.set()
    assert first.result().identical(mg.load_sweep(store))
    assert first.result().square.values.ravel().tolist() == [0, 1, 4, 9]


@pytest.mark.slow
@posix
def test_runs_are_stored_while_a_later_one_lasts_and_outlive_a_kill(store, start_script):
    process = start_script("""
        import os, signal, time

        def experiment(x, seed):
            if x == 1499:
                time.sleep(0.06)  # which ends the task that these quick runs share
            if x == 1500:
                while mg.load_sweep("sweep.db").finished_runs < 1500:
                    time.sleep(0.01)
                os.kill(os.getpid(), signal.SIGKILL)
            return x * x

        mg.sweep(experiment, {"x": range(2000)}, store="sweep.db", replays=0)
    """)
    assert process.wait() == -signal.SIGKILL
    assert mg.load_sweep(store).value.count() == 1500
    data = sweep(lambda x, seed: x * x, {"x": range(2000)}, store=store, replays=9)
    assert (data.value == data.x**2).all()
    assert sql(store, "SELECT count(*) FROM runs") == [(2000,)]


@pytest.mark.slow
@posix
def test_a_full_disk_stops_the_sweep_and_loses_no_stored_run(store, start_script):
    process = start_script("""
        import resource, time

        def experiment(x, seed):
            print(x)
            time.sleep(0.02)
            return {"bulk": [x] * 1000}

        sweep = mg.sweep
        resource.setrlimit(resource.RLIMIT_FSIZE, (300_000, 300_000))
        try:
            sweep(experiment, {"x": range(100)}, store="sweep.db")
        except OSError as error:
            assert error.data.finished_runs > mg.load_sweep("sweep.db").finished_runs
            raise
    """)
    begun, complaint = process.communicate()
    assert "OSError: cannot use sweep.db" in complaint
    assert "AssertionError" not in complaint
    assert 0 < mg.load_sweep(store).attrs["finished_runs"] < len(begun.split()) < 99
    data = sweep(lambda x, seed: {"bulk": [x] * 1000}, {"x": range(100)}, store=store, replays=9)
    assert (data.bulk == data.x).all()
