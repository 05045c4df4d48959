"""Local games, replayed agent by agent through plain references, and against closed forms."""

import copy
import pickle
from dataclasses import dataclass
from typing import NamedTuple

import networkx as nx
import numpy as np
import pytest
from scipy import sparse

import minority_agents as ma
import minority_env as mg
import resource_reference as plain
from minority_env import analysis, lanes
from minority_env.testing import check_policy

N = 70  # so that a cohort starts in the middle of a block, and ends in another
LUMPY = nx.gnm_random_graph(N, 110, seed=1)  # with ties, and with agents who have no neighbour
ARROWS = nx.gnm_random_graph(N, 150, seed=2, directed=True)
WATCH = nx.DiGraph([(i, (i * i + k) % N) for i in range(N) for k in range(i % 3 + 1)])
GAMES = {
    "ring": {"graph": nx.cycle_graph(N), "memory": 2},
    "irregular, linear": {"graph": LUMPY, "payoff": "linear", "memory": 6},
    "directed, majority, delayed": {"graph": ARROWS, "payoff": "majority", "delay": 2},
    "shares": {"graph": LUMPY, "payoff": "share", "memory": 1},
    "resources": {"graph": LUMPY, "resources": 3, "abstain": True, "memory": 2},
    "capacities": {"graph": ARROWS, "resources": [2, 1, 1], "payoff": "linear", "memory": 1},
    "watch": {"watch": WATCH, "capacity": 30},
    "watch, moving, delayed": {"watch": WATCH, "capacity": mg.Schedule([20, 40, 35]), "delay": 1},
    "watch, resources": {"watch": WATCH, "resources": 3, "abstain": True, "payoff": "linear"},
    "both": {"graph": LUMPY, "watch": WATCH},
}


class Summing:
    """Hedge and regret matching: each sums what every action would have paid more."""

    def __init__(self, actions, rate):
        self.sums, self.rate = [0] * actions, rate

    def chances(self, state):
        if self.rate:
            return plain.chances(self.sums, self.rate)
        weights = [max(each, 0) for each in self.sums]
        return [w / sum(weights) if any(weights) else 1 / len(weights) for w in weights]

    def learn(self, state, action, rewards, new_state, switched):
        self.sums = [
            old + new - rewards[action] for old, new in zip(self.sums, switched, strict=True)
        ]


def groups_of(settings, t):
    """Each agent's group, and the rules that it plays by in round t."""
    graph, resources = settings.get("graph"), settings.get("resources", 2)
    limits = resources if isinstance(resources, list) else None
    if (capacity := settings.get("capacity")) is not None:
        capacity = capacity.at(t) if isinstance(capacity, mg.Schedule) else capacity
        limits = [N - capacity - 1, capacity]
    sides = len(limits) if limits else resources
    for agent in range(N):
        group = [agent, *graph[agent]] if graph else range(N)
        rest = settings.get("abstain", False), settings.get("payoff", "sign")
        yield group, plain.Rules(len(group), sides, limits, *rest)


@pytest.mark.parametrize("name", GAMES)
def test_every_round_of_a_local_game_follows_the_rules(name):
    settings, rounds = GAMES[name], 60
    who = [ma.Classical(31), ma.QLearning(35, epsilon=0.05), ma.RegretMatching(4)]
    sim, again = (mg.Simulation(who, seed=3, **settings) for _ in range(2))
    game, (classical, learners, matchers) = sim.game, sim.cohorts
    agents = [
        plain.ClassicalAgent(t, [0, 0], None, game.actions) for t in classical.tables.tolist()
    ]
    agents += [plain.QAgent(q, 0.1, 0.9, 0.05, None, "max") for q in learners.q_values.tolist()]
    agents += [Summing(game.actions, None) for _ in range(4)]
    trace = sim.record(rounds)
    states, played = [*trace.state.tolist(), sim.state.tolist()], trace.actions.tolist()
    winners = np.broadcast_to(trace.winner.reshape(rounds, -1), (rounds, N))
    paid, waste = np.zeros((rounds, N)), 0
    gains = np.zeros((N, game.states, game.actions))
    for t, actions in enumerate(played):
        for i, (group, rules) in enumerate(groups_of(settings, t)):
            assert agents[i].chances(states[t][i])[actions[i]] > 0
            crowds = [sum(actions[j] == k for j in group) for k in range(rules.sides)]
            assert winners[t, i] in rules.contenders(crowds)
            waste += sum(
                (x - c) ** 2 for x, c in zip(rules.targets(crowds), crowds, strict=True)
            ) / (2 * rules.n)
            following = (states[t][i] * rules.sides + winners[t, i]) % game.states
            if "watch" in settings:
                following = int("".join(str(actions[j]) for j in sorted(WATCH[i])), game.actions)
            assert states[t + 1][i] == following
            if (then := t - game.delay) < 0:
                continue
            rewards, action = rules.rewards(crowds, winners[t, i]), played[then][i]
            switched = [
                rewards[to]
                if game.delay or to == action
                else rules.reward_if_switched(crowds, action, to)
                for to in range(game.actions)
            ]
            paid[t, i] = rewards[action]
            gains[i, states[then][i]] += np.array(switched, float) - paid[t, i]
            extra = [switched] * isinstance(agents[i], Summing)
            agents[i].learn(states[then][i], action, rewards, states[then + 1][i], *extra)
    close = np.testing.assert_allclose
    close(trace.rewards, paid, atol=1e-14)
    close(classical.scores, np.array([a.scores for a in agents[:31]], float), atol=1e-12)
    close(learners.q_values, [a.q_values for a in agents[31:66]], atol=1e-12)
    close(matchers.regrets[:, 0], np.array([a.sums for a in agents[66:]], float), atol=1e-12)
    close(analysis.regret(trace, game), gains.max(2).sum(1) / (rounds - game.delay), atol=1e-12)
    close(analysis.agent_rewards(trace), paid.mean(0), atol=1e-14)
    stats = again.run(rounds)
    close(stats.waste, float(waste) / (N * rounds))
    close(stats.cohort_reward, [paid[:, seats].mean() for seats in sim.seats], atol=1e-14)
    close(stats.cohort_attendance, trace.cohort_attendance.mean(0))


@pytest.mark.parametrize("resources", [None, 3])
def test_a_tie_is_decided_by_a_fair_draw_in_each_neighbourhood(resources):
    sides, rounds = resources or 2, 4000
    n = 2 * sides
    tables = (np.arange(n) % sides)[:, None, None].repeat(sides, axis=2)
    graph, who = nx.complete_graph(n), ma.Classical(n, tables=tables)
    winners = (
        mg.Simulation(who, graph=graph, memory=1, resources=resources, seed=0).record(rounds).winner
    )
    chance = 1 / sides
    error = np.sqrt(chance * (1 - chance) / rounds)
    for side in range(sides):
        assert abs((winners == side).mean(0) - chance).max() < 4.5 * error
    assert abs((winners[:, 0] == winners[:, 1]).mean() - chance) < 4.5 * error


@pytest.mark.parametrize("settings", [{}, {"resources": 3, "abstain": True}])
def test_coin_flips_waste_what_theory_says(settings):
    sim = mg.Simulation(ma.CoinFlip(N), graph=LUMPY, seed=0, **settings)
    wastes = sim.track(20_000, 500).waste
    expected = mg.theory.coin_flip(sim.game)["waste"]
    assert abs(wastes.mean() - expected) < 4 * wastes.std(ddof=1) / np.sqrt(wastes.size)


@pytest.mark.slow
@pytest.mark.parametrize(
    "policy",
    [
        ma.Classical(9, 3, inverse_temperature=1, forgetting=0.1),
        ma.QLearning(9, temperature=0.2, target="expected"),
        *(cls(9, per_state=True) for cls in (ma.RothErev, ma.Exp3, ma.Hedge, ma.WinStayLoseShift)),
        ma.CrowdAvoiding(9),
        ma.Speculators(9),
    ],
    ids=lambda policy: type(policy).__name__,
)
def test_a_learner_on_the_complete_graph_learns_as_it_does_in_one_group(policy):
    """The same cohort is shown the same rounds: once with numbers, and once with arrays."""
    settings = {"resources": [4, 3, 1], "abstain": True, "payoff": "linear", "memory": 2}
    sim = mg.Simulation(policy, graph=nx.complete_graph(9), seed=1, **settings)
    game = mg.Game(9, **settings)
    trace, first = copy.deepcopy(sim).record(40), copy.deepcopy(sim.cohorts[0])
    sim.run(40)
    rng, states = np.random.default_rng(0), np.vstack([trace.state, sim.state])
    for agent in range(9):
        cohort = copy.deepcopy(first)
        for t, actions in enumerate(trace.actions):
            rewards, crowds = trace.by_action[t, :, agent], trace.attendance[t, :, agent]
            facts = *states[t : t + 2, agent], trace.winner[t, agent], crowds, crowds.sum()
            outcome = mg.ResourceOutcome(*facts, rewards, np.rint(9 * rewards), 9, game.payoff_rule)
            cohort.act(outcome.state, rng)
            mg.cohorts.after_round(cohort, outcome, actions)
            mg.cohorts.learn(cohort, outcome, actions, rng)
        for name in "scores", "q_values", "propensities", "returning":
            if hasattr(cohort, name):
                ours, theirs = (getattr(each, name)[agent] for each in (sim.cohorts[0], cohort))
                np.testing.assert_allclose(ours, theirs, atol=1e-12)
    check_policy(policy, graph=mg.Graph.random(19, 3, 0), rounds=30, **settings)


@dataclass(frozen=True)
class Averaging(mg.Policy):
    """A user's learner, written once."""

    compiles: bool = True
    plays_resources = plays_graphs = True

    def spawn(self, game, rng):
        values = rng.random((self.n, game.states, game.actions))
        return (Averagers if self.compiles else NumpyAveragers)(values, np.zeros(self.n, int))


@mg.compiled
class Averagers(NamedTuple):
    values: np.ndarray
    choices: np.ndarray

    def act(self, state, rng):
        for agent in range(len(self.choices)):
            self.choices[agent] = self.values[agent, lanes.at(state, agent)].argmax()
        return self.choices

    def learn(self, outcome, actions):
        rewards = outcome.reward(actions)
        for agent, action in enumerate(actions):
            here = agent, outcome.of(agent).state, action
            self.values[here] += (rewards[agent] - self.values[here]) / 2


class NumpyAveragers(NamedTuple):
    values: np.ndarray
    choices: np.ndarray

    def act(self, state, rng):
        return self.values[np.arange(len(self.values)), state].argmax(1)

    def learn(self, outcome, actions):
        here = np.arange(len(actions)), outcome.state, actions
        self.values[here] += (outcome.reward(actions) - self.values[here]) / 2


@pytest.mark.slow
def test_a_users_learner_is_written_once_for_every_game():
    check_policy(Averaging(9), rounds=30)
    for settings in {"resources": 3}, GAMES["directed, majority, delayed"], GAMES["watch"]:
        ours, theirs = (
            mg.Simulation([ma.CoinFlip(N - 9), Averaging(9, compiles)], seed=0, **settings).record(
                50
            )
            for compiles in (True, False)
        )
        assert (ours.actions == theirs.actions).all()


def test_check_policy_finds_a_learner_that_reads_one_state_for_all():
    class Careless(NumpyAveragers):
        def act(self, state, rng):
            return self.values[:, state].argmax(1)

    class Claims(Averaging):
        def spawn(self, game, rng):
            return Careless(*super().spawn(game, rng))

    with pytest.raises(mg.testing.PolicyError, match="With a graph"):
        check_policy(Claims(5))


@pytest.mark.parametrize("name", ["irregular, linear", "watch", "both"])
def test_states_and_agents_carry_on(name):
    settings = GAMES[name]
    sim = mg.Simulation([ma.Classical(N, 1)], seed=0, **settings)
    sim.run(20)
    carried = mg.Simulation(sim.population(), state=sim.state, seed=1, **settings)
    copied = pickle.loads(pickle.dumps(sim))
    assert (carried.state == sim.state).all()
    assert (carried.cohorts[0].scores == sim.cohorts[0].scores).all()
    expected = sim.record(30)
    assert (copied.record(30).state == expected.state).all()
    assert (carried.record(1).actions == expected.actions[:1]).all()
    assert analysis.frozen_fraction(sim.record(600)) == 1


def test_the_first_states_under_watch_spell_one_set_of_actions():
    state = mg.Simulation(ma.CoinFlip(201), watch=mg.Graph.ring(201), seed=0).state
    assert (np.roll(state & 1, 2) == state >> 1).all()
    assert 0.3 < (state & 1).mean() < 0.7


def test_a_cohort_on_a_graph_is_paid_by_its_own_payoff():
    who = [ma.CoinFlip(N - 20), ma.WithPayoff(ma.Frozen(ma.Classical(20)), "majority")]
    sim, again = (mg.Simulation(who, graph=LUMPY, payoff="linear", seed=0) for _ in range(2))
    trace = sim.record(50)
    by_the_game = np.where(trace.actions, trace.payoff, trace.payoff_zero)
    np.testing.assert_allclose(trace.rewards, by_the_game * np.repeat([1, -1], [N - 20, 20]))
    np.testing.assert_allclose(again.run(50).cohort_reward[1], trace.rewards[:, -20:].mean())


def test_every_form_of_a_graph_is_the_same_graph():
    edges = [(0, 1), (0, 3), (2, 1)]
    expected = mg.Graph.from_edges(edges, 5)
    assert [expected.neighbors(i).tolist() for i in range(5)] == [[1, 3], [0, 2], [1], [0], []]
    shuffled = nx.Graph([(4, 4), *reversed(edges)])
    shuffled.remove_edge(4, 4)
    named = nx.empty_graph("edcba")
    named.add_edges_from(["ed", "eb", "cd"])
    for given in shuffled, named, nx.to_scipy_sparse_array(named), nx.MultiGraph(shuffled):
        assert mg.Graph(given) == expected
        assert hash(mg.Graph(given)) == hash(expected)
    arrows = mg.Graph.from_edges([(0, 1), (1, 2), (2, 0)], 3, directed=True)
    assert arrows == mg.Graph([[1], [2], [0]]) == mg.Graph(nx.cycle_graph(3, nx.DiGraph))
    lattice = nx.convert_node_labels_to_integers(nx.grid_2d_graph(3, 4, periodic=True))
    for ours, theirs in (
        (mg.Graph.torus(3, 4), lattice),
        (mg.Graph.ring(7, 2), nx.circulant_graph(7, [1, 2])),
    ):
        assert sorted(ours.edges.tolist()) == mg.Graph(theirs).edges.tolist()


@pytest.mark.parametrize(("n", "degree", "directed"), [(6, 2, False), (7, 2, True), (5, 3, True)])
def test_a_random_graph_draws_every_edge_alike(n, degree, directed):
    counts, draws = np.zeros((n, n)), 1500
    for seed in range(draws):
        np.add.at(counts, tuple(mg.Graph.random(n, degree, seed, directed).edges.T), 1)
    chance = degree / (n - 1)
    assert (counts.trace(), counts.sum()) == (0, draws * n * degree)
    shares = counts[~np.eye(n, dtype=bool)] / draws
    assert abs(shares - chance).max() < 4.5 * np.sqrt(chance * (1 - chance) / draws)


RING = mg.Graph.ring(5)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"graph": mg.Graph.ring(7)}, "graph has 7 agents and the game 5"),
        ({"graph": [[1, 1], [0, 2], [0, 1], [0, 1], [0, 1]]}, "agent 0 has the neighbour 1 twice"),
        ({"graph": nx.MultiGraph([(0, 1), (0, 1), (2, 3), (3, 4)])}, "twice"),
        ({"watch": [[1], [2], [3], [4], [5]]}, "from 4 to 5 names an unknown agent"),
        ({"watch": [[1], [2], [3], [4], [-1]]}, "unknown agent"),
        ({"graph": [[0], [2], [3], [4], [0]]}, "agent 0 is its own neighbour"),
        ({"graph": nx.to_numpy_array(nx.cycle_graph(5))}, "adjacency matrix"),
        ({"graph": 2 * sparse.eye_array(5, k=1)}, "no weights"),
        ({"graph": sparse.eye_array(5, 4)}, "square"),
        ({"graph": [[1], [0, 2], [1], [0], [0]]}, "equally long"),
        ({"graph": np.full((5, 1), 0.5)}, "integers"),
        ({"graph": "ring"}, "a graph is"),
        ({"graph": RING, "capacity": 2}, "leave capacity out"),
        ({"graph": RING, "payoff": lambda attendance: (0, 1)}, "one for each agent"),
        ({"graph": RING, "history": "random"}, "leave history out"),
        ({"watch": RING, "memory": 3}, "4 states, of 2 digits"),
        ({"watch": RING, "resources": 2000}, "watch at most 1 agents"),
        ({"watch": RING, "state": [0, 1, 2, 3, 4]}, "agent 4's state must be from 0 to 3"),
        ({"graph": RING, "state": [0, 1]}, "each of the 5 agents"),
        ({"states": 20}, "history='random'"),
        ({"states": 20, "history": "random", "memory": 2}, "20 states, of 5 digits"),
    ],
)
def test_a_bad_graph_is_refused_with_the_cause(settings, message):
    with pytest.raises((ValueError, TypeError), match=message):
        mg.Game(5, **settings)


@pytest.mark.parametrize("policy", [ma.Evolving(5), ma.WithMemory(ma.QLearning(5), 2)])
def test_a_learner_of_one_shared_state_is_refused(policy):
    with pytest.raises(ValueError, match="knows only a state that all share"):
        mg.Simulation(policy, watch=RING)


def test_a_measure_without_meaning_is_refused():
    sim = mg.Simulation(ma.CoinFlip(5), graph=RING)
    stats = sim.run(100)
    for name in "volatility", "predictability", "state_probability", "win_probability":
        assert name not in stats.as_dict()
        with pytest.raises(ValueError, match="no meaning"):
            getattr(stats, name)
    with pytest.raises(ValueError, match="a graph"):
        analysis.momentum(sim.record(10))
    with pytest.raises(ValueError, match="a state for each agent"):
        mg.find_attractor(sim)


def test_any_number_of_random_states_are_drawn_alike():
    sim, rounds = mg.Simulation(ma.Classical(11), history="random", states=20, seed=0), 100_000
    assert sim.cohorts[0].tables.shape == (11, 2, 20)
    shares = sim.run(rounds).state_probability
    assert abs(shares - 1 / 20).max() < 4.5 * np.sqrt(0.05 * 0.95 / rounds)


@pytest.mark.parametrize("settings", [{}, {"resources": 3}])
def test_scores_decay_by_the_share_that_is_forgotten(settings):
    shares = np.linspace(0, 1, 11)
    sim = mg.Simulation(ma.Classical(11, forgetting=shares), seed=0, **settings)
    tables, scores = sim.cohorts[0].tables, np.zeros((11, 2))
    trace = sim.record(200)
    for state, actions, rewards in zip(trace.state, trace.actions, trace.by_action, strict=True):
        said = tables[:, :, state]
        assert ((said == actions[:, None]) & (scores == scores.max(1, keepdims=True))).any(1).all()
        scores = (1 - shares[:, None]) * scores + rewards[said, 0]
    assert (sim.cohorts[0].scores == scores).all()


def test_regret_refuses_the_game_of_another_graph():
    trace = mg.Simulation(ma.CoinFlip(100), graph=mg.Graph.torus(10, 10), seed=0).record(5)
    with pytest.raises(ValueError, match="not recorded in this game"):
        analysis.regret(trace, mg.Game(100, graph=mg.Graph.ring(100)))


@pytest.mark.parametrize("settings", [{}, {"graph": RING}])
def test_a_trace_of_no_rounds_has_rewards(settings):
    assert mg.Simulation(ma.CoinFlip(5), **settings).record(0).rewards.shape == (0, 5)


@pytest.mark.slow
def test_an_agent_outside_the_cohort_is_an_index_error():
    @mg.compiled
    class Prying(Averagers):
        def learn(self, outcome, actions):
            self.values[0, 0, 0] = outcome.of(0).reward_if_switched(actions[0])
            self.values[0, 0, 1] = outcome.of(len(actions)).reward(0)

    class Pries(Averaging):
        def spawn(self, game, rng):
            return Prying(*super().spawn(game, rng))

    sim = mg.Simulation([Pries(1), ma.CoinFlip(4)], graph=RING, seed=0)
    with pytest.raises(IndexError, match="no such agent"):
        sim.run(1)
    assert sim.cohorts[0].values[0, 0, 0] in (-1, 1)
