"""Users' own learners, compiled and not."""

import pickle
import textwrap
from types import ModuleType
from typing import NamedTuple

import cloudpickle
import numba
import numpy as np
import pytest
from numba.core import event

import minority_env as mg
from learners import CompiledLeaner, Leaner, Plays, leaners, scripted
from minority_agents import Classical, QLearning
from minority_env.testing import PolicyError, check_policy

pytestmark = pytest.mark.slow  # each compiles a class


def test_compiled_and_python_cohorts_play_alike_beside_bundled_ones():
    compiled, python = (
        mg.Simulation([Classical(9), leaners(70, cohort), QLearning(12)], seed=0).record(300)
        for cohort in (CompiledLeaner, Leaner)
    )
    np.testing.assert_array_equal(compiled.actions, python.actions)


def test_a_pytorch_learner_plays():
    torch = pytest.importorskip("torch")

    class Reinforce:
        def __init__(self, n, game):
            self.logits = torch.zeros(game.states, n, requires_grad=True)

        def act(self, state, rng):
            return torch.as_tensor(rng.random(self.logits.shape[1])) < self.logits[state].sigmoid()

        def learn(self, outcome, actions):
            choice = torch.distributions.Bernoulli(logits=self.logits[outcome.state])
            gain = choice.log_prob(torch.tensor(actions).float())
            (step,) = torch.autograd.grad(gain, self.logits, torch.tensor(outcome.reward(actions)))
            self.logits.data += step

    check_policy(Plays(3, Reinforce), rounds=20)
    sim = mg.Simulation([Plays(3, Reinforce), scripted([1] * 8)], seed=0)
    sim.run(100)
    assert sim.run(100).cohort_reward[0] > 0.8  # it has learned to shun the crowd


CELLS = {
    "setting": "SIDE = 0",
    "helper": "def side(): return SIDE",
    "learner": """
        @mg.compiled
        class Stubborn(NamedTuple):
            def act(self, state, rng):
                return np.full(3, self.choice())
            def choice(self):
                return side()
            def learn(self, outcome, actions):
                pass
        policy = Plays(3, lambda n, game: Stubborn())
    """,
}


def notebook():
    cells = {"__name__": "__main__", "mg": mg, "np": np, "NamedTuple": NamedTuple, "Plays": Plays}
    for source in CELLS.values():
        exec(textwrap.dedent(source), cells)
    return cells


def test_editing_any_cell_of_a_notebook_never_runs_old_code():
    cells = notebook()

    def attendance_after(source):
        exec(textwrap.dedent(source), cells)
        return mg.Simulation(cells["policy"]).run(1).mean_attendance

    assert attendance_after("") == 0
    assert attendance_after("SIDE = 1") == 3
    assert attendance_after("def side(): return 1 - SIDE") == 0
    assert attendance_after(CELLS["learner"].replace("return side()", "return 1 - side()")) == 3
    assert attendance_after("SIDES = np.array([0])\ndef side(): return SIDES[0]") == 3
    assert attendance_after("SIDES[0] = 1") == 0


def test_a_game_in_progress_follows_an_edit_even_after_check_policy():
    cells = notebook()
    check_policy(cells["policy"])
    sim, env = mg.Simulation(cells["policy"]), mg.parallel_env(5, background=cells["policy"])
    env.reset()
    assert sim.run(1).mean_attendance == 0
    cells["SIDE"] = 1
    assert sim.run(1).mean_attendance == 3
    env.reset()
    env.step(dict.fromkeys(env.agents, 0))
    assert env.statistics().mean_attendance == 3


def test_edits_are_followed_through_modules_closures_and_numba_s_own_functions():
    package, package.rules = ModuleType("package"), ModuleType("package.rules")
    package.rules.mg = mg
    exec("SIDES = 0, 0\n@mg.compiled\ndef side(at=0): return SIDES[at]", vars(package.rules))
    third = 0

    def second():
        return package.rules.SIDES[1]

    @numba.njit
    def last():
        return third

    @mg.compiled
    class Reads(Leaner):
        def act(self, state, rng):
            return np.array([package.rules.side(), second(), last()])

    def actions():
        return mg.Simulation(leaners(3, Reads)).record(1).actions[0].tolist()

    assert actions() == [0, 0, 0]
    package.rules.SIDES = 1, 1
    assert actions() == [1, 1, 0]
    third = 1
    assert actions() == [1, 1, 1]


def test_a_global_that_merely_shares_an_attribute_s_name_causes_no_compilation():
    cells = notebook()
    mg.Simulation(cells["policy"])
    cells["choice"] = cells["full"] = 5
    with event.install_recorder("numba:compile") as compiles:
        mg.Simulation(cells["policy"])
    assert not compiles.buffer


def test_a_notebook_s_learner_survives_pickling():
    sim = mg.Simulation(notebook()["policy"])
    assert pickle.loads(cloudpickle.dumps(sim)).run(5).mean_attendance == 0


def test_a_subclass_of_a_bundled_cohort_runs_its_own_code():
    original = type(mg.Simulation(QLearning(3)).cohorts[0])

    class NeverLearns(original):
        def learn(self, outcome, actions):
            pass

    make = lambda n, game: NeverLearns(*QLearning(n).spawn(game, np.random.default_rng(0)))  # noqa: E731
    sim = mg.Simulation(Plays(3, make))
    sim.run(100)
    assert np.abs(sim.cohorts[0].q_values).max() <= 0.005


def test_code_that_cannot_compile_is_reported_with_its_line():
    @mg.compiled
    class Misspelt(Leaner):
        def learn(self, outcome, actions):
            self.lean[:] = self.lean.no_such_method()

    with pytest.raises(mg.CompilationError) as caught:
        mg.Simulation(leaners(3, Misspelt))
    message = str(caught.value)
    assert "Plays cannot be compiled" in message
    assert "test_plugins.py" in message
    assert "self.lean[:] = self.lean.no_such_method()" in message
    assert "drop @compiled" in message
    assert len(message.splitlines()) < 15


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda n, game: CompiledLeaner([0.5], 0.1), "value of type list"),
        (lambda n, game: None, "must return a cohort with act and learn"),
    ],
)
def test_a_cohort_that_cannot_be_seated_is_explained(make, message):
    with pytest.raises(TypeError, match=message):
        mg.Simulation(Plays(3, make))


@mg.compiled
class AssignsAField(Leaner):
    def learn(self, outcome, actions):
        self.lean += 1


@mg.compiled
class ForgetsTheGenerator(Leaner):
    def act(self, state):
        return self.lean[state] > 0.5


@pytest.mark.parametrize(
    ("cohort", "message"),
    [
        (AssignsAField, r"(?s)test_plugins.py.*self.lean \+= 1.*self.lean\[:\] \+= 1"),
        (ForgetsTheGenerator, r"Define it as act\(self, state, rng\)"),
    ],
)
def test_common_slips_come_with_their_fix(cohort, message):
    with pytest.raises(mg.CompilationError, match=message):
        mg.Simulation(leaners(3, cohort))


def test_only_named_tuples_can_be_compiled():
    with pytest.raises(TypeError, match="NamedTuple"):
        mg.compiled(type("Plain", (), {}))


class Returns(NamedTuple):
    actions: np.ndarray

    def act(self, state, rng):
        return self.actions

    def learn(self, outcome, actions):
        if self.actions.sum() == 3:
            raise KeyError("all in")


@mg.compiled
class CompiledReturns(Returns):
    pass


@pytest.mark.parametrize("cohort", [Returns, CompiledReturns])
@pytest.mark.parametrize(
    "actions", [[0, 1, -1], [0, 256, 1], [0.7, 0, 1], [np.nan, 0, 1], [0, 1], [[0, 1, 0]]], ids=str
)
def test_an_illegal_action_is_an_error_that_names_the_plug_in(cohort, actions):
    sim = mg.Simulation([Classical(2), Plays(3, lambda n, game: cohort(np.array(actions)))])
    with pytest.raises(ValueError, match=r"Plays: act must return .* 0 or 1"):
        sim.run(10)
    assert sim.rounds == 0
    assert not sim.cohorts[0].scores.any()


@pytest.mark.parametrize("cohort", [Returns, CompiledReturns])
def test_a_plug_in_s_own_error_reaches_the_caller(cohort):
    sim = mg.Simulation(Plays(3, lambda n, game: cohort(np.ones(3, int))))
    with pytest.raises(KeyError, match="all in"):
        sim.run(10)
    with pytest.raises(RuntimeError, match="half learned"):
        sim.run(10)


SHARED_TABLE = np.full((8, 3), 0.5)


class UsesGlobalRandomness(Leaner):
    def act(self, state, rng):
        return np.random.default_rng().integers(2, size=self.lean.shape[1])


@mg.compiled
class ReadsOutOfBounds(Leaner):
    def act(self, state, rng):
        return self.lean[state + 1] > 0.5


@mg.compiled
class Overflows(Leaner):
    def act(self, state, rng):
        return np.full(self.lean.shape[1], (state + 2) ** 64 > 2**62)


class KeepsAView:
    def __init__(self, n, game):
        self.tables = np.zeros((2, n), np.int8)
        self.row = self.tables[0]

    def act(self, state, rng):
        return self.row

    def learn(self, outcome, actions):
        self.tables[0] = outcome.winner


class KeepsStateInItsClass:
    def __init__(self, n, game):
        self.n, KeepsStateInItsClass.rounds = n, 0

    def act(self, state, rng):
        return np.full(self.n, self.rounds % 7 == 0)

    def learn(self, outcome, actions):
        KeepsStateInItsClass.rounds += 1


class HoldsAGenerator:
    def __init__(self, n, game):
        self.moves = (np.zeros(n) for _ in range(10**6))

    def act(self, state, rng):
        return next(self.moves)

    def learn(self, outcome, actions):
        pass


@pytest.mark.parametrize(
    ("policy", "complaint"),
    [
        (Plays(3, lambda n, game: Returns(np.zeros(4))), "shape"),
        (Plays(3, lambda n, game: CompiledReturns(np.full(3, 2))), "0 or 1, .* not 2"),
        (leaners(3, ReadsOutOfBounds), "out of bounds"),
        (leaners(3, UsesGlobalRandomness), "same seed"),
        (Plays(3, lambda n, game: Leaner(SHARED_TABLE, 0.2)), "same seed"),
        (leaners(3, Overflows), "compiled and interpreted"),
        (Plays(3, KeepsStateInItsClass), "split runs"),
        (Plays(3, HoldsAGenerator), "picklable"),
        (Plays(3, KeepsAView), "pickled or copied"),
    ],
)
def test_check_policy_catches_broken_policies(policy, complaint):
    with pytest.raises(PolicyError, match=complaint):
        check_policy(policy)


@pytest.mark.parametrize("cohort", [Leaner, CompiledLeaner])
def test_check_policy_passes_sound_policies(cohort):
    assert check_policy(leaners(5, cohort)) is None
