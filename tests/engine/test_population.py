"""Carrying on with agents: `population`, `resized`, and starting arrays."""

import pickle
import random
from dataclasses import dataclass
from types import SimpleNamespace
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
    wider = Classical(40, tables=who[0].tables[:].astype(int), scores=who[0].scores)
    assert len({who[0], wider}) == 1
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


class Plain:
    """A cohort that holds whatever it is given."""

    def __init__(self, n, parts):
        vars(self).update(parts, n=n)

    def act(self, state, rng):
        return np.zeros(self.n)

    def learn(self, outcome, actions):
        pass


@dataclass(frozen=True)
class Holding(mg.Policy):
    parts: object

    def spawn(self, game, rng):
        return Plain(self.n, self.parts(self.n, game, rng))


def carry(parts, *sizes, learn=None, seed=1, **settings):
    """The first cohort of `sizes[0]` agents, and the one that follows it through the others."""
    policy, game = Holding(sizes[0], parts), mg.Game(301)
    old = policy.spawn(game, np.random.default_rng(7))
    vars(old).update(learn(old) if learn else {})
    policy = policy.carried_on(old, game)
    for n in sizes[1:]:
        policy = policy.resized(n)
    return old, policy.spawn(mg.Game(301, **settings), np.random.default_rng(seed))


@pytest.mark.parametrize("sizes", [(71, 100), (71, 9, 71), (5, 9), (0, 1), (1, 2), (64, 65)])
def test_new_agents_get_bits_of_their_own(sizes):
    def parts(n, game, rng):
        return {"words": np.full(lanes.blocks_for(n), -1), "rounds": np.zeros(1, np.int64)}

    def learn(old):
        return {"words": 0 * old.words, "rounds": old.rounds + 2**40 + 100}

    _, new = carry(parts, *sizes, learn=learn)
    kept, n = min(sizes), sizes[-1]
    assert lanes.unpack(new.words)[:n].tolist() == [0] * kept + [1] * (n - kept)
    assert new.rounds == 2**40 + 100


def test_states_are_not_taken_for_as_many_agents():
    def parts(n, game, rng):
        return {"by_state": rng.random(game.states)}

    old, new = carry(parts, 8, 3, 8)
    assert np.array_equal(new.by_state, old.by_state)
    with pytest.raises(ValueError, match=r"cohort\.by_state .* memory"):
        carry(parts, 8, 16, memory=4)


@pytest.mark.parametrize("n", [3, 5, 9])
def test_an_object_for_each_agent_follows_the_new_game(n):
    def parts(n, game, rng):
        def agent():
            return SimpleNamespace(capacity=game.capacity, values=rng.random(game.states))

        return {"listed": [agent() for _ in range(n)], "keyed": {at: agent() for at in range(n)}}

    old, new = carry(parts, 5, n, capacity=60)
    for before, after in (old.listed, new.listed), (old.keyed, new.keyed):
        assert [after[at].capacity for at in range(len(after))] == [60] * n
        assert all(np.array_equal(after[at].values, before[at].values) for at in range(min(n, 5)))
    with pytest.raises(ValueError, match=r"cohort\.listed\.0\.values"):
        carry(parts, 5, n, memory=2)


def test_a_dict_of_states_is_refused_in_a_game_with_fewer():
    with pytest.raises(ValueError, match=r"cohort\.wins"):
        carry(
            lambda n, game, rng: {"wins": dict.fromkeys(range(game.states), 0)},
            5,
            learn=lambda old: {"wins": old.wins | {7: 1}},
            memory=2,
        )


def test_arrays_that_learning_has_replaced_are_carried_whole():
    _, new = carry(
        lambda n, game, rng: {"scores": np.zeros(n, int), "past": np.zeros(0)},
        2,
        3,
        learn=lambda old: {"scores": old.scores + 0.5, "past": np.ones(30)},
    )
    assert (new.scores.tolist(), len(new.past)) == ([0.5, 0.5, 0], 30)


@pytest.mark.parametrize("n", [5, 9])
def test_a_generator_that_a_cohort_keeps_follows_the_new_seed(n):
    def parts(n, game, rng):
        return {"noise": rng.random(n), "rng": rng, "own": random.Random(rng.random())}

    first, again, other = (carry(parts, 5, n, seed=seed)[1] for seed in (1, 1, 2))
    assert first.rng.random() == again.rng.random() != other.rng.random()
    assert first.own.random() == again.own.random() != other.own.random()


@pytest.mark.slow
def test_a_shared_pytorch_network_is_carried_with_its_optimizer():
    torch = pytest.importorskip("torch")

    def parts(n, game, rng):
        network = torch.nn.Linear(game.memory, 2)
        return {
            "network": network,
            "optimizer": torch.optim.Adam(network.parameters()),
            "generator": torch.Generator().manual_seed(int(rng.integers(2**32))),
            "seats": torch.arange(n),
            "capacity": torch.tensor(game.capacity),
        }

    def learn(old):
        old.network(torch.ones(3)).sum().backward()
        old.optimizer.step()
        return {}

    old, new = carry(parts, 2, 9, learn=learn, capacity=60)
    weight = new.network.weight
    assert weight.equal(old.network.weight)
    assert new.optimizer.param_groups[0]["params"][0] is weight
    assert new.optimizer.state[weight]["step"] == 1
    assert (new.seats.tolist(), new.capacity) == (list(range(9)), 60)
    assert new.generator.initial_seed() != old.generator.initial_seed()
    with pytest.raises(ValueError, match=r"cohort\.values cannot be cut"):
        carry(lambda n, game, rng: {"values": torch.from_numpy(rng.random(n))}, 2, 9)


def test_a_setting_for_each_of_no_agents_gives_new_ones_no_value():
    with pytest.raises(ValueError, match="0 agents"):
        QLearning(2, gamma=[0.8, 0.9]).resized(0).resized(2)


@pytest.mark.parametrize("bundled", [Classical, QLearning])
@pytest.mark.parametrize("n", [9, 100, 130, 300])
def test_a_subclass_with_its_own_spawn_resizes_like_its_parent(bundled, n):
    @dataclass(frozen=True)
    class Own(bundled):
        def spawn(self, game, rng):
            return super().spawn(game, rng)

    def carried_on(policy):
        who = [settled(policy).population()[0].resized(n), CoinFlip(31)]
        sim = mg.Simulation(who, seed=1, capacity=30, state=0)
        sim.run(300 * (bundled is QLearning))  # classical idle lanes would shift the tie-breaks
        return learned(sim.cohorts[0])

    np.testing.assert_equal(carried_on(Own(71)), carried_on(bundled(71)))
