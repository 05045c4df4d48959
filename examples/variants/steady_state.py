"""The measures of the textbook game, which has the linear payoff and random history."""

import copy

import minority_env as mg
from minority_env import analysis

LABELS = {
    "volatility": r"volatility $\sigma^2/N$",
    "predictability": "predictability $H/N$",
    "frozen_fraction": r"frozen fraction $\phi$",
}


def textbook_game(policy, memory, seed):
    return mg.Simulation(policy, memory=memory, payoff="linear", history="random", seed=seed)


def volatility(stats):
    """About n / 2, as the theory has it. `stats.volatility` is about n // 2."""
    return stats.variance + (stats.mean_attendance - stats.game.threshold) ** 2 / stats.game.n


def measure(sim, rounds):
    """Play `rounds` rounds, and return the measures of `theory.replica_solution` over them."""
    frozen = analysis.frozen_fraction(analysis.traces(copy.copy(sim), rounds))
    stats = sim.run(rounds)
    return {
        "volatility": volatility(stats),
        "predictability": stats.predictability,
        "frozen_fraction": frozen,
    }
