"""The rules of the game. Equation numbers are those of Zhang et al., arXiv:2509.11161."""

from dataclasses import dataclass
from typing import Literal, NamedTuple, TypedDict

import numpy as np

from minority_env import checks
from minority_env._jit.compilation import compiled
from minority_env.lanes import random_word

MAX_MEMORY = 20
PAYOFFS = "sign", "linear"
HISTORIES = "real", "random"


class GameSettings(TypedDict, total=False):
    """The keywords that every simulation and environment takes. See `Game`."""

    memory: int
    capacity: int | None
    payoff: Literal["sign", "linear"]
    history: Literal["real", "random"]


class Rules(NamedTuple):
    """A `Game` as compiled code reads it."""

    n: int
    states: int
    capacity: int
    twice_threshold: int
    linear: bool
    random_history: bool


@dataclass(frozen=True, init=False)
class Game:
    """`n` agents choose side 0 or 1. Side 1 wins if at most `capacity` of them choose it.

    Attributes:
        n: The number of agents. It must be odd unless a capacity is given.
        memory: The state is the last `memory` winners as a number, the newest in the lowest bit.
        capacity: `n // 2` by default, so that the minority wins. Others make an El Farol bar.
        payoff: Winners gain and losers lose 1 under "sign", and |A| / n under "linear", where
            A = 2 (attendance - threshold) is the sum of the actions written as +1 and -1,
            measured from the `threshold`.
        history: Under "random" the state is drawn uniformly each round.
    """

    n: int
    memory: int
    capacity: int
    payoff: str
    history: str

    def __init__(
        self,
        n: int,
        memory: int = 3,
        capacity: int | None = None,
        payoff: str = "sign",
        history: str = "real",
    ) -> None:
        n = checks.whole("n, the number of agents,", n, 1, checks.MAX_AGENTS)
        memory = checks.whole("memory", memory, 1, MAX_MEMORY)
        if capacity is None and n % 2 == 0:
            raise ValueError(
                f"{n} agents can split evenly, leaving no minority: "
                f"use an odd number of agents, or set a capacity such as {n // 2}"
            )
        capacity = n // 2 if capacity is None else checks.whole("capacity", capacity, 0, n - 1)
        checks.one_of("payoff", payoff, PAYOFFS)
        checks.one_of("history", history, HISTORIES)
        vars(self).update(n=n, memory=memory, capacity=capacity, payoff=payoff, history=history)

    @property
    def states(self) -> int:
        """The number of states, 2 ** memory."""
        return 1 << self.memory

    @property
    def threshold(self) -> float:
        """The attendance at which A would be 0: half an agent above the capacity."""
        return self.capacity + 0.5

    @property
    def order_parameter(self) -> str:
        """The measure that is 0 in the unpredictable phase: that of what the agents are paid by."""
        return "winner_predictability" if self.payoff == "sign" else "predictability"

    @property
    def points_per_reward(self) -> int:
        """How many of an outcome's whole `points` make a reward of 1."""
        return self.n if self.payoff == "linear" else 1

    @property
    def rules(self) -> Rules:
        return Rules(
            n=self.n,
            states=self.states,
            capacity=self.capacity,
            twice_threshold=int(2 * self.threshold),
            linear=self.payoff == "linear",
            random_history=self.history == "random",
        )


@compiled
class Outcome(NamedTuple):
    """What every agent learns at the end of a round."""

    state: int
    next_state: int
    winner: int
    attendance: int
    """The number of agents who chose side 1."""
    points: int
    """The payoff as a whole number, so that sums are exact. See `Game.points_per_reward`."""
    payoff: float
    """The reward for choosing side 1. Side 0 gets the opposite."""

    def reward(self, action: np.typing.ArrayLike) -> np.typing.NDArray[np.float64]:
        """The reward for an action, or for each of an array of them (Eq. 2)."""
        return action * (2.0 * self.payoff) - self.payoff  # type: ignore[operator, return-value]


@compiled
def side_one_wins(excess: int | np.int64) -> bool:
    """Eq. 1, given the attendance less the capacity."""
    return bool(excess <= 0)


@compiled
def settle(rules: Rules, state: int, attendance: int, rng: np.random.Generator) -> Outcome:
    """Decide a round (Eqs. 1 to 3)."""
    winner = int(side_one_wins(attendance - rules.capacity))
    if rules.linear:
        points = rules.twice_threshold - 2 * attendance
        payoff = points / rules.n
    else:
        points = 2 * winner - 1
        payoff = float(points)
    history = random_word(rng) if rules.random_history else state << 1 | winner
    return Outcome(state, history & (rules.states - 1), winner, attendance, points, payoff)
