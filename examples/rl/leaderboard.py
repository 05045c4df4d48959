"""Tunes, trains and scores a suite's listed learners, and writes their runs and the page.

Finished entries are kept, so the same command resumes. Delete the folder to play them again.
"""

import argparse
import json
from pathlib import Path

import joblib
import torch
import xarray

from examples.rl import leaderboard_page, ppo, yardsticks
from examples.rl.entries import ENTRIES, Budget
from minority_env import benchmark


def play(suite, name, scenario, runs, budget):
    """Return an entry's scores over (`scenario`, `training`, `run`), or None if it cannot play."""
    entry = ENTRIES[suite][name]
    settings, policies = entry.prepare(scenario, budget)
    if not policies:
        return None
    scores = [
        yardsticks.evaluate(policy, scenario, runs, max_warm_up=entry.max_warm_up)
        for policy in policies
    ]
    data = xarray.concat(scores, "training").assign_coords(training=range(len(scores)))
    return data.drop_attrs().assign(settings=("scenario", [json.dumps(settings)]))


def play_entries(options):
    """Play each entry that the folder `options.out` does not hold yet, and return all by name."""
    torch.set_num_threads(1)
    play_once = joblib.Memory(options.out / "leaderboard", verbose=0).cache(play)
    played = {}
    for name in options.learners:
        print(name, flush=True)
        entry = ENTRIES[options.suite][name]
        runs = options.runs or entry.runs
        budget = Budget(options.steps, options.trainings or entry.trainings)
        scores = [play_once(options.suite, name, each, runs, budget) for each in options.scenarios]
        if scores := [each for each in scores if each is not None]:
            played[name] = xarray.concat(scores, "scenario")
    return played


def shipped_entries(suite):
    """Return the runs that ship with the package, in the form of `play_entries`."""
    listed = benchmark.leaderboard(suite).reset_coords("settings")
    return {name: listed.sel(learner=name, drop=True) for name in listed["learner"].values.tolist()}


def table_of_runs(suite, played):
    """Join the entries' scores into one Dataset, as `benchmark.leaderboard` returns it."""
    entries = {name: entry for name, entry in ENTRIES[suite].items() if name in played}
    learners = [played[name] for name in entries]
    seeds = [each["seed"].reset_coords(drop=True) for each in learners]
    data = xarray.concat([each.drop_vars("seed") for each in learners], "learner", join="outer")
    data = data.assign_coords(
        learner=list(entries),
        seed=xarray.merge(seeds, join="outer", compat="no_conflicts")["seed"].astype("int64"),
        learning=("learner", [entry.learning for entry in entries.values()]),
        decentralized=("learner", [entry.decentralized for entry in entries.values()]),
        runs=("learner", data["reward"].count("run").max(["scenario", "training"]).values),
        settings=data["settings"].fillna("").astype(str),
    )
    scenarios = [name for name in benchmark.suite(suite) if name in data["scenario"]]
    return data.sel(scenario=scenarios).transpose("learner", "scenario", "training", "run")


def parse(arguments):
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--suite", choices=list(ENTRIES), default="v1", help="(default: v1)")
    add("--out", type=Path, default=Path("results"), help="for what it writes (default: results)")
    add("--publish", action="store_true", help="write to the package and docs/ of this checkout")
    add("--page-only", action="store_true", help="play nothing, and show the runs that ship")
    add("--learners", nargs="+", metavar="NAME", help="play only these")
    add("--keep-others", action="store_true", help="list the other learners' shipped runs too")
    add("--scenarios", nargs="+", metavar="NAME", help="play only these")
    add("--runs", type=int, help="crowds in each scenario (default: each entry's own number)")
    add("--trainings", type=int, help="in each scenario (default: each entry's own number)")
    add("--steps", type=int, default=ppo.STEPS, help="at most, in a training (default: 262,144)")
    options = parser.parse_args(arguments)

    known = {"learners": list(ENTRIES[options.suite]), "scenarios": benchmark.suite(options.suite)}
    for flag, names in known.items():
        chosen = getattr(options, flag) or names
        if not set(chosen) <= set(names):
            parser.error(f"in the suite {options.suite}, --{flag} takes {', '.join(names)}")
        setattr(options, flag, chosen)
    return options


def main(arguments=None):
    options = parse(arguments)
    runs_folder = pages_folder = options.out
    if options.publish:
        runs_folder = Path(benchmark.__file__).parent / "leaderboards"
        pages_folder = Path(__file__).parents[2] / "docs"

    boards = {suite: benchmark.leaderboard(suite) for suite in ENTRIES}
    if not options.page_only:
        kept = shipped_entries(options.suite) if options.keep_others else {}
        data = table_of_runs(options.suite, kept | play_entries(options))
        encoding = {name: {"dtype": "float32", "zlib": True} for name in data.data_vars}
        path = runs_folder / f"{options.suite}.nc"
        data.to_netcdf(path, engine="h5netcdf", encoding=encoding)
        # The page shows the runs as they are stored, rounded to single precision.
        boards[options.suite] = xarray.load_dataset(path, engine="h5netcdf")
    print("Wrote", leaderboard_page.write(boards, pages_folder))


if __name__ == "__main__":
    main()
