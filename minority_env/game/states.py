"""How many states a game has, and which of them it may start in.

A state is a number whose digits are the last winners, or under `watch` the last actions.
"""

import math

import numpy as np
from numpy.typing import ArrayLike, NDArray

from minority_env import checks
from minority_env._support.fixed import FixedArray
from minority_env.game.schedule import Schedule

MAX_MEMORY = 20
MAX_STATES: int = 2**MAX_MEMORY
DEFAULT_MEMORY = 3


def count_states(digits: int, base: int, advice: str) -> int:
    """Return `base ** digits`, or refuse too many. `advice` has a {} for the most digits."""
    most = count_digits(MAX_STATES + 1, base) - 1
    if digits > most:
        raise ValueError(
            f"this game would have {base:,} to the power of {digits} states, and the limit is "
            f"{MAX_STATES:,}: {advice.format(most)}"
        )
    return int(base**digits)


def count_digits(states: int, base: int) -> int:
    """Return how many digits tell `states` states apart. That is at least one."""
    # Taking off a half keeps rounding from adding a digit at an exact power of the base.
    return math.ceil(math.log(max(states, 2) - 0.5, base))


def checked_shared_state(
    state: ArrayLike | None, history: str | Schedule, memory: int, states: int
) -> int | None:
    """Return the first state that the user gave, once it and any schedule are known to fit."""
    name = f"at memory {memory}, a state"
    first = None if state is None else checks.whole(name, state, 0, states - 1)
    if isinstance(history, Schedule):
        checks.whole(name, history.values.min(), 0, states - 1)
        checks.whole(name, history.values.max(), 0, states - 1)
        if first not in (None, history.at(0)):
            raise ValueError(
                f"the history's Schedule starts in state {history.at(0)}, not {first}: "
                "leave state out"
            )
    return first


def checked_own_states(state: ArrayLike, counts: NDArray[np.int64]) -> FixedArray:
    """Return each agent's first state. `counts` is how many states each agent can be in."""
    states = np.asarray(state)
    if states.dtype.kind not in "iu" or states.shape not in ((), counts.shape):
        raise ValueError(
            f"state must be one integer, or one for each of the {len(counts)} agents as in "
            f"sim.state, not {state!r:.80}"
        )
    states = np.broadcast_to(states, counts.shape)
    outside = np.flatnonzero((states < 0) | (states >= counts))
    if outside.size:
        agent = outside[0]
        raise ValueError(
            f"agent {agent}'s state must be from 0 to {counts[agent] - 1:,}, not {states[agent]}"
        )
    return FixedArray(states.astype(np.int64))
