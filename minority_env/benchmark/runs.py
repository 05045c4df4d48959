"""A run plays one policy against one crowd of a scenario, and measures how it did."""

from minority_env import analysis
from minority_env.analysis.outcomes import paid_rounds
from minority_env.benchmark.copies import own_copies
from minority_env.benchmark.protocol import within_protocol
from minority_env.benchmark.scenarios import Scenario
from minority_env.game.policy import Policy

MEASURES = "reward", "waste", "regret", "gini"
"""Every run has these measures. A run in a scenario with a `scale` has a `score` too."""

_HELD_OUT = 2**128


def crowd_seed(scenario: Scenario, seed: int) -> int:
    """Return the seed of the game that the run with this seed plays.

    The seed of a held-out crowd is larger than any that an environment or NumPy draws.
    """
    if scenario.held_out:
        return seed + _HELD_OUT
    return seed


def score(*, scenario: Scenario, seed: int, policy: Policy) -> dict[str, float]:
    """Play one run, and return its measures. The policy and the scenario are left unchanged."""
    policy, scenario = own_copies(policy, scenario)
    simulation = scenario.simulation(within_protocol(policy, scenario), crowd_seed(scenario, seed))
    simulation.match.tally.clear()  # The burn-in does not count.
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
        floor, reference = scenario.scale
        measures["score"] = (measures["reward"] - floor) / (reference - floor)
    return measures
