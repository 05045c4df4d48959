"""The classical agents of Challet and Zhang, with thermal choice and market impact as options.

Equation numbers are those of Zhang et al., arXiv:2509.11161.
"""

from dataclasses import KW_ONLY, dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from minority_agents.copies import read_only
from minority_agents.ledgers import ExactLedger, Ledger, ordering_ledger
from minority_agents.market_impact import Impact, NoImpact
from minority_agents.resource_classical import ResourceClassicalCohort, classical_cohort
from minority_agents.resource_tables import tables_bytes
from minority_env import Game, Outcome, Policy, checks, compiled, lanes

MAX_STRATEGIES = 1_000_000
_USUAL = 2  # strategies
_MOST_IN_A_BYTE = 63  # strategies: twice the count of tied ones must fit
_WHOLE_PAYOFFS = "sign", "linear", "majority"  # with resources, others' points may be fractions


@dataclass(frozen=True)
class Classical(Policy):
    """Each agent holds random tables from state to action, and plays the one that scores best.

    Every table, played or not, scores the reward that it would have earned. Ties are broken at
    random afresh each round. With resources a table names one of them, and never abstains.

    Attributes:
        strategies: The number of tables that each agent draws, with replacement.
        inverse_temperature: Gamma. If given, a table is played with probability proportional to
            exp(Gamma * score). One number, or one for each agent.
        impact: eta. The table in use scores an extra eta / n a round, which at 1 makes up for the
            agent's own effect on the attendance. It needs the linear payoff. One number, or one
            for each agent.
        tables: (agents, strategies, states): the tables to start with, in place of random ones.
        scores: (agents, strategies): the scores to start with.
    """

    strategies: int = _USUAL
    _: KW_ONLY
    inverse_temperature: checks.PerAgent | None = None
    impact: checks.PerAgent = 0.0
    tables: Any = None
    scores: Any = None

    def __post_init__(self) -> None:
        super().__post_init__()
        self.store(
            strategies=checks.whole("strategies", self.strategies, 1, MAX_STRATEGIES),
            impact=checks.per_agent("impact", self.impact, "[-1e6, 1e6]", self.n),
        )
        if (gamma := self.inverse_temperature) is not None:
            gamma = checks.per_agent("inverse_temperature", gamma, "[0, 1e100]", self.n)
            self.store(inverse_temperature=gamma)
        self._check_starting_arrays()

    def _check_starting_arrays(self) -> None:
        tables = checks.agent_array(
            "tables", self.tables, "[0, 3e4]", self.n, ("strategies", "states")
        )
        scores = checks.agent_array("scores", self.scores, "[-1e18, 1e18]", self.n, ("strategies",))
        counts = {given.shape[1] for given in (tables, scores) if given is not None}
        if counts and self.strategies != _USUAL:
            counts.add(self.strategies)
        if len(counts) > 1:
            raise ValueError(
                f"tables, scores and strategies must agree on one number, not {sorted(counts)}"
            )
        if tables is not None and tables.values.dtype.kind == "f" and (tables.values % 1).any():
            raise ValueError("tables must hold actions, which are whole numbers")
        strategies = checks.whole("strategies", max(counts, default=self.strategies), 1)
        self.store(tables=tables, scores=scores, strategies=strategies)

    def initial_scores(self, rng: np.random.Generator) -> NDArray[np.int64]:
        """(strategies, agents): the scores of new agents."""
        return np.zeros((self.strategies, self.n), np.int64)

    @property
    def plays_resources(self) -> bool:
        return type(self).spawn is Classical.spawn  # a subclass's cohort may know only two sides

    def spawn(
        self, game: Game, rng: np.random.Generator
    ) -> "ClassicalCohort | ResourceClassicalCohort":
        if self.impact != 0 and (game.payoff != "linear" or game.delay):
            raise ValueError(
                "market impact corrects the linear payoff for an agent's effect on the attendance "
                "that pays it: set payoff='linear' with no delay, or leave impact at 0"
            )
        if game.resources is not None:
            ledger = self._ledger(game, self.starting_points(game, rng))
            return classical_cohort(self, game, rng, ledger, self._choice(game))
        blocks = lanes.blocks_for(self.n)
        words = self._words(game, rng)
        usual = self.strategies == _USUAL
        return (TwoStrategyCohort if usual else ClassicalCohort)(
            n=self.n,
            strategy_count=lanes.Constant(_USUAL) if usual else self.strategies,
            points_per_reward=game.points_per_reward,
            words=words,
            ledger=self._ledger(game, self.starting_points(game, rng)),
            impact=self._impact(blocks),
            choice=self._choice(game),
            choices=np.zeros(blocks, np.int64),
        )

    def carried_on(self, cohort: Any, game: Game) -> Policy:
        if type(self).spawn is not Classical.spawn:  # a subclass's cohort may hold more
            return super().carried_on(cohort, game)
        return replace(self, tables=cohort.tables, scores=cohort.scores)

    def starting_tables(self, game: Game) -> NDArray[Any]:
        """(states, strategies, agents): `tables`, checked against `game`."""
        tables = self.tables.values
        highest = tables.max(initial=0)
        if tables.shape[2] != game.states or highest >= game.actions:
            raise ValueError(
                f"the tables have {tables.shape[2]} states and actions up to {highest}, "
                f"but the game has {game.states} states and actions up to {game.actions - 1}: use "
                "the settings that they were made for, or wrap the policy in WithMemory"
            )
        transposed: NDArray[Any] = tables.T
        return transposed

    def starting_points(self, game: Game, rng: np.random.Generator) -> NDArray[np.float64]:
        """(strategies, agents): the scores before the first round, in the game's points."""
        points = self.initial_scores(rng).astype(np.float64) * game.points_per_reward
        if self.scores is not None:
            given = self.scores.values.T * game.points_per_reward
            whole = np.rint(given)  # which they were, if read from a cohort, before a division
            points[:, : len(self.scores)] = np.where(
                abs(given - whole) <= 1e-15 * abs(whole), whole, given
            )
        return points

    def _words(self, game: Game, rng: np.random.Generator) -> NDArray[np.int64]:
        words = lanes.random_words(rng, (game.states, self.strategies, lanes.blocks_for(self.n)))
        if self.n % lanes.LANES:  # idle lanes get equal tables, so they never need a tie-break
            words[..., -1] &= (1 << self.n % lanes.LANES) - 1
        if self.tables is None:
            return words
        actions = lanes.unpack(words)
        actions[..., : len(self.tables)] = self.starting_tables(game)
        return np.ascontiguousarray(lanes.pack(actions.reshape(*words.shape, lanes.LANES)))

    def _ledger(self, game: Game, points: NDArray[np.float64]) -> Ledger:
        whole = self.scores is None or not (points % 1).any()
        whole &= game.resources is None or game.payoff in _WHOLE_PAYOFFS
        if self.inverse_temperature is None and self.impact == 0 and whole:
            return ordering_ledger(
                points, max(map(abs, game.reward_range)) * game.points_per_reward
            )
        return ExactLedger(lanes.to_blocks(points))

    def _impact(self, blocks: int) -> NoImpact | Impact:
        if self.impact == 0:
            return NoImpact()
        uses = lanes.zeros((self.strategies, blocks), np.float64)
        return Impact(lanes.setting(self.impact), uses, lanes.zeros((blocks,), np.int32))

    def _choice(self, game: Game) -> "Best | Thermal":
        if self.inverse_temperature is None:
            return _BEST_OF_FEW if self.strategies <= _MOST_IN_A_BYTE else _BEST_OF_MANY
        return Thermal(lanes.setting(np.divide(self.inverse_temperature, game.points_per_reward)))

    def footprint(self, game: Game) -> int:
        per_state = 8 if self.tables is None else 16 + lanes.LANES
        if game.resources is not None:
            per_state = tables_bytes(game)
        return (
            lanes.blocks_for(self.n)
            * self.strategies
            * (per_state * game.states + 32 * lanes.LANES)
        )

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

    def second_of_two(
        self, block: int, first: lanes.Block, second: lanes.Block, among: lanes.Word, rng: Any
    ) -> lanes.Word:
        tied = among & lanes.bits(second == first)
        return among & lanes.bits(second > first) | lanes.coins(tied, rng)


_BEST_OF_FEW, _BEST_OF_MANY = (Best(lanes.zeros((1,), count)) for count in (np.int8, float))


@compiled(cache=True)
class Thermal(NamedTuple):
    """Boltzmann weights, relative to the best strategy's."""

    per_point: lanes.Setting

    def weight(self, block: int, standing: lanes.Block, best: lanes.Block) -> lanes.Block:
        return lanes.decay((standing - best) * lanes.at(self.per_point, block))

    def second_of_two(
        self, block: int, first: lanes.Block, second: lanes.Block, among: lanes.Word, rng: Any
    ) -> lanes.Word:
        return lanes.boltzmann((second - first) * lanes.at(self.per_point, block), among, rng)


@compiled(cache=True)
class ClassicalCohort(NamedTuple):
    n: int
    strategy_count: int
    points_per_reward: float
    words: NDArray[np.int64]  # (states, strategies, blocks): a bit for each agent
    ledger: Ledger
    impact: NoImpact | Impact
    choice: Best | Thermal
    choices: NDArray[np.int64]  # (blocks,)

    @property
    def learns_packed(self) -> bool:
        return True

    @property
    def tables(self) -> NDArray[np.int8]:
        """(agents, strategies, states): a copy of the tables."""
        return read_only(lanes.unpack(self.words)[..., : self.n].T)

    @property
    def strategies(self) -> NDArray[np.int8]:
        """`tables`, by the literature's other name for them."""
        return self.tables

    @property
    def scores(self) -> NDArray[np.float64]:
        """(agents, strategies): a copy of the scores, in units of reward."""
        points = lanes.from_blocks(self.ledger.totals() + self.impact.bonuses(), self.n)
        return read_only(points.T / self.points_per_reward)

    def act(self, state: int, rng: np.random.Generator) -> lanes.Packed:
        self.ledger.prepare()
        for block in range(len(self.choices)):
            self.choices[block] = self.choose(state, block, rng)
        return lanes.Packed(self.choices)

    def choose(self, state: int, block: int, rng: np.random.Generator) -> lanes.Word:
        """Pick strategies in proportion to their weights, and return what they say.

        Each strategy in turn replaces the pick with its share of the weight so far.
        """
        points, impact, strategies = self.ledger.points, self.impact, self.strategy_count
        best = impact.standing(points, 0, block)
        for strategy in range(1, strategies):
            lanes.short_loop()
            best = lanes.maximum(best, impact.standing(points, strategy, block))
        actions = self.words[state, 0, block]
        total = self.choice.weight(block, impact.standing(points, 0, block), best)
        impact.adopt(0, block, lanes.EVERYONE)
        for strategy in range(1, strategies):
            weight = self.choice.weight(block, impact.standing(points, strategy, block), best)
            total = total + weight
            disagreeing = actions ^ self.words[state, strategy, block]
            adopters = lanes.bernoulli(weight, total, impact.contested(disagreeing), rng)
            impact.adopt(strategy, block, adopters)
            actions ^= adopters & disagreeing
        return actions

    def learn(self, outcome: Outcome, actions: Any) -> None:
        """Eq. 5."""
        points, one, zero = self.ledger.points, outcome.points, outcome.points_zero
        for block in range(len(self.choices)):
            for strategy in range(self.strategy_count):
                said_one, old = self.words[outcome.state, strategy, block], points[strategy, block]
                points[strategy, block] = lanes.where(said_one, old + one, old + zero)
            self.impact.reward_use(block)


@compiled(cache=True)
class TwoStrategyCohort(ClassicalCohort):
    """The same picks from the same draws, for the usual two strategies, without weights."""

    __slots__ = ()

    def choose(self, state: int, block: int, rng: np.random.Generator) -> lanes.Word:
        points, impact = self.ledger.points, self.impact
        first, second = impact.standing(points, 0, block), impact.standing(points, 1, block)
        actions = self.words[state, 0, block]
        disagreeing = actions ^ self.words[state, 1, block]
        adopters = self.choice.second_of_two(
            block, first, second, impact.contested(disagreeing), rng
        )
        impact.adopt(0, block, lanes.EVERYONE)
        impact.adopt(1, block, adopters)
        return actions ^ adopters & disagreeing
