"""What sets the two-sided game apart."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from minority_env import checks
from minority_env._support.arrays import Floats
from minority_env.game import columns
from minority_env.game.columns import Row
from minority_env.game.kinds.kind import Kind
from minority_env.game.kinds.roles import Place, Tally
from minority_env.game.kinds.two_sided import payoff_tables
from minority_env.game.kinds.two_sided.desks import action_columns
from minority_env.game.kinds.two_sided.office import TwoSidedOffice, two_sided_rule
from minority_env.game.kinds.two_sided.payoff import NO_TABLE, Payoff
from minority_env.game.kinds.two_sided.tally import TwoSidedTally, empty_tally, read_state_sums
from minority_env.game.payoffs import CUSTOM, LINEAR, MAJORITY, SIGN, PayoffFunction
from minority_env.game.schedule import Schedule
from minority_env.game.sums import StateSums

if TYPE_CHECKING:
    from minority_env.game.rules import Game

_REPEATS_AGAINST_NOISE = 24
"""A function that breaks a tie by a coin repeats itself this often once in 16 million tries."""


class TwoSided(Kind):
    """All agents choose side 0 or side 1, and the attendance of side 1 decides the pay."""

    name = "two-sided"
    has_capacity = True
    outcomes_can_be_cached = True
    why_no_attractor = None
    own_features = frozenset({"capacity"})

    def checked_capacity(self, capacity: int | Schedule | None, n: int) -> int | Schedule:
        if capacity is None:
            if n % 2 == 0:
                raise ValueError(
                    f"{n} agents can split evenly, leaving no minority: "
                    f"use an odd number of agents, or set a capacity such as {n // 2}"
                )
            return n // 2
        if isinstance(capacity, Schedule):
            checks.whole("each capacity", capacity.values.min(), 0, n - 1)
            checks.whole("each capacity", capacity.values.max(), 0, n - 1)
            return capacity
        if isinstance(capacity, list | tuple | np.ndarray) and np.ndim(capacity):
            raise TypeError(
                "capacity must be an integer: pass Schedule(capacities) for one that moves, or "
                "resources=capacities for several resources"
            )
        return checks.whole("capacity", capacity, 0, n - 1)

    def payoff_rule(self, game: Game, payoff: str | PayoffFunction) -> Payoff:
        if callable(payoff):
            rule = _tabulated(game, payoff)
            payoff_tables.confirm_table(payoff, rule, game.capacities, _REPEATS_AGAINST_NOISE)
            return rule
        if payoff == "share":
            return _tabulated(game, _share)
        if payoff == "sign":
            return Payoff(SIGN, 1.0, game.own_effect, 0, NO_TABLE)
        formula = LINEAR if payoff == "linear" else MAJORITY
        return Payoff(formula, float(game.n), game.own_effect, 0, NO_TABLE)

    def confirm_payoff(self, game: Game) -> None:
        if callable(game.payoff):
            payoff_tables.confirm_table(
                game.payoff, two_sided_rule(game), game.capacities, repeats=1
            )

    def packs_actions(self, game: Game) -> bool:
        return True

    def points_per_reward(self, game: Game) -> float:
        return two_sided_rule(game).points_per_reward

    def has_whole_points(self, game: Game) -> bool:
        return True

    def reward_range(self, game: Game) -> tuple[float, float]:
        rule = two_sided_rule(game)
        if rule.formula == CUSTOM:
            return float(rule.table.min()), float(rule.table.max())
        # A built-in payoff is most extreme when everyone is on one side.
        emptiest = rule.rewards(0, int(game.capacities.max()))
        fullest = rule.rewards(game.n, int(game.capacities.min()))
        return min(*emptiest, *fullest), max(*emptiest, *fullest)

    def state_sums(self, by_state: Floats) -> StateSums:
        return read_state_sums(by_state)

    def action_type(self, game: Game) -> np.dtype[np.int8]:
        return np.dtype(np.int8)

    def footprint(self, game: Game, cohorts: int) -> int:
        return 256 * game.tallied_states + 128 * cohorts**2

    def row_width(self, game: Game, places: Sequence[Place]) -> int:
        return columns.COHORT_ATTENDANCES + len(places) + sum(map(action_columns, places))

    def new_tally(self, game: Game, places: Sequence[Place]) -> TwoSidedTally:
        return empty_tally(game.n, game.tallied_states, len(places), has_delay=game.delay > 0)

    def open_office(
        self, game: Game, places: Sequence[Place], tally: Tally, now: Row, paid: Row
    ) -> TwoSidedOffice:
        assert isinstance(tally, TwoSidedTally)
        return TwoSidedOffice(game, places, tally, now, paid)


def _share(attendance: int, n: int) -> tuple[float, float]:
    return 1 / max(n - attendance, 1), 1 / max(attendance, 1)


def _tabulated(game: Game, function: PayoffFunction) -> Payoff:
    table = payoff_tables.tabulate(function, game.n, game.capacities)
    return Payoff(
        formula=CUSTOM,
        points_per_reward=payoff_tables.points_per_reward(table),
        own_effect=game.own_effect,
        lowest_capacity=int(game.capacities.min()),
        table=table,
    )
