"""The command line's flags, and the settings that they stand for."""

import argparse
from collections.abc import Sequence
from importlib.metadata import version
from pathlib import Path
from typing import Any, NoReturn

from minority_env.cli import scenario
from minority_env.cli.values import Axis, setting, single
from minority_env.game.rules import HISTORIES, PAYOFFS
from minority_env.registry import policy_names

_NEAR_OPTIMUM = 0.7
_WHOLE_CURVE = "0:1:0.05"

_POLICY_HELP = """\
Every setting of the cohorts' policies is a flag too, and goes to each cohort that has it:
--alpha 0.2, --epsilon 0.05, --strategies 3, --inverse-temperature 10 and so on.
"""
_RUN_HELP = """
examples:
  minority-env run --f-c 0.3 --epsilon 0.02 --plot run.png
  minority-env run --cohort classical 100 --capacity 60 --memory 4
  minority-env run --cohort q-learning 50 alpha=0.5 --cohort coin-flip 51 --json
"""
_SWEEP_HELP = """
Any setting may be a list or a range, and is then swept: 2,3,5 or 2:6 or 0:1:0.1 or 1:64:x2.

examples:
  minority-env sweep --f-c 0:1:0.01 --runs 100 --burn-in 2e7 --rounds 2e6 --store fig1.db
  minority-env sweep --cohort classical --memory 2:10 --payoff sign,linear --output phases.csv
"""


class _Parser(argparse.ArgumentParser):
    def __init__(self, **keywords: Any) -> None:
        # An abbreviation could swallow the setting of a policy.
        super().__init__(
            allow_abbrev=False, formatter_class=argparse.RawDescriptionHelpFormatter, **keywords
        )

    def error(self, message: str) -> NoReturn:
        raise ValueError(f"{message} (see {self.prog} --help)")


def _path(text: str) -> Path:
    return Path(text).expanduser()


def _add_scenario(parser: argparse.ArgumentParser, burn_in: str, rounds: str) -> None:
    def add(flag: str, default: str | None, text: str, metavar: str = "N") -> None:
        text += f" (default: {default})" if default else ""
        group.add_argument(flag, type=setting, default=default, help=text, metavar=metavar)

    group = parser.add_argument_group("population")
    add("--n", None, f"number of agents (default: {scenario.PAPERS_N}, or the cohorts' total)")
    add("--f-c", None, f"share of the first cohort (default: {_NEAR_OPTIMUM})", "SHARE")
    group.add_argument(
        "--cohort",
        action="append",
        nargs="+",
        metavar=("POLICY", "SIZE share=SHARE NAME=VALUE"),
        help=f"add a cohort of {', '.join(policy_names())}. One without a size or share takes "
        f"the seats left over (default: {', then '.join(scenario.PAPERS_COHORTS)})",
    )
    group = parser.add_argument_group("game")
    add("--memory", "3", "past winners in the state")
    add("--capacity", None, "side 1 wins if at most this many choose it (default: n // 2)")
    add("--payoff", PAYOFFS[0], " or ".join(PAYOFFS), "KIND")
    add("--history", HISTORIES[0], " or ".join(HISTORIES), "KIND")
    add("--burn-in", burn_in, "rounds played before measuring")
    add("--rounds", rounds, "rounds measured")
    parser.add_argument("--quiet", action="store_true", help="show no progress bar")


def _add_results(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("results").add_argument
    add("--measure", metavar="NAME,...", help="what to tabulate and plot (default: volatility)")
    add("--against", metavar="AXIS", help="the plot's horizontal axis (default: the longest)")
    add("--plot", type=_path, metavar="FILE", help="draw means with error bands: .png, .pdf, .svg")
    add("--output", type=_path, metavar="FILE", help="write every run's results: .csv or .nc")


def _parser() -> argparse.ArgumentParser:
    parser = _Parser(prog="minority-env", description="Simulate the Minority Game.")
    parser.add_argument("--version", action="version", version=version("minority-env"))
    commands = parser.add_subparsers(dest="command", required=True)

    def command(name: str, summary: str, epilog: str | None = None) -> argparse.ArgumentParser:
        return commands.add_parser(name, help=summary, description=summary, epilog=epilog)

    run = command("run", "Play one game, by default the paper's.", _POLICY_HELP + _RUN_HELP)
    _add_scenario(run, burn_in="2e7", rounds="2e6")
    run.add_argument("--seed", type=single, help="repeats a run (default: a new one, printed)")
    run.add_argument("--json", action="store_true", help="print every measure as JSON")
    run.add_argument("--plot", type=_path, metavar="FILE", help="draw the game: .png, .pdf, .svg")

    sweep = command(
        "sweep",
        f"Play many games over a grid of settings, by default --f-c {_WHOLE_CURVE}.",
        _POLICY_HELP + _SWEEP_HELP,
    )
    _add_scenario(sweep, burn_in="2e6", rounds="2e5")
    add = sweep.add_argument
    add("--runs", type=single, default=4, metavar="N", help="runs at each point (default: 4)")
    add("--seed", type=single, default=0, help="fixes every run's seed (default: 0)")
    add("--store", type=_path, metavar="FILE", help="keep runs here, and resume from them")
    add("--replays", type=single, metavar="N", help="stored runs to repeat as a check on resuming")
    add("--workers", type=single, metavar="N", help="runs at a time (default: one for each core)")
    add("--scheduler", metavar="ADDRESS", help="run on this Dask scheduler's cluster")
    _add_results(sweep)

    show = command("show", "Summarise, plot or export a store, even while its sweep runs.")
    show.add_argument("store", type=_path, metavar="STORE")
    _add_results(show)
    return parser


def parse(arguments: Sequence[str] | None) -> argparse.Namespace:
    """The flags' values. For `run` and `sweep`, `settings` holds those that `scenario` takes."""
    parser = _parser()
    options, others = parser.parse_known_args(arguments)
    if options.command == "show":
        return parser.parse_args(arguments)
    cohorts = options.cohort or [[policy] for policy in scenario.PAPERS_COHORTS]
    policies = [words[0] for words in cohorts]
    settings = {name: getattr(options, name, None) for name in sorted(scenario.RESERVED)}
    settings |= {"cohorts": policies} | _policy_flags(options.command, policies, others)
    for label, words in zip(scenario.labels(policies), cohorts, strict=True):
        settings |= {f"{label}_{name}": value for name, value in _cohort(*words).items()}
    _settle_mix(options, settings)
    options.settings = settings
    return options


def _policy_flags(command: str, policies: list[str], arguments: list[str]) -> dict[str, Any]:
    """Only the policies in play are loaded, since another might import something slow."""
    names = {name for policy in policies for name in scenario.setting_names(policy)}
    flags = ["--" + name.replace("_", "-") for name in sorted(names - scenario.RESERVED)]
    parser = _Parser(prog=f"minority-env {command}", add_help=False)
    for flag in flags:
        parser.add_argument(flag, type=setting, default=argparse.SUPPRESS)
    found, unknown = parser.parse_known_args(arguments)
    if unknown:
        parser.error(f"{unknown[0]} is no flag. These policies add {', '.join(flags) or 'none'}")
    return vars(found)


def _cohort(policy: str, *words: str) -> dict[str, Any]:
    known, found = (*scenario.SIZES, *scenario.setting_names(policy)), dict[str, Any]()
    for word in words:
        name, _, text = word.partition("=") if "=" in word else ("n", "", word)
        if (name := name.replace("-", "_")) not in known:
            raise ValueError(f"{policy} has no setting {name!r}: use {', '.join(known)}")
        if name in found or (name in scenario.SIZES and found.keys() & scenario.SIZES):
            what = "size" if name in scenario.SIZES else name
            raise ValueError(f"--cohort {policy} gets a second {what} from {word!r}")
        try:
            found[name] = setting(text)
        except argparse.ArgumentTypeError as error:
            raise ValueError(f"--cohort {policy}: {error}") from None
    return found


def _settle_mix(options: argparse.Namespace, settings: dict[str, Any]) -> None:
    """Give `f_c` its default, or drop it if the cohorts do not use it."""
    share, sweeping = settings.pop("f_c"), options.command == "sweep"
    if options.cohort is None:
        settings["n"] = scenario.PAPERS_N if settings["n"] is None else settings["n"]
        if share is None:
            varied = any(isinstance(value, Axis) for value in settings.values())
            share = setting(_WHOLE_CURVE) if sweeping and not varied else _NEAR_OPTIMUM
    if share is not None:
        first = scenario.labels(settings["cohorts"])[0]
        if any(f"{first}_{size}" in settings for size in scenario.SIZES):
            raise ValueError(f"--f-c sets the size of the first cohort, but {first} has one")
        # Always an axis, so that a store begun with one share can be given more.
        settings["f_c"] = Axis([share]) if sweeping and not isinstance(share, Axis) else share
