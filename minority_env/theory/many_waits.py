"""A Monte Carlo substitute for the many-wait curve, whose formula the paper does not print.

The paper is Wong, Lim and Gao, NeurIPS 2004. At memory 1 an agent's preference is its bias plus
2 d.k, where k holds the wins less the losses of side 1 in each state, and d is one of four
directions. So it switches strategy when k crosses one line. Here the agents are replaced by a
Poisson count on every such line, and the game is played on those.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from minority_env import checks
from minority_env._jit.compilation import GENERATOR, compiled, kernel
from minority_env.engine import interrupts
from minority_env.engine.seeding import Seed, seed_sequence
from minority_env.theory.diversity import step_size

_DIRECTIONS = np.array([[1, 0], [0, 1], [1, 1], [1, -1]])
_SHARES_OF_A_STEP = np.array([1 / 4, 1 / 4, 1 / 8, 1 / 8])


class MonteCarloMean(NamedTuple):
    """An estimate from random samples."""

    mean: float
    standard_error: float


def many_waits_variance(
    n: int, diversity: float, *, samples: int = 4096, seed: Seed = 0
) -> MonteCarloMean:
    """The variance on the attractor with any number of waits. It tends to about 0.43 / n.

    This is not the paper's approximation, which tends to 0.42 / n. A sample takes about
    3.5 sqrt(diversity) steps, and 4,096 give a standard error near 1%.
    """
    n = checks.whole("n", n, 1, checks.MAX_AGENTS)
    if n % 2 == 0:
        raise ValueError(f"{n} agents can split evenly, leaving no minority: use an odd n")
    delta = step_size(n, checks.real("diversity", diversity, "[1e-18, 2e12]"))
    samples = checks.whole("samples", samples, 2, 100_000_000)
    rng = np.random.default_rng(seed_sequence(seed))
    with checks.allocating(48 * samples, f"{samples:,} samples", "ask for fewer"):
        excesses, variances = 2 * rng.binomial(n, 0.5, (samples, 2)) - n, np.empty(samples)
    start = 0
    for length in interrupts.bursts(samples, 1):
        _sample()(delta, rng, excesses[start : start + length], variances[start : start + length])
        start += length
    variances /= 4 * n
    return MonteCarloMean(float(variances.mean()), float(variances.std(ddof=1) / samples**0.5))


@kernel(f"void(f8, {GENERATOR}, i8[:, :], f8[:])")
def _sample(
    delta: float,
    rng: np.random.Generator,
    excesses: NDArray[np.int64],
    variances: NDArray[np.float64],
) -> None:
    for sample in range(len(variances)):
        variances[sample] = _variance_on_cycle(delta, rng, excesses[sample])


@compiled
def _variance_on_cycle(delta: float, rng: np.random.Generator, excess: NDArray[np.int64]) -> float:
    """Play until (k, state) recurs. `excess` is each state's agents on side 1 less side 0."""
    # For each direction, the counts on the lines met so far: those above k = 0, and those below.
    lines = [[0 for _ in range(0)] for _ in range(2 * len(_DIRECTIONS))]
    k, state, window = np.zeros(2, np.int64), 0, 4  # by symmetry, either first state will do
    while True:
        mark, total, squares = (k[0], k[1], state), 0.0, 0.0
        for rounds in range(1, window + 1):
            total, squares = total + excess[state], squares + float(excess[state]) ** 2
            move = 1 if excess[state] < 0 else -1
            for index in range(len(_DIRECTIONS)):
                d = _DIRECTIONS[index]
                rise = move * d[state]
                if rise != 0:
                    below = d[0] * k[0] + d[1] * k[1] + min(rise, 0)  # d.k just under the line
                    counts, line = lines[2 * index + (below < 0)], max(below, -1 - below)
                    if line == len(counts):
                        counts.append(rng.poisson(delta * _SHARES_OF_A_STEP[index]))
                    excess[0] += 2 * counts[line] * rise * d[0]
                    excess[1] += 2 * counts[line] * rise * d[1]
            k[state] += move
            state = int(move > 0)
            if (k[0], k[1], state) == mark:
                return float(squares / rounds - (total / rounds) ** 2)
        window += window // 4
