"""Carrying on with agents: `population`, `resized`, and starting arrays."""

import pickle
import random
from collections import deque
from dataclasses import dataclass
from functools import partial
from types import MethodType, SimpleNamespace

import numpy as np
import pytest

import minority_env as mg
from learners import Leaner, Plays, leaners
from minority_agents import (
    Classical,
    CoinFlip,
    DiverseBias,
    Evolving,
    Exp3,
    Forecasters,
    Frozen,
    QLearning,
    Speculators,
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
    for policy, learned_by in (
        (QLearning(71), lambda cohort: abs(cohort.q_values).max(axis=(1, 2)) > 0.005),
        (Remembering(71), lambda cohort: cohort.rows.any(axis=1)),
    ):
        cohort = spawned(settled(policy).population()[0].resized(9).resized(71))
        assert learned_by(cohort).tolist() == [True] * 9 + [False] * 62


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
    mg.Simulation(who, capacity=30).run(10)
    learners, plug_in = mg.Simulation(who, capacity=30).cohorts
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


@mg.Parts(per_agent=["rows", "each", "blocks"], shared=["visits", "rounds"], anew=["seats"])
class Memories:
    """A cohort in plain Python, with each way that a user might keep its agents."""

    def __init__(self, n, states):
        self.rows = np.zeros((n, 2))
        self.each = [[] for _ in range(n)]
        self.blocks = lanes.to_blocks(np.zeros(n))
        self.seats, self.visits, self.rounds = np.arange(n), np.zeros(states), 0

    def act(self, state, rng):
        return rng.random(len(self.seats)) < 0.5

    def learn(self, outcome, actions):
        self.rows[self.seats, actions] += 1
        lanes.from_blocks(self.blocks, len(actions))[:] += actions
        for history, action in zip(self.each, actions.tolist(), strict=True):
            history.append(action)
        self.visits[outcome.state] += 1
        self.rounds += 1


@dataclass(frozen=True)
class Remembering(mg.Policy):
    def spawn(self, game, rng):
        return Memories(self.n, game.states)


@pytest.mark.parametrize("n", [2, 8, 64, 71, 130])
def test_a_plug_in_that_declares_its_parts_is_resized(n):
    sim = settled(Remembering(71))
    old, new, kept = sim.cohorts[0], spawned(sim.population()[0].resized(n)), min(n, 71)
    assert np.array_equal(new.rows, np.pad(old.rows[:n], ((0, n - kept), (0, 0))))
    assert np.array_equal(lanes.from_blocks(new.blocks, n), new.rows[:, 1])
    assert new.each == old.each[:n] + [[]] * (n - kept)
    assert (new.seats.tolist(), new.rounds) == (list(range(n)), 300)
    assert np.array_equal(new.visits, old.visits)


def test_a_plug_in_without_parts_is_copied_into_the_same_game_and_no_other():
    sim = settled(leaners(71, Leaner))
    (policy,) = sim.population()
    copied = mg.Simulation(policy, capacity=30, state=sim.state).cohorts[0]
    assert np.array_equal(copied.lean, sim.cohorts[0].lean)
    for other, capacity in (policy.resized(70), 30), (policy, 31):
        with pytest.raises(ValueError, match="a Leaner, does not declare its parts"):
            mg.Simulation(other, capacity=capacity)


def test_a_shared_part_with_few_values_is_never_drawn_again():
    for seed in range(40):
        policy, game = Evolving(31), mg.Game(31, memory=1)
        old = policy.spawn(game, np.random.default_rng(seed))
        new = policy.carried_on(old, game).resized(21).spawn(game, np.random.default_rng(seed + 99))
        assert np.array_equal(new.trend, old.trend)
        assert np.array_equal(new.genes, old.genes[:21])


class Noting:
    """It queues its actions, and checks each that it is paid for against the oldest."""

    def __init__(self, n):
        self.n, self.notes, self.paid = n, deque(), 0

    def act(self, state, rng):
        self.notes.append(rng.integers(2, size=self.n))
        return self.notes[-1]

    def learn(self, outcome, actions):
        assert np.array_equal(actions, self.notes.popleft())
        self.paid += 1


@mg.Parts(shared=["paid"], anew=["n", "notes"])
class DeclaredNoting(Noting):
    pass


def test_notes_on_unpaid_actions_stay_behind_with_them():
    def carried_on(cohort):
        sim = mg.Simulation(Plays(21, lambda n, game: cohort(n)), delay=3, seed=0)
        sim.run(10)
        sim = mg.Simulation(sim.population(), delay=3, seed=1)
        sim.run(10)
        return sim.cohorts[0].paid

    assert carried_on(DeclaredNoting) == 14
    with pytest.raises(ValueError, match="does not declare"):
        carried_on(Noting)


@pytest.mark.parametrize("settings", [{}, {"resources": 3}])
def test_nobody_is_paid_for_what_a_stand_in_played(settings):
    class Paid(Plays):
        plays_resources = True

    scenario = mg.Scenario("mine", 21, CoinFlip(10), burn_in=20, delay=3, **settings)
    sim, again = (scenario.simulation(Paid(1, lambda n, game: Noting(n)), 0) for _ in range(2))
    rewards = sim.record(10).rewards
    assert sim.cohorts[0].paid == 7
    assert (rewards[:, :21] != 0).tolist() == [[False] * 21] * 3 + [[True] * 21] * 7
    assert rewards[:, 21:].all()
    assert again.run(10).cohort_reward[0] == pytest.approx(rewards[:, :21].mean())


def test_a_policy_that_joins_after_a_burn_in_is_told_the_capacity_that_it_meets():
    def keeping_capacity(n, game):
        cohort = Noting(n)
        cohort.capacities = [game.capacity_at(round) for round in range(3)]
        return cohort

    scenario = mg.Scenario("mine", 9, burn_in=4, capacity=mg.Schedule([3, 4, 5]))
    sim = scenario.simulation(Plays(1, keeping_capacity), 0)
    assert sim.cohorts[0].capacities == sim.record(3).capacity.tolist() == [4, 5, 3]


@pytest.mark.parametrize("policy", [Classical(71), QLearning(71), Remembering(71)])
def test_agents_are_refused_in_a_game_with_other_states(policy):
    with pytest.raises(mg.CannotPlay, match=r"(?i)memory"):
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
        (lambda: Classical(3, 2, scores=np.zeros((3, 4))), "agree on one number"),
        (lambda: Classical(3, strategies=2, tables=np.zeros((3, 3, 8))), "agree on one number"),
        (lambda: DiverseBias(3, 2, draws=1, scores=np.zeros((3, 1))), "agree on one number"),
        (lambda: QLearning(3, q_values=np.full((3, 8, 2), np.nan)), "q_values"),
        (lambda: mg.Simulation(Classical(3, tables=np.full((3, 2, 8), 2))), "actions up to 2"),
        (lambda: Classical(3).resized(-1), "n must be"),
    ],
)
def test_bad_starting_arrays_are_refused(make, message):
    with pytest.raises(ValueError, match=message):
        make()


def test_strategies_that_are_left_out_follow_the_tables_or_are_two():
    assert Classical(3, tables=np.zeros((3, 5, 8))).strategies == 5
    assert repr(Classical(3).strategies) == "2"
    assert Classical(3) == Classical(3, 2)


def carry(make, *sizes, learn=None, seed=1, settings=None, **parts):
    """The first cohort of `sizes[0]` agents, and the one that follows it through the others."""
    holder = mg.Parts(**parts)(type("Holder", (SimpleNamespace,), {}))

    class Holding(mg.Policy):
        def spawn(self, game, rng):
            return holder(**make(self.n, game, rng))

    policy, game = Holding(sizes[0]), mg.Game(301)
    old = policy.spawn(game, np.random.default_rng(7))
    vars(old).update(learn(old) if learn else {})
    policy = policy.carried_on(old, game)
    for n in sizes[1:]:
        policy = policy.resized(n)
    return old, policy.spawn(mg.Game(301, **settings or {}), np.random.default_rng(seed))


@pytest.mark.parametrize(
    ("parts", "message"),
    [
        ({"per_agent": ["values"]}, "see 'wins'"),
        ({"per_agent": ["values"], "shared": ["wins", "values"]}, "see 'values'"),
        ({"per_agent": ["values", "losses"], "shared": ["wins"]}, "see 'losses'"),
        ({"per_agent": ["values"], "shared": ["wins"]}, "values does not fit"),
        ({"shared": ["values", "wins"]}, "values does not fit"),
        ({"per_agent": ["wins"], "anew": ["values"]}, "wins, a dict, does not declare"),
        ({"shared": ["wins"], "anew": ["values"], "settings": {"memory": 2}}, "wins does not fit"),
    ],
)
def test_parts_that_are_declared_wrongly_are_refused_by_name(parts, message):
    def make(n, game, rng):  # at first there are as many agents as states
        return {"values": np.zeros((game.states, n)), "wins": {}}

    with pytest.raises(ValueError, match=message):
        carry(make, 8, 5, **parts)


def test_an_array_that_learning_has_widened_keeps_its_type():
    _, new = carry(
        lambda n, game, rng: {"scores": np.zeros(n, int)},
        2,
        3,
        learn=lambda old: {"scores": old.scores + 0.5},
        per_agent=["scores"],
    )
    assert new.scores.tolist() == [0.5, 0.5, 0]


@pytest.mark.parametrize("n", [5, 9])
def test_a_generator_that_a_cohort_keeps_follows_the_new_seed(n):
    def parts(n, game, rng):
        return {"noise": rng.random(n), "rng": rng, "own": random.Random(rng.random())}

    first, again, other = (
        carry(parts, 5, n, seed=seed, per_agent=["noise"], shared=["rng", "own"])[1]
        for seed in (1, 1, 2)
    )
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

    old, new = carry(
        parts,
        2,
        9,
        learn=learn,
        settings={"capacity": 60},
        shared=["network", "optimizer", "generator"],
        anew=["seats", "capacity"],
    )
    weight = new.network.weight
    assert weight.equal(old.network.weight)
    assert new.optimizer.param_groups[0]["params"][0] is weight
    assert new.optimizer.state[weight]["step"] == 1
    assert (new.seats.tolist(), new.capacity) == (list(range(9)), 60)
    assert new.generator.initial_seed() != old.generator.initial_seed()


@pytest.mark.parametrize("settings", [{}, {"delay": 2}])
def test_a_generator_declared_anew_follows_the_new_seed_in_the_same_game(settings):
    @mg.Parts(anew=["generator"])
    class Drawing:
        def __init__(self, rng):
            self.generator = np.random.default_rng(rng.integers(2**32))

    class Drawers(mg.Policy):
        def spawn(self, game, rng):
            return Drawing(rng)

    game = mg.Game(3, **settings)
    carried = Drawers(3).carried_on(Drawing(np.random.default_rng(0)), game)
    first, again, other = (
        carried.spawn(game, np.random.default_rng(seed)).generator.random() for seed in (1, 1, 2)
    )
    assert first == again != other


def test_forecasters_meet_the_first_capacity_of_a_new_game():
    capacity = mg.Schedule([95, 5])
    sim = mg.Simulation(Forecasters(100), capacity=capacity, seed=0)
    sim.run(3)
    assert mg.Simulation(sim.population(), capacity=capacity).cohorts[0].capacity == [95]


def test_a_part_that_refers_to_a_carried_one_still_does():
    def parts(n, game, rng):
        table, values = {"visits": []}, np.zeros(n)
        return {
            "table": table,
            "values": values,
            "same_values": values,
            "agents": [SimpleNamespace(table=table) for _ in range(n)],
            "critic": SimpleNamespace(values=values, total=MethodType(np.sum, values)),
            "helper": SimpleNamespace(
                both=(table["visits"], values), call=partial(dict.get, table)
            ),
        }

    def learn(old):
        old.table["visits"].append(7)
        old.values += 1
        return {}

    declared = {"per_agent": ["values", "same_values", "agents"], "shared": ["table", "critic"]}
    _, new = carry(parts, 2, 3, learn=learn, anew=["helper"], **declared)
    assert (new.table, new.values.tolist()) == ({"visits": [7]}, [1, 1, 0])
    assert all(agent.table is new.table for agent in new.agents)
    assert new.same_values is new.critic.values is new.helper.both[1] is new.values
    assert new.critic.total.__self__ is new.values
    assert new.helper.call("visits") is new.helper.both[0] is new.table["visits"]


def test_agents_who_know_their_neighbours_are_not_seated_twice():
    def parts(n, game, rng):
        agents = [SimpleNamespace(number=number) for number in range(n)]
        for agent in agents:
            agent.left = agents[agent.number - 1]
        return {"agents": agents}

    _, new = carry(parts, 3, 5, per_agent=["agents"])
    assert [agent.number for agent in new.agents] == [0, 1, 2, 3, 4]
    assert new.agents[3].left is new.agents[2]


def test_what_the_policy_holds_is_neither_changed_nor_replaced():
    @mg.Parts(shared=["weights"], anew=["prior"])
    class Tuners:
        def __init__(self, prior):
            self.prior, self.weights = prior, prior.weights

    @dataclass(frozen=True, eq=False)
    class Tuning(mg.Policy):
        prior: SimpleNamespace

        def spawn(self, game, rng):
            return Tuners(self.prior)

    policy, game = Tuning(3, SimpleNamespace(weights=np.zeros(2))), mg.Game(3)
    old = policy.spawn(game, None)
    old.weights = old.weights + 1
    new = policy.carried_on(old, game).resized(5).spawn(game, np.random.default_rng(0))
    assert new.weights.tolist() == [1, 1]
    assert new.prior.weights.tolist() == policy.prior.weights.tolist() == [0, 0]


def test_one_object_that_is_both_carried_and_made_anew_is_refused():
    def parts(n, game, rng):
        tables = [{}, {}]
        return {"tables": tables, "current": tables[0]}

    with pytest.raises(ValueError, match="current is declared anew, but a carried part holds"):
        carry(parts, 2, 3, shared=["tables"], anew=["current"])


@pytest.mark.slow
@pytest.mark.parametrize("optimizer", ["anew", "shared"])
@pytest.mark.parametrize("n", [2, 3, 5])
def test_an_optimizer_trains_the_carried_weights_however_it_is_declared(optimizer, n):
    torch = pytest.importorskip("torch")

    def parts(n, game, rng):
        network, biases = torch.nn.Linear(1, 1), torch.nn.Parameter(torch.zeros(n))
        torch.nn.init.zeros_(network.bias)
        weights = [*network.parameters(), biases]
        return {"network": network, "biases": biases, "optimizer": torch.optim.SGD(weights, lr=1)}

    def learn(cohort):
        cohort.optimizer.zero_grad()
        (cohort.network.bias.sum() + cohort.biases.sum()).backward()
        cohort.optimizer.step()
        return {}

    declared = {"per_agent": ["biases"], "shared": ["network"], "anew": []}
    declared[optimizer].append("optimizer")
    old, new = carry(parts, 3, n, learn=learn, **declared)
    learn(new)
    assert (old.network.bias.item(), new.network.bias.item()) == (-1, -2)
    assert new.biases.tolist() == [-2, -2, -2, -1, -1][:n]


def test_a_part_that_only_playing_makes_is_carried_as_declared():
    def parts(n, game, rng):
        return {"last": None}

    def learn(old):
        return {"last": np.arange(3), "note": 1, "rounds": 9}

    declared = {"per_agent": ["last"], "shared": ["rounds"], "anew": ["note"]}
    assert vars(carry(parts, 3, 5, per_agent=["last"], anew=["note"])[1]) == {"last": None}
    _, new = carry(parts, 3, 2, learn=learn, **declared)
    assert (new.last.tolist(), new.rounds, hasattr(new, "note")) == ([0, 1], 9, False)
    with pytest.raises(ValueError, match="spawn does not make last"):
        carry(parts, 3, 5, learn=learn, **declared)
    with pytest.raises(ValueError, match="see 'note'"):
        carry(parts, 3, 2, learn=learn, per_agent=["last"], shared=["rounds"])


def test_a_slot_of_a_parent_class_must_be_named_too():
    class Parent:
        __slots__ = ("wins",)

    @mg.Parts(anew=["n"])
    class Child(Parent):
        __slots__ = ("n",)

        def __init__(self, n, game):
            self.n, self.wins = n, 0

    game = mg.Game(3)
    with pytest.raises(ValueError, match="see 'wins'"):
        Plays(3, Child).carried_on(Child(3, game), game).resized(2).spawn(game, None)


def test_a_setting_for_each_of_no_agents_gives_new_ones_no_value():
    with pytest.raises(ValueError, match="0 agents"):
        QLearning(2, gamma=[0.8, 0.9]).resized(0).resized(2)


@pytest.mark.parametrize("bundled", [Classical, QLearning, CoinFlip])
def test_a_subclass_with_its_own_spawn_inherits_no_promise_about_its_cohorts(bundled):
    class Own(bundled):
        def spawn(self, game, rng):
            return super().spawn(game, rng)

    class Renamed(bundled):
        pass

    assert (Own(9).plays_resources, Own(9).plays_graphs) == (False, False)
    assert (Renamed(9).plays_resources, Renamed(9).plays_graphs) == (True, True)
    with pytest.raises(ValueError, match="carried_on"):
        spawned(settled(Own(71)).population()[0].resized(9))


def test_speculators_keep_their_scores_under_another_payoff():
    sim = mg.Simulation([Speculators(9), CoinFlip(4)], abstain=True, seed=0)
    sim.run(20)
    later = mg.Simulation(sim.population(), abstain=True, payoff="linear", seed=1)
    scores, tables = sim.cohorts[0].scores, sim.cohorts[0].tables
    assert np.array_equal(later.cohorts[0].scores, scores)
    trace = later.record(1)
    gains = 13 * trace.payoff[0, tables[:, trace.state[0]]]
    np.testing.assert_allclose(later.cohorts[0].scores, scores + gains)


def test_a_table_for_each_state_is_refused_when_the_agents_grow_as_the_states_do():
    (policy,) = mg.Simulation(Exp3(8, per_state=True), capacity=4).population()
    with pytest.raises(ValueError, match="lead does not fit"):
        mg.Simulation(policy.resized(16), capacity=4, memory=4)
