"""What a controlled seat sees."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from gymnasium.spaces import Box
from numpy.typing import NDArray

from minority_env._jit.native import Handle, writable
from minority_env._support.arrays import Floats, Integers
from minority_env.envs import writing
from minority_env.envs.features import (
    FEATURES,
    Observe,
    as_features,
    check_observable,
    coding_of,
    digits_of,
    history_length,
    names_of,
)
from minority_env.envs.writing import NO_ACTION, NOT_OBSERVED, FirstColumns, Plan
from minority_env.envs.writing import Observations as Observations
from minority_env.game.graphs import Graph
from minority_env.game.outcomes import AnyOutcome, State
from minority_env.game.payoffs import MAX_REWARD
from minority_env.game.rules import Game

_FEW_NUMBERS = 2**15
"""Up to this many numbers stay in the processor's cache."""


def coming_capacities(game: Game, rounds: Sequence[int]) -> list[float]:
    """Return the feature "capacity" before each of these rounds."""
    return [writing.scaled(game.capacity_at(round) + 0.5, game.n) for round in rounds]


class Observer:
    """Builds the observations of `seats` seats of a game: a row each, the features side by side.

    Two sides are shown as -1 and +1 in one column, and resources as one-hot columns. A column is 0
    until there is something to show in it. What a game's seats have all seen is kept in its
    *public row*, which in a local game is a row for each seat, end to end.

    Features:
        "history": The last `memory` winners, the newest last. Under `watch`, the last actions of
            those watched.
        "history:10": The last 10, or any other number, whatever the game's memory.
        "attendance": The last attendance of side 1 or of each resource, from -1 for nobody to +1
            for everybody. On a graph it is the neighbourhood's.
        "capacity": The coming round's capacity + 1/2, on the same scale.
        "last_action": The seat's own.
        "last_reward": What the seat itself was paid in the last round.
        "agent_id": From -1 for the first seat to +1 for the last.
        "one_hot_id": A column for each seat, with 1 in the seat's own.
        "neighbors": The last action of each neighbour in `graph`, or else in `watch`, in their
            order. Seats with fewer than the most have zeros at the end.
        "return": In a market, the last round's return.

    Attributes:
        width: The number of columns.
    """

    def __init__(self, game: Game, observe: Observe, seats: int) -> None:
        self.game = game
        self.features = as_features(observe)
        self.seats = seats
        check_observable(game, self.features)
        self.plan = _plan(game, self.features, seats)
        self.width = self.plan.width
        self._handle = Handle(self.plan)
        self._notes_rounds = self.plan.history_length > game.memory or any(
            name in self.features for name in ("attendance", "capacity", "return")
        )

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_handle"}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self.plan = writable(self.plan)
        self._handle = Handle(self.plan)

    def space(self) -> "Box[np.float32]":  # Gymnasium 1.2 has no generic Box, hence the quotes.
        """Return the space of one row. Its `features` stay with a model that is trained on it."""
        bound = np.ones(self.width, np.float32)
        if "last_reward" in self.features:
            bound[self.plan.first.last_reward] = _bound(max(map(abs, self.game.reward_range)))
        if "return" in self.features:
            bound[self.plan.first.price_return] = _bound(self.game.kind.largest_return(self.game))
        space: Box[np.float32] = Box(-bound, bound)
        vars(space)["features"] = self.features
        return space

    def public_rows(
        self, rounds: Sequence[int], earlier: Observations | None = None
    ) -> Observations:
        """Return a public row for each game, given how many rounds each has played.

        The rows are blank, unless they take over what the public row `earlier` saw.
        """
        rows = np.zeros((len(rounds), len(self.plan.digits) * self.width), np.float32)
        if earlier is not None:
            rows[:] = earlier
        if "capacity" in self.features:
            capacities = np.array(coming_capacities(self.game, rounds))
            rows[:, self.plan.first.capacity :: self.width] = capacities[:, None]
        return rows

    def openings(self, public: Observations, states: Sequence[State]) -> Observations:
        """Return (games * seats, width): what the seats of several games see before they play."""
        write = writing.write_rows_kernel()
        rows = np.empty((len(states), self.seats * self.width), np.float32)
        actions = np.full(self.seats, NO_ACTION)
        rewards = np.zeros(self.seats)
        by_game = np.array(states, np.int64).reshape(len(states), -1)
        for game in range(len(states)):
            write(self._handle.address, public[game], by_game[game], actions, rewards, rows[game])
        return rows.reshape(-1, self.width)

    def rows_by_state(self) -> Observations:
        """Return a game's opening rows in each state, to be copied where that is quicker.

        There are none unless they are few, and the state tells all that is public.
        """
        numbers = self.game.states * self.seats * self.width
        if numbers > _FEW_NUMBERS or self._notes_rounds or self.game.local:
            return np.zeros((0, 0), np.float32)
        states = range(self.game.states)
        return self.openings(self.public_rows([0] * len(states)), states).reshape(len(states), -1)

    def note(
        self, public: Observations, outcome: AnyOutcome, everyone: Integers | None = None
    ) -> None:
        """Take a round into a game's public row. "neighbors" needs `everyone`'s actions."""
        plan = self._handle.address
        if self._notes_rounds:
            news = writing.news_of(outcome, self.game.n)
            public_rows = len(self.plan.digits)
            attendance = np.empty((len(news.attendance), public_rows), np.int64)
            attendance.T[:] = np.transpose(news.attendance)
            size = np.full(public_rows, news.size, np.int64)
            writing.note_round_kernel()(
                plan, public, attendance, size, news.next_capacity, news.price_return
            )
        if self.plan.neighbors.size:
            if everyone is None:
                raise ValueError("to note 'neighbors', pass the actions of all the seats")
            writing.note_neighbors_kernel()(plan, public, everyone.astype(np.int16))

    def rows(
        self, public: Observations, state: State, actions: NDArray[np.int64], rewards: Floats
    ) -> Observations:
        """Return (seats, width): what the seats see in `state`, after these actions and rewards.

        The action of a seat that has yet to play is -1.
        """
        states = np.array(state, np.int64, ndmin=1)
        fits = len(states) == len(self.plan.digits) and len(public) == len(states) * self.width
        if not (fits and len(actions) == len(rewards) == self.seats):
            raise ValueError(f"rows needs a public row, and {self.seats} actions and rewards")
        rows = np.empty((self.seats, self.width), np.float32)
        write = writing.write_rows_kernel()
        write(self._handle.address, public, states, actions, rewards, rows.ravel())
        return rows


def _bound(largest: float) -> float:
    """Return a bound for a space, which RL libraries want finite and above 0."""
    return min(largest, MAX_REWARD) or 1.0


def _plan(game: Game, features: tuple[str, ...], seat_count: int) -> Plan:
    """Lay the features out side by side, for the first `seat_count` of the game's `seats`."""
    coding = coding_of(game)
    length = history_length(game, features)
    graph = game.graph or game.watch
    most_neighbors = max(int(graph.degrees.max()), 1) if graph else 0
    widths = dict.fromkeys(FEATURES, 1) | {
        "history": length * coding.digit,
        "attendance": coding.side,
        "last_action": coding.action,
        "one_hot_id": seat_count,
        "neighbors": most_neighbors * coding.action,
    }
    first = dict.fromkeys(FEATURES, NOT_OBSERVED)
    width = 0
    for name in names_of(features):
        first[name] = width
        width += widths[name]

    seats = slice(game.seats.start, game.seats.start + seat_count)
    neighbors = neighbor_columns = np.zeros(0, np.int64)
    if graph and "neighbors" in features:
        neighbors, rows, places = _neighbors_of(graph, seats)
        neighbor_columns = rows * width + first["neighbors"] + places * coding.action
    return Plan(
        first=FirstColumns._make(first.values()),
        width=width,
        history_length=length,
        memory=game.memory,
        coding=coding,
        digits=digits_of(game)[seats].copy() if game.local else digits_of(game),
        neighbors=neighbors,
        neighbor_columns=neighbor_columns,
    )


def _neighbors_of(graph: Graph, seats: slice) -> tuple[NDArray[np.int64], ...]:
    """Return each neighbour of `seats`, the row of its seat, and its place among that seat's."""
    edges = np.arange(graph.starts[seats.start], graph.starts[seats.stop])
    rows = np.repeat(np.arange(seats.stop - seats.start), graph.degrees[seats])
    places = edges - graph.starts[seats][rows]
    return graph.targets[edges].astype(np.int64), rows, places
