import threading
import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np
import pytest
import xarray

import minority_env as mg
from minority_agents import Classical, CoinFlip, FromFunction, QLearning, WithPayoff
from minority_env import benchmark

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


@pytest.mark.slow
@pytest.mark.filterwarnings("error::UserWarning")
def test_by_default_a_policy_plays_the_suite_and_is_told_what_it_leaves_out():
    assert evaluate(CoinFlip(1), runs=1)["scenario"].values.tolist() == benchmark.suite()
    reasons = "(?s)3 of the suite's 8.*resources-v1: .*two sides.*village-v1: .*share.*hubs-v1: "
    with pytest.warns(UserWarning, match=reasons) as caught:
        scores = evaluate(Ones(1), runs=1)
    assert caught[0].filename == __file__
    assert scores["scenario"].values.tolist() == benchmark.suite()[:5]
    assert benchmark.aggregate(scores).left_out == ["resources-v1", "village-v1", "hubs-v1"]
    evaluate(Ones(1), "fill-v1", runs=1)  # what is asked for needs no warning


@dataclass(frozen=True)
class Faulty(Ones):
    """It raises `error` in one hook, unless the memory is 3."""

    hook: str
    error: type

    def spawn(self, game, rng):
        return FaultyCohort(self, game)


class FaultyCohort:
    def __init__(self, policy, game):
        self.policy, self.game = policy, game
        self.enter("spawn")

    def enter(self, hook):
        if hook == self.policy.hook and self.game.memory != 3:
            raise self.policy.error("my own words")

    def act(self, state, rng):
        self.enter("act")
        return np.ones(self.policy.n, int)

    def learn(self, outcome, actions):
        self.enter("learn")


@pytest.mark.filterwarnings("ignore:evaluate leaves out")
@pytest.mark.parametrize("error", [ValueError, RuntimeError, KeyError])
@pytest.mark.parametrize("hook", ["spawn", "act", "learn"])
def test_a_policys_error_reaches_the_caller_as_it_was_raised(hook, error):
    with pytest.raises(error, match="my own words") as caught:
        evaluate(Faulty(1, hook, error), runs=1)
    assert caught.type is error
    assert caught.traceback[-1].name == "enter"


def test_an_error_in_some_runs_carries_those_that_finished():
    broken = mg.Scenario("broken", 5, rounds=10, memory=2)
    with pytest.raises(KeyError) as caught:
        evaluate(Faulty(1, "learn", KeyError), [ALONE, broken], runs=2)
    np.testing.assert_array_equal(caught.value.data["reward"], [[-1, -1], [np.nan, np.nan]])


def test_only_spawn_can_declare_that_a_policy_cannot_play():
    assert not benchmark.can_play(Faulty(1, "spawn", mg.CannotPlay), "herd-v1")
    assert benchmark.can_play(Faulty(1, "act", mg.CannotPlay), "herd-v1")


@pytest.mark.filterwarnings("ignore:evaluate leaves out")
def test_a_function_of_the_wrong_shape_is_an_error_and_drops_no_scenario():
    with pytest.raises(ValueError, match="matmul"):
        evaluate(FromFunction(1, lambda rows: rows @ np.zeros(4) + 0.5), runs=1)


@dataclass(frozen=True, eq=False)
class Tiring(mg.Policy):
    """It takes side 1 until its `strength` runs out, which it uses up in place."""

    strength: dict

    def spawn(self, game, rng):
        self.strength["left"][0] -= 1
        return self

    def act(self, state, rng):
        self.strength["left"][0] -= 1
        return np.full(self.n, self.strength["left"][0] >= 0)

    def learn(self, outcome, actions):
        pass


def test_nothing_that_a_run_changes_in_a_policy_reaches_another_run():
    policy = Tiring(1, {"left": np.array([4])})
    against_zeros = mg.Scenario("zeros", 1, always(0, 4), rounds=10)
    # After spawning it has strength for three rounds, which it wins. It loses the other seven.
    for given in (policy, against_zeros), ({against_zeros: policy},):
        assert evaluate(*given, runs=3)["reward"].values.tolist() == [[-0.4] * 3]
    assert policy.strength["left"].tolist() == [4]


def test_nor_does_what_it_changes_in_the_crowd():
    crowd = mg.Scenario("tiring", 1, Tiring(4, {"left": np.array([4])}), rounds=10)
    assert evaluate(Ones(1), crowd, runs=3)["reward"].values.tolist() == [[0.4] * 3]


def test_a_policy_that_cannot_be_copied_is_told_the_mend():
    with pytest.raises(TypeError, match="own copy of the policy"):
        evaluate(Tiring(1, {"lock": threading.Lock()}), ALONE)


def test_a_mapping_gives_each_scenario_its_own_policy():
    policies = {"herd-v1": CoinFlip(1), CROWD: QLearning(1)}
    scores = evaluate(policies, runs=2, seed=3)
    assert scores["scenario"].values.tolist() == ["herd-v1", "crowd"]
    for index, (scenario, policy) in enumerate(policies.items()):
        alone = evaluate(policy, scenario, runs=2, seed=3)
        xarray.testing.assert_equal(scores[list(alone)].isel(scenario=[index]), alone)


def test_the_store_of_a_mapping_takes_more_scenarios_and_refuses_another_policy(tmp_path):
    store, more = tmp_path / "scores.db", {CROWD: QLearning(1), ALONE: Ones(1)}
    evaluate({CROWD: QLearning(1)}, runs=2, store=store)
    xarray.testing.assert_equal(evaluate(more, runs=2, store=store), evaluate(more, runs=2))
    with pytest.raises(ValueError, match=r"crowd.*alpha"):
        evaluate({CROWD: QLearning(1, alpha=0.5)}, runs=2, store=store)


def test_the_score_is_the_reward_on_the_scenarios_scale():
    scaled = mg.Scenario("scaled", 5, rounds=10, scale=(-0.5, 1.5))
    scores = evaluate(Ones(1), [scaled, ALONE], runs=1)
    np.testing.assert_array_equal(scores["score"], [[-0.25], [np.nan]])
    assert "score" not in evaluate(Ones(1), ALONE, runs=1)


def test_a_score_of_waste_is_logarithmic():
    scaled = mg.Scenario("scaled", 5, rounds=10, scored_by="waste", scale=(12.5, 0.00125))
    # The herd wastes 1.25, which is one of the scale's four powers of ten.
    assert evaluate(Ones(1), scaled, runs=1)["score"].item() == pytest.approx(0.25)


# One seat takes side 1, and wins, in the first 29 rounds. Then it joins four on side 0.
TIRING = Tiring(1, {"left": np.array([30])})
WARMED = mg.Scenario("warmed", 1, always(0, 4), warm_up=25, rounds=10)


@pytest.mark.parametrize(
    ("max_warm_up", "played", "wins"), [(None, 25, 4), (1000, 25, 4), (22, 22, 7), (0, 0, 10)]
)
def test_the_policy_plays_the_warm_up_unmeasured_and_may_ask_for_less(max_warm_up, played, wins):
    expected = {
        "warm_up": played,
        "reward": (2 * wins - 10) / 10,
        "waste": (wins * 1.5**2 + (10 - wins) * 2.5**2) / 50,
    }
    for given in (TIRING, WARMED), ({WARMED: TIRING},):
        scores = evaluate(*given, runs=1, max_warm_up=max_warm_up)
        assert {name: scores[name].item() for name in expected} == pytest.approx(expected)


def test_a_summary_tells_each_warm_up():
    short, full = (evaluate(TIRING, [WARMED, ALONE], 1, max_warm_up=most) for most in (3, None))
    _, warm_ups = benchmark.summary(short, full, "other").split("Rounds of warm-up")
    assert warm_ups.split() == ["this", "policy", "3", "other", "25"]


def test_a_store_does_not_mix_warm_ups(tmp_path):
    evaluate(Ones(1), WARMED, runs=1, max_warm_up=3, store=tmp_path / "scores.db")
    with pytest.raises(ValueError, match="max_warm_up"):
        evaluate(Ones(1), WARMED, runs=2, store=tmp_path / "scores.db")


def test_a_negative_warm_up_is_refused():
    with pytest.raises(ValueError, match="max_warm_up"):
        evaluate(Ones(1), WARMED, max_warm_up=-1)


def test_the_warm_up_takes_no_memory():
    def peak(max_warm_up):
        tracemalloc.start()
        evaluate(CoinFlip(1), "everyone-v1", runs=1, max_warm_up=max_warm_up)
        _, most = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        return most

    peak(1)  # This compiles the loop.
    assert peak(None) - peak(1) < 2**18  # That would be a byte a round.


def test_no_seed_of_a_run_leads_an_environment_to_its_held_out_crowd():
    def rewards(held_out):
        scenario = mg.Scenario(
            "bias", 1, Classical(30, 1), rounds=200, memory=6, history="random", held_out=held_out
        )
        scores, env = evaluate(Ones(1), scenario, runs=8), mg.vector_env(8, scenario=scenario)
        env.reset(seed=scores["seed"].values.ravel())
        played = np.mean([env.step(np.ones(8, int))[1] for _ in range(200)], axis=0)
        return played, scores["reward"].values.ravel()

    assert np.allclose(*rewards(held_out=False))
    assert not np.allclose(*rewards(held_out=True))


@pytest.mark.parametrize(
    ("arguments", "error", "message"),
    [
        ((QLearning,), TypeError, "one policy"),
        (([QLearning(1)],), TypeError, "one policy"),
        ((Ones(1), "all-seats"), ValueError, "use one of .*everyone-v1"),
        ((Ones(1), [3]), ValueError, "no scenario 3"),
        ((Ones(1), []), ValueError, "at least one"),
        ((Ones(1), [ALONE, ALONE]), ValueError, "each once"),
        ((Ones(1), "resources-v1"), ValueError, "resources-v1.*only two sides"),
        ((Classical(1, impact=1), ALONE), ValueError, "alone.*linear"),
        ((Ones(1), mg.Scenario("everyone-v1", 3)), ValueError, "give yours another"),
        ((Classical(1, impact=1),), ValueError, "(?s)no scenario of the suite.*linear"),
        (({},), ValueError, "at least one"),
        (({ALONE: QLearning},), TypeError, "one policy"),
        (({ALONE: Ones(1)}, ALONE), ValueError, "leave scenarios out"),
        (({"hubs-v1": Ones(1)},), ValueError, "cannot play the scenario hubs-v1"),
        (({"fill-v1": Ones(1), benchmark.find_scenario("fill-v1"): Ones(1)},), ValueError, "once"),
        ((Ones(1), ALONE, 0), ValueError, "runs"),
    ],
)
def test_bad_input_is_refused(arguments, error, message):
    with pytest.raises(error, match=message):
        evaluate(*arguments)
