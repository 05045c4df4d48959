"""These wrappers give any policy a state of its own in place of the game's."""

from abc import abstractmethod
from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from minority_agents.aliases import Actions, AnyOutcome
from minority_agents.wrappers.state_rules import Attendance, Computed, StateRule, Winners
from minority_env import MAX_MEMORY, MAX_STATES, Cohort, Game, Wrapper, checks, cohorts, compiled


class _OwnState(Wrapper):
    """A subclass says by which rule the cohort's state moves, and where it starts."""

    start: int | None

    plays_graphs = False  # The cohort has one state, and a graph has an outcome for each agent.

    @abstractmethod
    def _state_rule(self, game: Game) -> StateRule:
        """Return the rule that works out the cohort's states."""

    @abstractmethod
    def _draw_start(self, game: Game, rng: np.random.Generator) -> int:
        """Return the first state, for when `start` is None."""

    def spawn(self, game: Game, rng: np.random.Generator) -> Cohort:
        inner_game = self.inner_game(game)
        inner = self.policy.spawn(inner_game, rng)
        start = self._draw_start(game, rng) if self.start is None else self.start
        states = np.zeros(game.delay + 2, np.int64)
        states[0] = checks.whole("start", start, 0, inner_game.states - 1)
        return OwnStateCohort(
            inner=inner,
            state_rule=self._state_rule(game),
            recent=cohorts.Ring(states, np.zeros(1, np.int64)),
            started=np.zeros(1, bool),
        )

    def carried_on(self, cohort: "OwnStateCohort", game: Game) -> Self:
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

    def _state_rule(self, game: Game) -> Winners:
        states = self.inner_game(game).states
        shown = min(states, game.states) if game.history == "real" else 1
        return Winners(game.sides, states, shown)

    def _draw_start(self, game: Game, rng: np.random.Generator) -> int:
        winners = self._state_rule(game)
        if winners.shown == winners.states:
            return 0  # The game's own state will replace all of it.
        return int(rng.integers(winners.states))

    def why_no_attractor(self, game: Game) -> str | None:
        if self.memory == game.memory:  # The cohort's state is then the game's own.
            return Wrapper.why_no_attractor(self, game)
        return super().why_no_attractor(game)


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

    def _state_rule(self, game: Game) -> Attendance | Computed:
        if callable(self.state):
            return Computed(cohorts.Closure(self.state), self.inner_game(game).states)
        return Attendance(game.n + 1)

    def _draw_start(self, game: Game, rng: np.random.Generator) -> int:
        return 0 if callable(self.state) else int(rng.binomial(game.n, 0.5))


@compiled(cache=True)
@cohorts.wrapping
class OwnStateCohort(NamedTuple):
    """Passes the game's calls on to `inner`, with its own states in place of the game's."""

    inner: Cohort
    state_rule: StateRule
    recent: cohorts.Ring  # Its own states, from the coming round's back to that being paid.
    started: NDArray[np.bool_]  # (1,)

    def state_ago(self, rounds: int) -> int:
        """Return the cohort's state so many rounds before the coming one."""
        state = self.recent.rows[self.recent.ago(rounds)]
        # The mask changes nothing, but spares the test for a negative index wherever it is used.
        return int(state & (MAX_STATES - 1))

    def act(self, state: int, rng: np.random.Generator) -> object:
        if not self.started[0]:
            self.recent.rows[0] = self.state_rule.first(self.recent.rows[0], state)
            self.started[0] = True
        return self.inner.act(self.state_ago(0), rng)

    def after_round(self, outcome: Any, actions: Actions) -> None:
        own = self.state_ago(0)
        following = self.state_rule.after(own, outcome)
        self.recent.advance()
        self.recent.rows[self.recent.ago(0)] = following
        cohorts.after_round(self.inner, outcome.in_states(own, following), actions)

    def learn(self, outcome: AnyOutcome, actions: Actions, rng: np.random.Generator) -> None:
        delay = len(self.recent.rows) - 2
        seen = outcome.in_states(self.state_ago(delay + 1), self.state_ago(delay))
        cohorts.learn(self.inner, seen, actions, rng)
