"""An environment's `state()`: all that a centralised critic may see of a game.

It holds the history or every agent's, each seat's last action, and the coming capacity if that
has a schedule.
"""

from collections.abc import Sequence

import numpy as np
from gymnasium.spaces import Box
from numpy.typing import NDArray

from minority_env import checks
from minority_env._jit.native import NumbaType, borrow, unowned
from minority_env._jit.specializing import kernel_for_layout
from minority_env.engine.match import Match
from minority_env.envs.features import coding_of, digits_of
from minority_env.envs.observations import coming_capacities
from minority_env.envs.writing import Observations, write_histories
from minority_env.game.rules import Game
from minority_env.game.schedule import Schedule


def _width(game: Game) -> int:
    coding = coding_of(game)
    histories = game.n if game.local else 1
    width = histories * game.memory * coding.digit + game.n * coding.action
    return width + 1 if isinstance(game.capacity, Schedule) else width


def state_space(game: Game) -> "Box[np.float32]":
    """Return the space of one game's state."""
    return Box(-1, 1, (_width(game),))


def states_of(matches: Sequence[Match], boards: NDArray[np.int64], played: bool) -> Observations:
    """Return (games, width). Unless a round has been `played` in this episode, actions are 0."""
    game = matches[0].lineup.game
    coding = coding_of(game)
    width = _width(game)
    with checks.allocating(4 * len(matches) * width, "the states", "use fewer games or agents"):
        states = np.zeros((len(matches), width), np.float32)
    write = _write_states(matches[0].wiring.handle.layout)
    write(boards, digits_of(game), game.memory, coding.digit, coding.action, played, states)
    if isinstance(game.capacity, Schedule):
        states[:, -1] = coming_capacities(game, [match.recent.finished for match in matches])
    return states


TYPE: NumbaType = None  # `kernel_for_layout` sets this to the type of the boards.


@kernel_for_layout("void(i8[::1], i8[::1], i8, i8, i8, b1, f4[:, ::1])")
def _write_states(
    boards: NDArray[np.int64],
    digits: NDArray[np.int64],
    memory: int,
    digit_columns: int,
    action_columns: int,
    played: bool,
    states: Observations,
) -> None:
    """Start each game's row of zeros with its histories and the last action of all its seats."""
    history_width = memory * digit_columns
    for game in range(len(boards)):
        board = borrow(boards[game], TYPE)
        row = unowned(states)[game]
        state = board.history.coming(board.now)
        write_histories(row, history_width, history_width, memory, digit_columns, digits, state)
        if not played:
            continue
        shown = row[len(digits) * history_width :]
        actions = board.referee.last_actions(board.now)
        for seat in range(len(actions)):
            if action_columns == 1:
                shown[seat] = 2 * actions[seat] - 1
            else:
                shown[seat * action_columns + actions[seat]] = 1
