"""The classical agents of Challet and Zhang, with thermal choice and market impact as options.

Equation numbers are those of Zhang et al., arXiv:2509.11161.
"""

from dataclasses import KW_ONLY, dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from minority_agents.ledgers import ByteLedger, ExactLedger, ImpactLedger, Ledger
from minority_env import Game, Outcome, Policy, checks, compiled, lanes

MAX_STRATEGIES = 1_000_000
_MOST_IN_A_BYTE = 63  # strategies: twice the count of tied ones must fit


@dataclass(frozen=True)
class Classical(Policy):
    """Each agent holds random tables from state to action, and plays the one that scores best.

    Every table, played or not, scores the reward that it would have earned. Ties are broken at
    random afresh each round.

    Attributes:
        strategies: The number of tables that each agent draws, with replacement.
        inverse_temperature: Gamma. If given, a table is played with probability proportional to
            exp(Gamma * score). One number, or one for each agent.
        impact: eta. The table in use scores an extra eta / n a round, which at 1 makes up for the
            agent's own effect on the attendance. It needs the linear payoff. One number, or one
            for each agent.
    """

    strategies: int = 2
    _: KW_ONLY
    inverse_temperature: checks.PerAgent | None = None
    impact: checks.PerAgent = 0.0

    def __post_init__(self) -> None:
        super().__post_init__()
        self.store(
            strategies=checks.whole("strategies", self.strategies, 1, MAX_STRATEGIES),
            impact=checks.per_agent("impact", self.impact, "[-1e6, 1e6]", self.n),
        )
        if (gamma := self.inverse_temperature) is not None:
            gamma = checks.per_agent("inverse_temperature", gamma, "[0, 1e100]", self.n)
            self.store(inverse_temperature=gamma)

    def initial_scores(self, rng: np.random.Generator) -> NDArray[np.int64]:
        """(strategies, agents): the scores before the first round."""
        return np.zeros((self.strategies, self.n), np.int64)

    def spawn(self, game: Game, rng: np.random.Generator) -> "ClassicalCohort":
        if self.impact != 0 and game.payoff != "linear":
            raise ValueError(
                "market impact corrects the linear payoff and means nothing under another: "
                "set payoff='linear', or leave impact at 0"
            )
        blocks = lanes.blocks_for(self.n)
        tables = lanes.random_words(rng, (game.states, self.strategies, blocks))
        if self.n % lanes.LANES:  # idle lanes get equal tables, so they never need a tie-break
            tables[..., -1] &= (1 << self.n % lanes.LANES) - 1
        unit = game.points_per_reward
        choice: Best | Thermal = Best(lanes.zeros((1,), np.int8 if self.strategies <= _MOST_IN_A_BYTE else float))
        if self.inverse_temperature is not None:
            choice = Thermal(lanes.setting(np.divide(self.inverse_temperature, unit)))
        ledger = self._ledger(game, self.initial_scores(rng) * unit)
        # The usual count gets code of its own, without the loops over strategies.
        count = lanes.Constant(2) if self.strategies == 2 else self.strategies
        choices = np.zeros(blocks, np.int64)
        return ClassicalCohort(self.n, count, unit, tables, ledger, choice, choices)

    def _ledger(self, game: Game, points: NDArray[np.int64]) -> Ledger:
        shape = self.strategies, lanes.blocks_for(self.n)
        if self.impact != 0:
            uses, in_use = lanes.zeros(shape, np.float64), lanes.zeros(shape[1:], np.int32)
            return ImpactLedger(lanes.to_blocks(points), uses, in_use, lanes.setting(self.impact))
        if self.inverse_temperature is None and game.payoff == "sign":
            banked = lanes.to_blocks(points, np.int64)
            return ByteLedger(lanes.zeros(shape, np.int8), banked, np.zeros(1, np.int64))
        return ExactLedger(lanes.to_blocks(points))

    def footprint(self, game: Game) -> int:
        return lanes.blocks_for(self.n) * self.strategies * (8 * game.states + 32 * lanes.LANES)

    def why_no_attractor(self, game: Game) -> str | None:
        if self.strategies == 1:
            return None
        return "its scores start equal, and ties are broken at random: use DiverseBias"


@compiled(cache=True)
class Best(NamedTuple):
    """Only the best strategies have weight (Eq. 4)."""

    zeros: lanes.Blocks  # (1,), of a type that can count the strategies

    def weight(self, block: int, standing: lanes.Block, best: lanes.Block) -> lanes.Block:
        return lanes.where(lanes.bits(standing == best), lanes.like(self.zeros[0], 1), 0)


@compiled(cache=True)
class Thermal(NamedTuple):
    """Boltzmann weights, relative to the best strategy's."""

    per_point: lanes.Setting

    def weight(self, block: int, standing: lanes.Block, best: lanes.Block) -> lanes.Block:
        return lanes.decay((standing - best) * lanes.at(self.per_point, block))


@compiled(cache=True)
class ClassicalCohort(NamedTuple):
    n: int
    strategy_count: int
    points_per_reward: int
    tables: NDArray[np.int64]  # (states, strategies, blocks): a bit for each agent
    ledger: Ledger
    choice: Best | Thermal
    choices: NDArray[np.int64]  # (blocks,)

    @property
    def strategies(self) -> NDArray[np.int8]:
        """(agents, strategies, states): a copy of the tables."""
        return lanes.unpack(self.tables)[..., : self.n].T

    @property
    def scores(self) -> NDArray[np.float64]:
        """(agents, strategies): a copy of the scores, in units of reward."""
        return lanes.from_blocks(self.ledger.totals(), self.n).T / self.points_per_reward

    def act(self, state: int, rng: np.random.Generator) -> lanes.Packed:
        self.ledger.prepare()
        for block in range(len(self.choices)):
            self.choices[block] = self.choose(state, block, rng)
        return lanes.Packed(self.choices)

    def choose(self, state: int, block: int, rng: np.random.Generator) -> lanes.Word:
        """Pick strategies in proportion to their weights, and return what they say.

        Each strategy in turn replaces the pick with its share of the weight so far.
        """
        ledger, strategies = self.ledger, self.strategy_count
        best = ledger.standing(0, block)
        for strategy in range(1, strategies):
            best = lanes.maximum(best, ledger.standing(strategy, block))
        actions = self.tables[state, 0, block]
        total = self.choice.weight(block, ledger.standing(0, block), best)
        ledger.adopt(0, block, lanes.EVERYONE)
        for strategy in range(1, strategies):
            weight = self.choice.weight(block, ledger.standing(strategy, block), best)
            total = total + weight
            disagreeing = actions ^ self.tables[state, strategy, block]
            adopters = lanes.bernoulli(weight, total, ledger.contested(disagreeing), rng)
            ledger.adopt(strategy, block, adopters)
            actions ^= adopters & disagreeing
        return actions

    def learn(self, outcome: Outcome, actions: NDArray[np.int8]) -> None:
        """Eq. 5."""
        points, gain = self.ledger.points, outcome.points
        for block in range(len(self.choices)):
            for strategy in range(self.strategy_count):
                said_one, old = self.tables[outcome.state, strategy, block], points[strategy, block]
                points[strategy, block] = lanes.where(said_one, old + gain, old - gain)
            self.ledger.reward_use(block)
