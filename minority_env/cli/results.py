"""This module presents a sweep as a table, a plot and a file, for both `sweep` and `show`."""

from argparse import ArgumentParser, Namespace
from collections.abc import Collection, Sequence
from contextlib import ExitStack
from typing import TYPE_CHECKING

from minority_env import checks
from minority_env.cli import datasets, files
from minority_env.cli.datasets import STATES_PER_AGENT
from minority_env.cli.reports.sweep import sweep_as_text
from minority_env.cli.values import path

if TYPE_CHECKING:
    from xarray import Dataset


def add_flags(parser: ArgumentParser) -> None:
    """Add the flags that say what to present."""
    add = parser.add_argument_group("results").add_argument
    add(
        "--measure",
        type=lambda names: names.split(","),
        default=[],
        metavar="NAME,...",
        help="what to tabulate and plot, such as waste or frozen_fraction (default: the payoff's "
        "order parameter, and volatility, or with resources or a market waste)",
    )
    add(
        "--against",
        type=lambda name: name.replace("-", "_"),
        metavar="AXIS",
        help="the plot's horizontal axis, or states-per-agent for the literature's "
        "alpha = states / n (default: the longest axis)",
    )
    add("--plot", type=path, metavar="FILE", help="draw means with error bands: .png, .pdf, .svg")
    add("--output", type=path, metavar="FILE", help="write every run's results: .csv or .nc")


def check(options: Namespace, measures: Collection[str], axes: Collection[str]) -> None:
    """Refuse now what `present` could not do for a sweep with these measures and axes."""
    if "frozen_fraction" in options.measure and "frozen_fraction" not in measures:
        raise ValueError(
            "this sweep did not measure frozen_fraction: "
            "play it into another store with --frozen-fraction"
        )
    for name in options.measure:
        checks.one_of("--measure", name, sorted(measures))
    if options.against == "alpha" and "alpha" not in axes:
        raise ValueError(
            "alpha is Q-learning's rate, which is not swept: "
            "for 2^memory / n, use --against states-per-agent"
        )
    if options.against == STATES_PER_AGENT and STATES_PER_AGENT not in axes:
        datasets.states_per_agent_axes(axes)
    elif options.against is not None:
        checks.one_of("--against", options.against, axes)
    files.check_writable(options.plot, files.PICTURES, options.store)
    files.check_writable(options.output, files.TABLES, options.store)


def present(data: "Dataset", options: Namespace) -> None:
    """Print the table and write the files. A step that fails does not stop the others."""
    measures = options.measure or datasets.usual_measures(data)
    named_data = datasets.with_cohort_names(data)
    # The stack calls every callback, the last first, even after an error.
    with ExitStack() as afterwards:
        if options.plot:
            afterwards.callback(_plot, named_data, measures, options)
        if options.output:
            afterwards.callback(_export, data, options)
        print(sweep_as_text(named_data, measures))


def _export(data: "Dataset", options: Namespace) -> None:
    files.export(data, options.output)
    print(f"Wrote {options.output}")


def _plot(data: "Dataset", measures: Sequence[str], options: Namespace) -> None:
    from minority_env.cli import charts

    charts.save(charts.draw_sweep(data, measures, options.against), options.plot)
    print(f"Wrote {options.plot}")
