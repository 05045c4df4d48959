"""Starts the matches of an environment, with their backgrounds settled."""

import copy
from collections.abc import Sequence
from typing import Any

from minority_env.engine.match import Match, Seed, footprint, seed_sequence
from minority_env.engine.simulation import settle
from minority_env.envs.threads import share
from minority_env.game.policy import Policy, Wrapper
from minority_env.game.rules import Game
from minority_env.registry import policy_class

_BYTES_PER_MATCH = 8_000  # Python's objects and the random streams
_KEPT_BYTES = 2**26


class MatchMaker:
    """Makes matches whose backgrounds have played `burn_in` rounds beside coin-flippers.

    It keeps a copy of those that it was lately given seeds for: a whole batch of `games`, or as
    many as fit in 64 MB.
    """

    def __init__(
        self, game: Game, background: Sequence[Policy], burn_in: int, games: int, threads: int
    ) -> None:
        self._game, self._background, self.burn_in = game, background, burn_in
        self._threads, seats = threads, game.n - sum(policy.n for policy in background)
        self._stand_in: Any = policy_class("coin-flip")(seats) if burn_in else None
        each = _BYTES_PER_MATCH + footprint(game, background)
        self._room = max(games, _KEPT_BYTES // each) if burn_in else 0
        self.footprint = (games + self._room) * each
        self._kept: dict[str, Match] = {}

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_kept": {}}

    def fresh(self, seeds: Sequence[Seed], spare: list[Match]) -> list[Match]:
        """A match for each seed. It uses up `spare` ones, which is quicker than making new."""
        matches = [spare.pop() for _ in seeds[: len(spare)]]
        if matches:
            Match.reseed(matches, seeds[: len(matches)])
        matches += [Match(self._game, self._background, seed) for seed in seeds[len(matches) :]]

        def settle_range(first: int, stop: int) -> None:
            for match in matches[first:stop]:
                settle(match, self._stand_in, self.burn_in)
                match.clear_statistics()

        if self.burn_in:
            share(settle_range, len(matches), self._threads)
        return matches

    def repeatable(self, seeds: Sequence[Seed], spare: list[Match]) -> list[Match]:
        """`fresh`, for seeds that may come again."""
        if not self.burn_in:
            return self.fresh(seeds, spare)
        keys = [repr(seed_sequence(seed).state) for seed in seeds]
        wanted = dict(zip(keys, seeds, strict=True))
        found = {key: self._kept.pop(key) for key in wanted if key in self._kept}
        found = {key: match for key, match in found.items() if not match.follow_edits()}
        for oldest in list(self._kept)[: max(0, len(self._kept) + len(wanted) - self._room)]:
            del self._kept[oldest]
        missing = {key: seed for key, seed in wanted.items() if key not in found}
        found.update(zip(missing, self.fresh(list(missing.values()), spare), strict=True))
        self._kept |= found
        return [_copy_of(found[key]) for key in keys]


def _copy_of(match: Match) -> Match:
    """A copy that shares the settings, which never change and may be large."""
    shared: list[Any] = [match.game, match.seed, *match.own_games]
    for policy in match.policies:
        shared += _settings_of(policy)
    return copy.deepcopy(match, {id(setting): setting for setting in shared})


def _settings_of(policy: Policy) -> list[Any]:
    """A policy, any that it wraps, and what they hold, such as a network that trains on."""
    inner = _settings_of(policy.policy) if isinstance(policy, Wrapper) else []
    return [policy, *vars(policy).values(), *inner]
