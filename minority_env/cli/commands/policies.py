"""List the policies that --cohort takes, with their settings and defaults."""

import inspect
from argparse import ArgumentParser, Namespace

from minority_env.cli import population
from minority_env.cli.reports.formatting import format_value
from minority_env.game.registry import policy_class, policy_names


def add_flags(parser: ArgumentParser) -> None:
    parser.add_argument("name", nargs="?", metavar="POLICY", help="describe this one in full")


def carry_out(options: Namespace) -> None:
    if options.name:
        print(_usage(options.name), inspect.getdoc(policy_class(options.name)), sep="\n\n")
        return
    for name in policy_names():
        try:
            summary = (inspect.getdoc(policy_class(name)) or "").partition("\n")[0]
            print(f"{_usage(name)}\n    {summary}")
        except Exception as error:  # A missing extra or a broken plug-in must not hide the rest.
            print(f"{name}\n    cannot be loaded: {error}")


def _usage(name: str) -> str:
    """Return the words that give --cohort this policy with its defaults."""
    words = [name]
    for setting, parameter in population.policy_settings(name).items():
        default = "VALUE" if parameter.default is parameter.empty else parameter.default
        words.append(f"{setting.replace('_', '-')}={format_value(default)}")
    return " ".join(words)
