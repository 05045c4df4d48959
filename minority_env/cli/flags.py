"""This module declares the flags that `run` and `sweep` share: the players, game and length."""

import argparse
from functools import partial
from typing import Any, NoReturn

from minority_env.cli import population, scenario
from minority_env.cli.values import ValueType, parse_setting
from minority_env.game.payoffs import PAYOFFS
from minority_env.game.registry import policy_names
from minority_env.game.rules import HISTORIES

DEFAULT_MEMORY = 3
DEFAULT_SHARE = 0.7  # This is near the paper's best mix.

GAME_FLAGS: dict[str, tuple[str, str]] = {
    "memory": ("N", f"past winners in the state (default: {DEFAULT_MEMORY})"),
    "capacity": (
        "N",
        "side 1 wins if at most this many choose it, or a schedule such as [40,50,60] or @FILE "
        "(default: n // 2)",
    ),
    "payoff": ("KIND", f"{', '.join(PAYOFFS)} (default: sign)"),
    "history": (
        "KIND",
        f"{', '.join(HISTORIES)}, or a schedule of states such as [0,3,1] or @FILE (default: real)",
    ),
    "delay": ("N", "rounds until an action is paid (default: 0)"),
    "state": ("N", "the state of the first round (default: drawn)"),
    "resources": (
        "N",
        "choose among this many, of which the least attended wins, or give their capacities, "
        "such as [50,30,20] (default: two sides)",
    ),
    "abstain": ("BOOL", "add an action that pays nothing"),
    "states": ("N", "any number of states, if they are random or scheduled"),
}
"""This is the metavar and help of each one-word game setting. A new one needs only a line."""

GRAPH_FLAGS = {
    "graph": "each agent plays in its own neighbourhood: ring [reach=N], torus [rows=N], "
    "random degree=N [seed=N] [directed], or a graph file, @FILE directed or @FILE undirected",
    "watch": "an agent's state is the last actions of its neighbours in this graph",
}

# Every store records these, n and the memory. It records any other setting only if that is given,
# so a new flag does not stop an old store from resuming.
_RECORDED_DEFAULTS = {"capacity": None, "payoff": "sign", "history": "real"}


class Parser(argparse.ArgumentParser):
    """This parser raises a ValueError on bad input, where argparse's own would exit."""

    def __init__(self, **keywords: Any) -> None:
        # An abbreviation could swallow the setting of a policy.
        super().__init__(
            allow_abbrev=False, formatter_class=argparse.RawDescriptionHelpFormatter, **keywords
        )

    def error(self, message: str) -> NoReturn:
        raise ValueError(f"{message} (see {self.prog} --help)")


def flag_of(name: str) -> str:
    """Return the flag of a setting, such as --burn-in for burn_in."""
    return "--" + name.replace("_", "-")


def setting_keywords(
    value_type: ValueType,
    metavar: str | None = None,
    help: str | None = None,
    default: object = argparse.SUPPRESS,
) -> dict[str, Any]:
    """Return the keywords of `add_argument` for a setting, which is by default left out."""
    parse = partial(parse_setting, value_type=value_type)
    keywords = {"type": parse, "metavar": metavar, "help": help, "default": default}
    if value_type is ValueType.SWITCH:
        keywords |= {"nargs": "?", "const": True}
    return keywords


def add_scenario(parser: argparse.ArgumentParser, burn_in: str, rounds: str) -> None:
    """Add the flags of the population, the game and the run, with these default lengths."""
    _add_population_flags(parser)
    _add_game_flags(parser)
    add = parser.add_argument_group("measurement").add_argument
    for flag, meaning, default in (
        ("--burn-in", "rounds played before measuring", burn_in),
        ("--rounds", "rounds measured", rounds),
    ):
        help = f"{meaning} (default: {default})"
        add(flag, **setting_keywords(ValueType.ROUNDS, "N", help, default))
    add(
        "--frozen-fraction",
        action="store_true",
        default=argparse.SUPPRESS,
        help="play as many rounds again, to find the share of agents who never play two actions "
        "in one state",
    )
    parser.add_argument("--quiet", action="store_true", help="show no progress bar")


def _add_population_flags(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("population").add_argument
    help = f"agents in all (default: {population.PAPERS_N}, or the cohorts' total)"
    add("--n", **setting_keywords(ValueType.COUNT, "N", help, default=None))
    help = f"share of the first cohort (default: {DEFAULT_SHARE})"
    add("--f-c", **setting_keywords(ValueType.OTHER, "SHARE", help))
    add(
        "--cohort",
        action="append",
        nargs="+",
        metavar=("POLICY", "SIZE share=SHARE NAME=VALUE"),
        help=f"add a cohort of {', '.join(policy_names())}. One without a size or share takes "
        "the seats left over. Besides its policy's settings it takes memory=N, state=attendance, "
        "payoff=KIND and frozen, and in a market stakes=X, or wealth=X and stake-share=SHARE "
        f"(default: {', then '.join(population.PAPERS_COHORTS)})",
    )


def _add_game_flags(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("game").add_argument
    for name, (metavar, help) in GAME_FLAGS.items():
        # The annotation of `state` allows arrays, and so does not say that it holds integers.
        annotation = int if name == "state" else scenario.GAME_SETTINGS[name]
        default = _RECORDED_DEFAULTS.get(name, argparse.SUPPRESS)
        add(flag_of(name), **setting_keywords(ValueType.of(annotation), metavar, help, default))
    help = (
        "each agent counts by its stake, and is paid by the return of a price. It takes depth=X "
        "(default: the volume), impact=X (default: 1) and outside=@FILE, a return for each round"
    )
    add("--market", nargs="*", metavar="NAME=VALUE", help=help)
    for name, help in GRAPH_FLAGS.items():
        add(flag_of(name), nargs="+", metavar=("KIND", "NAME=VALUE"), help=help)
    help = (
        "blocks seats each cohort on consecutive nodes of a graph, and shuffled deals the nodes "
        "at random, by the run's seed (default: blocks)"
    )
    add("--seating", **setting_keywords(ValueType.OTHER, "KIND", help))
