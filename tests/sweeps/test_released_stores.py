"""Stores that releases wrote keep opening and resuming. Never write them again."""

import dataclasses
import importlib
import shutil
import sqlite3
import warnings
from contextlib import closing
from functools import partial
from pathlib import Path

import numpy as np
import pytest
import xarray

import minority_env as mg
from minority_agents import Classical, CoinFlip, DiverseBias, QLearning, WithMemory
from minority_env.cli import main
from minority_env.sweeps.descriptions import still_describes

sweep = partial(mg.sweep, progress=False)
RELEASED = Path(__file__).with_name("released")
COMMAND = "sweep --n 31 --f-c 0,0.5,1 --payoff sign,linear --epsilon 0.02 --burn-in 200 --quiet"


@pytest.fixture
def released(store):
    def copy(name):
        shutil.copy(RELEASED / f"{name}.sqlite", store)
        return mg.load_sweep(store)

    return copy


def crowd():
    learners = QLearning(3, epsilon=[0.01, 0.02, 0.03])
    return [Classical(12), learners, CoinFlip(2), DiverseBias(4, draws=3)]


def play(memory, crowd, burn_in, seed):
    sim = mg.Simulation(crowd, memory=memory, seed=seed)
    sim.run(burn_in)
    measures, trace = sim.run(2000).as_dict(), sim.record(4)._asdict()
    return measures | {f"trace_{name}": values for name, values in trace.items()}


def resume_script(experiment, store, runs=3, **settings):
    settings = {"crowd": crowd(), "burn_in": 200} | settings
    return sweep(experiment, {"memory": [2, 3]}, runs=runs, seed=5, settings=settings, store=store)


def assert_extends(resumed, old, fresh):
    """Two old runs keep their numbers and lack later measures. The third has everything."""
    assert set(old.data_vars) <= set(resumed.data_vars) == set(fresh.data_vars)
    for name, values in resumed.data_vars.items():
        if name in old:
            np.testing.assert_array_equal(values.sel(run=[0, 1]), old[name])
            xarray.testing.assert_allclose(values, fresh[name], rtol=1e-12)
        else:
            assert values.sel(run=[0, 1]).isnull().all()
            assert values.sel(run=2).equals(fresh[name].sel(run=2))


RUNS_IN = {
    "squares": 5,
    "script": 4,
    "command": 12,
    "command-2": 12,
    "evaluate-2": 2,
    "killed-2": 0,
    "policies-2": 4,
    "scenarios-2": 8,
    "script-0.3.0": 4,
    "command-0.3.0": 12,
    "evaluate-0.3.0": 4,
}


@pytest.mark.parametrize("name", sorted(path.stem for path in RELEASED.glob("*.sqlite")))
def test_every_store_loads_whole_without_its_experiment(released, name):
    with warnings.catch_warnings(action="error", category=UserWarning):
        assert released(name).attrs["finished_runs"] == RUNS_IN[name]


def test_a_partial_store_opens_and_resumes(released, store):
    def square(x, seed):
        return {"square": x * x, "digits": ("place", [seed % 10, seed // 10 % 10])}

    data = released("squares")
    np.testing.assert_array_equal(data.square, [[0.25, 0.25], [4, 4], [9, np.nan]])
    assert data.x.values.tolist() == [0.5, 2, 3]
    assert (data.digits.sel(place=0, run=0) == data.seed.sel(run=0) % 10).all()
    assert (data.attrs["seed"], data.attrs["version"]) == (11, "0.1.0")
    grid = {"x": [0.5, 2, 3]}
    resumed = sweep(square, grid, runs=2, seed=11, store=store)
    assert resumed.equals(sweep(square, grid, runs=2, seed=11))


@pytest.mark.slow
@pytest.mark.parametrize("name", ["command", "command-2", "command-0.3.0"])
def test_the_commands_store_is_shown_and_resumes(released, store, capsys, name):
    old, fresh = released(name), store.with_name("fresh.db")
    assert old.attrs["finished_runs"] == 12
    assert main(["show", str(store)]) == 0
    for runs, path in (2, store), (3, store), (3, fresh):
        flags = ["--rounds", "2000", "--runs", str(runs), "--store", str(path)]
        assert main([*COMMAND.split(), *flags]) == 0, capsys.readouterr().err
    assert_extends(mg.load_sweep(store), old, mg.load_sweep(fresh))


def test_a_scripts_store_resumes(released, store):
    old = released("script")
    assert old.attrs["finished_runs"] == 4
    assert_extends(resume_script(play, store), old, resume_script(play, None))


def test_a_later_measure_is_nan_for_old_runs_and_is_then_checked_too(released, store):
    def measuring(value):
        return lambda **keywords: play(**keywords) | {"later": ("side", [value, 2])}

    old = released("script")
    assert resume_script(measuring(1), store, runs=2).later.isnull().all()
    assert_extends(resume_script(measuring(1), store), old, resume_script(measuring(1), None))
    with pytest.raises(ValueError, match="value changed"):
        resume_script(measuring(7), store, runs=4)


def test_a_later_setting_is_accepted_only_at_its_default(released, store):
    def with_tax(tax=0, **keywords):
        return play(**keywords)

    released("script")
    with pytest.raises(ValueError, match="tax is new"):
        resume_script(with_tax, store, tax=1)
    assert resume_script(with_tax, store, tax=0).attrs["finished_runs"] == 6
    assert resume_script(with_tax, store, runs=4).attrs["finished_runs"] == 8


def test_a_policys_later_field_is_accepted_only_at_its_default(released, store):
    later = dataclasses.make_dataclass(
        "CoinFlip", [("mood", int, 0)], bases=(CoinFlip,), frozen=True
    )
    classical, learners, _, diverse = crowd()
    released("script")
    with pytest.raises(ValueError, match="different experiment: crowd"):
        resume_script(play, store, crowd=[classical, learners, later(2, mood=1), diverse])
    data = resume_script(play, store, crowd=[classical, learners, later(2), diverse])
    assert data.attrs["finished_runs"] == 6


def test_a_field_that_is_no_longer_described_does_not_stop_resuming(released, store):
    fields = [("n", int, dataclasses.field(repr=False))]
    quiet = dataclasses.make_dataclass("CoinFlip", fields, bases=(CoinFlip,), frozen=True)
    classical, learners, _, diverse = crowd()
    released("script")
    data = resume_script(play, store, crowd=[classical, learners, quiet(2), diverse])
    assert data.attrs["finished_runs"] == 6


def test_a_game_as_format_1_describes_it_is_that_game_with_the_later_rules_at_their_defaults():
    stored = {"Game": {"n": 5, "memory": 3, "capacity": 2, "payoff": "sign", "history": "real"}}
    assert still_describes(stored, mg.Game(5))
    assert not still_describes(stored, mg.Game(5, delay=1))


def test_format_1_is_read_as_it_is_and_gains_checksums_when_written_to(released, store):
    old = released("script")
    assert store.read_bytes() == (RELEASED / "script.sqlite").read_bytes()
    resume_script(play, store, runs=2)
    assert mg.load_sweep(store).equals(old)
    number = old.volatility.values[0, 0].tobytes()
    store.write_bytes(store.read_bytes().replace(number, bytes(8)))
    with pytest.warns(UserWarning, match="damaged runs, 1 in all"):
        assert mg.load_sweep(store).attrs["finished_runs"] == 3


def test_format_1_that_was_cut_short_is_refused(store):
    store.write_bytes((RELEASED / "command.sqlite").read_bytes()[:-100])
    with pytest.raises(ValueError, match="cut short"):
        mg.load_sweep(store)


def scenarios():
    crowd = [Classical(4, strategies=3), CoinFlip(5)]
    return [
        mg.Scenario("a", 1, Classical(10)),
        mg.Scenario("b", 2, crowd, memory=2, history="random"),
    ]


def test_format_2_with_scenarios_and_games_on_the_grid_resumes(released, store):
    def seated(scenario, policy, game, seed):
        return {"waste": scenario.simulation(policy, seed).run(200).waste, "n": game.n}

    grid = {"scenario": scenarios(), "game": [mg.Game(5), mg.Game(6, resources=3)]}
    call = partial(sweep, seated, grid, runs=3, settings={"policy": WithMemory(Classical(1), 2)})
    old = released("scenarios-2")
    assert old.attrs["finished_runs"] == 8
    assert_extends(call(store=store), old, call())
    assert mg.load_sweep(store).sizes == {"scenario": 2, "game": 2, "run": 3}


def test_format_2_with_policies_on_the_grid_and_a_scenario_in_the_settings_resumes(released, store):
    def within(policy, scenario, seed):
        return scenario.simulation(policy, seed).run(200).waste

    grid = {"policy": [Classical(1), QLearning(1, alpha=0.5)]}
    call = partial(sweep, within, grid, runs=3, settings={"scenario": scenarios()[1]})
    old = released("policies-2")
    assert_extends(call(store=store), old, call())
    assert mg.load_sweep(store).sizes == {"policy": 2, "run": 3}


def test_format_2_from_evaluate_resumes(released, store):
    removed = mg.Scenario("one-in-classical-v0", 1, Classical(14), burn_in=30_000)
    call = partial(mg.evaluate, QLearning(1), removed, runs=3, progress=False)
    old = released("evaluate-2")
    resumed = call(store=store)
    assert resumed.reward.equals(call().reward)
    np.testing.assert_array_equal(resumed.reward.sel(run=[0, 1]), old.reward)


def test_an_evaluation_by_0_3_0_resumes(released, store):
    call = partial(mg.evaluate, QLearning(1), ["herd-v1", "hidden-bias-v1"], 3, progress=False)
    old = released("evaluate-0.3.0")
    assert_extends(call(store=store), old, call())


@pytest.fixture
def study(modules, tmp_path, monkeypatch):
    """This is the script whose code, values and files 0.3.0 hashed in its own way."""
    modules(
        study="""
        from pathlib import Path

        import pandas as pd

        import minority_env as mg

        ROUNDS = 200
        WEIGHTS = pd.DataFrame({"weight": [1.0, 2.0, 3.0, 4.0]})


        def number_in(file):
            "Read one number."
            return float(Path(file).read_text())


        def experiment(memory, crowd, offset, seed):
            waste = mg.Simulation(crowd, memory=memory, seed=seed).run(ROUNDS).waste
            return waste * WEIGHTS.weight[memory] * number_in("scale.txt") + number_in(offset)
        """
    )
    monkeypatch.chdir(tmp_path)
    Path("scale.txt").write_text("2")
    Path("offset.txt").write_text("10")
    return importlib.import_module("study")


def resume_study(study, store, **options):
    settings = {"crowd": [Classical(10), QLearning(11)], "offset": Path("offset.txt")}
    grid = {"memory": [2, 3]}
    return sweep(study.experiment, grid, runs=3, settings=settings, store=store, **options)


def test_a_scripts_store_from_0_3_0_resumes_and_is_hashed_anew(released, store, study):
    old = released("script-0.3.0")
    assert_extends(resume_study(study, store), old, resume_study(study, None))
    study.WEIGHTS.loc[0, "weight"] = 9  # No run reads this row.
    Path("offset.txt").write_text("10.0")
    with pytest.raises(ValueError, match=r"WEIGHTS, the file offset\.txt changed"):
        resume_study(study, store)


@pytest.mark.parametrize("edited", ["ROUNDS", "scale.txt", "offset.txt"])
def test_a_scripts_store_from_0_3_0_refuses_an_edit(released, store, study, edited):
    released("script-0.3.0")
    if edited == "ROUNDS":
        study.ROUNDS = 201
    else:
        Path(edited).write_text("3")
    with pytest.raises(ValueError, match="different experiment: replayed"):
        resume_study(study, store)
    assert store.read_bytes() == (RELEASED / "script-0.3.0.sqlite").read_bytes()


def test_an_older_store_with_replays_off_is_taken_on_trust_once(released, store, study):
    released("script-0.3.0")
    with pytest.warns(UserWarning, match="on trust"):
        assert resume_study(study, store, replays=0).attrs["finished_runs"] == 6
    study.ROUNDS = 201
    with pytest.raises(ValueError, match="ROUNDS changed"):
        resume_study(study, store, replays=0)


def squared(x, seed):
    return x * x


def test_the_runs_in_the_log_of_a_killed_sweep_are_kept(store):
    shutil.copy(RELEASED / "killed-2.sqlite", store)
    assert mg.load_sweep(store).attrs["finished_runs"] == 0
    log = Path(shutil.copy(RELEASED / "killed-2.sqlite-wal", f"{store}-wal"))
    np.testing.assert_array_equal(mg.load_sweep(store).value[:, 0], [0, 1, 4, 9, 16] + [np.nan] * 3)
    assert store.read_bytes() == (RELEASED / "killed-2.sqlite").read_bytes()
    assert log.read_bytes() == (RELEASED / "killed-2.sqlite-wal").read_bytes()
    sweep(squared, {"x": [7]}, store=store)
    assert mg.load_sweep(store).value.sum() == 30 + 49
    assert list(store.parent.iterdir()) == [store]


@pytest.mark.parametrize(("runs", "mode"), [(1, "DELETE"), (100, "DELETE"), (100, "WAL")])
def test_a_stale_log_beside_a_good_store_does_no_harm(store, runs, mode):
    data = sweep(squared, {"x": [1, 2]}, runs=runs, store=store)
    with closing(sqlite3.connect(store)) as database:
        database.execute(f"PRAGMA journal_mode = {mode}")
    good = store.read_bytes()
    shutil.copy(RELEASED / "killed-2.sqlite-wal", f"{store}-wal")
    assert mg.load_sweep(store).identical(data)
    assert store.read_bytes() == good
    sweep(squared, {"x": [1]}, store=store)
    assert mg.load_sweep(store).value.sortby("x").equals(data.value)


def test_a_store_in_write_ahead_mode_loads_from_a_read_only_folder(store):
    shutil.copy(RELEASED / "killed-2.sqlite", store)
    for ending in "-wal", "-shm":  # stops even root from making them, as a read-only disk does
        Path(f"{store}{ending}").symlink_to("no/such/folder")
    assert mg.load_sweep(store).x.size == 8
