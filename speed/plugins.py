"""A user's learner, in one class or in two, against its rule in a loop written by hand."""

from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numba
import numpy as np

import minority_agents as ma
import minority_env as mg
import plain_learners
from timing import by_turns, cases, peak_bytes, report, seconds, work

KEPT = 0.99


def choose(values, actions, rng):
    for agent in range(len(actions)):
        actions[agent] = rng.random() * (values[0, agent] + values[1, agent]) < values[1, agent]


def reinforce(values, actions, winner):
    for agent in range(len(actions)):
        values[0, agent] *= KEPT
        values[1, agent] *= KEPT
        values[winner, agent] += 0.01 + (actions[agent] == winner)


@mg.compiled
class Compiled(NamedTuple):
    values: np.ndarray
    actions: np.ndarray

    def act(self, state, rng):
        choose(self.values[state], self.actions, rng)
        return self.actions

    def learn(self, outcome, actions):
        reinforce(self.values[outcome.state], actions, outcome.winner)


class InNumPy(NamedTuple):
    values: np.ndarray
    actions: np.ndarray

    def act(self, state, rng):
        zero, one = self.values[state]
        return rng.random(len(one)) * (zero + one) < one

    def learn(self, outcome, actions):
        self.values[outcome.state] *= KEPT
        self.values[outcome.state, outcome.winner] += 0.01 + (actions == outcome.winner)


@dataclass(frozen=True)
class RothErev(mg.Policy):
    cohort: type

    def spawn(self, game, rng):
        return self.cohort(np.ones((game.states, 2, self.n)), np.zeros(self.n, np.int8))


_choose, _reinforce = (numba.njit(rule, forceinline=True) for rule in (choose, reinforce))


@numba.njit
def numba_by_hand(cohort, rounds, rng):
    values, actions = cohort
    state = squares = 0
    for _ in range(rounds):
        _choose(values[state], actions, rng)
        excess = actions.sum() - len(actions) // 2
        winner = int(excess <= 0)
        _reinforce(values[state], actions, winner)
        state, squares = (2 * state + winner) % len(values), squares + excess**2
    return squares


def numpy_by_hand(cohort, rounds, rng):
    state = squares = 0
    for _ in range(rounds):
        actions = cohort.act(state, rng)
        excess = np.count_nonzero(actions) - len(actions) // 2
        winner = int(excess <= 0)
        cohort.learn(mg.Outcome(state, 0, winner, *[0] * 10), actions)
        state, squares = (2 * state + winner) % len(cohort.values), squares + excess**2
    return squares


def compare(name, n, cohort, by_hand, rounds):
    sim, rng = mg.Simulation(RothErev(n, cohort), seed=0), np.random.Generator(np.random.SFC64(0))
    agents = sim.policies[0].spawn(sim.game, rng)
    ours = seconds(lambda: sim.run(rounds)) / rounds
    baseline = seconds(lambda: by_hand(agents, rounds, rng)) / rounds
    peak = peak_bytes(lambda: mg.Simulation(sim.policies).run(rounds))
    report(f"{name} plug-in, n = {n:,}, a round", ours, baseline, f"{name} by hand", peak)


@dataclass(frozen=True)
class Attractions(ma.Tabular):
    decay: float = 0.9
    forgone: float = 0.5

    def updated(self, value, seen):
        share = 1.0 if seen.played else self.forgone
        return self.decay * value + share * seen.reward

    def choice(self):
        return ma.Softmax(2.0)


def compare_tabular(n, graph=None):
    """Both play on from where they were, so neither time includes the setup."""
    rounds = work(3_000_000 // n)
    rng = np.random.Generator(np.random.SFC64(0))
    sim = mg.Simulation(Attractions(n), graph=graph, seed=0)
    values = np.zeros((2, n))
    if graph is None:
        place = "two sides"
        by_hand = partial(plain_learners.attractions, values, rounds, rng)
    else:
        place = f"a graph of degree {graph.degrees.mean():.0f}"
        edges = graph.starts.values, graph.targets.values
        by_hand = partial(plain_learners.attractions_on_graph, values, *edges, rounds, rng)
    ours, baseline = by_turns(lambda: sim.run(rounds), by_hand)
    peak = peak_bytes(lambda: mg.Simulation(Attractions(n), graph=graph).run(10))
    case = f"Tabular, {place}, n = {n:,}, a round"
    report(case, ours / rounds, baseline / rounds, "plain numba", peak)


def main(full=False):
    for n in cases(301, 3001):
        compare_tabular(n)
        compare_tabular(n, mg.Graph.ring(n))
        compare_tabular(n, mg.Graph.random(n, 6, seed=0))
    for n in cases(11, 51, 457, 100_001):
        compare("numba", n, Compiled, numba_by_hand, work(5_000_000 // n))
        compare("NumPy", n, InNumPy, numpy_by_hand, work(5_000_000 // (n + 2000)))
