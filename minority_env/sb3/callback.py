"""Logs how well a population of learners coordinates."""

import numpy as np
from stable_baselines3.common.callbacks import BaseCallback

from minority_env import checks
from minority_env.sb3.vec_env import GamesVecEnv


class VolatilityCallback(BaseCallback):
    """Logs four measures of each `every` rounds of training, averaged over the games.

    - `minority/waste`: the one to judge by. A herd scores badly even if it never moves.
    - `minority/volatility`: the same, but measured from the capacity and not half an agent above.
      A graph has none.
    - `minority/reward_mean`: the controlled seats' mean reward a round, before any normalising.
    - `minority/reward_spread`: the standard deviation of that between the seats of a game. Luck
      alone gives about `every ** -0.5`, and permanent winners and losers give about 1.

    Attributes:
        history: A list of the values for each of those four names, and for "timesteps".
    """

    def __init__(self, every: int = 100) -> None:
        super().__init__()
        self.every = checks.whole("every", every, 1)
        self.history: dict[str, list[float]] = {
            name: []
            for name in ("timesteps", "waste", "volatility", "reward_mean", "reward_spread")
        }

    def _on_training_start(self) -> None:
        env = self.training_env.unwrapped
        if not isinstance(env, GamesVecEnv):
            raise TypeError(
                "VolatilityCallback needs a model that trains on minority_env.sb3.make_vec_env, "
                f"not on a {type(env).__name__}"
            )
        self._env = env
        self._totals_at_last_log = env.totals()
        self._steps = 0

    def _on_step(self) -> bool:
        self._steps += 1
        if self._steps % self.every == 0:
            self._log()
        return True

    def _log(self) -> None:
        before = self._totals_at_last_log
        now = self._env.totals()
        self._totals_at_last_log = now
        rounds = now.rounds - before.rounds
        rewards = (now.rewards - before.rewards).reshape(self._env.games, -1) / rounds
        measures = {
            "waste": (now.waste - before.waste) / rounds,
            "volatility": (now.volatility - before.volatility) / rounds,
            "reward_mean": float(rewards.mean()),
            "reward_spread": float(rewards.std(axis=1).mean()),
        }
        if np.isnan(now.volatility):  # A graph has none.
            del measures["volatility"]
        self.history["timesteps"].append(self.num_timesteps)
        for name, value in measures.items():
            self.history[name].append(value)
            self.logger.record(f"minority/{name}", value)
