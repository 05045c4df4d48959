import csv
import re
import sys
from pathlib import Path

import numpy as np
import pytest
import xarray as xr

import minority_env as mg
from minority_agents import mixed_population
from minority_env.cli import commands, scenario
from minority_env.game.registry import policy_class
from minority_env.sweeps import SweepError

SHORT = "sweep --burn-in 50 --rounds 200 --runs 2 --quiet"


def read_csv(name):
    with Path(name).open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


@pytest.mark.slow
def test_it_equals_the_same_sweep_in_python(command):
    def experiment(f_c, alpha, payoff, seed):
        sim = mg.Simulation(mixed_population(21, f_c, alpha=alpha), payoff=payoff, seed=seed)
        sim.run(50)
        return sim.run(200)

    grid = {"payoff": ["sign", "linear"], "alpha": [0.1, 1.0], "f_c": np.arange(4) * 0.1}
    expected = mg.sweep(experiment, grid, runs=2, seed=3, progress=False)
    line = "--n 21 --f-c 0:0.3:0.1 --alpha 0.1,1 --payoff sign,linear --seed 3 --output all.nc"
    assert command(f"{SHORT} {line}").status == 0
    found = xr.load_dataset("all.nc").drop_vars(["drifting", "frozen"])
    xr.testing.assert_equal(found.transpose(*expected.seed.dims, ...), expected)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("line", "axis", "values"),
    [
        ("--n 11,21", "n", [11, 21]),
        ("--memory 1:2", "memory", [1, 2]),
        ("--history real,random", "history", ["real", "random"]),
        ("--capacity none,100", "capacity", ["None", "100"]),
        ("--delay 0,1", "delay", [0, 1]),
        ("--state 0:1", "first_state", [0, 1]),
        ("--payoff sign,share", "payoff", ["sign", "share"]),
        ("--cohort classical 11 memory=1:2", "classical_memory", [1, 2]),
        ("--cohort classical 11 payoff=none,majority", "classical_payoff", ["None", "majority"]),
        ("--cohort classical 11 frozen=true,false", "classical_frozen", [True, False]),
        ("--rounds 10,20", "rounds", [10, 20]),
        ("--cohort classical 11 strategies=2,3", "classical_strategies", [2, 3]),
        ("--cohort diverse-bias 11 --draws 1:9:x3", "draws", [1, 3, 9]),
        ("--cohort coin-flip 2,4 --cohort coin-flip 1", "coin_flip_1_n", [2, 4]),
        ("--cohort coin-flip share=0,0.5 --cohort classical", "coin_flip_share", [0, 0.5]),
    ],
)
def test_any_setting_is_an_axis(command, figures, line, axis, values):
    assert command(f"{SHORT} {line} --output all.nc --plot all.png").status == 0
    data = xr.load_dataset("all.nc")
    assert data[axis].values.tolist() == values
    assert data.volatility.notnull().all()
    assert figures[0].axes[0].get_xlabel() == axis.replace("_", " ")


@pytest.mark.slow
def test_with_no_flags_it_draws_the_curve_and_overwrites_nothing(command):
    assert commands.parse(["sweep"]).settings["f_c"] == [k / 20 for k in range(21)]
    Path("sweep.png").write_text("mine")
    assert command(SHORT).out.endswith("Wrote sweep-2.png\n")
    assert Path("sweep-2.png").read_bytes().startswith(b"\x89PNG")
    assert Path("sweep.png").read_text() == "mine"


def test_the_table_plot_and_csv_hold_the_stored_numbers(command, figures):
    command(f"{SHORT} --f-c 0,0.5,1 --memory 2,3 --store s.db")
    out = command("show s.db --plot s.svg --output s.csv --measure variance,cohort_reward").out
    data = mg.load_sweep("s.db")
    one, other = data.variance.sel(f_c=0.5, memory=3).values
    mean, error = f"{(one + other) / 2:.4g}", f"{abs(one - other) / 2:.4g}"
    assert ["3", "0.5", mean, error, "2"] in [line.split() for line in out.splitlines()]
    assert "12 of 12 runs" in out
    lines = {line.get_label(): line for axes in figures[0].axes for line in axes.lines}
    np.testing.assert_allclose(lines["memory = 3"].get_ydata()[1], (one + other) / 2)
    assert {"coin flipping", "memory = 2, cohort = q learning"} <= lines.keys()
    rows = read_csv("s.csv")
    assert len(rows) == 12
    for row in rows:
        cell = data.sel(f_c=float(row["f_c"]), memory=int(row["memory"]), run=int(row["run"]))
        assert (int(row["seed"]), float(row["volatility"])) == (cell.seed, cell.volatility)
        assert (row["state_probability[7]"] == "") == (row["memory"] == "2")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("payoff", "leading"),
    [
        ("sign", ["winner_predictability"]),
        ("linear", ["predictability"]),
        ("linear,sign", ["predictability", "winner_predictability"]),
    ],
)
def test_the_order_parameter_comes_first(command, payoff, leading):
    command(f"{SHORT} --f-c 0.5 --payoff {payoff} --store s.db")
    heads = re.findall(r"(\w+) +std. error", command("show s.db").out)
    assert heads == [*leading, "volatility"]


@pytest.mark.slow
def test_a_crowded_plot_is_thinned_out(command, figures):
    line = f"{SHORT} --f-c 0:1 --memory 7 --measure state_probability --plot s.png"
    assert command(line).err == "state_probability has 128 lines: 64 are drawn\n"
    named = [text.get_text() for text in figures[0].legends[0].texts]
    assert (len(named), named[0], named[-1]) == (8, "state = 0", "state = 127")


def test_a_store_resumes_under_other_spellings_and_refuses_other_games(command):
    assert command(f"{SHORT} --f-c 0.3 --store s.db").status == 0
    assert "8 of 8 runs" in command(f"{SHORT} --f-c 0:0.3:0.1 --burn-in 5e1 --store s.db").out
    for change, cause in [
        ("--burn-in 51", "burn_in was 50 and is now 51"),
        ("--alpha 0.2", "alpha is new"),
        ("--seed 1", "the seed was 0"),
    ]:
        status, _, err = command(f"{SHORT} --f-c 0.3 --store s.db {change}")
        assert status == 2
        assert cause in err


def test_a_store_knows_its_signal_by_content(command):
    line = f"{SHORT} --f-c 0.3 --history @signal.txt --store s.db"
    np.savetxt("signal.txt", np.arange(2000) % 8, "%d")
    assert "winner_predictability  std. error" in command(line).out
    assert "3 of 3 runs" in command(f"{line} --runs 3").out
    np.savetxt("signal.txt", np.arange(2000) % 7, "%d")
    assert "holds a different experiment" in command(line).err


def test_a_failed_run_is_reported_and_the_others_are_written(command, monkeypatch):
    def play(seed, f_c, **settings):
        return {"rounds": int(100 / f_c)}

    monkeypatch.setattr(scenario, "play", play)
    status, _, err = command(f"{SHORT} --f-c 0:1 --output s.csv")
    assert status == 1
    assert re.fullmatch(r"minority-env: error: run \d \(f_c=0, seed=\d+\) and 1 more .*\n", err)
    assert [row["rounds"] for row in read_csv("s.csv")] == ["", "", "100.0", "100.0"]


@pytest.mark.slow
def test_text_from_a_store_stays_text(command):
    words = ["=1+1", "@x", "-2", " +x", "a,b\nc", "$\\bad$", "\x1b[2J"]
    grid = {"=word": words, "x": [-1.5]}
    mg.sweep(lambda **_: {"+y": -1, "wide": np.zeros(2000)}, grid, store="s.db", progress=False)
    status, out, err = command("show s.db --output s.csv --plot s.png")
    assert status == 0
    assert "\x1b" not in out
    assert "wide is too wide for CSV" in err
    rows = read_csv("s.csv")
    assert [row["'=word"] for row in rows] == ["'" + word for word in words[:4]] + words[4:]
    assert (rows[0]["x"], rows[0]["'+y"]) == ("-1.5", "-1")


def test_show_takes_a_store_with_no_axes_or_no_runs(command, refusal, figures):
    with pytest.raises(SweepError):
        mg.sweep(lambda seed: 1 / 0, {}, runs=3, store="s.db", progress=False)
    assert "0 of 3 runs" in command("show s.db").out
    assert "has finished yet" in refusal("show s.db --plot s.png")
    mg.sweep(lambda seed: {"found": True}, {}, runs=3, store="s.db", progress=False)
    assert command("show s.db --plot s.png").out.splitlines()[-2].split() == ["1", "0", "3"]
    assert figures[0].axes[0].lines[0].get_ydata().tolist() == [1]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("sweep --f-c 0:1.1:0.1", "f_c must be in"),
        ("sweep --f-c 0:1.0001:0.0001", "f_c must be in"),
        ("sweep --n 11,12,13", "12 agents"),
        ("sweep --impact 0:1 --payoff linear,sign", "payoff='linear'"),
        ("sweep --f-c 0.5,0.5", "twice"),
        ("sweep --f-c 0,5", "write 0.5, or end the list with a comma"),
        ("sweep --burn-in 500,000", "commas separate values"),
        ("sweep --rounds 12,500", "write 12500"),
        ("sweep --cohort classical 1,501", "write 1501"),
        ("sweep --cohort classical inverse-temperature=2,5", "write 2.5"),
        ("sweep --epsilon 0.1,0.9 --cohort q-learning epsilon=0.01", "reaches no cohort"),
        ("sweep --against alpha --memory 2:4", "use --against states-per-agent"),
        ("sweep --against states-per-agent", "needs a sweep over --memory, --n or"),
        ("sweep --cohort coin-flip --resources none,3", "as --resources 2"),
        ("sweep --cohort coin-flip --abstain false,true", "as --resources 2"),
        ("sweep --measure utilization", "--measure must be"),
        ("sweep --runs 0", "runs must be"),
        ("sweep --runs 1e9", "at most"),
        ("sweep --workers 0", "workers must be"),
        ("sweep --measure nope", "--measure must be"),
        ("sweep --against memory", "--against must be 'f_c'"),
        ("sweep --output all.xlsx", "must end in .csv or .nc"),
        ("sweep --output folder.csv", "cannot write folder.csv"),
        ("sweep --output s.nc --store s.nc", "that is the store"),
        ("sweep --store nowhere/s.db", "no such folder"),
        ("sweep --store notes.txt", "not a minority-env store"),
        ("show notes.txt", "not a minority-env store"),
        ("show absent.db", "no store at absent.db"),
        ("show notes.txt --alpha 1", "unrecognized"),
    ],
)
def test_bad_flags(refusal, tmp_path, line, cause):
    Path("notes.txt").write_text("mine")
    Path("folder.csv").mkdir()
    assert cause in refusal(line)
    assert {path.name for path in tmp_path.iterdir()} == {"notes.txt", "folder.csv"}
    assert Path("notes.txt").read_text() == "mine"


def test_without_dask_the_extra_is_named(refusal, monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    assert "minority-env[dask]" in refusal("sweep --scheduler unused")


def test_only_a_plug_ins_runs_are_repeated_as_a_check(command, monkeypatch):
    calls, play = [], scenario.play
    monkeypatch.setattr(scenario, "play", lambda **given: calls.append(1) or play(**given))
    line = "sweep --cohort coin-flip 11 --burn-in 0 --rounds 9 --workers 1 --output a.csv"
    assert (command(line).status, len(calls)) == (0, 4)
    monkeypatch.setattr(policy_class("coin-flip"), "__module__", "plug_in")
    assert (command(line).status, len(calls)) == (0, 4 + 4 + 2)


def test_bundled_policies_play_on_threads_and_plug_ins_in_processes(command, monkeypatch):
    chosen = []

    def sweep(*arguments, executor, workers, **keywords):
        chosen.append((executor, workers))
        return mg.sweep(*arguments, **keywords)

    monkeypatch.setattr("minority_env.sweeps.sweep", sweep)
    line = "sweep --cohort coin-flip 11 --burn-in 0 --rounds 9 --output a.csv"
    command(line)
    monkeypatch.setattr(policy_class("coin-flip"), "__module__", "plug_in")
    command(line)
    assert chosen == [("threads", None), ("processes", None)]
