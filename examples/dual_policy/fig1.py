"""Fig. 1: volatility against the share of classical agents."""

import numpy as np
import xarray as xr
from matplotlib.figure import Figure

from examples.dual_policy import plans
from examples.dual_policy.common import SHARE, at, change, mark_authors, means
from examples.harness import Claim, Ensemble, Estimate, Report, all_of, main
from minority_env import plots

# The authors' means over 100 runs.
PSI = {0: 0.00952, 0.3: 0.00628, 0.6: 0.00391, 0.73: 0.00315, 0.77: 0.0784, 0.9: 1.57, 1: 2.50}
PSI_Q = {0.1: 0.0662, 0.3: 0.470, 0.6: 2.95, 0.75: 6.70, 0.9: 2.26, 0.96: 1.08}
PSI_C = {0.1: 0.509, 0.3: 1.07, 0.6: 1.98, 0.75: 2.28, 0.9: 2.07, 0.96: 2.16}


def ensembles(scale: str) -> list[Ensemble]:
    return [plans.whole_range(scale)]


def replicate(scale: str, data: xr.Dataset) -> Report:
    psi, (psi_c, psi_q) = data.volatility, data.cohort_volatility.transpose("cohort", ...)
    claims = whole_population(psi, plans.full_length(scale)) + cohorts(psi, psi_c, psi_q)
    return Report(draw(psi, psi_c, psi_q), claims)


def draw(psi: xr.DataArray, psi_c: xr.DataArray, psi_q: xr.DataArray) -> Figure:
    figure, panels = plots.panels(2, 2)
    curves = [
        (psi, PSI, r"volatility $\psi$", plots.BLUE),
        (psi_c, PSI_C, r"classical agents' volatility $\psi_c$", plots.RED),
        (psi_q, PSI_Q, r"Q-learners' volatility $\psi_q$", plots.GREEN),
    ]
    for axes, (values, published, label, color) in zip(panels, curves, strict=False):
        shares = values.f_c.broadcast_like(values)
        axes.scatter(shares, values, 4, color, alpha=0.3, linewidths=0, label="single runs")
        plots.band(axes, values, color=color, label="mean and standard error")
        plots.benchmark(axes)
        mark_authors(axes, published)
        axes.set(xlabel=SHARE, ylabel=label, xlim=(-0.02, 1.02))
    panels[0].set_yscale("log")
    plots.legend(panels[0], loc="upper left")

    # The ratio of the means, spread by the runs' first-order effect on it, for the band.
    mean_c, mean_q = psi_c.mean("run"), psi_q.mean("run")
    plots.band(panels[3], mean_q / mean_c * (1 + psi_q / mean_q - psi_c / mean_c), color="black")
    plots.benchmark(panels[3], 1, "equal volatility")
    mark_authors(panels[3], {f_c: PSI_Q[f_c] / PSI_C[f_c] for f_c in PSI_Q})
    ratio = r"$\langle\psi_q\rangle / \langle\psi_c\rangle$"
    panels[3].set(xlabel=SHARE, ylabel=ratio, yscale="log", xlim=(-0.02, 1.02))
    plots.legend(panels[3], loc="upper left")
    return figure


def whole_population(psi: xr.DataArray, settled: bool) -> list[Claim]:
    shares = psi.f_c.to_numpy()
    lowest = Estimate.bootstrap(lambda runs: shares[runs.mean(-1).argmin(-1)], psi)
    jump = change(np.log10(psi), 0.7, 0.86)
    low = {f_c: Estimate.mean(at(psi, f_c)) for f_c in (0, 0.3, 0.6)}
    high = {f_c: Estimate.mean(at(psi, f_c)) for f_c in (0.9, 1)}
    return [
        Claim.each("Q-learners alone beat coin flipping (0.25)", means("psi", psi, [0]), high=0.25),
        Claim(
            "psi is least within 0.05 of f_c = 0.73",
            lowest.near(0.73, 0.05).given(settled),
            {"f_c at the minimum": lowest},
        ),
        Claim(
            "psi then jumps, by over two decades from f_c = 0.7 to 0.86",
            jump.above(2).given(settled),
            {"decades": jump},
        ),
        Claim(
            f"psi is within 5% of the authors' {', '.join(str(PSI[f_c]) for f_c in low)}",
            all_of(*(low[f].near(PSI[f], 0.05 * PSI[f]) for f in low)).given(settled),
            means("psi", psi, low),
        ),
        Claim(
            f"psi is within 20% of the authors' {', '.join(str(PSI[f_c]) for f_c in high)}",
            all_of(*(high[f].near(PSI[f], 0.2 * PSI[f]) for f in high)),
            means("psi", psi, high),
        ),
    ]


def cohorts(psi: xr.DataArray, psi_c: xr.DataArray, psi_q: xr.DataArray) -> list[Claim]:
    margin = np.log10(np.minimum(psi_c, psi_q) / psi).dropna("f_c")
    ordered = margin.sel(f_c=slice(0.73))
    rising = np.log(psi_q / psi_c).sel(f_c=slice(0.1, 0.7))
    crossing = Estimate.mean([np.interp(0, run, run.f_c) for run in rising.transpose("run", ...)])
    late_q = change(psi_q, 0.86, 0.96)
    late_c = change(psi_c, 0.86, 1)

    def below_both(where: str, margins: xr.DataArray) -> Claim:
        closest = margins.isel(margins.mean("run").argmin(...))
        return Claim(
            f"psi is below both psi_c and psi_q {where}",
            all_of(*(Estimate.mean(runs).above(0) for runs in margins)),
            {f"least margin in decades, at {float(closest.f_c):.2f}": Estimate.mean(closest)},
        )

    return [
        below_both("up to f_c = 0.73", ordered),
        below_both("at every f_c", margin),
        Claim(
            "psi_c and psi_q cross within 0.05 of f_c = 0.5",
            crossing.near(0.5, 0.05),
            {"crossing": crossing},
        ),
        Claim(
            "Past the transition psi_q rises again and psi_c falls, as the text has it",
            all_of(late_q.above(0), late_c.below(0)),
            {"psi_q from 0.86 to 0.96": late_q, "psi_c from 0.86 to 1": late_c},
        ),
    ]


if __name__ == "__main__":
    main(__spec__.name)
