from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np
import pytest
import xarray

import minority_env as mg
from minority_agents import Classical, CoinFlip, CrowdAvoiding, FromFunction, QLearning, WithPayoff
from minority_env import benchmark
from minority_env.benchmark import evaluation

CROWD = mg.Scenario("crowd", 3, QLearning(8), burn_in=200, rounds=300)
ALONE = mg.Scenario("alone", 5, rounds=400)


def evaluate(*arguments, **options):
    return mg.evaluate(*arguments, progress=False, **options)


def always(side, n=1):
    return Classical(n, tables=np.full((n, 1, 8), side))


@dataclass(frozen=True)
class Ones(mg.Policy):
    """A plug-in in plain Python that knows only two sides."""

    def spawn(self, game, rng):
        return self

    def act(self, state, rng):
        return np.ones(self.n, int)

    def learn(self, outcome, actions):
        pass


def means(scores):
    return {name: scores[name].mean().item() for name in benchmark.MEASURES}


def test_a_herd_scores_as_worked_out_by_hand():
    scores = evaluate(Ones(1), ALONE, runs=2)
    assert dict(scores.sizes) == {"scenario": 1, "run": 2}
    assert means(scores) == {"reward": -1, "waste": 2.5**2 / 5, "regret": 2, "gini": 0}


def test_reward_and_regret_are_the_policys_and_the_rest_is_the_games():
    scenario = mg.Scenario("minority", 1, always(0, 4), burn_in=10, rounds=50)
    expected = {"reward": 1, "waste": 1.5**2 / 5, "regret": 0, "gini": 0.8}
    assert means(evaluate(Ones(99), scenario, runs=1)) == pytest.approx(expected)


def test_a_policy_with_its_own_payoff_is_scored_by_the_games():
    wrapped = evaluate(WithPayoff(Ones(1), "majority"), CROWD, runs=2)
    xarray.testing.assert_equal(wrapped, evaluate(Ones(1), CROWD, runs=2))


@pytest.mark.slow
def test_coin_flipping_scores_its_exact_expectation():
    scores = evaluate(CoinFlip(1), ALONE, runs=50)
    # An agent wins if at most one of the other four chose as it did: 5 times in 16.
    for name, expected in ("reward", 2 * 5 / 16 - 1), ("waste", 0.25):
        assert abs(scores[name].mean() - expected) < 4 * scores[name].std() / 50**0.5


def test_policies_meet_the_same_settled_crowd_and_start_untrained():
    games = [CROWD.simulation(policy, 4) for policy in (Ones(1), CoinFlip(2), QLearning(7))]
    reference = mg.Simulation([CoinFlip(3), QLearning(8)], seed=4)
    reference.run(200)
    for game in games:
        assert (game.state, game.rounds) == (reference.state, 200)
        np.testing.assert_array_equal(game.cohorts[1].q_values, reference.cohorts[1].q_values)
    assert abs(games[2].cohorts[0].q_values).max() <= 0.005


def test_a_run_depends_only_on_the_seed_its_scenario_and_its_number():
    few = evaluate(QLearning(1), CROWD, runs=2, seed=5)
    with ThreadPoolExecutor(1) as executor:
        more = evaluate(QLearning(1), [ALONE, CROWD], runs=3, seed=5, executor=executor)
    xarray.testing.assert_equal(few, more.isel(scenario=[1], run=[0, 1]))
    assert not few["reward"].equals(evaluate(QLearning(1), CROWD, runs=2, seed=6)["reward"])


def test_a_store_resumes_its_own_policy_and_refuses_another(tmp_path):
    store = tmp_path / "scores.db"
    evaluate(QLearning(1), CROWD, runs=2, store=store)
    more = [CROWD, ALONE]
    resumed = evaluate(QLearning(1), more, runs=3, store=store)
    xarray.testing.assert_equal(resumed, evaluate(QLearning(1), more, runs=3))
    with pytest.raises(ValueError, match="policy"):
        evaluate(QLearning(1, alpha=0.5), CROWD, runs=3, store=store)


def test_by_default_a_policy_plays_every_scenario_that_it_can(monkeypatch):
    monkeypatch.setattr(evaluation, "sweep", lambda _, grid, **options: list(grid["scenario"]))
    names = benchmark.scenario_names()
    assert evaluate(CoinFlip(1)) == names
    assert evaluate(Ones(1)) == [name for name in names if "resources" not in name]
    assert evaluate(FromFunction(1, lambda rows: rows @ np.zeros(3) + 0.5)) == evaluate(Ones(1))
    assert evaluate(CrowdAvoiding(1)) == [name for name in names if "resources" in name]


@pytest.mark.parametrize(
    ("arguments", "error", "message"),
    [
        ((QLearning,), TypeError, "one policy"),
        (([QLearning(1)],), TypeError, "one policy"),
        ((Ones(1), "all-seats"), ValueError, "use one of .*all-seats-v0"),
        ((Ones(1), [3]), ValueError, "no scenario 3"),
        ((Ones(1), []), ValueError, "at least one"),
        ((Ones(1), [ALONE, ALONE]), ValueError, "each once"),
        ((Ones(1), "three-resources-v0"), ValueError, "three-resources-v0.*only two sides"),
        ((Classical(1, impact=1), ALONE), ValueError, "alone.*linear"),
        ((Ones(1), mg.Scenario("all-seats-v0", 3)), ValueError, "give yours another"),
        ((Classical(1, impact=1),), ValueError, "no released scenario.*linear"),
        ((Ones(1), ALONE, 0), ValueError, "runs"),
    ],
)
def test_bad_input_is_refused(arguments, error, message):
    with pytest.raises(error, match=message):
        evaluate(*arguments)


def test_the_margin_is_students():
    mean, margin = benchmark.mean_and_margin(xarray.DataArray([1.0, 2.0, 3.0], dims="run"))
    assert (mean.item(), margin.item()) == pytest.approx((2, 4.3027 / 3**0.5), rel=1e-4)


def test_the_summary_pairs_the_runs():
    coins = evaluate(CoinFlip(1), [ALONE, CROWD], runs=4)
    better = coins.isel(scenario=[1], run=[0, 1, 2]) + 0.5
    _, own, baseline, difference = benchmark.summary(better, coins).splitlines()
    assert own.startswith("crowd")
    assert f"{coins['reward'][1, :3].mean().item():+.3f} +- " in baseline
    assert difference.split()[:4] == ["difference", "+0.500", "+-", "0.000"]


@pytest.mark.parametrize("other", [{"seed": 1}, {"runs": 1}, {"scenarios": CROWD}])
def test_the_summary_refuses_a_baseline_that_met_other_crowds(other):
    same = {"scenarios": ALONE, "runs": 2}
    with pytest.raises(ValueError, match="same crowds"):
        benchmark.summary(evaluate(CoinFlip(1), **same), evaluate(CoinFlip(1), **same | other))
