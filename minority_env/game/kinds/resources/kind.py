"""What sets a game with resources apart."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from minority_env.game.kinds.groups.kind import InGroups
from minority_env.game.kinds.resources.one_group import OneGroup, new_group
from minority_env.game.resource_payoff import ResourcePayoff
from minority_env.game.schedule import Schedule

if TYPE_CHECKING:
    from minority_env.game.rules import Game


class WithResources(InGroups):
    """All agents choose among the same resources, and perhaps abstain."""

    name = "resources"
    why_no_attractor = (
        "a game with resources or abstaining has no attractor to find: ties for the winner are "
        "broken at random"
    )

    def checked_capacity(self, capacity: int | Schedule | None, n: int) -> None:
        if capacity is not None:
            raise ValueError(
                "capacity is side 1's in the two-sided game: with resources or abstain, leave it "
                "out and give each resource a fixed one, as in resources=[50, 30, 20]"
            )

    def new_groups(self, game: Game, cohorts: int, rules: Sequence[ResourcePayoff]) -> OneGroup:
        return new_group(game, cohorts, len(rules))
