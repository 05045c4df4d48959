import collections
import gc
import importlib
import itertools
import multiprocessing
import os
import random
import signal
import sys
import threading
import time
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial

import joblib
import numba
import numpy as np
import pytest
import threadpoolctl

import minority_env as mg
from minority_agents import CoinFlip, mixed_population
from minority_env.sweeps import SweepError, SweepInterrupted
from minority_env.sweeps.experiment import Experiment

sweep = partial(mg.sweep, progress=False)
GRID = {"f_c": [0.0, 0.4, 1.0], "memory": [2, 3]}
posix = pytest.mark.skipif(sys.platform == "win32", reason="needs fork and POSIX signals")


def closure(rounds=500):
    return lambda f_c, memory, seed: mg.Simulation(
        mixed_population(21, f_c), memory=memory, seed=seed
    ).run(rounds)


@pytest.fixture(scope="module")
def serial():
    return sweep(closure(), GRID, runs=3)


@pytest.fixture(params=[None, "threads", "own"])
def executor(request):
    with ThreadPoolExecutor(2) as pool:
        yield pool if request.param == "own" else request.param


@pytest.mark.parametrize("workers", [None, -1, 1, 7])
@pytest.mark.parametrize("executor", ["threads", "own"], indirect=True)
def test_results_do_not_depend_on_the_workers(serial, executor, workers):
    assert sweep(closure(), GRID, runs=3, executor=executor, workers=workers).identical(serial)


@pytest.mark.parametrize("workers", [None, 1])
def test_by_default_the_calling_thread_plays_every_run(workers):
    data = sweep(lambda seed: threading.get_ident(), {}, runs=5, workers=workers)
    assert (data.value == threading.get_ident()).all()


@pytest.mark.slow
@pytest.mark.parametrize("method", [pytest.param("fork", marks=posix), "spawn"])
def test_a_closure_runs_and_resumes_in_other_processes(serial, store, method):
    sweep(closure(), GRID, store=store)
    with ProcessPoolExecutor(1, multiprocessing.get_context(method)) as pool:
        data = sweep(closure(), GRID, runs=3, store=store, executor=pool)
    assert data.identical(serial)
    assert mg.load_sweep(store).identical(serial)


@pytest.mark.slow
@posix
def test_what_cannot_be_pickled_runs_in_this_process_and_is_explained_elsewhere(executor):
    lock = threading.Lock()

    def experiment(seed):
        return lock.locked()

    assert not sweep(experiment, {}, executor=executor).value.item()
    with (
        ProcessPoolExecutor(1, multiprocessing.get_context("fork")) as pool,
        pytest.raises(SweepError, match=r"cannot be sent to other processes .*lock"),
    ):
        sweep(experiment, {}, executor=pool)
    with pytest.raises(TypeError, match="cannot be sent to other processes"):
        sweep(experiment, {}, workers=-1)


@pytest.mark.slow
def test_workers_are_processes_that_give_the_same_results_and_end_with_the_sweep(serial):
    def experiment(**keywords):
        return closure()(**keywords).as_dict() | {"process": os.getpid()}

    data = sweep(experiment, GRID, runs=3, workers=2, replays=0)
    assert data.drop_vars("process").equals(serial)
    alive = {os.getpid(), *(child.pid for child in multiprocessing.active_children())}
    assert alive.isdisjoint(np.unique(data.process))


@pytest.mark.slow
def test_the_repeat_has_as_many_blas_threads_as_a_worker_so_that_sums_round_alike():
    def experiment(seed):
        pools = threadpoolctl.ThreadpoolController().select(user_api="blas").info()
        return max((pool["num_threads"] for pool in pools), default=1)

    before = experiment(0)
    assert sweep(experiment, {}, executor="processes", workers=1).attrs["finished_runs"] == 1
    assert experiment(0) == before


@pytest.fixture
def forked():
    with ProcessPoolExecutor(1, multiprocessing.get_context("fork")) as pool:
        yield pool


@pytest.mark.slow
@posix
def test_a_reused_pool_runs_each_sweeps_own_classes(forked):
    @dataclass
    class Reader:
        def read(self):
            return chance

    def experiment(reader, seed):
        return {"read": reader.read(), "same": type(reader) is Reader}

    for chance in 0.1, 0.9, 0.1:
        data = sweep(experiment, {"reader": [Reader()]}, executor=forked)
        assert [values.item() for values in data.values()] == [chance, True]


@pytest.mark.slow
@posix
def test_a_value_that_numba_froze_in_a_reused_pool_is_refused(forked):
    @numba.njit
    def jitted():
        return chance

    chance = 0.1
    assert sweep(lambda seed: jitted.py_func(), {}, executor=forked).value.item() == 0.1
    chance = 0.9
    with pytest.raises(ValueError, match=r"gives value = 0\.9 instead of 0\.1"):
        sweep(lambda seed: jitted.py_func(), {}, executor=forked)


@pytest.mark.slow
@posix
def test_a_module_that_is_not_as_the_workers_have_it_is_refused(forked, modules, store):
    modules(helper="SCALE = 1\ndef size(): return 2 * SCALE")
    helper = importlib.import_module("helper")

    def size(**options):
        return sweep(lambda seed: helper.size(), {}, executor=forked, **options).value.item()

    assert size() == 2
    helper.SCALE = 10
    with pytest.raises(ValueError, match=r"value = 20 instead of 2.*import your modules afresh"):
        size(store=store)
    assert mg.load_sweep(store).attrs["finished_runs"] == 0
    modules(helper="SCALE = 1\ndef size(): return 3 * SCALE")
    importlib.reload(helper)
    with pytest.raises(ValueError, match="value = 3 instead of 2"):
        size()


@pytest.mark.slow
@posix
def test_workers_import_the_users_modules_so_each_class_exists_once(forked, modules):
    forked.submit(int).result()  # Its process begins before the modules are imported.
    modules(
        kinds="""
        import enum, functools
        class Size(enum.Enum):
            SMALL = 11, 2
            def __init__(self, n, memory): self.n = n

        REGISTRY = {}
        class Crowd:
            def __init_subclass__(cls): REGISTRY[cls.__name__] = cls
        class Few(Crowd):
            @functools.cached_property
            def n(self): return 3

        @functools.singledispatch
        def count(value): return 0
        count.register(Few, lambda crowd: crowd.n)
        """,
        crowds="""
        def is_small(size):
            from kinds import Size
            return size is Size.SMALL
        """,
    )
    kinds, crowds = importlib.import_module("kinds"), importlib.import_module("crowds")

    def experiment(size, seed):
        return np.array([crowds.is_small(size), size.n, kinds.count(kinds.REGISTRY["Few"]())])

    data = sweep(experiment, {}, settings={"size": kinds.Size.SMALL}, executor=forked)
    assert data.value.values.tolist() == [[1, 11, 3]]


@pytest.mark.slow
@posix
def test_a_module_that_a_worker_lacks_is_named(forked, modules, tmp_path):
    forked.submit(int).result()
    modules(helper="def experiment(seed): return 0")
    experiment = importlib.import_module("helper").experiment
    (tmp_path / "helper.py").unlink()
    with pytest.raises(SweepError, match=r"'helper'.*every worker can import"):
        sweep(experiment, {}, executor=forked)


@pytest.mark.slow
def test_a_compiled_policy_from_the_users_module_plays_in_other_processes(modules):
    modules(
        sitting="""
        import dataclasses, typing, numpy as np, minority_env as mg
        SIDE = 1

        @mg.compiled
        class Sides(typing.NamedTuple):
            sides: np.ndarray

            def act(self, state, rng):
                self.sides[:] = SIDE
                return self.sides

            def learn(self, outcome, actions): pass

        @dataclasses.dataclass(frozen=True)
        class Sitting(mg.Policy):
            def spawn(self, game, rng): return Sides(np.zeros(self.n, np.int8))

        def experiment(seed): return mg.Simulation(Sitting(5), seed=seed).run(9).mean_attendance
        """
    )
    sitting = importlib.import_module("sitting")
    assert sweep(sitting.experiment, {}, executor="processes", workers=1).value.item() == 5


@pytest.mark.slow
@posix
def test_a_pool_keeps_nothing_for_each_sweep(forked):
    def kept(seed):
        return sum(type(each) is Experiment for each in gc.get_objects())

    before = sweep(kept, {}, executor=forked, replays=0).value.item()
    for _ in range(10):
        sweep(lambda seed: 0, {}, executor=forked)
    assert sweep(kept, {}, executor=forked, replays=0).value.item() <= before + 1


@posix
@pytest.mark.slow
def test_a_forked_pool_works_after_the_parent_has_used_openmp(start_script, monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "2")
    process = start_script("""
        import multiprocessing, signal
        from concurrent.futures import ProcessPoolExecutor
        import numpy as np
        from sklearn.cluster import KMeans

        def experiment(seed):
            points = np.random.default_rng(seed).random((2000, 2))
            return KMeans(2, n_init=1, max_iter=2).fit(points).inertia_

        experiment(0)
        fork = multiprocessing.get_context("fork")
        with ProcessPoolExecutor(1, fork, signal.alarm, (120,)) as pool:  # ends a hung worker
            print(mg.sweep(experiment, {}, executor=pool).finished_runs)
    """)
    assert process.communicate()[0] == "1\n"


@pytest.mark.parametrize("executor", [None, "own"], indirect=True)
@pytest.mark.parametrize("generator", [random, np.random])
def test_runs_that_seed_a_global_generator_do_not_disturb_each_other(executor, generator):
    def experiment(x, seed):
        generator.seed(seed % 2**32)
        time.sleep(0.002)
        return generator.random()

    data = sweep(experiment, {"x": range(4)}, runs=3, executor=executor)
    assert data.value.values.ravel().tolist() == [
        experiment(0, seed) for seed in data.seed.values.ravel().tolist()
    ]


@pytest.mark.parametrize(
    ("executor", "workers"),
    [(None, None), ("own", 2), pytest.param(None, 2, marks=pytest.mark.slow)],
    indirect=["executor"],
)
def test_runs_that_set_a_global_are_right(store, executor, workers):
    shared = {}

    def experiment(x, y, seed):
        shared["x"] = x
        time.sleep(0.005)
        return shared["x"]

    grid = {"x": range(4), "y": range(5)}
    data = sweep(experiment, grid, runs=2, store=store, workers=workers, executor=executor)
    assert (data.value == data.x).all()
    assert mg.load_sweep(store).identical(data)


def test_state_that_outlasts_a_run_is_refused_early_and_older_runs_are_kept(store, executor):
    calls = []

    def experiment(x, seed):
        time.sleep(0.002)
        calls.append(x)
        return x and len(calls)

    sweep(experiment, {"x": [0]}, store=store)
    cause = r"do not follow from the seed.*run 0 \(x=.*replays=0"
    with pytest.raises(ValueError, match=cause) as caught:
        sweep(experiment, {"x": range(1, 2000)}, store=store, executor=executor, workers=1)
    assert 2 <= caught.value.data.attrs["finished_runs"] < 200
    assert mg.load_sweep(store).attrs["finished_runs"] == 1
    assert sweep(experiment, {"x": [1, 2]}, store=store, replays=0).attrs["finished_runs"] == 2


@pytest.mark.slow
@posix
@pytest.mark.parametrize("grid", [{}, {"x": [1, 2]}])
def test_state_that_outlasts_a_run_in_another_process_is_refused(forked, grid):
    calls = itertools.count()
    with pytest.raises(ValueError, match="do not follow from the seed"):
        sweep(lambda **_: next(calls), grid, runs=2, executor=forked)


def test_state_that_only_later_points_share_is_refused_before_any_run_is_stored(store):
    calls = itertools.count()
    with pytest.raises(ValueError, match="do not follow from the seed") as caught:
        sweep(lambda x, seed: x > 5 and next(calls), {"x": range(100)}, store=store)
    assert caught.value.data.value.sel(x=[0, 99]).notnull().all()
    assert mg.load_sweep(store).attrs["finished_runs"] == 0


def test_another_run_is_repeated_if_those_at_both_ends_fail():
    calls = itertools.count()
    with pytest.raises(ValueError, match=r"played again, run 0 \(x=1,"):
        sweep(lambda x, seed: next(calls) / (x % 2), {"x": range(3)})


@pytest.mark.parametrize(
    ("points", "runs", "repeated"),
    [(1, 1, []), (1, 50, [(0, 0), (0, 1)]), (9, 5, [(0, 0), (8, 0)])],
)
def test_the_check_repeats_the_first_run_of_the_first_and_of_the_last_point(points, runs, repeated):
    calls = collections.Counter()
    data = sweep(lambda x, seed: calls.update([seed]) or 0, {"x": range(points)}, runs=runs)
    expected = collections.Counter(data.seed.values.ravel().tolist())
    expected.update(data.seed.values[cell] for cell in repeated)
    assert calls == expected


def test_a_run_that_cannot_be_repeated_is_kept(tmp_path):
    data = sweep(lambda seed: (tmp_path / str(seed)).mkdir() or 1, {}, runs=3)
    assert data.value.sum() == 3


def test_threads_give_every_core_a_run_at_once():
    cores = joblib.cpu_count()
    everyone = threading.Barrier(cores, timeout=60)
    data = sweep(lambda seed: everyone.wait(), {}, runs=cores, executor="threads", replays=0)
    assert sorted(data.value.values) == list(range(cores))


def test_quick_runs_share_tasks_and_slow_ones_go_back():
    class Counting(ThreadPoolExecutor):
        tasks = 0

        def submit(self, *arguments):
            self.tasks += 1
            return super().submit(*arguments)

    calls = []

    def experiment(x, seed):
        calls.append(x)
        time.sleep(0.06 * (x % 500 == 499))
        return x

    with Counting(1) as pool:
        data = sweep(experiment, {"x": range(2000)}, executor=pool, workers=2, replays=0)
    assert sorted(calls) == data.value.values.ravel().tolist() == list(range(2000))
    assert pool.tasks < 1000


def test_a_failure_names_its_point_and_seed_and_keeps_the_other_runs(store, executor):
    def experiment(x, seed):
        return 6 // x

    with pytest.raises(SweepError, match=r"x=0, seed=\d+\) and 1 more failed with Zero") as caught:
        sweep(experiment, {"x": [0, 2, 3]}, runs=2, store=store, executor=executor)
    data, failures = caught.value.data, caught.value.failures
    np.testing.assert_array_equal(data.value, [[np.nan, np.nan], [3, 3], [2, 2]])
    assert data.identical(mg.load_sweep(store))
    assert {failure.seed for failure in failures} == set(data.seed.sel(x=0).values)
    assert "return 6 // x" in "".join(caught.value.__notes__)
    mended = sweep(
        lambda x, seed: 6 // x if x else 0, {"x": [0, 2, 3]}, runs=2, store=store, replays=2
    )
    assert mended.value.notnull().all()


def test_a_sweep_in_which_nothing_works_gives_up_early(executor):
    with pytest.raises(SweepError, match="0 of 30,000 runs") as caught:
        sweep(lambda x, seed: sys.exit("no"), {"x": range(3)}, runs=10_000, executor=executor)
    assert len(caught.value.failures) < 25


@pytest.mark.slow
@posix
def test_a_broken_pool_ends_the_sweep_and_keeps_what_finished(store):
    def experiment(x, seed):
        return os._exit(1) if x else x

    with (
        ProcessPoolExecutor(1, multiprocessing.get_context("fork")) as pool,
        pytest.raises(SweepError, match="executor broke down"),
    ):
        sweep(experiment, {"x": [0, 1]}, store=store, executor=pool, workers=1)
    np.testing.assert_array_equal(mg.load_sweep(store).value, [[0], [np.nan]])


@posix
def test_ctrl_c_stops_an_endless_run_and_keeps_what_finished(store, executor):
    stopped = threading.Event()

    def experiment(x, seed):
        if x == 2:
            sim = mg.Simulation(CoinFlip(11))
            try:
                signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
                sim.run(10**15)
            except BaseException:  # What a careless experiment makes of the stop is no result.
                stopped.set()
        time.sleep(0.06)
        return x

    with pytest.raises(SweepInterrupted, match="2 of 4 runs") as caught:
        sweep(experiment, {"x": range(4)}, store=store, executor=executor, workers=1, replays=0)
    assert stopped.wait(60)
    np.testing.assert_array_equal(caught.value.data.value[:, 0], [0, 1, np.nan, np.nan])
    assert mg.load_sweep(store).identical(caught.value.data)


def test_runs_that_finish_before_the_check_are_kept_on_ctrl_c(store):
    def experiment(x, seed):
        if x == 3:
            raise KeyboardInterrupt
        return x

    with pytest.raises(SweepInterrupted, match="1 of 4 runs") as caught:
        sweep(experiment, {"x": range(4)}, store=store)
    assert mg.load_sweep(store).identical(caught.value.data)


def test_no_run_is_left_on_a_daemon_thread_for_python_to_abort(executor):
    assert not sweep(lambda seed: threading.current_thread().daemon, {}, executor=executor).value


@pytest.mark.slow
@posix
def test_ctrl_c_ends_the_process_even_if_a_run_never_looks_up(start_script):
    process = start_script("""
        import signal, time

        signal.signal(signal.SIGINT, signal.default_int_handler)
        mg.sweep(lambda seed: print("begun", flush=True) or time.sleep(1e6), {})
    """)
    assert process.stdout.readline() == "begun\n"
    process.send_signal(signal.SIGINT)
    assert "SweepInterrupted" in process.communicate(timeout=60)[1]


def test_progress_counts_stored_runs_and_shows_the_time_left(store, capsys):
    sweep(lambda seed: 0, {}, runs=2, store=store)
    assert capsys.readouterr().err == ""
    mg.sweep(lambda seed: 0, {}, runs=5, store=store)
    shown = capsys.readouterr().err
    assert "2/5" in shown
    assert "<00:00" in shown.rpartition("5/5")[2]


def test_progress_survives_a_missing_standard_error(store, monkeypatch):
    monkeypatch.setattr(sys, "stderr", None)
    for _ in range(2):
        with pytest.raises(SweepError, match="1 of 2 runs"):
            mg.sweep(lambda x, seed: 1 / x, {"x": [0, 1]}, store=store)


@posix
@pytest.mark.slow
def test_ctrl_c_ends_processes_of_its_own(start_script):
    process = start_script("""
        import os, signal, time

        signal.signal(signal.SIGINT, signal.default_int_handler)
        experiment = lambda seed: print(os.getpid(), flush=True) or time.sleep(1e6)
        mg.sweep(experiment, {}, runs=9, executor="processes", workers=1)
    """)
    worker = int(process.stdout.readline())
    process.send_signal(signal.SIGINT)
    complaint = process.communicate(timeout=60)[1]
    assert "SweepInterrupted" in complaint
    assert complaint.count("Traceback") == 1, complaint
    with pytest.raises(ProcessLookupError):
        os.kill(worker, 0)
