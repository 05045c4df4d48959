"""A step of each environment against a plain one, with and without a background.

Our environments keep statistics and reset every 1,000 rounds. The plain ones do neither.
"""

import time
from functools import partial

import gymnasium
import numpy as np
from pettingzoo.utils import parallel_to_aec

import minority_agents as ma
import minority_env as mg
from minority_agents import Classical, mixed_population
from plain_environments import PlainGraph, PlainParallel, PlainResources, PlainSeat, PlainVector
from timing import cases, peak_bytes, report, seconds, work

EVERYTHING = "history", "last_action", "last_reward", "agent_id"
SHARES = 0.0, 0.25, 0.5, 0.75, 1.0
BURN_IN = 20_000


def compare(case, ours, baseline, against):
    report(case, seconds(ours), seconds(baseline, repeats=3), against, peak_bytes(ours))


def coin_flips(count, choices=2):
    """A function that returns new actions each time, so that no branch on them is foreseen."""
    pool = list(np.random.default_rng(0).integers(choices, size=(8, count)))
    return lambda: pool.append(pool.pop(0)) or pool[-1]


def array_step(env, count, choices=2):
    flips = coin_flips(count, choices)
    return lambda: env.step(flips())


def vector_step(games, n, **settings):
    env = mg.vector_env(games, n, **settings)
    env.reset(seed=0)
    return array_step(env, env.num_envs, env.single_action_space.n)


def sb3_step(games, n):
    """It holds each step's results during the next, as a training loop does."""
    env = mg.sb3.make_vec_env(games, n, seed=0)
    results, step = [env.reset()], array_step(env, games * n)
    return lambda: results.__setitem__(0, step())


def new_backgrounds(**settings):
    env = mg.vector_env(64, 301, background=mixed_population(290, 0.5), **settings)
    env.reset(seed=0)
    return partial(env.reset, seed=0)


def parallel_step(env):
    env.reset(seed=0)
    actions = dict(zip(env.agents, coin_flips(env.num_agents)().tolist(), strict=True))
    return lambda: env.step(actions) if env.agents else env.reset()


def aec_round(env):
    env.reset(seed=0)

    def play():
        for seat, _ in enumerate(env.agent_iter(env.num_agents)):
            env.last()
            env.step(seat % 2)

    return play


def pettingzoo():
    for n in cases(11, 301, 10_001):
        ours, plain = parallel_step(mg.parallel_env(n)), parallel_step(PlainParallel(n))
        compare(f"parallel_env, n={n}", ours, plain, "plain Python")
    ours = parallel_step(mg.parallel_env(301, background=mixed_population(290, 0.5)))
    compare(
        "parallel_env, 11 seats + 290 mixed",
        ours,
        parallel_step(PlainParallel(11)),
        "plain Python, 11 seats alone",
    )
    for n in cases(11, 301, 3001):
        ours = aec_round(mg.env(n, max_cycles=None))
        plain = aec_round(parallel_to_aec(PlainParallel(n)))
        compare(f"env (AEC), a round, n={n}", ours, plain, "plain Python, converted")


def vector():
    sizes = (1, 301), (64, 301), (1024, 301), (1, 11), (64, 11), (4096, 11), (1, 1_000_001)
    table = [(games, n, 3, False) for games, n in sizes]
    table += [(64, 301, 1, False), (64, 301, 12, False), (64, 301, 3, True), (8, 31, 3, True)]
    for games, n, memory, own in cases(*table):
        ours = vector_step(games, n, memory=memory, observe=EVERYTHING if own else "history")
        plain = array_step(PlainVector(games, n, memory, own), games * n)
        case = f"vector_env, {games} x {n}, memory {memory}{', all features' * own}"
        compare(case, ours, plain, "plain NumPy")


def resources():
    for games, n, count in cases(
        (64, 301, 3), (1, 31, 3), (640, 301, 3), (64, 301, 30), (1, 1000, 1000)
    ):
        memory = 2 if count == 3 else 1
        ours = vector_step(games, n, resources=count, memory=memory)
        plain = array_step(PlainResources(games, n, count, memory), games * n, count)
        compare(f"vector_env, {games} x {n}, {count} resources", ours, plain, "plain NumPy")


def graphs():
    for games, n in cases((1, 12), (64, 301), (1, 100_000)):
        graph = mg.Graph.random(n, 4, seed=0)
        ours = vector_step(games, n, graph=graph, observe=("history", "neighbors"))
        plain = array_step(PlainGraph(games, graph), games * n)
        compare(f"vector_env, {games} x {n}, a graph of degree 4", ours, plain, "NumPy and SciPy")


def options():
    """What each option adds to a step."""
    table = {
        "attendance and capacity": {"observe": ("history", "attendance", "capacity")},
        "history:50": {"observe": "history:50"},
        "one-hot id": {"observe": ("history", "one_hot_id")},
        "team reward": {"team_reward": True},
        "delay 5": {"delay": 5},
        "a user's payoff": {"payoff": lambda attendance: (0.5, 1 / (1 + attendance))},
    }
    for games, n in cases((1, 11), (64, 301)):
        default = seconds(vector_step(games, n))
        for name, settings in table.items():
            step = vector_step(games, n, **settings)
            case = f"vector_env, {games} x {n}, {name}"
            report(case, seconds(step, repeats=3), default, "the default step", peak_bytes(step))
        env = mg.vector_env(games, n)
        env.step(np.zeros(len(env.reset(seed=0)[0]), int))
        case = f"vector_env.state, {games} x {n}"
        report(case, seconds(env.state), default, "the default step", peak_bytes(env.state))


def elapsed(call, calls):
    """Seconds on the clock, since CPU time would add up the threads."""
    start = time.perf_counter()
    for _ in range(calls):
        call()
    return (time.perf_counter() - start) / calls


def threads():
    """It needs two idle cores."""
    table = {}
    for games, n in cases((64, 301), (64, 3001), (64, 10_001), (16, 100_001), (1024, 1001)):
        background = mixed_population(n - 1, 0.5)
        steps = [vector_step(games, n, background=background, threads=count) for count in (2, 1)]
        table[f"vector_env, 2 threads, {games} x (1 + {n - 1} mixed)"] = steps, 50
    resets = [
        new_backgrounds(burn_in=work(10_000), keep_background=False, threads=t) for t in (2, 1)
    ]
    table["vector_env.reset, 2 threads, 64 burn-ins of 10,000"] = [r.func for r in resets], 1
    for case, (calls, count) in table.items():
        turns = [[elapsed(call, count) for call in calls] for _ in range(5)]
        report(case, *map(min, zip(*turns, strict=True)), "one thread", peak_bytes(calls[0]))


def backgrounds():
    """Each row is a mean over `SHARES` of classical agents."""
    for games, n, seats in cases((64, 301, 1), (64, 301, 11), (1, 301, 1), (8, 10_001, 1)):
        ours = fused = 0.0
        for share in SHARES:
            step = vector_step(games, n, background=mixed_population(n - seats, share))
            simulation = mg.Simulation(mixed_population(n, share), seed=0)
            simulation.run(burn_in := work(BURN_IN * 301 // n))
            for _ in range(burn_in):
                step()
            ours += seconds(step, repeats=3) / len(SHARES)
            run = seconds(partial(simulation.run, burn_in), repeats=3)
            fused += run / burn_in * games / len(SHARES)
        case = f"vector_env, {games} x ({seats} + {n - seats} mixed)"
        against = f"the fused loop; a round costs {ours / fused:.1f} of its rounds"
        report(case, ours, fused, against, peak_bytes(step))


def single_seat():
    for others in cases(10, 300, 10_000):
        env = gymnasium.make("MinorityGame-v0", background=Classical(others))
        env.reset(seed=0)
        plain = PlainSeat(others)
        compare(
            f"MinorityGame-v0, {others} classical",
            lambda env=env: env.step(1)[3] and env.reset(),
            partial(plain.step, 1),
            "plain NumPy",
        )


def stable_baselines():
    import supersuit  # slow to import, as is PyTorch

    for games, n in cases((1, 301), (8, 31), (64, 301)):
        route = supersuit.pettingzoo_env_to_vec_env_v1(mg.parallel_env(n))
        route = supersuit.concat_vec_envs_v1(route, games, base_class="stable_baselines3")
        route.reset()
        steps = sb3_step(games, n), array_step(route, games * n)
        compare(f"sb3.make_vec_env, {games} x {n}", *steps, "parallel_env through SuperSuit")


def torchrl():
    from torchrl.envs import PettingZooWrapper

    from minority_env.torchrl import make_env

    def stepping(env):
        given = env.rand_action(env.reset())
        return lambda: env.step_and_maybe_reset(given.copy())

    for games, n in cases((64, 31), (1, 31), (64, 301)):
        ours = stepping(make_env(games, n, seed=0))
        wrapped = stepping(PettingZooWrapper(mg.parallel_env(n), return_state=True, seed=0))
        case, against = f"torchrl.make_env, {games} x {n}", "PettingZooWrapper, game by game"
        report(case, seconds(ours), games * seconds(wrapped, repeats=3), against, peak_bytes(ours))


def untrained_ppo(n):
    from stable_baselines3 import PPO

    return PPO("MlpPolicy", mg.sb3.make_vec_env(1, n, observe=EVERYTHING), device="cpu", seed=0)


def trained_rounds(n):
    return partial(mg.Simulation(mg.sb3.Trained(n, untrained_ppo(n)), seed=0).run, 100)


def short_run():
    return partial(mg.Simulation(mixed_population(301, 0.5), seed=0).run, 100)


def small_network(n):
    import torch

    torch.manual_seed(0)
    layers = torch.nn.Linear(6, 32), torch.nn.ReLU(), torch.nn.Linear(32, 2), torch.nn.Softmax(-1)
    # An older checkout has no such declaration, and calls the network for each game.
    declared = {"rowwise": True} if hasattr(ma.FromFunction, "rowwise") else {}
    return ma.FromFunction(n, torch.nn.Sequential(*layers), EVERYTHING, **declared)


def sb3_network(n):
    return mg.sb3.Trained(n, untrained_ppo(31))


def recurrent_sb3_network(n):
    from sb3_contrib import RecurrentPPO

    env = mg.sb3.make_vec_env(1, 31, observe=EVERYTHING)
    sizes = {"lstm_hidden_size": 16, "net_arch": []}
    return mg.sb3.Trained(n, RecurrentPPO("MlpLstmPolicy", env, policy_kwargs=sizes, seed=0))


def torchrl_network(n):
    import torch
    from tensordict.nn import TensorDictModule
    from torchrl.modules import ProbabilisticActor

    torch.manual_seed(0)
    layers = torch.nn.Sequential(torch.nn.Linear(6, 32), torch.nn.ReLU(), torch.nn.Linear(32, 2))
    logits = TensorDictModule(layers, [("agents", "observation")], [("agents", "logits")])
    actor = ProbabilisticActor(
        logits,
        logits.out_keys,
        [("agents", "action")],
        distribution_class=torch.distributions.Categorical,
    )
    env = mg.torchrl.make_env(1, 31, background=Classical(31 - n), observe=EVERYTHING)
    return mg.torchrl.Trained(n, actor, env)


def network_step(network):
    """A step of 64 games of 31, in each of which `network(20)` is the background."""
    return vector_step(64, 31, background=network(20))


def network_reset(**settings):
    env = mg.vector_env(64, 31, background=small_network(20), **settings)
    return partial(env.reset, seed=0)


def networks_as_backgrounds():
    import torch

    rows = torch.zeros(64 * 20, 6)
    alone = partial(torch.no_grad()(small_network(20).function), rows)
    case = "vector_env, 64 x (11 + 20 of a network)"
    compare(case, network_step(small_network), alone, "the network alone, on all rows")


def functions_as_cohorts():
    for n in cases(31, 1001):
        model, env = untrained_ppo(n), PlainVector(1, n, own=True)
        plain = partial(predict_and_step, model, env, model.env.reset())
        case = f"sb3.Trained, 100 rounds, n={n}"
        compare(case, trained_rounds(n), plain, "model.predict and plain NumPy")
    for n in cases(31, 1001, 100_001):
        policy, env = ma.FromFunction(n, logistic, EVERYTHING), PlainVector(1, n, own=True)
        ours = partial(mg.Simulation(policy, seed=0).run, 10)
        plain = partial(draw_and_step, env, np.random.default_rng(0), np.zeros((n, 6)))
        compare(f"FromFunction, 10 rounds, n={n}", ours, plain, "the function and plain NumPy")


def logistic(observations):
    return 1 / (1 + np.exp(-observations[:, -2]))


def draw_and_step(env, rng, observations):
    for _ in range(10):
        observations, *_ = env.step(rng.random(env.n) < logistic(observations))


def predict_and_step(model, env, observations):
    for _ in range(100):
        observations, *_ = env.step(model.predict(observations)[0])


def resets_and_frames():
    env = mg.vector_env(64, 301, background=mixed_population(290, 0.5))
    drawn = mg.vector_env(1, 301, render_mode="rgb_array")
    drawn.reset(seed=0)
    step = array_step(drawn, 301)
    for case, call in {
        "vector_env.reset, 64 new backgrounds": new_backgrounds(),
        "vector_env.reset, 64 kept backgrounds": env.reset,
        "vector_env, 1 x 301, a step and its picture": lambda: (step(), drawn.render()),
    }.items():
        report(case, seconds(call), None, "", peak_bytes(call))


def main(full=False):
    pettingzoo()
    vector()
    resources()
    graphs()
    options()
    threads()
    backgrounds()
    single_seat()
    resets_and_frames()
    stable_baselines()
    torchrl()
    functions_as_cohorts()
    networks_as_backgrounds()
