"""This checkout against another, such as a release's. A simulation's time is for one round.

Each plays in a process of its own, on one core, and the two take short turns, so that both meet
the same machine. `NUMBA_CPU_NAME` and `NUMBA_CPU_FEATURES` reach both.
"""

import argparse
import contextlib
import os
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path
from unittest import mock

from timing import peak_bytes, report, seconds

HERE = Path(__file__).resolve().parent.parent
AGAINST = "the other checkout"
COLD = "import and a first run, cold cache"
TURNS = 40
TURN_SECONDS = 0.01
BURN_IN_SECONDS = 0.3  # in which a small game passes a million rounds, and gets its own loop

PAPER = {f"paper, f_c = {f}": f"mixed_population(301, {f})" for f in (0, 0.25, 0.5, 0.75, 1)}
OTHERS = {
    "n = 51, half Q-learners": "mixed_population(51, 0.5)",
    "n = 51, classical": "Classical(51)",
    "n = 51, Q-learners": "QLearning(51)",
    "n = 10,001, half Q-learners": "mixed_population(10_001, 0.5)",
    "coin flips": "CoinFlip(301)",
    **{f"{count} strategies": f"Classical(301, {count})" for count in (3, 4, 8, 16)},
    **{f"epsilon {value}": f"QLearning(301, epsilon={value})" for value in (0.11, 0.3)},
    "softmax": "QLearning(301, temperature=0.3)",
    "thermal choice": "Classical(301, inverse_temperature=1), payoff='linear'",
    "thermal choice, sign payoff": "Classical(301, inverse_temperature=0.1)",
    "linear payoff": "Classical(301), payoff='linear'",
    **{
        f"graph, {policy}, {n:,} of degree {degree}": (
            f"{policy}({n}), graph=Graph.random({n}, {degree}, seed=0)"
        )
        for policy in ("Classical", "QLearning")
        for n, degree in [(301, 6), (500, 8), (301, 30), (500, 40)]
        + [(10**power, 6) for power in (4, 5, 6)]
    },
    **{
        f"{name}, {count} resources": f"{name}(301), resources={count}"
        for name in ("RothErev", "Exp3", "Hedge", "RegretMatching", "Classical", "QLearning")
        for count in (3, 10)
    },
    **{
        f"{name}, two sides": f"{name}(301)"
        for name in ("RothErev", "Exp3", "Hedge", "RegretMatching", "WinStayLoseShift", "Evolving")
    },
    "a delay": "mixed_population(301, 0.5), delay=3",
    "an own memory": "WithMemory(QLearning(301), 5)",
}
ENVIRONMENTS = {  # calls of `environments.py`, timed whole
    "env, a reset with 64 new backgrounds": "new_backgrounds()",
    "env, a reset with 64 burn-ins of 50,000": "new_backgrounds(burn_in=50_000)",
    "env, SB3's step, 64 x 301": "sb3_step(64, 301)",
    "env, a vector step, 64 x 301": "vector_step(64, 301)",
    "env, a vector step, 1 x 11": "vector_step(1, 11)",
    **{
        f"env, on a graph, {games} x {n:,} of degree {degree}": (
            f"vector_step({games}, {n}, graph=mg.Graph.random({n}, {degree}, seed=0))"
        )
        for games, n, degree in [(64, 301, 6), (64, 301, 30), (1, 100_000, 6)]
    },
    "env, sb3.Trained, 100 rounds, n = 31": "trained_rounds(31)",
    "env, sb3.Trained, 100 rounds, n = 1,001": "trained_rounds(1001)",
    "env, 64 x 31 with a small network": "network_step(small_network)",
    "env, 64 x 31 with SB3's network": "network_step(sb3_network)",
    "env, 64 x 31 with SB3's recurrent network": "network_step(recurrent_sb3_network)",
    "env, 64 x 31 with TorchRL's network": "network_step(torchrl_network)",
    "env, seeding 64 x 31 with a network": "network_reset()",
    "env, 64 x 31 with a network that settles": "network_reset(burn_in=20)",
    "a short run, run(100)": "short_run()",
}


def serve():
    """Make each case that is asked for, and time a turn of it for each empty line."""
    import environments
    import minority_agents
    import minority_env

    for line in sys.stdin:
        if line.strip() in ENVIRONMENTS.values():
            call = eval(line, vars(environments))
            call()
            print(peak_bytes(call), flush=True)
            turn = partial(seconds, call, repeats=1, at_least=TURN_SECONDS)
        elif line.strip():
            source = f"Simulation({line}, seed=0)"
            names = vars(minority_env) | vars(minority_agents)
            sim = eval(source, names)
            trial = min(2000, 1 + 2_000_000 // sim.game.n)
            for _ in range(2):  # Each time, the first round may compile.
                sim.run(int(BURN_IN_SECONDS / timed(sim, trial)))
                sim.run(1)
            turn = partial(timed, sim, 1 + int(TURN_SECONDS / timed(sim, trial)))
            print(peak_bytes(lambda: eval(source, names).run(trial)), flush=True)  # noqa: B023
        else:
            print(turn(), flush=True)


def timed(sim, rounds):
    start = time.process_time()
    sim.run(rounds)
    return (time.process_time() - start) / rounds


def environment(checkout):
    path = os.pathsep.join(map(str, (checkout, checkout / "agents", HERE / "speed")))
    return os.environ | {"PYTHONPATH": path}


def start(checkout):
    command = [sys.executable, "-P", "-c", "import checkouts; checkouts.serve()"]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    return subprocess.Popen(command, env=environment(checkout), text=True, **pipes)


def ask(player, line=""):
    print(line, file=player.stdin, flush=True)
    return float(player.stdout.readline())


def compare(players, case, arguments):
    peak, _ = (ask(player, arguments) for player in players)
    turns = [[ask(player) for player in players] for _ in range(TURNS)]
    ours, theirs = map(min, zip(*turns, strict=True))
    report(case, ours, theirs, AGAINST, peak)
    return ours, theirs, peak


def first_runs(checkouts):
    """Import, compile and play, with nothing in the cache."""
    from command_line import launch
    from startup import FIRST_RUN

    def first_run(checkout):
        with tempfile.TemporaryDirectory() as folder:
            variables = environment(checkout) | {"NUMBA_CACHE_DIR": folder}
            with mock.patch.dict(os.environ, variables):
                return launch(folder, "-c", FIRST_RUN)

    turns = [list(map(first_run, checkouts)) for _ in range(3)]
    (ours, peak), (theirs, _) = map(min, zip(*turns, strict=True))
    report(COLD, ours, theirs, AGAINST, peak)


def main(other, words):
    def wanted(case):
        return not words or any(word in case for word in words)

    checkouts = HERE, other.resolve()
    if not (other / "minority_env").is_dir():
        sys.exit(f"{other} is not a checkout of this project: it has no folder minority_env")
    if hasattr(os, "sched_setaffinity"):
        os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
    with contextlib.ExitStack() as stack:
        players = [stack.enter_context(start(checkout)) for checkout in checkouts]
        paper = [compare(players, *case) for case in PAPER.items() if wanted(case[0])]
        if len(paper) == len(PAPER):
            ours, theirs, peak = zip(*paper, strict=True)
            report("paper, mean of the five", sum(ours) / 5, sum(theirs) / 5, AGAINST, max(peak))
        for case, arguments in (OTHERS | ENVIRONMENTS).items():
            if wanted(case):
                compare(players, case, arguments)
    if wanted(COLD):
        first_runs(checkouts)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("other", type=Path, help="the other checkout's folder")
    parser.add_argument("words", nargs="*", help="time only the cases with one of these words")
    main(**vars(parser.parse_args()))
