"""A trained model as a cohort, to play beside any other policy."""

import copy
import io
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

import cloudpickle
import numpy as np
import torch
from gymnasium.spaces import Box, Discrete
from numpy.typing import NDArray
from stable_baselines3.common import vec_env
from stable_baselines3.common.base_class import BaseAlgorithm

from minority_env.envs.features import Observe, as_features
from minority_env.envs.from_function import FromModel
from minority_env.envs.observations import Observations
from minority_env.sb3.wrappers import why_observations_are_unknown


class _Scaling(NamedTuple):
    """What a `VecNormalize` had learned. The wrapper itself cannot be pickled twice."""

    mean: tuple[float, ...]
    deviation: tuple[float, ...]
    clip: float

    def apply(self, observations: Observations) -> Observations:
        centred: NDArray[np.float64] = observations - np.array(self.mean)
        scaled: NDArray[np.float64] = centred / np.array(self.deviation)
        return scaled.clip(-self.clip, self.clip).astype(np.float32)


def _scaling(model: BaseAlgorithm) -> _Scaling | None:
    wrapper: Any = model.get_vec_normalize_env()
    if wrapper is None or not wrapper.norm_obs:
        return None
    deviation = np.sqrt(wrapper.obs_rms.var + wrapper.epsilon)
    return _Scaling(tuple(wrapper.obs_rms.mean), tuple(deviation), wrapper.clip_obs)


def _saved(network: Any) -> bytes:
    """The network alone. Its own `save` forgets an LSTM's sizes, and its `load` draws weights."""
    last_distribution = getattr(getattr(network, "action_dist", None), "distribution", None)
    alone = copy.deepcopy(network, {id(network.optimizer): None, id(last_distribution): None})
    alone.set_training_mode(False)
    torch.save(alone.cpu(), saved := io.BytesIO(), pickle_module=cloudpickle)
    return saved.getvalue()


@dataclass(frozen=True)
class _Snapshot:
    """A model's network as it was, as a function from observations to probabilities."""

    saved: bytes = field(repr=False)
    width: int
    actions: int
    greedy: bool
    exploration: float
    scaling: _Scaling | None = field(repr=False)

    @cached_property
    def _network(self) -> Any:
        return torch.load(io.BytesIO(self.saved), "cpu", weights_only=False)

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_network"}

    def blank_memory(self, n: int) -> NDArray[np.float32]:
        """An LSTM's two states at the start of an episode."""
        layers, _, size = self._network.lstm_hidden_state_shape
        return np.zeros((2, layers, n, size), np.float32)

    def __call__(self, observations: Observations, memory: Any = None) -> Any:
        if self.scaling is not None:
            observations = self.scaling.apply(observations)
        network, seen = self._network, torch.from_numpy(observations)
        if not hasattr(network, "get_distribution"):
            return self._one_hot(network.predict(observations, deterministic=True)[0])
        if memory is None:
            return self._chances(network.get_distribution(seen))
        states, starts = tuple(torch.from_numpy(memory)), seen.new_zeros(len(seen))
        distribution, states = network.get_distribution(seen, states, starts)
        return self._chances(distribution), torch.stack(states).numpy()

    def _chances(self, distribution: Any) -> Any:
        chances = distribution.distribution.probs.numpy()
        return self._one_hot(chances.argmax(axis=1)) if self.greedy else chances

    def _one_hot(self, best: NDArray[np.integer]) -> Any:
        chosen = best[:, None] == np.arange(self.actions)
        return chosen * (1 - self.exploration) + self.exploration / self.actions


@dataclass(frozen=True, init=False)
class Trained(FromModel):
    """`n` agents who all play a copy of `model` as it is now, and learn no more.

    They see what the controlled seats of an environment would, through the model's `VecNormalize`
    if it has one, and draw their actions from the cohort's own random stream.

    Args:
        n: The number of agents. Their "agent_id" runs from -1 to 1.
        model: A model with `Discrete` actions, such as PPO, DQN, MaskablePPO or RecurrentPPO, whose
            agents each have their own memory. It may not be trained on stacked frames.
        observe: The features that it was trained on. Giving them declares that no wrapper
            changed them. They are required if the model has no env, if its envs are in other
            processes, or if it has any wrapper but those that are known to change nothing.
        deterministic: Take the best action rather than sample one, or explore as DQN last did.
            Agents who see the same thing then all do the same.
    """

    cache: bool = field(default=True, kw_only=True, repr=False)
    deterministic: bool = False

    def __init__(
        self,
        n: int,
        model: BaseAlgorithm,
        *,
        observe: Observe | None = None,
        deterministic: bool = False,
    ) -> None:
        width, actions = _sizes(model)
        features = _features(model, observe)
        exploration = 0.0 if deterministic else getattr(model, "exploration_rate", 0.0)
        snapshot = _Snapshot(
            _saved(model.policy), width, actions, bool(deterministic), exploration, _scaling(model)
        )
        hidden = snapshot.blank_memory if hasattr(model.policy, "lstm_actor") else None
        super().__init__(n, snapshot, features, hidden=hidden, cache=hidden is None)
        self.store(deterministic=bool(deterministic))


def _features(model: BaseAlgorithm, observe: Observe | None) -> tuple[str, ...]:
    """Return the features that the model was trained on: as declared, or else as is certain."""
    recorded: tuple[str, ...] | None = getattr(model.observation_space, "features", None)
    if observe is not None:
        declared = as_features(observe)
        if recorded not in (None, declared):
            raise ValueError(
                f"the model observed {recorded}, not {declared}: leave observe out, or give those"
            )
        return declared

    doubt = why_observations_are_unknown(model.env)
    if recorded is None:
        doubt = doubt or "its observation space names no features"
    elif doubt is None:
        return recorded
    raise ValueError(
        f"Trained cannot tell what the model observed, because {doubt}. If no wrapper but a "
        f"VecNormalize in model.env changed the observations, pass observe={recorded or '(...)'}. "
        "Otherwise make the same change in a FromFunction"
    )


def _sizes(model: BaseAlgorithm) -> tuple[int, int]:
    """The width of its observations and its number of actions, if it can be played."""
    if not isinstance(model, BaseAlgorithm):
        raise TypeError(f"model must be a Stable-Baselines3 model, such as PPO, not {model!r}")
    seen, chosen = model.observation_space, model.action_space
    if not (isinstance(chosen, Discrete) and isinstance(seen, Box) and len(seen.shape) == 1):
        raise ValueError(
            f"the model must observe a 1-D Box and choose from a Discrete, not {seen} and {chosen}"
        )
    if model.env is not None and vec_env.is_vecenv_wrapped(model.env, vec_env.VecFrameStack):
        raise ValueError(
            "a model of stacked frames cannot be played: train one on a long history, such as "
            "observe='history:10'"
        )
    return seen.shape[0], int(chosen.n)
