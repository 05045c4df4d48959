"""The measures of the textbook game, which has the linear payoff and random history."""

import copy

import minority_env as mg
from minority_env import analysis, theory

LABELS = {
    "predictability": "predictability $H/N$",
    "waste": r"waste $\sigma^2/N$",
    "frozen_fraction": r"frozen fraction $\phi$",
}


def textbook_game(policy, memory, seed):
    return mg.Simulation(policy, memory=memory, payoff="linear", history="random", seed=seed)


def exact(alpha):
    """The replica solution, by the names in `LABELS`. Its volatility is our waste."""
    solution = theory.replica_solution(alpha)
    return {"waste": solution.volatility} | solution._asdict()


def measure(sim, rounds):
    """Play `rounds` rounds, and return the measures of `exact` over them."""
    frozen = analysis.frozen_fraction(analysis.traces(copy.copy(sim), rounds))
    stats = sim.run(rounds)
    return {
        "waste": stats.waste,
        "predictability": stats.predictability,
        "frozen_fraction": frozen,
    }
