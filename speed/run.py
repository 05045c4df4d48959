"""Time every feature through every interface, beside its baseline and with its peak memory."""

import argparse
import importlib
import platform

import numba

import timing

TOPICS = (
    "fused",
    "rules",
    "resources",
    "graphs",
    "markets",
    "startup",
    "environments",
    "plugins",
    "learners",
    "attractors",
    "analysis",
    "sweeps",
    "evaluation",
    "command_line",
)

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("topics", nargs="*", help=f"any of {', '.join(TOPICS)}; all by default")
    size = parser.add_mutually_exclusive_group()
    size.add_argument("--full", action="store_true", help="add the long cases")
    size.add_argument("--tiny", action="store_true", help="only check that each topic runs")
    arguments = parser.parse_args()
    timing.tiny = arguments.tiny
    if unknown := set(arguments.topics) - set(TOPICS):
        parser.error(f"there is no topic {unknown.pop()!r}: choose from {', '.join(TOPICS)}")
    print(f"{platform.machine()}, Python {platform.python_version()}, numba {numba.__version__}")
    for topic in arguments.topics or TOPICS:
        print(f"\n{topic:<58}{'time':>10}{'memory':>12}{'ratio':>10}  baseline")
        importlib.import_module(topic).main(arguments.full)
