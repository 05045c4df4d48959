"""The rules that games with resources and games on graphs share."""

from __future__ import annotations

import math
from abc import abstractmethod
from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from minority_env._support.arrays import Floats
from minority_env.game.columns import Row
from minority_env.game.kinds.groups.groups import Groups
from minority_env.game.kinds.groups.office import (
    GroupOffice,
    first_action_column,
    games_by_payoff,
    group_rule,
)
from minority_env.game.kinds.groups.referee import GroupTally
from minority_env.game.kinds.kind import Kind
from minority_env.game.kinds.roles import Place, Tally
from minority_env.game.payoffs import CUSTOM, PAYOFFS, PayoffFunction
from minority_env.game.resource_payoff import ResourcePayoff

if TYPE_CHECKING:
    from minority_env.game.rules import Game

_ACTIONS_PER_COLUMN = 4


class InGroups(Kind):
    """A kind of game that a `GroupReferee` decides. A subclass says what the groups are."""

    @abstractmethod
    def new_groups(self, game: Game, cohorts: int, rules: Sequence[ResourcePayoff]) -> Groups:
        """Return the groups of a match with so many cohorts, and with these different payoffs."""

    def payoff_rule(self, game: Game, payoff: str | PayoffFunction) -> ResourcePayoff:
        limited = isinstance(game.resources, tuple)
        return ResourcePayoff(
            formula=CUSTOM if callable(payoff) else PAYOFFS.index(payoff),
            own_effect=game.own_effect,
            limited=limited,
            capacities=np.array(game.resources if limited else [0] * game.sides, np.int64),
        )

    def points_per_reward(self, game: Game) -> float | Floats:
        rule = group_rule(game)
        if not rule.is_linear():
            return 1.0
        per_reward: float | Floats = rule.points_per_reward(self.group_sizes(game))
        return per_reward

    def has_whole_points(self, game: Game) -> bool:
        return game.payoff in ("sign", "linear", "majority")

    def reward_range(self, game: Game) -> tuple[float, float]:
        rule = group_rule(game)
        if rule.formula == CUSTOM:
            return -math.inf, math.inf
        # A reward is most extreme where nobody or everybody attends the least or largest resource.
        sizes = np.unique(self.group_sizes(game.for_seats(slice(0, game.n))))
        rewards = [0.0] if game.abstain else []
        for resource in int(rule.capacities.argmin()), int(rule.capacities.argmax()):
            emptiest = rule.points(resource, np.zeros_like(sizes), sizes, np.ones_like(sizes))
            fullest = rule.points(resource, sizes, sizes, np.zeros_like(sizes))
            rewards += list(emptiest / rule.points_per_reward(sizes))
            rewards += list(fullest / rule.points_per_reward(sizes))
        return float(min(rewards)), float(max(rewards))

    def action_type(self, game: Game) -> np.dtype[np.int16]:
        return np.dtype(np.int16)

    def footprint(self, game: Game, cohorts: int) -> int:
        return 48 * (game.tallied_states + cohorts**2) * (game.sides + 1)

    def row_width(self, game: Game, places: Sequence[Place]) -> int:
        return first_action_column(game, places) + math.ceil(game.n / _ACTIONS_PER_COLUMN)

    def new_tally(self, game: Game, places: Sequence[Place]) -> GroupTally:
        cohorts = len(places)
        rules = [group_rule(each) for each in games_by_payoff(game, places).values()]
        return GroupTally(
            groups=self.new_groups(game, cohorts, rules),
            attendances=np.zeros((cohorts, game.sides)),
            products=np.zeros((cohorts, cohorts, game.sides)),
        )

    def open_office(
        self, game: Game, places: Sequence[Place], tally: Tally, now: Row, paid: Row
    ) -> GroupOffice:
        assert isinstance(tally, GroupTally)
        return GroupOffice(game, places, tally, now, paid)
