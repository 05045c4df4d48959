"""Arthur's El Farol agents, with the linear predictors of the NetLogo library's model."""

import math
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from minority_agents.unpaid import Unpaid, unpaid
from minority_env import Game, Outcome, Policy, checks, compiled


@dataclass(frozen=True)
class Forecasters(Policy):
    """Each agent forecasts the attendance, and picks the side that would win at that attendance.

    So at a bar it goes unless it expects more than the capacity. It holds fixed predictors

        forecast(t) = intercept w[0] + sum over lags 1 ... window of w[lag] attendance(t - lag)

    with weights uniform on [-1, 1], and uses the one whose last `window` forecasts missed by least
    in all, or the last such. The attendances before the first round are uniform below n.
    Under a delay a forecast is judged by the attendance that pays its round.

    Attributes:
        predictors: How many each agent holds.
        window: The rounds that a predictor reads, and those on which it is judged.
        intercept: The scale of the constant term. None is the game's n.
    """

    predictors: int = 10
    window: int = 5
    intercept: checks.PerAgent | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        self.store(
            predictors=checks.whole("predictors", self.predictors, 1),
            window=checks.whole("window", self.window, 1),
        )
        if self.intercept is not None:
            self.store(
                intercept=checks.per_agent("intercept", self.intercept, "[0, 1e100]", self.n)
            )

    def spawn(self, game: Game, rng: np.random.Generator) -> "ForecasterCohort":
        window = self.window
        past = rng.integers(game.n, size=2 * window).astype(float)  # the newest first
        w = rng.uniform(-1, 1, (self.predictors, window + 1, self.n))
        intercept = np.full(self.n, game.n if self.intercept is None else self.intercept, float)
        misses = np.empty((self.predictors, window, self.n))
        for row, ago in enumerate(reversed(range(window))):
            terms = (w[:, lag] * past[ago + lag] for lag in range(1, window + 1))
            misses[:, row] = abs(past[ago] - sum(terms, intercept * w[:, 0]))
        return ForecasterCohort(
            weights=w,
            intercept=intercept,
            misses=misses,
            oldest=np.zeros(1, np.int64),
            forecasts=unpaid(np.zeros((game.delay + 1, self.predictors, self.n))),
            past=past[:window].copy(),
            capacity=np.array([game.capacity_at(0)]),
            errors=np.zeros((self.predictors, self.n)),
            choices=np.zeros(self.n, np.int8),
            payoff=game.payoff_rule,
            everyone=game.n,
        )

    def footprint(self, game: Game) -> int:
        return 16 * self.n * self.predictors * (self.window + game.delay + 4)

    def carried_on(self, cohort: Any, game: Game) -> Policy:
        forecasts, capacity = unpaid(cohort.forecasts.notes), np.array([game.capacity_at(0)])
        return super().carried_on(cohort._replace(forecasts=forecasts, capacity=capacity), game)


@compiled(cache=True)
class ForecasterCohort(NamedTuple):
    weights: NDArray[np.float64]  # (predictors, window + 1, agents)
    intercept: NDArray[np.float64]
    misses: NDArray[np.float64]  # (predictors, window, agents), as a ring
    oldest: NDArray[np.int64]  # (1,): in that ring
    forecasts: Unpaid  # (predictors, agents) for each round
    past: NDArray[np.float64]  # (window,): attendances, the newest first
    capacity: NDArray[np.int64]  # (1,)
    errors: NDArray[np.float64]  # (predictors, agents): room to work in
    choices: NDArray[np.int8]
    payoff: Any
    everyone: int

    def act(self, state: int, rng: np.random.Generator) -> NDArray[np.int8]:
        w, errors, agents = self.weights, self.errors, range(len(self.choices))
        forecasts = self.forecasts.notes[self.forecasts.row[0]]
        for each in range(len(w)):
            for agent in agents:
                forecasts[each, agent] = self.intercept[agent] * w[each, 0, agent]
                errors[each, agent] = 0.0
            for lag, attendance in enumerate(self.past):
                for agent in agents:
                    forecasts[each, agent] += w[each, lag + 1, agent] * attendance
                    errors[each, agent] += self.misses[each, lag, agent]
        for agent in agents:
            best, least = 0, math.inf
            for each in range(len(w)):
                best = each if errors[each, agent] <= least else best
                least = min(least, errors[each, agent])
            expected = math.ceil(min(max(forecasts[best, agent], 0.0), self.everyone))
            self.choices[agent] = self.payoff.winner(expected, self.capacity[0])
        return self.choices

    def after_round(self, outcome: Outcome, actions: NDArray[np.int8]) -> None:
        for lag in range(len(self.past) - 1, 0, -1):
            self.past[lag] = self.past[lag - 1]
        self.past[0], self.capacity[0] = outcome.attendance, outcome.next_capacity
        self.forecasts.advance()

    def learn(self, outcome: Outcome, actions: NDArray[np.int8]) -> None:
        forecasts, oldest = self.forecasts.notes[self.forecasts.row[0]], self.oldest[0]
        for each in range(len(forecasts)):
            for agent in range(len(actions)):
                self.misses[each, oldest, agent] = abs(outcome.attendance - forecasts[each, agent])
        self.oldest[0] = (oldest + 1) % len(self.past)
