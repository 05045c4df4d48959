"""Keeps a model's network as it was, in a form that can be compared, pickled and played."""

import copy
import io
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple, TypeAlias

import cloudpickle
import numpy as np
import torch
from numpy.typing import NDArray
from stable_baselines3.common.base_class import BaseAlgorithm
from stable_baselines3.common.distributions import CategoricalDistribution
from stable_baselines3.common.policies import BasePolicy
from stable_baselines3.common.running_mean_std import RunningMeanStd

from minority_env.envs.observations import Observations

Chances: TypeAlias = NDArray[np.floating]
"""(agents, actions): the probability of each action."""

Memory: TypeAlias = NDArray[np.float32]
"""(agents, 2, layers, units): an LSTM's hidden state and its cell state."""


class Scaling(NamedTuple):
    """Holds what a `VecNormalize` had learned, since that wrapper cannot be pickled twice."""

    mean: tuple[float, ...]
    deviation: tuple[float, ...]
    clip: float

    def apply(self, observations: Observations) -> Observations:
        centred: NDArray[np.float64] = observations - np.array(self.mean)
        scaled: NDArray[np.float64] = centred / np.array(self.deviation)
        return scaled.clip(-self.clip, self.clip).astype(np.float32)


def scaling_of(model: BaseAlgorithm) -> Scaling | None:
    """Return how the model's env normalises observations, or None if it does not."""
    wrapper = model.get_vec_normalize_env()
    if wrapper is None or not wrapper.norm_obs:
        return None
    moments = wrapper.obs_rms
    assert isinstance(moments, RunningMeanStd)  # Only a `Dict` space has several.
    deviation = np.sqrt(moments.var + wrapper.epsilon)
    return Scaling(tuple(moments.mean), tuple(deviation), wrapper.clip_obs)


def save_network(network: BasePolicy) -> bytes:
    """Return the network as bytes, in evaluation mode and without its optimiser.

    Its own `save` forgets an LSTM's sizes, and its own `load` draws from PyTorch's generator.
    """
    # The distribution of its last call may hold gradients, which cannot be copied.
    last_distribution = getattr(getattr(network, "action_dist", None), "distribution", None)
    left_out = {id(network.optimizer): None, id(last_distribution): None}
    bare_network = copy.deepcopy(network, left_out)
    bare_network.set_training_mode(False)
    saved = io.BytesIO()
    torch.save(bare_network.cpu(), saved, pickle_module=cloudpickle)
    return saved.getvalue()


@dataclass(frozen=True)
class Snapshot:
    """Calls a saved network as a function from observations to probabilities.

    Attributes:
        greedy: Whether it takes the likeliest action, and does not sample.
        exploration: The chance that a DQN takes any action at random.
    """

    saved_network: bytes = field(repr=False)
    width: int
    actions: int
    greedy: bool
    exploration: float
    scaling: Scaling | None = field(repr=False)

    @cached_property
    def _network(self) -> Any:  # Each algorithm's network has other methods.
        return torch.load(io.BytesIO(self.saved_network), "cpu", weights_only=False)

    def __getstate__(self) -> dict[str, object]:
        return {name: value for name, value in vars(self).items() if name != "_network"}

    def blank_memory(self, n: int) -> Memory:
        """Return what `n` recurrent agents remember at the start of an episode."""
        layers, _, units = self._network.lstm_hidden_state_shape
        return np.zeros((n, 2, layers, units), np.float32)

    def __call__(
        self, observations: Observations, memory: Memory | None = None
    ) -> Chances | tuple[Chances, Memory]:
        if self.scaling is not None:
            observations = self.scaling.apply(observations)
        network = self._network
        if not hasattr(network, "get_distribution"):  # It is a DQN's, and has only values.
            best, _ = network.predict(observations, deterministic=True)
            return self._favouring(best)
        rows = torch.from_numpy(observations)
        if memory is None:
            return self._chances(network.get_distribution(rows))
        states = tuple(torch.from_numpy(memory).movedim(0, 2).contiguous())
        episode_starts = rows.new_zeros(len(rows))
        distribution, states = network.get_distribution(rows, states, episode_starts)
        return self._chances(distribution), torch.stack(states).movedim(2, 0).numpy()

    def _chances(self, distribution: CategoricalDistribution) -> Chances:
        chances: Chances = distribution.distribution.probs.numpy()
        if self.greedy:
            return self._favouring(chances.argmax(axis=1))
        return chances

    def _favouring(self, best: NDArray[np.integer]) -> Chances:
        """Return the chances of agents who play their `best` action, unless they explore."""
        chances = np.full((len(best), self.actions), self.exploration / self.actions)
        chances[np.arange(len(best)), best] += 1 - self.exploration
        return chances
