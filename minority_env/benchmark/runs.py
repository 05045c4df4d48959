"""A run plays one policy against one crowd of a scenario, and measures how it did."""

import math

from minority_env import analysis
from minority_env.analysis.outcomes import paid_rounds
from minority_env.benchmark.copies import own_copies
from minority_env.benchmark.protocol import within_protocol
from minority_env.benchmark.scenarios import Scenario, ScoredBy
from minority_env.game.policy import Policy

MEASURES = "reward", "waste", "regret", "gini"
"""Every run has these. A scenario's `scale` adds `score`, and its `warm_up` adds `warm_up`."""

_HELD_OUT = 2**128


def crowd_seed(scenario: Scenario, seed: int) -> int:
    """Return the seed of the game that the run with this seed plays.

    The seed of a held-out crowd is larger than any that an environment or NumPy draws.
    """
    if scenario.held_out:
        return seed + _HELD_OUT
    return seed


def score(
    *, scenario: Scenario, seed: int, policy: Policy, max_warm_up: int | None = None
) -> dict[str, float]:
    """Play one run, and return its measures. The policy and the scenario are left unchanged."""
    policy, scenario = own_copies(policy, scenario)
    simulation = scenario.simulation(within_protocol(policy, scenario), crowd_seed(scenario, seed))
    warm_up = scenario.warm_up if max_warm_up is None else min(scenario.warm_up, max_warm_up)
    if warm_up:
        simulation.run(warm_up)
    simulation.match.tally.clear()  # Neither the burn-in nor the warm-up counts.
    trace = simulation.record(scenario.rounds)

    game = simulation.game
    learner = simulation.seats[0]
    measures = {
        "reward": float(analysis.agent_rewards(paid_rounds(trace, game))[learner].mean()),
        "waste": simulation.match.statistics().waste,
        "regret": float(analysis.regret(trace, game, learner).mean()),
        "gini": analysis.gini(analysis.agent_wins(trace, game)),
    }
    if scenario.scale is not None:
        measures["score"] = _on_scale(measures, scenario.scored_by, *scenario.scale)
    if scenario.warm_up:
        measures["warm_up"] = float(warm_up)
    return measures


def _on_scale(
    measures: dict[str, float], scored_by: ScoredBy, floor: float, reference: float
) -> float:
    """Return the score, which is 0 at the floor and 1 at the reference."""
    if scored_by == "waste":
        return math.log(floor / measures["waste"]) / math.log(floor / reference)
    return (measures["reward"] - floor) / (reference - floor)
