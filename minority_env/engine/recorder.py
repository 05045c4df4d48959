"""Plays rounds and writes each of them down, for `Simulation.record`."""

import math

import numpy as np

from minority_env import checks, lanes
from minority_env._jit.native import Handle, NumbaType, borrow, type_of
from minority_env._jit.specializing import kernel_for_layout
from minority_env._support.arrays import Integers
from minority_env.engine.board import Board, play_round
from minority_env.engine.lineup import Lineup
from minority_env.engine.match import Match
from minority_env.engine.trace import Trace
from minority_env.game.kinds.roles import Recording
from minority_env.game.rules import Game

_PRICE_FIELDS = "demand", "volume", "returns", "log_price"
_FLOAT_FIELDS = "payoff", "paid", "stakes", *_PRICE_FIELDS


class Recorder:
    """Room for a trace of `rounds` rounds, which `play` fills from the first row on."""

    def __init__(self, match: Match, rounds: int, with_actions: bool) -> None:
        game = match.lineup.game
        self._match = match
        self._rows_written = 0
        agents = game.n if with_actions else 0
        action_type = game.kind.action_type(game)
        shapes = _row_shapes(match.lineup, agents)
        row_bytes = agents * action_type.itemsize + 8 * sum(map(math.prod, shapes.values()))
        with checks.allocating(
            rounds * row_bytes,
            f"a trace of {rounds:,} rounds",
            "record fewer at a time, pass actions=False, or use run() for statistics",
        ):
            self._actions = np.empty((rounds, agents), action_type)
            self._recording = _empty_recording(rounds, shapes)
        self._handle = Handle((self._recording, np.array(match.lineup.sizes, np.int64)))

    def play(self, rounds: int) -> None:
        """Play and record the next `rounds` rounds."""
        board = self._match.wiring.handle
        start = self._rows_written
        record = _record(board.layout, self._actions.dtype.name)
        record(board.address, self._handle.address, self._actions, start, start + rounds)
        self._rows_written += rounds

    def trace(self) -> Trace:
        """Return the recording, without the axes that this game has no use for."""
        lineup, recording = self._match.lineup, self._recording
        game = lineup.game
        rounds, agents = self._actions.shape
        winner, attendance, payoff = recording.winner, recording.attendance, recording.payoff
        if not game.kind.has_group_per_agent:
            winner, attendance, payoff = winner[..., 0], attendance[..., 0], payoff[..., 0]
        cohort_attendance = recording.cohort_attendance
        if game.has_resources:
            payoff_zero = np.empty((rounds, 0))
        else:
            attendance, cohort_attendance = attendance[:, 0], cohort_attendance[..., 0]
            payoff_zero, payoff = payoff[:, 0], payoff[:, 1]
        prices = {name: getattr(recording, name) for name in _PRICE_FIELDS}
        if game.kind.has_stakes:
            prices = {name: column[:, 0] for name, column in prices.items()}
        sees_more = np.repeat(lineup.sees_more, lineup.sizes)[:agents]
        return Trace(
            actions=self._actions,
            state=recording.state if game.local else recording.state[:, 0],
            winner=winner,
            attendance=attendance,
            cohort_attendance=cohort_attendance,
            payoff=payoff,
            payoff_zero=payoff_zero,
            capacity=recording.capacity if game.kind.has_capacity else np.empty((rounds, 0), int),
            paid=recording.paid,
            sees_more=np.broadcast_to(sees_more, (rounds, agents)),
            stakes=recording.stakes,
            **prices,
        )


def _row_shapes(lineup: Lineup, agents: int) -> dict[str, tuple[int, ...]]:
    """Return the shape of one round in each field of a `Recording` of so many agents."""
    game = lineup.game
    groups = agents if game.kind.has_group_per_agent else 1
    attendances = game.sides if game.has_resources else 1
    # Pay is recorded only where `Trace.rewards` cannot work it out from the other fields.
    records_pay = game.delay > 0 or any(own.payoff != game.payoff for own in lineup.games)
    return {
        "state": (agents if game.local else 1,),
        "winner": (groups,),
        "attendance": (attendances, groups),
        "cohort_attendance": (len(lineup.sizes), attendances),
        "payoff": (game.sides, groups),
        "capacity": (),
        "paid": (agents if records_pay else 0,),
        "stakes": (agents if game.kind.has_stakes else 0,),
        **dict.fromkeys(_PRICE_FIELDS, (1 if game.kind.has_stakes else 0,)),
    }


def _empty_recording(rounds: int, shapes: dict[str, tuple[int, ...]]) -> Recording:
    return Recording._make(
        np.empty((rounds, *shapes[name]), np.float64 if name in _FLOAT_FIELDS else np.int64)
        for name in Recording._fields
    )


_EXAMPLE = _empty_recording(1, _row_shapes(Lineup(Game(1), []), 1))
_RECORDING_AND_SIZES = type_of((_EXAMPLE, np.zeros(1, np.int64)))
TYPE: NumbaType = None  # `kernel_for_layout` sets this to the type of the board.


@kernel_for_layout("void(i8, i8, {}[:, ::1], i8, i8)")
def _record(address: int, handle: int, actions: Integers, start: int, stop: int) -> None:
    board: Board = borrow(address, TYPE)
    recording, sizes = borrow(handle, _RECORDING_AND_SIZES)
    now, referee = board.now, board.referee
    for row in range(start, stop):
        state = board.history.coming(now)
        for agent in range(recording.state.shape[1]):
            recording.state[row, agent] = lanes.at(state, agent)
        play_round(board)
        referee.record(now, recording, row)
        if actions.shape[1]:
            played = referee.last_actions(now)
            for seat in range(actions.shape[1]):
                actions[row, seat] = played[seat]
        if recording.paid.shape[1]:
            first = 0
            for cohort, size in enumerate(sizes):
                rewards = recording.paid[row, first : first + size]
                referee.write_pay(now, board.paid, cohort, rewards)
                first += size
