"""Finds scripts, gives each its runs, and saves and prints what it reports."""

import argparse
import importlib
import itertools
import pkgutil
import time
from collections.abc import Sequence
from datetime import timedelta
from pathlib import Path
from types import ModuleType
from typing import NamedTuple

import xarray as xr
from matplotlib.figure import Figure

import minority_env as mg
from examples.harness.claims import CONFIDENCE, Claim, Estimate
from examples.harness.ensembles import Ensemble, seconds_left
from minority_env.sweeps import SweepError

SCALES = {
    "tiny": "a moment, for tests",
    "quick": "short runs, at most a minute a script",
    "standard": "full-length runs, from minutes to two hours a script",
    "paper": "the paper's ensembles",
}


class Report(NamedTuple):
    """What a script makes of its runs."""

    figure: Figure
    claims: Sequence[Claim]

    @property
    def measured(self) -> dict[str, Estimate | float]:
        """The values behind all the claims, by name."""
        return {name: value for claim in self.claims for name, value in claim.measured.items()}


def scripts_in(name: str) -> list[ModuleType]:
    """The script with this import name, or every script in the package with it."""
    module = importlib.import_module(name)
    if not hasattr(module, "__path__"):
        return [module]
    names = [found.name for found in pkgutil.iter_modules(module.__path__)]
    modules = [importlib.import_module(f"{name}.{each}") for each in names if each != "__main__"]
    return [module for module in modules if hasattr(module, "replicate")]


def run(
    name: str, scale: str = "quick", out: Path = Path("results"), workers: int | None = None
) -> dict[str, Report]:
    """Run a script or a package of them, and return each one's report by its short name.

    Runs, figures and claims go to `out`/<package>/<scale>/.
    """
    scripts = scripts_in(name)
    folder = out / scripts[0].__name__.split(".")[-2] / scale
    folder.mkdir(parents=True, exist_ok=True)
    needs = {script: script.ensembles(scale) for script in scripts}
    if scale == "paper":
        print("Timing a few runs.", flush=True)
        seconds = round(seconds_left(itertools.chain(*needs.values()), folder))
        print(
            f"The runs still missing will take about {timedelta(seconds=seconds)} of CPU time, "
            "shared among the workers. Stop at any time: the same command resumes.",
            flush=True,
        )

    played: dict[str, xr.Dataset] = {}
    reports = {}
    for script, ensembles in needs.items():
        short_name, start = script.__name__.rpartition(".")[2], time.process_time()
        print(f"\n{(script.__doc__ or short_name).splitlines()[0]}", flush=True)
        for ensemble in ensembles:
            if _identity(ensemble) not in played:
                played[_identity(ensemble)] = ensemble.play(folder, workers)
        report = script.replicate(scale, *(played[_identity(each)] for each in ensembles))
        picture = folder / f"{short_name}.png"
        mg.plots.save(report.figure, picture, dpi=40 if scale == "tiny" else 150)
        claims = "\n".join(map(str, report.claims))
        picture.with_suffix(".txt").write_text(claims + "\n", encoding="utf-8")
        print(claims)
        print(
            f"Intervals are at {CONFIDENCE:.0%}. Drew {picture} "
            f"in {time.process_time() - start:.0f} s of CPU time.",
            flush=True,
        )
        reports[short_name] = report
    return reports


def _identity(ensemble: Ensemble) -> str:
    grid = {name: list(values) for name, values in ensemble.grid.items()}
    return repr((ensemble.name, grid, ensemble.runs, ensemble.seed, ensemble.settings))


def main(name: str, arguments: Sequence[str] | None = None) -> None:
    """The command line of the script or package with this import name."""
    parser = argparse.ArgumentParser(
        prog=f"python -m {name}", description=importlib.import_module(name).__doc__
    )
    parser.add_argument(
        "--scale",
        choices=SCALES,
        default="quick",
        help="; ".join(f"{scale}: {meaning}" for scale, meaning in SCALES.items())
        + " (default: quick)",
    )
    parser.add_argument(
        "--out", type=Path, default="results", help="for runs and figures (default: results)"
    )
    parser.add_argument("--workers", type=int, help="threads (default: one for each core)")
    options = parser.parse_args(arguments)
    if options.workers is not None and options.workers < 1:
        parser.error(f"--workers must be at least 1, not {options.workers}")
    try:
        run(name, options.scale, options.out, options.workers)
    except KeyboardInterrupt:
        parser.exit(130, "\nStopped. Finished runs are kept, and the same command resumes.\n")
    except (OSError, ValueError, SweepError) as error:
        parser.exit(1, f"error: {error}\n")
