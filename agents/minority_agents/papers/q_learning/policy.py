"""In tabular Q-learning each agent plays the action of highest value, unless it explores.

    Q(state, action) <- (1 - alpha) Q(state, action) + alpha (reward + gamma max Q(next state))

These are Eqs. 6 and 7 of Zhang et al., arXiv:2509.11161.
"""

from dataclasses import KW_ONLY, dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from minority_agents.every_game import EveryGame
from minority_agents.papers.picking import BEST_OF_MANY, OneOfMany, Thermal
from minority_agents.papers.q_learning.any_actions import AnyActions, Boltzmann, EpsilonGreedy
from minority_agents.papers.q_learning.exploration import Exploration, Softmax, epsilon_greedy
from minority_agents.papers.q_learning.targets import EpsilonAverage, Greedy, SoftmaxAverage, Target
from minority_agents.papers.q_learning.two_sides import TwoSides
from minority_env import Game, Policy, checks, lanes

_INITIAL_SPREAD = 0.005  # This is the value in the authors' program.


@dataclass(frozen=True)
class QLearning(EveryGame):
    """Each agent learns a value for each state and action, starting uniform within +-0.005.

    Every rate is one number, or a sequence with one for each agent.

    Attributes:
        alpha: The learning rate, in (0, 1].
        gamma: The discount, in [0, 1).
        epsilon: The chance to pick any action at random instead of the best one, in [0, 1].
            It is 0.01 unless a temperature is given. Equal values are decided by lot.
        temperature: Explore by softmax instead: pick in proportion to exp(value / temperature).
        target: The next state is worth its best value under "max", and under "expected" the mean
            of its values as the agent would pick them (expected SARSA).
        q_values: (agents, states, actions): the values to start with.
    """

    alpha: checks.PerAgent = 0.1
    gamma: checks.PerAgent = 0.9
    epsilon: checks.PerAgent | None = None
    temperature: checks.PerAgent | None = None
    _: KW_ONLY
    target: str = "max"
    # Users give any array, and `__post_init__` leaves a `checks.AgentArray` or None.
    q_values: Any = None

    def __post_init__(self) -> None:
        super().__post_init__()
        self.store(
            alpha=checks.per_agent("alpha", self.alpha, "(0, 1]", self.n),
            gamma=checks.per_agent("gamma", self.gamma, "[0, 1)", self.n),
            q_values=checks.agent_array(
                "q_values", self.q_values, "[-1e100, 1e100]", self.n, ("states", "actions")
            ),
        )
        checks.one_of("target", self.target, ("max", "expected"))
        if self.epsilon is not None and self.temperature is not None:
            raise ValueError("epsilon and temperature are two ways to explore: leave one as None")
        if self.temperature is None:
            epsilon = 0.01 if self.epsilon is None else self.epsilon
            self.store(epsilon=checks.per_agent("epsilon", epsilon, "[0, 1]", self.n))
        else:
            allowed = "[1e-100, 1e100]"
            self.store(
                temperature=checks.per_agent("temperature", self.temperature, allowed, self.n)
            )

    def spawn(self, game: Game, rng: np.random.Generator) -> TwoSides | AnyActions:
        if game.packable:
            return self._two_sides(game, rng)
        return self._any_actions(game, rng)

    def _two_sides(self, game: Game, rng: np.random.Generator) -> TwoSides:
        blocks = lanes.blocks_for(self.n)
        shape = game.states, blocks
        values = np.empty((2, *shape, lanes.LANES))
        _draw_first_values(values, rng)
        if self.q_values is not None:
            given = self.starting_values(game)
            lanes.from_blocks(values, self.n)[..., self.q_values.agents] = given
        zero, one = values[0], values[1]
        better = lanes.zeros(shape, np.float64)
        worse = lanes.zeros(shape, np.float64)
        np.maximum(zero, one, out=better)
        np.minimum(zero, one, out=worse)
        return TwoSides(
            n=self.n,
            better=better,
            worse=worse,
            played=lanes.pack(one > zero),
            fell_behind=np.zeros(shape, np.int64),
            tied=(one == zero).any(axis=(1, 2)),
            choices=np.zeros(blocks, np.int64),
            alpha=lanes.setting(self.alpha),
            gamma=lanes.setting(self.gamma),
            exploration=self._exploration(),
            target=self._target(),
        )

    def _any_actions(self, game: Game, rng: np.random.Generator) -> AnyActions:
        blocks = lanes.blocks_for(self.n)
        table = lanes.zeros((game.states, game.actions, blocks), np.float64)
        _draw_first_values(table, rng)
        if self.q_values is not None:
            given = self.starting_values(game).swapaxes(0, 1)
            lanes.from_blocks(table, self.n)[..., self.q_values.agents] = given
        return AnyActions(
            n=self.n,
            table=table,
            alpha=lanes.to_blocks(np.broadcast_to(self.alpha, self.n)),
            gamma=lanes.setting(self.gamma),
            choice=self._choice(),
            targets_mean=lanes.Constant(self.target == "expected"),
            prospects=lanes.zeros((blocks,), np.float64),
            choices=lanes.zeros((blocks,), np.int16),
            spare=lanes.to_blocks(lanes.flat(table[0])),
        )

    def carried_on(self, cohort: TwoSides | AnyActions, game: Game) -> Policy:
        return replace(self, q_values=cohort.q_values)

    def starting_values(self, game: Game) -> NDArray[np.number]:
        """Return `q_values` as (actions, states, agents), after checking that they fit `game`."""
        values: NDArray[np.number] = self.q_values.values
        _, states, actions = values.shape
        if (states, actions) != (game.states, game.actions):
            raise checks.CannotPlay(
                f"q_values has {states} states and {actions} actions, but the game has "
                f"{game.states} and {game.actions}: use the settings that they were made for, or "
                "wrap the policy in WithMemory"
            )
        return values.T

    def _choice(self) -> EpsilonGreedy | Boltzmann:
        """Return the way to pick among any number of actions."""
        if self.epsilon is None:
            return Boltzmann(OneOfMany(Thermal(self._inverse_temperature())))
        # The two-sided rule picks those who deviate, who are half of those who explore.
        exploration = epsilon_greedy(np.multiply(self.epsilon, 2).tolist(), self.n)
        return EpsilonGreedy(lanes.setting(self.epsilon), exploration, OneOfMany(BEST_OF_MANY))

    def _exploration(self) -> Exploration:
        """Return the way to pick those who deviate from the better of two sides."""
        if self.epsilon is None:
            return Softmax(self._inverse_temperature())
        return epsilon_greedy(self.epsilon, self.n)

    def _target(self) -> Target:
        """Return the way to value the next state with two sides."""
        if self.target == "max":
            return Greedy()
        if self.epsilon is None:
            return SoftmaxAverage(self._inverse_temperature())
        return EpsilonAverage(lanes.setting(self.epsilon))

    def _inverse_temperature(self) -> lanes.Setting:
        return lanes.setting(1 / np.asarray(self.temperature))

    def footprint(self, game: Game) -> int:
        # With two sides, an agent's two values in a state exist twice while they are put in order.
        per_state = 34 if game.packable else 8 * game.actions
        per_agent = per_state * (game.states + 1) + 64
        return lanes.blocks_for(self.n) * lanes.LANES * per_agent

    def why_no_attractor(self, game: Game) -> str:
        return "Q-learners explore at random, and their values never recur exactly"


def _draw_first_values(values: NDArray[np.float64], rng: np.random.Generator) -> None:
    """Fill `values` with the numbers that `rng.uniform` would give, which is slower."""
    rng.random(out=values)
    values *= 2 * _INITIAL_SPREAD
    values -= _INITIAL_SPREAD
