"""One game in progress: its cohorts, their random streams, and the board that they play on."""

import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from itertools import accumulate
from typing import Any, Protocol, TypeAlias

import numpy as np

from minority_env import checks, lanes
from minority_env._jit.compilation import is_compiled
from minority_env._jit.native import Handle, borrow, writable
from minority_env._jit.specializing import kernel_for_layout
from minority_env._support.arrays import read_only
from minority_env.engine import board
from minority_env.engine.board import Board, Calls, Row, play_round
from minority_env.engine.groups.setup import Groups
from minority_env.engine.histories import OwnStates, SharedState, first_state, history_of
from minority_env.engine.seating import Callbacks, Player, Seats, Together, list_calls, seat
from minority_env.engine.two_sided.setup import TwoSided
from minority_env.game.cohorts import Ring, compiles, learns_packed
from minority_env.game.policy import Policy
from minority_env.game.rules import Game
from minority_env.game.statistics import ResourceStatistics, Statistics, Sums

Seed: TypeAlias = int | np.random.SeedSequence | None

_REMADE = (
    "address",
    "layout",
    "_board",
    "_inlined",
    "_owned",
    "_callbacks",
    "_lock",
)  # by `_connect`, in a copy
_LONG_RUN, _SMALL_GAME = 1_000_000, 1_500  # rounds, and agents


class Setup(Protocol):
    """What differs between the two-sided game and one of groups."""

    counts: int
    """The attendances that a cohort has in a round's row."""
    width: int
    """Of that row."""
    action_type: np.dtype[Any]
    tally: Any
    """The running sums, with a method `clear`."""

    def referee(self, now: Row, paid: Row) -> tuple[Any, object]:
        """`Board.referee`, and what keeps its addresses alive."""

    def seats(self, board: Board, cohort: int) -> Seats: ...

    def sums(self, board: Board) -> Sums: ...


def seed_sequence(seed: Seed) -> np.random.SeedSequence:
    """`seed` as a SeedSequence. None draws a new one from the system."""
    if isinstance(seed, np.random.SeedSequence):
        return seed
    return np.random.SeedSequence(None if seed is None else checks.whole("seed", seed))


def _bits(seed: np.random.SeedSequence, index: int) -> np.random.SFC64:
    # Not `seed.spawn`, which changes `seed`, so that using it again would give another game.
    return np.random.SFC64(np.random.SeedSequence(seed.entropy, spawn_key=(*seed.spawn_key, index)))


def stream(seed: np.random.SeedSequence, index: int) -> np.random.Generator:
    return np.random.Generator(_bits(seed, index))


def _setup(game: Game) -> type[TwoSided | Groups]:
    return Groups if game.capacity is None else TwoSided


def footprint(game: Game, policies: Sequence[Policy]) -> int:
    """The most bytes that a match needs, with one set of statistics."""
    cohorts = len(policies) + 1
    row = (2 + 4 * game.local) * game.n + 8 * (board.COUNTS + cohorts * (8 + game.actions))
    shared = row * (game.delay + 2) + _setup(game).footprint(game, cohorts)
    return shared + sum(policy.footprint(game) for policy in policies)


def _spawn(policy: Policy, game: Game, rng: np.random.Generator) -> Any:
    if game.resources is not None and not policy.plays_resources:
        raise checks.CannotPlay(
            f"{policy!r:.60} knows only two sides, and this game has resources or abstaining: "
            "leave those out, or write its rule for them and set plays_resources = True"
        )
    if game.local and not policy.plays_graphs:
        raise checks.CannotPlay(
            f"{policy!r:.60} knows only a state that all share, and under graph or watch each "
            "agent has its own: leave those out, or write its rule for an array of states and set "
            "plays_graphs = True"
        )
    cohort = policy.spawn(game, rng)
    if not (callable(getattr(cohort, "act", None)) and callable(getattr(cohort, "learn", None))):
        raise TypeError(
            f"{type(policy).__name__}.spawn must return a cohort with act and learn methods, "
            f"not a {type(cohort).__name__}"
        )
    return cohort


TYPE: Any = None  # the board's


@kernel_for_layout("void(int64, int64)")
def _run(address: int, rounds: int) -> None:
    board = borrow(address, TYPE)
    for _ in range(rounds):
        play_round(board)


@kernel_for_layout("{}[::1](int64)")
def _everyone(address: int) -> Any:
    board = borrow(address, TYPE)
    return board.referee.everyone(board.now).copy()


def _last_actions(address: int, layout: Any, action_type: np.dtype[Any]) -> Any:
    return _everyone(layout, action_type.name)(address)


class Match:
    """The cohorts of `policies` in the last seats of `game`. Seats left over are controlled.

    The game and each cohort have their own random stream. Streams are numbered from the last
    cohort, so cohorts draw the same whether the seats before them are controlled or not.

    Attributes:
        address: Where compiled code borrows the `Board`, whose numba type follows from `layout`.
            It is valid while the match lives, and a copied or unpickled match has another.
        own_games: The game as each policy is paid in it.
        sizes: Each cohort's. Controlled seats, if there are any, count as the first cohort.
        sees_more: For each cohort, whether the game's state does not tell its own.
    """

    def __init__(self, game: Game, policies: Sequence[Policy], seed: Seed = None) -> None:
        self.game, self.policies, self.seed = game, tuple(policies), seed_sequence(seed)
        sizes = [policy.n for policy in policies]
        self.controlled = game.n - sum(sizes)
        if self.controlled < 0:
            raise ValueError(
                f"the cohorts have {sum(sizes)} agents but the game has {game.n} seats: "
                "raise n or shrink a cohort"
            )
        self.rng = stream(self.seed, 0)
        self._streams = [stream(self.seed, index) for index in range(len(policies), 0, -1)]
        firsts = accumulate(sizes, initial=self.controlled)
        self.own_games = [
            policy.own_game(game.for_seats(first, policy.n))
            for policy, first in zip(policies, firsts, strict=False)
        ]
        with checks.allocating(
            footprint(game, policies),
            f"tables for {game.n:,} agents with memory {game.memory}",
            "use fewer agents, strategies or resources, or a shorter memory or delay",
        ):
            self.cohorts = tuple(map(_spawn, policies, self.own_games, self._streams))
            self._lay_out(sizes)
        self.restart()
        self._connect()

    @staticmethod
    def reseed(matches: Sequence["Match"], seeds: Sequence[Seed]) -> None:
        """Turn matches of the same policies into those that `seeds` make, on the same boards.

        Each stage is done for all before the next, which keeps Python's code in the cache.
        """
        for match, seed in zip(matches, seeds, strict=True):
            match.seed = seed_sequence(seed)
            for index, rng in enumerate([match.rng, *reversed(match._streams)]):
                rng.bit_generator.state = _bits(match.seed, index).state
        spawned = [
            [_spawn(policy, game, match._streams[index]) for match in matches]
            for index, (policy, game) in enumerate(
                zip(matches[0].policies, matches[0].own_games, strict=True)
            )
        ]
        for match, *cohorts in zip(matches, *spawned, strict=True):
            match.cohorts, match._inlined = tuple(cohorts), None
            seated = [
                each for each, policy in zip(cohorts, match.policies, strict=True) if policy.n
            ]
            if not all(map(Callbacks.take_over, match._callbacks.values(), seated)):
                match._seat_cohorts()
            match.restart()

    def _lay_out(self, sizes: list[int]) -> None:
        """Give each cohort its place in a round's row."""
        game, free = self.game, bool(self.controlled)
        games, self.sizes = [game] * free + self.own_games, [self.controlled] * free + sizes
        self.sees_more = [False] * free + [
            policy.n > 0 and not game.tells_states_of(policy.seen_game(own))
            for policy, own in zip(self.policies, self.own_games, strict=True)
        ]
        packed = [False] * free + list(map(learns_packed, self.cohorts))
        self.setup: Setup = _setup(game)(game, games, self.sizes, packed)
        self._units = np.array([1.0 if game.graph else own.points_per_reward for own in games])
        rows = board.WAITING + game.delay if game.delay else 1
        self._rounds = np.zeros((rows, self.setup.width), np.int64)
        self._states = Ring(
            np.zeros((game.delay + 2, game.n * game.local), np.int32), np.zeros(1, np.int64)
        )

    def _connect(self) -> None:
        game, rounds = self.game, self._rounds
        now, paid = rounds[board.NOW], rounds[board.PAID if game.delay else board.NOW]
        referee, kept = self.setup.referee(now, paid)
        waiting = Ring(rounds[board.WAITING :], now[board.NEWEST :])
        # A function and its handle for each cohort, and the closing 0.
        calls = Calls(*np.zeros((2, 2 * len(self.sizes) + 1), np.int64))
        history = history_of(game, self._states)
        self._board = Board(self.rng, now, paid, waiting, calls, history, referee)
        handle = Handle(self._board)
        self.address, self.layout = handle.address, handle.layout
        self._owned, self._lock = (handle, kept), threading.Lock()
        self._seat_cohorts()

    def _seat_cohorts(self) -> None:
        self._inlined: Handle | None = None
        self._plays_alone = not self.controlled
        players = zip(self.policies, self.cohorts, self._streams, strict=True)
        self._callbacks = {
            index: self._callbacks_of(index, *player)
            for index, player in enumerate(players, bool(self.controlled))
            if player[0].n
        }
        list_calls(self._callbacks, self._board.cohorts)

    def _callbacks_of(
        self, index: int, policy: Policy, cohort: Any, rng: np.random.Generator
    ) -> Callbacks:
        now, first = self._board.now, sum(self.sizes[:index])
        states: Any = SharedState(now, self._board.paid)
        if self.game.local:
            recent = self._states._replace(rows=read_only(self._states.rows.view()))
            states = OwnStates(recent, first, first + self.sizes[index])
        player = Player(cohort, rng, self.setup.seats(self._board, index), states, now, index)
        everyone = partial(_last_actions, self.address, self.layout, self.setup.action_type)
        return seat(type(policy).__name__, player, self.game, everyone)

    def confirm_payoffs(self) -> None:
        """Refuse to play on from the table of a payoff function that has changed."""
        for game in {id(each.payoff): each for each in (self.game, *self.own_games)}.values():
            game.confirm_payoff()

    def follow_edits(self) -> None:
        """Recompile a user's cohort, or payoff for resources, if what it reads has changed."""
        if any(callbacks.editable for callbacks in self._callbacks.values()):
            self._seat_cohorts()
        if self.game.resources and any(is_compiled(x.payoff) for x in (self.game, *self.own_games)):
            referee, kept = self.setup.referee(self._board.now, self._board.paid)
            self._board.referee.payoffs[:], self._owned = referee.payoffs, (self._owned[0], kept)

    @contextmanager
    def standing_in(self, policy: Policy) -> Iterator[None]:
        """Let `policy` play the first cohort's seats, which are the controlled ones if any are.

        It draws as it would as the first cohort of a simulation. Actions that it leaves waiting
        for a delayed reward are paid to nobody.
        """
        rng, seats = stream(self.seed, len(self.sizes)), self.game.for_seats(0, self.sizes[0])
        callbacks = self._callbacks_of(0, policy, _spawn(policy, seats, rng), rng)
        list_calls(self._callbacks | {0: callbacks}, self._board.cohorts)
        self._inlined, self._plays_alone = None, False
        try:
            yield
        finally:
            unpaid = self._rounds[board.WAITING :, board.UNPAID]
            unpaid[unpaid == 0] = 1
            if not self.controlled and len(self.game.capacities) > 1:
                self._join_late()
            self._seat_cohorts()

    def _join_late(self) -> None:
        """Spawn the first cohort, which has yet to play, again for the capacities that it meets."""
        self._streams[0] = stream(self.seed, len(self.policies))
        game = self.own_games[0].from_round(self.rounds)
        self.cohorts = _spawn(self.policies[0], game, self._streams[0]), *self.cohorts[1:]

    def __getstate__(self) -> dict[str, Any]:
        if self._lock.locked():
            raise RuntimeError("this game is running: copy or pickle it between runs")
        return {key: value for key, value in vars(self).items() if key not in _REMADE}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        changing = self._rounds, self._states, self.cohorts, self.setup.tally
        self._rounds, self._states, self.cohorts, self.setup.tally = writable(changing)
        self._connect()

    @property
    def state(self) -> Any:
        """The state in which the next round will be played, or in a local game each agent's."""
        state = self._board.history.coming(self._board.now)
        return state.astype(np.int64) if self.game.local else int(state)

    @property
    def rounds(self) -> int:
        """The number of rounds played."""
        return int(self._rounds[board.NOW, board.PLAYED])

    @property
    def winner(self) -> Any:
        """The last round's, or on a graph each neighbourhood's."""
        if self.game.graph is None:
            return int(self._rounds[board.NOW, board.WINNER])
        return lanes.from_blocks(self.setup.tally.groups.winners[0], self.game.n).copy()

    @property
    def actions(self) -> Any:
        """(n,): every seat's action in the last round."""
        return _last_actions(self.address, self.layout, self.setup.action_type)

    @property
    def calls_python(self) -> bool:
        """Whether any cohort, or a payoff for resources, may run as plain Python."""
        games = [self.game, *self.own_games] if self.game.resources else []
        return not all(map(compiles, self.cohorts)) or any(callable(each.payoff) for each in games)

    def restart(self) -> None:
        """Go back to round 0, with a new history and no pay due. Cohorts stay as they are."""
        state = first_state(self.game, self.rng)
        self._rounds.fill(0)
        self._rounds[board.WAITING :, board.UNPAID] = len(self.sizes)
        if self.game.local:
            self._states.rows[:] = state
        else:
            self._rounds[board.NOW, board.NEXT_STATE] = state
        self.clear_statistics()

    @contextmanager
    def exclusively(self) -> Iterator[None]:
        """Hold the match while compiled code, which has no GIL to protect it, plays."""
        if not self._lock.acquire(blocking=False):
            raise RuntimeError("this game is already running: give each thread one of its own")
        try:
            if self._rounds[board.NOW, board.DECIDED] != self.rounds:
                raise RuntimeError(
                    "an error in `learn` left a round half learned: make a new simulation"
                )
            self.confirm_payoffs()
            self.follow_edits()
            yield
        finally:
            self._lock.release()

    def run(self, rounds: int) -> None:
        """Play `rounds` rounds in one compiled call."""
        if self._inlined is None and self.rounds >= _LONG_RUN and self._may_inline:
            first, *second = (each.owner.value for each in self._callbacks.values())
            cohorts = Together(first, *second) if second else first
            self._inlined = Handle(self._board._replace(cohorts=cohorts))
        played = self._inlined or self
        _run(played.layout)(played.address, rounds)

    @property
    def _may_inline(self) -> bool:
        """Only a small game of one or two bundled cohorts gains by a loop of its own."""
        seated = self._callbacks.values()
        small = self.game.packable and self.game.n <= _SMALL_GAME and len(seated) <= 2
        return small and self._plays_alone and all(each.is_bundled for each in seated)

    def statistics(self) -> Statistics:
        """Measures of the rounds since `clear_statistics`."""
        kind = Statistics if self.game.resources is None else ResourceStatistics
        sums = self.setup.sums(self._board)
        return kind(self.game, np.array(self.sizes), self._units, sums, any(self.sees_more))

    def clear_statistics(self) -> None:
        self.setup.tally.clear()
