"""In independent deep Q-learning, each agent has its own network, optimiser and replay memory."""

import math
from dataclasses import dataclass

import numpy as np
import torch
from numpy.typing import NDArray

from minority_agents.aliases import AnyOutcome, Integers, State
from minority_agents.deep.networks import Networks, parameter_shapes
from minority_env import Game, Parts, Policy, checks
from minority_env._support.arrays import read_only


@dataclass(frozen=True)
class IndependentDQN(Policy):
    """Each agent is a DQN that shares nothing with the others.

    It sees the state's digits, which are the last winners or the actions that it watches. A digit
    gives one input for each of its values but the first: +1 if it is that one, and -1 if not.

    Attributes:
        learning_rate: Adam's. This and the next two may be given for each agent.
        gamma: The discount, in [0, 1).
        epsilon: The chance to pick any action at random instead of the best.
        hidden: The ReLU units in each hidden layer.
        layers: The number of hidden layers.
        replay: The rounds that an agent remembers. With a long memory, all learn the same
            averages and herd.
        batch: How many of those it draws for an update.
        train_every: The rounds between updates.
        target_every: The updates between copies of a network to its target network.
    """

    learning_rate: checks.PerAgent = 0.003
    gamma: checks.PerAgent = 0.9
    epsilon: checks.PerAgent = 0.01
    hidden: int = 16
    layers: int = 1
    replay: int = 32
    batch: int = 8
    train_every: int = 4
    target_every: int = 25

    plays_resources = plays_graphs = True

    def __post_init__(self) -> None:
        super().__post_init__()
        self.store(
            learning_rate=checks.per_agent("learning_rate", self.learning_rate, "(0, 1]", self.n),
            gamma=checks.per_agent("gamma", self.gamma, "[0, 1)", self.n),
            epsilon=checks.per_agent("epsilon", self.epsilon, "[0, 1]", self.n),
            layers=checks.whole("layers", self.layers, 0, 100),
        )
        for name in "hidden", "replay", "batch", "train_every", "target_every":
            self.store(**{name: checks.whole(name, getattr(self, name), 1)})

    def widths(self, game: Game) -> tuple[int, ...]:
        """Return the sizes of the layers, from the inputs to the actions."""
        inputs = game.memory * (_base(game) - 1)
        hidden_layers = [self.hidden] * self.layers
        return inputs, *hidden_layers, game.actions

    def spawn(self, game: Game, rng: np.random.Generator) -> "DQNCohort":
        return DQNCohort(self, game, rng)

    def footprint(self, game: Game) -> int:
        widths = self.widths(game)
        weights = sum(map(math.prod, parameter_shapes(widths)))
        return self.n * (40 * weights + 16 * self.batch * sum(widths) + 16 * self.replay)


def _base(game: Game) -> int:
    """Return the number of values that a digit of the state can have."""
    return game.sides if game.watch is None else game.actions


_EXPERIENCE = np.dtype([("state", "i4"), ("action", "i4"), ("reward", "f4"), ("next_state", "i4")])


@Parts(
    per_agent=["networks", "target_weights", "memories", "remembered"],
    shared=["rounds"],
    anew=["policy", "gamma", "epsilon", "states", "base", "place_values", "reward_unit"],
)
class DQNCohort:
    """Holds each agent's network, target network and replay memory.

    Rewards are divided by the greatest in size, if that is known, so that settings suit any payoff.

    Attributes:
        memories: (agents, replay) experiences, of which each new one replaces the oldest.
        remembered: (agents, 1): how many rounds each has played. Carried agents have played more.
    """

    def __init__(self, policy: IndependentDQN, game: Game, rng: np.random.Generator) -> None:
        def column(setting: checks.PerAgent) -> NDArray[np.float32]:
            return np.full(policy.n, setting, np.float32)[:, None]

        self.networks = Networks(policy.widths(game), column(policy.learning_rate), rng)
        self.target_weights = self.networks.weights.copy()
        self.memories = np.zeros((policy.n, policy.replay), _EXPERIENCE)
        self.remembered = np.zeros((policy.n, 1), np.int64)
        self.rounds = 0

        self.policy = policy
        self.gamma = column(policy.gamma)
        self.epsilon = column(policy.epsilon)
        self.states = game.states
        self.base = _base(game)
        self.place_values = self.base ** np.arange(game.memory)
        greatest = max(map(abs, game.kind.reward_scale(game)))
        self.reward_unit = greatest if 0 < greatest < math.inf else 1.0

    @property
    def q_values(self) -> NDArray[np.float64]:
        """What the networks give in every state, as (agents, states, actions)."""
        return read_only(self.reward_unit * self._values(np.arange(self.states)).astype(float))

    def act(self, state: State, rng: np.random.Generator) -> NDArray[np.int64]:
        values = self._values(np.asarray(state)[..., None])[:, 0]
        n, action_count = values.shape
        explore_draws, action_draws = rng.random((2, n))
        choices: NDArray[np.int64] = values.argmax(1)
        explorers = explore_draws < self.epsilon[:, 0]
        choices[explorers] = action_draws[explorers] * action_count  # Storing it rounds it down.
        return choices

    def learn(self, outcome: AnyOutcome, actions: Integers, rng: np.random.Generator) -> None:
        n, replay = self.memories.shape
        agents = np.arange(n)
        latest = np.empty(n, _EXPERIENCE)
        latest["state"] = outcome.state
        latest["action"] = actions
        latest["reward"] = outcome.reward(actions) / self.reward_unit
        latest["next_state"] = outcome.next_state
        self.memories[agents, self.remembered[:, 0] % replay] = latest
        self.remembered += 1
        self.rounds += 1
        if self.rounds % self.policy.train_every == 0:
            picks = rng.random((n, self.policy.batch)) * np.minimum(self.remembered, replay)
            self.train(self.memories[agents[:, None], picks.astype(np.intp)])
        if self.rounds % (self.policy.train_every * self.policy.target_every) == 0:
            self.target_weights[:] = self.networks.weights

    def train(self, batch: NDArray[np.void]) -> None:
        """Move Q(s, a) towards r + gamma max Q'(s'), for (agents, batch) experiences."""
        target_weights = torch.from_numpy(self.target_weights)
        best = self.networks.outputs(target_weights, self._inputs(batch["next_state"])).amax(2)
        targets = batch["reward"] + self.gamma * best.numpy()

        def losses(weights: torch.Tensor) -> torch.Tensor:
            values = self.networks.outputs(weights, self._inputs(batch["state"]))
            played = values.gather(2, torch.from_numpy(batch["action"].astype(np.int64))[..., None])
            return (played[..., 0] - torch.from_numpy(targets)).square().mean(1)

        self.networks.descend(losses)

    def _inputs(self, states: Integers) -> torch.Tensor:
        """Return the networks' inputs for each state, along a new last axis."""
        digits = states[..., None] // self.place_values % self.base
        matches = (digits[..., None] == np.arange(1, self.base)).reshape(*states.shape, -1)
        return torch.from_numpy(np.where(matches, np.float32(1), np.float32(-1)))

    def _values(self, states: Integers) -> NDArray[np.float32]:
        """Return (agents, states, actions) values, for states that are shared or each agent's."""
        weights = torch.from_numpy(self.networks.weights)
        inputs = self._inputs(states).expand(len(weights), -1, -1)
        return self.networks.outputs(weights, inputs).numpy()
