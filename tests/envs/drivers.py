"""Plays every kind of environment through one interface, so that one test can hold them all."""

from contextlib import contextmanager
from unittest import mock

import gymnasium
import numpy as np
import pytest

import minority_agents as ma
import minority_env as mg
from minority_env.envs import asking

EVERYTHING = "history", "last_action", "last_reward", "agent_id"


class Parallel:
    def __init__(self, n, **settings):
        self.env = mg.parallel_env(n, **settings)

    def reset(self, seed=None):
        return np.array(list(self.env.reset(seed=seed)[0].values()))

    def step(self, actions):
        """(observations, rewards, the first seat's info if the episode was truncated)."""
        results = self.env.step(dict(zip(self.env.possible_agents, actions, strict=True)))
        observations, rewards, terminations, truncations, infos = (
            list(result.values()) for result in results
        )
        return _outcome(observations, rewards, terminations, truncations, infos[0])

    def statistics(self):
        return self.env.statistics()

    def cohorts(self):
        return self.env.cohorts

    def state(self):
        return self.env.state()

    def render(self):
        return self.env.render()


class AEC(Parallel):
    def __init__(self, n, **settings):
        self.env = mg.env(n, **settings)

    def reset(self, seed=None):
        self.env.reset(seed=seed)
        return np.array([self.env.observe(agent) for agent in self.env.agents])

    def step(self, actions):
        env = self.env
        for action in actions:
            env.step(action)
        results = (
            [env.observe(agent) for agent in env.agents],
            *(list(each.values()) for each in (env.rewards, env.terminations, env.truncations)),
            env.infos["agent_0"],
        )
        while env.agents and env.last()[3]:
            env.step(None)
        return _outcome(*results)


class Single(Parallel):
    def __init__(self, n, **settings):
        self.env = gymnasium.make("MinorityGame-v0", n=n, **settings).unwrapped

    def reset(self, seed=None):
        return self.env.reset(seed=seed)[0][None]

    def step(self, actions):
        *results, info = self.env.step(*actions)
        return _outcome(*([result] for result in results), info)


class Vector(Parallel):
    def __init__(self, n, **settings):
        self.env = mg.vector_env(1, n, **settings)

    def reset(self, seed=None):
        return self.env.reset(seed=seed)[0]

    def step(self, actions):
        *results, info = self.env.step(actions)
        return _outcome(*results, {name: values[0] for name, values in info.items()})

    def statistics(self):
        return self.env.statistics()[0]

    def cohorts(self):
        return self.env.cohorts[0]

    def state(self):
        return self.env.state()[0]

    def render(self):
        return (self.env.render() or [None])[0]


class SB3(Vector):
    """It resets itself when an episode ends, so the next unseeded `reset` only reports that."""

    def __init__(self, n, **settings):
        pytest.importorskip("stable_baselines3")
        self.env, self.opening = mg.sb3.make_vec_env(1, n, **settings), None

    def reset(self, seed=None):
        opening, self.opening = self.opening, None
        if seed is not None:
            self.env.seed(seed)
        return self.env.reset() if seed is not None or opening is None else opening

    def step(self, actions):
        observations, rewards, dones, infos = self.env.step(actions)
        self.opening = observations if dones.all() else None
        if dones.all():
            observations = [info["terminal_observation"] for info in infos]
        truncations = [info.get("TimeLimit.truncated", False) for info in infos]
        return _outcome(observations, rewards, dones != truncations, truncations, infos[0])

    def render(self):
        return self.env.render()


def _outcome(observations, rewards, terminations, truncations, info):
    assert not any(terminations)
    assert all(truncations) == any(truncations) == bool(info)
    return np.array(observations), np.array(rewards), info


MANY_SEATS = Parallel, AEC, Vector, pytest.param(SB3, marks=pytest.mark.slow)
EVERY = *MANY_SEATS, Single


def play(driver, rounds, seed=0):
    """Everything that the seats see in `rounds` rounds of seeded random play, as one list."""
    env = driver.env
    actions = np.random.default_rng(seed).integers(env.game.actions, size=(rounds, env.seats))
    return [np.column_stack(driver.step(row)[:2]).tolist() for row in actions]


def assert_one_call_serves_all_games(policy, n):
    """As a background, a trained policy plays as it does in a wrapper, which asks game by game.

    A last bit may differ between the two, but would change only about one draw in ten million.
    """

    def states(background):
        env = mg.vector_env(3, n, background=background, burn_in=2)
        shown = []
        for seed in 0, [None, 5, None]:
            env.reset(seed=seed)
            for actions in np.random.default_rng(0).integers(2, size=(10, env.num_envs)):
                env.step(actions)
                shown.append(env.state())
        return env, shown

    env, shared = states(policy)
    np.testing.assert_array_equal(shared, states(ma.Frozen(policy))[1])
    env.reset(seed=0)
    with mock.patch.object(asking, "as_tails", wraps=asking.as_tails) as answers:
        env.step(np.zeros(env.num_envs, int))
    if not policy.cache:  # A cache asks about fewer rows.
        assert {call.args[1] for call in answers.call_args_list} == {3 * policy.n}
    assert not any(match.wiring.calls_python for match in env._batch.matches)


@contextmanager
def odd_pytorch_settings():
    """A caller's autocast, default dtype and default device, none of which may reach a game."""
    torch = pytest.importorskip("torch")
    torch.set_default_dtype(torch.float64)
    try:
        with torch.autocast("cpu"), torch.device("meta"):
            yield
    finally:
        torch.set_default_dtype(torch.float32)
