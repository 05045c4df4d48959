"""Finding attractors, from the making of each population on. `--full` times the whole of Fig. 1."""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import psutil

import minority_env as mg
from minority_agents import DiverseBias
from timing import cases, duration, peak_bytes, report, seconds


def plain_variance(n, draws, memory, seed):
    """The rules as they read, in NumPy, remembering each (k, state) until one recurs."""
    rng, states = np.random.default_rng(seed), 2**memory
    tables, agents = 2 * rng.integers(2, size=(states, n, 2)) - 1, np.arange(n)
    scores = np.zeros((n, 2), int)
    scores[:, 0] = 2 * rng.binomial(draws, 0.5, n) - draws

    def play(state):
        excess = tables[state, agents, scores.argmax(axis=1)].sum()
        np.subtract(scores, np.sign(excess) * tables[state], out=scores)
        return excess

    return variance_on_cycle(play, n, states, rng)


def tuned_variance(n, draws, memory, seed):
    """The same for two strategies only: one preference for each agent, and no indexing."""
    rng, states = np.random.default_rng(seed), 2**memory
    first, second = 2 * rng.integers(2, size=(2, states, n)) - 1
    preference, gain = 2 * rng.binomial(draws, 0.5, n) - draws, first - second

    def play(state):
        excess = np.where(preference > 0, first[state], second[state]).sum()
        (np.add if excess < 0 else np.subtract)(preference, gain[state], out=preference)
        return excess

    return variance_on_cycle(play, n, states, rng)


def variance_on_cycle(play, n, states, rng):
    k, state, seen, excesses = [0] * states, int(rng.integers(states)), {}, []
    while (*k, state) not in seen:
        seen[*k, state] = len(excesses)
        excesses.append(play(state))
        winner = 1 if excesses[-1] < 0 else -1
        k[state] += winner
        state = (2 * state + (winner > 0)) % states
    return np.var(excesses[seen[*k, state] :]) / (4 * n)


def our_variance(n, draws, memory, seed):
    sim = mg.Simulation(DiverseBias(n, draws=draws), memory=memory, seed=seed)
    return mg.find_attractor(sim).variance


def compare(n, diversity, memory, samples):
    """Transients vary by 70% between samples, so the two sides need many to be comparable."""
    draws = DiverseBias(n, diversity=diversity).draws

    def each(variance):
        def ensemble():
            return [variance(n, draws, memory, seed) for seed in range(samples)]

        return seconds(ensemble, repeats=3) / samples

    peak = peak_bytes(lambda: our_variance(n, draws, memory, 0))
    case = f"an attractor, n = {n:,}, rho = {diversity:g}, memory {memory}"
    ours = each(our_variance)
    report(case, ours, each(plain_variance), "plain NumPy", peak)
    report(case, ours, each(tuned_variance), "tuned NumPy", peak)


def time_figure():
    """As a user runs it: a new process, every core, with the store, the theory and the picture."""
    with tempfile.TemporaryDirectory() as out:
        script = "-m", "examples.diversity.fig1", "--scale", "paper", "--out", out
        start, before = time.perf_counter(), psutil.Process().cpu_times()
        checkout = Path(__file__).parent.parent
        subprocess.run([sys.executable, *script], cwd=checkout, check=True, capture_output=True)
        wall, after = time.perf_counter() - start, psutil.Process().cpu_times()
    cpu = (
        after.children_user + after.children_system - before.children_user - before.children_system
    )
    print(f"Fig. 1 at the paper's size: {duration(wall)} by the clock, {duration(cpu)} of CPU")


def main(full=False):
    our_variance(127, 127, 1, 0)  # compiles
    for n, diversity, memory, samples in cases(
        (127, 1, 1, 400),
        (127, 1e6, 1, 60),
        (2047, 1e4, 1, 400),
        (2047, 1e4, 3, 40),
        (32767, 1e4, 1, 30),
    ):
        compare(n, diversity, memory, samples)
    if full:
        time_figure()
