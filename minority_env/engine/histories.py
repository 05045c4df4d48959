"""The ways in which a game's states move on from round to round."""

from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import ArrayLike, NDArray

from minority_env import lanes
from minority_env._jit.compilation import compiled, kernel
from minority_env._support.arrays import Integers
from minority_env.game import columns
from minority_env.game.cohorts import Ring, next_history
from minority_env.game.columns import Row
from minority_env.game.kinds.roles import Referee
from minority_env.game.outcomes import State
from minority_env.game.rules import Game
from minority_env.game.schedule import Schedule, scheduled


class History(Protocol):
    """The compiled part that works out the next state."""

    def move(self, now: Row, referee: Referee, rng: np.random.Generator) -> None:
        """Work out the state that follows the round which the referee has just decided."""

    def coming(self, now: Row) -> State:
        """Return the state in which the next round will be played."""


@compiled
class SharedHistory(NamedTuple):
    """All agents share one state, which stands in the round's row."""

    sides: int
    states: int
    random: bool
    schedule: NDArray[np.int64]
    """The states that come from outside. It is empty unless the history is a `Schedule`."""

    def move(self, now: Row, referee: Referee, rng: np.random.Generator) -> None:
        if self.random:
            state = lanes.random_word(rng) % self.states
        elif len(self.schedule):
            state = scheduled(self.schedule, now[columns.ROUNDS_FINISHED] + 1)
        else:
            state = next_history(now[columns.STATE], now[columns.WINNER], self.sides, self.states)
        now[columns.NEXT_STATE] = state

    def coming(self, now: Row) -> int:
        return int(now[columns.NEXT_STATE])


@compiled
class NeighborhoodHistories(NamedTuple):
    """Each agent's state is the last winners of its own neighbourhood."""

    sides: int
    states: int
    recent: Ring
    """All the agents' states in the latest rounds. See `RecentRounds.own_states`."""

    def move(self, now: Row, referee: Referee, rng: np.random.Generator) -> None:
        winners = referee.outcome(now).winner
        old = self.coming(now)
        self.recent.advance()
        new = self.coming(now)
        for agent in range(len(new)):
            winner = winners[agent]  # type: ignore[index]
            new[agent] = next_history(old[agent], winner, self.sides, self.states)

    def coming(self, now: Row) -> Integers:
        states: Integers = self.recent.rows[self.recent.ago(0)]
        return states


@compiled
class WatchedActions(NamedTuple):
    """Each agent's state is the last actions of the agents that it watches."""

    action_count: int
    starts: NDArray[np.int64]
    watched: NDArray[np.int32]
    recent: Ring

    def move(self, now: Row, referee: Referee, rng: np.random.Generator) -> None:
        self.recent.advance()
        actions = referee.last_actions(now)
        _encode_states(self.action_count, self.starts, self.watched, actions, self.coming(now))

    def coming(self, now: Row) -> Integers:
        states: Integers = self.recent.rows[self.recent.ago(0)]
        return states


@compiled
def _encode_states(
    base: int, starts: Integers, watched: Integers, actions: Integers, states: Integers
) -> None:
    """Write each agent's state: a number whose digits are the actions that the agent watches."""
    for agent in range(len(states)):
        state = 0
        for edge in range(np.uint64(starts[agent]), np.uint64(starts[agent + 1])):
            lanes.short_loop()
            state = state * base + actions[np.uint32(watched[edge])]
        states[agent] = state


_encode_first_states = kernel(
    "void(i8, Array(i8, 1, 'C', True), Array(i4, 1, 'C', True), i8[::1], i8[::1])"
)(_encode_states)


def history_of(game: Game, own_states: Ring) -> History:
    """Return the history of a game. In a local game it writes the states into `own_states`."""
    if game.watch is not None:
        starts, watched = game.watch.starts.values, game.watch.targets.values
        return WatchedActions(game.actions, starts, watched, own_states)
    sides = game.sides if game.has_resources else lanes.Constant(2)
    if game.kind.has_group_per_agent:
        return NeighborhoodHistories(sides, game.states, own_states)
    return SharedHistory(
        sides=sides,
        states=game.states,
        random=game.history == "random",
        schedule=np.array(game.history if isinstance(game.history, Schedule) else (), np.int64),
    )


def first_state(game: Game, rng: np.random.Generator) -> ArrayLike:
    """Return the state of round 0, or in a local game each agent's."""
    if game.state is not None:
        return game.state
    if game.watch is not None:
        actions = rng.integers(game.actions, size=game.n)
        states = np.empty(game.n, np.int64)
        starts, watched = game.watch.starts.values, game.watch.targets.values
        _encode_first_states()(game.actions, starts, watched, actions, states)
        return states
    if game.kind.has_group_per_agent:
        return rng.integers(game.states, size=game.n)
    # Draw even where a schedule leaves it unused, so that a seed gives the rounds it always has.
    drawn = int(lanes.random_word(rng)) % game.states
    return game.history.at(0) if isinstance(game.history, Schedule) else drawn
