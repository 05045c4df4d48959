"""What PettingZoo's two interfaces share: named agents and their spaces."""

from functools import cached_property
from operator import attrgetter
from typing import Any, Unpack

import numpy as np
from gymnasium.spaces import Space

from minority_env.envs.actions import unknown_agent
from minority_env.envs.base import METADATA, OneGameEnv, refuse_generator
from minority_env.envs.batch import Seeds
from minority_env.envs.observations import Observations
from minority_env.envs.settings import EnvSettings

_BYTES_PER_AGENT = 1_500  # This covers its name, its space and its entries in two steps' dicts.


class NamedSeats(OneGameEnv):
    """One game whose controlled seats are `agent_0`, `agent_1` and so on."""

    metadata: dict[str, Any] = METADATA | {"name": "minority_game_v0", "is_parallelizable": True}

    def __init__(self, n: int | None = None, **settings: Unpack[EnvSettings]) -> None:
        self._set_up(1, n, _BYTES_PER_AGENT, settings)
        with self._batch.allocating():
            self._seat_of = {f"agent_{seat}": seat for seat in range(self.seats)}
        self._names = list(self._seat_of)
        self.possible_agents = self._names.copy()
        self.agents: list[str] = []
        self._seed: np.random.SeedSequence | None = None
        self._observation_space = self._batch.observer.space()

    @cached_property
    def observation_spaces(self) -> dict[str, Space[Observations]]:
        return dict.fromkeys(self._names, self._observation_space)

    @cached_property
    def action_spaces(self) -> dict[str, Space[Any]]:
        return {agent: self._batch.choices.space() for agent in self._names}

    np_random = property(
        attrgetter("_generator"),
        refuse_generator,
        doc="For wrappers such as SuperSuit's `frame_skip_v0`. A seeded reset seeds it.",
    )

    @cached_property
    def _generator(self) -> np.random.Generator:
        return np.random.default_rng(self._seed)

    def _begin(self, seed: Seeds) -> Observations:
        observations = super()._begin(seed)
        if seed is not None:
            self._seed = self._batch.matches[0].streams.seed
            vars(self).pop("_generator", None)
        return observations

    def observation_space(self, agent: str) -> Space[Observations]:
        self._seat(agent)
        return self._observation_space

    def action_space(self, agent: str) -> Space[Any]:
        self._seat(agent)
        return self.action_spaces[agent]

    def _seat(self, agent: str) -> int:
        if agent not in self._seat_of:
            raise unknown_agent(agent, self._names)
        return self._seat_of[agent]

    def _infos(self) -> dict[str, dict[str, Any]]:
        """Return the infos, which are empty until the end, as SuperSuit and TorchRL need."""
        if self._batch.playing:
            return {agent: {} for agent in self._names}
        # SuperSuit passes this flag on to Stable-Baselines3, but never sets it.
        final = self._batch.summaries()[0] | {"TimeLimit.truncated": True}
        return {agent: final.copy() for agent in self._names}
