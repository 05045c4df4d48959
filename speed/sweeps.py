"""What a sweep costs beyond its runs, and how well it uses the cores.

Times are by the clock, so that waiting for the disk and for other processes counts.
"""

import itertools
import pickle
import sqlite3
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import closing
from functools import partial
from pathlib import Path

import distributed

import minority_env as mg
from minority_agents import mixed_population
from timing import cases, peak_bytes, report, work

sweep = partial(mg.sweep, progress=False)
GRID = {"x": range(100)}
PLAIN = "a task and a commit for each run"
PLAIN_RUNS = 500


def tiny(x, seed):
    return {"double": 2.0 * x, "pair": [x, -x]}


def game(f_c, seed, n, rounds):
    return mg.Simulation(mixed_population(n, f_c), seed=seed).run(rounds)


def clock(call):
    start = time.perf_counter()
    call()
    return time.perf_counter() - start


def plain_sweep(executor, store):
    with closing(sqlite3.connect(store)) as database:
        database.execute("CREATE TABLE runs (result BLOB)")
        for result in executor.map(tiny, range(PLAIN_RUNS), range(PLAIN_RUNS)):
            with database:
                database.execute("INSERT INTO runs VALUES (?)", (pickle.dumps(result),))


def time_overhead(stores, runs, place, executor, plain_executor):
    runs = max(work(runs), len(GRID["x"]))

    def ours(store):
        return sweep(tiny, GRID, runs=runs // len(GRID["x"]), store=store, executor=executor)

    sweep(tiny, GRID, executor=executor)  # starts the workers
    plain = clock(partial(plain_sweep, plain_executor, next(stores))) / PLAIN_RUNS
    store = next(stores)
    each, peak = clock(partial(ours, store)) / runs, peak_bytes(partial(ours, next(stores)))
    report(f"sweep, each of {runs:,} tiny runs, stored, {place}", each, plain, PLAIN, peak)
    if executor == "threads":
        for name, read in ("resume", ours), ("load_sweep", mg.load_sweep):
            call = partial(read, store)
            report(f"{name}, each of {runs:,} runs", clock(call) / runs, None, "", peak_bytes(call))


def time_short_games(stores, runs):
    play = partial(game, n=31, rounds=1000)

    def ours():
        return sweep(play, {"f_c": [0.5]}, runs=runs, store=next(stores))

    loop = clock(lambda: [play(0.5, seed).as_dict() for seed in range(runs)]) / runs
    case = "sweep, each game of n = 31 and 1,000 rounds, stored"
    report(case, clock(ours) / runs, loop, "a loop that stores nothing", peak_bytes(ours))


def time_scaling(stores, rounds):
    def ours(workers):
        grid, settings = {"f_c": [0.0, 0.25, 0.5, 0.75]}, {"n": 301, "rounds": rounds}
        threads = {"executor": "threads", "workers": workers}
        return sweep(game, grid, runs=4, settings=settings, store=next(stores), **threads)

    times = [[clock(partial(ours, workers)) for workers in (1, 2)] for _ in range(2)]
    one, two = map(min, zip(*times, strict=True))
    case = f"sweep, 16 games of {rounds:,} rounds, two threads"
    report(case, two, one, f"one thread, or {one / two:.2f}x", peak_bytes(partial(ours, 2)))


def main(full=False):
    sweep(partial(game, n=31, rounds=10), {"f_c": [0.5]})  # compiles and imports
    with tempfile.TemporaryDirectory() as folder:
        stores = (Path(folder, f"{number}.db") for number in itertools.count())
        time_scaling(stores, work(10_000_000 if full else 1_500_000))
        time_short_games(stores, work(5000))
        with ThreadPoolExecutor() as pool:
            for runs in cases(1000, 100_000, 1_000_000)[: 2 + full]:
                time_overhead(stores, runs, "threads", "threads", pool)
            time_overhead(stores, 100_000, "one at a time", None, pool)
        with ProcessPoolExecutor() as pool:
            time_overhead(stores, 100_000 if full else 20_000, "processes", pool, pool)
        with (
            distributed.LocalCluster(
                n_workers=2,
                threads_per_worker=1,
                host="127.0.0.1",
                dashboard_address=None,
                scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
            ) as cluster,
            distributed.Client(cluster) as client,
        ):
            runs = 100_000 if full else 20_000
            time_overhead(stores, runs, "Dask", client, client.get_executor(pure=False))
