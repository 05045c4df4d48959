"""What each agent did and earned, for any kind of agent, from one trace or a stream of them."""

import numpy as np
from numpy.typing import NDArray

from minority_env import checks
from minority_env._jit.compilation import kernel
from minority_env.analysis.arrays import Floats, ratio
from minority_env.analysis.streams import Traces, trace_pieces
from minority_env.game.rules import MAX_MEMORY

_BOTH_SIDES = 0b11


@kernel("void(u1[:, ::1], i8[::1], Array(i1, 2, 'C', readonly=True))")
def _mark_sides(
    sides: NDArray[np.uint8], states: NDArray[np.int64], actions: NDArray[np.int8]
) -> None:
    for row in range(len(actions)):
        seen, played = sides[states[row]], actions[row]
        for agent in range(len(played)):
            seen[agent] |= played[agent] + 1


def frozen_fraction(traces: Traces, seats: slice = slice(None)) -> float:
    """phi: the share of agents who never play both sides in the same state. NaN if there are none.

    For classical agents these are the ones who never switch strategy, with every round checked.
    A switch that changes no action, as between two equal tables, does not count.

    Args:
        traces: The rounds after burn-in, such as `traces(simulation, 1_000_000)`.
        seats: The agents to count, such as `simulation.seats[0]`.
    """
    if not isinstance(seats, slice):
        raise TypeError(f"seats must be a slice, such as simulation.seats[0], not {seats!r}")
    sides = np.zeros((0, 0), np.uint8)
    for trace in trace_pieces(traces):
        actions, states = trace.actions[:, seats], trace.state.astype(np.int64)
        checks.whole("a state", states.min())
        highest = checks.whole("a state", states.max(), 0, 2**MAX_MEMORY - 1)
        if highest >= len(sides):
            rows, agents = 1 << highest.bit_length(), actions.shape[1]
            with checks.allocating(rows * agents, "the sides seen", "take fewer seats at a time"):
                known, sides = sides, np.zeros((rows, agents), np.uint8)
            sides[: len(known), : known.shape[1]] = known
        _mark_sides()(sides, states, np.ascontiguousarray(actions))
    frozen = sides.max(axis=0) < _BOTH_SIDES
    return float(ratio(frozen.sum(), len(frozen)))


def momentum(traces: Traces, streak: int = 2) -> Floats:
    """(agents,): how often each agent joins the side that won the last `streak` rounds in a row.

    1 is the momentum strategy (Section IV.2.3), 0 a contrarian, and about 1/2 an agent who keeps
    to one side or flips coins. At memory 3 the default counts the states 000, 100, 011 and 111.
    It is NaN if there was no such streak.
    """
    streak = checks.whole("streak", streak, 1)
    earlier, followed, streaks = np.zeros(0, np.int64), np.zeros(()), 0
    for trace in trace_pieces(traces):
        winners = np.concatenate([earlier, trace.winner])
        wins_before = np.concatenate([[0], np.cumsum(winners[:-1])])
        recent_wins = wins_before[streak:] - wins_before[:-streak]
        actions = trace.actions[len(trace.actions) - len(recent_wins) :]
        after_ones, after_zeros = actions[recent_wins == streak], actions[recent_wins == 0]
        followed = followed + after_ones.sum(0, np.int32) - after_zeros.sum(0, np.int32)
        followed += len(after_zeros)
        streaks += len(after_ones) + len(after_zeros)
        earlier = winners[-streak:]
    return ratio(followed, streaks)


def agent_rewards(traces: Traces) -> Floats:
    """(agents,): each agent's mean reward in a round (Eq. 2). See also `cluster_means`."""
    total, rounds = np.zeros(()), 0
    for trace in trace_pieces(traces):
        total = total + 2 * np.einsum("r,ra->a", trace.payoff, trace.actions) - trace.payoff.sum()
        rounds += len(trace.payoff)
    return total / rounds
