"""A trained actor as a cohort, to play beside any other policy."""

import copy
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import torch
from tensordict import TensorDict
from torchrl.envs import ExplorationType, set_exploration_type

from minority_agents.from_function import FromFunction, FunctionCohort
from minority_env.envs.observations import Observations
from minority_env.game.rules import Game
from minority_env.torchrl.env import GROUP


@dataclass(frozen=True, eq=False)
class _Snapshot:
    """An actor as it was, as a function from observations to probabilities."""

    actor: Any
    seats: int
    width: int
    actions: int

    def __call__(self, observations: Observations) -> torch.Tensor:
        shape = -(-len(observations) // self.seats), self.seats  # the last game is padded
        rows = torch.from_numpy(np.resize(observations, (*shape, self.width)))
        given = TensorDict({GROUP: TensorDict({"observation": rows}, shape)}, shape[:1])
        if hasattr(self.actor, "get_dist"):
            chances: torch.Tensor = self.actor.get_dist(given).probs
        else:
            with set_exploration_type(ExplorationType.DETERMINISTIC):
                chosen = self.actor(given)[GROUP, "action"]
            chances = torch.nn.functional.one_hot(chosen, self.actions)
        return chances.reshape(-1, self.actions)[: len(observations)]


@dataclass(frozen=True, init=False)
class Trained(FromFunction):
    """`n` agents who play a copy of `actor` as it is now, and learn no more.

    Args:
        n: The number of agents. If it is more than the env had seats, those repeat in turn.
        actor: A `ProbabilisticActor`, whose distribution is sampled, or any other module that
            writes the action, such as a `QValueActor`. It may read the observation only.
        env: The `make_env` that it was trained on, with any transforms that leave the observations
            as they are.
        cache: As for `FromFunction`. It is right only if all the seats share the actor's weights.
    """

    function: _Snapshot = field(repr=False)

    def __init__(self, n: int, actor: Any, env: Any, *, cache: bool = False) -> None:
        if list(getattr(actor, "in_keys", ())) != [(GROUP, "observation")]:
            raise TypeError(
                f"actor must be a TensorDict module that reads {(GROUP, 'observation')} alone, "
                f"not {getattr(actor, 'in_keys', actor)!r:.80}"
            )
        played = getattr(env, "base_env", env)
        specs = [each.observation_spec[GROUP, "observation"] for each in (env, played)]
        if specs[0] != specs[1]:
            raise ValueError(
                "a transform changed the observations: put it in the actor, or use FromFunction"
            )
        copied = copy.deepcopy(actor).cpu().eval()
        snapshot = _Snapshot(copied, played.seats, specs[1].shape[-1], played.game.actions)
        super().__init__(n, snapshot, played.observe, cache=cache)

    def spawn(self, game: Game, rng: np.random.Generator) -> FunctionCohort:
        cohort = super().spawn(game, rng)
        cohort.require(self.function.width, self.function.actions)
        return cohort
