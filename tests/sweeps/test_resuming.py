import functools
import importlib
import itertools
import os
import queue
import random
import shutil
import sys
import time
from argparse import Namespace
from dataclasses import dataclass, make_dataclass
from functools import partial
from pathlib import Path
from types import ModuleType, SimpleNamespace

import networkx
import numpy as np
import pandas as pd
import pytest
import scipy.sparse
import scipy.stats
from hypothesis import given, settings
from hypothesis import strategies as st

import minority_env as mg
from minority_agents import mixed_population
from minority_env.sweeps import SweepError, replays, resuming

sweep = partial(mg.sweep, progress=False)
NINE = {"x": range(9)}


def counted(calls):
    def experiment(x, seed):
        calls.append((x, seed))
        return {"y": x + np.random.default_rng(seed).random()}

    return experiment


def game(burn_in=100, **policy_settings):
    def experiment(f_c, seed):
        sim = mg.Simulation(mixed_population(21, f_c, **policy_settings), seed=seed)
        sim.run(burn_in)
        return sim.run(300)

    return experiment


def from_source(source):
    """An experiment as a notebook defines it: in no file, and afresh each time."""
    scope = {"__name__": "notebook"}
    exec(source, scope)
    return scope["experiment"]


def assert_refused(store, cause, *arguments, **keywords):
    before = store.read_bytes()
    with pytest.raises(ValueError, match=f"holds a different experiment: .*{cause}"):
        sweep(*arguments, store=store, **keywords)
    assert store.read_bytes() == before


@pytest.fixture
def slow_replays(monkeypatch):
    """The first replays on resuming seem to take an hour."""
    clock = SimpleNamespace(perf_counter=itertools.count(0, 3600).__next__)
    monkeypatch.setattr(replays, "time", clock)


def test_more_points_and_runs_cost_only_themselves_and_the_replays(store):
    calls = []
    sweep(counted(calls), NINE, runs=2, store=store)
    earlier = set(calls)
    calls.clear()
    data = sweep(counted(calls), {"x": range(11)}, runs=3, store=store)
    assert len(calls) == 18 + (33 - 18) + 2  # The last two are the repeats.
    assert earlier <= set(calls)
    assert data.identical(sweep(counted([]), {"x": range(11)}, runs=3))


@pytest.mark.slow
@settings(max_examples=20)
@given(
    st.lists(
        st.tuples(st.lists(st.integers(0, 5), min_size=1, unique=True), st.integers(1, 3)),
        min_size=1,
        max_size=4,
    )
)
def test_any_series_of_calls_equals_fresh_sweeps(tmp_path_factory, series):
    store, calls = tmp_path_factory.mktemp("series") / "sweep.db", []
    for values, runs in series:
        data = sweep(counted(calls), {"x": values}, runs=runs, store=store, replays=0)
        assert data.identical(sweep(counted([]), {"x": values}, runs=runs))
    wanted = {(x, run) for values, runs in series for x in values for run in range(runs)}
    assert len(calls) == len(wanted)
    stored = mg.load_sweep(store).y.to_series().dropna()
    assert set(stored.index) == wanted


def test_another_seed_axis_or_setting_is_refused_even_if_it_changes_no_result(store):
    def constant(**keywords):
        return 0

    same = {"grid": NINE, "settings": {"burn_in": 10, "crowd": mixed_population(21, 0.5)}}
    sweep(constant, store=store, **same)
    for cause, change in [
        ("the seed was 0 and is now 1", {"seed": 1}),
        ("the list of axes", {"grid": NINE | {"y": [1]}}),
        ("burn_in was 10 and is now 20", {"settings": same["settings"] | {"burn_in": 20}}),
        ("crowd was", {"settings": same["settings"] | {"crowd": mixed_population(21, 0.6)}}),
        ("burn_in is gone", {"settings": {}}),
        ("extra is new", {"settings": same["settings"] | {"extra": 1}}),
    ]:
        assert_refused(store, cause, constant, **same | change)
    sweep(constant, NINE, store=store, settings=same["settings"] | {"burn_in": np.float64(10)})


@pytest.mark.parametrize(
    "setting", [lambda k: [0] * 2000 + [k], lambda k: np.eye(50) * k, lambda k: Path(str(k)), range]
)
def test_settings_count_by_value_however_large(store, setting):
    for _ in range(2):
        sweep(lambda **_: 0, {}, settings={"s": setting(1)}, store=store)
    assert_refused(store, "s was", lambda **_: 0, {}, settings={"s": setting(2)})


@pytest.mark.slow
@pytest.mark.parametrize("shares", [[0.0, 1.0], [1.0, 0.0]])
@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"burn_in": 101}, r"run 0 \(f_c=\d.0, seed=\d+\) gives"),
        ({"alpha": 0.2}, r"run 0 \(f_c=0.0, seed=\d+\) gives"),
        ({"strategies": 3}, r"run 0 \(f_c=1.0, seed=\d+\) gives"),
    ],
)
def test_a_changed_game_is_refused_wherever_on_the_grid_it_shows(store, shares, change, cause):
    sweep(game(), {"f_c": shares}, store=store)
    assert_refused(store, cause, game(**change), {"f_c": shares}, replays=2)
    assert_refused(
        store, cause, game(**change), {"f_c": [0.5]}, replays=2
    )  # none of it is stored yet


@pytest.mark.parametrize("corner", [(0, 0), (0, 4), (4, 0), (4, 4)])
def test_a_change_that_no_code_shows_is_caught_at_the_corners_first(store, corner):
    hidden = queue.Queue()  # No hash looks into what cannot be pickled, as into a database.

    def experiment(x, y, seed):
        return float((x, y) in hidden.queue)

    grid = {"x": range(5), "y": range(5)}
    sweep(experiment, grid, store=store)
    hidden.put(corner)
    assert_refused(store, "gives value = 1.0 instead of 0.0", experiment, grid, replays=4)


@pytest.mark.slow
@pytest.mark.parametrize(
    "source",
    [
        "def experiment(x, seed): return x == @",
        "ODD = @\ndef experiment(x, seed): return x == ODD",
        "ODD = {1.5, @}\ndef experiment(x, seed): return x in ODD",
        "ODD = {@: 1}\ndef experiment(x, seed): return ODD.get(x, 0)",
        "import argparse\nA = argparse.Namespace(odd=@)\nexperiment = lambda x, seed: x == A.odd",
        "def experiment(x, seed, odd=@): return x == odd",
        "ODD = {'x': [@]}\ndef experiment(x, seed): return any(x == odd for odd in ODD['x'])",
        "def helper(x): return x == @\ndef experiment(x, seed): return helper(x)",
        "RULES = {'a': lambda x: x == @}\ndef experiment(x, seed): return RULES['a'](x)",
        "class Rule:\n def say(self, x): return x == @\nexperiment = lambda x, seed: Rule().say(x)",
        "from functools import partial\nexperiment = partial(lambda x, seed, o: x == o, o=@)",
        "class Call:\n def __call__(self, x, seed): return x == self.odd\n"
        "experiment = Call()\nexperiment.odd = @",
        "import numpy\nODD = numpy.arange(5000) == @\nexperiment = lambda x, seed: ODD[x]",
        "import functools\nodd = functools.cache(lambda: @)\nexperiment = lambda x, seed: odd()",
        "import numba\nodd = numba.njit(lambda: @)\nexperiment = lambda x, seed: odd.py_func()",
        "class A:\n odd = property(lambda _: @)\nclass B(A): ...\nexperiment = lambda **_: B().odd",
        "import minority_agents as ma\nWHO = [ma.Frozen(ma.Classical(@))]\n"
        "experiment = lambda x, seed: len(WHO)",
        "import enum\nK = enum.Enum('K', {'a': 99, 'b': 98})(@)\nexperiment = lambda **_: K is K",
        "import threading\nL = threading.Lock()\nexperiment = lambda x, seed: L.locked() + @",
    ],
)
def test_changed_code_or_values_are_refused_though_no_replay_would_show_it(store, source):
    for _ in range(2):
        sweep(from_source(source.replace("@", "99")), NINE, store=store)
    assert_refused(store, "experiment.* changed", from_source(source.replace("@", "98")), NINE)


def test_a_cap_that_no_run_reaches_is_refused_until_the_sample_is_accepted(store):
    def capped(cap):
        return lambda x, seed: min(cap, np.random.default_rng(seed).random())

    grid = {"x": [1, 2, 3]}
    old = sweep(capped(2), grid, runs=50, store=store)
    assert_refused(store, r"experiment\.cap changed.*replays=20", capped(3), grid)
    sweep(capped(3), grid, store=store, replays=3)
    assert sweep(capped(3), grid, runs=50, store=store).identical(old)


def test_changed_code_is_refused_even_with_replays_off(store):
    def timed(factor):
        return lambda x, seed: {"y": factor * x, "time": time.perf_counter()}

    for runs in 1, 2:
        sweep(timed(1), NINE, runs=runs, store=store, replays=0)
    assert_refused(store, "factor changed", timed(100), NINE, runs=3, replays=0)


def test_a_refusal_after_replays_carries_the_stored_runs(store, monkeypatch):
    def experiment(seed):
        return len(os.environ["WORD"])

    monkeypatch.setenv("WORD", "one")
    stored = sweep(experiment, {}, store=store)
    monkeypatch.setenv("WORD", "three")
    with pytest.raises(ValueError, match="replayed") as caught:
        sweep(experiment, {}, store=store)
    assert caught.value.data.identical(stored)


@pytest.mark.parametrize(
    ("points", "runs", "replayed"), [(1, 8, 8), (1, 50, 20), (3, 50, 20), (30, 2, 30)]
)
def test_resuming_replays_every_point_and_at_least_twenty_runs_or_all(
    store, points, runs, replayed
):
    calls = []
    for _ in range(2):
        calls.clear()
        sweep(counted(calls), {"x": range(points)}, runs=runs, store=store)
    assert len(calls) == len(set(calls)) == replayed
    assert {x for x, _ in calls} == set(range(points))


def tensor(k):
    return pytest.importorskip("torch").tensor([1.0, k])


def linear_layer(k):
    torch = pytest.importorskip("torch")
    layer = torch.nn.Linear(1, 1, bias=False)
    torch.nn.init.constant_(layer.weight, k)
    return layer


@pytest.mark.parametrize(
    "make",
    [
        lambda k: pd.DataFrame({"a": [1, k], "b": ["x", "y"]}),
        lambda k: pd.Series([1, k]).to_xarray(),
        lambda k: networkx.cycle_graph(3 + k),
        lambda k: networkx.Graph([(0, 1, {"weight": k})]),
        lambda k: scipy.sparse.csr_array([[0, k]]),
        lambda k: scipy.stats.norm(k),
        lambda k: np.vectorize(lambda x: x + k),
        lambda k: np.poly1d([1, k]).__call__,
        pytest.param(tensor, marks=pytest.mark.slow),
        pytest.param(linear_layer, marks=pytest.mark.slow),
    ],
)
def test_a_librarys_object_counts_by_its_content(store, make):
    def naming(value):
        return lambda seed: value is None

    first, same, other = make(1), make(1), make(2)
    sweep(naming(first), {}, store=store)
    scipy.stats.norm.rvs()  # A distribution holds NumPy's global generator, which this moves on.
    sweep(naming(same), {}, store=store)
    assert_refused(store, r"experiment\.value\S* changed", naming(other), {})


def test_looking_at_a_graph_is_no_edit_and_hides_none(store):
    graph = networkx.cycle_graph(5)

    def experiment(seed):
        return graph.degree[0]

    sweep(experiment, {}, runs=2, store=store)
    assert len(graph.edges) == len(graph.adj)
    sweep(experiment, {}, runs=2, store=store)
    graph.add_edge(2, 4)
    assert_refused(store, "graph changed", experiment, {})


def test_the_state_of_a_librarys_own_globals_is_no_edit(store):
    draw = random.random

    def experiment(seed):
        return draw is None or sys.stdout is None or os.environ is None

    for _ in range(2):
        sweep(experiment, {}, store=store)
        draw()


@pytest.mark.parametrize("use", ["import lib\nf = lambda x: lib.f(x)", "from lib import f"])
def test_an_upgrade_of_a_library_is_no_edit(store, tmp_path, monkeypatch, use):
    releases = [
        "def f(x): return x",
        "import functools\n@functools.cache\ndef f(x): return x",
        "def checked(g): return lambda x: g(x)\n@checked\ndef f(x): return x",
        "class Identity:\n def __call__(self, x): return x\nf = Identity()",
    ]
    for runs, release in enumerate(releases, 1):
        library = ModuleType("lib")
        library.__file__ = str(tmp_path / "site-packages" / "lib.py")
        exec(release, vars(library))
        monkeypatch.setitem(sys.modules, "lib", library)
        experiment = from_source(f"{use}\nexperiment = lambda x, seed: f(x)")
        assert sweep(experiment, NINE, runs=runs, store=store).value.sum() == 36 * runs


def test_the_hashes_do_not_depend_on_where_or_how_this_package_defines_things(store, monkeypatch):
    source = (
        "import collections, minority_env as mg\n"
        "GAME, GAMES = mg.Game(5), collections.deque([mg.Game(7)])\n"
        "def experiment(seed): return GAME.n + GAMES[0].n + callable(mg.Simulation)"
    )
    sweep(from_source(source), {}, store=store)
    later = make_dataclass("Game", [("n", int), ("later_rule", object, None)])
    later.__module__ = "minority_env.elsewhere"
    monkeypatch.setattr(mg, "Game", later)
    monkeypatch.setattr(mg, "Simulation", functools.cache(mg.load_sweep))
    assert sweep(from_source(source), {}, runs=2, store=store).value.sum() == 2 * 13


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("", "# moved\n\n"),
        ("def odd():\n 'One.'\n return 1", "def odd():\n 'Two.'\n return 1"),
        ("def odd(): return sum([1][:])", "def odd():\n 'One.'\n return sum([1][:])"),
        ("def unused(): return 1", "def unused(): return 2"),
        ("A.runs, A.plot = 2, 'a.png'", "A.runs, A.plot = 20, 'b.png'"),
        ("CACHE.update(a=1, b=2)", "CACHE.update(b=2, a=1)"),
    ],
)
def test_what_cannot_change_a_result_is_no_change(store, before, after):
    source = (
        "import argparse\nA, CACHE, odd = argparse.Namespace(size=3), {}, int\n@\n"
        "def experiment(x, seed): return odd() + A.size + CACHE.get(x, 0)"
    )
    first = sweep(from_source(source.replace("@", before)), NINE, store=store)
    assert sweep(from_source(source.replace("@", after)), NINE, store=store).identical(first)


def test_what_the_runs_themselves_change_is_no_edit(store):
    source = "CACHE = {}\nexperiment = lambda x, seed: CACHE.setdefault(x, x * x)"
    same = from_source(source)
    for experiment in same, same, from_source(source):
        assert sweep(experiment, NINE, store=store).value.sum() == 204


def test_what_the_runs_change_is_noted_before_a_kill_can_leave_runs_in_the_store(store):
    killed = store.with_name("killed.db")
    source = (
        "import time\nLOG = [time.perf_counter()]\n"
        "def experiment(x, seed, pause): return LOG.append(x) or pause(x) or x"
    )

    def copy_the_store(x):
        time.sleep(0.06 * (x == 8))  # The check follows this run, and then storing begins.
        if x == 1 and not killed.exists():
            shutil.copy(store, killed)

    sweep(from_source(source), NINE, settings={"pause": copy_the_store}, store=store)
    assert mg.load_sweep(killed).attrs["finished_runs"] == 2
    data = sweep(from_source(source), NINE, settings={"pause": copy_the_store}, store=killed)
    assert data.value.sum() == 36


def test_state_in_a_default_hides_no_edit_of_the_code(store):
    source = "experiment = lambda x, seed, cache={}: cache.setdefault(x, x == @)"
    sweep(from_source(source.replace("@", "99")), NINE, store=store)
    assert_refused(store, "experiment changed", from_source(source.replace("@", "98")), NINE)


def test_an_environment_variable_is_caught_at_any_of_many_points(store, monkeypatch):
    def experiment(x, seed):
        return x == int(os.environ["ODD"])

    monkeypatch.setenv("ODD", "-1")
    sweep(experiment, {"x": range(500)}, store=store)
    monkeypatch.setenv("ODD", "123")
    assert_refused(store, "x=123,", experiment, {"x": [0]})


@pytest.mark.parametrize(("runs", "replayed"), [(1, 3), (6, 5), (10, 9)])
def test_slow_replays_end_at_a_tenth_of_the_stored_work(store, slow_replays, runs, replayed):
    calls = []
    for _ in range(2):
        calls.clear()
        sweep(counted(calls), NINE, runs=runs, store=store)
    assert len({x for x, _ in calls}) == len(calls) == replayed


def test_a_store_from_another_python_is_replayed_at_every_point(store, slow_replays, monkeypatch):
    sweep(from_source("experiment = lambda x, seed: x == -1"), NINE, store=store)
    monkeypatch.setattr(resuming, "SCHEME", "another")
    for odd in range(9):
        assert_refused(
            store, f"x={odd},", from_source(f"experiment = lambda x, seed: x == {odd}"), NINE
        )
    sweep(from_source("experiment = lambda x, seed: x == -2"), NINE, store=store)


@pytest.mark.parametrize(
    "declaring",
    [
        lambda file: {"grid": {}, "settings": {"given": file}},
        lambda file: {"grid": {}, "settings": {"given": {"inputs": [file]}}},
        lambda file: {"grid": {}, "settings": {"given": Namespace(data=file)}},
        lambda file: {"grid": {"given": [file]}},
    ],
)
@pytest.mark.parametrize("replays", [None, 0])
def test_a_file_counts_by_its_content_if_a_path_declares_it(store, declaring, replays):
    file, log = store.with_name("data.txt"), store.with_name("log.txt")

    def experiment(given, seed):
        with log.open("a") as lines:
            return lines.write("played")

    call = declaring(file) | {"experiment": experiment, "replays": replays}
    file.write_text("99")
    sweep(store=store, **call)
    os.utime(file, (0, 0))
    sweep(store=store, **call)
    file.write_text("98")
    assert_refused(store, "the file .*data.txt changed", **call)


@pytest.mark.parametrize("kind", [str, Path])
def test_a_file_that_only_the_code_names_is_left_to_the_replays(store, kind):
    file = store.with_name("rows.txt")
    name = kind(file)

    def experiment(seed):
        return int(Path(name).read_text().split()[seed % 101])

    rows = ["1"] * 101
    file.write_text(" ".join(rows))
    seeds = sweep(experiment, {}, runs=8, store=store).seed.values
    file.write_text("\n".join(rows))
    sweep(experiment, {}, runs=8, store=store)
    rows[seeds[2] % 101] = "999"
    file.write_text(" ".join(rows))
    assert_refused(store, "run 2 .* gives value = 999", experiment, {})


def test_an_output_named_by_a_string_and_the_store_itself_are_no_inputs(store):
    output = store.with_name("out.csv")
    settings = {"output": str(output), "store": store, "folder": store.parent}
    for runs in 1, 2, 3:
        data = sweep(lambda **_: 0, {}, runs=runs, settings=settings, store=store)
        data.to_dataframe().to_csv(output)
    assert data.attrs["finished_runs"] == 3


@pytest.mark.parametrize(
    "source",
    [
        "import helper\ndef experiment(x, seed): return helper.is_odd(x)",
        "from helper import is_odd\ndef experiment(x, seed): return is_odd(x)",
        "def experiment(x, seed):\n import helper\n return helper.is_odd(x)",
    ],
)
def test_a_helpers_helper_counts_even_if_it_was_saved_but_not_reloaded(store, modules, source):
    modules(helper="import deeper\ndef is_odd(x): return deeper.odd() == x")
    modules(deeper="def odd(): return 99")
    importlib.import_module("helper")
    modules(deeper="def odd(): return 3")
    sweep(from_source(source), NINE, store=store)
    importlib.reload(sys.modules["deeper"])
    assert_refused(store, "(odd changed|x=3,)", from_source(source), NINE)


def test_an_object_in_the_settings_counts(store):
    class Rule:
        odd = 99

    def experiment(x, seed, rule, options):
        return x == rule.odd

    same = {"rule": Rule(), "options": Namespace(sizes={1, 2})}
    sweep(experiment, NINE, settings=same, store=store)
    other = same | {"options": Namespace(sizes={1, 3})}
    assert_refused(store, "options was", experiment, NINE, settings=other)
    same["rule"].odd = 3
    assert_refused(store, "settings.rule.odd changed", experiment, NINE, settings=same)


@pytest.mark.slow
def test_an_unchanged_script_is_seen_to_be_so_by_the_next_process(
    modules, start_script, monkeypatch
):
    modules(
        helper="""
        import dataclasses, enum, functools, typing
        import numba, numpy as np, minority_env as mg
        from minority_agents import Frozen, WithPayoff, mixed_population

        NAMES = {"one", "two", "three", "four"}
        Mood = enum.Enum("Mood", "CALM WILD")

        @mg.compiled
        class Sides(typing.NamedTuple):
            sides: np.ndarray

        @dataclasses.dataclass(frozen=True)
        class Sitting(mg.Policy):
            def spawn(self, game, rng): return Sides(np.zeros(self.n))

        @mg.compiled
        def rewards(attendance): return 0.0, 1.0

        @numba.njit
        def never(): return 0

        @functools.cache
        def size():
            import math
            parts = NAMES, Mood, Sitting(2), never, mixed_population(3, 0.5), {"a", "b"}, math
            parts += mg.Schedule([1, 2]), Frozen(WithPayoff(Sitting(2), rewards))
            return len(parts) + ("c" in {"a", "b", "d"})
        """
    )
    source = """
        import argparse, helper
        __file__ = "script.py"
        from minority_agents import mixed_population
        sim = mg.Simulation(mixed_population(5, 0.5), capacity=mg.Schedule([1, 2]), seed=0)
        sim.run(10)
        settings = {"who": sim.population(), "capacity": sim.game.capacity}
        options = argparse.Namespace(store="sweep.db")
        experiment = lambda x, **_: print("called") or helper.size() + len(options.store)
        mg.sweep(experiment, {"x": range(9)}, settings=settings, store=options.store)
    """
    calls = []
    for hashing in "12":
        monkeypatch.setenv("PYTHONHASHSEED", hashing)
        calls.append(start_script(source).communicate()[0].count("called"))
    assert calls == [9 + 2, 9]


def test_objects_on_the_grid_resume_by_their_labels(store):
    def experiment(rule, seed):
        return rule(2)

    def times(factor):
        return lambda x: factor * x

    sweep(experiment, {"rule": {"a": times(1), "b": times(2)}}, store=store)
    sweep(experiment, {"rule": {"c": times(3)}}, store=store)
    assert mg.load_sweep(store).value.sel(rule=["a", "b", "c"], run=0).values.tolist() == [2, 4, 6]
    edited = {"experiment": experiment, "grid": {"rule": {"b": times(4)}}}
    assert_refused(store, 'rule="b".factor changed', **edited)
    assert_refused(store, "rule='b'.* gives value = 8", replays=1, **edited)
    assert_refused(store, 'rule="b" was', experiment, {"rule": {"b": abs}})
    assert_refused(store, "experiment changed", lambda rule, seed: rule(3), {"rule": {"d": abs}})


@pytest.mark.parametrize(
    ("changed", "cause"),
    [
        (lambda seed: {"b": [1, 2]}, "no longer returns a"),
        (lambda seed: {"a": [1, 2, 3]}, r"the shape \(3,\) instead of \(2,\)"),
        (lambda seed: {"a": [1, 3]}, "gives another a"),
        (lambda seed: 1 / 0, "now fails with ZeroDivisionError"),
    ],
)
def test_the_reason_says_how_a_replay_differed(store, changed, cause):
    sweep(lambda seed: {"a": [1, 2]}, {}, store=store)
    assert_refused(store, cause, changed, {}, replays=1)


def test_the_reason_shows_where_a_long_setting_differs(store):
    def experiment(values, seed):
        return len(values)

    sweep(experiment, {}, settings={"values": [0] * 99 + [1]}, store=store)
    changed = {"values": [0] * 99 + [2]}
    assert_refused(store, r"0, 1\] and is now .*0, 2\]", experiment, {}, settings=changed)


def test_an_experiment_that_is_not_deterministic_resumes_only_without_replays(store):
    noise = np.random.default_rng(0)
    first = sweep(lambda seed: noise.random(), {}, store=store)
    assert_refused(store, "turn replays off", lambda seed: noise.random(), {}, runs=2)
    more = sweep(lambda seed: noise.random(), {}, runs=2, store=store, replays=0)
    assert more.value[0] == first.value[0] != more.value[1]


def test_a_store_with_no_runs_takes_any_experiment(store):
    with pytest.raises(SweepError):
        sweep(lambda x, seed: 1 / 0, NINE, store=store)
    data = sweep(lambda y, seed: y, {"y": [1]}, seed=5, store=store)
    assert data.identical(mg.load_sweep(store))


def test_strings_that_the_code_reads_stay_out_of_the_store(store):
    @dataclass
    class Login:
        token: str

    token, login = "hush-hush", Login("hush-hush")
    sweep(lambda seed: len(token + login.token), {}, store=store)
    assert b"hush" not in store.read_bytes()


@pytest.mark.parametrize("name", ["roth-erev", "win-stay-lose-shift", "independent-dqn"])
def test_a_crowd_that_has_learned_something_else_refuses_the_store(store, name):
    def experiment(policy, seed):
        return policy.n

    sim = mg.Simulation(mg.policy_class(name)(3), seed=0)
    sim.run(1)
    (young,), (twin,) = sim.population(), sim.population()
    sim.run(20)
    sweep(experiment, {}, settings={"policy": young}, store=store, replays=0)
    sweep(experiment, {}, settings={"policy": twin}, store=store, replays=0)
    for other in sim.population()[0], young.renewed([1]):
        assert_refused(
            store, "settings.policy", experiment, {}, settings={"policy": other}, replays=0
        )
