"""Runs a deterministic population to the cycle that it then repeats for ever.

Such a game's *complete state* is the history, and for each state its *balance*: the sum of the
points of the rounds played in it. A repeated history is not enough, since scores may still drift.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from minority_env import checks
from minority_env._jit.native import NumbaType, borrow
from minority_env._jit.specializing import kernel_for_layout
from minority_env.engine import interrupts
from minority_env.engine.board import play_round
from minority_env.engine.simulation import Simulation
from minority_env.engine.trace import Trace
from minority_env.game import columns
from minority_env.game.policy import score_spread, why_no_attractor

_MOST_PATIENCE = 100_000_000

# These index the search's progress. The mark is the complete state whose return is awaited.
_ROUNDS_SINCE_MARK = 0
_MARKED_STATE = 1
_UNBALANCED_STATES = 2
_HAS_RETURNED = 3


class Attractor(NamedTuple):
    """Where a deterministic game ends up. Without a cycle, all fields but `variance` are None."""

    variance: float
    """The variance of the attendance over one period, divided by n. NaN if not found."""
    period: int | None
    transient: int | None
    """The number of rounds from the call of `find_attractor` to the first round of the cycle."""
    cycle: Trace | None
    """One period, starting from that first round."""

    @property
    def found(self) -> bool:
        return self.period is not None

    def as_dict(self) -> dict[str, float]:
        """Return the measures by name, with NaN for None."""
        measures = {name: getattr(self, name) for name in ("variance", "period", "transient")}
        numbers = {name: math.nan if value is None else value for name, value in measures.items()}
        return numbers | {"found": self.found}


def find_attractor(
    sim: Simulation, *, max_rounds: int | None = None, actions: bool = True
) -> Attractor:
    """Play `sim` until its complete state recurs, and return that cycle.

    `sim` is left on the cycle, about to play its first round. The search overshoots the transient
    by up to an eighth, plus some periods, and keeps one to eight bytes for each round played.

    Args:
        sim: A simulation whose policies are all deterministic, such as `DiverseBias` with an odd
            draw count. Others raise a ValueError that gives the reason.
        max_rounds: When to give up, since scores may drift for ever. By default, after
            (2,000 + 400 sqrt(diversity)) 4 ** (memory - 1) rounds, n times as many unless the
            payoff is "sign", and 100 million at most.
        actions: Whether `cycle` holds every agent's actions.
    """
    _refuse_unless_deterministic(sim)
    max_rounds = _patience(sim) if max_rounds is None else checks.whole("max_rounds", max_rounds)
    with sim.match.exclusively():
        log, period = _search(sim, max_rounds)
    if period is None:
        return Attractor(math.nan, None, None, None)
    # Two equal complete states were also equal a round before, if both came by the same step. So
    # the cycle starts just after the last step that differs from the step a period later.
    steps = np.concatenate(log)
    differs = steps[period:] != steps[:-period]
    transient = len(differs) - int(differs[::-1].argmax()) if differs.any() else 0
    sim.run((transient - len(steps)) % period)
    cycle = sim.record(period, actions=actions)
    return Attractor(float(cycle.attendance.var()) / sim.game.n, period, transient, cycle)


def _refuse_unless_deterministic(sim: Simulation) -> None:
    if not isinstance(sim, Simulation):
        raise TypeError(
            "find_attractor takes a Simulation, such as "
            f"Simulation(DiverseBias(127, draws=1023), memory=1), not {sim!r}"
        )
    game = sim.game
    if game.history != "real":
        raise _no_attractor("random history or states from outside", "use history='real'")
    if game.local:
        raise _no_attractor("a state for each agent", "the search follows one that all share")
    if game.kind.why_no_attractor is not None:
        raise ValueError(game.kind.why_no_attractor)
    if game.delay:
        raise _no_attractor("a delay", "the search does not follow actions that wait for their pay")
    if game.capacity_moves:
        raise _no_attractor("a moving capacity", "the search does not follow a schedule")
    if game.payoff not in ("sign", "linear", "majority"):
        raise _no_attractor("this payoff", "use a built-in one")
    for policy in sim.policies:
        if policy.n and (reason := why_no_attractor(policy, game)) is not None:
            raise ValueError(f"a game with {type(policy).__name__} has no attractor: {reason}")


def _no_attractor(what: str, detail: str) -> ValueError:
    return ValueError(f"a game with {what} has no attractor to find: {detail}")


def _patience(sim: Simulation) -> int:
    """Return the default of `max_rounds`.

    At memory 1 it is about twenty times the longest transient in 400,000 games with n >= 127.
    """
    game = sim.game
    spread = max(score_spread(policy) for policy in sim.policies if policy.n)
    rounds = (2000 + 400 * spread / math.sqrt(game.n)) * 4 ** (game.memory - 1)
    return int(min(rounds * game.points_per_reward, _MOST_PATIENCE))


def _search(sim: Simulation, max_rounds: int) -> tuple[list[NDArray[np.integer]], int | None]:
    """Return the steps played, in pieces, and the period if they end by closing a cycle."""
    game, match = sim.game, sim.match
    board = match.wiring.handle
    balances = np.zeros(game.states, np.int64)
    progress = np.zeros(4, np.int64)
    progress[_MARKED_STATE] = sim.state
    most_points = 1 if game.payoff == "sign" else 2 * game.n
    step_type = np.min_scalar_type(-(most_points + 1) * game.states)
    log = []
    played = 0
    for length in interrupts.bursts(max_rounds, interrupts.first_burst(match)):
        steps = np.empty(length, np.int64)
        with interrupts.whole_rounds(match):
            play = _play_until_return(board.layout)
            filled = play(board.address, played, balances, progress, steps)
        played += filled
        log.append(steps[:filled].astype(step_type))
        if progress[_HAS_RETURNED]:
            return log, int(progress[_ROUNDS_SINCE_MARK])
    return log, None


TYPE: NumbaType = None  # `kernel_for_layout` sets this to the type of the board.


@kernel_for_layout("i8(i8, i8, i8[::1], i8[::1], i8[::1])")
def _play_until_return(
    address: int,
    played_before: int,
    balances: NDArray[np.int64],
    progress: NDArray[np.int64],
    steps: NDArray[np.int64],
) -> int:
    """Search by Brent's method: mark the complete state ever more rarely, and wait for its return.

    `balances` count from the mark. Each round's state and points go into `steps` as one number.
    Return the number of rounds played.
    """
    board = borrow(address, TYPE)
    states = len(balances)
    for step in range(len(steps)):
        play_round(board)
        state, next_state = board.now[columns.STATE], board.now[columns.NEXT_STATE]
        points = board.referee.outcome(board.now).points
        steps[step] = points * states + state
        if balances[state] == 0:
            progress[_UNBALANCED_STATES] += 1
        balances[state] += points
        if balances[state] == 0:
            progress[_UNBALANCED_STATES] -= 1
        progress[_ROUNDS_SINCE_MARK] += 1
        if progress[_UNBALANCED_STATES] == 0 and next_state == progress[_MARKED_STATE]:
            progress[_HAS_RETURNED] = 1
            return step + 1
        # A mark waits a ninth of all the rounds so far, and at first for any short cycle to close.
        if progress[_ROUNDS_SINCE_MARK] >= 2 * states + (played_before + step) // 9:
            progress[_ROUNDS_SINCE_MARK] = 0
            progress[_UNBALANCED_STATES] = 0
            progress[_MARKED_STATE] = next_state
            balances.fill(0)
    return len(steps)
