"""How well agents did: against the best that they could have done, and against one another."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from minority_env import checks
from minority_env._jit.compilation import kernel
from minority_env._jit.native import Handle, borrow, numba_type
from minority_env.analysis.arrays import numbers
from minority_env.analysis.streams import Traces, trace_pieces
from minority_env.arrays import Floats
from minority_env.engine.trace import Trace
from minority_env.game.resources import ResourceOutcome
from minority_env.game.rules import Game

_PAYOFF = numba_type(Handle(Game(1).payoff_rule).layout)
_RESOURCE_PAYOFF = numba_type(Handle(Game(1, resources=2).payoff_rule).layout)


def paid_rounds(traces: Traces, game: Game) -> Iterator[Trace]:
    """The rounds that pay a recorded action, each with that action and the state it was played in.

    Their `rewards` are by the game's payoff, even for a cohort that has its own.
    """
    if not isinstance(game, Game):
        raise TypeError(f"game must be a Game, such as simulation.game, not {game!r:.80}")
    actions, states = np.zeros((0, game.n), np.int8), np.zeros(0, np.int64)
    paid_any = False
    for trace in trace_pieces(traces):
        _check_played_in(game, trace)
        actions = np.concatenate([actions, trace.actions])
        states = np.concatenate([states, trace.state])
        if (due := len(states) - game.delay) > 0:
            paying = Trace._make(field[-due:] for field in trace)
            yield paying._replace(
                actions=actions[:due], state=states[:due], paid=np.zeros((due, 0))
            )
            actions, states, paid_any = actions[due:], states[due:], True
    if not paid_any:
        raise ValueError(f"no action has been paid yet: record more than {game.delay} rounds")


def _check_played_in(game: Game, trace: Trace) -> None:
    resources = () if game.resources is None else (game.sides,)
    ranges = [(trace.state, 0, game.states), (trace.actions, 0, game.actions)]
    if resources:
        ranges.append((trace.winner, 0, game.sides))
    else:
        ranges.append((trace.capacity, game.capacities.min(), game.capacities.max() + 1))
    if (
        trace.actions.shape[1] != game.n
        or not trace.attendance.shape[1:] == trace.payoff.shape[1:] == resources
        or any(values.min() < low or values.max() >= end for values, low, end in ranges)
    ):
        raise ValueError("the trace was not recorded in this game: pass its simulation's game")


@kernel("void(i8, i8[::1], i2[:, ::1], i8[::1], i8[::1], f8[:, :, ::1])")
def _add_gains(
    rule: int,
    states: NDArray[np.int64],
    actions: NDArray[np.int16],
    attendance: NDArray[np.int64],
    capacity: NDArray[np.int64],
    gains: Floats,
) -> None:
    payoff = borrow(rule, _PAYOFF)
    for row in range(len(states)):
        outcome = payoff.outcome(0, 0, 0, attendance[row], capacity[row], 0)
        for agent, action in enumerate(actions[row]):
            gain = outcome.reward_if_switched(action) - outcome.reward(action)
            gains[states[row], agent, 1 - action] += gain


@kernel("void(i8, i8[::1], i2[:, ::1], i8[:, ::1], i8[::1], f8[:, ::1], f8[:, :, ::1])")
def _add_resource_gains(
    rule: int,
    states: NDArray[np.int64],
    actions: NDArray[np.int16],
    attendance: NDArray[np.int64],
    winners: NDArray[np.int64],
    rewards: Floats,
    gains: Floats,
) -> None:
    payoff = borrow(rule, _RESOURCE_PAYOFF)
    for row in range(len(states)):
        crowds, paid = attendance[row], rewards[row]
        outcome = ResourceOutcome(0, 0, winners[row], crowds, crowds.sum(), paid, paid, payoff)
        for agent, action in enumerate(actions[row]):
            for other in range(len(paid)):
                gain = outcome.reward_if_switched(action, other) - outcome.reward(action)
                gains[states[row], agent, other] += gain


def regret(traces: Traces, game: Game, seats: slice = slice(None)) -> Floats:
    """How much more a round each agent would have earned with its best fixed table in hindsight.

    A table gives an action for each of the game's states. It is paid as if the agent alone had
    switched to it, and so had moved the attendance, while the states and the others' actions
    stay as recorded. An agent that does better than any table has a negative regret. Where nothing
    can be predicted, luck alone gives the best table about 0.8 * sqrt(states / rounds).

    Args:
        traces: From `Simulation.record` or `traces`.
        game: Their simulation's `game`, whose payoff and delay apply.
        seats: The agents to measure, such as `simulation.seats[0]`.

    Returns:
        (agents,).
    """
    if not isinstance(seats, slice):
        raise TypeError(f"seats must be a slice, such as simulation.seats[0], not {seats!r}")
    gains, rounds = np.zeros(0), 0
    for trace in paid_rounds(traces, game):
        rule, actions = (
            Handle(game.payoff_rule),
            np.array(trace.actions[:, seats], np.int16, order="C"),
        )
        if not rounds:
            shape = game.states, actions.shape[1], game.actions
            with checks.allocating(
                8 * int(np.prod(shape)), "the tables' gains", "take fewer seats"
            ):
                gains = np.zeros(shape)
        played = rule.address, _whole(trace.state), actions, _whole(trace.attendance)
        if game.resources is None:
            _add_gains()(*played, _whole(trace.capacity), gains)
        else:
            rewards = np.pad(trace.payoff.astype(float, "C"), ((0, 0), (0, int(game.abstain))))
            _add_resource_gains()(*played, _whole(trace.winner), rewards, gains)
        rounds += len(actions)
    best: Floats = gains.max(axis=2).sum(axis=0)
    return best / rounds


def _whole(values: Any) -> NDArray[np.int64]:
    return np.array(values, np.int64, order="C")


def agent_wins(traces: Traces, game: Game) -> NDArray[np.int64]:
    """(agents,): the number of rounds in which the game's payoff paid each agent more than 0."""
    wins: Any = sum(
        np.count_nonzero(each.rewards > 0, axis=0) for each in paid_rounds(traces, game)
    )
    return np.asarray(wins, np.int64)


def gini(amounts: ArrayLike) -> float:
    """The Gini coefficient: half the mean difference between two agents' amounts, over their mean.

    It is 0 if all have the same, even if that is nothing, and 1 - 1/n if one of n has everything.

    Args:
        amounts: (agents,), none negative, such as `agent_wins`.
    """
    values = numbers("amounts", amounts, low=0)
    if values.ndim != 1 or not len(values):
        raise ValueError(f"amounts must have the shape (agents,), not {values.shape}")
    if not values.any():
        return 0.0
    n = len(values)
    return float(np.arange(1 - n, n, 2) @ np.sort(values) / (n * values.sum()))
