"""Offers the games as a BenchMARL task."""

import hashlib
from collections.abc import Callable
from functools import partial
from typing import Unpack

import cloudpickle
import torch
from benchmarl.environments import TaskClass
from tensordict import TensorDictBase
from torchrl.data import Composite
from torchrl.envs import EnvBase

from minority_env.envs.batch import MAX_GAMES
from minority_env.envs.settings import EnvSettings
from minority_env.torchrl.env import GROUP, MinorityTorchEnv


class _SpacedSeeds(MinorityTorchEnv):
    """Spreads seeds out. Game g gets the seed + g, so seeds 0 and 1 would share most crowds."""

    def _set_seed(self, seed: int | None) -> None:
        super()._set_seed(None if seed is None else seed * MAX_GAMES)


class MinorityTask(TaskClass):  # type: ignore[misc]
    """Makes `make_env` the `task` of a BenchMARL `Experiment`, which then logs `collection/waste`.

    Args:
        n: The number of seats in a game, with those of the background.
        name: What BenchMARL files results under. By default it is the scenario's name or the size,
            with a digest of any other settings.
        **settings: As for `parallel_env`.
    """

    def __init__(
        self, n: int | None = None, *, name: str | None = None, **settings: Unpack[EnvSettings]
    ) -> None:
        env = MinorityTorchEnv(1, n, **settings)
        if env.max_cycles is None:
            raise ValueError("BenchMARL needs episodes that end: give max_cycles a number")
        if name is None:
            name = _default_name(env, settings)
        super().__init__(name, {"n": n, **settings})

    @staticmethod
    def env_name() -> str:
        return "minority"

    def get_env_fun(
        self, num_envs: int, continuous_actions: bool, seed: int | None, device: torch.device | str
    ) -> Callable[[], EnvBase]:
        return partial(_SpacedSeeds, num_envs, seed=seed, device=device, **self.config)

    def supports_continuous_actions(self) -> bool:
        return False

    def supports_discrete_actions(self) -> bool:
        return True

    def max_steps(self, env: EnvBase) -> int:
        return int(env.max_cycles)

    def has_render(self, env: EnvBase) -> bool:
        return bool(env.render_mode == "rgb_array")

    def group_map(self, env: EnvBase) -> dict[str, list[str]]:
        return dict(env.group_map)

    def observation_spec(self, env: EnvBase) -> Composite:
        return Composite({GROUP: env.full_observation_spec_unbatched[GROUP]})

    def state_spec(self, env: EnvBase) -> Composite:
        return Composite(state=env.full_observation_spec_unbatched["state"])

    def action_spec(self, env: EnvBase) -> Composite:
        return env.full_action_spec_unbatched

    def info_spec(self, env: EnvBase) -> None:
        return None

    def action_mask_spec(self, env: EnvBase) -> None:
        return None

    @staticmethod
    def log_info(batch: TensorDictBase) -> dict[str, float]:
        wastes = batch["next", "waste"][batch["next", "done"]]
        return {"collection/waste": float(wastes.mean())} if len(wastes) else {}


def _default_name(env: MinorityTorchEnv, settings: EnvSettings) -> str:
    """Return the scenario's name or the size, with a digest of any settings that it leaves open."""
    name = f"n{env.game.n}" if env.scenario is None else env.scenario.name
    left_out = {"threads", "render_mode"}  # These change no game.
    if isinstance(settings.get("scenario"), str):
        left_out.add("scenario")
    others = sorted(item for item in settings.items() if item[0] not in left_out)
    if not others:
        return name
    return f"{name}-{hashlib.sha256(cloudpickle.dumps(others)).hexdigest()[:8]}"
