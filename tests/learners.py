"""Small policies for tests, and a way to compile a function as a cohort's methods are."""

from dataclasses import dataclass
from typing import NamedTuple

import numba
import numpy as np

import minority_env as mg
from minority_env._jit.native import Handle, borrow, numba_type


def call_compiled(function, *arguments, **options):
    lent = Handle(arguments)
    kind, inner = numba_type(lent.layout, **options), numba.njit(function)
    numba.njit(lambda address: inner(*borrow(address, kind)))(lent.address)


@dataclass(frozen=True)
class Plays(mg.Policy):
    """Agents whose cohort `make(n, game)` builds."""

    make: object

    def spawn(self, game, rng):
        return self.make(self.n, game)


@mg.compiled
class Script(NamedTuple):
    """Plays the rows of `moves` in turn."""

    moves: np.ndarray
    turn: np.ndarray

    def act(self, state, rng):
        return self.moves[self.turn[0] % len(self.moves)]

    def learn(self, outcome, actions):
        self.turn[0] += 1


def scripted(*moves, dtype=np.int8):
    moves = np.array(moves, dtype)
    return Plays(moves.shape[1], lambda n, game: Script(moves, np.zeros(1, np.int64)))


class Leaner(NamedTuple):
    """Leans towards what paid in each state. It is valid both as NumPy and as numba."""

    lean: np.ndarray
    rate: float

    def act(self, state, rng):
        return rng.random(self.lean.shape[1]) < self.lean[state]

    def learn(self, outcome, actions):
        self.lean[outcome.state] += self.rate * outcome.reward(actions) * (2 * actions - 1)


@mg.compiled
class CompiledLeaner(Leaner):
    pass


def leaners(n, cohort=CompiledLeaner):
    return Plays(n, lambda n, game: cohort(np.full((game.states, n), 0.5), 0.05))
