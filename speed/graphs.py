"""Local games, against a plain numba loop over the agents. Times are for one round."""

import numba
import numpy as np

import minority_agents as ma
import minority_env as mg
from timing import by_turns, cases, peak_bytes, report, work

AGAINST = "a plain numba loop"


@numba.njit
def plain_local_game(starts, neighbors, tables, scores, states, rounds, rng):
    """Classical agents with two strategies under the sign payoff. Returns their wins."""
    n, actions, wins = len(states), np.zeros(len(states), np.int8), 0
    for _ in range(rounds):
        for agent in range(n):
            lead = scores[agent, 1] - scores[agent, 0]
            best = int(lead > 0 or (lead == 0 and rng.random() < 0.5))
            actions[agent] = tables[agent, best, states[agent]]
        for agent in range(n):
            ones, size = int(actions[agent]), 1 + starts[agent + 1] - starts[agent]
            for edge in range(starts[agent], starts[agent + 1]):
                ones += actions[neighbors[edge]]
            winner = int(2 * ones < size or (2 * ones == size and rng.random() < 0.5))
            for strategy in range(2):
                right = tables[agent, strategy, states[agent]] == winner
                scores[agent, strategy] += 1 if right else -1
            wins += actions[agent] == winner
            states[agent] = (2 * states[agent] + winner) & (tables.shape[2] - 1)
    return wins


def compare(case, graph, policy=ma.Classical, /, **settings):
    n, rng = graph.n, np.random.default_rng(0)
    rounds = work(max(2, 600_000 // n))

    def make():
        return mg.Simulation(policy(n), seed=0, **settings or {"graph": graph})

    sim = make()
    tables = rng.integers(2, size=(n, 2, sim.game.states), dtype=np.int8)
    arrays = graph.starts.values, graph.targets.values, tables, np.zeros((n, 2), np.int64)
    states = rng.integers(sim.game.states, size=n)
    calls = [lambda: sim.run(rounds)]
    if policy is ma.Classical and settings.keys() <= {"graph", "memory"}:
        calls.append(lambda: plain_local_game(*arrays, states, rounds, rng))
    ours, *plain = (each / rounds for each in by_turns(*calls, turns=7))
    report(case, ours, plain[0] if plain else None, AGAINST, peak_bytes(lambda: make().run(1)))


def main(full):
    ring, irregular = mg.Graph.ring(301), mg.Graph.random(301, 6, seed=0)
    compare("301 classical agents on a ring", ring)
    compare("the same, memory 8", ring, graph=ring, memory=8)
    compare("12 on a ring", mg.Graph.ring(12))
    compare("400 on a torus", mg.Graph.torus(20, 20))
    compare("301 on a random graph of mean degree 6", irregular)
    compare("301 on a random graph of mean degree 100", mg.Graph.random(301, 100, seed=0))
    for n in cases(10_000, 100_000, 1_000_000)[: 2 + full]:
        compare(f"{n:,} on a random graph of mean degree 6", mg.Graph.random(n, 6, seed=0))
    compare("301 who watch 3 others", ring, watch=mg.Graph.random(301, 3, 0, directed=True))
    compare("301 with three resources, mean degree 6", irregular, graph=irregular, resources=3)
    for policy in cases(ma.QLearning, ma.RothErev, ma.Exp3, ma.Hedge, ma.RegretMatching):
        compare(f"301 of {policy.__name__}, mean degree 6", irregular, policy)
