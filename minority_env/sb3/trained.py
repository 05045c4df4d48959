"""A trained model as a cohort, to play beside any other policy."""

import io
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
import torch
from gymnasium.spaces import Box, Discrete
from numpy.typing import NDArray
from stable_baselines3.common.base_class import BaseAlgorithm
from stable_baselines3.common.policies import ActorCriticPolicy, BasePolicy

from minority_env.envs.observations import Feature, Observations, Observe, Observer, as_features
from minority_env.game.payoffs import Outcome
from minority_env.game.policy import Policy
from minority_env.game.rules import Game

_MOST_REMEMBERED = 2**22  # probabilities, for one cohort


class _Scaling(NamedTuple):
    """What a `VecNormalize` had learned. The wrapper itself cannot be pickled twice."""

    mean: tuple[float, ...]
    deviation: tuple[float, ...]
    clip: float

    def apply(self, observations: Observations) -> Observations:
        scaled: NDArray[np.float64] = (observations - np.array(self.mean)) / np.array(
            self.deviation
        )
        return scaled.clip(-self.clip, self.clip).astype(np.float32)


def _scaling(model: BaseAlgorithm) -> _Scaling | None:
    wrapper: Any = model.get_vec_normalize_env()
    if wrapper is None or not wrapper.norm_obs:
        return None
    deviation = np.sqrt(wrapper.obs_rms.var + wrapper.epsilon)
    return _Scaling(tuple(wrapper.obs_rms.mean), tuple(deviation), wrapper.clip_obs)


@dataclass(frozen=True, init=False)
class Trained(Policy):
    """`n` agents who all play a copy of `model` as it is now, and learn no more.

    They see what the controlled seats of an environment would, through the model's `VecNormalize`
    if it has one, and draw their actions from the cohort's own random stream.

    Args:
        n: The number of agents. Their "agent_id" runs from -1 to 1.
        model: A PPO, A2C or DQN model with the actions `Discrete(2)`.
        observe: The features that it was trained on. A model knows them unless a wrapper changed
            its observation space.
        deterministic: Take the best action rather than sample one, or explore as DQN last did.
            Agents who see the same thing then all do the same.
    """

    observe: tuple[Feature, ...]
    deterministic: bool
    _network_class: type[BasePolicy] = field(repr=False)
    _network: bytes = field(repr=False)
    _exploration: float = field(repr=False)
    _scaling: _Scaling | None = field(repr=False)

    def __init__(
        self,
        n: int,
        model: BaseAlgorithm,
        *,
        observe: Observe | None = None,
        deterministic: bool = False,
    ) -> None:
        super().__init__(n)
        if not isinstance(model, BaseAlgorithm):
            raise TypeError(f"model must be a Stable-Baselines3 model, such as PPO, not {model!r}")
        if model.action_space != Discrete(2) or not isinstance(model.observation_space, Box):
            raise ValueError(
                "the model must observe a Box and choose from Discrete(2), "
                f"not {model.observation_space} and {model.action_space}"
            )
        known = getattr(model.observation_space, "features", None)
        if (observe := known if observe is None else observe) is None:
            raise ValueError("the model does not know what it observed: pass observe=(...)")
        features = as_features(observe)
        if known not in (None, features):
            raise ValueError(f"the model observed {known}, not {features}: leave observe out")
        saved: Any = io.BytesIO()
        model.policy.save(saved)
        self.store(
            observe=features,
            deterministic=bool(deterministic),
            _network_class=type(model.policy),
            _network=saved.getvalue(),
            _exploration=0.0 if deterministic else getattr(model, "exploration_rate", 0.0),
            _scaling=_scaling(model),
        )

    def spawn(self, game: Game, rng: np.random.Generator) -> "TrainedCohort":
        saved: Any = io.BytesIO(self._network)
        with torch.random.fork_rng(devices=[]):  # a new network draws weights before it loads them
            network = self._network_class.load(saved, device="cpu")
        network.set_training_mode(False)
        observer = Observer(game, self.observe)
        if (shape := network.observation_space.shape) != (observer.width,):
            raise ValueError(
                f"the model takes observations of shape {shape}, but {self.observe} with memory "
                f"{game.memory} has shape ({observer.width},): use the memory it was trained with"
            )
        return TrainedCohort(self, network, observer)

    def footprint(self, game: Game) -> int:
        return 4_000 * self.n  # the activations of a default network, for both last actions

    def _chances(self, network: BasePolicy, observations: Observations) -> NDArray[np.float64]:
        """For each observation, the probability of choosing side 1."""
        if self._scaling is not None:
            observations = self._scaling.apply(observations)
        if isinstance(network, ActorCriticPolicy) and not self.deterministic:
            with torch.no_grad():
                choice = network.get_distribution(torch.as_tensor(observations))
                chances = choice.log_prob(torch.ones(len(observations))).exp()
            return np.asarray(chances.numpy(), float)
        best, _ = network.predict(observations, deterministic=True)
        return np.where(best, 1 - self._exploration / 2, self._exploration / 2)


class TrainedCohort:
    """Asks the network once about each situation, since a game has few and they keep recurring."""

    def __init__(self, policy: Trained, network: BasePolicy, observer: Observer) -> None:
        self._policy, self._network, self._observer = policy, network, observer
        self._last: tuple[Outcome, NDArray[np.int8]] | None = None
        self._known: dict[tuple[int, float], list[NDArray[np.float64]]] = {}

    def act(self, state: int, rng: np.random.Generator) -> NDArray[np.bool_]:
        if self._last is None:
            chances = self._ask(self._observer.at_start([state], self._policy.n))
        else:
            outcome, actions = self._last
            after_zero, after_one = self._after(outcome._replace(next_state=state))
            chances = np.where(actions, after_one, after_zero)
        return rng.random(self._policy.n) < chances

    def learn(self, outcome: Outcome, actions: NDArray[np.int8]) -> None:
        self._last = outcome, actions

    def _ask(self, observations: Observations) -> NDArray[np.float64]:
        return self._policy._chances(self._network, observations)

    def _after(self, outcome: Outcome) -> list[NDArray[np.float64]]:
        """Each agent's chance of side 1, had it just played 0, and had it just played 1."""
        n, situation = self._policy.n, (outcome.next_state, outcome.payoff)
        if situation not in self._known:
            if len(self._known) * (2 * n + 64) > _MOST_REMEMBERED:
                self._known.clear()
            self._known[situation] = [
                self._ask(self._observer.after(outcome, np.full(n, side, np.int8)))
                for side in (0, 1)
            ]
        return self._known[situation]
