"""This module turns parsed flags into the flat settings that `scenario` plays."""

from argparse import ArgumentTypeError, Namespace
from collections.abc import Mapping, Sequence

from minority_env import checks
from minority_env.cli import flags, markets, population, scenario
from minority_env.cli.readers.graphs import read_graph
from minority_env.cli.values import Axis, Settings, ValueType, axes_of, parse_setting, path

_WHOLE_CURVE = "0:1:0.05"


def from_flags(options: Namespace, unclaimed: Sequence[str]) -> dict[str, object]:
    """Return the flat settings. `unclaimed` holds the words that no declared flag has taken."""
    given = vars(options)
    settings = {name: given[name] for name in sorted(population.RESERVED) if name in given}
    for name in flags.GRAPH_FLAGS:
        words = settings.pop(name)
        if words:
            settings |= _graph_settings(name, words, options.n)
    _settle_seating(settings)
    market_words = settings.pop("market")
    if market_words is not None:
        settings |= _market_settings(market_words)
    if "states" not in settings and "watch" not in settings:
        settings.setdefault("memory", flags.DEFAULT_MEMORY)
    settings |= _population_settings(options, unclaimed)
    _settle_mix(options, settings)
    if isinstance(settings.get("state"), Axis):
        settings[scenario.STATE_AXIS] = settings.pop("state")
    if "frozen_fraction" in given.get("measure", ()):
        settings["frozen_fraction"] = True
    return settings


def _population_settings(options: Namespace, unclaimed: Sequence[str]) -> dict[str, object]:
    """Return the list of cohorts, the settings that they share, and each one's own."""
    cohorts = options.cohort or [[name] for name in population.PAPERS_COHORTS]
    policy_names = [words[0] for words in cohorts]
    shared = _parse_policy_flags(options.command, policy_names, unclaimed)
    settings: dict[str, object] = {"cohorts": policy_names, **shared}
    if options.market is not None and "impact" in shared:
        raise ValueError(
            "--impact could be the market's or a policy's: write --market impact=X, "
            "or impact=X after the --cohort"
        )
    unused = set(shared)
    labels = population.cohort_labels(policy_names)
    for label, (policy_name, *words) in zip(labels, cohorts, strict=True):
        own = cohort_settings(policy_name, words)
        unused -= population.policy_settings(policy_name).keys() - own.keys()
        settings |= {f"{label}_{name}": value for name, value in own.items()}
    if unused:
        name = min(unused)
        raise ValueError(
            f"{flags.flag_of(name)} reaches no cohort, since each that has it sets its own "
            f"{name}=: drop one of the two"
        )
    return settings


def _parse_policy_flags(
    command: str, policy_names: Sequence[str], arguments: Sequence[str]
) -> Settings:
    """Parse flags such as --alpha. Only the policies in play are loaded, as some load slowly."""
    types: dict[str, ValueType] = {}
    for policy_name in policy_names:
        for name, value_type in _policy_setting_types(policy_name).items():
            if name in types and types[name] is not value_type:
                types[name] = ValueType.OTHER
            else:
                types[name] = value_type
    names = sorted(types.keys() - population.RESERVED)
    parser = flags.Parser(prog=f"minority-env {command}", add_help=False)
    for name in names:
        parser.add_argument(flags.flag_of(name), **flags.setting_keywords(types[name]))
    parsed, unknown = parser.parse_known_args(arguments)
    if unknown:
        known = ", ".join(map(flags.flag_of, names)) or "none"
        parser.error(f"{unknown[0]} is no flag. These policies add {known}")
    return vars(parsed)


def _policy_setting_types(policy_name: str) -> dict[str, ValueType]:
    parameters = population.policy_settings(policy_name)
    return {name: ValueType.of(parameter.annotation) for name, parameter in parameters.items()}


def cohort_settings(policy_name: str, words: Sequence[str]) -> Settings:
    """Parse the words that follow a policy's name, such as `100 alpha=0.5 frozen`."""
    types = {"n": ValueType.COUNT, "share": ValueType.OTHER}
    types |= {name: ValueType.of(annotation) for name, annotation in population.WRAPPERS.items()}
    types |= _policy_setting_types(policy_name)
    settings = _parse_words(f"--cohort {policy_name}", words, types)
    if all(name in settings for name in population.SIZE_SETTINGS):
        raise ValueError(
            f"--cohort {policy_name} gets a second size from its share. The share of wealth that "
            "an agent stakes is stake-share="
        )
    has_wealth = "wealth" in settings and "wealth" not in population.policy_settings(policy_name)
    if has_wealth and "share" in settings and "stake_share" not in settings:
        raise ValueError(
            f"--cohort {policy_name}: share= is the cohort's share of the seats, and stake-share= "
            "is the share of wealth that an agent stakes. With wealth=, give the second or both"
        )
    return settings


def _parse_words(flag: str, words: Sequence[str], types: Mapping[str, ValueType]) -> Settings:
    """Parse the NAME=VALUE words after `flag`. A bare word is a switch, or else the size."""
    settings: dict[str, object] = {}
    for word in words:
        name, equals_sign, text = word.partition("=")
        name = name.replace("-", "_")
        if not equals_sign and types.get(name) is ValueType.SWITCH:
            text = "true"
        elif not equals_sign and "n" in types:
            name = "n"
            text = word
        if name not in types:
            raise ValueError(f"{flag} has no setting {name!r}: use {', '.join(types) or 'none'}")
        if name in settings:
            raise ValueError(
                f"{flag} gets a second {'size' if name == 'n' else name} from {word!r}"
            )
        try:
            settings[name] = parse_setting(text, types[name])
        except ArgumentTypeError as error:
            raise ValueError(f"{flag}: {error}") from None
    return settings


def _market_settings(words: Sequence[str]) -> Settings:
    """Parse the words after --market. `depth=50` gives {"market": True, "market_depth": 50}."""
    own = _parse_words("--market", words, markets.SETTINGS)
    return {"market": True} | {f"market_{name}": value for name, value in own.items()}


def _graph_settings(name: str, words: Sequence[str], n: object) -> Settings:
    """Parse the words after --graph or --watch, as `name` says.

    `--graph ring reach=2` gives {"graph": "ring", "graph_reach": 2}. A file gives a `Graph`.
    """
    first_word, *other_words = words
    flag = f"--{name} {first_word}"
    if first_word.startswith("@"):
        if other_words not in (["directed"], ["undirected"]):
            raise ValueError(f"{flag} must be followed by directed or by undirected")
        graphs = Axis(
            read_graph(
                path(file),
                directed=other_words == ["directed"],
                # An agent may watch itself, but it plays in its own neighbourhood anyway.
                keep_loops=name == "watch",
                n=n if isinstance(n, int) else None,
            )
            for file in first_word.removeprefix("@").split(",@")
        )
        return {name: graphs if len(graphs) > 1 else graphs[0]}
    chosen = parse_setting(first_word)
    families = chosen if isinstance(chosen, Axis) else [chosen]
    types: dict[str, ValueType] = {}
    for family in families:
        if family is not None:
            checks.one_of(f"--{name}, if not @FILE,", family, scenario.GRAPH_FAMILIES)
            for key, annotation in scenario.GRAPH_FAMILIES[str(family)].items():
                types[key] = ValueType.of(annotation)
    own = _parse_words(flag, other_words, types)
    return {name: chosen} | {f"{name}_{key}": value for key, value in own.items()}


def _settle_seating(settings: dict[str, object]) -> None:
    """Refuse a seating where it would change nothing, and leave the default unrecorded."""
    if "seating" in settings and not any(settings.get(name) for name in flags.GRAPH_FLAGS):
        raise ValueError("--seating matters only on a graph: add --graph or --watch, or drop it")
    if settings.get("seating") == "blocks":
        del settings["seating"]


def _settle_mix(options: Namespace, settings: dict[str, object]) -> None:
    """Give `n` and `f_c` their defaults if the paper's two cohorts play, and check `f_c`."""
    is_sweep = options.command == "sweep"
    share = settings.pop("f_c", None)
    if options.cohort is None:
        graphs_are_swept = any(name in axes_of(settings) for name in flags.GRAPH_FLAGS)
        if settings["n"] is None and not graphs_are_swept:
            settings["n"] = population.agent_count(settings)
        if share is None and is_sweep and not axes_of(settings):
            share = parse_setting(_WHOLE_CURVE)
        elif share is None:
            share = flags.DEFAULT_SHARE
    if share is None:
        return
    first = population.cohort_labels(population.policy_names_in(settings))[0]
    if any(f"{first}_{name}" in settings for name in population.SIZE_SETTINGS):
        raise ValueError(f"--f-c sets the size of the first cohort, but {first} has one")
    if is_sweep and isinstance(share, int | float):
        # The share is always an axis, so that a store begun with one share can be given more.
        share = Axis([share])
    settings["f_c"] = share
