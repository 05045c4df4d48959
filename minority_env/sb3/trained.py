"""A trained model as a cohort, to play beside any other policy."""

import inspect
import io
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import torch
from gymnasium.spaces import Box, Discrete
from numpy.typing import NDArray
from stable_baselines3.common.base_class import BaseAlgorithm
from stable_baselines3.common.policies import BasePolicy
from stable_baselines3.common.vec_env import VecFrameStack, unwrap_vec_wrapper

from minority_agents.from_function import FromFunction, FunctionCohort
from minority_env.envs.observations import Observations, Observe, as_features
from minority_env.game.rules import Game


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


@dataclass(frozen=True)
class _Snapshot:
    """A model's network as it was, as a function from observations to probabilities."""

    network_class: type[BasePolicy]
    saved: bytes = field(repr=False)
    width: int
    actions: int
    greedy: bool
    exploration: float
    scaling: _Scaling | None = field(repr=False)

    @cached_property
    def _network(self) -> Any:
        saved: Any = io.BytesIO(self.saved)
        with torch.random.fork_rng(devices=[]):  # a new network draws weights before it loads them
            network = self.network_class.load(saved, device="cpu")
        network.set_training_mode(False)
        return network

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_network"}

    def __call__(self, observations: Observations) -> Any:
        if self.scaling is not None:
            observations = self.scaling.apply(observations)
        if not self.greedy:
            return self._network.get_distribution(torch.as_tensor(observations)).distribution.probs
        best, _ = self._network.predict(observations, deterministic=True)
        chosen = best[:, None] == np.arange(self.actions)
        return chosen * (1 - self.exploration) + self.exploration / self.actions


@dataclass(frozen=True, init=False)
class Trained(FromFunction):
    """`n` agents who all play a copy of `model` as it is now, and learn no more.

    They see what the controlled seats of an environment would, through the model's `VecNormalize`
    if it has one, and draw their actions from the cohort's own random stream.

    Args:
        n: The number of agents. Their "agent_id" runs from -1 to 1.
        model: A model with `Discrete` actions, such as PPO, A2C, DQN or MaskablePPO. It may be
            neither recurrent nor trained on stacked frames.
        observe: The features that it was trained on. A model knows them unless a wrapper changed
            its observation space.
        deterministic: Take the best action rather than sample one, or explore as DQN last did.
            Agents who see the same thing then all do the same.
    """

    function: _Snapshot = field(repr=False)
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
        known = getattr(model.observation_space, "features", None)
        if (observe := known if observe is None else observe) is None:
            raise ValueError("the model does not know what it observed: pass observe=(...)")
        features = as_features(observe)
        if known not in (None, features):
            raise ValueError(f"the model observed {known}, not {features}: leave observe out")
        saved: Any = io.BytesIO()
        model.policy.save(saved)
        greedy = bool(deterministic) or not hasattr(model.policy, "get_distribution")
        exploration = 0.0 if deterministic else getattr(model, "exploration_rate", 0.0)
        network = type(model.policy), saved.getvalue(), width, actions
        snapshot = _Snapshot(*network, greedy, exploration, _scaling(model))
        super().__init__(n, snapshot, features, cache=True)
        self.store(deterministic=bool(deterministic))

    def spawn(self, game: Game, rng: np.random.Generator) -> FunctionCohort:
        cohort = super().spawn(game, rng)
        cohort.require(self.function.width, self.function.actions)
        return cohort

    def footprint(self, game: Game) -> int:
        return super().footprint(game) + 2_000 * self.n  # the activations of a default network


def _sizes(model: BaseAlgorithm) -> tuple[int, int]:
    """The width of its observations and its number of actions, if it can be played."""
    if not isinstance(model, BaseAlgorithm):
        raise TypeError(f"model must be a Stable-Baselines3 model, such as PPO, not {model!r}")
    seen, chosen = model.observation_space, model.action_space
    if not (isinstance(chosen, Discrete) and isinstance(seen, Box) and len(seen.shape) == 1):
        raise ValueError(
            f"the model must observe a 1-D Box and choose from a Discrete, not {seen} and {chosen}"
        )
    fix = "train one on a long history, such as observe='history:10'"
    if "lstm_states" in inspect.signature(model.policy.forward).parameters:
        raise ValueError(f"a recurrent model cannot be played: {fix}")
    if model.env is not None and unwrap_vec_wrapper(model.env, VecFrameStack) is not None:
        raise ValueError(f"a model of stacked frames cannot be played: {fix}")
    return seen.shape[0], int(chosen.n)
