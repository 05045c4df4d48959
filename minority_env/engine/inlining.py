"""Gives a long run of a small game a loop with its cohorts compiled in.

Calling cohorts by address lets one compiled loop serve every population, but costs up to a fifth of
a small round. A loop of its own takes a second or two to compile, once, so only long runs get one.
"""

from typing import NamedTuple

from minority_env._jit.compilation import compiled
from minority_env._jit.native import Handle
from minority_env._jit.specializing import is_bundled_layout
from minority_env.engine.lineup import Lineup
from minority_env.engine.players import Player, see_result, take_turn
from minority_env.engine.wiring import Wiring

_FEWEST_ROUNDS = 1_000_000
_MOST_AGENTS = 1_500  # Beside more agents than this, the calls cost too little to matter.


@compiled
class OnePlayer(NamedTuple):
    """The `Players` of a loop that has one cohort compiled in."""

    only: Player

    def act(self, state: int) -> None:
        take_turn(self.only, state)

    def learn(self, first_paid_cohort: int) -> None:
        see_result(self.only, first_paid_cohort)


@compiled
class TwoPlayers(NamedTuple):
    """The `Players` of a loop that has two cohorts compiled in."""

    first: Player
    second: Player

    def act(self, state: int) -> None:
        take_turn(self.first, state)
        take_turn(self.second, state)

    def learn(self, first_paid_cohort: int) -> None:
        see_result(self.first, first_paid_cohort)
        see_result(self.second, first_paid_cohort)


def quickest_board(lineup: Lineup, wiring: Wiring, rounds_played: int) -> Handle:
    """Return the board to play on. Both boards play the same game on the same memory."""
    if wiring.inlined is None and rounds_played >= _FEWEST_ROUNDS:
        players = _players_to_inline(lineup, wiring)
        if len(players) == 1:
            wiring.inlined = Handle(wiring.board._replace(players=OnePlayer(*players)))
        elif len(players) == 2:
            wiring.inlined = Handle(wiring.board._replace(players=TwoPlayers(*players)))
    return wiring.inlined or wiring.handle


def _players_to_inline(lineup: Lineup, wiring: Wiring) -> list[Player]:
    """Return all the players, or none if this game would not gain by a loop of its own.

    Such a loop is kept on disk, and does not follow edits. So it takes only bundled cohorts.
    """
    game = lineup.game
    if lineup.controlled or not game.packable or game.n > _MOST_AGENTS:
        return []
    players = []
    for connection in wiring.connections.values():
        if connection.handle is None or not is_bundled_layout(connection.handle.layout):
            return []
        players.append(connection.handle.value)
    return players
