"""Play one game, by default the paper's.

Every setting of the cohorts' policies is a flag too, and goes to each cohort that has it:
--alpha 0.2, --epsilon 0.05, --strategies 3, --inverse-temperature 10 and so on.
`minority-env policies` lists them.

examples:
  minority-env run --f-c 0.3 --epsilon 0.02 --plot run.png
  minority-env run --cohort classical 100 --capacity 60 --memory 4
  minority-env run --cohort q-learning 50 alpha=0.5 --cohort coin-flip 51 --json
  minority-env run --cohort classical 75 --cohort classical 26 payoff=majority --payoff linear
  minority-env run --cohort classical --resources 3
  minority-env run --f-c 0.4 --graph ring --seating shuffled --frozen-fraction
  minority-env run --market --payoff linear --cohort coin-flip 50 --cohort classical 51 wealth=1
  minority-env run --rounds 1e4 --output rounds.csv
"""

import secrets
from argparse import ArgumentParser, Namespace
from contextlib import ExitStack

from minority_env import checks
from minority_env.cli import files, flags, markets, population, scenario
from minority_env.cli.recording import Observer
from minority_env.cli.reports.run import run_as_json, run_as_text
from minority_env.cli.round_table import writing_rounds
from minority_env.cli.values import axes_of, path, single


def add_flags(parser: ArgumentParser) -> None:
    flags.add_scenario(parser, burn_in="2e7", rounds="2e6")
    add = parser.add_argument
    add("--seed", type=single, help="repeats a run (default: a new one, printed)")
    add("--json", action="store_true", help="print every measure as JSON")
    add("--plot", type=path, metavar="FILE", help="draw the game: .png, .pdf, .svg")
    add("--output", type=path, metavar="FILE", help="write a row for each measured round: .csv")


def carry_out(options: Namespace) -> None:
    settings = options.settings
    swept = list(axes_of(settings))
    if swept:
        raise ValueError(
            f"run takes one value for {swept[0]}: use `minority-env sweep` to try several, "
            "or [brackets] for a schedule, capacities or a value for each agent"
        )
    files.check_writable(options.plot, files.PICTURES)
    files.check_writable(options.output, [".csv"])
    seed = secrets.randbits(32) if options.seed is None else checks.whole("seed", options.seed)
    sim = scenario.simulation(seed, settings)
    _, rounds = scenario.run_length(settings)
    observers: list[Observer] = []
    history = None
    if options.plot and sim.game.kind.has_stakes:
        history = markets.MarketHistory(sim, settings, rounds)
        observers.append(history)
    with ExitStack() as open_files:
        if options.output:
            labels = population.cohort_labels(settings["cohorts"])
            table = writing_rounds(options.output, sim, labels, rounds)
            observers.append(open_files.enter_context(table))
        measured = scenario.measure(sim, settings, not options.quiet, observers)
    report = run_as_json if options.json else run_as_text
    print(report(sim, measured, settings))
    if options.plot:
        from minority_env.cli import charts

        if history is None:
            figure = charts.draw_run(sim, measured.drift.stats, settings["cohorts"])
        else:
            figure = charts.draw_market(history)
        charts.save(figure, options.plot)
