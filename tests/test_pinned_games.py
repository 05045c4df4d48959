"""A seed keeps its game in every release, on every processor. Stored sweeps rest on that.

The digests in `pinned_games.json` are those of the release that brought each case. Add to them,
and never change one.
"""

import hashlib
import json
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest

import minority_agents as ma
import minority_env as mg
from minority_agents import Classical, CoinFlip, DiverseBias, QLearning, mixed_population
from minority_env.testing import Interpreted

PINNED = Path(__file__).with_name("pinned_games.json")
RAMP = np.arange(1, 72) / 71

# Sizes leave idle lanes in the last block and the last strip.
POPULATIONS = {
    "coin flips": [CoinFlip(71)],
    "one strategy": [Classical(71, 1)],
    "two strategies": [Classical(131)],
    "three strategies": [Classical(71, 3)],
    "four strategies": [Classical(131, 4)],
    "sixteen strategies": [Classical(71, 16)],
    "seventy strategies": [Classical(11, 70)],
    "thermal": [Classical(71, inverse_temperature=0.5)],
    "thermal, each their own": [Classical(71, 3, inverse_temperature=RAMP)],
    "diverse": [DiverseBias(71, diversity=2)],
    "diverse, with ties": [DiverseBias(71, 3, draws=10)],
    "diverse and thermal": [DiverseBias(71, draws=11, inverse_temperature=0.5)],
    "Q-learners": [QLearning(131)],
    "greedy, with ties": [QLearning(71, alpha=1.0, gamma=0.0, epsilon=0.0)],
    "epsilon 0.1": [QLearning(71, epsilon=0.1)],
    "epsilon 0.3": [QLearning(75, epsilon=0.3)],
    "Q-learners, each their own": [QLearning(71, RAMP, RAMP[::-1] * 0.9, RAMP)],
    "softmax": [QLearning(75, temperature=0.2)],
    "softmax, each their own": [QLearning(71, temperature=RAMP)],
    "the paper's": mixed_population(301, 0.7),
    "four cohorts": [CoinFlip(3), Classical(0), QLearning(64), Classical(64)],
}
RULES = {
    "sign": {},
    "linear": {"payoff": "linear"},
    "random history": {"history": "random", "memory": 5},
    "linear, random history": {"payoff": "linear", "history": "random", "memory": 1},
    "a bar": {"capacity": 7},
}
GAMES = {
    f"{who}; {rule}": (population, settings)
    for who, population in POPULATIONS.items()
    for rule, settings in RULES.items()
} | {
    "impact": (Classical(71, impact=1.0), {"payoff": "linear"}),
    "impact, each their own": (Classical(71, 3, impact=RAMP), {"payoff": "linear"}),
    "impact and thermal": (Classical(71, impact=0.5, inverse_temperature=2), {"payoff": "linear"}),
    "an even bar": (mixed_population(100, 0.5), {"capacity": 60}),
}
MIXED = mixed_population(131, 0.5)
NEW_RULES = {
    "majority": {"payoff": "majority"},
    "shares": {"payoff": "share"},
    "a user's payoff": {"payoff": lambda attendance: (attendance / 7, 9.5)},
    "a delay": {"delay": 3, "state": 5},
    "schedules": {"capacity": mg.Schedule([60, 70]), "history": mg.Schedule([1, 7, 2])},
    "three resources": {"resources": 3},
    "capacities, abstaining": {"resources": [60, 30, 20], "abstain": True, "payoff": "linear"},
}
LEARNERS = ma.RothErev, ma.Exp3, ma.Hedge, ma.RegretMatching, ma.WinStayLoseShift
GAMES |= {f"mixed; {rule}": (MIXED, settings) for rule, settings in NEW_RULES.items()} | {
    "an own memory and payoff": (ma.WithPayoff(ma.WithMemory(QLearning(71), 5), "linear"), {}),
    "the attendance as the state": (ma.WithState(QLearning(71), "attendance"), {}),
    "frozen": (ma.Frozen(QLearning(71)), {}),
    "the expected target": (QLearning(71, temperature=0.2, target="expected"), {}),
    "the library": ([cls(71) for cls in (*LEARNERS, ma.Evolving, ma.Forecasters)], {}),
    "the library; resources": (
        [cls(11) for cls in (*LEARNERS, CoinFlip, ma.CrowdAvoiding, ma.Speculators)],
        {"resources": 3, "abstain": True},
    ),
}
RING = mg.Graph.ring(131, 2)
SPARSE = mg.Graph.random(3001, 3, seed=0)
PATH = mg.Graph.from_edges([(agent, agent + 1) for agent in range(130)], 131)
GAMES |= {
    "a graph": (MIXED, {"graph": PATH, "payoff": "linear"}),
    "a graph; resources": (MIXED, {"graph": RING, "resources": 3}),
    "a large and sparse graph": (mixed_population(3001, 0.9), {"graph": SPARSE}),
    "watching": (MIXED, {"watch": RING}),
    "forgetting, twenty states": (
        Classical(71, forgetting=0.01),
        {"history": "random", "states": 20},
    ),
}
TRADERS = [ma.WithWealth(Classical(71)), ma.WithStakes(QLearning(71), RAMP)]
GAMES |= {
    "a market": (TRADERS, {"market": mg.Market(), "payoff": "linear"}),
    "a market; abstaining, a delay, a series": (
        [ma.WithWealth(ma.Speculators(71, strategies=2), 0.05), Classical(30, 1)],
        {
            "market": mg.Market(depth=500, outside=np.arange(3300) * 7 % 11 / 1000 - 0.005),
            "payoff": "linear",
            "abstain": True,
            "delay": 2,
        },
    ),
}


@dataclass(frozen=True)
class Averaging(ma.Tabular):
    how: object

    def updated(self, value, seen):
        return 0.9 * value + seen.reward * seen.chance

    def choice(self):
        return self.how


CHOICES = ma.Softmax(0.5), ma.Softmax(2, epsilon=0.1), ma.Proportional(), ma.EpsilonGreedy(0.1)
EVERY_CHOICE = [*(Interpreted(Averaging(5, how)) for how in CHOICES), CoinFlip(3)]
GAMES |= {
    "experience-weighted": (ma.ExperienceWeighted(71, per_state=True), {}),
    "experience-weighted; a graph": (ma.ExperienceWeighted(131), {"graph": PATH}),
}
TABULAR = {"every tabular choice": {}, "every tabular choice; resources": {"resources": 3}}
ENVS = {
    "no background": {},
    "a kept background": {"background": mixed_population(90, 0.5)},
    "new backgrounds": {"background": QLearning(90), "keep_background": False},
    "linear, random history": {
        "background": Classical(90),
        "payoff": "linear",
        "history": "random",
    },
}


def digest(*arrays):
    numbers = (np.asarray(array, "<f8") + 0.0 for array in arrays)  # adding 0 turns -0 into 0
    return hashlib.sha256(b"".join(part.tobytes() for part in numbers)).hexdigest()[:16]


def game_digest(population, settings):
    sim = mg.Simulation(population, seed=7, **settings)
    stats, trace = sim.run(3000), sim.record(300)
    learned = [
        getattr(cohort, name)
        for cohort in sim.cohorts
        for name in ("scores", "q_values")
        if hasattr(cohort, name)
    ]
    measures = (
        stats.volatility if "volatility" in stats.DIMENSIONS else stats.waste,
        stats.variance,
        np.nan_to_num(stats.cohort_reward),
    )
    return digest(trace.actions, trace.state, trace.rewards, *measures, *learned)


def tabular_digest(settings):
    """The game is short and interpreted, which is quicker than compiling each choice."""
    return digest(mg.Simulation(EVERY_CHOICE, seed=7, **settings).record(100).actions)


def env_digest(settings):
    observe = "history", "last_action", "last_reward", "agent_id"
    env = mg.vector_env(3, 101, observe=observe, max_cycles=40, **settings)
    seen = [env.reset(seed=7)[0]]
    for step in range(130):
        seen += env.step(np.arange(env.num_envs) * step % 7 % 2)[:4]
    return digest(*seen)


@pytest.mark.parametrize("case", GAMES)
def test_a_seed_keeps_its_game(case):
    assert game_digest(*GAMES[case]) == json.loads(PINNED.read_text())["games"][case]


@pytest.mark.parametrize("case", TABULAR)
def test_a_seed_keeps_the_draws_of_each_choice(case):
    assert tabular_digest(TABULAR[case]) == json.loads(PINNED.read_text())["games"][case]


@pytest.mark.parametrize("case", ENVS)
def test_a_seed_keeps_its_episodes(case):
    assert env_digest(ENVS[case]) == json.loads(PINNED.read_text())["envs"][case]
