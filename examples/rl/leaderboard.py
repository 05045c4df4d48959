"""Scores every registered policy and three kinds of PPO in every scenario, and writes the page.

Finished runs are kept, so the same command resumes. Delete the folder to play them again.
"""

import argparse
import time
from functools import partial
from pathlib import Path

import torch

import minority_env as mg
from examples.rl import leaderboard_page, mappo, recipe, shared_ppo
from minority_env.benchmark import MEASURES, scenario_names

TRAINERS = {
    "PPO (SB3)": shared_ppo.train,
    "IPPO (TorchRL)": partial(mappo.train, central_critic=False),
    "MAPPO (TorchRL)": mappo.train,
}
SETTINGS = {"diverse-bias": {"draws": 1601}}  # all other settings are the defaults
SLOW = {"independent-dqn": 5}  # the most runs that such a policy plays
TRAINED_RUNS = 10  # and each trained network
OBSERVE = (*recipe.OBSERVE, "last_reward")


def train_and_score(scenario, seed, trainer, updates, runs):
    """Train among crowds of this seed, and then meet those that every other policy does."""
    game = mg.benchmark.find_scenario(scenario).game
    observe = (*OBSERVE, "capacity") if len(game.capacities) > 1 else OBSERVE
    start = time.process_time()
    policy, _ = TRAINERS[trainer](seed % 2**31, updates, observe=observe, scenario=scenario)
    seconds = time.process_time() - start
    scores = mg.evaluate(policy, scenario, runs, workers=1, progress=False)
    return {name: (["crowd"], scores[name][0].to_numpy()) for name in MEASURES} | {
        "training_seconds": seconds
    }


def play(folder, scenarios, policies, runs, seeds, updates):
    """Each learner's scores over (scenario, run), and for a trained one also `training`."""
    folder.mkdir(parents=True, exist_ok=True)
    results = {}
    for name in policies:
        print(name, flush=True)
        policy = mg.policy_class(name)(1, **SETTINGS.get(name, {}))
        if playable := [each for each in scenarios if mg.benchmark.can_play(policy, each)]:
            options = {"store": folder / f"{name}.db", "replays": 0}
            if name in SLOW:
                options["workers"] = 1  # threads only slow plain Python down
            results[name] = mg.evaluate(
                policy, playable, min(runs, SLOW.get(name, runs)), **options
            )
    for trainer in TRAINERS:
        print(trainer, flush=True)
        data = mg.sweep(
            train_and_score,
            {"scenario": scenarios},
            runs=seeds,
            settings={"trainer": trainer, "updates": updates, "runs": min(runs, TRAINED_RUNS)},
            store=folder / f"{trainer.split()[0].lower()}.db",
            workers=1,  # PyTorch has one random stream, and the process one CPU clock
            replays=0,
        )
        results[trainer] = data.rename(run="training").rename(crowd="run")
    return results


def main(arguments=None):
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--out", type=Path, default=Path("results"), help="for the runs (default: results)")
    add("--pages", type=Path, help="for leaderboard.md and its figure (default: as --out)")
    add(
        "--scenarios", nargs="+", choices=scenario_names(), default=scenario_names(), metavar="NAME"
    )
    add(
        "--policies",
        nargs="+",
        choices=mg.policy_names(),
        default=mg.policy_names(),
        metavar="NAME",
    )
    add("--runs", type=int, default=20, help="crowds in each scenario (default: 20)")
    add("--seeds", type=int, default=3, help="trainings in each scenario (default: 3)")
    add("--updates", type=int, default=recipe.UPDATES, help="in each training (default: 100)")
    options = parser.parse_args(arguments)
    torch.set_num_threads(1)
    sizes = options.runs, options.seeds, options.updates
    results = play(options.out / "leaderboard", options.scenarios, options.policies, *sizes)
    print("Wrote", leaderboard_page.write(results, options.scenarios, options.pages or options.out))


if __name__ == "__main__":
    main()
