import json
import re
import subprocess
import sys
from dataclasses import dataclass

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import minority_agents as ma
import minority_env as mg
from minority_agents import Classical, CoinFlip, DiverseBias, QLearning, mixed_population
from minority_env.cli import commands, scenario

SHORT = "run --burn-in 100 --rounds 400 --quiet"


def strict_json(text):
    return json.loads(text, parse_constant=pytest.fail)


def test_the_default_is_the_papers_setting():
    given = commands.parse(["run"]).settings
    sim = scenario.simulation(0, given)
    assert (list(sim.policies), sim.game) == (mixed_population(301, 0.7), mg.Game(301, memory=3))
    assert (given["burn_in"], given["rounds"]) == (20_000_000, 2_000_000)


@pytest.mark.parametrize(
    ("line", "population", "game"),
    [
        ("--n 31 --f-c 0", mixed_population(31, 0), {}),
        ("--n 100 --f-c 0.29 --capacity 60", mixed_population(100, 0.29), {"capacity": 60}),
        (
            "--alpha 0.2 --gamma=0.5 --epsilon 0.05 --strategies 3 --memory 2",
            mixed_population(301, 0.7, strategies=3, alpha=0.2, gamma=0.5, epsilon=0.05),
            {"memory": 2},
        ),
        (
            "--cohort classical 11 --inverse-temperature 2 --impact -1 --payoff linear "
            "--history random",
            [Classical(11, inverse_temperature=2, impact=-1)],
            {"payoff": "linear", "history": "random"},
        ),
        (
            "--cohort q-learning n=10 alpha=0.5 --cohort q-learning 11 --alpha 0.3",
            [QLearning(10, alpha=0.5), QLearning(11, alpha=0.3)],
            {},
        ),
        (
            "--n 21 --cohort coin-flip --cohort diverse-bias share=0.5 draws=7",
            [CoinFlip(11), DiverseBias(10, draws=7)],
            {},
        ),
        (
            "--cohort diverse-bias --cohort coin-flip --f-c 0.1 --diversity 2",
            [DiverseBias(30, diversity=2), CoinFlip(271)],
            {},
        ),
        (
            "--cohort classical 11 --payoff majority --delay 1 --state 2",
            [Classical(11)],
            {"payoff": "majority", "delay": 1, "state": 2},
        ),
        (
            "--cohort classical 10 --capacity [3,5,6] --history [0,7,1,1]",
            [Classical(10)],
            {"capacity": mg.Schedule([3, 5, 6]), "history": mg.Schedule([0, 7, 1, 1])},
        ),
        (
            "--cohort coin-flip 10 --resources 4 --payoff share --abstain",
            [CoinFlip(10)],
            {"resources": 4, "payoff": "share", "abstain": True},
        ),
        ("--cohort coin-flip 10 --resources [5,3,2]", [CoinFlip(10)], {"resources": [5, 3, 2]}),
        (
            "--cohort classical 6 memory=5 payoff=majority --cohort classical 2 frozen "
            "--cohort q-learning 3 state=attendance frozen=false",
            [
                ma.WithPayoff(ma.WithMemory(Classical(6), 5), "majority"),
                ma.Frozen(Classical(2)),
                ma.WithState(QLearning(3), "attendance"),
            ],
            {},
        ),
    ],
)
@pytest.mark.slow
def test_flags_give_the_game_that_python_gives(command, line, population, game):
    report = strict_json(command(f"{SHORT} --json --seed 5 {line}").out)
    sim = mg.Simulation(population, seed=5, **game)
    sim.run(100)
    for name, value in sim.run(400).as_dict().items():
        np.testing.assert_array_equal(np.array(report[name], float), value)
    assert [cohort["n"] for cohort in report["cohorts"]] == [policy.n for policy in population]


def test_settings_can_differ_between_agents():
    given = commands.parse(["run", "--cohort", "q-learning", "3", "temperature=[1,2,0.5]"]).settings
    assert scenario.simulation(0, given).policies == (QLearning(3, temperature=[1, 2, 0.5]),)


def test_the_printed_seed_repeats_the_run(command):
    first, second = command(SHORT), command(SHORT)
    assert first.out != second.out
    assert command(f"{SHORT} --seed {re.search(r'seed (.*)', first.out)[1]}") == first


def test_the_table_shows_the_measures_beside_coin_flipping(command):
    report = strict_json(command(f"{SHORT} --seed 1 --json").out)
    rows = [line.split() for line in command(f"{SHORT} --seed 1").out.splitlines()]
    assert ["volatility", f"{report['volatility']:.4g}", "0.2508"] in rows
    assert ["q-learning", "91", f"{report['cohort_volatility'][1]:.4g}"] in [r[:3] for r in rows]


@pytest.mark.parametrize(
    ("payoff", "leading"), [("sign", "winner_predictability"), ("linear", "predictability")]
)
def test_the_table_leads_with_the_order_parameter(command, payoff, leading):
    line = f"{SHORT} --seed 1 --payoff {payoff}"
    report, table = strict_json(command(f"{line} --json").out), command(line).out
    assert table.splitlines()[4].split() == [*leading.split("_"), f"{report[leading]:.4g}", "0"]
    overall = table.split("\n\n")[1]
    assert overall.count("predictability") == table.count("volatility") == 1


def test_the_report_and_the_plot_show_schedules_and_wrappers(command, figures):
    line = f"{SHORT} --cohort classical 10 memory=2 --capacity [3,5,6] --delay 2"
    out = command(f"{line} --plot p.png").out
    assert "capacity [3, 5, 6], sign payoff, real history, delay 2\n" in out
    assert re.search(r"\nclassical .* strategies=2 .*memory=2", out)
    assert figures[0].axes[0].lines[1].get_ydata()[:3].tolist() == [6, 3, 5]  # from round 500
    assert strict_json(command(f"{line} --json").out)["game"]["capacity"] == [3, 5, 6]


def test_arrays_switches_and_words_reach_the_policies_that_share_their_names(monkeypatch, tmp_path):
    @dataclass(frozen=True)
    class Left(CoinFlip):
        table: np.ndarray | None = None
        per_state: bool = False
        target: str = "best"

    @dataclass(frozen=True)
    class Right(CoinFlip):
        target: float = 0.0

    monkeypatch.setattr(
        "minority_env.cli.population._policy_class", {"left": Left, "right": Right}.get
    )
    np.save(tmp_path / "table.npy", np.eye(2))

    def policies(line):
        return scenario.simulation(0, commands.parse(["run", *line.split()]).settings).policies

    left, right = policies("--cohort left 2 --cohort right 1 target=0.5 --per-state --target mean")
    assert (left.per_state, left.target, right.target) == (True, "mean", 0.5)
    for table in "[[1,0],[0,1]]", f"@{tmp_path / 'table.npy'}":
        (left,) = policies(f"--cohort left per-state 3 table={table}")
        assert left.per_state is True
        np.testing.assert_array_equal(left.table, np.eye(2))
    assert policies("--cohort left 3 --per-state false")[0].per_state is False


def test_a_plug_in_gets_flags_and_its_errors_get_one_line(command, monkeypatch):
    @dataclass(frozen=True)
    class Stubborn(mg.Policy):
        side: int = 0
        memory: int = 0

        def spawn(self, game, rng):
            return self

        def act(self, state, rng):
            return np.full(self.n, [0, 1][self.side] - self.memory)

        def learn(self, outcome, actions):
            pass

    monkeypatch.setattr("minority_env.cli.population._policy_class", {"stubborn": Stubborn}.get)
    line = f"{SHORT} --json --cohort stubborn 5"
    assert strict_json(command(f"{line} --side 1 --memory 2").out)["mean_attendance"] == 5
    assert strict_json(command(f"{line} memory=1 --side 1").out)["mean_attendance"] == 0
    ending = command(f"{line} side=2")
    assert ending == (1, "", "minority-env: error: IndexError: list index out of range\n")


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("--n 300", "odd number"),
        ("--n 0", "n must be"),
        ("--f-c 1.5", r"f_c must be in \[0, 1\]"),
        ("--f-c nan", "f_c must be in"),
        ("--f-c 0,0.5", "minority-env sweep"),
        ("--epsilon 0,01", "write numbers as 0.01"),
        ("--epsilon 0.1 --cohort q-learning epsilon=0.2", "--epsilon reaches no cohort"),
        ("--alpha @absent.txt", "cannot read absent.txt"),
        ("--alpha fast", "--cohort q-learning: alpha must be a number"),
        ("--aplha 0.1", "--aplha is no flag.*--alpha"),
        ("--rounds 0", "rounds must be at least 1"),
        ("--rounds 1.5", "rounds must be an integer"),
        ("--burn-in -1", "burn-in must be at least 0"),
        ("--seed -1", "seed must be"),
        ("--payoff square", "'sign'.* 'linear'"),
        ("--impact 1", "payoff='linear'"),
        ("--memory 20 --n 99999999", "GB of memory"),
        ("--cohort nobody", "no policy is registered as 'nobody'"),
        ("--cohort classical alpha=1", "no setting 'alpha'"),
        ("--cohort classical 5 7", "second size"),
        ("--cohort classical strategies=1:", "not a range"),
        ("--cohort classical 5 --f-c 0.5", "classical has one"),
        ("--cohort classical 5 --n 7", "5 agents but n is 7"),
        ("--cohort classical 401 --cohort coin-flip", "401 agents but n is 301"),
        ("--cohort classical --cohort coin-flip", "only one cohort"),
        ("--cohort classical memory=0", "--cohort classical: .*memory"),
        ("--cohort classical state=mood", "attendance"),
        ("--cohort classical frozen=2", "frozen must be"),
        ("--capacity [1.5]", "whole numbers"),
        ("--capacity 40,50", "for a schedule"),
        ("--history [8]", "state"),
        ("--resources 50,30,20", "capacities"),
        ("--resources 3 --capacity 5", "leave it out"),
        ("--resources 1000", "at most 2"),
        ("--delay -1", "delay must be"),
        ("--plot game.txt", "must end in .png"),
        ("--plot nowhere/game.png", "cannot write nowhere/game.png"),
    ],
)
def test_bad_flags(refusal, line, cause):
    assert re.search(cause, refusal(f"run {line}"))


def test_no_command(refusal):
    assert "--help" in refusal("")


@pytest.mark.slow
@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=100)
@given(
    st.lists(
        st.tuples(
            st.sampled_from(["--n", "--f-c", "--memory", "--capacity", "--alpha", "--seed"])
            | st.sampled_from(["--cohort coin-flip", "--cohort classical", "--strategies"]),
            st.sampled_from(["1", "3", "0", "0.5", "-1", "inf", "none", "true", "x", "1:", "''"])
            | st.sampled_from(["[1]", "[]", "[[1],2]", "[null]", "1e400", "9" * 400, "=", "n="]),
        ),
        max_size=2,
    )
)
def test_any_flags_give_json_or_one_clear_line(command, pairs):
    status, out, err = command(f"{SHORT} --json " + " ".join(map(" ".join, pairs)))
    if status:
        assert (status, out, err.count("\n")) == (2, "", 1)
    else:
        assert strict_json(out)["rounds"] == 400


def test_ctrl_c_gets_one_line(command, monkeypatch):
    def interrupt(*arguments, **keywords):
        raise KeyboardInterrupt

    monkeypatch.setattr(mg.Simulation, "run", interrupt)
    assert command("run --quiet") == (130, "", "minority-env: interrupted\n")


@pytest.mark.slow
def test_the_real_command_shows_progress_and_loads_nothing_heavy(tmp_path):
    line = "-X importtime -m minority_env run --burn-in 1000 --rounds 1000 --json"
    ended = subprocess.run(
        [sys.executable, *line.split()], cwd=tmp_path, capture_output=True, text=True, check=True
    )
    assert strict_json(ended.stdout)["rounds"] == 1000
    assert "100%" in ended.stderr
    imported = set(re.findall(r"^import time:.*\| +(\w+)", ended.stderr, re.MULTILINE))
    assert "numba" in imported
    assert not imported & {"torch", "matplotlib", "xarray", "pandas", "sklearn", "distributed"}
    assert "networkx" not in imported
