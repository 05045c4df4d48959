"""Knows the few wrappers that leave a model's observations and actions as the game has them.

Classes are matched exactly, since a subclass may do anything.
"""

import gymnasium
from gymnasium import wrappers
from stable_baselines3.common import vec_env
from stable_baselines3.common.monitor import Monitor

from minority_env.envs.single import SingleSeat
from minority_env.sb3.vec_env import GamesVecEnv

_HARMLESS_VEC_WRAPPERS = vec_env.VecMonitor, vec_env.VecCheckNan
_HARMLESS_WRAPPERS = (
    Monitor,
    wrappers.OrderEnforcing,
    wrappers.PassiveEnvChecker,
    wrappers.RecordEpisodeStatistics,
    wrappers.TimeLimit,
)


def why_observations_are_unknown(env: vec_env.VecEnv | None) -> str | None:
    """Return why a model of `env` may not see the game's own observations, or None if it does.

    One `VecNormalize` is allowed, since `Trained` applies it too.
    """
    if env is None:
        return (
            "it has no env. Load it with the env that it was trained on, as in "
            "PPO.load(path, env=env), which a model that had a VecNormalize needs"
        )
    is_normalized = False
    while isinstance(env, vec_env.VecEnvWrapper):
        if type(env) is vec_env.VecNormalize and not is_normalized:
            is_normalized = True
        elif type(env) not in _HARMLESS_VEC_WRAPPERS:
            return f"its env is wrapped in a {type(env).__name__}"
        env = env.venv

    if type(env) is GamesVecEnv:
        return None
    if type(env) is not vec_env.DummyVecEnv:
        return f"it cannot look into a {type(env).__name__}"
    for single in env.envs:
        while isinstance(single, gymnasium.Wrapper) and type(single) in _HARMLESS_WRAPPERS:
            single = single.env
        if type(single) is not SingleSeat:
            return f"it does not know what a {type(single).__name__} does"
    return None
