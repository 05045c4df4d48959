"""How a match sets up, runs and records a game with resources."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from minority_env._jit.compilation import kernel
from minority_env._jit.native import Handle
from minority_env.engine.board import (
    COUNTS,
    PAYOFF,
    SIZE,
    START,
    STATE,
    WINNER,
    Board,
    Row,
)
from minority_env.engine.resources.rounds import (
    FUNCTION,
    HANDLE,
    OWN_WINNER,
    RULE,
    Referee,
    board_at,
    play_round,
    write_actions,
    write_pay,
)
from minority_env.engine.resources.seats import ResourceSeats
from minority_env.engine.resources.tally import empty_tally
from minority_env.engine.resources.users_payoffs import connect
from minority_env.engine.trace import Trace
from minority_env.game.resource_statistics import ResourceStatistics
from minority_env.game.rules import Game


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
            write_pay(board, cohort, paid[row, first:])
            first += cohorts[cohort, SIZE]


class Resources:
    """What a match needs to know of a game with resources. See `match.Kind`."""

    def __init__(self, game: Game, own_games: Sequence[Game]) -> None:
        self.game, self.own_games, self.counts = game, own_games, game.actions
        self.tally = empty_tally(game, len(own_games))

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
            row[RULE] = keeper[-1].address
            if callable(game.payoff):
                row[FUNCTION], row[HANDLE], kept = connect(
                    game, _read_only(attendance), own[: game.sides]
                )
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
            own_winner=referee.payoffs[index, OWN_WINNER:],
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
