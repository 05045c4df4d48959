"""Reads actions in the forms that RL libraries send, and refuses all but 0 and 1."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

_NUMERIC = "biuf"
_MAPPINGS = dict, Mapping  # the first is far quicker to recognise


def _as_array(actions: Any) -> NDArray[Any]:
    try:
        return np.asarray(actions)
    except ValueError:
        raise ValueError("each action must be one number, 0 or 1, not a sequence") from None


def one_action(who: str, action: Any) -> int:
    """`action` as the int 0 or 1."""
    if not isinstance(action, int | np.integer):
        array = _as_array(action)
        if array.dtype.kind not in _NUMERIC:
            raise TypeError(f"the action of {who} must be the number 0 or 1, not {action!r}")
        if array.ndim:
            raise ValueError(
                f"the action of {who} must be one number, 0 or 1, not of shape {array.shape}"
            )
        action = array.item()
    if action not in (0, 1):
        raise ValueError(f"the action of {who} must be 0 or 1, not {action}")
    return int(action)


def from_dict(actions: Mapping[str, Any], agents: list[str]) -> NDArray[np.int64]:
    """The actions of `agents`, in their order."""
    if not isinstance(actions, _MAPPINGS):
        raise TypeError(
            f"actions must be a dict from each agent to 0 or 1, not a {type(actions).__name__}"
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
    try:  # `bytes` reads integers of any type, and quickly
        if not (packed := bytes(chosen)).strip(b"\0\1"):
            return np.frombuffer(packed, np.uint8).astype(np.int64)
    except (TypeError, ValueError):
        pass
    return np.array(list(map(one_action, agents, chosen)), np.int64)


def unknown_agent(agent: object, agents: list[str]) -> ValueError:
    return ValueError(f"there is no agent {agent!r}: the agents are {agents[0]} to {agents[-1]}")


def from_array(actions: ArrayLike, count: int) -> NDArray[np.int64]:
    """`count` actions as contiguous integers. Compiled code checks their range more quickly."""
    array = _as_array(actions)
    if array.shape != (count,):
        raise ValueError(
            f"actions must have shape ({count},), one for each controlled seat of each game, "
            f"not {array.shape}"
        )
    if array.dtype.kind not in "biu":
        check_each(array)
    return np.ascontiguousarray(array, np.int64)


def check_each(actions: NDArray[Any]) -> None:
    """Refuse the first action that is not 0 or 1."""
    if actions.dtype.kind not in _NUMERIC:
        raise TypeError(f"actions must be the numbers 0 and 1, not {actions.dtype} values")
    for index in np.flatnonzero((actions != 0) & (actions != 1))[:1]:
        one_action(f"sub-environment {index}", actions[index])
