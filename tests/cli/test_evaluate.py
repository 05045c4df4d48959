import csv

import pytest

import minority_env as mg
from minority_agents import CoinFlip, QLearning, WithMemory

SMALL = "hidden-bias-v1", "fill-v1"


@pytest.mark.slow
def test_it_prints_and_writes_what_evaluate_returns(command, tmp_path):
    status, out, _ = command(
        f"evaluate q-learning alpha=0.5 memory=2 --scenario {','.join(SMALL)} --runs 3 --seed 7 "
        "--output scores.csv --store scores.db --quiet"
    )
    scores, coins = (
        mg.evaluate(policy, SMALL, runs=3, seed=7, progress=False)
        for policy in (WithMemory(QLearning(1, alpha=0.5), 2), CoinFlip(1))
    )
    assert (status, out) == (0, f"{mg.benchmark.summary(scores, coins)}\nWrote scores.csv\n")
    with (tmp_path / "scores.csv").open() as file:
        written = [float(row["regret"]) for row in csv.DictReader(file)]
    assert written == scores["regret"].to_numpy().ravel().tolist()
    assert mg.load_sweep(tmp_path / "scores.db")["gini"].equals(scores["gini"])
    assert command("show scores.db --measure regret").status == 0


@pytest.mark.slow
def test_it_plays_the_coordination_suite(command):
    status, out, _ = command(
        "evaluate q-learning --suite coordination --max-warm-up 100 --runs 2 --quiet"
    )
    suite = mg.benchmark.suite("coordination")
    scores, coins = (
        mg.evaluate(policy, suite, runs=2, max_warm_up=100, progress=False)
        for policy in (QLearning(1), CoinFlip(1))
    )
    assert (status, out) == (0, f"{mg.benchmark.summary(scores, coins)}\n")
    assert out.split()[:3] == ["scenario", "score", "gini"]


@pytest.mark.slow
def test_it_names_the_scenarios_that_a_policy_cannot_play(command):
    status, out, _ = command("evaluate crowd-avoiding --runs 1 --quiet")
    table, overall, note = out.split("\n\n")
    assert status == 0
    assert "resources-v1" in table
    assert "in 1 of the suite's 8 scenarios" in overall
    assert "herd-v1" in note
    assert "chooses among resources" in note
    assert "nan" not in table


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("", "POLICY"),
        ("sarsa", "use one of classical"),
        ("q-learning --scenario all-seats", "use one of herd-v1"),
        ("q-learning --scenario all-seats-v0", "CHANGELOG.md"),
        ("q-learning --scenario coordination", "--suite"),
        ("q-learning --suite v2", "coordination"),
        ("q-learning --suite v1 --scenario fill-v1", "not allowed with"),
        ("q-learning --suite coordination --max-warm-up -1", "must be at least 0"),
        ("crowd-avoiding --suite coordination", "can play no scenario"),
        ("q-learning alpha=2", "error: q-learning: alpha must be in"),
        ("q-learning alpha=0.1,0.2", "one value for alpha"),
        ("q-learning speed=2", "no setting 'speed'"),
        ("q-learning 31", "leave the size out"),
        ("evolving --scenario resources-v1", "only two sides"),
        ("q-learning --runs 0 --scenario fill-v1", "runs must be"),
        ("q-learning --output scores.txt", "must end in"),
    ],
)
def test_bad_input_is_refused(refusal, line, message):
    assert message in refusal(f"evaluate {line}")
