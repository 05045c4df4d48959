"""The features that a controlled seat may observe, and the columns that each one takes."""

import re
from collections.abc import Iterable
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from minority_env import checks
from minority_env.game.rules import Game

Observe: TypeAlias = str | Iterable[str]
"""One feature's name, or several in the order of their columns."""

FEATURES = (
    "history",
    "attendance",
    "capacity",
    "last_action",
    "last_reward",
    "agent_id",
    "one_hot_id",
    "neighbors",
    "return",
)
MAX_HISTORY = 100_000

_ONLY_IN_SOME_KINDS = {
    "capacity": "only side 1's capacity in one game can move",
    "return": "only a market has a return",
}
"""The features that a game has only if they are its kind's `own_features`, each with the reason."""


class Coding(NamedTuple):
    """How many columns show one thing. One column holds -1 or +1, and more are one-hot."""

    side: int
    """The columns of a winner or an attendance."""
    action: int
    digit: int
    """The columns of a digit of the state, which is a winner, or under `watch` an action."""


def coding_of(game: Game) -> Coding:
    """Return how a game's sides, actions and states are shown."""
    if not game.has_resources:
        return Coding(side=1, action=1, digit=1)
    digit = game.sides if game.watch is None else game.actions
    return Coding(side=game.sides, action=game.actions, digit=digit)


def digits_of(game: Game) -> NDArray[np.int64]:
    """Return how many digits the game's one state has, or in a local game each agent's."""
    if game.watch is not None:
        return game.watch.degrees
    return np.full(game.n if game.local else 1, game.memory)


def as_features(observe: Observe) -> tuple[str, ...]:
    """Return one feature or several as a checked tuple."""
    if isinstance(observe, set | frozenset) or not isinstance(observe, Iterable):
        raise TypeError(f"observe must list features in order, such as {FEATURES}, not {observe!r}")
    features = (observe,) if isinstance(observe, str) else tuple(observe)
    names = names_of(features)
    if not names or len(set(names)) < len(names):
        raise ValueError(f"observe must name at least one feature, each once, not {observe!r}")
    return features


def names_of(features: Iterable[str]) -> list[str]:
    """Return the features' names, in which "history:10" is "history"."""
    names = []
    for feature in features:
        if _given_length(feature) is None:
            what = "a feature to observe, unless a history such as 'history:10',"
            checks.one_of(what, feature, FEATURES)
        names.append(feature.partition(":")[0])
    return names


def history_length(game: Game, features: Iterable[str]) -> int:
    """Return how many winners are observed, which is the game's memory unless a feature says."""
    for feature in features:
        if (length := _given_length(feature)) is not None:
            return length
    return game.memory


def _given_length(feature: object) -> int | None:
    if isinstance(feature, str) and (found := re.fullmatch(r"history:(\d+)", feature)):
        return checks.whole("the length of a history", int(found[1]), 1, MAX_HISTORY)
    return None


def check_observable(game: Game, features: tuple[str, ...]) -> None:
    """Refuse a feature that this game cannot show."""
    if history_length(game, features) > game.memory and (game.history != "real" or game.watch):
        raise checks.CannotPlay(
            f"only a real history goes back further than the memory of {game.memory}: "
            "observe 'history', or raise the memory"
        )
    for name, reason in _ONLY_IN_SOME_KINDS.items():
        if name in features and name not in game.kind.own_features:
            raise checks.CannotPlay(f"{reason}: do not observe {name!r}")
    if "neighbors" in features and not game.local:
        raise checks.CannotPlay("only a game with graph or watch has 'neighbors' to observe")


def exceeds_state(game: Game, observe: Observe) -> bool:
    """Return whether these features tell more of the others' play than the game's state does."""
    features = as_features(observe)
    if "attendance" in features or "return" in features:
        return True
    if history_length(game, features) > game.memory:
        return True
    # The size of a reward tells the attendance, or in a market the return.
    rewards_vary_in_size = game.payoff != "sign" or "return" in game.kind.own_features
    if "last_reward" in features and rewards_vary_in_size:
        return True
    # Under `watch` alone, the neighbours' actions are the state.
    return "neighbors" in features and game.kind.has_group_per_agent
