"""Gives classical agents diverse initial preferences (Wong, Lim and Gao, NeurIPS 2004)."""

import math
from dataclasses import KW_ONLY, dataclass, field, replace
from typing import Self

import numpy as np
from numpy.typing import NDArray

from minority_agents.papers.classical.policy import Classical
from minority_env import Game, checks

MAX_DRAWS = 2**40


@dataclass(frozen=True)
class DiverseBias(Classical):
    """Agents play the classical rule, but all their strategies except the last start with a bias.

    Attributes:
        draws: R, at most 2 ** 40. A bias is the sum of R fair draws of +1 or -1. With an odd R
            and two strategies scores never tie, so play is deterministic.
        diversity: rho, instead of `draws`: R is the odd number nearest to rho times this
            cohort's `n`.
    """

    _: KW_ONLY
    draws: int | None = None
    diversity: float | None = field(default=None, compare=False)

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.draws is None and self.diversity is None:
            raise ValueError("DiverseBias needs either draws or diversity")
        draws = self.draws
        if self.diversity is not None:
            allowed = f"[0, {MAX_DRAWS / max(self.n, 1)})"
            diversity = checks.real("diversity", self.diversity, allowed)
            draws = 2 * int(diversity * self.n / 2) + 1  # This is the nearest odd number.
            if self.draws is not None and checks.whole("draws", self.draws) != draws:
                raise ValueError(
                    f"a diversity of {self.diversity} means {draws} draws, not {self.draws}: "
                    "leave either draws or diversity as None"
                )
        self.store(draws=checks.whole("draws", draws, 0, MAX_DRAWS))

    def resized(self, n: int) -> Self:
        """Return this policy for `n` agents. With a `diversity`, `draws` follows the new size."""
        if self.diversity is None:
            return super().resized(n)
        fixed = replace(self, diversity=None).resized(n)
        return replace(fixed, draws=None, diversity=self.diversity)

    def initial_scores(self, rng: np.random.Generator) -> NDArray[np.int64]:
        assert self.draws is not None
        scores = super().initial_scores(rng)
        heads = rng.binomial(self.draws, 0.5, scores[:-1].shape)
        scores[:-1] = 2 * heads - self.draws
        return scores

    def score_spread(self) -> float:
        return math.sqrt(self.draws or 0)

    def why_no_attractor(self, game: Game) -> str | None:
        assert self.draws is not None
        if self.strategies == 1:
            return None
        if self.inverse_temperature is not None:
            return "thermal choice is random: leave out inverse_temperature"
        if self.forgetting != 0:
            return "scores that decay never recur exactly: leave forgetting at 0"
        if self.impact != 0:
            return "market impact keeps moving the scores: leave impact at 0"
        if self.strategies > 2:
            return "more than two scores can tie, and ties are broken at random: use strategies=2"
        if self.scores is not None:
            leads = np.diff(self.starting_points(game, np.random.default_rng(0)), axis=0)
            if (leads % 2 != 1).any():
                return "these starting scores can tie, and ties are broken at random"
        if self.draws % 2 == 0:
            return "an even draw count lets scores tie, and ties are broken at random: make it odd"
        if game.points_per_reward % 2 == 0:
            return "linear scores can tie when n is even, and ties are broken at random"
        return None
