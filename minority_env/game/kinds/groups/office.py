"""Makes the referee and the desks of a match with resources or on a graph."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from minority_env._jit.compilation import is_compiled
from minority_env._jit.native import Handle
from minority_env._support.arrays import Integers, read_only
from minority_env.game import columns
from minority_env.game.columns import Row
from minority_env.game.kinds.groups.desk import GroupDesk
from minority_env.game.kinds.groups.groups import GAME_PAYOFF, GroupRoster, OutcomeViews
from minority_env.game.kinds.groups.referee import GroupReferee, GroupTally, Payoffs
from minority_env.game.kinds.groups.users_payoffs import payoff_callback
from minority_env.game.kinds.roles import Place
from minority_env.game.resource_payoff import ResourcePayoff
from minority_env.game.sums import Sums

if TYPE_CHECKING:
    from minority_env.game.rules import Game


def group_rule(game: Game) -> ResourcePayoff:
    """Return the payoff rule of a game that is known to be played in groups."""
    assert isinstance(game.payoff_rule, ResourcePayoff)
    return game.payoff_rule


def games_by_payoff(game: Game, places: Sequence[Place]) -> dict[int, Game]:
    """Return a game for each of a match's payoffs, by the payoff's `id`. The game's is first."""
    return {id(each.payoff): each for each in (game, *(place.game for place in places))}


def first_action_column(game: Game, places: Sequence[Place]) -> int:
    """Return the column of a row from which all the seats' actions stand, as int16."""
    return columns.COHORT_ATTENDANCES + len(places) * game.actions


class GroupOffice:
    """The `Office` of a match with resources or on a graph."""

    def __init__(
        self, game: Game, places: Sequence[Place], tally: GroupTally, now: Row, paid: Row
    ) -> None:
        self._game = game
        self._places = places
        self._tally = tally
        self._now = now
        by_payoff = games_by_payoff(game, places)
        self._payoff_games = list(by_payoff.values())
        self._rules = [Handle(group_rule(each)) for each in self._payoff_games]
        self._keep_alive: dict[int, object] = {}
        self.calls_python = any(callable(each.payoff) for each in self._payoff_games)
        self.referee = GroupReferee(
            action_count=game.actions,
            roster=GroupRoster(
                sizes=np.array([place.size for place in places], np.int64),
                first_seats=np.array([place.seats.start for place in places], np.int64),
                payoff_numbers=np.array([list(by_payoff).index(id(x.game.payoff)) for x in places]),
            ),
            payoffs=Payoffs(
                rules=np.array([rule.address for rule in self._rules], np.int64),
                functions=np.zeros(len(by_payoff), np.int64),
                handles=np.zeros(len(by_payoff), np.int64),
            ),
            tally=tally,
            played=self._actions_in(now),
            paid_actions=self._actions_in(paid),
        )
        for payoff in range(len(by_payoff)):
            self._connect_function(payoff)

    def _actions_in(self, row: Row) -> NDArray[np.int16]:
        return row[first_action_column(self._game, self._places) :].view(np.int16)[: self._game.n]

    def _connect_function(self, payoff: int) -> None:
        """Let the referee call the payoff with this number, if that is a user's function."""
        game = self._payoff_games[payoff]
        if not callable(game.payoff):
            return
        views = self._tally.groups.views(payoff, game.seats)
        callback, self._keep_alive[payoff] = payoff_callback(
            game.payoff, game, _locked(views.attendance), views.rewards[: game.sides]
        )
        self.referee.payoffs.functions[payoff] = callback.function
        self.referee.payoffs.handles[payoff] = callback.handle

    def recompile_if_edited(self) -> None:
        for payoff, game in enumerate(self._payoff_games):
            if is_compiled(game.payoff):
                self._connect_function(payoff)

    def desk(self, cohort: int) -> GroupDesk:
        place = self._places[cohort]
        referee = self.referee
        groups = self._tally.groups
        first_count = columns.COHORT_ATTENDANCES + cohort * referee.action_count
        views = groups.views(referee.roster.payoff_numbers[cohort], place.seats)
        return GroupDesk(
            action_count=referee.action_count,
            size=place.size,
            rule=group_rule(place.game),
            counts=self._now[first_count : first_count + referee.action_count],
            writable=referee.played[place.seats],
            played=_locked(referee.played[place.seats]),
            paid_actions=_locked(referee.paid_actions[place.seats]),
            game_winner=_locked(groups.views(GAME_PAYOFF, place.seats).winner),
            views=OutcomeViews._make(map(_locked, views)),
        )

    def last_winners(self) -> Integers:
        return np.array(self._tally.groups.views(GAME_PAYOFF, self._game.seats).winner, ndmin=1)

    def sums(self) -> Sums:
        groups, attendances, products = self._tally
        if not self._game.has_resources:
            attendances, products = attendances[..., 1], products[..., 1]
        return groups.sums(attendances.copy(), products.copy(), self._places)


def _locked(array: NDArray[Any]) -> NDArray[Any]:
    """Return a view through which a user's code cannot change `array`."""
    return read_only(array.view())
