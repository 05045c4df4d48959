"""These are Arthur's El Farol agents, with the linear predictors of the NetLogo library's model."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from minority_agents.copies import by_agent
from minority_env import Cohort, Game, Outcome, Parts, Policy, checks, cohorts, compiled, lanes
from minority_env._support.arrays import read_only
from minority_env.game.kinds.two_sided.payoff import Payoff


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
        payoff = game.payoff_rule
        assert isinstance(payoff, Payoff)  # The policy plays only the two-sided game.
        blocks = lanes.blocks_for(self.n)
        # Twice the window is drawn, so that the last `window` rounds each have a forecast.
        past = rng.integers(game.n, size=2 * self.window).astype(float)
        weights = rng.uniform(-1, 1, (self.predictors, self.window + 1, self.n))
        intercept = np.full(self.n, game.n if self.intercept is None else self.intercept, float)
        misses = np.empty((self.predictors, self.window, self.n))
        for row, ago in enumerate(reversed(range(self.window))):
            forecast = intercept * weights[:, 0]
            for lag in range(1, self.window + 1):
                forecast += weights[:, lag] * past[ago + lag]
            misses[:, row] = abs(past[ago] - forecast)
        return ForecasterCohort(
            coefficients=lanes.to_blocks(weights),
            intercept=lanes.to_blocks(intercept),
            misses=lanes.to_blocks(misses),
            oldest=np.zeros(1, np.int64),
            forecasts=cohorts.Ring(
                lanes.zeros((game.delay + 1, self.predictors, blocks), np.float64),
                np.zeros(1, np.int64),
            ),
            past=past[: self.window].copy(),
            capacity=np.array([game.capacity_at(0)]),
            trusted=lanes.zeros((blocks,), np.float64),
            choices=np.zeros(self.n, np.int8),
            payoff=payoff,
            game_size=game.n,
        )

    def carried_on(self, cohort: Cohort, game: Game) -> Policy:
        if isinstance(cohort, ForecasterCohort):  # A new game starts its schedule afresh.
            cohort = cohort._replace(capacity=np.array([game.capacity_at(0)]))
        return super().carried_on(cohort, game)

    def seen_game(self, game: Game) -> Game:
        return game.with_states(game.n + 1)  # The agents act on attendances.

    def footprint(self, game: Game) -> int:
        return 32 * (self.n + lanes.LANES) * self.predictors * (self.window + game.delay + 2)


@compiled(cache=True)
@Parts(
    per_agent=["coefficients", "misses"],
    shared=["oldest", "past"],
    anew=["intercept", "forecasts", "capacity", "trusted", "choices", "payoff", "game_size"],
)
class ForecasterCohort(NamedTuple):
    """Each agent holds its predictors, and knows by how much each has lately missed."""

    coefficients: lanes.Blocks  # (predictors, window + 1, blocks): the weights w.
    intercept: lanes.Blocks
    misses: lanes.Blocks  # (predictors, window, blocks): each new miss replaces the oldest.
    oldest: NDArray[np.int64]  # (1,): the index of the oldest miss.
    forecasts: cohorts.Ring  # (predictors, blocks) for each round that is yet to be paid.
    past: NDArray[np.float64]  # (window,): the attendances, the newest first.
    capacity: NDArray[np.int64]  # (1,): that of the coming round.
    trusted: lanes.Blocks  # The forecast on which each agent last acted.
    choices: NDArray[np.int8]
    payoff: Payoff
    game_size: int

    @property
    def weights(self) -> NDArray[np.float64]:
        """A copy of the weights w, as (agents, predictors, window + 1)."""
        return by_agent(self.coefficients, len(self.choices))

    @property
    def errors(self) -> NDArray[np.float64]:
        """The total by which the last `window` forecasts missed, as (agents, predictors)."""
        return read_only(by_agent(self.misses, len(self.choices)).sum(axis=2))

    def act(self, state: int, rng: np.random.Generator) -> NDArray[np.int8]:
        self.forecast()
        for agent in range(len(self.choices)):
            expected = min(max(lanes.flat(self.trusted)[agent], 0.0), self.game_size)
            self.choices[agent] = self.payoff.winner(math.ceil(expected), self.capacity[0])
        return self.choices

    def forecast(self) -> None:
        """Note every predictor's forecast, and trust that of the one that has missed least."""
        weights = lanes.strips(self.coefficients)
        misses = lanes.strips(self.misses)
        intercept = lanes.strips(self.intercept)
        trusted = lanes.strips(self.trusted)
        forecasts = lanes.strips(self.forecasts.rows)[self.forecasts.ago(0)]
        for strip in range((len(self.choices) + lanes.STRIP - 1) // lanes.STRIP):
            least = lanes.like(trusted[strip], math.inf)
            for predictor in range(len(weights)):
                forecast = intercept[strip] * weights[predictor, 0, strip]
                error = lanes.like(forecast, 0.0)
                for lag in range(len(self.past)):
                    lanes.short_loop()
                    forecast = forecast + weights[predictor, lag + 1, strip] * self.past[lag]
                    error = error + misses[predictor, lag, strip]
                forecasts[predictor, strip] = forecast
                trusted[strip] = lanes.where(lanes.bits(error <= least), forecast, trusted[strip])
                least = lanes.minimum(least, error)

    def after_round(self, outcome: Outcome, actions: NDArray[np.int8]) -> None:
        for lag in range(len(self.past) - 1, 0, -1):
            self.past[lag] = self.past[lag - 1]
        self.past[0] = outcome.attendance
        self.capacity[0] = outcome.next_capacity
        self.forecasts.advance()

    def learn(self, outcome: Outcome, actions: NDArray[np.int8]) -> None:
        paid_round = self.forecasts.ago(0)
        oldest = self.oldest[0]
        for predictor in range(len(self.coefficients)):
            for block in range(len(self.trusted)):
                miss = self.forecasts.rows[paid_round, predictor, block] - outcome.attendance
                self.misses[predictor, oldest, block] = lanes.maximum(miss, 0 - miss)
        self.oldest[0] = (oldest + 1) % len(self.past)
