"""What comes before the first round: importing, compiling and making a simulation."""

import os
import tempfile
from unittest import mock

import minority_env as mg
from command_line import launch
from minority_agents import DiverseBias, mixed_population
from timing import cases, peak_bytes, report, seconds

LIBRARIES = "import gymnasium, numba, pettingzoo"
FIRST_RUN = """
import minority_env as mg, minority_agents as agents
mg.Simulation(agents.mixed_population(301, 0.7)).run(1000)
"""


def main(full=False):
    with (
        tempfile.TemporaryDirectory() as folder,
        mock.patch.dict(os.environ, NUMBA_CACHE_DIR=folder),
    ):
        baseline = min(launch(folder, "-c", LIBRARIES) for _ in cases(1, 2, 3))[0]
        for case, script, repeats in cases(
            ("import", "import minority_env", 3),
            ("import and a first run, cold cache", FIRST_RUN, 1),
            ("import and a first run, warm cache", FIRST_RUN, 3),
        ):
            ours, peak = min(launch(folder, "-c", script) for _ in cases(*range(repeats)))
            report(case, ours, baseline, "importing its libraries", peak)

    for case, make in {
        "127 diverse agents": lambda: mg.Simulation(DiverseBias(127, draws=1023), memory=1, seed=0),
        "the paper's 301 agents": lambda: mg.Simulation(mixed_population(301, 0.7), seed=0),
    }.items():
        report(f"make a simulation of {case}", seconds(make), None, "", peak_bytes(make))
