"""A round of a game with resources."""

import inspect
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from minority_env._jit.compilation import compiled, is_compiled, kernel
from minority_env._jit.native import Handle, borrow, call, numba_type
from minority_env._jit.specializing import specialize
from minority_env.engine.board import (
    ATTENDANCE,
    COHORT_COLUMNS,
    COUNTS,
    NEXT_STATE,
    PAYOFF,
    SIZE,
    START,
    STATE,
    WINNER,
    Board,
    Row,
    collect_actions,
    finish_round,
    has_paid,
)
from minority_env.engine.seating import SIGNATURE, STATE_BITS, python_address
from minority_env.engine.trace import Trace
from minority_env.game import resource_statistics as sums
from minority_env.game.payoffs import CUSTOM, MAX_REWARD, name_of
from minority_env.game.resource_statistics import ResourceStatistics
from minority_env.game.resources import ResourceOutcome, ResourcePayoff
from minority_env.game.rules import Game

_RULE, _FUNCTION, _HANDLE, _WINNER = range(4)
_FEW_ACTIONS = 8  # up to which a pass in SIMD for each is quicker than one scattering pass


@compiled
class ResourceTally(NamedTuple):
    """Sums in float64, which is exact for whole numbers up to 2 ** 53."""

    by_state: NDArray[np.float64]  # (states, 2)
    by_both: NDArray[np.float64]  # (states, 3, resources)
    by_resource: NDArray[np.float64]  # (2, resources)
    attendances: NDArray[np.float64]  # (cohorts, resources)
    products: NDArray[np.float64]  # (cohorts, cohorts, resources): the lower triangle
    points: NDArray[np.float64]  # (cohorts,)

    def add(self, now: Row, payoff: ResourcePayoff, attendance: Any, actions: int) -> None:
        state, winner, squares = np.uint64(now[STATE]), now[WINNER], 0.0
        for resource in range(len(attendance)):
            offset = attendance[resource] - payoff.target(resource, now[ATTENDANCE])
            squares += offset * offset
            self.by_both[state, sums.OFFSETS, resource] += offset
            self.by_both[state, sums.WINS, resource] += (
                offset < 0 if payoff.limited else resource == winner
            )
            self.by_resource[sums.IN_USE, resource] += attendance[resource] > 0
            self.by_resource[sums.SQUARED_EXCESS, resource] += (offset + payoff.limited / 2) ** 2
        self.by_both[state, sums.WINNERS, winner] += 1
        self.by_state[state, sums.STATE_VISITS] += 1
        self.by_state[state, sums.STATE_SQUARES] += squares
        for cohort in range(len(self.points)):
            own = now[COUNTS + cohort * actions :]
            for resource in range(len(attendance)):
                self.attendances[cohort, resource] += own[resource]
            for other in range(cohort + 1):
                theirs = now[COUNTS + other * actions :]
                for resource in range(len(attendance)):
                    self.products[cohort, other, resource] += own[resource] * theirs[resource]

    def clear(self) -> None:
        for part in self:
            part.fill(0)


class Referee(NamedTuple):
    """The game's payoff is the first of `payoffs`. Those of cohorts that have their own follow."""

    payoffs: NDArray[np.int64]  # (payoffs, 4): a rule, a user's function, its handle, the winner
    attendance: NDArray[np.int64]  # (resources,)
    rewards: NDArray[np.float64]  # (payoffs, actions)
    points: NDArray[np.float64]
    tally: ResourceTally
    now_actions: NDArray[np.int16]
    paid_actions: NDArray[np.int16]


def _empty_tally(game: Game, cohorts: int) -> ResourceTally:
    states, sides = game.states, game.sides
    return ResourceTally(
        by_state=np.zeros((states, 2)),
        by_both=np.zeros((states, 3, sides)),
        by_resource=np.zeros((2, sides)),
        attendances=np.zeros((cohorts, sides)),
        products=np.zeros((cohorts, cohorts, sides)),
        points=np.zeros(cohorts),
    )


def _example_board() -> Board:
    row, rng, table = (
        np.zeros(1, np.int64),
        np.random.Generator(np.random.SFC64(0)),
        np.zeros((1, 1)),
    )
    actions, tally = row.view(np.int16), _empty_tally(Game(1, resources=2), 1)
    referee = Referee(row[None], row, table, table, tally, actions, actions)
    return Board(
        2, False, row, 0, rng, row[None], row, row, np.zeros((1, COHORT_COLUMNS), int), referee
    )


_BOARD = numba_type(Handle(_example_board()).layout)
_PAYOFF = numba_type(Handle(Game(1, resources=2).payoff_rule).layout)


@compiled
def board_at(address: int) -> Board:
    """The board of the match with resources that has this `address`. For use in compiled code."""
    board: Board = borrow(address, _BOARD)
    return board


@compiled
def _pay(referee: Referee, index: int, players: int, draw: float) -> None:
    """Work out one payoff's winner and rewards."""
    payoff, attendance = borrow(referee.payoffs[index, _RULE], _PAYOFF), referee.attendance
    if payoff.kind == CUSTOM:
        call(referee.payoffs[index, _FUNCTION], (referee.payoffs[index, _HANDLE], index))
    rewards, points = referee.rewards[index], referee.points[index]
    winner = referee.payoffs[index, _WINNER] = payoff.winner(attendance, rewards, draw)
    for resource in range(len(attendance)):
        if payoff.kind == CUSTOM:
            points[resource] = rewards[resource]
        else:
            wins = 1.0 if resource == winner else 0.0
            points[resource] = payoff.points(resource, attendance[resource], players, wins)
            rewards[resource] = points[resource] / payoff.points_per_reward


@compiled
def play_round(board: Board) -> None:
    """Play one round, and leave it in `board.now` and `board.referee`."""
    now, referee, cohorts = board.now, board.referee, board.cohorts
    attendance, actions, players = referee.attendance, referee.rewards.shape[1], 0
    collect_actions(board)
    for resource in range(len(attendance)):
        crowd = 0
        for cohort in range(len(cohorts)):
            crowd += now[COUNTS + cohort * actions + resource]
        attendance[resource] = crowd
        players += crowd
    now[ATTENDANCE], draw = players, board.rng.random()
    for index in range(len(referee.payoffs)):
        _pay(referee, index, players, draw)
    winner = referee.payoffs[0, _WINNER]
    finish_round(board, winner, (now[STATE] * len(attendance) + winner) % board.states)
    referee.tally.add(now, borrow(referee.payoffs[0, _RULE], _PAYOFF), attendance, actions)
    for cohort in range(len(cohorts) if has_paid(board) else 0):
        points, paid = (
            referee.points[cohorts[cohort, PAYOFF]],
            board.paid[COUNTS + cohort * actions :],
        )
        earned = 0.0
        for resource in range(len(attendance)):
            earned += paid[resource] * points[resource]
        referee.tally.points[cohort] += earned


@compiled
def last_outcome(board: Board) -> ResourceOutcome:
    """The round just played, under the game's own payoff."""
    now, referee = board.now, board.referee
    payoff = borrow(referee.payoffs[0, _RULE], _PAYOFF)
    facts = now[STATE], now[NEXT_STATE], now[WINNER], referee.attendance, now[ATTENDANCE]
    return ResourceOutcome(*facts, referee.rewards[0], referee.points[0], payoff)


@compiled
def _take(chosen: Any, actions: NDArray[np.int16], counts: NDArray[np.int64]) -> bool:
    """Write down and count a cohort's actions, unless one is not legal."""
    legal = True
    for agent in range(len(chosen)):
        action = chosen[agent]
        actions[agent] = action
        legal &= (action >= 0) & (action < len(counts)) & (actions[agent] == action)
    if not legal:
        return False
    if len(counts) <= _FEW_ACTIONS:
        for action in range(len(counts)):
            count = np.int32(0)
            for agent in range(len(chosen)):
                count = np.int32(count + (actions[agent] == np.int16(action)))
            counts[action] = count
    else:
        counts[:] = 0
        for agent in range(len(chosen)):
            counts[np.uint16(actions[agent])] += 1
    return True


@compiled
def _write_pay(board: Board, cohort: int, rewards: NDArray[np.float64]) -> None:
    referee = board.referee
    paid = referee.paid_actions[4 * board.cohorts[cohort, START] :]
    each, due = referee.rewards[board.cohorts[cohort, PAYOFF]], has_paid(board)
    for seat in range(board.cohorts[cohort, SIZE]):
        rewards[seat] = each[np.uint16(paid[seat])] if due else 0.0


@compiled
def play_controlled(
    board: Board, actions: NDArray[np.int64], rewards: NDArray[np.float64]
) -> ResourceOutcome:
    """Play a round with these legal `actions` in the controlled seats, and write their pay."""
    counts = board.now[COUNTS : COUNTS + board.referee.rewards.shape[1]]
    _take(actions, board.referee.now_actions[4 * board.cohorts[0, START] :], counts)
    play_round(board)
    _write_pay(board, 0, rewards)
    return last_outcome(board)


@compiled
def write_actions(board: Board, actions: NDArray[np.int16]) -> None:
    """Write each seat's last action."""
    first = 0
    for cohort in range(len(board.cohorts)):
        own, out = board.referee.now_actions[4 * board.cohorts[cohort, START] :], actions[first:]
        for seat in range(board.cohorts[cohort, SIZE]):
            out[seat] = own[seat]
        first += board.cohorts[cohort, SIZE]


@kernel("void(int64, int64)")
def _run(address: int, rounds: int) -> None:
    board = board_at(address)
    for _ in range(rounds):
        play_round(board)


@kernel("void(int64, int16[::1])")
def _last_actions(address: int, actions: NDArray[np.int16]) -> None:
    write_actions(board_at(address), actions)


@kernel(
    "void(i8, i8, i8, i2[:, ::1], i8[::1], i8[::1], i8[:, ::1], i8[:, :, ::1], "
    "f8[:, ::1], f8[:, ::1])"
)
def _record(
    address: int,
    start: int,
    stop: int,
    actions: NDArray[np.int16],
    state: NDArray[np.int64],
    winner: NDArray[np.int64],
    attendance: NDArray[np.int64],
    cohort_attendance: NDArray[np.int64],
    payoff: NDArray[np.float64],
    paid: NDArray[np.float64],
) -> None:
    board = board_at(address)
    now, referee, cohorts = board.now, board.referee, board.cohorts
    for row in range(start, stop):
        play_round(board)
        state[row], winner[row] = now[STATE], now[WINNER]
        for resource in range(attendance.shape[1]):
            attendance[row, resource] = referee.attendance[resource]
            payoff[row, resource] = referee.rewards[0, resource]
            for cohort in range(len(cohorts)):
                count = now[COUNTS + cohort * referee.rewards.shape[1] + resource]
                cohort_attendance[row, cohort, resource] = count
        if actions.shape[1]:
            write_actions(board, actions[row])
        first = 0
        for cohort in range(len(cohorts) if paid.shape[1] else 0):
            _write_pay(board, cohort, paid[row, first:])
            first += cohorts[cohort, SIZE]


@compiled
class ResourceSeats(NamedTuple):
    """An int16 for each action. See `seating.Seats`."""

    actions: int
    size: int
    payoff: ResourcePayoff
    own_winner: NDArray[np.int64]
    attendance: NDArray[np.int64]
    rewards: NDArray[np.float64]
    points: NDArray[np.float64]
    counts: NDArray[np.int64]
    chosen: NDArray[np.int16]
    played: NDArray[np.int16]
    paid: NDArray[np.int16]

    def take_array(self, chosen: Any) -> bool:
        return len(chosen) == self.size and _take(chosen, self.chosen, self.counts)

    def take_words(self, words: Any) -> bool:
        return False

    def take_checked(self, chosen: Any) -> None:
        self.chosen[:] = chosen
        self.counts[:] = np.bincount(self.chosen, minlength=self.actions)

    def outcome(self, now: Any, then: Any, learning: bool) -> ResourceOutcome:
        winner = int(self.own_winner[0]) if learning else now[WINNER]
        facts = then[STATE] & STATE_BITS, then[NEXT_STATE] & STATE_BITS, winner, self.attendance
        return ResourceOutcome(*facts, now[ATTENDANCE], self.rewards, self.points, self.payoff)


class BadRewards(ValueError):
    """A user's payoff returned something that cannot be paid."""

    def __str__(self) -> str:
        return (
            f"{self.args[0]} must return a reward for each resource, "
            f"neither NaN nor beyond {MAX_REWARD:g}"
        )


class _UsersPayoff(NamedTuple):
    function: Any
    size: tuple[int, ...]  # n, if the function takes it
    attendance: NDArray[np.int64]
    rewards: NDArray[np.float64]

    def __call__(self, _: int) -> int:
        given = np.asarray(self.function(self.attendance.copy(), *self.size), float)
        if given.shape != self.rewards.shape or not (abs(given) <= MAX_REWARD).all():
            raise BadRewards(name_of(self.function))
        self.rewards[:] = given
        return 0


TYPE: Any = None  # `specialize` sets these two for each user's payoff
NAME = ""


def _ask(handle: int, _: int) -> int:
    payoff = borrow(handle, TYPE)
    given = payoff.function(payoff.attendance, *payoff.size)
    if len(given) != len(payoff.rewards):
        raise BadRewards(NAME)
    for resource in range(len(given)):
        if not abs(given[resource]) <= MAX_REWARD:
            raise BadRewards(NAME)
        payoff.rewards[resource] = given[resource]
    return 0


def _connect(payoff: _UsersPayoff) -> tuple[int, int, object]:
    """The function to call for a user's payoff, its handle, and what keeps that alive."""
    if not is_compiled(payoff.function):
        return python_address(), id(payoff), payoff
    handle = Handle(payoff)
    (function,) = specialize(name_of(payoff.function), handle.layout, ((_ask, SIGNATURE),))
    return function, handle.address, handle


class Resources:
    """What a match needs to know of a game with resources. See `match.Kind`."""

    def __init__(self, game: Game, own_games: Sequence[Game]) -> None:
        self.game, self.own_games, self.counts = game, own_games, game.actions
        self.tally = _empty_tally(game, len(own_games))

    @staticmethod
    def footprint(game: Game, cohorts: int) -> int:
        return 2 * 24 * (game.states + cohorts**2) * (game.sides + 1)

    def words(self, size: int, packed: bool) -> int:
        return -(-size // 4)

    def referee(self, now: Row, paid: Row, cohorts: NDArray[np.int64]) -> tuple[Referee, object]:
        games = list({id(game.payoff): game for game in (self.game, *self.own_games)}.values())
        rows = [id(game.payoff) for game in games]
        cohorts[:, PAYOFF] = [rows.index(id(game.payoff)) for game in self.own_games]
        payoffs, attendance = (
            np.zeros((len(games), 4), np.int64),
            np.zeros(self.game.sides, np.int64),
        )
        rewards, points = np.zeros((2, len(games), self.game.actions))
        keeper: list[Any] = []
        for game, row, own in zip(games, payoffs, rewards, strict=True):
            keeper.append(Handle(game.payoff_rule))
            row[_RULE] = keeper[-1].address
            if callable(game.payoff):
                size = (game.n,) * ("n" in list(inspect.signature(game.payoff).parameters)[1:])
                asked = _UsersPayoff(game.payoff, size, _read_only(attendance), own[: game.sides])
                row[_FUNCTION], row[_HANDLE], kept = _connect(asked)
                keeper.append(kept)
        actions = now.view(np.int16), paid.view(np.int16)
        return Referee(payoffs, attendance, rewards, points, self.tally, *actions), keeper

    def seats(self, board: Board, cohort: int) -> ResourceSeats:
        referee, actions = board.referee, self.game.actions
        size, start, index = board.cohorts[cohort, [SIZE, START, PAYOFF]].tolist()
        chosen, paid = (each[4 * start :][:size] for each in referee[-2:])
        shown = referee.attendance, referee.rewards[index], referee.points[index]
        attendance, rewards, points = map(_read_only, shown)
        return ResourceSeats(
            actions=actions,
            size=size,
            payoff=self.own_games[cohort].payoff_rule,
            own_winner=referee.payoffs[index, _WINNER:],
            attendance=attendance,
            rewards=rewards,
            points=points,
            counts=board.now[COUNTS + cohort * actions :][:actions],
            chosen=chosen,
            played=_read_only(chosen),
            paid=_read_only(paid),
        )

    def run(self, address: int, rounds: int) -> None:
        _run()(address, rounds)

    def last_actions(self, address: int) -> NDArray[np.int16]:
        _last_actions()(address, actions := np.empty(self.game.n, np.int16))
        return actions

    def trace_bytes(self, seats: int, paid_seats: int) -> int:
        return 2 * seats + 8 * (2 + (2 + len(self.own_games)) * self.game.sides + paid_seats)

    def recorder(self, address: int, rounds: int, seats: int, paid_seats: int) -> tuple[Trace, Any]:
        sides = self.game.sides
        trace = Trace(
            actions=np.empty((rounds, seats), np.int16),
            state=np.empty(rounds, np.int64),
            winner=np.empty(rounds, np.int64),
            attendance=np.empty((rounds, sides), np.int64),
            cohort_attendance=np.empty((rounds, len(self.own_games), sides), np.int64),
            payoff=np.empty((rounds, sides)),
            payoff_zero=np.empty((rounds, 0)),
            capacity=np.empty((rounds, 0), np.int64),
            paid=np.empty((rounds, paid_seats)),
        )
        play = _record()
        return trace, lambda start, stop: play(address, start, stop, *trace[:6], trace.paid)

    def statistics(self, address: int, sizes: NDArray[np.int64], units: Any) -> ResourceStatistics:
        parts = {name: part.copy() for name, part in self.tally._asdict().items()}
        return ResourceStatistics(self.game, sizes, units, parts)


def _read_only(array: NDArray[Any]) -> NDArray[Any]:
    view = array.view()
    view.flags.writeable = False
    return view
