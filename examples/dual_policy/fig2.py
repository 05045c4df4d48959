"""Fig. 2: the Binder cumulant, the density of volatility, and the transition point."""

import math

import numpy as np
import xarray as xr
from matplotlib.axes import Axes
from numpy.typing import ArrayLike

from examples.dual_policy import plans
from examples.dual_policy.common import SHARE, mark_authors
from examples.harness import Claim, Ensemble, Estimate, Report, all_of, main
from minority_env import analysis, plots

CLASSICAL = BELOW, AROUND, ABOVE = 217, 238, 250  # of 301, in the authors' densities
# The authors' values at N = 301.
BINDER = {0.698: 0.646, 0.757: -6.18, 0.774: -1.20, 0.791: 0.0215, 0.824: 0.571}
DENSITY = {
    BELOW: {0.00303: 2030, 0.00311: 3530, 0.00328: 1520, 0.00345: 239},
    AROUND: {0.0804: 1.80, 0.312: 0.751, 0.545: 0.944, 0.854: 0.327},
    ABOVE: {0.462: 0.417, 0.977: 1.36, 1.29: 0.738},
}
DENSITY_COLORS = {BELOW: plots.SKY, AROUND: plots.PURPLE, ABOVE: plots.ORANGE}
THRESHOLDS = 0.025, 0.1  # for the transition, and to show how much the choice matters
LOW, HIGH = 0.02, 0.16  # these cut the range of psi into three equal parts, on a log scale
LINEAR_PART = 0.23  # three of these centre on the peak, trough and peak of the authors' density


def ensembles(scale: str) -> list[Ensemble]:
    sizes = [plans.near_transition(scale, n) for n in plans.SIZES]
    return sizes + [plans.distribution(scale, count, count == AROUND) for count in CLASSICAL]


def replicate(scale: str, *data: xr.Dataset) -> Report:
    volatilities = [each.volatility for each in data]
    by_size = dict(zip(plans.SIZES, volatilities, strict=False))
    by_count = dict(zip(CLASSICAL, volatilities[len(by_size) :], strict=True))
    figure, panels = plots.panels(2, 3, size=(3.6, 3.0))
    draw_binder(panels[0], by_size)
    for axes, (count, psi) in zip(panels[1:4], by_count.items(), strict=True):
        draw_density(axes, count, psi.to_numpy().ravel())
    draw_log_densities(panels[4], by_count)
    draw_transition(panels[5], by_size)
    claims = [*binder_claims(by_size), *density_claims(by_count), transition_claim(by_size)]
    settled = plans.full_length(scale)
    return Report(figure, [each._replace(verdict=each.verdict.given(settled)) for each in claims])


def binder(psi: xr.DataArray) -> list[Estimate]:
    return [
        Estimate.bootstrap(lambda runs: analysis.binder_cumulant(runs[..., 0, :]), [samples])
        for samples in psi.to_numpy()
    ]


def transition(psi: xr.DataArray, threshold: float) -> Estimate:
    try:
        return Estimate(*analysis.transition_point(psi.f_c, psi, threshold))
    except ValueError as reason:  # short or few runs may not reach one phase at each end
        print(f"No transition point: {reason}")
        return Estimate(math.nan, math.nan, math.nan)


def draw_binder(axes: Axes, by_size: dict[int, xr.DataArray]) -> None:
    for n, psi in by_size.items():
        value, low, high = np.array([(u.value, u.low, u.high) for u in binder(psi)]).T
        label = f"N = {n}, {psi.sizes['run']} runs"
        (line,) = axes.plot(psi.f_c, value, marker="o", markersize=3, label=label)
        axes.fill_between(psi.f_c, low, high, color=line.get_color(), alpha=0.15, linewidth=0)
    plots.benchmark(axes, 2 / 3, None)
    mark_authors(axes, BINDER, "Zhang et al.,\nN = 301, 300 runs")
    axes.set(xlabel=SHARE, ylabel="Binder cumulant $U$, 95% band")
    plots.legend(axes, loc="lower right", fontsize=7)


def draw_density(axes: Axes, classical: int, psi: np.ndarray) -> None:
    margin = psi.std()
    points = np.linspace(max(0, psi.min() - margin), psi.max() + margin, 300)
    label = f"$f_c$ = {classical / plans.N:.2f}, {len(psi)} runs"
    color = DENSITY_COLORS[classical]
    axes.fill_between(points, analysis.density(psi, points), color=color, alpha=0.5, label=label)
    axes.plot(psi, np.zeros_like(psi), "|", color="black", alpha=0.5, markersize=10)
    mark_authors(axes, DENSITY[classical])
    axes.set(xlabel=r"volatility $\psi$", ylabel="density")
    axes.set_ylim(top=1.2 * axes.get_ylim()[1])
    axes.locator_params("x", nbins=4)
    plots.legend(axes, loc="upper right")


def draw_log_densities(axes: Axes, by_count: dict[int, xr.DataArray]) -> None:
    points = np.linspace(-3, 0.7, 300)
    for classical, psi in by_count.items():
        density = analysis.density(np.log10(psi).squeeze(), points, bandwidth=0.15)
        label = f"$f_c$ = {classical / plans.N:.2f}"
        axes.plot(10**points, density, color=DENSITY_COLORS[classical], label=label)
    axes.axvline(0.25, color=plots.GREY, linestyle="--", linewidth=1, label="coin flipping")
    axes.set(xscale="log", xlabel=r"volatility $\psi$", ylabel=r"density of $\log_{10}\psi$")
    plots.legend(axes, loc="upper left", bbox_to_anchor=(0.22, 1))


def draw_transition(axes: Axes, by_size: dict[int, xr.DataArray]) -> None:
    for threshold, marker, color in zip(THRESHOLDS, "ox", (plots.BLACK, plots.PURPLE), strict=True):
        found = [transition(psi, threshold) for psi in by_size.values()]
        value, low, high = np.array([(each.value, each.low, each.high) for each in found]).T
        style = {"marker": marker, "capsize": 3, "color": color, "linestyle": ""}
        label = rf"$\psi$ passes {threshold}"
        axes.errorbar(list(by_size), value, (value - low, high - value), label=label, **style)
    plots.benchmark(axes, 0.73, "the paper's 0.73")
    axes.set(xlabel="agents, $N$", ylabel="transition point, 95% interval", xticks=list(by_size))
    plots.legend(axes)


def binder_claims(by_size: dict[int, xr.DataArray]) -> list[Claim]:
    # The depth grows with the number of runs, so the sizes are compared on equally many.
    runs = min(psi.sizes["run"] for psi in by_size.values())
    psi, shares = by_size[plans.N], by_size[plans.N].f_c.to_numpy()

    def depth(samples: np.ndarray) -> np.ndarray:
        return analysis.binder_cumulant(samples).min(-1)

    dip = Estimate.bootstrap(depth, psi)
    place = Estimate.bootstrap(lambda x: shares[analysis.binder_cumulant(x).argmin(-1)], psi)
    first, *_, last = binder(psi)
    smaller, larger = (Estimate.bootstrap(depth, by_size[n][:, :runs]) for n in plans.SIZES[1:])
    return [
        Claim(
            "The Binder cumulant dips below 0 within 0.06 of f_c = 0.73, and recovers",
            all_of(dip.below(0), place.near(0.73, 0.06), first.above(0), last.above(0)),
            {"least U": dip, "f_c of the dip": place, "first U": first, "last U": last},
        ),
        Claim(
            "The dip is deeper at N = 501 than at 301",
            # A dip at the floor of 1 - runs / 3 tells of the ensemble, not of the game.
            (larger - smaller)
            .below(0)
            .given(min(larger.value, smaller.value) > (1 - runs / 3) / 2),
            {f"change in the least U, on {runs} runs": larger - smaller},
        ),
    ]


def density_claims(by_count: dict[int, xr.DataArray]) -> list[Claim]:
    low = {count: psi < LOW for count, psi in by_count.items()}
    high = {count: psi > HIGH for count, psi in by_count.items()}
    lone = {
        f"share below {LOW} at 0.72": Estimate.share(low[BELOW]),
        f"share above {HIGH} at 0.83": Estimate.share(high[ABOVE]),
    }
    both = {
        f"share below {LOW} at 0.79": Estimate.share(low[AROUND]),
        f"share above {HIGH} at 0.79": Estimate.share(high[AROUND]),
    }
    return [
        Claim.each("Most runs are low at f_c = 0.72 and high at 0.83", lone, low=0.5),
        Claim.each("At f_c = 0.79 low and high runs coexist, over a tenth of each", both, low=0.1),
        two_peaks(by_count[AROUND], "linear", LINEAR_PART * np.arange(4)),
        two_peaks(by_count[AROUND], "log", [0, LOW, HIGH, np.inf]),
    ]


def two_peaks(psi: xr.DataArray, scale: str, edges: ArrayLike) -> Claim:
    part = np.digitize(psi, edges)
    low, middle, high = (1.0 * (part == number) for number in (1, 2, 3))
    excess = {
        f"low less middle share, {scale}": Estimate.mean(low - middle),
        f"high less middle share, {scale}": Estimate.mean(high - middle),
    }
    return Claim.each(f"There the density has two peaks on a {scale} scale", excess, low=0)


def transition_claim(by_size: dict[int, xr.DataArray]) -> Claim:
    found = {
        (n, threshold): transition(psi, threshold)
        for threshold in THRESHOLDS
        for n, psi in by_size.items()
    }
    return Claim(
        "The typical run's transition is within 0.02 of f_c = 0.73, at N = 301",
        found[plans.N, THRESHOLDS[0]].near(0.73, 0.02),
        {f"psi passes {level} at N = {n}": point for (n, level), point in found.items()},
    )


if __name__ == "__main__":
    main(__spec__.name)
