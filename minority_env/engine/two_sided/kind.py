"""How a match sets up, runs and records the two-sided game."""

import functools
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from minority_env import lanes
from minority_env._jit.compilation import kernel
from minority_env._jit.native import Handle, address_of, borrow, unowned
from minority_env.engine.board import (
    ATTENDANCE,
    CAPACITY,
    COUNTS,
    PACKED,
    PAYOFF,
    PLAYED,
    SIZE,
    STATE,
    WINNER,
    Board,
    Row,
    has_paid,
)
from minority_env.engine.seating import SIGNATURE
from minority_env.engine.trace import Trace
from minority_env.engine.two_sided.rounds import (
    PAYOFF_TYPE,
    Referee,
    board_at,
    play_round,
    write_actions,
)
from minority_env.engine.two_sided.seats import ByteSeats, PackedSeats
from minority_env.engine.two_sided.tally import empty_tally
from minority_env.game.rules import Game
from minority_env.game.statistics import Statistics


@kernel(SIGNATURE)
def _sum_log(address: int, _: int) -> int:
    board = board_at(address)
    tally, cohorts = board.referee.tally, board.cohorts
    for cohort in range(len(cohorts)):
        payoff = borrow(cohorts[cohort, PAYOFF], PAYOFF_TYPE)
        tally.credit(cohort, cohorts[cohort, SIZE], payoff, board.now[PLAYED] - board.delay)
    tally.empty_log()
    return 0


@functools.cache
def _sum_log_address() -> int:
    return address_of(_sum_log())


@kernel("void(int64, int64)")
def _run(address: int, rounds: int) -> None:
    board = board_at(address)
    for _ in range(rounds):
        play_round(board, address)


@kernel("void(int64, int8[::1])")
def _last_actions(address: int, actions: NDArray[np.int8]) -> None:
    write_actions(board_at(address), False, actions, 0)


@kernel("void(i8, i8, i8, i1[::1], i1[::1], i8[:, ::1], i8[:, ::1], f8[:, ::1], f8[:, ::1])")
def _record(
    address: int,
    start: int,
    stop: int,
    actions: NDArray[np.int8],
    scratch: NDArray[np.int8],
    facts: NDArray[np.int64],
    cohort_attendance: NDArray[np.int64],
    payoffs: NDArray[np.float64],
    paid: NDArray[np.float64],
) -> None:
    board, actions, scratch = board_at(address), unowned(actions), unowned(scratch)
    now, cohorts, seats = board.now, board.cohorts, len(scratch) - lanes.LANES
    for row in range(start, stop):
        play_round(board, address)
        attendance, capacity = now[ATTENDANCE], now[CAPACITY]
        facts[0, row], facts[1, row] = now[STATE], now[WINNER]
        facts[2, row], facts[3, row] = attendance, capacity
        payoffs[0, row], payoffs[1, row] = board.referee.payoff.rewards(attendance, capacity)
        for cohort in range(len(cohorts)):
            lanes.short_loop()
            cohort_attendance[row, cohort] = now[COUNTS + cohort]
        if seats:
            write_actions(board, False, actions, row * seats)
        if paid.shape[1] and has_paid(board):
            write_actions(board, True, scratch, 0)
            first = 0
            for cohort in range(len(cohorts)):
                payoff = borrow(cohorts[cohort, PAYOFF], PAYOFF_TYPE)
                zero, one = payoff.rewards(attendance, capacity)
                for seat in range(first, first + cohorts[cohort, SIZE]):
                    paid[row, np.uint64(seat)] = one if scratch[np.uint64(seat)] else zero
                first += cohorts[cohort, SIZE]


class TwoSided:
    """What a match needs to know of the two-sided game. See `match.Kind`."""

    counts = 1

    def __init__(self, game: Game, own_games: Sequence[Game]) -> None:
        self.game, self.own_games = game, own_games
        self.tally = empty_tally(game, len(own_games))

    @staticmethod
    def footprint(game: Game, cohorts: int) -> int:
        return 3 * 64 * game.states + 128 * cohorts**2

    def words(self, size: int, packed: bool) -> int:
        return lanes.blocks_for(size) * (1 if packed else 8)

    def referee(self, now: Row, paid: Row, cohorts: NDArray[np.int64]) -> tuple[Referee, object]:
        rules = {id(game.payoff_rule): game.payoff_rule for game in self.own_games}
        handles = {key: Handle(rule) for key, rule in rules.items()}
        cohorts[:, PAYOFF] = [handles[id(game.payoff_rule)].address for game in self.own_games]
        fields = self.game.payoff_rule, self.game.capacities.copy(), self.tally, _sum_log_address()
        return Referee(*fields, now.view(np.int8), paid.view(np.int8)), handles

    def seats(self, board: Board, cohort: int) -> ByteSeats | PackedSeats:
        size, start, packed = board.cohorts[cohort, SIZE : PACKED + 1].tolist()
        now, paid = (
            row[start : start + self.words(size, packed)] for row in (board.now, board.paid)
        )
        idle = lanes.EVERYONE << used if (used := size % lanes.LANES) else 0
        common = 2, size, idle, self.own_games[cohort].payoff_rule, board.now[COUNTS + cohort :]
        if packed:
            return PackedSeats(*common, lanes.Packed(now), lanes.Packed(paid))
        chosen, played, due = now.view(np.int8), now.view(np.int8)[:size], paid.view(np.int8)[:size]
        played.flags.writeable = due.flags.writeable = False
        return ByteSeats(*common, chosen, played, due)

    def run(self, address: int, rounds: int) -> None:
        _run()(address, rounds)

    def last_actions(self, address: int) -> NDArray[np.int8]:
        actions = np.empty(self.game.n + lanes.LANES, np.int8)
        _last_actions()(address, actions)
        return actions[: self.game.n]

    def trace_bytes(self, seats: int, paid_seats: int) -> int:
        return seats + 8 * (6 + len(self.own_games) + paid_seats)

    def recorder(self, address: int, rounds: int, seats: int, paid_seats: int) -> tuple[Trace, Any]:
        flat, scratch = (np.empty(size + lanes.LANES, np.int8) for size in (rounds * seats, seats))
        facts, payoffs = np.empty((4, rounds), np.int64), np.empty((2, rounds))
        cohorts, paid = (
            np.empty((rounds, len(self.own_games)), np.int64),
            np.zeros((rounds, paid_seats)),
        )
        state, winner, attendance, capacity = facts
        actions = flat[: rounds * seats].reshape(rounds, seats)
        trace = Trace(
            actions, state, winner, attendance, cohorts, payoffs[1], payoffs[0], capacity, paid
        )
        play, arrays = _record(), (flat, scratch, facts, cohorts, payoffs, paid)
        return trace, lambda start, stop: play(address, start, stop, *arrays)

    def statistics(self, address: int, sizes: NDArray[np.int64], units: Any) -> Statistics:
        _sum_log()(address, 0)
        sums = {name: part.copy() for name, part in self.tally.sums().items()}
        return Statistics(self.game, sizes, units, sums)
