"""The `Desk` of a game with resources or on a graph."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from minority_env._jit.compilation import compiled
from minority_env._support.arrays import Floats, Integers
from minority_env.game.columns import Row
from minority_env.game.kinds.groups.groups import OutcomeViews
from minority_env.game.outcomes import AnyOutcome, ResourceOutcome, State
from minority_env.game.resource_payoff import ResourcePayoff

_FEW_ACTIONS = 8
"""Up to this many actions, a SIMD pass for each action is quicker than one pass for all."""

_MOST_IN_INT16 = 2**15 - 1
_ILLEGAL = -1


@compiled
def take_actions(
    chosen: NDArray[np.number], actions: NDArray[np.int16], counts: NDArray[np.int64]
) -> bool:
    """Copy `chosen` into `actions`, count each action, and return whether all are legal.

    The loops use `&` and sums of comparisons, which compile to SIMD where an `if` would not.
    """
    size = len(chosen)
    all_whole = True
    for agent in range(size):
        fits = (chosen[agent] >= 0) & (chosen[agent] <= _MOST_IN_INT16)
        action = np.int16(chosen[agent] if fits else _ILLEGAL)
        actions[agent] = action
        all_whole &= action == chosen[agent]
    counted = 0
    if len(counts) <= _FEW_ACTIONS and size <= _MOST_IN_INT16:
        for option in range(len(counts)):
            count = np.int16(0)
            for agent in range(size):
                count = np.int16(count + (actions[agent] == np.int16(option)))
            counts[option] = count
            counted += int(count)
    else:
        counts[:] = 0
        for agent in range(size):
            if np.uint16(actions[agent]) < len(counts):
                counts[np.uint16(actions[agent])] += 1
                counted += 1
    return all_whole and counted == size


@compiled
class GroupDesk(NamedTuple):
    """The desk of a cohort that is given its actions as an array of int16."""

    action_count: int
    size: int
    rule: ResourcePayoff
    counts: NDArray[np.int64]
    """(actions,): the cohort's attendances in the row `now`."""
    writable: NDArray[np.int16]
    """A view of `played` that can be written."""
    played: NDArray[np.int16]
    paid_actions: NDArray[np.int16]
    game_winner: Integers
    views: OutcomeViews
    """The last round under the cohort's own payoff."""

    def take_array(self, chosen: NDArray[np.number]) -> bool:
        return len(chosen) == self.size and take_actions(chosen, self.writable, self.counts)

    def take_words(self, words: NDArray[np.int64]) -> bool:
        return False

    def take_checked(self, chosen: NDArray[np.number]) -> None:
        self.writable[:] = chosen
        self.counts[:] = np.bincount(self.writable, minlength=self.action_count)

    def outcome(
        self, now: Row, state: State, next_state: State, own_payoff_decides: bool
    ) -> ResourceOutcome:
        # Indexing by () turns an array with no axes into its number, and leaves others as they are.
        views = self.views
        return ResourceOutcome(
            state=state,
            next_state=next_state,
            winner=views.winner[()] if own_payoff_decides else self.game_winner[()],
            attendance=views.attendance,
            players=views.players[()],
            rewards=views.rewards,
            points=views.points,
            size=views.size[()],
            rule=self.rule,
            price_return=0.0,
        )

    def paid_rewards(self, outcome: AnyOutcome) -> Floats:
        rewards: Floats = outcome.reward(self.paid_actions)
        return rewards
