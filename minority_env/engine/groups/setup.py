"""How a match sets up a game with resources, or on a graph."""

from collections.abc import Sequence
from itertools import accumulate
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from minority_env._jit.native import Handle
from minority_env._support.arrays import read_only
from minority_env.engine.board import COUNTS, Board, Row
from minority_env.engine.groups.neighborhoods import Neighborhoods, neighborhoods
from minority_env.engine.groups.one_group import OneGroup, one_group
from minority_env.engine.groups.referee import FUNCTION, HANDLE, RULE, GroupReferee
from minority_env.engine.groups.seats import GroupSeats
from minority_env.engine.groups.users_payoffs import connect
from minority_env.game.rules import Game
from minority_env.game.statistics import Sums


class _Tally(NamedTuple):
    groups: OneGroup | Neighborhoods
    attendances: NDArray[np.float64]
    products: NDArray[np.float64]

    def clear(self) -> None:
        self.groups.clear()
        self.attendances[:] = self.products[:] = 0


class Groups:
    """See `match.Setup`. All the seats' actions stand together in a round's row."""

    action_type = np.dtype(np.int16)

    def __init__(
        self, game: Game, own_games: Sequence[Game], sizes: Sequence[int], packed: Sequence[bool]
    ) -> None:
        self._game, self._sizes, cohorts = game, sizes, len(sizes)
        by_payoff = {id(each.payoff): each for each in (game, *own_games)}
        self._payoffs = list(by_payoff.values())
        self._paid_by = [list(by_payoff).index(id(each.payoff)) for each in own_games]
        self._starts, self.counts = list(accumulate(sizes, initial=0)), game.actions
        self.width = COUNTS + cohorts * game.actions + -(-game.n // 4)
        groups = (one_group if game.graph is None else neighborhoods)(game, cohorts, len(by_payoff))
        self.tally = _Tally(
            groups, np.zeros((cohorts, game.sides)), np.zeros((cohorts, cohorts, game.sides))
        )

    @staticmethod
    def footprint(game: Game, cohorts: int) -> int:
        by_agent = (
            0
            if game.graph is None
            else game.n * (60 + 36 * game.actions) + 4 * len(game.graph.targets)
        )
        return 2 * 24 * (game.shared_states + cohorts**2) * (game.sides + 1) + by_agent

    def referee(self, now: Row, paid: Row) -> tuple[GroupReferee, object]:
        game, groups, sizes = self._game, self.tally.groups, self._sizes
        payoffs, kept = np.zeros((len(self._payoffs), 3), np.int64), []
        for own, row, rewards in zip(self._payoffs, payoffs, groups.rewards, strict=True):
            rule, function = Handle(own.payoff_rule), None
            row[RULE] = rule.address
            if callable(own.payoff):
                attendance = read_only(groups.shown(0, game.seats)[1].view())
                row[FUNCTION], row[HANDLE], function = connect(
                    own, attendance, rewards[: game.sides]
                )
            kept.append((rule, function))
        cohorts = np.array([sizes, self._starts[:-1], [0] * len(sizes), self._paid_by]).T.copy()
        first = COUNTS + len(sizes) * game.actions
        played, due = (row[first:].view(np.int16)[: game.n] for row in (now, paid))
        return GroupReferee(game.actions, cohorts, payoffs, *self.tally, played, due), kept

    def seats(self, board: Board, cohort: int) -> GroupSeats:
        referee, actions, index = board.referee, self._game.actions, self._paid_by[cohort]
        seats = slice(*self._starts[cohort : cohort + 2])
        views: Any = (
            referee.played[seats],
            referee.due[seats],
            referee.groups.shown(0, seats)[0],
            *referee.groups.shown(index, seats),
        )
        return GroupSeats(
            actions,
            self._sizes[cohort],
            self._payoffs[index].payoff_rule,
            board.now[COUNTS + cohort * actions :][:actions],
            referee.played[seats],
            *(read_only(view.view()) for view in views),
        )

    def sums(self, board: Board) -> Sums:
        shown = 1 if self._game.resources is None else slice(None)
        groups, attendances, products = self.tally
        by_cohort = attendances[..., shown].copy(), products[..., shown].copy()
        return groups.sums(*by_cohort, board.referee.cohorts)
