from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import minority_env as mg
from minority_agents import mixed_population
from minority_env.sweeps import SweepError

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


def test_more_points_and_runs_cost_only_themselves_and_three_replays(store):
    calls = []
    sweep(counted(calls), NINE, runs=2, store=store)
    earlier = set(calls)
    data = sweep(counted(calls), {"x": range(11)}, runs=3, store=store)
    later = calls[18:]
    assert len(later) == 33 - 18 + 3
    assert sorted(x for x, _ in earlier.intersection(later)) == [0, 4, 8]
    assert data.identical(sweep(counted([]), {"x": range(11)}, runs=3))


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


@pytest.mark.parametrize("shares", [[0.0, 1.0], [1.0, 0.0]])
@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"burn_in": 101}, "burn_in was 100 and is now 101"),
        ({"alpha": 0.2}, r"run 0 \(f_c=0.0, seed=\d+\) gives"),
        ({"strategies": 3}, r"run 0 \(f_c=1.0, seed=\d+\) gives"),
    ],
)
def test_a_changed_game_is_refused_wherever_on_the_grid_it_shows(store, shares, change, cause):
    sweep(game(), {"f_c": shares}, store=store)
    assert_refused(store, cause, game(**change), {"f_c": shares})
    assert_refused(store, cause, game(**change), {"f_c": [0.5]})  # none of it is stored yet


@pytest.mark.parametrize("corner", [(0, 0), (0, 4), (4, 0), (4, 4), (2, 2)])
def test_a_change_that_no_code_shows_is_caught_at_the_corners_and_centre(store, corner):
    hidden = set()

    def experiment(x, y, seed):
        return float((x, y) in hidden)

    grid = {"x": [2, 0, 4, 1, 3], "y": range(5)}
    sweep(experiment, grid, store=store)
    hidden.add(corner)
    assert_refused(store, "gives value = 1.0 instead of 0.0", experiment, grid)


@pytest.mark.parametrize(
    "source",
    [
        "def experiment(x, seed): return x == @",
        "ODD = @\ndef experiment(x, seed): return x == ODD",
        "def experiment(x, seed, odd=@): return x == odd",
        "ODD = {'x': [@]}\ndef experiment(x, seed): return any(x == odd for odd in ODD['x'])",
        "def helper(x): return x == @\ndef experiment(x, seed): return helper(x)",
        "RULES = {'a': lambda x: x == @}\ndef experiment(x, seed): return RULES['a'](x)",
        "class Rule:\n def say(self, x): return x == @\nexperiment = lambda x, seed: Rule().say(x)",
        "from functools import partial\nexperiment = partial(lambda x, seed, o: x == o, o=@)",
        "class Call:\n def __call__(self, x, seed): return x == self.odd\n"
        "experiment = Call()\nexperiment.odd = @",
    ],
)
def test_changed_code_or_values_are_checked_at_every_point(store, source):
    sweep(from_source(source.replace("@", "99")), NINE, store=store)
    assert_refused(store, r"run 0 \(x=3,", from_source(source.replace("@", "3")), NINE)


def test_a_harmless_edit_is_accepted_and_checked_thoroughly_only_once(store, capsys):
    def calls_made(source):
        sweep(from_source(source), NINE, runs=2, store=store)
        return capsys.readouterr().out.count("called")

    assert calls_made("def experiment(x, seed): return print('called') or x") == 18
    assert calls_made("# moved\n\ndef experiment(x, seed): return print('called') or x") == 3
    assert calls_made("def experiment(x, seed): return print('called!') or x") == 9
    assert calls_made("def experiment(x, seed): return print('called!') or x") == 3


def test_a_thorough_check_is_bounded(store, capsys):
    sweep(from_source("experiment = lambda x, seed: x"), {"x": range(500)}, store=store)
    sweep(from_source("experiment = lambda x, seed: print('?') or x"), {"x": [0]}, store=store)
    assert capsys.readouterr().out.count("?") == 128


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
    assert_refused(store, cause, changed, {})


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
