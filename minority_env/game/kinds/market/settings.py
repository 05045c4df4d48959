"""The settings of a market, checked."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from minority_env import checks
from minority_env._support.fixed import FixedArray
from minority_env.game.payoffs import MAX_REWARD

MAX_STAKE = 1e100
"""Above this, the sums of squares behind the statistics could overflow."""


@dataclass(frozen=True, init=False)
class Market:
    """Turns the two-sided game into a market, as in `Simulation(agents, market=Market())`.

    Each agent stakes an amount w on its action a = +-1. The stake is 1 unless its cohort has
    `stakes`. With the demand A = sum(w a) and the volume V = sum(w), the price has the return

        r = impact * A / (depth, or else V) + outside[round]

    A unit stake earns -a r under the linear payoff, +a r under "majority", and -a sign(r) under
    "sign". Learners learn from that, and each agent is paid its stake times that.

    Attributes:
        depth: The demand that moves the price by `impact`. By default it is each round's volume.
        impact: How strongly the demand moves the price. At 0 the agents only forecast `outside`.
        outside: A return for each round, which is added to the agents' own. The series does not
            repeat, so the game ends with it.
    """

    depth: float | None
    impact: float
    outside: FixedArray | None

    def __init__(
        self, depth: float | None = None, impact: float = 1.0, outside: ArrayLike | None = None
    ) -> None:
        vars(self).update(
            depth=None if depth is None else checks.real("depth", depth, "[1e-15, 1e15]"),
            impact=checks.real("impact", impact, "[0, 1e15]"),
            outside=None if outside is None else _checked_series(outside),
        )


def _checked_series(outside: ArrayLike) -> FixedArray:
    # `asanyarray` keeps a mask, and `float` turns None into NaN, so that every gap ends as NaN.
    given = np.asanyarray(outside)
    if given.ndim != 1 or not given.size or given.dtype.kind not in "iufO":
        raise ValueError(
            f"outside must be a sequence with a return for each round, not {outside!r:.80}"
        )
    try:
        returns = np.ma.filled(given.astype(float), np.nan)
    except (TypeError, ValueError):
        raise ValueError(
            "outside holds a gap, or something that is not a number: drop or fill those entries"
        ) from None
    unfit = np.flatnonzero(~(abs(returns) <= MAX_REWARD))
    if unfit.size:
        raise ValueError(
            f"outside[{unfit[0]}] is {returns[unfit[0]]}, but each return must be a number within "
            f"+-{MAX_REWARD:g}: drop or fill such gaps. Returns made from prices start with one"
        )
    return FixedArray(returns)
