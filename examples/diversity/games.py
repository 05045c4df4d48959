"""The paper's game, and how its scores move. The paper's sides + and - are 1 and 0 here."""

import numpy as np

import minority_env as mg
from minority_agents import DiverseBias

REPEAT, OPPOSE = (0, 1), (1, 0)  # the tables that play the last winner, and the last loser


def game(n, draws, seed):
    return mg.Simulation(DiverseBias(n, draws=draws), memory=1, seed=seed)


def score_path(trace):
    """(rounds + 1, 2): k, the wins less the losses of side 1 in each state, from 0."""
    steps = np.eye(2)[trace.state] * trace.payoff[:, None]
    return np.vstack([np.zeros(2), steps.cumsum(axis=0)])


def preferences(cohort, k, agents=slice(None)):
    """(..., agents): the first score less the second, once the game has moved on by `k`."""
    tables, scores = cohort.strategies[agents], cohort.scores[agents]
    return scores[:, 0] - scores[:, 1] + 2 * k @ (tables[:, 0] - tables[:, 1]).T


def holders(cohort, first, second):
    """(agents,): who holds these two tables, in this order."""
    return (cohort.strategies == (first, second)).all(axis=(1, 2))
