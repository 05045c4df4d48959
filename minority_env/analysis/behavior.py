"""What each agent did and earned, for any kind of agent, from one trace or a stream of them."""

import numpy as np
from numpy.typing import NDArray

from minority_env import checks
from minority_env._jit.compilation import compiled, kernel
from minority_env._support.arrays import Floats, ratio
from minority_env.analysis.pieces import Traces, trace_pieces
from minority_env.game.states import MAX_STATES
from minority_env.game.statistics import FEWEST_REVISITS


@kernel("void(i2[:, ::1], b1[::1], i8[:, ::1], Array(i2, 2, 'C', readonly=True))")
def _mark_switches(
    latest: NDArray[np.int16],
    switched: NDArray[np.bool_],
    states: NDArray[np.int64],
    actions: NDArray[np.int16],
) -> None:
    """`latest` holds each agent's last action in each state, plus 1 so that 0 means none."""
    for row in range(len(actions)):
        played = actions[row]
        if states.shape[1] == 1:
            seen = latest[states[row, 0]]
            for agent in range(len(played)):
                switched[agent] |= _switches(seen, agent, played[agent])
        else:
            for agent in range(len(played)):
                switched[agent] |= _switches(latest[states[row, agent]], agent, played[agent])


@compiled
def _switches(seen: NDArray[np.int16], agent: int, action: int) -> bool:
    before, seen[agent] = seen[agent], action + 1
    return bool((before != 0) & (before != np.int16(action + 1)))


def frozen_fraction(traces: Traces, seats: slice = slice(None)) -> float:
    """phi: the share of agents who never play two actions in the same state.

    It is NaN if there are none, or if states recur too seldom to tell (fewer than 30 times).
    For classical agents these are the ones who never switch strategy, with every round checked.
    A switch that changes no action, as between two equal tables, does not count.

    Args:
        traces: The rounds after burn-in, such as `traces(simulation, 1_000_000)`.
        seats: The agents to count, such as `simulation.seats[0]`.
    """
    if not isinstance(seats, slice):
        raise TypeError(f"seats must be a slice, such as simulation.seats[0], not {seats!r}")
    latest, switched, rounds = np.zeros((0, 0), np.int16), np.zeros(0, bool), 0
    for trace in trace_pieces(traces):
        if trace.sees_more[:1, seats].any():
            raise ValueError(
                "some of these agents act on states that the trace does not hold: give the game "
                "the longest memory, and wrap the cohorts that have a shorter one"
            )
        actions, states = trace.actions[:, seats], trace.state.astype(np.int64)
        states = states[:, seats].copy() if states.ndim > 1 else states[:, None]
        checks.whole("a state", states.min(initial=0))
        highest = checks.whole("a state", states.max(initial=0), 0, MAX_STATES - 1)
        if highest >= len(latest):
            rows, agents = 1 << highest.bit_length(), actions.shape[1]
            with checks.allocating(2 * rows * agents, "the actions seen", "take fewer seats"):
                known, latest = latest, np.zeros((rows, agents), np.int16)
            latest[: len(known), : known.shape[1]] = known
            switched = np.resize(switched, agents)
        _mark_switches()(latest, switched, states, np.ascontiguousarray(actions, np.int16))
        rounds += len(states)
    if rounds - np.count_nonzero(latest, axis=0).max(initial=0) < FEWEST_REVISITS:
        return float("nan")
    return float(ratio(np.count_nonzero(~switched), len(switched)))


def momentum(traces: Traces, streak: int = 2) -> Floats:
    """(agents,): how often each agent joins the side that won the last `streak` rounds in a row.

    1 is the momentum strategy (Section IV.2.3), 0 a contrarian, and about 1/2 an agent who keeps
    to one side or flips coins. At memory 3 the default counts the states 000, 100, 011 and 111.
    It is NaN if there was no such streak. The winners are the game's, as every agent saw them,
    whatever the delay or the agent's own payoff.
    """
    streak = checks.whole("streak", streak, 1)
    earlier, followed, streaks = np.zeros(0, np.int64), np.zeros(()), 0
    for trace in trace_pieces(traces):
        if trace.payoff.ndim > 1:
            raise ValueError(
                "momentum needs one two-sided game, without resources, abstaining or a graph"
            )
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
    """(agents,): each agent's mean reward in a round (Eq. 2). See also `cluster_means`.

    It is what was paid in these rounds: by the agent's own payoff, in a market on its stake, and
    under a delay for earlier actions.
    """
    total, rounds = np.zeros(()), 0
    for trace in trace_pieces(traces):
        if trace.paid.size or trace.in_market or trace.payoff.ndim > 1:
            total = total + trace.rewards.sum(axis=0)
        else:  # quicker, without a reward for each round and agent
            premium = trace.payoff - trace.payoff_zero
            total = total + np.einsum("r,ra->a", premium, trace.actions) + trace.payoff_zero.sum()
        rounds += len(trace.payoff)
    return total / rounds
