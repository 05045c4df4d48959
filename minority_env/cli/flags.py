"""The flags that describe a game and its players, and the settings that they stand for."""

import argparse
from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any, NoReturn

from minority_env import checks
from minority_env.cli import readers, scenario
from minority_env.cli.values import Axis, Kind, axes_of, path, setting
from minority_env.game.payoffs import PAYOFFS
from minority_env.game.registry import policy_names
from minority_env.game.rules import HISTORIES

_MEMORY = 3
_NEAR_OPTIMUM = 0.7
_WHOLE_CURVE = "0:1:0.05"

GAME_FLAGS: dict[str, tuple[str, str]] = {
    "memory": ("N", f"past winners in the state (default: {_MEMORY})"),
    "capacity": (
        "N",
        "side 1 wins if at most this many choose it, or a schedule such as [40,50,60] or @FILE "
        "(default: n // 2)",
    ),
    "payoff": ("KIND", ", ".join(PAYOFFS)),
    "history": (
        "KIND",
        f"{', '.join(HISTORIES)}, or a schedule of states such as [0,3,1] or @FILE",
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
"""The metavar and help of each of `GameSettings` but the graphs. A new one needs only its line."""

_GRAPH_HELP = {
    "graph": "each agent plays in its own neighbourhood: ring [reach=N], torus [rows=N], "
    "random degree=N [seed=N] [directed], or an edge list, @FILE directed or @FILE undirected",
    "watch": "an agent's state is the last actions of its neighbours in this graph",
}

# Every store names these and the memory. Other settings are recorded only when they are given.
_STORED_DEFAULTS = {"capacity": None, "payoff": "sign", "history": "real"}


class Parser(argparse.ArgumentParser):
    def __init__(self, **keywords: Any) -> None:
        # An abbreviation could swallow the setting of a policy.
        super().__init__(
            allow_abbrev=False, formatter_class=argparse.RawDescriptionHelpFormatter, **keywords
        )

    def error(self, message: str) -> NoReturn:
        raise ValueError(f"{message} (see {self.prog} --help)")


def add_scenario(parser: argparse.ArgumentParser, burn_in: str, rounds: str) -> None:
    """Add the flags of the population, the game and the length of a run."""
    defaults = _STORED_DEFAULTS | {"n": None, "burn_in": burn_in, "rounds": rounds}

    def add(name: str, kind: Kind, metavar: str, text: str) -> None:
        default = defaults.get(name, argparse.SUPPRESS)
        text += f" (default: {default})" if defaults.get(name) else ""
        _add_setting(group, name, kind, default=default, metavar=metavar, help=text)

    group = parser.add_argument_group("population")
    add(
        "n", Kind.COUNT, "N", f"agents in all (default: {scenario.PAPERS_N}, or the cohorts' total)"
    )
    add("f_c", Kind.REAL, "SHARE", f"share of the first cohort (default: {_NEAR_OPTIMUM})")
    group.add_argument(
        "--cohort",
        action="append",
        nargs="+",
        metavar=("POLICY", "SIZE share=SHARE NAME=VALUE"),
        help=f"add a cohort of {', '.join(policy_names())}. One without a size or share takes "
        "the seats left over. Besides its policy's settings it takes memory=N, state=attendance, "
        f"payoff=KIND and frozen (default: {', then '.join(scenario.PAPERS_COHORTS)})",
    )
    group = parser.add_argument_group("game")
    for name, (metavar, text) in GAME_FLAGS.items():
        add(name, Kind.of(int if name == "state" else scenario.GAME_SETTINGS[name]), metavar, text)
    for name, text in _GRAPH_HELP.items():
        group.add_argument(_flag(name), nargs="+", metavar=("KIND", "NAME=VALUE"), help=text)
    add("burn_in", Kind.ROUNDS, "N", "rounds played before measuring")
    add("rounds", Kind.ROUNDS, "N", "rounds measured")
    parser.add_argument("--quiet", action="store_true", help="show no progress bar")


def _flag(name: str) -> str:
    return "--" + name.replace("_", "-")


def _add_setting(parser: Any, name: str, kind: Kind, **more: Any) -> None:
    more |= {"nargs": "?", "const": True} if kind is Kind.SWITCH else {}
    parser.add_argument(_flag(name), type=partial(setting, kind=kind), **more)


def scenario_settings(options: argparse.Namespace, others: Sequence[str]) -> dict[str, Any]:
    """The settings that `scenario` takes. `others` are the words that no flag has claimed."""
    cohorts = options.cohort or [[policy] for policy in scenario.PAPERS_COHORTS]
    policies = [words[0] for words in cohorts]
    settings = {
        name: getattr(options, name) for name in sorted(scenario.RESERVED & {*vars(options)})
    }
    for name in _GRAPH_HELP:
        if words := settings.pop(name):
            settings |= _graph_settings(name, words, options.n)
    if not settings.keys() & {"states", "watch"}:
        settings.setdefault("memory", _MEMORY)
    shared = _policy_flags(options.command, policies, others)
    settings |= {"cohorts": policies} | shared
    reached: set[str] = set()
    for label, (policy, *words) in zip(scenario.labels(policies), cohorts, strict=True):
        own = cohort_settings(policy, words)
        reached |= scenario.policy_settings(policy).keys() - own
        settings |= {f"{label}_{name}": value for name, value in own.items()}
    for name in sorted(shared.keys() - reached):
        raise ValueError(
            f"{_flag(name)} reaches no cohort, since each that has it sets its own {name}=: "
            "drop one of the two"
        )
    _settle_mix(options, settings)
    if isinstance(settings.get("state"), Axis):
        settings[scenario.STATE_AXIS] = settings.pop("state")
    return settings


def _policy_flags(command: str, policies: list[str], arguments: Sequence[str]) -> dict[str, Any]:
    """Only the policies in play are loaded, since another might import something slow."""
    kinds: dict[str, Kind] = {}
    for policy in policies:
        for name, parameter in scenario.policy_settings(policy).items():
            kind = Kind.of(parameter.annotation)
            kinds[name] = kind if kinds.get(name, kind) is kind else Kind.REAL
    names = sorted(kinds.keys() - scenario.RESERVED)
    parser = Parser(prog=f"minority-env {command}", add_help=False)
    for name in names:
        _add_setting(parser, name, kinds[name], default=argparse.SUPPRESS)
    found, unknown = parser.parse_known_args(arguments)
    if unknown:
        known = ", ".join(map(_flag, names)) or "none"
        parser.error(f"{unknown[0]} is no flag. These policies add {known}")
    return vars(found)


def cohort_settings(policy: str, words: Sequence[str]) -> Mapping[str, Any]:
    kinds = {"n": Kind.COUNT, "share": Kind.REAL}
    kinds |= {name: Kind.of(hint) for name, hint in scenario.WRAPPERS.items()}
    kinds |= {name: Kind.of(x.annotation) for name, x in scenario.policy_settings(policy).items()}
    found = _named(f"--cohort {policy}", words, kinds)
    if found.keys() >= {*scenario.SIZES}:
        raise ValueError(f"--cohort {policy} gets a second size from its share")
    return found


def _named(owner: str, words: Sequence[str], kinds: Mapping[str, Kind]) -> dict[str, Any]:
    """The settings in words such as alpha=0.1. A bare one is a switch, or else the size."""
    found: dict[str, Any] = {}
    for word in words:
        name, equals, text = word.partition("=")
        name = name.replace("-", "_")
        if not equals and (kinds.get(name) is Kind.SWITCH or "n" in kinds):
            name, text = (name, "true") if kinds.get(name) is Kind.SWITCH else ("n", word)
        if name not in kinds:
            raise ValueError(f"{owner} has no setting {name!r}: use {', '.join(kinds) or 'none'}")
        if name in found:
            raise ValueError(
                f"{owner} gets a second {'size' if name == 'n' else name} from {word!r}"
            )
        try:
            found[name] = setting(text, kinds[name])
        except argparse.ArgumentTypeError as error:
            raise ValueError(f"{owner}: {error}") from None
    return found


def _graph_settings(name: str, words: list[str], n: Any) -> dict[str, Any]:
    """For `--graph ring reach=2`, {"graph": "ring", "graph_reach": 2}. A file gives a `Graph`."""
    kinds, *words = words
    owner = f"--{name} {kinds}"
    if kinds.startswith("@"):
        if words not in (["directed"], ["undirected"]):
            raise ValueError(f"{owner} must be followed by directed or by undirected")
        files = kinds[1:].split(",@")
        graphs = Axis(readers.graph(path(file), words == ["directed"], n) for file in files)
        return {name: graphs if len(graphs) > 1 else graphs[0]}
    given, allowed = setting(kinds), dict[str, Kind]()
    for kind in filter(None, given if isinstance(given, Axis) else [given]):
        checks.one_of(f"--{name}, if not @FILE,", kind, scenario.GRAPHS)
        allowed |= {key: Kind.of(hint) for key, hint in scenario.GRAPHS[kind].items()}
    return {name: given} | {f"{name}_{key}": x for key, x in _named(owner, words, allowed).items()}


def _settle_mix(options: argparse.Namespace, settings: dict[str, Any]) -> None:
    """Give `f_c` its default, or drop it if the cohorts do not use it."""
    share, sweeping = settings.pop("f_c", None), options.command == "sweep"
    if options.cohort is None:
        if not any(isinstance(settings.get(name), Axis) for name in _GRAPH_HELP):
            settings["n"] = scenario.total(settings)
        if share is None:
            share = setting(_WHOLE_CURVE) if sweeping and not axes_of(settings) else _NEAR_OPTIMUM
    if share is not None:
        first = scenario.labels(settings["cohorts"])[0]
        if any(f"{first}_{size}" in settings for size in scenario.SIZES):
            raise ValueError(f"--f-c sets the size of the first cohort, but {first} has one")
        # Always an axis, so that a store begun with one share can be given more.
        settings["f_c"] = Axis([share]) if sweeping and not isinstance(share, Axis) else share
