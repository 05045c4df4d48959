"""Each subcommand is a module here. To add one, write one like `show` and list it in `COMMANDS`.

The module's docstring is its help: a summary line, then the text that follows the flags. The module
has `add_flags(parser)` and `carry_out(options)`, which checks all that it can before it plays.
"""

from argparse import Namespace
from collections.abc import Sequence
from importlib.metadata import version

from minority_env.cli import flags, settings
from minority_env.cli.commands import evaluate, policies, run, show, sweep

COMMANDS = {"run": run, "sweep": sweep, "show": show, "evaluate": evaluate, "policies": policies}


def parse(arguments: Sequence[str] | None) -> Namespace:
    """Parse a command line. For `run` and `sweep`, `settings` holds what `scenario` takes."""
    parser = flags.Parser(prog="minority-env", description="Simulate the Minority Game.")
    parser.add_argument("--version", action="version", version=version("minority-env"))
    subparsers = parser.add_subparsers(dest="command", required=True)
    for name, command in COMMANDS.items():
        summary, _, epilog = (command.__doc__ or "").partition("\n\n")
        subparser = subparsers.add_parser(name, help=summary, description=summary, epilog=epilog)
        command.add_flags(subparser)
    options, unclaimed = parser.parse_known_args(arguments)
    if "cohort" not in options:
        # Only cohorts' policies add flags, so any word that is left over here is an error.
        return parser.parse_args(arguments)
    options.settings = settings.from_flags(options, unclaimed)
    return options
