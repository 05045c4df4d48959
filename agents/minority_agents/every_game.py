"""Holds the base class of policies that have a cohort for every kind of game."""

from dataclasses import dataclass

from minority_env import Policy

# Each of these says something about the cohorts that `spawn` returns.
_PROMISES = "plays_resources", "plays_graphs", "carried_on"


@dataclass(frozen=True)
class EveryGame(Policy):
    """A policy of this class plays two sides, resources and graphs.

    A user's subclass with a `spawn` of its own may return other cohorts, of which that is not
    known. So it gets the defaults of `Policy` again, unless it makes the promises itself.
    """

    plays_resources = plays_graphs = True

    def __init_subclass__(cls, **settings: object) -> None:
        super().__init_subclass__(**settings)
        replaces_spawn = "spawn" in vars(cls) and EveryGame not in cls.__bases__
        if replaces_spawn:
            for promise in _PROMISES:
                if promise not in vars(cls):
                    setattr(cls, promise, getattr(Policy, promise))
