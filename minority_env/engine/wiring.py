"""The addresses by which compiled code reaches a match.

They mean nothing in another process, so they are never pickled. A copy of a match is wired anew.
"""

from collections.abc import Sequence
from functools import partial

import numpy as np

from minority_env._jit.native import Handle, Layout, NumbaType, borrow
from minority_env._jit.specializing import is_editable, kernel_for_layout
from minority_env._support.arrays import Integers, read_only
from minority_env.engine.board import END_OF_CALLS, Board, PlayersByAddress
from minority_env.engine.connections import Connection, connect_compiled, connect_python
from minority_env.engine.histories import history_of
from minority_env.engine.lineup import Lineup
from minority_env.engine.players import Player
from minority_env.engine.python_players import PythonPlayer
from minority_env.engine.rounds import RecentRounds
from minority_env.engine.state_views import OwnStatesView, SharedStateView, StateView
from minority_env.game.cohorts import Cohort, compiles
from minority_env.game.kinds.roles import Place, Tally
from minority_env.game.policy import Policy


class Wiring:
    """A match's board, and the connection of each cohort that plays on it.

    Attributes:
        office: Holds the referee, and makes the cohorts' desks.
        handle: The board, as compiled code borrows it.
        connections: The callbacks of each cohort that is called, by the cohort's number. Controlled
            seats and empty cohorts have none.
        inlined: A board with the cohorts compiled into its loop, once `inlining` has made one.
        calls_python: Whether any cohort, or the referee, may run plain Python in a round.
        has_users_code: Whether any compiled cohort is a user's, whose code may yet be edited.
        last_actions: A function that returns a copy of each seat's action in the last round.
    """

    def __init__(
        self,
        lineup: Lineup,
        places: Sequence[Place],
        rounds: RecentRounds,
        tally: Tally,
        rng: np.random.Generator,
    ) -> None:
        game = lineup.game
        self._lineup = lineup
        self._rounds = rounds
        self.office = game.kind.open_office(game, places, tally, rounds.now, rounds.paid)
        room = 2 * len(places) + 1  # Each cohort has a function and a handle, and the list an end.
        self._calls = PlayersByAddress(np.zeros(room, np.int64), np.zeros(room, np.int64))
        self.board = Board(
            rng=rng,
            now=rounds.now,
            paid=rounds.paid,
            waiting=rounds.waiting,
            players=self._calls,
            history=history_of(game, rounds.own_states),
            referee=self.office.referee,
        )
        self.handle = Handle(self.board)
        # This is a partial, because a method would tie the wiring and its players in a cycle.
        self.last_actions = partial(
            _last_actions, self.handle.address, self.handle.layout, game.kind.action_type(game)
        )
        self._substitutes: dict[int, Connection] = {}
        self.use({})

    def connect_all(
        self, cohorts: Sequence[Cohort], streams: Sequence[np.random.Generator]
    ) -> None:
        """Let the loop call these cohorts, one for each policy, or any substitutes for them."""
        lineup = self._lineup
        connections = {}
        for index, policy in enumerate(lineup.policies):
            number = lineup.first_policy + index
            if number in self._substitutes:
                connections[number] = self._substitutes[number]
            elif policy.n:
                connections[number] = self.connect(number, policy, cohorts[index], streams[index])
        self.use(connections)

    def connect(
        self, number: int, policy: Policy, cohort: Cohort, rng: np.random.Generator
    ) -> Connection:
        """Return callbacks by which `cohort` would play as the cohort with this number."""
        name = type(policy).__name__
        desk = self.office.desk(number)
        player = Player(cohort, rng, desk, self._state_view(number), self.board.now, number)
        if compiles(cohort):
            return connect_compiled(name, player)
        return connect_python(PythonPlayer(name, player, self._lineup.game, self.last_actions))

    def substitute(self, number: int, connection: Connection) -> None:
        """Call `connection` for the cohort with this number, until the cohorts are swapped."""
        self._substitutes[number] = connection
        self.use(self.connections | {number: connection})

    def _state_view(self, number: int) -> StateView:
        if not self._lineup.game.local:
            return SharedStateView(self.board.now, self.board.paid)
        recent = self._rounds.own_states
        seats = self._lineup.seats[number]
        locked = recent._replace(rows=read_only(recent.rows.view()))
        return OwnStatesView(locked, seats.start, seats.stop)

    def use(self, connections: dict[int, Connection]) -> None:
        """Make the loop call just these connections, in the order of the cohorts."""
        self.connections = dict(sorted(connections.items()))
        self.inlined: Handle | None = None
        handles = [connection.handle for connection in connections.values()]
        has_python_cohort = any(handle is None for handle in handles)
        self.calls_python = self.office.calls_python or has_python_cohort
        self.has_users_code = any(handle and is_editable(handle.layout) for handle in handles)
        acting: list[int] = []
        learning: list[int] = []
        for connection in self.connections.values():
            acting += connection.act
            learning += connection.learn
        self._calls.acting[: len(acting) + 1] = *acting, END_OF_CALLS
        self._calls.learning[: len(learning) + 1] = *learning, END_OF_CALLS

    def swap_cohorts(self, cohorts: Sequence[Cohort]) -> bool:
        """Put new cohorts behind the old ones' callbacks, which is quicker than `connect_all`.

        Return whether that worked. It does only if each has the old one's layout, and none had a
        substitute. If it did not, some may have been swapped, and `connect_all` must follow.
        """
        self.inlined = None
        if self._substitutes:
            self._substitutes.clear()
            return False
        for number, connection in self.connections.items():
            cohort = cohorts[number - self._lineup.first_policy]
            if connection.handle is None or not connection.handle.replace_first(cohort):
                return False
        return True


TYPE: NumbaType = None  # `kernel_for_layout` sets this to the type of the board.


@kernel_for_layout("{}[::1](int64)")
def _copy_last_actions(address: int) -> Integers:
    board: Board = borrow(address, TYPE)
    return board.referee.last_actions(board.now).copy()


def _last_actions(address: int, layout: Layout, action_type: np.dtype[np.integer]) -> Integers:
    return _copy_last_actions(layout, action_type.name)(address)
