"""These are the leaderboards' learners, and how each is tuned for a scenario."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from itertools import product
from typing import NamedTuple

import numpy as np

import minority_agents as ma
import minority_env as mg
from examples.rl import mirrored, ppo, specialists, yardsticks
from minority_env import benchmark
from minority_env.benchmark.released.v1 import EXPERT_SETTINGS

TUNING_SEED = 100  # Trainings that are listed have the seeds from 0, and their crowds the seed 0.


class Budget(NamedTuple):
    """A network is trained `trainings` times in each scenario, for at most `steps` rounds each."""

    steps: int
    trainings: int


@dataclass(frozen=True)
class Entry:
    """An entry is one row of a leaderboard.

    Attributes:
        prepare: From a scenario's name and a `Budget` to the settings that the entry uses there,
            and its policy from each training. It gives no policy if it cannot play.
        learning: "online", "frozen" or "none".
        is_yardstick: Whether it is listed only for comparison, and so has no rank.
        trainings: How many networks it trains in each scenario, if it trains any.
    """

    prepare: Callable
    learning: str
    decentralized: bool = True
    is_yardstick: bool = False
    runs: int = 50
    trainings: int = 5
    max_warm_up: int | None = None


def online_policy(name, memory=None, **settings):
    """Make a registered policy. With a `memory` it has its own state, and not the game's."""
    policy = mg.policy_class(name)(1, **settings)
    return policy if memory is None else ma.WithMemory(policy, memory)


def tune(name, grid, runs, scenario, budget):
    """Choose the point of the grid that scores best among other crowds."""

    def score(settings):
        policy = online_policy(name, **settings)
        return yardsticks.measured("score", policy, scenario, runs, TUNING_SEED).mean()

    points = [dict(zip(grid, values, strict=True)) for values in product(*grid.values())]
    playable = [
        each for each in points if benchmark.can_play(online_policy(name, **each), scenario)
    ]
    if not playable:
        return {}, []
    best = playable[0] if len(playable) == 1 else max(playable, key=score)
    return best, [online_policy(name, **best)]


def online(name, tuning_runs, runs=50, **grid):
    """List the policy that is registered as `name`, tuned over the values of each setting."""
    return Entry(partial(tune, name, grid, tuning_runs), "online", runs=runs)


def as_it_is(policy, scenario, budget):
    return {}, [policy]


def yardstick(prepare, learning, **options):
    return Entry(prepare, learning, is_yardstick=True, **options)


PPO_KINDS = {"PPO": {}, "recurrent PPO": {"recurrent": True}, "MAPPO": {"central_critic": True}}
PPO_START = {"team_reward": False, "gamma": 0.0, "learning_rate": 0.02}
PPO_CHANGES = {"team_reward": True, "gamma": 0.8, "learning_rate": 0.005}  # Tried in this order.


def tune_and_train(kind, scenario, budget):
    """Choose the settings that end best in a short training from another seed, and train."""

    def train(settings, seed, steps):
        return ppo.train(scenario, ppo.Method(**PPO_KINDS[kind], **settings), seed, steps)

    def final_reward(settings):
        _, curve = train(settings, TUNING_SEED, budget.steps // 4)
        return np.mean(curve[len(curve) // 2 :])

    best = PPO_START
    most = final_reward(best)
    for setting, value in PPO_CHANGES.items():
        changed = best | {setting: value}
        if (reward := final_reward(changed)) > most:
            best = changed
            most = reward
    return best, [train(best, seed, budget.steps)[0] for seed in range(budget.trainings)]


def train_by_recipe(network, scenario, budget):
    """Train by the manual's recipe for Stable-Baselines3, with no tuning for the scenario."""
    updates = min(mirrored.PPO_UPDATES, budget.steps // (mirrored.GAMES * mirrored.ROLLOUT))
    seeds = range(budget.trainings)
    return {}, [mirrored.train_by_ppo(network, seed, updates, scenario=scenario) for seed in seeds]


def expert(scenario, budget):
    return EXPERT_SETTINGS.get(scenario, {}), [yardsticks.expert(scenario)]


def specialist(scenario, budget):
    script = specialists.V1_SCRIPTS[scenario]
    return {"script": script.__name__}, [specialists.Specialist(1, script)]


def best_blind_script(scenario, budget):
    name = yardsticks.best_script(scenario)
    return {"script": name}, [benchmark.blind_scripts(scenario)[name]]


EITHER = False, True
MEMORIES = None, 6
BY_STATE = {"per_state": EITHER, "memory": MEMORIES}

V1 = {
    "expert": yardstick(expert, "online", decentralized=False),
    "specialist scripts": yardstick(specialist, "online"),
    "q-learning": online(
        "q-learning", 20, alpha=(0.01, 0.1, 0.5), gamma=(0, 0.5, 0.9), memory=MEMORIES
    ),
    "regret-matching": online("regret-matching", 20, **BY_STATE),
    "hedge": online("hedge", 20, rate=(0.03, 0.3, 3), impact=(0, 1), **BY_STATE),
    "exp3": online("exp3", 20, exploration=(0.03, 0.1, 0.3), **BY_STATE),
    "roth-erev": online("roth-erev", 20, initial=(0.1, 1), forgetting=(0, 0.01, 0.1), **BY_STATE),
    "win-stay-lose-shift": online(
        "win-stay-lose-shift", 20, shift=(0.01, 0.05, 0.2, 0.5, 1), **BY_STATE
    ),
    "classical": online("classical", 20, strategies=(2, 8, 32), memory=MEMORIES),
    "independent-dqn": online("independent-dqn", 4, gamma=(0, 0.9), learning_rate=(0.003, 0.03)),
    "evolving": online("evolving", 20, threshold=(-1, -4, -16), mutation=(0.2, 2)),
    "forecasters": online("forecasters", 20, predictors=(10, 40), window=(2, 5, 10)),
    **{kind: Entry(partial(tune_and_train, kind), "frozen") for kind in PPO_KINDS},
    "best blind script": yardstick(best_blind_script, "none"),
    "coin flipping": yardstick(partial(as_it_is, ma.CoinFlip(1)), "none"),
}


def coordinating(name, runs=20, **grid):
    """List an online learner in the coordination suite, whose runs are long."""
    return online(name, 2, runs, **grid)


# These play in Python, and have nothing to learn in the warm-up.
BRIEFLY = {"runs": 10, "trainings": 3, "max_warm_up": 2000}

COORDINATION = {
    "the paper's q-learning": coordinating("q-learning"),
    "classical": coordinating("classical"),
    "diverse-bias": coordinating("diverse-bias", diversity=(1, 10, 100, 1000)),
    "q-learning": coordinating(
        "q-learning", alpha=(0.1, 0.5), gamma=(0, 0.9), epsilon=(0.001, 0.01)
    ),
    "softmax q-learning": coordinating("q-learning", temperature=(0.03, 0.1, 0.3), gamma=(0, 0.9)),
    "regret-matching": coordinating("regret-matching", impact=(0, 1), per_state=EITHER),
    "hedge": coordinating("hedge", rate=(0.003, 0.03, 0.3), impact=(0, 1), per_state=EITHER),
    "exp3": coordinating("exp3", exploration=(0.003, 0.03, 0.3), per_state=EITHER),
    "roth-erev": coordinating("roth-erev", forgetting=(0, 0.001, 0.01, 0.1), per_state=EITHER),
    "win-stay-lose-shift": coordinating(
        "win-stay-lose-shift", shift=(0.001, 0.005, 0.02, 0.1), per_state=EITHER
    ),
    "experience-weighted": coordinating(
        "experience-weighted",
        sensitivity=(0.3, 3),
        forgone=(0, 1),
        decay=(0.9, 1),
        per_state=EITHER,
    ),
    "evolving": coordinating("evolving", threshold=(-4, -16, -64), mutation=(0.2, 2)),
    "forecasters": coordinating("forecasters", runs=5, predictors=(2, 10)),
    "independent-dqn": coordinating("independent-dqn", runs=1),
    "plain PPO": Entry(partial(train_by_recipe, mirrored.Plain), "frozen", **BRIEFLY),
    "mirrored PPO": Entry(partial(train_by_recipe, mirrored.Mirrored), "frozen", **BRIEFLY),
    "the tide's specialist": yardstick(
        partial(as_it_is, specialists.TIDE_SCRIPT), "none", **BRIEFLY
    ),
    "never moving": yardstick(partial(as_it_is, ma.WinStayLoseShift(1, shift=0)), "none", runs=20),
    "coin flipping": yardstick(partial(as_it_is, ma.CoinFlip(1)), "none", runs=20),
}

ENTRIES = {"v1": V1, "coordination": COORDINATION}
