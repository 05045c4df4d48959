"""What a policy is told in a scenario, and which policies may play there."""

from dataclasses import dataclass

import numpy as np
import pytest
import xarray

import minority_agents as ma
import minority_env as mg
from minority_env import benchmark

RING = mg.Graph.ring(9)  # the learner has seats 0 and 1, whose other neighbours are 8 and 2
OWN_FEATURES = "history", "attendance", "last_action", "last_reward"


def evaluate(policy, scenario):
    return mg.evaluate(policy, scenario, runs=1, progress=False)


class Listeners:
    def __init__(self, n, tell):
        self.n, self.tell = n, tell

    def act(self, state, rng):
        self.tell("act", state)
        return rng.integers(2, size=self.n)

    def after_round(self, outcome, actions):
        self.tell("after_round", (outcome, actions))

    def learn(self, outcome, actions):
        self.tell("learn", (outcome, actions))
        for agent in -1, self.n:
            if np.ndim(outcome.state):
                with pytest.raises(IndexError):
                    outcome.of(agent)

    def after_pay(self, rewards, everyone):
        self.tell("rewards", rewards)
        self.tell("everyone", everyone)


@dataclass(frozen=True)
class Listener(mg.Policy):
    tell: object

    plays_resources = plays_graphs = True

    def spawn(self, game, rng):
        self.tell("spawn", game)
        return Listeners(self.n, self.tell)


def told(scenario, wrap=lambda policy: policy):
    """Everything that the policy is given, by the hook that gets it."""
    heard = {}
    evaluate(
        wrap(Listener(1, lambda hook, what: heard.setdefault(hook, []).append(what))), scenario
    )
    return heard


def scenario(crowd, observe=OWN_FEATURES, **rules):
    return mg.Scenario("s", 2, benchmark.Script(7, crowd), rounds=20, observe=observe, **rules)


@pytest.mark.parametrize(
    "wrap",
    [
        lambda policy: policy,
        ma.Frozen,
        lambda policy: ma.WithPayoff(policy, "linear"),
        mg.testing.Interpreted,
    ],
)
@pytest.mark.parametrize(
    "rules",
    [{"graph": RING}, {"graph": RING, "delay": 1, "resources": 2}, {"watch": RING}, {}],
)
def test_crowds_that_the_seats_cannot_tell_apart_leave_the_same_record(rules, wrap):
    """Two agents out of sight swap their actions, which leaves even the attendance as it was."""
    one = told(scenario([[0, 1, 0, 1, 1, 0, 1], [1, 1, 1, 0, 0, 0, 0]], **rules), wrap)
    other = told(scenario([[0, 1, 1, 0, 1, 0, 1], [1, 1, 0, 1, 0, 0, 0]], **rules), wrap)
    assert {"spawn", "act", "after_round", "everyone"} <= one.keys()
    np.testing.assert_equal(one, other)


def test_without_a_limit_on_observing_after_pay_gets_every_action():
    crowd = [0, 1, 0, 1, 1, 0, 1]
    everyone = told(scenario([crowd], observe=None, graph=RING))["everyone"]
    assert everyone[-1][2:].tolist() == crowd


@pytest.mark.parametrize("rule", ["graph", "watch"])
def test_seats_that_may_observe_their_neighbors_get_those_actions_alone(rule):
    features = *OWN_FEATURES, "neighbors"
    heard = told(scenario([[0, 1, 0, 1, 1, 0, 1]], features, **{rule: RING}))
    _, own = heard["after_round"][-1]
    assert heard["everyone"][-1].tolist() == [*own, 0, -1, -1, -1, -1, -1, 1]


def test_withholding_the_others_changes_no_score():
    def oppose_the_neighbors(rows):
        return 0.5 - rows.mean(axis=1) / 2

    policy = ma.FromFunction(1, oppose_the_neighbors, "neighbors")
    limited, free = (
        mg.Scenario("s", 2, ma.CoinFlip(7), rounds=50, graph=RING, observe=observe)
        for observe in ("neighbors", None)
    )
    xarray.testing.assert_equal(evaluate(policy, limited), evaluate(policy, free))


@pytest.mark.slow
@pytest.mark.parametrize("name", benchmark.suite())
def test_no_scenario_of_the_suite_shows_the_crowds_actions(name):
    everyone = told(name)["everyone"]
    assert len(everyone) >= 1000
    assert all(each is None for each in everyone)


def half(rows):
    return np.full(len(rows), 0.5)


@dataclass(frozen=True)
class ClaimsToSeeLittle(Listener):
    observe = "history"


@dataclass(frozen=True)
class FunctionWithAnotherCohort(ma.FromFunction):
    def spawn(self, game, rng):
        return Listeners(self.n, print)


DARK = mg.Scenario("dark", 5, rounds=10, observe=("history", "last_action", "last_reward"))


@pytest.mark.parametrize(
    "policy",
    [
        ma.FromFunction(1, half, "attendance"),
        ma.QLearning(1),
        ma.WithState(ma.FromFunction(1, half), "attendance"),
        ma.WithPayoff(ma.FromFunction(1, half), "linear"),
        ClaimsToSeeLittle(1, lambda hook, what: None),
        FunctionWithAnotherCohort(1, half),
    ],
)
def test_where_the_attendance_is_hidden_a_policy_that_would_learn_it_is_refused(policy):
    with pytest.raises(ValueError, match="may not observe attendance: use any of history"):
        evaluate(policy, DARK)


def test_a_function_plays_wherever_its_features_are_allowed():
    assert benchmark.can_play(ma.FromFunction(1, half, ("history:9", "last_reward")), DARK)
    assert not benchmark.can_play(ma.Frozen(ma.FromFunction(1, half, "one_hot_id")), "herd-v1")
    assert not benchmark.can_play(ma.FromFunction(1, half, "neighbors"), "hubs-v1")


def carried_on(policy):
    return mg.Simulation(policy, seed=0).population()[0]


GRAPHS = {"village-v1", "hubs-v1"}
SUITE = set(benchmark.suite())
WITH_MEMORY_3 = {"hidden-bias-v1", "fill-v1"}


@pytest.mark.slow
@pytest.mark.parametrize(
    ("make", "playable"),
    [
        (lambda: ma.Evolving(1), SUITE - GRAPHS - {"resources-v1"}),
        (lambda: ma.CrowdAvoiding(1), {"resources-v1"}),
        (lambda: ma.Speculators(1), set()),
        (lambda: ma.Classical(1, tables=np.zeros((1, 1, 8), int)), WITH_MEMORY_3),
        (lambda: ma.QLearning(1, q_values=np.zeros((1, 8, 2))), WITH_MEMORY_3),
        (lambda: carried_on(ma.QLearning(3)), WITH_MEMORY_3),
        (lambda: carried_on(ma.RothErev(3, per_state=True)), WITH_MEMORY_3),
        (lambda: ma.WithMemory(ma.CoinFlip(1), 13), SUITE - GRAPHS - {"resources-v1"}),
        (lambda: ma.WithState(ma.CoinFlip(1), "attendance"), SUITE - GRAPHS - {"resources-v1"}),
        (
            lambda: ma.WithPayoff(ma.Evolving(1), lambda a: (a, -a)),
            SUITE - GRAPHS - {"resources-v1"},
        ),
        (lambda: ma.FromFunction(1, half, "history:8"), SUITE - {"fill-v1"}),
        (lambda: benchmark.Script(1, [[2]]), {"resources-v1"}),
    ],
)
def test_bundled_policies_declare_the_games_that_they_are_not_made_for(make, playable):
    policy = make()
    assert {name for name in SUITE if benchmark.can_play(policy, name)} == playable
