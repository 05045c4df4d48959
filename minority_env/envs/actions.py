"""Reads actions in the forms that RL libraries send, and refuses all that the game lacks."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any

import numpy as np
from gymnasium.spaces import Discrete, Space
from numpy.typing import ArrayLike, NDArray

_NUMERIC = "biuf"
_MAPPINGS = dict, Mapping  # A dict is far quicker to recognise than a Mapping.


def unknown_agent(agent: object, agents: list[str]) -> ValueError:
    return ValueError(f"there is no agent {agent!r}: the agents are {agents[0]} to {agents[-1]}")


class Choices:
    """The actions open to a seat: the integers from 0 to `count - 1`."""

    def __init__(self, count: int) -> None:
        self.count = count
        self._legal_bytes = bytes(range(min(count, 256)))

    def __str__(self) -> str:
        return "0 or 1" if self.count == 2 else f"from 0 to {self.count - 1}"

    def space(self) -> Space[Any]:
        return Discrete(self.count)

    def one(self, who: str, action: ArrayLike) -> int:
        """Return one action as an int, or refuse it. `who` names the agent in an error."""
        if isinstance(action, int | np.integer):
            number = action
        else:
            array = self._as_array(action)
            if array.dtype.kind not in _NUMERIC:
                raise TypeError(f"the action of {who} must be a number, {self}, not {action!r}")
            if array.ndim:
                raise ValueError(
                    f"the action of {who} must be one number, {self}, not of shape {array.shape}"
                )
            number = array.item()
        if not 0 <= number < self.count or number != int(number):
            raise ValueError(f"the action of {who} must be {self}, not {number}")
        return int(number)

    def from_dict(self, actions: Mapping[str, Any], agents: list[str]) -> NDArray[np.int64]:
        """Return the actions of `agents`, in their order."""
        if not isinstance(actions, _MAPPINGS):
            raise TypeError(
                f"actions must be a dict with each agent's, not a {type(actions).__name__}"
            )
        if list(actions) == agents:
            chosen = list(actions.values())
        elif len(actions) == len(agents) and all(map(actions.__contains__, agents)):
            chosen = list(map(actions.__getitem__, agents))
        elif missing := [agent for agent in agents if agent not in actions]:
            raise ValueError(
                f"every agent must act, but {missing[0]} has no action "
                f"({len(missing)} of {len(agents)} are missing)"
            )
        else:
            known = set(agents)
            stranger = next(agent for agent in actions if agent not in known)
            raise unknown_agent(stranger, agents)
        # `bytes` reads small integers of any type several times more quickly than `one` does. If
        # stripping the legal bytes leaves nothing, then all are legal.
        with suppress(TypeError, ValueError):
            packed = bytes(chosen)
            if not packed.strip(self._legal_bytes):
                return np.frombuffer(packed, np.uint8).astype(np.int64)
        return np.array(list(map(self.one, agents, chosen)), np.int64)

    def from_array(self, actions: ArrayLike, size: int) -> NDArray[np.int64]:
        """Return `size` actions as contiguous integers. The compiled step checks their range."""
        array = self._as_array(actions)
        if array.shape != (size,):
            raise ValueError(
                f"actions must have shape ({size},), one for each controlled seat of each game, "
                f"not {array.shape}"
            )
        if array.dtype.kind not in "biu":
            self.check_each(array)
        return np.ascontiguousarray(array, np.int64)

    def check_each(self, actions: NDArray[Any]) -> None:
        """Refuse the first action that is not a choice."""
        if actions.dtype.kind not in _NUMERIC:
            raise TypeError(f"each action must be a number, {self}, not {actions.dtype} values")
        wrong = (actions < 0) | (actions >= self.count) | (actions != actions.round())
        if wrong.any():
            index = wrong.argmax()
            self.one(f"sub-environment {index}", actions[index])

    def _as_array(self, actions: ArrayLike) -> NDArray[Any]:
        try:
            return np.asarray(actions)
        except ValueError:
            raise ValueError(f"each action must be one number, {self}, not a sequence") from None
