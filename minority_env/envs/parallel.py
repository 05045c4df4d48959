"""PettingZoo's parallel interface."""

from collections.abc import Iterable, Mapping
from functools import cached_property
from typing import Any, TypeAlias

from pettingzoo import ParallelEnv

from minority_env.engine.seeding import Seed
from minority_env.envs.named import NamedSeats
from minority_env.envs.observations import Observations

Infos: TypeAlias = dict[str, dict[str, Any]]


class ParallelGame(NamedSeats, ParallelEnv[str, Observations, Any]):  # type: ignore[override]
    """The Minority Game for `n` agents, who all choose a side at once.

    Actions: `Discrete(2)`, the side to join. With `resources` or `abstain` there is one for each.
    Observations: a float32 row with the features in `observe`. The default is the last `memory`
        winners as -1 or +1, the newest last.
    Rewards: +1 for the minority and -1 for the majority, unless `payoff` is given.
    Episodes: truncated after `max_cycles` rounds, and never terminated. The last infos hold the
        episode's waste, volatility, variance and mean attendance, or with resources its waste and
        utilization. All others are empty.

    Args:
        n: The number of seats, with those of the background. It is 301 by default.
        **settings: Those of `EnvSettings`, such as `background` and `observe`, and of `Game`.
    """

    def reset(
        self, seed: Seed = None, options: dict[str, Any] | None = None
    ) -> tuple[dict[str, Observations], Infos]:
        """Start an episode. A seed starts everything afresh, the background too."""
        observations = self._begin(seed)
        self.agents = self._names.copy()
        return self._by_agent(observations), self._infos()

    def step(
        self, actions: Mapping[str, Any]
    ) -> tuple[dict[str, Observations], dict[str, float], dict[str, bool], dict[str, bool], Infos]:
        """Play a round, given every agent's action."""
        self._batch.require_playing()
        observations, rewards = self._play(self._batch.choices.from_dict(actions, self._names))
        if self._batch.playing:
            truncations = self._all_false.copy()
        else:
            truncations = dict.fromkeys(self._names, True)
            self.agents = []
        return (
            self._by_agent(observations),
            self._by_agent(rewards.tolist()),
            self._all_false.copy(),
            truncations,
            self._infos(),
        )

    @cached_property
    def _all_false(self) -> dict[str, Any]:
        return dict.fromkeys(self._names, False)

    def _by_agent(self, values: Iterable[Any]) -> dict[str, Any]:
        named = self._all_false.copy()  # Overwriting a copy is quicker than growing a dict.
        named.update(zip(self._names, values, strict=False))
        return named
