"""A step of each environment against a plain one, with and without a background.

Our environments keep statistics and reset every 1,000 rounds. The plain ones do neither.
"""

from functools import partial

import gymnasium
import numpy as np
from pettingzoo.utils import parallel_to_aec

import minority_env as mg
from minority_agents import Classical, mixed_population
from plain_environments import PlainParallel, PlainSeat, PlainVector
from timing import peak_bytes, report, seconds

EVERYTHING = "history", "last_action", "last_reward", "agent_id"
SHARES = 0.0, 0.25, 0.5, 0.75, 1.0
BURN_IN = 20_000


def compare(case, ours, baseline, against):
    report(case, seconds(ours), seconds(baseline, repeats=3), against, peak_bytes(ours))


def coin_flips(count):
    """A function that returns new actions each time, so that no branch on them is foreseen."""
    pool = list(np.random.default_rng(0).integers(2, size=(8, count)))
    return lambda: pool.append(pool.pop(0)) or pool[-1]


def array_step(env, count):
    flips = coin_flips(count)
    return lambda: env.step(flips())


def vector_step(games, n, **settings):
    env = mg.vector_env(games, n, **settings)
    env.reset(seed=0)
    return array_step(env, env.num_envs)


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
    for n in (11, 301, 10_001):
        ours, plain = parallel_step(mg.parallel_env(n)), parallel_step(PlainParallel(n))
        compare(f"parallel_env, n={n}", ours, plain, "plain Python")
    ours = parallel_step(mg.parallel_env(301, background=mixed_population(290, 0.5)))
    compare(
        "parallel_env, 11 seats + 290 mixed",
        ours,
        parallel_step(PlainParallel(11)),
        "plain Python, 11 seats alone",
    )
    for n in (11, 301, 3001):
        ours = aec_round(mg.env(n, max_cycles=None))
        plain = aec_round(parallel_to_aec(PlainParallel(n)))
        compare(f"env (AEC), a round, n={n}", ours, plain, "plain Python, converted")


def vector():
    sizes = (1, 301), (64, 301), (1024, 301), (1, 11), (64, 11), (4096, 11), (1, 1_000_001)
    cases = [(games, n, 3, False) for games, n in sizes]
    cases += [(64, 301, 1, False), (64, 301, 12, False), (64, 301, 3, True), (8, 31, 3, True)]
    for games, n, memory, own in cases:
        ours = vector_step(games, n, memory=memory, observe=EVERYTHING if own else "history")
        plain = array_step(PlainVector(games, n, memory, own), games * n)
        case = f"vector_env, {games} x {n}, memory {memory}{', all features' * own}"
        compare(case, ours, plain, "plain NumPy")


def backgrounds():
    """Each row is a mean over `SHARES` of classical agents."""
    for games, n, seats in (64, 301, 1), (64, 301, 11), (1, 301, 1), (8, 10_001, 1):
        ours = fused = 0.0
        for share in SHARES:
            step = vector_step(games, n, background=mixed_population(n - seats, share))
            simulation = mg.Simulation(mixed_population(n, share), seed=0)
            simulation.run(burn_in := BURN_IN * 301 // n)
            for _ in range(burn_in):
                step()
            ours += seconds(step, repeats=3) / len(SHARES)
            run = seconds(partial(simulation.run, burn_in), repeats=3)
            fused += run / burn_in * games / len(SHARES)
        case = f"vector_env, {games} x ({seats} + {n - seats} mixed)"
        against = f"the fused loop; a round costs {ours / fused:.1f} of its rounds"
        report(case, ours, fused, against, peak_bytes(step))


def single_seat():
    for others in (10, 300, 10_000):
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

    for games, n in (1, 301), (8, 31), (64, 301):
        ours = mg.sb3.make_vec_env(games, n, seed=0)
        route = supersuit.pettingzoo_env_to_vec_env_v1(mg.parallel_env(n))
        route = supersuit.concat_vec_envs_v1(route, games, base_class="stable_baselines3")
        ours.reset()
        route.reset()
        steps = array_step(ours, games * n), array_step(route, games * n)
        compare(f"sb3.make_vec_env, {games} x {n}", *steps, "parallel_env through SuperSuit")


def trained_cohort():
    from stable_baselines3 import PPO

    for n in 31, 1001:
        env = mg.sb3.make_vec_env(1, n, observe=EVERYTHING, seed=0)
        model, observations = PPO("MlpPolicy", env, device="cpu"), env.reset()
        compare(
            f"sb3.Trained, 100 rounds, n={n}",
            partial(mg.Simulation(mg.sb3.Trained(n, model), seed=0).run, 100),
            partial(predict_and_step, model, PlainVector(1, n, own=True), observations),
            "model.predict and plain NumPy",
        )


def predict_and_step(model, env, observations):
    for _ in range(100):
        observations, *_ = env.step(model.predict(observations)[0])


def resets_and_frames():
    env = mg.vector_env(64, 301, background=mixed_population(290, 0.5))
    drawn = mg.vector_env(1, 301, render_mode="rgb_array")
    drawn.reset(seed=0)
    step = array_step(drawn, 301)
    for case, call in {
        "vector_env.reset, 64 new backgrounds": partial(env.reset, seed=0),
        "vector_env.reset, 64 kept backgrounds": env.reset,
        "vector_env, 1 x 301, a step and its picture": lambda: (step(), drawn.render()),
    }.items():
        report(case, seconds(call), None, "", peak_bytes(call))


def main(full=False):
    pettingzoo()
    vector()
    backgrounds()
    single_seat()
    resets_and_frames()
    stable_baselines()
    trained_cohort()
