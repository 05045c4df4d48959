"""Measures each scenario's floor and reference, which the released scenarios state."""

import argparse

import numpy as np

import minority_env as mg
from minority_env import benchmark
from minority_env.benchmark.released.v1 import EXPERT_SETTINGS

CHOOSING_SEED, MEASURING_SEED = 101, 102
HEAT, FINALISTS, RUNS = 40, 8, 1000


def rewards(policy, scenario, runs, seed):
    options = {"workers": 1, "replays": 0, "progress": False}
    return mg.evaluate(policy, scenario, runs, seed, **options)["reward"].to_numpy().ravel()


def expert(scenario):
    return benchmark.Expert(1, **EXPERT_SETTINGS.get(scenario, {}))


def best_script(scenario, runs=RUNS):
    """The name of the best blind script: all play a few crowds, and the best of them many."""
    scripts = benchmark.blind_scripts(scenario)

    def ranked(names, crowds):
        return sorted(
            names, key=lambda name: -rewards(scripts[name], scenario, crowds, CHOOSING_SEED).mean()
        )

    return ranked(ranked(scripts, min(HEAT, runs))[:FINALISTS], runs)[0]


def main(arguments=None):
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scenarios", nargs="*", default=benchmark.suite())
    parser.add_argument("--runs", type=int, default=RUNS)
    options = parser.parse_args(arguments)
    for scenario in options.scenarios:
        name = best_script(scenario, options.runs)
        players = {name: benchmark.blind_scripts(scenario)[name], "expert": expert(scenario)}
        for player, policy in players.items():
            found = rewards(policy, scenario, options.runs, MEASURING_SEED)
            error = found.std(ddof=1) / np.sqrt(len(found))
            print(f"{scenario}: {player}: {found.mean():+.3f}, standard error {error:.3f}")


if __name__ == "__main__":
    main()
