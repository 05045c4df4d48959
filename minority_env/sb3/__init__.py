"""Serves Stable-Baselines3 with a native `VecEnv`, a callback, and trained models as cohorts."""

from importlib.util import find_spec

if find_spec("stable_baselines3") is None:
    raise ModuleNotFoundError(
        "minority_env.sb3 needs Stable-Baselines3: pip install 'minority-env[sb3]'",
        name="stable_baselines3",
    )

from minority_env.sb3.callback import VolatilityCallback
from minority_env.sb3.trained import Trained
from minority_env.sb3.vec_env import GamesVecEnv

__all__ = ["GamesVecEnv", "Trained", "VolatilityCallback", "make_vec_env"]

make_vec_env = GamesVecEnv
