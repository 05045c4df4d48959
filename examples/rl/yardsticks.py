"""Measures the floors and references that the released scenarios state."""

import argparse

import numpy as np

import minority_env as mg
from minority_agents import CoinFlip
from minority_env import benchmark
from minority_env.benchmark.released.v1 import EXPERT_SETTINGS

CHOOSING_SEED, MEASURING_SEED = 101, 102
HEAT, FINALISTS, RUNS = 40, 8, 1000


def evaluate(policy, scenario, runs, seed=0, **options):
    """Evaluate quietly, and repeat no run as a check, since a run of a network takes minutes."""
    return mg.evaluate(policy, scenario, runs, seed, replays=0, progress=False, **options)


def measured(measure, policy, scenario, runs, seed):
    """Return one measure of each run, as an array."""
    return evaluate(policy, scenario, runs, seed)[measure].to_numpy().ravel()


def expert(scenario):
    return benchmark.Expert(1, **EXPERT_SETTINGS.get(scenario, {}))


def best_script(scenario, runs=RUNS):
    """Name the best blind script. All play a few crowds, and the best of them many."""
    scripts = benchmark.blind_scripts(scenario)

    def ranked(names, crowds):
        def reward(name):
            return measured("reward", scripts[name], scenario, crowds, CHOOSING_SEED).mean()

        return sorted(names, key=reward, reverse=True)

    return ranked(ranked(scripts, min(HEAT, runs))[:FINALISTS], runs)[0]


def standard_error(values):
    return values.std(ddof=1) / np.sqrt(len(values))


def print_rewards(scenario, runs):
    """Print the mean rewards of the best blind script and of the expert."""
    name = best_script(scenario, runs)
    players = {name: benchmark.blind_scripts(scenario)[name], "expert": expert(scenario)}
    for player, policy in players.items():
        rewards = measured("reward", policy, scenario, runs, MEASURING_SEED)
        error = standard_error(rewards)
        print(f"{scenario}: {player}: {rewards.mean():+.3f}, standard error {error:.3f}")


def print_waste(scenario, runs):
    """Print the geometric mean of the waste when the seats flip coins."""
    logarithms = np.log(measured("waste", CoinFlip(1), scenario, runs, MEASURING_SEED))
    waste = np.exp(logarithms.mean())
    error = waste * standard_error(logarithms)
    print(f"{scenario}: coin flipping: {waste:.4f}, standard error {error:.4f}")


def main(arguments=None):
    # Without a crowd, the floor has a closed form.
    names = [
        each for each in benchmark.scenario_names() if benchmark.find_scenario(each).background
    ]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scenarios", nargs="*", default=names)
    parser.add_argument("--runs", type=int, default=RUNS)
    options = parser.parse_args(arguments)
    for scenario in options.scenarios:
        if benchmark.find_scenario(scenario).scored_by == "waste":
            print_waste(scenario, options.runs)
        else:
            print_rewards(scenario, options.runs)


if __name__ == "__main__":
    main()
