"""The random streams of a match, which all follow from one seed."""

from typing import TypeAlias

import numpy as np

from minority_env import checks

Seed: TypeAlias = int | np.random.SeedSequence | None

_GAME_STREAM = 0


def seed_sequence(seed: Seed) -> np.random.SeedSequence:
    """Return `seed` as a SeedSequence. None draws a new one from the system."""
    if isinstance(seed, np.random.SeedSequence):
        return seed
    return np.random.SeedSequence(None if seed is None else checks.whole("seed", seed))


class Streams:
    """A generator for the game, and one for each policy's cohort.

    Streams are numbered from the last cohort to the first. So a background draws the same whether
    the seats before it belong to a simulation's cohorts or to an environment's user.
    """

    def __init__(self, seed: Seed, policies: int) -> None:
        self.seed = seed_sequence(seed)
        self.of_game = self.new(_GAME_STREAM)
        self.of_cohorts = [self.new(number) for number in range(policies, 0, -1)]

    def new(self, number: int) -> np.random.Generator:
        """Return a generator that stands at the start of the stream with this number."""
        return np.random.Generator(self._bits(number))

    def reseed(self, seed: Seed) -> None:
        """Start the streams of another seed in the same generators, whose addresses stay valid."""
        self.seed = seed_sequence(seed)
        for number, rng in enumerate([self.of_game, *reversed(self.of_cohorts)]):
            rng.bit_generator.state = self._bits(number).state

    def _bits(self, number: int) -> np.random.SFC64:
        # `seed.spawn` would change the seed, so that using it again would give another game.
        spawn_key = *self.seed.spawn_key, number
        return np.random.SFC64(np.random.SeedSequence(self.seed.entropy, spawn_key=spawn_key))
