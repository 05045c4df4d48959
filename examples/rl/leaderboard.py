"""Tunes, trains and scores every listed learner in the suite, and writes the runs and the page.

Finished entries are kept, so the same command resumes. Delete the folder to play them again.
"""

import argparse
import json
from pathlib import Path

import joblib
import torch
import xarray

import minority_env as mg
from examples.rl import entries, leaderboard_page, ppo


def play(name, scenario, runs, steps, trainings):
    """A learner's scores over (`scenario`, `training`, `run`), or None if it cannot play."""
    settings, policies = entries.entry(name, scenario, steps, trainings)
    if not policies:
        return None
    options = {"workers": 1, "replays": 0, "progress": False}
    scores = [mg.evaluate(policy, scenario, runs, **options) for policy in policies]
    data = xarray.concat(scores, "training").assign_coords(training=range(len(scores)))
    return data.drop_attrs().assign(settings=("scenario", [json.dumps(settings)]))


def table_of_runs(played, scenarios):
    """One Dataset, from each learner's list of scores in the scenarios that it can play."""
    learners = [xarray.concat(each, "scenario") for each in played.values()]
    seeds = xarray.merge(
        [each["seed"].reset_coords(drop=True) for each in learners],
        join="outer",
        compat="no_conflicts",
    )
    data = xarray.concat([each.drop_vars("seed") for each in learners], "learner", join="outer")
    data = data.assign_coords(
        learner=list(played),
        seed=seeds["seed"].astype("int64"),
        learning=("learner", [entries.LEARNING[name] for name in played]),
        decentralized=("learner", [name != entries.EXPERT for name in played]),
        settings=data["settings"].fillna("").astype(str),
    )
    return data.sel(scenario=scenarios).transpose("learner", "scenario", "training", "run")


def play_all(options):
    """Play each entry that the folder `options.out` does not hold yet, and return all the runs."""
    torch.set_num_threads(1)
    play_once = joblib.Memory(options.out / "leaderboard", verbose=0).cache(play)
    sizes = options.runs, options.steps, options.trainings
    played = {}
    for name in options.learners:
        print(name, flush=True)
        scores = [play_once(name, scenario, *sizes) for scenario in options.scenarios]
        if scores := [each for each in scores if each is not None]:
            played[name] = scores
    return table_of_runs(played, options.scenarios)


def main(arguments=None):
    parser = argparse.ArgumentParser(description=__doc__)
    add, names, suite = parser.add_argument, list(entries.LEARNING), mg.benchmark.suite()
    add("--out", type=Path, default=Path("results"), help="for what it writes (default: results)")
    add("--publish", action="store_true", help="write to the package and docs/ of this checkout")
    add("--page-only", action="store_true", help="play nothing, and show the runs that ship")
    add("--scenarios", nargs="+", choices=suite, default=suite, metavar="NAME")
    add("--learners", nargs="+", choices=names, default=names, metavar="NAME")
    add("--runs", type=int, default=50, help="crowds in each scenario (default: 50)")
    add("--trainings", type=int, default=5, help="in each scenario (default: 5)")
    add("--steps", type=int, default=ppo.STEPS, help="in each training (default: 262,144)")
    options = parser.parse_args(arguments)
    package, pages = Path(mg.benchmark.__file__).parent, Path(__file__).parents[2] / "docs"
    if not options.publish:
        package = pages = options.out
    if options.page_only:
        data = mg.benchmark.leaderboard()
    else:
        data = play_all(options)
        encoding = {name: {"dtype": "float32", "zlib": True} for name in data.data_vars}
        data.to_netcdf(package / "leaderboard.nc", engine="h5netcdf", encoding=encoding)
    print("Wrote", leaderboard_page.write(data, pages))


if __name__ == "__main__":
    main()
