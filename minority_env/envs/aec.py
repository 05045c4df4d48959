"""PettingZoo's agent-environment cycle."""

from typing import Any

import numpy as np
from pettingzoo import AECEnv

from minority_env.engine.seeding import Seed
from minority_env.envs.named import NamedSeats
from minority_env.envs.observations import Observations


class AECGame(NamedSeats, AECEnv[str, Observations, Any]):  # type: ignore[override]
    """`parallel_env`'s game, with the same arguments, asking the agents one at a time.

    No agent sees another's choice until the last has chosen and the round is played.
    """

    # PettingZoo's own converter would report a bad action only at the end of the round, and its
    # `_was_dead_step` visits every agent for each one that it retires.

    def reset(self, seed: Seed = None, options: dict[str, Any] | None = None) -> None:
        """Start an episode. A seed starts everything afresh, the background too."""
        self._observations = self._begin(seed)
        self._chosen: list[int] = []
        self.agents = self._names.copy()
        self.agent_selection = self.agents[0]
        self.rewards = dict.fromkeys(self.agents, 0.0)
        self._cumulative_rewards = self.rewards.copy()
        self.terminations = dict.fromkeys(self.agents, False)
        self.truncations = self.terminations.copy()
        self.infos = self._infos()

    def observe(self, agent: str) -> Observations:
        self._batch.require_matches()
        row: Observations = self._observations[self._seat(agent)]
        return row.copy()

    def last(self, observe: bool = True) -> Any:
        self._batch.require_matches()
        return super().last(observe)

    def agent_iter(self, max_iter: int = 2**63) -> Any:
        self._batch.require_matches()
        return super().agent_iter(max_iter)

    def step(self, action: Any) -> None:
        """Take the action of `agent_selection`, which is None once the episode is truncated."""
        if self.agents and self.truncations[self.agent_selection]:
            self._retire(action)
            return
        self._batch.require_playing()
        chosen = self._chosen
        chosen.append(self._batch.choices.one(self.agent_selection, action))
        self._cumulative_rewards[self.agent_selection] = 0.0
        if len(chosen) == len(self._names):
            self._play_round()
        elif len(chosen) == 1:
            self._clear_rewards()
        self.agent_selection = self._names[len(self._chosen)]  # Playing a round empties that.

    def _clear_rewards(self) -> None:
        self.rewards = dict.fromkeys(self.agents, 0.0)

    def _play_round(self) -> None:
        actions = np.array(self._chosen, np.int64)
        self._chosen.clear()
        self._observations, rewards = self._play(actions)
        self.rewards = dict(zip(self._names, rewards.tolist(), strict=True))
        self._cumulative_rewards = self.rewards.copy()
        self.truncations = dict.fromkeys(self._names, not self._batch.playing)
        self.infos = self._infos()

    def _retire(self, action: Any) -> None:
        if action is not None:
            raise ValueError(
                f"the episode is over, so the action of {self.agent_selection} must be None, "
                f"not {action!r}"
            )
        if len(self.agents) == len(self._names):
            self._clear_rewards()
        agent = self.agents.pop(0)
        del self.rewards[agent], self._cumulative_rewards[agent], self.infos[agent]
        del self.terminations[agent], self.truncations[agent]
        if self.agents:
            self.agent_selection = self.agents[0]
