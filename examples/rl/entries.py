"""The leaderboard's learners, and how each is tuned for a scenario."""

from itertools import product

import numpy as np

import minority_agents as ma
import minority_env as mg
from examples.rl import ppo, yardsticks
from minority_env import benchmark
from minority_env.benchmark.released.v1 import EXPERT_SETTINGS

TUNING_SEED = 100  # trainings that are listed have the seeds from 0, and their crowds the seed 0
TUNING_RUNS, SLOW_TUNING_RUNS = 20, 4

TRAINED = {
    "PPO": {},
    "recurrent PPO": {"recurrent": True},
    "MAPPO": {"central_critic": True},
}
PPO_START = {"team_reward": False, "gamma": 0.0, "learning_rate": 0.02}
PPO_CHANGES = {"team_reward": True, "gamma": 0.8, "learning_rate": 0.005}  # tried in this order

# "memory" wraps a learner in WithMemory. None leaves it the game's own state.
_BY_STATE = {"per_state": (False, True), "memory": (None, 6)}
ONLINE = {
    "q-learning": {"alpha": (0.01, 0.1, 0.5), "gamma": (0, 0.5, 0.9), "memory": (None, 6)},
    "regret-matching": _BY_STATE,
    "hedge": {"rate": (0.03, 0.3, 3), "impact": (0, 1), **_BY_STATE},
    "exp3": {"exploration": (0.03, 0.1, 0.3), **_BY_STATE},
    "roth-erev": {"initial": (0.1, 1), "forgetting": (0, 0.01, 0.1), **_BY_STATE},
    "win-stay-lose-shift": {"shift": (0.01, 0.05, 0.2, 0.5, 1), **_BY_STATE},
    "classical": {"strategies": (2, 8, 32), "memory": (None, 6)},
    "independent-dqn": {"gamma": (0, 0.9), "learning_rate": (0.003, 0.03)},
    "evolving": {"threshold": (-1, -4, -16), "mutation": (0.2, 2)},
    "forecasters": {"predictors": (10, 40), "window": (2, 5, 10)},
}

EXPERT, SCRIPT, COINS = "expert", "best blind script", "coin flipping"
LEARNING = dict.fromkeys([EXPERT, *ONLINE], "online") | dict.fromkeys(TRAINED, "frozen")
LEARNING |= dict.fromkeys([SCRIPT, COINS], "none")


def points(grid):
    return [dict(zip(grid, values, strict=True)) for values in product(*grid.values())]


def online_policy(name, memory=None, **settings):
    policy = mg.policy_class(name)(1, **settings)
    return policy if memory is None else ma.WithMemory(policy, memory)


def online(name, scenario):
    """The settings that do best among other crowds, and their policy, if any can play."""
    runs = SLOW_TUNING_RUNS if name == "independent-dqn" else TUNING_RUNS

    def reward(settings):
        return yardsticks.rewards(
            online_policy(name, **settings), scenario, runs, TUNING_SEED
        ).mean()

    grid = points(ONLINE[name])
    playable = [each for each in grid if benchmark.can_play(online_policy(name, **each), scenario)]
    if not playable:
        return {}, []
    best = max(playable, key=reward)
    return best, [online_policy(name, **best)]


def trained(name, scenario, steps, trainings):
    """The settings that end best in a short training from another seed, and their policies."""

    def train(settings, seed, steps):
        return ppo.train(scenario, ppo.Method(**TRAINED[name], **settings), seed, steps)

    def final_reward(settings):
        _, curve = train(settings, TUNING_SEED, steps // 4)
        return np.mean(curve[len(curve) // 2 :])

    best, most = PPO_START, final_reward(PPO_START)
    for setting, value in PPO_CHANGES.items():
        if (reward := final_reward(changed := best | {setting: value})) > most:
            best, most = changed, reward
    return best, [train(best, seed, steps)[0] for seed in range(trainings)]


def entry(name, scenario, steps, trainings):
    """A learner's settings in a scenario, and its policy from each training."""
    if name in ONLINE:
        return online(name, scenario)
    if name in TRAINED:
        return trained(name, scenario, steps, trainings)
    if name == EXPERT:
        return EXPERT_SETTINGS.get(scenario, {}), [yardsticks.expert(scenario)]
    script = yardsticks.best_script(scenario) if name == SCRIPT else COINS
    return {"script": script}, [benchmark.blind_scripts(scenario)[script]]
