"""Offers the games through TorchRL's interface."""

from typing import Unpack

import numpy as np
import torch
from gymnasium.spaces import Box
from numpy.typing import NDArray
from tensordict import TensorDict, TensorDictBase
from torchrl.data import Bounded, Categorical, Composite, TensorSpec, Unbounded
from torchrl.envs import EnvBase

from minority_env import checks
from minority_env.envs.base import ManyGamesEnv
from minority_env.envs.observations import Observations
from minority_env.envs.settings import EnvSettings

GROUP = "agents"
_BYTES_PER_SEAT = 100  # This is for a seat's name, and the tensors of two steps.


class MinorityTorchEnv(ManyGamesEnv, EnvBase):  # type: ignore[misc]
    """Plays `vector_env`'s games as a TorchRL env with the batch size `(games,)`.

    | Key | Shape | Holds |
    |---|---|---|
    | `("agents", "observation")` | (games, seats, width) | The features in `observe` |
    | `("agents", "action")` | (games, seats) | The side or resource |
    | `("agents", "reward")` | (games, seats, 1) | |
    | `"state"` | (games, width) | `state()`, for a centralised critic |
    | `"waste"` | (games, 1) | The episode's so far, and 0 at a reset |
    | `"done"`, `"truncated"`, `"terminated"` | (games, 1) | All games are truncated together |

    Args:
        games: The number of games.
        n: The number of seats in each, with those of the background. It is 301 by default.
        seed: For the first reset, as if given to `set_seed`. Game g gets `seed + g`.
        device: Where the tensors go. The games are played on the CPU.
        **settings: As for `parallel_env`.
    """

    def __init__(
        self,
        games: int = 1,
        n: int | None = None,
        *,
        seed: int | None = None,
        device: torch.device | str = "cpu",
        **settings: Unpack[EnvSettings],
    ) -> None:
        self._set_up(games, n, _BYTES_PER_SEAT, settings)
        super().__init__(device=device, batch_size=(self.games,))
        self._set_seed(seed)
        with self._batch.allocating(), torch.device(device):
            self.group_map = {GROUP: [f"agent_{seat}" for seat in range(self.seats)]}
            self._make_specs()

    @property
    def edge_index(self) -> torch.Tensor | None:
        """The graph's arrows as every environment gives them, but as a tensor."""
        edges = super().edge_index
        return None if edges is None else torch.as_tensor(edges, device=self.device)

    def _make_specs(self) -> None:
        games, seat_count = self.games, self.seats
        self.observation_spec = self._composite(
            {"observation": _bounded(self._batch.observer.space(), games, seat_count)},
            state=_bounded(self.single_state_space, games),
            waste=Unbounded((games, 1), dtype=torch.float32),
        )
        self.action_spec = self._composite(
            {"action": Categorical(self.game.actions, (games, seat_count))}
        )
        reward = Unbounded((games, seat_count, 1), dtype=torch.float32)
        self.reward_spec = self._composite({"reward": reward})
        flag = Categorical(2, (games, 1), dtype=torch.bool)
        flags = {name: flag.clone() for name in ("done", "terminated", "truncated")}
        self.done_spec = Composite(flags, shape=self.batch_size)

    def _composite(self, by_seat: dict[str, TensorSpec], **by_game: TensorSpec) -> Composite:
        """Return a spec with `by_seat` in the agents' group, and `by_game` at its root."""
        group = Composite(by_seat, shape=(self.games, self.seats))
        return Composite({GROUP: group, **by_game}, shape=self.batch_size)

    def _set_seed(self, seed: int | None) -> None:
        self._next_seed = None if seed is None else checks.whole("seed", seed)

    def _reset(self, tensordict: TensorDictBase | None, **options: int | None) -> TensorDictBase:
        _require_all(tensordict, "_reset")
        seed = options.get("seed")
        observations = self._begin(self._next_seed if seed is None else seed)
        self._next_seed = None
        self._waste_sums = np.zeros(self.games)
        return self._results(observations, rewards=None)

    def _step(self, tensordict: TensorDictBase) -> TensorDictBase:
        _require_all(tensordict, "_step")
        is_just_reset = self._batch.playing and self._batch.cycle == 0
        if is_just_reset and self._next_seed is not None:
            raise RuntimeError(
                "the seed came after this episode's reset, so it would not decide the episode: "
                "call collector.reset() after collector.set_seed(), or use make_env(seed=)"
            )
        actions = tensordict[GROUP, "action"]
        shape = self.games, self.seats
        if actions.shape != shape:
            raise ValueError(
                f"actions must have shape {shape}, an index for each seat of each game, "
                f"not {tuple(actions.shape)}"
            )
        chosen = self._batch.choices.from_array(actions.numpy(force=True).ravel(), self._batch.size)
        observations, rewards = self._play(chosen)
        self._batch.add_wastes(self._waste_sums)
        return self._results(observations, rewards)

    def _results(
        self, observations: Observations, rewards: NDArray[np.float64] | None
    ) -> TensorDictBase:
        """Return what a step gives, or without `rewards` what a reset gives."""
        games, seat_count = self.games, self.seats
        by_seat = {"observation": observations}
        if rewards is not None:
            by_seat["reward"] = rewards.astype(np.float32)
        group = {
            name: torch.from_numpy(values.reshape(games, seat_count, -1))
            for name, values in by_seat.items()
        }
        is_over = not self._batch.playing
        waste = self._waste_sums / max(self._batch.cycle, 1)
        by_game = {
            "state": self.state(),
            "waste": waste.astype(np.float32)[:, None],
            "done": np.full((games, 1), is_over),
            "truncated": np.full((games, 1), is_over),
            "terminated": np.zeros((games, 1), bool),
        }
        results = {name: torch.from_numpy(values) for name, values in by_game.items()}
        agents = TensorDict(group, (games, seat_count), self.device)
        return TensorDict({GROUP: agents, **results}, self.batch_size, self.device)

    def render(self, mode: str | None = None) -> object:
        """Return the first game's latest rounds in the env's `render_mode`. `mode` is unused."""
        frames = self._frames()
        return None if frames is None else frames[0]


def _bounded(space: "Box[np.float32]", *batch: int) -> Bounded:
    """Return a spec for a batch of this shape, of which each item lies in `space`."""
    low, high = torch.tensor(space.low), torch.tensor(space.high)
    return Bounded(low, high, space.shape, dtype=torch.float32).expand(*batch, *space.shape)


def _require_all(tensordict: TensorDictBase | None, mask: str) -> None:
    """Refuse a step or a reset for which `mask` picks only some of the games."""
    chosen = None if tensordict is None else tensordict.get(mask, None)
    if chosen is not None and not chosen.all():
        raise ValueError(f"all the games step and reset together: make {mask!r} True for each")
