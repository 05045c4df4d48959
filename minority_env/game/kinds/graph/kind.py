"""What sets a game on a graph apart."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from minority_env._support.arrays import Integers
from minority_env.checks import CannotPlay
from minority_env.game.graphs import Graph
from minority_env.game.kinds.graph.neighborhoods import Neighborhoods, new_neighborhoods
from minority_env.game.kinds.groups.kind import InGroups
from minority_env.game.payoffs import PAYOFFS, PayoffFunction
from minority_env.game.resource_payoff import ResourcePayoff
from minority_env.game.schedule import Schedule

if TYPE_CHECKING:
    from minority_env.game.rules import Game


class OnGraph(InGroups):
    """Each agent plays among its own neighbours, with two sides or with resources."""

    name = "graph"
    has_group_per_agent = True
    refused_measures = dict.fromkeys(["volatility", "utilization"], "each neighbourhood is a game")

    def checked_capacity(self, capacity: int | Schedule | None, n: int) -> None:
        if capacity is not None:
            raise ValueError(
                "on a graph each neighbourhood's minority wins: leave capacity out, or give the "
                "capacities that hold in every neighbourhood, as in resources=[3, 1]"
            )

    def payoff_rule(self, game: Game, payoff: str | PayoffFunction) -> ResourcePayoff:
        if callable(payoff):
            raise CannotPlay(
                "a payoff function is asked about the whole game's attendance, and a graph has "
                f"one for each agent: use {', '.join(map(repr, PAYOFFS))}"
            )
        return super().payoff_rule(game, payoff)

    def group_sizes(self, game: Game) -> int | Integers:
        sizes = _graph_of(game).degrees + 1
        if np.ptp(sizes) == 0:
            return int(sizes[0])
        return sizes[game.seats]

    def footprint(self, game: Game, cohorts: int) -> int:
        for_agents = game.n * (60 + 36 * game.actions)
        for_edges = 24 * len(_graph_of(game).targets)  # That is the most that tiles take.
        return super().footprint(game, cohorts) + for_agents + for_edges

    def new_groups(
        self, game: Game, cohorts: int, rules: Sequence[ResourcePayoff]
    ) -> Neighborhoods:
        return new_neighborhoods(_graph_of(game), game.actions, rules)


def _graph_of(game: Game) -> Graph:
    assert game.graph is not None
    return game.graph
