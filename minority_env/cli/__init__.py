"""This package is the `minority-env` command.

A command line takes this path:

- `flags` declares the flags, and `values` parses what is typed after them.
- `settings` turns the flags into one flat dict, with the help of `readers` for files.
- `population` and `scenario` make a simulation of that dict, and play it.
- `recording` passes the measured rounds to those who need each: `markets` and `round_table`.
- `reports`, `charts` and `files` show the results. `results` calls all three for a sweep.

Each subcommand in `commands` puts these steps together.
"""

import sys
from argparse import ArgumentTypeError
from collections.abc import Sequence

from minority_env.cli import commands, pipes
from minority_env.sweeps import SweepError

__all__ = ["main"]

_FAILURE = 1
_BAD_INPUT = 2
_INTERRUPTED = 130


def main(arguments: Sequence[str] | None = None) -> int:
    """Carry out a command line. Return 0, 1 for a failure, 2 for bad input or 130 for Ctrl-C."""
    with pipes.ignore_broken_pipe():
        try:
            options = commands.parse(arguments)
            commands.COMMANDS[options.command].carry_out(options)
        except KeyboardInterrupt as interrupt:
            _print_on_one_line(str(interrupt) or "interrupted")
            return _INTERRUPTED
        except (ValueError, TypeError, ArgumentTypeError) as error:
            _print_on_one_line(f"error: {error}")
            return _BAD_INPUT
        except (OSError, ImportError, SweepError) as error:
            _print_on_one_line(f"error: {error}")
            return _FAILURE
        except Exception as error:  # A plug-in may raise anything.
            _print_on_one_line(f"error: {type(error).__name__}: {error}")
            return _FAILURE
    return 0


def _print_on_one_line(message: str) -> None:
    print("minority-env:", *message.split(), file=sys.stderr)
