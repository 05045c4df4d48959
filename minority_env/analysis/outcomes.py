"""How well agents did: against the best that they could have done, and against one another."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from minority_env import checks
from minority_env._jit.compilation import compiled
from minority_env._jit.native import Handle, NumbaType, borrow
from minority_env._jit.specializing import kernel_for_layout
from minority_env._support.arrays import Floats, Integers
from minority_env.analysis.arrays import numbers
from minority_env.analysis.pieces import Traces, trace_pieces
from minority_env.engine.trace import Trace
from minority_env.game.graphs import Graph
from minority_env.game.kinds.two_sided.payoff import Payoff
from minority_env.game.outcomes import Count, Outcome, ResourceOutcome
from minority_env.game.resource_payoff import ResourcePayoff
from minority_env.game.rules import Game


def paid_rounds(traces: Traces, game: Game) -> Iterator[Trace]:
    """The rounds that pay a recorded action, each with that action and the state it was played in.

    Their `rewards` are by the game's payoff, even for a cohort that has its own.
    """
    if not isinstance(game, Game):
        raise TypeError(f"game must be a Game, such as simulation.game, not {game!r:.80}")
    actions = np.zeros((0, game.n), np.int8)
    states = np.zeros((0, game.n) if game.local else 0, int)
    stakes = np.zeros((0, game.n if game.kind.has_stakes else 0))
    paid_any = False
    for trace in trace_pieces(traces):
        _check_played_in(game, trace)
        actions = np.concatenate([actions, trace.actions])
        states = np.concatenate([states, trace.state])
        stakes = np.concatenate([stakes, trace.stakes])
        due = len(states) - game.delay
        if due > 0:
            paying = Trace._make(field[-due:] for field in trace)
            yield paying._replace(
                actions=actions[:due],
                state=states[:due],
                stakes=stakes[:due],
                paid=np.zeros((due, 0)),
            )
            actions, states, stakes = actions[due:], states[due:], stakes[due:]
            paid_any = True
    if not paid_any:
        raise ValueError(f"no action has been paid yet: record more than {game.delay} rounds")


def _check_played_in(game: Game, trace: Trace) -> None:
    resources = (game.sides,) if game.has_resources else ()
    agents = (game.n,) if game.kind.has_group_per_agent else ()
    ranges = [(trace.state, 0, game.states), (trace.actions, 0, game.actions)]
    if not game.kind.has_capacity:
        ranges.append((trace.winner, 0, game.sides))
    elif trace.capacity.size:
        ranges.append((trace.capacity, game.capacities.min(), game.capacities.max() + 1))
    if (
        trace.actions.shape[1] != game.n
        or trace.in_market != game.kind.has_stakes
        or trace.state.shape[1:] != ((game.n,) if game.local else ())
        or not trace.attendance.shape[1:] == trace.payoff.shape[1:] == resources + agents
        or any(values.min() < low or values.max() >= end for values, low, end in ranges)
        or (game.graph is not None and not _counted_on(game.graph, trace))
    ):
        raise ValueError("the trace was not recorded in this game: pass its simulation's game")


def _counted_on(graph: Graph, trace: Trace) -> bool:
    """Whether the first round's attendances of action 1 are those of these neighbourhoods."""
    ones, (agents, neighbors) = trace.actions[0] == 1, graph.edges.T
    counts = ones + np.bincount(agents, ones[neighbors], graph.n)
    return np.array_equal(
        counts, trace.attendance[0] if trace.two_sided else trace.attendance[0, 1]
    )


@compiled
class _TwoSidedRounds(NamedTuple):
    payoff: Payoff
    attendance: NDArray[np.int64]
    capacity: NDArray[np.int64]

    def outcome(self, row: int) -> Outcome:
        return self.payoff.outcome(0, 0, 0, self.attendance[row], self.capacity[row], 0)


@compiled
class _GroupRounds(NamedTuple):
    """On a graph each array has a last axis for the agents."""

    rule: ResourcePayoff
    attendance: NDArray[np.int64]
    players: NDArray[np.int64]
    rewards: Floats
    size: Count

    def outcome(self, row: int) -> ResourceOutcome:
        return ResourceOutcome(
            state=0,
            next_state=0,
            winner=0,
            attendance=self.attendance[row],
            players=self.players[row],
            rewards=self.rewards[row],
            points=self.rewards[row],
            size=self.size,
            rule=self.rule,
            price_return=0.0,
        )


def _rounds(trace: Trace, game: Game, seats: slice) -> _TwoSidedRounds | _GroupRounds:
    """Return what gives the outcome of each recorded round, for the agents in `seats`."""
    rule = game.payoff_rule
    if isinstance(rule, Payoff):
        return _TwoSidedRounds(rule, _whole(trace.attendance), _whole(trace.capacity))
    size: Count = game.n
    attendance = trace.attendance
    rewards = trace.by_action[:, : game.actions]
    if game.kind.has_group_per_agent:
        size = _whole(np.broadcast_to(game.group_sizes, game.n)[seats])
        attendance, rewards = attendance[..., seats], rewards[..., seats]
        if trace.two_sided:
            attendance = np.stack([size - attendance, attendance], 1)
    else:
        rewards = rewards[..., 0]
    players = _whole(attendance.sum(axis=1))
    return _GroupRounds(rule, _whole(attendance), players, rewards.astype(float, "C"), size)


TYPE: NumbaType = None  # `kernel_for_layout` sets this to the type of those rounds.


@kernel_for_layout("void(i8, i8[:, ::1], i2[:, ::1], f8[:, :, ::1])")
def _add_gains(handle: int, states: NDArray[np.int64], actions: Integers, gains: Floats) -> None:
    rounds = borrow(handle, TYPE)
    for row in range(len(states)):
        outcome = rounds.outcome(row)
        for agent in range(actions.shape[1]):
            own, action = outcome.of(agent), actions[row, agent]
            state = states[row, min(agent, states.shape[1] - 1)]
            for other in range(len(own.rewards)):
                gain = own.reward_if_switched(action, other) - own.reward(action)
                gains[state, agent, other] += gain


def regret(traces: Traces, game: Game, seats: slice = slice(None)) -> Floats:
    """How much more a round each agent would have earned with its best fixed table in hindsight.

    A table gives an action for each state of the trace. It is paid as if the agent alone had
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
    if isinstance(game, Game) and game.kind.has_stakes:
        raise ValueError(
            "regret has no meaning in a market, where another table would have led to other "
            "stakes: compare the agents' rewards or wealth"
        )
    gains = np.zeros(0)
    rounds = 0
    for trace in paid_rounds(traces, game):
        actions = np.array(trace.actions[:, seats], np.int16, order="C")
        if not rounds:
            shape = game.states, actions.shape[1], game.actions
            with checks.allocating(
                8 * int(np.prod(shape)), "the tables' gains", "take fewer seats"
            ):
                gains = np.zeros(shape)
        recorded = Handle(_rounds(trace, game, seats))
        states = trace.state[:, seats] if game.local else trace.state[:, None]
        _add_gains(recorded.layout)(recorded.address, _whole(states), actions, gains)
        rounds += len(actions)
    best: Floats = gains.max(axis=2).sum(axis=0)
    return best / rounds


def _whole(values: ArrayLike) -> NDArray[np.int64]:
    return np.array(values, np.int64, order="C")


def agent_wins(traces: Traces, game: Game) -> NDArray[np.int64]:
    """(agents,): the number of rounds that each agent won, by the game's payoff.

    A win is a reward above 0. Under "share" or a function, whose 0 means nothing, it is a choice of
    the round's winner. In a market, an agent who stakes nothing wins nothing.
    """
    wins = np.zeros(1, np.int64)
    for trace in paid_rounds(traces, game):
        if game.payoff in ("sign", "linear", "majority"):
            won = trace.rewards > 0
        else:
            won = trace.actions == trace.winner.reshape(len(trace.winner), -1)
        wins = wins + np.count_nonzero(won, axis=0)
    return wins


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
