"""`MinorityGame-v0`: Gymnasium's single-agent interface."""

from typing import Any, Unpack

import gymnasium
import numpy as np
from gymnasium.vector import AutoresetMode

from minority_env import checks
from minority_env.envs.base import METADATA, OneGameEnv, refuse_generator
from minority_env.envs.observations import Observations
from minority_env.envs.settings import EnvSettings, resolve
from minority_env.envs.vector import VectorGames


class SingleSeat(OneGameEnv, gymnasium.Env[Observations, Any]):
    """One seat of `parallel_env`'s game, against a background that fills all the others.

    Args:
        n: The number of seats. It is one more than the background's, or else 301.
        **settings: As for `parallel_env`. The default background is half classical agents and half
            Q-learners, with the settings of Zhang et al., arXiv:2509.11161.
    """

    metadata: dict[str, Any] = METADATA
    np_random = vars(gymnasium.Env)["np_random"].setter(refuse_generator)

    def __init__(self, n: int | None = None, **settings: Unpack[EnvSettings]) -> None:
        self._set_up(1, n, 0, settings, one_seat=True)
        self.observation_space = self._batch.observer.space()
        self.action_space = self._batch.choices.space()

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observations, dict[str, Any]]:
        """Start an episode. A seed starts everything afresh, the background too."""
        super().reset(seed=None if seed is None else checks.whole("seed", seed))
        return self._begin(seed)[0], {}

    def step(self, action: Any) -> tuple[Observations, float, bool, bool, dict[str, Any]]:
        """Play a round on the side `action`."""
        batch = self._batch
        observations, rewards = self._play(np.array([batch.choices.one("the agent", action)]))
        if batch.playing:
            return observations[0], rewards.item(), False, False, {}
        # TorchRL reads each value's dtype.
        info = {name: np.float64(value) for name, value in batch.summaries()[0].items()}
        return observations[0], rewards.item(), False, True, info


def single_seats(
    num_envs: int = 1,
    n: int | None = None,
    max_episode_steps: int | None = None,
    autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
    **settings: Unpack[EnvSettings],
) -> VectorGames:
    """Return `num_envs` games, each with one controlled seat. `gymnasium.make_vec` calls this."""
    n, settings = resolve(n, settings, one_seat=True)
    env = VectorGames(num_envs, n, autoreset_mode=autoreset_mode, **settings)
    if max_episode_steps not in (None, -1):  # Like a `TimeLimit`, it can only shorten an episode.
        limit = checks.whole("max_episode_steps", max_episode_steps, 1)
        env.max_cycles = min(limit, env.max_cycles or limit)
    return env
