"""A background's function that is called once for all games plays as one called for each does."""

import copy
import pickle
from dataclasses import dataclass

import numpy as np
import pytest
from numpy.testing import assert_array_equal, assert_equal

import minority_agents as ma
import minority_env as mg
from envs.drivers import EVERY

GAMES = 3
N = 15
SEEN = "history:5", "attendance", "last_action", "last_reward", "agent_id"
IRREGULAR = mg.Graph.random(N, 4, seed=0)


class Scrambler:
    """Every bit of a row sways its chances, and nothing else does but the row's own memory."""

    def __init__(self, actions=2):
        self.actions = actions
        self.batches = []

    def __call__(self, rows, memory=None):
        self.batches.append(len(rows))
        weights = np.arange(1, 1 + rows.shape[1]) ** 2
        codes = (rows.view(np.uint32) * weights).sum(axis=1) % 1009
        if memory is not None:
            codes = (codes + 31 * memory["codes"][0]) % 1009
        odds = 1 + codes[:, None] * np.arange(1, 1 + self.actions) % 7
        chances = odds / odds.sum(axis=1, keepdims=True)
        return chances if memory is None else (chances, {"codes": (codes,)})


def first_codes(n):
    return {"codes": (np.arange(n, dtype=np.int8),)}  # The function returns another type.


def scramblers(n, actions=2, observe=SEEN, **declared):
    return ma.FromFunction(n, Scrambler(actions), observe, **declared)


def transcript(env):
    """Everything that an env shows, through every kind of reset."""
    rng = np.random.default_rng(0)
    shown = []
    for seed in 0, None, [None, 7, None], [8, None, None], 0:
        shown.append(env.reset(seed=seed))
        for _ in range(12):
            shown.append(env.step(rng.integers(env.game.actions, size=env.num_envs)))
            shown.append(env.state())
        shown.append([each.cohort_reward for each in env.statistics()])
        shown.append([repr(getattr(each, "hidden", "")) for game in env.cohorts for each in game])
    return shown


def assert_same_games(background, **settings):
    """`background(rowwise)` makes the policies, with and without the declaration."""
    shared, alone = (
        transcript(mg.vector_env(GAMES, N, background=background(rowwise), **settings))
        for rowwise in (True, False)
    )
    assert_equal(shared, alone)


def slow(*values):
    return pytest.param(*values, marks=pytest.mark.slow)


@pytest.mark.parametrize(
    ("rules", "more_seen"),
    [
        ({}, ()),
        ({"delay": 2, "capacity": mg.Schedule([5, 7, 9]), "payoff": "linear"}, ("capacity",)),
        ({"threads": 2, "keep_background": False, "max_cycles": 5}, ("one_hot_id",)),
        slow({"resources": 3, "abstain": True, "delay": 1}, ()),
        slow({"graph": IRREGULAR, "delay": 1}, ("neighbors",)),
        slow({"market": mg.Market(), "payoff": "linear", "delay": 1}, ("return",)),
    ],
    ids=lambda value: "-".join(value),
)
@pytest.mark.parametrize("burn_in", [0, 9])
def test_sharing_a_call_changes_no_game(rules, more_seen, burn_in):
    actions = 4 if "resources" in rules else 2
    seen = SEEN + more_seen

    def background(rowwise):
        return [
            scramblers(4, actions, seen, rowwise=rowwise, hidden=first_codes),
            ma.CoinFlip(2),
            scramblers(0, actions, seen, rowwise=rowwise),
            scramblers(3, actions, seen, rowwise=rowwise),
            scramblers(3, actions, ("history", "last_action"), cache=rowwise),
        ]

    assert_same_games(background, burn_in=burn_in, **rules)


@pytest.mark.slow
def test_sharing_a_call_changes_no_game_in_which_agents_watch_others():
    seen = "history", "neighbors", "attendance", "last_reward"
    assert_same_games(
        lambda rowwise: scramblers(9, observe=seen, rowwise=rowwise), watch=IRREGULAR, burn_in=3
    )


@dataclass(frozen=True)
class Doubling(mg.Wrapper):
    def spawn(self, game, rng):
        cohort = self.policy.spawn(game, rng)
        cohort.stakes = np.full(self.n, 2.0)
        return cohort


@pytest.mark.parametrize(
    ("wrap", "rules"),
    [
        (lambda policy: ma.WithPayoff(policy, "linear"), {"delay": 1}),
        (ma.Frozen, {}),
        (lambda policy: ma.WithMemory(policy, 5), {}),
        slow(ma.WithWealth, {"market": mg.Market()}),
        slow(Doubling, {"market": mg.Market()}),
    ],
)
def test_a_wrapper_keeps_its_effect(wrap, rules):
    def background(rowwise):
        policy = scramblers(5, rowwise=rowwise, hidden=first_codes)
        return [wrap(policy), policy]

    assert_same_games(background, burn_in=4, **rules)


@dataclass(frozen=True)
class League(mg.Policy):
    members: tuple

    def spawn(self, game, rng):
        return self.members[rng.integers(len(self.members))].spawn(game, rng)


def test_each_member_of_a_league_is_called_for_the_games_that_drew_it():
    def league(rowwise):
        return League(5, (scramblers(5, rowwise=rowwise), scramblers(5, 2, "history")))

    assert_same_games(league, burn_in=4)
    members = tuple(scramblers(5, rowwise=True) for _ in range(2))
    env = mg.vector_env(20, N, background=League(5, members))
    env.reset(seed=0)
    env.step(np.zeros(env.num_envs, int))
    drawn = [cohort.policy.function for (cohort,) in env.cohorts]
    for member in members:
        assert set(member.function.batches) == {5 * drawn.count(member.function)}


@pytest.mark.parametrize("hidden", [None, first_codes])
def test_only_a_declared_function_is_called_once_a_round(hidden):
    for rowwise, batch in (True, [GAMES * 5]), (False, [5] * GAMES):
        policy = scramblers(5, rowwise=rowwise, hidden=hidden)
        env = mg.vector_env(GAMES, N, background=policy, burn_in=10)
        env.reset(seed=0)
        for _ in range(10):  # The first calls are repeated, to check the function.
            env.step(np.zeros(env.num_envs, int))
        assert set(policy.function.batches) == set(batch)
        policy.function.batches.clear()
        env.step(np.zeros(env.num_envs, int))
        assert policy.function.batches == batch


@pytest.mark.parametrize("kind", EVERY)
def test_every_interface_plays_the_game_of_a_simulation(kind):
    policy = scramblers(N - 1, rowwise=True, hidden=first_codes)
    trace = mg.Simulation([ma.CoinFlip(1), policy], seed=4).record(30)
    driver = kind(N, background=policy)
    driver.reset(seed=4)
    rewards = [driver.step(actions[:1])[1].item() for actions in trace.actions]
    assert rewards == trace.rewards[:, 0].tolist()
    assert_array_equal(driver.cohorts()[0].actions, trace.actions[-1, 1:])


def test_agents_who_carry_on_start_every_game_with_their_memory():
    def background(rowwise):
        policy = scramblers(N, rowwise=rowwise, hidden=first_codes)
        simulation = mg.Simulation([policy.resized(10), ma.CoinFlip(5)], seed=0)
        simulation.run(7)
        return simulation.population()[0]

    assert_same_games(background)


def started(policy, **settings):
    env = mg.vector_env(GAMES, N, background=policy, **settings)
    env.reset(seed=0)
    steps(env, 3)
    return env


def steps(env, count):
    actions = np.random.default_rng(0).integers(2, size=(count, env.num_envs))
    return [(env.step(each), env.state()) for each in actions]


@pytest.mark.parametrize("copied", [copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))])
def test_a_copy_plays_on_alone_and_still_shares_its_calls(copied):
    env = started(scramblers(10, rowwise=True, hidden=first_codes), delay=1)
    twin = copied(env)
    assert_equal(steps(twin, 20), steps(env, 20))
    assert set(twin.background[0].function.batches) == {GAMES * 10}


def test_an_illegal_action_moves_no_memory():
    env, undisturbed = (started(scramblers(10, rowwise=True, hidden=first_codes)) for _ in range(2))
    with pytest.raises(ValueError, match="must be 0 or 1"):
        env.step(np.full(env.num_envs, 2))
    assert_equal(steps(env, 10), steps(undisturbed, 10))


@pytest.mark.parametrize("declared", [{"rowwise": True}, {"cache": True}], ids=str)
def test_an_error_of_the_function_passes_on_and_moves_no_game(declared):
    env, undisturbed = (started(scramblers(10, **declared)) for _ in range(2))
    function = env.background[0].function
    function.actions = "many"
    with pytest.raises(TypeError, match="str"):
        steps(env, 1)
    with pytest.raises(RuntimeError, match="call reset"):
        steps(env, 1)
    function.actions = 2
    assert_equal(env.reset(), undisturbed.reset())
    assert_equal(steps(env, 10), steps(undisturbed, 10))


def test_an_error_in_a_burn_in_leaves_an_env_that_can_be_reset():
    env, undisturbed = (started(scramblers(10, rowwise=True), burn_in=5) for _ in range(2))
    env.background[0].function.actions = "many"
    with pytest.raises(TypeError, match="str"):
        env.reset(seed=1)
    env.background[0].function.actions = 2
    assert_equal(transcript(env), transcript(undisturbed))


def test_a_step_asks_the_function_as_it_is_then_and_lets_it_keep_its_rows():
    side, kept = [0.0], []

    def function(rows):
        kept.append((rows, rows.copy()))
        return np.full(len(rows), side[0])

    env = started(ma.FromFunction(10, function, SEEN, rowwise=True))
    for side[0] in 1.0, 0.0:
        steps(env, 1)
        assert (env.state()[:, -10:] == 2 * side[0] - 1).all()
    assert all((rows == then).all() for rows, then in kept)


def test_a_memory_without_a_row_for_each_agent_is_refused():
    for first in np.zeros((2, 10)), None, (np.zeros(10), np.random.default_rng(0)):
        with pytest.raises(ValueError, match="agents on the first axis"):
            started(scramblers(10, rowwise=True, hidden=lambda n, first=first: first))

    def pooling(rows, memory):
        return np.full(len(rows), 0.5), memory[:10]

    with pytest.raises(ValueError, match=r"30 agents .* the shape \(10,\)"):
        started(ma.FromFunction(10, pooling, rowwise=True, hidden=np.zeros))


@pytest.mark.slow
def test_a_modules_memory_may_start_as_an_array_and_go_on_as_a_tensor():
    torch = pytest.importorskip("torch")

    class Counter(torch.nn.Module):
        def forward(self, rows, count):
            count = (count + rows[:, 0] + 2) % 5
            return count / 4, count

    assert_same_games(
        lambda rowwise: ma.FromFunction(10, Counter(), hidden=np.arange, rowwise=rowwise)
    )
