"""A round of the two-sided game."""

import functools
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from minority_env import lanes
from minority_env._jit.compilation import compiled, kernel
from minority_env._jit.native import Handle, address_of, borrow, call, numba_type, unowned
from minority_env.engine.board import (
    ATTENDANCE,
    CAPACITY,
    COHORT_COLUMNS,
    COUNTS,
    NEXT_CAPACITY,
    NEXT_STATE,
    PACKED,
    PAYOFF,
    PLAYED,
    SIZE,
    START,
    STATE,
    WINNER,
    Board,
    Row,
    collect_actions,
    finish_round,
    has_paid,
    scheduled,
)
from minority_env.engine.seating import SIGNATURE, STATE_BITS
from minority_env.engine.tally import Tally, empty_tally
from minority_env.engine.trace import Trace
from minority_env.game.payoffs import Outcome, Payoff
from minority_env.game.rules import Game
from minority_env.game.statistics import Statistics


class Referee(NamedTuple):
    payoff: Payoff
    capacities: NDArray[np.int64]
    tally: Tally
    sum_log: int
    """The address of `_sum_log`, which is too long to compile into every loop."""
    now_bytes: NDArray[np.int8]
    paid_bytes: NDArray[np.int8]


def _example_board() -> Board:
    game, row, rng = Game(1), np.zeros(1, np.int64), np.random.Generator(np.random.SFC64(0))
    octets = row.view(np.int8)
    referee = Referee(game.payoff_rule, row, empty_tally(game, 1), 0, octets, octets)
    return Board(
        2, False, row, 0, rng, row[None], row, row, np.zeros((1, COHORT_COLUMNS), int), referee
    )


_BOARD = numba_type(Handle(_example_board()).layout)
_PAYOFF = numba_type(Handle(Game(1).payoff_rule).layout)


@compiled
def board_at(address: int) -> Board:
    """The board of the two-sided match with this `address`. For use in compiled code."""
    board: Board = borrow(address, _BOARD)
    return board


@compiled
def play_round(board: Board, address: int) -> None:
    """Play one round, and leave it in `board.now`."""
    now, referee = board.now, board.referee
    collect_actions(board)
    attendance = 0
    for cohort in range(len(board.cohorts)):
        lanes.short_loop()
        attendance += now[COUNTS + cohort]
    capacity = scheduled(referee.capacities, now[PLAYED])
    now[ATTENDANCE], now[CAPACITY] = attendance, capacity
    now[NEXT_CAPACITY] = scheduled(referee.capacities, now[PLAYED] + 1)
    winner = referee.payoff.winner(attendance, capacity)
    finish_round(board, winner, (now[STATE] << 1 | winner) & (board.states - 1))
    if referee.tally.add(now, board.paid):
        call(referee.sum_log, (address, address))


@compiled
def _outcome(payoff: Payoff, now: Any, then: Any, learning: bool) -> Outcome:
    attendance, capacity = now[ATTENDANCE], now[CAPACITY]
    winner = payoff.winner(attendance, capacity) if learning else now[WINNER]
    state, next_state = then[STATE] & STATE_BITS, then[NEXT_STATE] & STATE_BITS
    return payoff.outcome(state, next_state, winner, attendance, capacity, now[NEXT_CAPACITY])


@compiled
def last_outcome(board: Board) -> Outcome:
    """The round just played, under the game's own payoff."""
    return _outcome(board.referee.payoff, board.now, board.now, False)


@compiled
def play_controlled(
    board: Board, address: int, actions: NDArray[np.int64], rewards: NDArray[np.float64]
) -> Outcome:
    """Play a round with these legal `actions` in the controlled seats, and write their pay."""
    start, attendance = 8 * board.cohorts[0, START], 0
    played, paid = board.referee.now_bytes[start:], board.referee.paid_bytes[start:]
    for seat in range(len(actions)):
        played[seat] = actions[seat]
        attendance += actions[seat]
    board.now[COUNTS] = attendance
    play_round(board, address)
    outcome = last_outcome(board)
    zero, one = (outcome.payoff_zero, outcome.payoff) if has_paid(board) else (0.0, 0.0)
    for seat in range(len(rewards)):
        rewards[seat] = one if paid[seat] else zero
    return outcome


@compiled
def write_actions(board: Board, paid: bool, actions: NDArray[np.int8], first: int) -> None:
    """Write each seat's last action, or the one `paid`, from `first` on. 64 more may be spoilt."""
    words, cohorts = board.paid if paid else board.now, board.cohorts
    octets = board.referee.paid_bytes if paid else board.referee.now_bytes
    for cohort in range(len(cohorts)):
        start, size = cohorts[cohort, START], cohorts[cohort, SIZE]
        for block in range(-(-size // lanes.LANES)):
            if cohorts[cohort, PACKED]:
                word = words[start + block]
            else:
                word = lanes.word_at(octets[8 * start :], block)
            lanes.put_word(actions, first + block * lanes.LANES, word)
        first += size


@kernel(SIGNATURE)
def _sum_log(address: int, _: int) -> int:
    board = board_at(address)
    tally, cohorts = board.referee.tally, board.cohorts
    for cohort in range(len(cohorts)):
        payoff = borrow(cohorts[cohort, PAYOFF], _PAYOFF)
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
                zero, one = borrow(cohorts[cohort, PAYOFF], _PAYOFF).rewards(attendance, capacity)
                for seat in range(first, first + cohorts[cohort, SIZE]):
                    paid[row, np.uint64(seat)] = one if scratch[np.uint64(seat)] else zero
                first += cohorts[cohort, SIZE]


@compiled
def _idle_ones(last: lanes.Word, size: int) -> int:
    """The ones in a cohort's last word that belong to no agent."""
    return lanes.count(last & (np.int64(-2) << ((size - 1) % lanes.LANES)))


@compiled
class ByteSeats(NamedTuple):
    """An int8 for each action. See `seating.Seats`."""

    actions: int
    size: int
    payoff: Payoff
    attendance: NDArray[np.int64]
    chosen: NDArray[np.int8]  # whole blocks
    played: NDArray[np.int8]
    paid: NDArray[np.int8]

    def take_array(self, chosen: Any) -> bool:
        if len(chosen) != self.size:
            return False
        ones = zeros = np.int32(0)
        for agent in range(len(chosen)):
            self.chosen[agent] = chosen[agent] == 1
            ones = np.int32(ones + (chosen[agent] == 1))
            zeros = np.int32(zeros + (chosen[agent] == 0))
        self.attendance[0] = ones
        return bool(ones + zeros == self.size)

    def take_words(self, words: Any) -> bool:
        if len(words) * lanes.LANES != len(self.chosen):
            return False
        ones = word = 0
        for block in range(len(words)):
            word = words[block]
            lanes.put_word(self.chosen, block * lanes.LANES, word)
            ones += lanes.count(word)
        self.attendance[0] = ones - _idle_ones(word, self.size)
        return True

    def take_checked(self, chosen: Any) -> None:
        self.chosen[: self.size] = ones = chosen == 1
        self.attendance[0] = np.count_nonzero(ones)

    def outcome(self, now: Any, then: Any, learning: bool) -> Outcome:
        return _outcome(self.payoff, now, then, learning)


@compiled
class PackedSeats(NamedTuple):
    """A bit for each action, for a cohort that `learns_packed`. See `seating.Seats`."""

    actions: int
    size: int
    payoff: Payoff
    attendance: NDArray[np.int64]
    played: lanes.Packed
    paid: lanes.Packed

    def take_array(self, chosen: Any) -> bool:
        return False

    def take_words(self, words: Any) -> bool:
        if len(words) != len(self.played.words):
            return False
        ones = word = 0
        for block in range(len(words)):
            lanes.short_loop()
            word = self.played.words[block] = words[block]
            ones += lanes.count(word)
        self.attendance[0] = ones - _idle_ones(word, self.size)
        return True

    def take_checked(self, chosen: Any) -> None:
        raise TypeError("a cohort that learns_packed must return lanes.Packed from act")

    def outcome(self, now: Any, then: Any, learning: bool) -> Outcome:
        return _outcome(self.payoff, now, then, learning)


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
        common = 2, size, self.own_games[cohort].payoff_rule, board.now[COUNTS + cohort :]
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
