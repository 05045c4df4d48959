"""Carrying on with agents: `population`, `resized`, and starting arrays."""

import pickle
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pytest

import minority_env as mg
from learners import Leaner, leaners
from minority_agents import (
    Classical,
    CoinFlip,
    DiverseBias,
    Frozen,
    QLearning,
    WithMemory,
    WithPayoff,
    WithState,
)
from minority_env import lanes
from minority_env.testing import Interpreted

ARRAYS = "tables", "scores", "q_values"
RAMP = np.linspace(0.1, 0.9, 71)


def learned(cohort):
    return {name: getattr(cohort, name) for name in ARRAYS if hasattr(cohort, name)}


def settled(policy, **settings):
    sim = mg.Simulation(policy, seed=0, capacity=30, **settings)
    sim.run(300)
    return sim


def spawned(policy, **settings):
    return mg.Simulation([policy, CoinFlip(31)], seed=1, capacity=30, **settings).cohorts[0]


BUNDLED = {
    "classical": (Classical(71), {}),
    "linear": (Classical(71), {"payoff": "linear"}),
    "diverse": (DiverseBias(71, diversity=2), {}),
    "Q-learners": (QLearning(71), {}),
    "each their own": pytest.param(QLearning(71, RAMP), {}, marks=pytest.mark.slow),
    "own payoff": (WithPayoff(Classical(71), "majority"), {}),
    "own memory": pytest.param(WithMemory(QLearning(71), 5), {}, marks=pytest.mark.slow),
    "interpreted": pytest.param(Interpreted(Classical(71)), {}, marks=pytest.mark.slow),
}


@pytest.mark.parametrize(("policy", "settings"), BUNDLED.values(), ids=BUNDLED)
@pytest.mark.parametrize("n", [71, 9, 130])
def test_the_first_agents_are_carried_on_and_the_rest_are_new(policy, settings, n):
    sim = settled(policy, **settings)
    (carried,) = sim.population()
    cohort = spawned(pickle.loads(pickle.dumps(carried)).resized(n), **settings)
    new = spawned(policy.resized(n), **settings)
    for name, values in learned(sim.cohorts[0]).items():
        # Linear scores are kept in units of 1 / n, so a game of another size rounds them twice.
        np.testing.assert_allclose(getattr(cohort, name)[:71], values[:n], rtol=2**-52)
        assert np.array_equal(getattr(cohort, name)[71:], getattr(new, name)[71:])


def test_agents_who_were_cut_off_do_not_come_back():
    for policy in (
        settled(QLearning(71)).population()[0],
        settled(leaners(71, Leaner)).population()[0],
    ):
        cohort = spawned(policy.resized(9).resized(71))
        values = cohort.q_values if isinstance(policy, QLearning) else cohort.lean.T - 0.5
        assert (abs(values).reshape(71, -1).max(axis=1) > 0.005).tolist() == [True] * 9 + [
            False
        ] * 62


@pytest.mark.parametrize(
    "policy",
    [
        DiverseBias(71, draws=101),
        pytest.param(WithMemory(DiverseBias(71, draws=101), 5), marks=pytest.mark.slow),
    ],
)
def test_agents_who_never_toss_a_coin_play_on_as_they_would_have(policy):
    sim = settled(policy)
    twin = mg.Simulation(sim.population(), capacity=30, state=sim.state)
    assert np.array_equal(twin.record(200).actions, sim.record(200).actions)


def test_a_population_is_a_copy_that_spawns_copies():
    sim = settled([QLearning(40), leaners(31, Leaner)])
    who, values, lean = sim.population(), sim.cohorts[0].q_values, sim.cohorts[1].lean.copy()
    sim.run(10)
    mg.Simulation(who).run(10)
    learners, plug_in = mg.Simulation(who).cohorts
    assert np.array_equal(learners.q_values, values)
    assert np.array_equal(plug_in.lean, lean)


def test_a_crowd_is_saved_and_loaded_as_plain_arrays(tmp_path):
    sim = settled([Classical(40, 3), QLearning(31)], payoff="linear")
    np.savez(tmp_path / "crowd.npz", **learned(sim.cohorts[0]), **learned(sim.cohorts[1]))
    with np.load(tmp_path / "crowd.npz") as saved:
        who = [
            Classical(40, tables=saved["tables"], scores=saved["scores"]),
            QLearning(31, q_values=saved["q_values"]),
        ]
    assert who == sim.population()
    assert np.array_equal(0.5 * who[0].scores, sim.cohorts[0].scores / 2)


def test_what_a_cohort_shows_cannot_be_written_into_the_game():
    for cohort in settled([Classical(40), QLearning(31)]).cohorts:
        for values in learned(cohort).values():
            with pytest.raises(ValueError, match="read-only"):
                values[...] = 0


class Memories:
    """A cohort in plain Python, with each way that a user might keep its agents."""

    def __init__(self, n, states, rng):
        self.by_state = {state: rng.random(n) for state in range(states)}
        self.rows = np.zeros((n, 2))
        self.each = [[] for _ in range(n)]
        self.blocks = lanes.to_blocks(np.zeros(n))
        self.seats, self.rounds = np.arange(n), 0

    def act(self, state, rng):
        return rng.random(len(self.seats)) < 0.5

    def learn(self, outcome, actions):
        self.by_state[outcome.state] += 1
        self.rows[self.seats, actions] += 1
        lanes.from_blocks(self.blocks, len(actions))[:] += actions
        for history, action in zip(self.each, actions.tolist(), strict=True):
            history.append(action)
        self.rounds += 1


@dataclass(frozen=True)
class Remembering(mg.Policy):
    def spawn(self, game, rng):
        return Memories(self.n, game.states, rng)


@pytest.mark.parametrize("n", [2, 9, 64, 71, 130])
def test_any_plug_in_resizes_without_code_of_its_own(n):
    sim = settled(Remembering(71))
    old, new, kept = sim.cohorts[0], spawned(sim.population()[0].resized(n)), min(n, 71)
    assert np.array_equal(new.rows, np.pad(old.rows[:n], ((0, n - kept), (0, 0))))
    assert np.array_equal(lanes.from_blocks(new.blocks, n), new.rows[:, 1])
    assert new.each == old.each[:n] + [[]] * (n - kept)
    assert (new.seats.tolist(), new.rounds) == (list(range(n)), 300)
    for state, values in new.by_state.items():
        assert np.array_equal(values[:kept], old.by_state[state][:kept])
        assert (values[kept:] < 1).all()


class Square(NamedTuple):
    """As many agents as states, so that only the axes' order tells them apart."""

    counts: np.ndarray

    def act(self, state, rng):
        return np.arange(self.counts.shape[1]) % 2

    def learn(self, outcome, actions):
        self.counts[outcome.state] += actions + 1


@dataclass(frozen=True)
class Counting(mg.Policy):
    def spawn(self, game, rng):
        return Square(np.zeros((game.states, self.n)))


def test_an_axis_of_states_is_not_taken_for_one_of_agents():
    sim = settled([Counting(8), CoinFlip(63)])
    cohort = spawned(sim.population()[0].resized(5))
    assert np.array_equal(cohort.counts, sim.cohorts[0].counts[:, :5])


@pytest.mark.parametrize("policy", [Classical(71), QLearning(71), Counting(71)])
def test_agents_are_refused_in_a_game_with_other_states(policy):
    with pytest.raises(ValueError, match=r"(?i)memory"):
        spawned(settled(policy).population()[0], memory=4)


def test_settings_for_each_agent_are_cut_short_or_repeated():
    policy = QLearning(3, alpha=[0.1, 0.2, 0.3])
    assert (policy.resized(2).alpha, policy.resized(4).alpha) == ((0.1, 0.2), (0.1, 0.2, 0.3, 0.1))
    wrapped = Frozen(WithState(policy, "attendance")).resized(2)
    assert wrapped == Frozen(WithState(QLearning(2, alpha=[0.1, 0.2]), "attendance"))


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: Classical(3, tables=np.zeros((4, 2, 8))), "3 agents"),
        (lambda: Classical(3, tables=np.zeros((3, 8))), "strategies"),
        (lambda: Classical(3, tables=np.full((3, 2, 8), 0.5)), "whole numbers"),
        (lambda: Classical(3, tables=np.full((3, 2, 8), -1)), "tables"),
        (lambda: Classical(3, 3, scores=np.zeros((3, 4))), "agree on one number"),
        (lambda: QLearning(3, q_values=np.full((3, 8, 2), np.nan)), "q_values"),
        (lambda: mg.Simulation(Classical(3, tables=np.full((3, 2, 8), 2))), "actions up to 2"),
        (lambda: Classical(3).resized(-1), "n must be"),
    ],
)
def test_bad_starting_arrays_are_refused(make, message):
    with pytest.raises(ValueError, match=message):
        make()
