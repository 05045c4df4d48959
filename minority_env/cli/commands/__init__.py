"""The subcommands. To add one, write a module like `show` and list it in `COMMANDS`.

Its docstring is its help: a summary line, then what follows the flags. It has `add_flags(parser)`,
and `carry_out(options)`, which checks all that it can before it starts to play.
"""

from argparse import Namespace
from collections.abc import Sequence
from importlib.metadata import version

from minority_env.cli import flags
from minority_env.cli.commands import evaluate, policies, run, show, sweep

COMMANDS = {"run": run, "sweep": sweep, "show": show, "evaluate": evaluate, "policies": policies}


def parse(arguments: Sequence[str] | None) -> Namespace:
    """The flags' values. With `flags.add_scenario`, `settings` holds what `scenario` takes."""
    parser = flags.Parser(prog="minority-env", description="Simulate the Minority Game.")
    parser.add_argument("--version", action="version", version=version("minority-env"))
    subparsers = parser.add_subparsers(dest="command", required=True)
    for name, command in COMMANDS.items():
        summary, _, epilog = (command.__doc__ or "").partition("\n\n")
        command.add_flags(
            subparsers.add_parser(name, help=summary, description=summary, epilog=epilog)
        )
    options, others = parser.parse_known_args(arguments)
    if "cohort" not in options:
        return parser.parse_args(arguments)
    options.settings = flags.scenario_settings(options, others)
    return options
