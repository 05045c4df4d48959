"""Score a policy in a suite of the benchmark, beside coin flipping.

In the v1 suite a score is 0 for the best blind script and 1 for an expert. In the coordination
suite it is 0 for the waste of coin flipping and 1 for the least possible waste. Each figure is a
mean over the runs, with its 95% interval. Both policies meet the same crowds.

examples:
  minority-env evaluate q-learning
  minority-env evaluate q-learning alpha=0.5 gamma=0 --runs 100 --output scores.csv
  minority-env evaluate classical memory=5 --scenario herd-v1,fill-v1
  minority-env evaluate regret-matching per_state=true --suite coordination --runs 10
"""

from argparse import ArgumentParser, Namespace
from functools import partial

from minority_env import benchmark
from minority_env.benchmark.evaluation import left_out, list_reasons
from minority_env.benchmark.released import DEFAULT_SUITE, SUITES
from minority_env.cli import cores, files, population
from minority_env.cli.settings import cohort_settings
from minority_env.cli.values import axes_of, path, single
from minority_env.game.policy import Policy
from minority_env.game.registry import policy_class


def add_flags(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("policy", metavar="POLICY", help="any that `minority-env policies` lists")
    add("words", nargs="*", default=[], metavar="NAME=VALUE", help="its settings, as for --cohort")
    where = parser.add_mutually_exclusive_group()
    where.add_argument("--suite", choices=list(SUITES), help=f"(default: {DEFAULT_SUITE})")
    where.add_argument(
        "--scenario",
        action="extend",
        type=lambda names: names.split(","),
        metavar="NAME,...",
        help=f"any of {', '.join(benchmark.scenario_names())} (default: the suite)",
    )
    add("--runs", type=single, default=50, metavar="N", help="runs of each scenario (default: 50)")
    add("--max-warm-up", type=single, metavar="N", help="play at most N rounds before measuring")
    add("--seed", type=single, default=0, help="fixes the crowds (default: 0)")
    add("--store", type=path, metavar="FILE", help="keep the policy's runs here, and resume")
    add("--workers", type=single, metavar="N", help="runs at a time (default: one for each core)")
    add("--output", type=path, metavar="FILE", help="write every run's scores: .csv or .nc")
    add("--quiet", action="store_true", help="show no progress bar")


def carry_out(options: Namespace) -> None:
    policy = _policy(options.policy, options.words)
    files.check_writable(options.output, files.TABLES, options.store)
    suite = benchmark.suite(options.suite or DEFAULT_SUITE)
    reasons = {} if options.scenario else left_out(policy, suite)
    scenarios = options.scenario or [name for name in suite if name not in reasons]
    evaluate = partial(
        benchmark.evaluate,
        scenarios=scenarios,
        runs=options.runs,
        seed=options.seed,
        max_warm_up=options.max_warm_up,
        executor=cores.executor_for([options.policy], options.workers),
        workers=options.workers,
        progress=not options.quiet,
    )
    scores = evaluate(policy, store=options.store)
    coins = evaluate(policy_class("coin-flip")(1))
    print(benchmark.summary(scores, coins))
    if reasons:
        print(f"\n{options.policy} cannot play:\n{list_reasons(reasons)}")
    if options.output:
        files.export(scores, options.output)
        print(f"Wrote {options.output}")


def _policy(name: str, words: list[str]) -> Policy:
    """Make the policy from its name and settings, which are read as those of `--cohort` are."""
    try:
        own = cohort_settings(name, words)
        if own.keys() & population.SIZE_SETTINGS:
            raise ValueError("each scenario sets the number of agents: leave the size out")
        if varied := axes_of(own):
            raise ValueError(f"evaluate takes one value for {', '.join(varied)}")
        (label,) = population.cohort_labels([name])
        settings = {f"{label}_{setting}": value for setting, value in own.items()}
        return population.plan_cohorts({"cohorts": [name], "n": 1} | settings)[0].wrapped
    except ValueError as error:  # This command has no --cohort for the message to name.
        raise ValueError(str(error).removeprefix("--cohort ")) from error
