"""Each run plays with copies of the user's objects, so that no run can train the next."""

import copy

from minority_env.benchmark.released import RELEASED
from minority_env.benchmark.scenarios import Scenario
from minority_env.game.policy import Policy


def own_copies(policy: Policy, scenario: Scenario) -> tuple[Policy, Scenario]:
    """Copy the policy and the scenario, with all that they hold."""
    try:
        if scenario.name in RELEASED:
            # Nothing in a released scenario changes, and copying it would slow a run by a fifth.
            return copy.deepcopy(policy), scenario
        # They are copied together, so that they still share what they shared, such as a payoff.
        return copy.deepcopy((policy, scenario))
    except (TypeError, RuntimeError) as error:  # The second is PyTorch's for a computed tensor.
        error.add_note(
            "evaluate gives each run its own copy of the policy and the scenario. If a part of "
            "them cannot be copied and never changes, reach it through a plain function, or give "
            "its class a __deepcopy__ that returns self."
        )
        raise
