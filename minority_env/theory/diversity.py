"""The variance on the attractor of `DiverseBias` agents with two strategies, in closed form.

Equation numbers are those of Wong, Lim and Gao, NeurIPS 2004. The diversity rho is the draw count R
over the number of agents n. Functions that take no memory are for memory 1.
"""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

from minority_env import checks
from minority_env.game.states import MAX_MEMORY
from minority_env.theory.arguments import Values, positive


def step_size(n: ArrayLike, diversity: ArrayLike) -> Values:
    """Delta = n sqrt(2 / (pi R)): twice the mean number of agents who switch in a round."""
    return np.sqrt(2 * positive("n", n) / (np.pi * positive("diversity", diversity)))


def scaling_factor(diversity: ArrayLike, memory: int = 1) -> Values:
    """f(rho) = (1 - 1/(4D))/3 + (1 - 1/D) sum_j exp(-pi^3 j^2 rho) / (pi j)^2, for D states.

    The paper prints only the first term. The sum comes from the Gaussian spread of the first
    attendances, which is narrower than a step when rho is small.
    """
    states = 2 ** checks.whole("memory", memory, 1, MAX_MEMORY)
    rate, squares = np.pi**3 * positive("diversity", diversity), np.arange(1, 14) ** 2
    # On each side of 1/4, what one of these two forms leaves out is lost in rounding.
    first_terms = (np.exp(-rate[..., None] * squares) / squares).sum(axis=-1)
    poisson_resummed = np.pi**2 / 6 - np.sqrt(np.pi * rate) + rate / 2
    series = np.where(rate < 1 / 4, poisson_resummed, first_terms)
    return (1 - 1 / (4 * states)) / 3 + (1 - 1 / states) * series / np.pi**2


def scaling_variance(diversity: ArrayLike, memory: int = 1) -> Values:
    """f(rho) / (2 pi rho), which holds while many agents switch in each round (Eq. 3)."""
    return scaling_factor(diversity, memory) / (2 * np.pi * positive("diversity", diversity))


def kinetic_variance(n: ArrayLike, diversity: ArrayLike) -> Values:
    """Eq. 8: few agents switch, and long steps are the likelier to be trapped in the attractor.

    It falls from 7 / (48 pi rho) to 0.25 / n as the diversity grows.
    """
    delta = step_size(n, diversity)
    return np.polyval([14, 105, 132, 24], delta) / (96 * positive("n", n) * (2 * delta + 1))


def one_wait_variance(n: ArrayLike, diversity: ArrayLike) -> Values:
    """Eqs. 9 and 7: the game may also wait once, with nobody switching, before it is trapped.

    It tends to 0.3375 / n. The paper prints one of the four path sums (Eq. 10), and the others
    follow from its Table 1 in the same way.
    """
    shared = step_size(n, diversity) / 8

    # The attractor's two steps move X and Y agents: Poisson counts of means x and y, with a
    # common part of mean `shared`.
    def weight(x: Values, y: Values) -> Values:
        """E[XY]."""
        return x * y + shared

    def weighted_square(x: Values, y: Values) -> Values:
        """E[XY (X^2 + Y^2) / 2]."""

        def cubed_times(x: Values, y: Values) -> Values:
            return y * (x**3 + 3 * x**2 + x) + shared * (3 * x**2 + 6 * x + 1)

        return (cubed_times(x, y) + cubed_times(y, x)) / 2

    def no_wait(moment: Callable[[Values, Values], Values]) -> Values:
        return moment(4 * shared, 4 * shared)

    def up_to_one_wait(moment: Callable[[Values, Values], Values]) -> Values:
        waited = np.exp(-4 * shared) * moment(3 * shared, 4 * shared)
        never_arrived = np.exp(-7 * shared) * moment(shared, 4 * shared)
        return no_wait(moment) + (waited - never_arrived) / -np.expm1(-4 * shared)

    arm = up_to_one_wait(weighted_square) / up_to_one_wait(weight)
    corner = no_wait(weighted_square) / no_wait(weight)
    return (7 * (3 / 4 * arm + 1 / 4 * corner) - 1) / (24 * positive("n", n))
