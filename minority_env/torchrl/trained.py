"""Plays a trained TorchRL actor as a cohort, beside any other policy."""

import copy
import math
from collections.abc import Callable, Collection
from dataclasses import dataclass
from functools import partial
from typing import TypeAlias

import numpy as np
import torch
from tensordict import TensorDict
from tensordict.nn import (
    ProbabilisticTensorDictSequential,
    TensorDictModuleBase,
    TensorDictSequential,
)
from torchrl.envs import EnvBase, TensorDictPrimer, Transform, TransformedEnv
from torchrl.modules import EGreedyModule

from minority_env.envs.from_function import FromModel
from minority_env.envs.observations import Observations
from minority_env.torchrl.env import GROUP, MinorityTorchEnv

Key: TypeAlias = str | tuple[str, ...]
Memory: TypeAlias = dict[Key, torch.Tensor]
"""An actor's recurrent states by their keys."""

_OBSERVATION = GROUP, "observation"
_ACTION = GROUP, "action"
_IS_FIRST_ROUND = "is_init"


@dataclass(frozen=True, eq=False)
class _Snapshot:
    """Holds an actor as it was, and is a function from observations to probabilities.

    The actor takes whole games, so each cohort's agents are grouped into games of `seat_count`. A
    cohort's last game is filled up with its first rows again, whose answers are dropped.

    Attributes:
        stages: The actor's modules, in order.
        first_states: What the actor remembers of one game at the start of an episode.
    """

    stages: list[TensorDictModuleBase]
    first_states: Memory
    seat_count: int
    width: int
    actions: int

    def blank_memory(self, n: int) -> Memory:
        """Return what `n` agents remember before their first round."""
        games = math.ceil(n / self.seat_count)
        memory = {key: torch.stack([state] * games) for key, state in self.first_states.items()}
        memory[_IS_FIRST_ROUND] = torch.ones(games, 1, dtype=torch.bool, device="cpu")
        return memory

    def __call__(
        self, observations: Observations, memory: Memory | None = None, *, n: int | None = None
    ) -> torch.Tensor | tuple[torch.Tensor, Memory]:
        """Answer for cohorts of `n` agents each. By default all the rows are one cohort's."""
        n = n or len(observations)
        filled = math.ceil(n / self.seat_count) * self.seat_count
        by_cohort = observations.reshape(-1, n, self.width).take(np.arange(filled) % n, axis=1)
        rows = torch.from_numpy(by_cohort.reshape(-1, self.seat_count, self.width))
        games = len(rows)
        agents = TensorDict({"observation": rows}, (games, self.seat_count))
        data = TensorDict({GROUP: agents}, (games,))
        *body, head = self.stages
        with torch.device("cpu"):
            data.update(memory or {})
            for stage in body:
                data = stage(data)
            if _samples(head):
                chances = head.get_dist(data).probs
            else:
                data = head(data)
                chances = torch.nn.functional.one_hot(data[_ACTION], self.actions)
        by_agent: torch.Tensor = chances.reshape(-1, filled, self.actions)[:, :n].flatten(0, 1)
        if memory is None:
            return by_agent
        return by_agent, self._next_memory(data, memory)

    def _next_memory(self, data: TensorDict, memory: Memory) -> Memory:
        """Carry each state on as TorchRL's primer does: from "next", or else from its own key."""
        states = {
            key: data.get(("next", key), data.get(key, memory[key])) for key in self.first_states
        }
        states[_IS_FIRST_ROUND] = torch.zeros_like(memory[_IS_FIRST_ROUND])
        return states


@dataclass(frozen=True, init=False)
class Trained(FromModel):
    """Each of `n` agents plays a copy of `actor` as it is now, and learns no more.

    As a background, the actor is called once a step, on a batch of all the environment's games.

    Args:
        n: The number of agents. If it is more than the env had seats, those repeat in turn.
        actor: A `ProbabilisticActor`, whose distribution is sampled, or any other module that
            writes the action, such as a `QValueActor`. Beside the observation it may read "is_init"
            and recurrent states that the env primes with zeros. It writes a state under "next", or
            back under the state's own key.
        env: The `make_env` that it was trained on, with any transforms that leave the actions, and
            all that the actor reads, as they are.
        cache: As for `FromFunction`. It is right only if all the seats share the actor's weights.
    """

    def __init__(
        self, n: int, actor: TensorDictModuleBase, env: EnvBase, *, cache: bool = False
    ) -> None:
        if _OBSERVATION not in getattr(actor, "in_keys", ()):
            raise TypeError(
                f"actor must be a TensorDict module that reads {_OBSERVATION}, "
                f"not {getattr(actor, 'in_keys', actor)!r:.80}"
            )
        base_env = env.base_env if isinstance(env, TransformedEnv) else env
        if not isinstance(base_env, MinorityTorchEnv):
            raise TypeError(
                f"env must come from make_env, not be a {type(base_env).__name__}: "
                "for a SerialEnv or a ParallelEnv, pass an env like those in it"
            )
        state_keys = [key for key in actor.in_keys if key not in (_OBSERVATION, _IS_FIRST_ROUND)]
        first_states = {key: _first_state(env, key) for key in state_keys}
        _check_transforms(env, base_env, state_keys)
        stages = _stages(copy.deepcopy(actor).cpu().eval())
        _check_sampling(stages, state_keys)

        width = base_env.observation_spec[_OBSERVATION].shape[-1]
        snapshot = _Snapshot(stages, first_states, base_env.seats, width, base_env.game.actions)
        hidden = snapshot.blank_memory if len(actor.in_keys) > 1 else None
        super().__init__(n, snapshot, base_env.observe, hidden=hidden, cache=cache)

    def function_for_many_cohorts(self) -> Callable[..., object]:
        if self.cache:
            return self.function
        # The actor may treat the seats of a game together, so no game may mix two cohorts.
        function: Callable[..., object] = self.function
        return partial(function, n=self.n)


def _stages(actor: TensorDictModuleBase) -> list[TensorDictModuleBase]:
    """Return an actor's modules in order, without those that explore.

    They are called one by one, since calling the whole actor would set TorchRL's exploration type,
    which all threads share.
    """
    if isinstance(actor, EGreedyModule):
        return []
    is_plain_sequence = type(actor).forward is TensorDictSequential.forward
    if is_plain_sequence or isinstance(actor, ProbabilisticTensorDictSequential):
        parts = actor.module.values() if hasattr(actor.module, "values") else actor.module
        return [stage for part in parts for stage in _stages(part)]
    return [actor]


def _samples(stage: TensorDictModuleBase) -> bool:
    return hasattr(stage, "get_dist")


def _check_sampling(stages: list[TensorDictModuleBase], state_keys: Collection[Key]) -> None:
    """Refuse an actor that uses its sampled action: the cohort draws that after the actor ends."""
    *body, head = stages
    samples_early = any(_samples(stage) and _ACTION in stage.out_keys for stage in body)
    remembers_sample = _samples(head) and any(key in state_keys for key in head.out_keys)
    if samples_early or remembers_sample:
        raise ValueError(
            "the actor goes on to use the action that it samples, but a cohort draws its own: end "
            "the actor with the module that samples, and let it observe 'last_action'"
        )


def _check_transforms(env: EnvBase, base_env: EnvBase, state_keys: Collection[Key]) -> None:
    """Refuse transforms that change what the actor reads or plays, since a cohort runs none."""
    if env.observation_spec[_OBSERVATION] != base_env.observation_spec[_OBSERVATION]:
        raise _transform_error("a transform changed the observations")
    for transform in env.modules():
        if not isinstance(transform, Transform):
            continue
        name = type(transform).__name__
        if _OBSERVATION in transform.out_keys:
            raise _transform_error(f"{name} changed the observations")
        if any(key in state_keys for key in transform.out_keys):
            raise _transform_error(f"{name} changed a state that the actor reads")
        if _ACTION in transform.in_keys_inv:
            raise _transform_error(f"{name} changed the actions")
        if not transform.out_keys and not type(transform).__module__.startswith("torchrl."):
            raise ValueError(
                f"{name} does not declare its out_keys, so it may have changed the observations: "
                "if it did not, pass an env without it, and otherwise put it in the actor"
            )


def _transform_error(cause: str) -> ValueError:
    return ValueError(f"{cause}: put it in the actor, or use FromFunction")


def _first_state(env: EnvBase, key: Key) -> torch.Tensor:
    """Return the recurrent state `key` of one game after a reset, which must be zeros."""
    for primer in env.modules():
        if not isinstance(primer, TensorDictPrimer) or primer.random or primer.single_default_value:
            continue
        if key in primer.primers.keys(True):
            zeros: torch.Tensor = env.observation_spec[key].zero()[0]
            start = primer.default_value[key]
            if not callable(start) and (zeros == start).all():
                return zeros.cpu()
    raise ValueError(
        f"the actor reads {key!r}: it may read only {_OBSERVATION}, 'is_init' and recurrent states "
        "that a TensorDictPrimer of the env sets to 0"
    )
