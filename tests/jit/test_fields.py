"""What a compiled cohort may hold."""

from collections.abc import Callable
from typing import NamedTuple

import numba
import numpy as np
import pytest
from numba.core import event

import minority_env as mg
from learners import Plays
from minority_env._jit.native import Handle

SIDE = 0


@mg.compiled
class Asks(NamedTuple):
    function: Callable

    def act(self, state, rng):
        return np.full(3, self.function(state))

    def learn(self, outcome, actions):
        pass


@mg.compiled
class Reads(NamedTuple):
    sides: tuple

    def act(self, state, rng):
        return self.sides

    def learn(self, outcome, actions):
        pass


def attendance(cohort, n=3):
    return mg.Simulation(Plays(n, lambda n, game: cohort)).run(1).mean_attendance


@pytest.mark.slow
@pytest.mark.parametrize("mark", [lambda function: function, mg.compiled, numba.njit])
def test_a_function_is_compiled_in_and_follows_edits(mark, monkeypatch):
    cohort = Asks(mark(lambda state: SIDE))
    assert attendance(cohort) == 0
    monkeypatch.setitem(globals(), "SIDE", 1)
    assert attendance(cohort) == 3


@pytest.mark.slow
def test_equal_code_that_is_defined_again_is_not_compiled_again():
    def experiment(side):
        class Pair(NamedTuple):
            first: int
            second: int

        @mg.compiled
        class Local(Asks):
            def act(self, state, rng):
                return np.full(3, self.function(Pair(state, side)))

        return attendance(Local(lambda pair: pair.second))

    assert [experiment(0), experiment(1)] == [0, 3]
    with event.install_recorder("numba:compile") as compiles:
        assert [experiment(0), experiment(1)] == [0, 3]
    assert not compiles.buffer


class PerAgent(tuple):
    pass


@pytest.mark.slow
@pytest.mark.parametrize(("kind", "n"), [(PerAgent, 3), (PerAgent, 3001), (tuple, 3001)])
def test_a_number_for_each_agent_becomes_a_read_only_array(kind, n):
    cohort = Reads(kind(float(agent % 3 == 0) for agent in range(n)))
    assert not Handle(cohort).layout.fields[0].writeable
    assert attendance(cohort, n) == (n + 2) // 3


@pytest.mark.parametrize("part", [lambda array: array, lambda array: array[1:].view(np.int64)])
def test_an_array_cannot_be_resized_while_compiled_code_may_read_it(part):
    array = np.zeros(8)
    handle = Handle((1, (part(array),)))
    with pytest.raises(ValueError, match="cannot resize"):
        array.resize(10**6, refcheck=False)
    del handle
    array.resize(10**6, refcheck=False)
