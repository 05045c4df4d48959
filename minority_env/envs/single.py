"""`MinorityGame-v0`: Gymnasium's single-agent interface."""

from typing import Any, Unpack

import gymnasium
import numpy as np
from gymnasium.spaces import Discrete

from minority_env import checks
from minority_env.envs.actions import one_action
from minority_env.envs.base import METADATA, OneGameEnv
from minority_env.envs.batch import DEFAULT_N, EnvSettings
from minority_env.envs.observations import Observations
from minority_env.envs.vector import VectorGames
from minority_env.game.policy import as_policies
from minority_env.registry import policy_class


class SingleSeat(OneGameEnv, gymnasium.Env[Observations, Any]):
    """One seat of `parallel_env`'s game, against a background that fills all the others.

    Args:
        n: The number of seats. It is one more than the background's, or else 301.
        **settings: As for `parallel_env`. The default background is half classical agents and half
            Q-learners, with the settings of Zhang et al., arXiv:2509.11161.
    """

    metadata: dict[str, Any] = METADATA

    def __init__(self, n: int | None = None, **settings: Unpack[EnvSettings]) -> None:
        n, settings = _with_one_seat(n, settings)
        self._set_up(1, n, 0, settings)
        self.observation_space = self._batch.observer.space()
        self.action_space = Discrete(2)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observations, dict[str, Any]]:
        """Start an episode. A seed starts everything afresh, the background too."""
        super().reset(seed=None if seed is None else checks.whole("seed", seed))
        return self._reset(seed)[0], {}

    def step(self, action: Any) -> tuple[Observations, float, bool, bool, dict[str, Any]]:
        """Play a round on the side `action`."""
        games = self._batch
        observations, rewards = self._step(np.array([one_action("the agent", action)], np.int64))
        info = {} if games.playing else games.summaries()[0]
        return observations[0], rewards.item(), False, not games.playing, info


def single_seats(
    num_envs: int = 1,
    n: int | None = None,
    max_episode_steps: int | None = None,
    **settings: Unpack[EnvSettings],
) -> VectorGames:
    """What `gymnasium.make_vec` calls: `num_envs` games, each with one controlled seat."""
    if max_episode_steps is not None:
        settings.setdefault("max_cycles", max_episode_steps)
    n, settings = _with_one_seat(n, settings)
    return VectorGames(num_envs, n, **settings)


def _with_one_seat(n: int | None, settings: EnvSettings) -> tuple[int, EnvSettings]:
    """Fill in whichever of `n` and the background is missing."""
    if (given := settings.get("background")) is not None:
        background = as_policies(given)
    else:
        others = checks.whole("n", DEFAULT_N if n is None else n, 1, checks.MAX_AGENTS) - 1
        classical, q_learning = policy_class("classical"), policy_class("q-learning")
        background = classical(others // 2), q_learning(others - others // 2)
    seats = 1 + sum(policy.n for policy in background)
    if n is not None and checks.whole("n", n) != seats:
        raise ValueError(
            f"one agent and a background of {seats - 1} make {seats} seats, not n={n}: "
            "leave n out, or use vector_env to control several seats"
        )
    return seats, {**settings, "background": background}
