"""Summarise, plot or export a store, even while its sweep runs."""

from argparse import ArgumentParser, Namespace

from minority_env import sweeps
from minority_env.cli import datasets, results
from minority_env.cli.values import path


def add_flags(parser: ArgumentParser) -> None:
    parser.add_argument("store", type=path, metavar="STORE")
    results.add_flags(parser)


def carry_out(options: Namespace) -> None:
    data = sweeps.load_sweep(options.store)
    if not data.data_vars and (options.plot or options.output or options.measure):
        raise ValueError(f"no run in {options.store} has finished yet")
    results.check(options, list(map(str, data.data_vars)), datasets.grid_axes(data))
    results.present(data, options)
