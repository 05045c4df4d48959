"""The native TorchRL env, and trained actors as cohorts."""

import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

pytest.importorskip("torchrl")

import torch
from tensordict.nn import TensorDictModule, TensorDictSequential
from torchrl.envs.utils import exploration_type

import minority_agents as ma
import minority_env as mg
from envs.drivers import EVERYTHING, assert_one_call_serves_all_games, odd_pytorch_settings
from minority_env.torchrl import Trained, make_env
from torchrl import collectors, data, envs, modules

pytestmark = pytest.mark.slow

OBSERVATION, ACTION = ("agents", "observation"), ("agents", "action")
CASES = [
    {"n": 1},
    {"n": 23, "background": ma.mixed_population(20, 0.5), "burn_in": 50, "observe": EVERYTHING},
    {"n": 4, "capacity": mg.Schedule([1, 2]), "delay": 1, "observe": ("capacity", "one_hot_id")},
    {"n": 6, "resources": 3, "abstain": True, "payoff": "linear", "observe": EVERYTHING},
    {"n": 5, "resources": [3, 1]},
    {"n": 8, "graph": mg.Graph.random(8, 3, 0), "observe": ("history", "neighbors")},
    {"n": 7, "graph": mg.Graph.ring(7), "watch": mg.Graph.ring(7), "abstain": True},
    {"n": 7, "watch": mg.Graph.random(7, 2, 0), "background": ma.Classical(3)},
]


@pytest.mark.parametrize("games", [1, 3])
@pytest.mark.parametrize("case", CASES)
def test_torchrl_finds_no_fault(case, games):
    env = make_env(games, **case)
    assert env.batch_size == (games,)
    envs.check_env_specs(env)


@pytest.mark.parametrize("case", CASES)
def test_a_rollout_across_episodes_is_the_vector_envs(case):
    rollout = make_env(2, max_cycles=4, seed=5, **case).rollout(10, break_when_any_done=False)
    vector = mg.vector_env(2, max_cycles=4, autoreset_mode="Disabled", **case)
    observations, _ = vector.reset(seed=5)
    for step in rollout.unbind(1):
        assert_array_equal(step[OBSERVATION].flatten(0, 1), observations)
        assert_array_equal(step["state"], vector.state())
        observations, rewards, _, truncations, _ = vector.step(step[ACTION].flatten().numpy())
        after = step["next"]
        assert_array_equal(after[OBSERVATION].flatten(0, 1), observations)
        assert_array_equal(after["state"], vector.state())
        assert_allclose(after["agents", "reward"].flatten(), rewards, rtol=1e-6)
        assert after["truncated"].tolist() == after["done"].tolist() == [[truncations[0]]] * 2
        wastes = [game.waste for game in vector.statistics()]
        assert_allclose(after["waste"].flatten(), wastes, rtol=1e-6)
        if truncations[0]:
            observations, _ = vector.reset()
    assert not rollout["next", "terminated"].any()


def test_a_collector_sums_each_episodes_rewards():
    summing = envs.RewardSum([("agents", "reward")], [("agents", "sum")], reset_keys=["_reset"])
    env = envs.TransformedEnv(make_env(2, 5, max_cycles=3), summing)
    (batch,) = collectors.Collector(env, None, frames_per_batch=12, total_frames=12)
    after = batch["next", "agents"]
    assert torch.equal(after["sum"][:, 2::3], after["reward"].reshape(2, 2, 3, 5, 1).sum(2))


def test_an_episode_that_torchrl_cuts_short_has_its_waste():
    herd = TensorDictModule(lambda rows: (rows[..., 0] > 1).long(), [OBSERVATION], [ACTION])
    sizes = {"frames_per_batch": 12, "total_frames": 12, "max_frames_per_traj": 3}
    (batch,) = collectors.Collector(make_env(2, 5), herd, **sizes)
    assert batch["next", "waste"][batch["next", "done"]].tolist() == [2.5**2 / 5] * 4


def test_edges_are_a_tensor():
    edges = make_env(2, 3, watch=[[1], [2], [1]]).edge_index
    assert (edges.dtype, edges.tolist()) == (torch.int64, [[1, 2, 1], [0, 1, 2]])
    assert make_env(2, 3).edge_index is None


def test_a_seed_serves_the_next_reset_and_a_copy_plays_on():
    env = make_env(2, 3, history="random", memory=12)
    env.set_seed(1)
    first = env.reset()[OBSERVATION]
    assert not torch.equal(env.reset()[OBSERVATION], first)
    start = env.rand_action(env.reset(seed=1))
    assert torch.equal(start[OBSERVATION], first)
    twin = pickle.loads(pickle.dumps(env))
    assert (twin.step(start.clone()) == env.step(start)).all()


def test_a_collectors_seed_decides_its_first_episode_or_is_refused():
    def collected(reset):
        env = make_env(2, 31, background=ma.Classical(28))
        actor = TensorDictModule(lambda rows: (rows[..., 0] > 0).long(), [OBSERVATION], [ACTION])
        collector = collectors.Collector(env, actor, frames_per_batch=60, total_frames=60)
        collector.set_seed(0)
        if reset:
            collector.reset()
        return next(iter(collector))["next", "agents", "reward"]

    assert torch.equal(collected(True), collected(True))
    with pytest.raises(RuntimeError, match=r"collector\.reset"):
        collected(False)


def test_its_specs_ignore_the_callers_pytorch_settings():
    with odd_pytorch_settings():
        env = make_env(2, 3)
    envs.check_env_specs(env)


def test_bad_input_is_refused_and_changes_nothing():
    env = make_env(2, 3, render_mode="ansi")
    start = env.rand_action(env.reset())
    for key, value, cause in [
        (ACTION, torch.full((2, 3), 2), "0 or 1"),
        (ACTION, torch.zeros(2, 3, 2), r"shape \(2, 3\)"),
        ("_step", torch.tensor([True, False]), "together"),
    ]:
        with pytest.raises(ValueError, match=cause):
            env.step(start.clone().set(key, value))
    with pytest.raises(ValueError, match="together"):
        env.reset(start.set("_reset", torch.tensor([[True], [False]])))
    with pytest.raises(AttributeError, match="capacity is fixed"):
        env.capacity = 0
    assert env.render().startswith("round 0:")


def network(env, key, shared=True):
    torch.manual_seed(0)
    width = env.observation_spec[OBSERVATION].shape[-1]
    layers = modules.MultiAgentMLP(
        width, env.game.actions, env.seats, centralized=False, share_params=shared, depth=1
    )
    return TensorDictModule(layers, [OBSERVATION], [("agents", key)])


@pytest.mark.parametrize(
    "rules",
    [{}, {"resources": 3}, {"graph": mg.Graph.random(5, 2, 0)}],
    ids=["two", "three", "graph"],
)
def test_a_greedy_actor_plays_as_it_does_in_the_env(rules):
    env = make_env(1, 5, observe=EVERYTHING + ("neighbors",) * ("graph" in rules), seed=2, **rules)
    value = "agents", "value"
    choice = modules.QValueModule("categorical", value, out_keys=[ACTION, value, "chosen"])
    actor = TensorDictSequential(network(env, "value", shared=False), choice)
    played = mg.Simulation(Trained(5, actor, env), seed=2, **rules).record(20).actions
    assert len(np.unique(played, axis=0)) > 1
    assert_array_equal(played, env.rollout(20, actor)[ACTION][0])


def test_a_probabilistic_actor_is_sampled_at_any_size():
    env = make_env(1, 5, observe=("history", "last_action"))
    logits = network(env, "logits")
    actor = modules.ProbabilisticActor(
        logits, logits.out_keys, [ACTION], distribution_class=torch.distributions.Categorical
    )

    def alone(rows):
        return logits.module(torch.as_tensor(rows)[:, None].expand(-1, 5, -1))[:, 0].softmax(-1)

    policy = Trained(5, actor, envs.TransformedEnv(env, envs.StepCounter()), cache=True).resized(13)
    ours, plain = (
        mg.Simulation(each, seed=0).record(30).actions
        for each in (policy, ma.FromFunction(13, alone, env.observe))
    )
    assert_array_equal(ours, plain)
    mg.testing.check_policy(policy, rounds=6)
    with pytest.raises(ValueError, match="memory it was trained with"):
        mg.Simulation(policy, memory=4)
    with pytest.raises(TypeError, match="TensorDict module"):
        Trained(5, logits.module, env)
    scaling = envs.ObservationNorm(0.0, -1.0, in_keys=[OBSERVATION])
    with pytest.raises(ValueError, match="changed the observations"):
        Trained(5, actor, envs.TransformedEnv(env, scaling))


@pytest.mark.parametrize("n", [3, 5, 7])
def test_an_actor_that_reads_a_whole_game_never_gets_the_seats_of_two(n):
    def heeding_a_neighbor(rows):
        return (rows.roll(1, dims=1).sum(-1) < rows[..., 0]).long()

    env = make_env(1, 5, observe=("agent_id", "last_action", "history:1"))
    actor = TensorDictModule(heeding_a_neighbor, [OBSERVATION], [ACTION])
    assert_one_call_serves_all_games(Trained(n, actor, env), 11)


class Recurrent(torch.nn.Module):
    def __init__(self, width):
        super().__init__()
        self.cell, self.head = torch.nn.GRUCell(width, 8), torch.nn.Linear(8, 2)
        for weights in self.parameters():
            torch.nn.init.normal_(weights, std=1.0 if weights.ndim > 1 else 0.01)

    def forward(self, rows, memory, is_init):
        memory = self.cell(rows.flatten(0, 1), memory.flatten(0, 1)).view_as(memory)
        return self.head(memory).argmax(-1) ^ is_init, memory


def test_a_recurrent_actor_plays_as_it_does_in_the_env():
    def primed(start):
        primer = envs.TensorDictPrimer(
            data.Composite(agents=data.Composite(memory=data.Unbounded((5, 8)), shape=(5,))),
            default_value=start,
            expand_specs=True,
        )
        base = make_env(1, 5, observe=EVERYTHING, seed=2)
        return envs.TransformedEnv(base, envs.Compose(envs.InitTracker(), primer))

    torch.manual_seed(0)
    env, memory = primed(0), ("agents", "memory")
    cell = Recurrent(env.observation_spec[OBSERVATION].shape[-1])
    actor = TensorDictModule(cell, [OBSERVATION, memory, "is_init"], [ACTION, ("next", *memory)])
    played = mg.Simulation(Trained(5, actor, env), seed=2).record(30).actions
    assert len(np.unique(played, axis=0)) > 2
    assert_array_equal(played, env.rollout(30, actor)[ACTION][0])
    mg.testing.check_policy(Trained(7, actor, env), rounds=6)
    assert_one_call_serves_all_games(Trained(7, actor, env), 11)
    for wrong in env.base_env, primed(1.0):
        with pytest.raises(ValueError, match="TensorDictPrimer"):
            Trained(5, actor, wrong)


STATE = "agents", "state_of_mind"


def with_state(*transforms):
    primer = envs.TensorDictPrimer({STATE: data.Unbounded((1, 1, 1))}, expand_specs=False)
    return envs.TransformedEnv(make_env(1, 1), envs.Compose(primer, *transforms))


def alternating(written):
    def alternate(rows, state):
        return state[..., 0].long(), 1 - state

    return TensorDictModule(alternate, [OBSERVATION, STATE], [ACTION, written])


@pytest.mark.parametrize("written", [STATE, ("next", *STATE)], ids=["in place", "next"])
def test_a_state_is_carried_on_from_wherever_torchrl_takes_it(written):
    env, actor = with_state(), alternating(written)
    played = mg.Simulation(Trained(1, actor, env)).record(6).actions.ravel().tolist()
    assert played == env.rollout(6, actor)[ACTION].flatten().tolist() == [0, 1] * 3


class Undeclared(envs.Transform):
    pass


def test_a_transform_that_a_cohort_would_miss_is_refused():
    for transform, cause in [
        (envs.ObservationNorm(1.0, 1.0, in_keys=[STATE]), "changed a state"),
        (envs.Transform(in_keys_inv=[ACTION], out_keys_inv=[ACTION]), "changed the actions"),
        (Undeclared(), "does not declare its out_keys"),
    ]:
        with pytest.raises(ValueError, match=cause):
            Trained(1, alternating(STATE), with_state(transform))


def test_an_actor_that_remembers_the_action_that_it_samples_is_refused():
    env = with_state()
    logits = network(env, "logits")
    sampling = modules.ProbabilisticActor(
        logits, logits.out_keys, [ACTION], distribution_class=torch.distributions.Categorical
    )
    noting = TensorDictModule(lambda action, state: action[..., None], [ACTION, STATE], [STATE])
    with pytest.raises(ValueError, match="last_action"):
        Trained(1, TensorDictSequential(sampling, noting), env)


@pytest.mark.parametrize("kind", ["GRUModule", "LSTMModule"])
def test_torchrls_own_recurrent_modules_play_one_seat(kind):
    torch.manual_seed(0)
    core = getattr(modules, kind)(3, 8, in_key="row", out_key="code")
    for weights in core.parameters():
        torch.nn.init.normal_(weights, std=1.0 if weights.ndim > 1 else 0.01)
    actor = TensorDictSequential(
        TensorDictModule(lambda rows: rows[:, 0], [OBSERVATION], ["row"]),
        core,
        TensorDictModule(lambda code: (code.sum(-1, True) > 0).long(), ["code"], [ACTION]),
    )
    crowd = ma.CoinFlip(4)
    transforms = envs.Compose(envs.InitTracker(), core.make_tensordict_primer())
    env = envs.TransformedEnv(make_env(1, 5, background=crowd, seed=2), transforms)
    played = mg.Simulation([Trained(1, actor, env), crowd], seed=2).record(40).actions[:, :1]
    assert 0 < played.mean() < 1
    assert_array_equal(played, env.rollout(40, actor)[ACTION][0])


@pytest.mark.parametrize("sampled", [False, True])
def test_it_neither_sets_nor_follows_the_callers_modes(sampled):
    env, modes = make_env(1, 5, observe=("history", "agent_id")), []
    values = network(env, "value")
    values.register_forward_hook(lambda *_: modes.append(exploration_type()))
    value, chosen = values.out_keys[0], [ACTION, values.out_keys[0], "chosen"]
    if sampled:
        actor = modules.ProbabilisticActor(
            values, {"logits": value}, [ACTION], distribution_class=torch.distributions.Categorical
        )
    else:
        actor = TensorDictSequential(
            values,
            modules.QValueModule("categorical", value, out_keys=chosen),
            modules.EGreedyModule(env.action_spec, action_key=ACTION),
        )
    policy = Trained(101, actor, env)

    def play(seed):
        return mg.Simulation(policy, seed=seed).record(40).actions

    alone = list(map(play, range(3)))
    assert set(modes) == {None}
    with envs.set_exploration_type(envs.ExplorationType.RANDOM), ThreadPoolExecutor(3) as pool:
        assert_array_equal(list(pool.map(play, range(3))), alone)
    assert set(modes) == {None, envs.ExplorationType.RANDOM}
    with odd_pytorch_settings():
        assert_array_equal(play(0), alone[0])
    with pytest.raises(TypeError, match="an env like those in it"):
        Trained(5, actor, envs.SerialEnv(2, lambda: make_env(2, 5)))


def test_the_gym_wrapper_takes_a_vector_env():
    vector = mg.vector_env(2, 3, max_cycles=3, autoreset_mode="SameStep")
    env = envs.GymWrapper(vector, categorical_action_encoding=True)
    after = env.rollout(7, break_when_any_done=False)["next"]
    assert after["truncated"].squeeze().tolist() == [[False, False, True] * 2 + [False]] * 6


def test_the_info_reader_takes_a_single_seat():
    env = envs.GymEnv("minority_env:MinorityGame-v0", n=5, max_cycles=4)
    env.set_info_dict_reader(envs.default_info_dict_reader(["waste"]))
    assert env.rollout(8, break_when_any_done=False)["next", "waste"][3::4].min() >= 1 / 20
