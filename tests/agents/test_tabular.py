"""A user's learner in one class: what it sees, how it chooses, its settings and its errors."""

import dataclasses
import enum
import math
import pickle
from dataclasses import dataclass
from types import SimpleNamespace

import numpy as np
import pytest
from scipy.special import softmax

import minority_agents as ma
import minority_env as mg
from learners import call_compiled
from minority_agents.tabular.rules import fields_read
from minority_env._jit import specializing
from minority_env._jit.snapshots import Snapshot
from minority_env.testing import Interpreted, check_policy

N, RIVALS = 9, 6
RAMP = np.linspace(0.1, 0.9, N)
RING = mg.Graph.ring(N + RIVALS, 2)
CROWDING = {"resources": 3, "payoff": lambda attendance: -attendance / 10}


@dataclass(frozen=True)
class Attractions(ma.Tabular):
    decay: float = 0.9
    forgone: float = 0.5

    def updated(self, value, seen):
        share = 1.0 if seen.played else self.forgone
        return self.decay * value + share * seen.reward

    def choice(self):
        return ma.Softmax(2.0)


def mixture(value, seen):
    """Every field has a weight of its own, so a mistake in any of them shows."""
    rewards = seen.reward + 0.7 * seen.scaled_reward + 0.3 * seen.earned + 0.6 * seen.regret
    values = 0.4 * value - 0.05 * seen.total + 0.2 * seen.best_next
    return (
        values + rewards + 0.8 * seen.chance + 0.9 * seen.played + seen.action / seen.action_count
    )


@dataclass(frozen=True)
class Reader(ma.Tabular):
    rate: float = 1.0
    how: object = dataclasses.field(default_factory=ma.Softmax)

    def updated(self, value, seen):
        return self.rate * mixture(value, seen)

    def choice(self):
        return self.how


def normalized(weights):
    weights = np.maximum(weights, 0)
    return weights / weights.sum() if weights.any() else np.full(len(weights), 1 / len(weights))


def exploring(chances, epsilon):
    return (1 - epsilon) * chances + epsilon / len(chances)


CHOICES = {
    "softmax": (ma.Softmax(3 * RAMP), lambda agent, values: softmax(3 * RAMP[agent] * values)),
    "exploring": (ma.Softmax(2, 0.3), lambda agent, values: exploring(softmax(2 * values), 0.3)),
    "proportional": (ma.Proportional(), lambda agent, values: normalized(values)),
    "greedy": (
        ma.EpsilonGreedy(RAMP),
        lambda agent, values: exploring(normalized(1.0 * (values == values.max())), RAMP[agent]),
    ),
}
GAMES = {
    "two sides": {},
    "two sides, delay": {"delay": 2},
    "resources": {"resources": 3, "abstain": True},
    "resources, delay": {"resources": 3, "delay": 3},
    "graph": {"graph": RING},
    "graph, resources, delay": {"graph": RING, "resources": 3, "delay": 1},
    "watch": {"watch": mg.Graph.ring(N + RIVALS), "memory": 2},
}


def linear_reward(game, actions, agent, action):
    """The linear payoff of `action` in the agent's group, from its definition."""
    if action == game.sides:
        return 0.0
    if game.graph:
        actions = actions[np.arange(agent - 2, agent + 3) % game.n]
    return 2 * (np.mean(actions < game.sides) / game.sides - np.mean(actions == action))


def reference_values(game, trace, chances_of, rounds):
    """Apply `Reader`'s rule to a recorded game, working out what it sees from the actions."""
    values = np.zeros((N, game.states, game.actions))
    states = np.broadcast_to(trace.state.reshape(len(trace.state), -1), trace.actions.shape)
    low, high = game.reward_range
    for agent, tables in enumerate(values):
        chances = []
        for now in range(rounds):
            chances.append(chances_of(agent, tables[states[now, agent]]))
            then = now - game.delay
            if then < 0:
                continue
            played, table = trace.actions[then, agent], tables[states[then, agent]]
            earned = linear_reward(game, trace.actions[now], agent, played)
            new = []
            for action, value in enumerate(table):
                moved = trace.actions[now].copy()
                if not game.delay:
                    moved[agent] = action
                reward = linear_reward(game, trace.actions[now], agent, action)
                seen = SimpleNamespace(
                    played=action == played,
                    reward=reward,
                    scaled_reward=(reward - low) / (high - low),
                    earned=earned,
                    regret=linear_reward(game, moved, agent, action) - earned,
                    chance=chances[then][action],
                    total=table.sum(),
                    best_next=tables[states[then + 1, agent]].max(),
                    action=action,
                    action_count=game.actions,
                )
                new.append(RAMP[agent] * mixture(value, seen))
            table[:] = new
    return values


def simulation(policy, **settings):
    return mg.Simulation([policy, ma.CoinFlip(RIVALS)], seed=0, **settings)


def actions(policy, rounds=30, **settings):
    return simulation(policy, **settings).record(rounds).actions


def assert_follows_the_reference(wrap, game, choice):
    how, chances_of = CHOICES[choice]
    policy = wrap(Reader(N, RAMP, how, per_state=True))
    settings = {"payoff": "linear", "memory": 1} | GAMES[game]
    sim = simulation(policy, **settings)
    sim.run(25)
    trace = simulation(policy, **settings).record(26)
    expected = reference_values(sim.game, trace, chances_of, 25)
    np.testing.assert_allclose(sim.cohorts[0].values, expected, atol=1e-12)
    return trace.actions


@pytest.mark.parametrize("choice", CHOICES)
@pytest.mark.parametrize("game", GAMES)
def test_a_rule_sees_what_happened(game, choice):
    assert_follows_the_reference(Interpreted, game, choice)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("game", "choice"),
    [
        ("two sides, delay", "exploring"),
        ("resources", "greedy"),
        ("graph", "proportional"),
        ("graph, resources, delay", "softmax"),
    ],
)
def test_a_compiled_rule_sees_the_same_and_plays_the_same(game, choice):
    compiled = assert_follows_the_reference(lambda policy: policy, game, choice)
    np.testing.assert_array_equal(compiled, assert_follows_the_reference(Interpreted, game, choice))


@pytest.mark.parametrize("choice", CHOICES)
@pytest.mark.parametrize("resources", [None, 3])
def test_each_action_is_picked_with_its_chance(resources, choice):
    how, chances_of = CHOICES[choice]
    rows = [[0, 0, 0], [1, 1, 0], [-1, 2, 1], [2, -1, 1], [-1, -2, -3], [1, 3, 2], [3, 1, 3]]
    values = np.resize(rows, (N, 1, 3))[..., : resources or 2]
    frozen = ma.Frozen(Interpreted(Reader(N, how=how, initial=values)))
    rounds = 1500
    played = actions(frozen, rounds, resources=resources)
    for agent in range(N):
        expected = chances_of(agent, values[agent, 0])
        shares = np.bincount(played[:, agent], minlength=len(expected)) / rounds
        assert (abs(shares - expected) <= 4.5 * np.sqrt(expected * (1 - expected) / rounds)).all()


def test_the_compiler_knows_which_fields_a_rule_reads():
    def regretful(seen):
        return seen.regret

    @dataclass(frozen=True)
    class Rare(ma.Tabular):
        def updated(self, value, seen):
            return regretful(seen) if value > 1e9 else value

    def read(rule, scale, flags):
        for index, flag in enumerate(fields_read(rule, scale)):
            flags[index] = flag

    cohort = Rare(1).spawn(mg.Game(1), None)
    names = fields_read(cohort.rule, cohort.scale)._fields
    flags = np.zeros(len(names), bool)
    call_compiled(read, cohort.rule, cohort.scale, flags, stand_in=Snapshot())
    assert set(np.array(names)[flags]) == {"regret", "reward_if_switched", "earned"}


@pytest.mark.slow
def test_it_keeps_the_contract():
    check_policy(Attractions(70, np.linspace(0, 1, 70), per_state=True), rounds=12, delay=2)


def test_it_plays_wrapped_and_in_an_environment():
    policy = Attractions(N, per_state=True)
    wrapped = ma.WithMemory(Interpreted(policy), 2, start=3)
    np.testing.assert_array_equal(
        actions(wrapped, memory=1, state=1), actions(policy, memory=2, state=3)
    )
    linear = ma.WithPayoff(Attractions(N), "linear")
    np.testing.assert_array_equal(actions(linear), actions(Attractions(N), payoff="linear"))
    env = mg.parallel_env(n=N + 2, background=policy)
    env.reset(seed=0)
    assert set(env.step(dict.fromkeys(env.agents, 1))[1].values()) <= {-1, 1}


def test_agents_are_carried_on_and_resized():
    sim = simulation(Attractions(N, RAMP, initial=5, per_state=True), delay=1)
    sim.run(50)
    before = sim.cohorts[0].values
    who = pickle.loads(pickle.dumps(sim.population()[0]))
    larger = simulation(Interpreted(who.resized(71)), payoff="linear").cohorts[0].values
    assert larger.shape == (71, 8, 2)
    np.testing.assert_array_equal(larger[:N], before)
    assert (before != 5).any()
    assert (larger[N:] == 5).all()


def test_initial_may_be_a_table_for_each_agent():
    initial = np.arange(6.0).reshape(3, 1, 2)
    values = mg.Simulation(Attractions(3, initial=initial).resized(5)).cohorts[0].values
    np.testing.assert_array_equal(values, [*initial, [[0, 0]], [[0, 0]]])
    with pytest.raises(mg.CannotPlay, match=r"\(agents, 8 tables, 2 actions\)"):
        mg.Simulation(Attractions(3, initial=initial, per_state=True))


def test_a_changed_setting_is_not_compiled_again():
    first = actions(Attractions(N))
    built = len(specializing._built)
    assert (actions(Attractions(N, decay=1, forgone=np.float32(0), initial=2)) != first).any()
    actions(Attractions(71, per_state=True))
    assert len(specializing._built) == built


STEP = 1.0


def step():
    return STEP


@dataclass(frozen=True)
class Counter(ma.Tabular):
    count: int = 1
    doubles: bool = False
    temperature: float = 1.0
    mode: str = "soft"
    BONUS = 100

    @property
    def sharpness(self):
        return 1 / self.temperature

    def updated(self, value, seen):
        for _ in range(self.count):
            value += self.gain()
        return value + self.BONUS * self.sharpness

    def gain(self):
        return 2 * step() if self.doubles else step()

    def choice(self):
        return ma.Softmax(1 / self.temperature) if self.mode == "soft" else ma.Proportional()


def test_settings_of_every_type_reach_the_rule_and_edits_are_followed(monkeypatch):
    policy = Counter(3, [1, 2, 3], [True, False, True], [1, 2, 4])
    assert policy.resized(4) == Counter(4, [1, 2, 3, 1], [True, False, True, True], [1, 2, 4, 1])
    for sim in mg.Simulation(policy), mg.Simulation(Interpreted(policy)):
        with monkeypatch.context() as edits:
            sim.run(1)
            assert sim.cohorts[0].values[:, 0, 0].tolist() == [102, 52, 31]
            edits.setitem(globals(), "STEP", 10.0)
            edits.setattr(Counter, "gain", lambda self: -step())
            sim.run(1)
            assert sim.cohorts[0].values[:, 0, 0].tolist() == [192, 82, 26]


def test_a_rule_cannot_start_to_read_chances_that_were_not_kept(monkeypatch):
    sim = simulation(Attractions(N), delay=2)
    sim.run(5)
    monkeypatch.setattr(Attractions, "updated", lambda self, value, seen: seen.chance)
    with pytest.raises(RuntimeError, match="chances were not kept"):
        sim.run(1)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"temperature": "1"}, "temperature must be a number"),
        ({"temperature": None}, "temperature must be a number"),
        ({"temperature": math.nan}, "temperature must be in"),
        ({"temperature": [1, 2]}, "one for each of the 3 agents"),
        ({"temperature": -1}, "Softmax's inverse_temperature"),
        ({"count": 1.5}, "count must be an integer"),
        ({"count": [1, 2]}, "one for each of the 3 agents"),
        ({"doubles": 1}, "doubles must be True or False"),
        ({"initial": math.inf}, "initial must be in"),
    ],
)
def test_a_bad_setting_is_named(settings, message):
    with pytest.raises((TypeError, ValueError), match=message):
        mg.Simulation(Counter(3, **settings))


def learner(updated, **members):
    return dataclass(frozen=True)(type("Mine", (Counter,), {"updated": updated, **members}))(N)


def test_a_wrong_method_is_named():
    with pytest.raises(TypeError, match=r"Mine.updated must be defined as updated\(self, value"):
        learner(lambda self, value: value)
    with pytest.raises(TypeError, match=r"Mine\.choice must return"):
        simulation(learner(Counter.updated, choice=lambda self: ma.Softmax))


def reads_a_word(self, value, seen):
    return value + 1 if self.mode == "soft" else value


def misspells(self, value, seen):
    return value + seen.payoff


@pytest.mark.parametrize(
    ("updated", "shown"),
    [
        (reads_a_word, 'return value + 1 if self.mode == "soft" else value'),
        (misspells, "return value + seen.payoff"),
    ],
)
def test_a_rule_that_cannot_compile_is_shown(updated, shown):
    with pytest.raises(mg.CompilationError, match="Mine cannot be compiled") as error:
        simulation(learner(updated))
    assert shown in str(error.value)
    assert "settings that are numbers" in str(error.value)
    assert "@compiled" not in str(error.value)
    assert len(str(error.value)) < 1000


@dataclass(frozen=True)
class Faulty(ma.Tabular):
    fault: int = 0

    def updated(self, value, seen):
        if self.fault == 0:
            return 1e200 * (value + 1)
        if self.fault == 1:
            return value / (seen.reward - seen.reward)
        if self.fault == 2:
            return value
        return None


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize("fault", [0, 1, 3])
@pytest.mark.parametrize("resources", [None, pytest.param(3, marks=pytest.mark.slow)])
def test_a_value_that_is_not_finite_is_an_error(resources, fault):
    policy = Faulty(N, [2] * (N - 1) + [fault])
    for who in policy, Interpreted(policy):
        sim = simulation(who, resources=resources)
        with pytest.raises(ValueError, match=r"Faulty\.updated returned NaN"):
            sim.run(5)
        assert np.isfinite(sim.cohorts[0].values).all(axis=(1, 2)).tolist() == [True] * 8 + [False]


def test_a_rule_must_return_one_number():
    policy = learner(lambda self, value, seen: (value, seen.reward))
    for who in policy, Interpreted(policy):
        with pytest.raises(ValueError, match=r"Mine\.updated returned .* other than one number"):
            simulation(who).run(1)


@dataclass(frozen=True)
class Asking(ma.Tabular):
    field: int = 0

    def updated(self, value, seen):
        if self.field == 1:
            return seen.regret
        return seen.scaled_reward if self.field == 2 else seen.reward - seen.earned


@pytest.mark.parametrize(
    "wrap", [Interpreted, pytest.param(lambda policy: policy, marks=pytest.mark.slow)]
)
def test_a_payoff_function_for_resources_refuses_only_a_rule_that_asks_too_much(wrap):
    sim = simulation(wrap(Asking(N)), **CROWDING)
    played = sim.record(1).actions[0]
    rewards = -np.bincount(played, minlength=3) / 10
    np.testing.assert_allclose(sim.cohorts[0].values[:, 0], rewards - rewards[played[:N], None])
    for field, name in (1, "regret"), (2, "scaled_reward"):
        with pytest.raises(mg.CannotPlay, match=f"seen.{name}"):
            simulation(wrap(Asking(N, field)), **CROWDING).run(1)


@pytest.mark.parametrize("parent", [ma.Hedge, ma.Exp3, ma.RegretMatching])
def test_a_subclass_of_a_bundled_learner_plays_by_its_own_rule(parent):
    class Constant(parent):
        def updated(self, value, seen):
            return 7.0

    sim = simulation(Interpreted(Constant(N)))
    sim.run(1)
    assert (sim.cohorts[0].values == 7).all()


def test_the_older_learners_keep_the_fields_by_which_sweeps_describe_them():
    fields = {
        ma.RothErev: ["initial", "forgetting"],
        ma.Exp3: ["exploration"],
        ma.Hedge: ["rate", "impact"],
        ma.RegretMatching: ["impact"],
    }
    for cls, names in fields.items():
        assert [field.name for field in dataclasses.fields(cls)] == ["n", "per_state", *names]


@pytest.mark.parametrize("parent", [ma.Hedge, ma.Exp3, ma.RegretMatching])
def test_a_subclass_of_a_bundled_learner_starts_from_its_own_values(parent):
    @dataclass(frozen=True)
    class Hopeful(parent):
        initial: float = 5.0

    assert (simulation(Interpreted(Hopeful(N))).cohorts[0].values == 5).all()


def test_an_integer_to_a_negative_power_is_an_error_and_not_0():
    @dataclass(frozen=True)
    class Halving(ma.Tabular):
        power: int = 3

        def updated(self, value, seen):
            return value + 2**self.power

    sim = simulation(Halving(N))
    sim.run(2)
    assert (sim.cohorts[0].values == 16).all()
    with pytest.raises(ValueError, match="negative power"):
        simulation(Halving(N, -3)).run(1)


@pytest.mark.parametrize("function", [pow, np.power])
def test_a_power_function_refuses_a_negative_exponent_too(function):
    @dataclass(frozen=True)
    class Halving(ma.Tabular):
        power: int = 3

        def updated(self, value, seen):
            return value + function(2, self.power) + function(2.0, -self.power)

    sim = simulation(Halving(N))
    sim.run(2)
    assert (sim.cohorts[0].values == 16.25).all()
    with pytest.raises(ValueError, match="negative power"):
        simulation(Halving(N, -3)).run(1)


def test_a_setting_that_is_an_enum_stays_one():
    Mode = enum.IntEnum("Mode", "GREEDY SOFT")

    @dataclass(frozen=True)
    class Moody(Attractions):
        mode: Mode = Mode.GREEDY

    assert Moody(N).mode is Mode.GREEDY


def test_a_renewed_agent_does_not_start_as_the_one_that_it_replaces_did():
    sim = simulation(Attractions(N, initial=np.full((N, 1, 2), 7.0)))
    renewed = simulation(sim.population()[0].renewed([1]))
    assert renewed.cohorts[0].values[:3, 0, 0].tolist() == [7, 0, 7]
