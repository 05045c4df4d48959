"""Fig. 3: the two cohorts' attendances move against each other."""

import numpy as np
import xarray as xr
from matplotlib.axes import Axes

from examples.dual_policy import plans
from examples.dual_policy.common import SHARE, first_run, mark_authors, means
from examples.harness import Claim, Ensemble, Estimate, Report, main
from minority_env import analysis, plots

SHOWN = 0.075, 0.45, 0.85
CORRELATION = {0.03: -0.712, 0.1: -0.920, 0.5: -0.998, 0.8: -0.852, 0.9: -0.396}  # the authors'


def ensembles(scale: str) -> list[Ensemble]:
    return [plans.snapshots(scale, SHOWN), plans.whole_range(scale)]


def replicate(scale: str, snapshots: xr.Dataset, data: xr.Dataset) -> Report:
    figure, panels = plots.panels(2, 2, size=(4.6, 3.2))
    for axes, f_c in zip(panels, SHOWN, strict=False):
        draw_series(axes, f_c, *first_run(snapshots, f_c))

    r = data.correlation.sel(cohort=0, other_cohort=1)
    sizes, volatility = data["size"], data.cohort_volatility
    implied = r.copy(data=analysis.implied_correlation(sizes, volatility, data.variance))
    plots.band(panels[3], r, label="measured (Eq. 13)", marker="")
    panels[3].plot(r.f_c, implied.mean("run"), "x", color=plots.RED, label="implied (Eq. 14)")
    plots.benchmark(panels[3], 0)
    mark_authors(panels[3], CORRELATION)
    panels[3].set(xlabel=SHARE, ylabel="correlation $r$ of the attendances")
    plots.legend(panels[3], loc="center")

    gap = float(abs(implied - r).max())
    deviations = analysis.weighted_deviations(sizes, data.cohort_attendance)
    net = r.copy(data=abs(deviations.sum(-1)) / abs(deviations).sum(-1))
    # The variance of a share on side 1 is the volatility over the number of agents.
    wobble = np.sqrt((volatility / sizes.where(sizes > 0)).min("cohort") * plans.N / data.variance)
    return Report(
        figure,
        [
            Claim.each("r is within 0.05 of -1", means("r", r, (0.2, 0.5, 0.6)), high=-0.95),
            Claim.each(
                "Eq. 14 gives the same r, with psi taken about the mean",
                {"largest difference": Estimate(gap, gap, gap)},
                high=1e-6,
            ),
            Claim.each(
                "The cohorts' mean deviations from 1/2 mostly cancel (Eq. 12)",
                means("share left over", net, (0.2, 0.5, 0.6)),
                high=0.5,
            ),
            Claim.each(
                "Each cohort's share on side 1 is steadier than the whole's, as the text has it",
                means("steadier cohort's deviation over the whole's", wobble, (0.1, 0.5)),
                high=1,
            ),
        ],
    )


def draw_series(axes: Axes, f_c: float, classical: np.ndarray, learners: np.ndarray) -> None:
    series = [
        (classical, "classical, $f_{c_1}$", plots.RED),
        (learners, "Q-learners, $f_{q_1}$", plots.GREEN),
        (np.hstack([classical, learners]), "all, $f_1$", plots.BLUE),
    ]
    larger_cohort = classical if f_c > 0.5 else learners
    zoom = axes.inset_axes((0.56, 0.8, 0.42, 0.18))
    for actions, label, color in series:
        shares = actions[:100].mean(axis=1)
        axes.plot(shares, color=color, linewidth=1, label=label)
        if actions.shape[1] >= larger_cohort.shape[1]:  # the smaller would swamp the inset
            zoom.plot(shares[:21], color=color, linewidth=1, marker=".", markersize=3)
    zoom.tick_params(labelsize=7)
    plots.benchmark(axes, 0.5, None)
    axes.set_title(f"$f_c$ = {f_c}", fontsize=9)
    axes.set(xlabel="round", ylabel="share on side 1", ylim=(0, 1.4), yticks=[0, 0.5, 1])
    plots.legend(axes, loc="upper left")


if __name__ == "__main__":
    main(__spec__.name)
