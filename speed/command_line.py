"""The `minority-env` command from start to exit, by the clock, against the same job as a script.

Peak memory is the process's resident size. The compile cache is warm.
"""

import subprocess
import sys
import tempfile
import time

import psutil

import timing
from timing import report

SCRIPT = """
import minority_env as mg
from minority_agents import mixed_population

def play(f_c, seed):
    sim = mg.Simulation(mixed_population(301, f_c), seed=seed)
    sim.run({burn_in})
    return sim.run({rounds}).volatility

print([play(f_c, seed) for f_c in {shares} for seed in range({runs})])
"""


def launch(folder, *arguments):
    """The seconds and the peak bytes of a new Python process."""
    start, peak = time.perf_counter(), 0
    process = psutil.Popen([sys.executable, *arguments], cwd=folder, stdout=subprocess.DEVNULL)
    while process.poll() is None:
        peak = max(peak, process.memory_info().rss)
        time.sleep(0.01)
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, arguments)
    return time.perf_counter() - start, peak


def compare(folder, line, **script):
    ours, peak = launch(folder, "-m", "minority_env", *line.split())
    plain = launch(folder, "-c", SCRIPT.format(**script))[0] if script else None
    report(line.removesuffix(" --quiet"), ours, plain, "a serial script", peak)


def main(full=False):
    short = {"burn_in": 0, "rounds": 1000, "shares": [0.7], "runs": 1}
    with tempfile.TemporaryDirectory() as folder:
        launch(folder, "-c", SCRIPT.format(**short))  # compiles
        compare(folder, "run --burn-in 0 --rounds 1000 --quiet", **short)
        if timing.tiny:
            return
        compare(folder, "run --quiet", **short | {"burn_in": 20_000_000, "rounds": 2_000_000})
        curve = {"shares": [step / 20 for step in range(21)], "runs": 4}
        line = "sweep --burn-in 0 --rounds 1e5 --store curve.db --quiet"
        compare(folder, line, **curve, burn_in=0, rounds=100_000)
        compare(folder, "show curve.db --plot curve.png --output curve.csv")
        if full:
            compare(folder, "sweep --quiet", **curve, burn_in=2_000_000, rounds=200_000)
