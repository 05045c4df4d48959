"""Wrappers that give any policy a state of its own in place of the game's."""

from abc import abstractmethod
from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from minority_env import MAX_MEMORY, MAX_STATES, Cohort, Game, Wrapper, checks, cohorts, compiled


class _OwnState(Wrapper):
    start: int | None

    plays_graphs = False  # the cohort's one state follows the one outcome of a game

    @abstractmethod
    def observer(self, game: Game) -> Any:
        """What works out the cohort's states."""

    @abstractmethod
    def draw_start(self, game: Game, rng: np.random.Generator) -> int: ...

    def spawn(self, game: Game, rng: np.random.Generator) -> Cohort:
        inner_game = self.inner_game(game)
        inner = self.policy.spawn(inner_game, rng)
        recent = np.zeros(game.delay + 2, np.int64)
        start = self.draw_start(game, rng) if self.start is None else self.start
        recent[0] = checks.whole("start", start, 0, inner_game.states - 1)
        ring = cohorts.Ring(recent, np.zeros(1, np.int64))
        return OwnStateCohort(inner, self.observer(game), ring, np.zeros(1, bool))

    def carried_on(self, cohort: Any, game: Game) -> Self:
        carried = self.around_carried(cohort.inner, game)
        carried.store(start=int(cohort.state_ago(0)))
        return carried

    def why_no_attractor(self, game: Game) -> str | None:
        return "the search follows the game's state, and not a cohort's own"


@dataclass(frozen=True)
class WithMemory(_OwnState):
    """`policy` sees the last `memory` winners, whatever the game's memory and history.

    Attributes:
        start: Its first state, of which the winners that the game shows replace the newest. None
            draws it.
    """

    memory: int
    _: KW_ONLY
    start: int | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        self.store(memory=checks.whole("memory", self.memory, 1, MAX_MEMORY))

    def inner_game(self, game: Game) -> Game:
        try:
            return game.with_memory(self.memory)
        except ValueError as too_many_states:
            raise checks.CannotPlay(*too_many_states.args) from None

    def observer(self, game: Game) -> "Winners":
        states = self.inner_game(game).states
        return Winners(
            game.sides, states, min(states, game.states) if game.history == "real" else 1
        )

    def draw_start(self, game: Game, rng: np.random.Generator) -> int:
        winners = self.observer(game)
        return 0 if winners.shown == winners.states else int(rng.integers(winners.states))

    def why_no_attractor(self, game: Game) -> str | None:
        judge = Wrapper if self.memory == game.memory else _OwnState
        return judge.why_no_attractor(self, game)


@dataclass(frozen=True)
class WithState(_OwnState):
    """`policy` sees a state that is worked out from each round's outcome.

    Attributes:
        state: "attendance", for the last round's, or a function from the outcome to a whole number.
            It is compiled if the cohort is.
        states: The function's values are below this. By default it is the game's number of states.
        start: The first state. By default the attendance of coin flips, or 0 for a function.
    """

    state: str | Callable[[Any], int]
    states: int | None = None
    _: KW_ONLY
    start: int | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if not callable(self.state):
            checks.one_of("state, if not a function,", self.state, ["attendance"])
            if self.states is not None:
                raise ValueError("the attendance has n + 1 values: leave states out")
        elif self.states is not None:
            self.store(states=checks.whole("states", self.states, 1, MAX_STATES))

    def inner_game(self, game: Game) -> Game:
        if callable(self.state):
            return game.with_states(self.states or game.states)
        if game.has_resources:
            raise checks.CannotPlay(
                "with resources the attendance is an array, not a state: give WithState a function "
                "of it, such as lambda outcome: outcome.attendance[0], and states=n + 1"
            )
        return game.with_states(checks.whole("n + 1, the states,", game.n + 1, 1, MAX_STATES))

    def observer(self, game: Game) -> "Attendance | Computed":
        if callable(self.state):
            return Computed(cohorts.Closure(self.state), self.inner_game(game).states)
        return Attendance(game.n + 1)

    def draw_start(self, game: Game, rng: np.random.Generator) -> int:
        return 0 if callable(self.state) else int(rng.binomial(game.n, 0.5))


@compiled(cache=True)
class Winners(NamedTuple):
    sides: int
    states: int
    shown: int
    """The states that the game's own tells apart."""

    def first(self, own: int, state: int) -> int:
        return own - own % self.shown + state % self.shown

    def after(self, own: int, outcome: Any) -> Any:
        return cohorts.next_history(own, outcome.winner, self.sides, self.states)


@compiled(cache=True)
class Attendance(NamedTuple):
    states: int

    def first(self, own: int, state: int) -> int:
        return own

    def after(self, own: int, outcome: Any) -> Any:
        return outcome.attendance


class StateOutOfRange(ValueError):
    def __str__(self) -> str:
        state, states = self.args
        return (
            f"WithState's function gave {state}, but a state is a whole number from 0 to "
            f"{states - 1}: fix the function, or pass its number of values as states"
        )


@compiled(cache=True)
class Computed(NamedTuple):
    function: cohorts.Closure
    states: int

    def first(self, own: int, state: int) -> int:
        return own

    def after(self, own: int, outcome: Any) -> int:
        state = self.function.call(outcome)
        if not (0 <= state < self.states and state == int(state)):
            raise StateOutOfRange(state + 0, self.states)
        return int(state)


@compiled(cache=True)
@cohorts.wrapping
class OwnStateCohort(NamedTuple):
    inner: Any
    observer: Winners | Attendance | Computed
    recent: cohorts.Ring  # of states, back to that of the round being paid
    started: NDArray[np.bool_]  # (1,)

    def state_ago(self, rounds: int) -> Any:
        state = self.recent.rows[self.recent.ago(rounds)]
        return state & (MAX_STATES - 1)  # which tells the compiler that it is not negative

    def act(self, state: int, rng: np.random.Generator) -> Any:
        if not self.started[0]:
            self.recent.rows[0] = self.observer.first(self.recent.rows[0], state)
            self.started[0] = True
        return self.inner.act(self.state_ago(0), rng)

    def after_round(self, outcome: Any, actions: Any) -> None:
        own = self.state_ago(0)
        following = self.observer.after(own, outcome)
        self.recent.advance()
        self.recent.rows[self.recent.ago(0)] = following
        cohorts.after_round(self.inner, outcome.in_states(own, following), actions)

    def learn(self, outcome: Any, actions: Any, rng: np.random.Generator) -> None:
        delay = len(self.recent.rows) - 2
        own = outcome.in_states(self.state_ago(delay + 1), self.state_ago(delay))
        cohorts.learn(self.inner, own, actions, rng)
