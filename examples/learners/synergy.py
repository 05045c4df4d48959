"""Does the synergy of classical agents and Q-learners need a table?"""

from functools import partial

import minority_agents as ma
import minority_env as mg
from examples.harness import Claim, Ensemble, Estimate, Report, main
from minority_env import plots

N, MIX = 301, 0.4
SHARES = 0, 0.2, MIX, 0.6, 0.8, 1
DEEP = "deep Q-learning"
LEARNERS = {
    "tabular Q-learning": ma.QLearning,
    "Exp3": partial(ma.Exp3, per_state=True),
    "Roth-Erev": partial(ma.RothErev, forgetting=0.01, per_state=True),
    DEEP: lambda n: mg.policy_class("independent-dqn")(n),
}
# The rounds and runs of a short game and of a long one. Networks play only the short one.
PLANS = {
    "tiny": ((2000, 2), (20_000, 3)),
    "quick": ((60_000, 5), (300_000, 5)),
    "standard": ((60_000, 3), (1_000_000, 5)),
    "paper": ((300_000, 20), (20_000_000, 20)),
}


def experiment(learner, f_c, rounds, seed):
    classical = mg.checks.share("f_c", f_c, N)
    sim = mg.Simulation([ma.Classical(classical), LEARNERS[learner](N - classical)], seed=seed)
    sim.run(rounds - rounds // 4)
    return {"volatility": sim.run(rounds // 4).volatility}


def ensembles(scale):
    tabular = [name for name in LEARNERS if name != DEEP]
    teams = list(LEARNERS) if scale in ("standard", "paper") else tabular, tabular
    return [
        Ensemble(
            f"synergy-{rounds}",
            experiment,
            {"learner": names, "f_c": SHARES},
            runs,
            cost=lambda learner, f_c: 1000 if learner == DEEP and f_c < 1 else 1,
            settings={"rounds": rounds},
        )
        for names, (rounds, runs) in zip(teams, PLANS[scale], strict=True)
    ]


def replicate(scale, *lengths):
    figure, panels = plots.panels(1, 2, size=(4.6, 3.6), sharey=True)
    claims = []
    for axes, data, (rounds, _) in zip(panels, lengths, PLANS[scale], strict=True):
        for name in data.learner.values.tolist():
            curve = data.volatility.sel(learner=name)
            plots.band(axes, curve, label=name)
            claims.append(judge(f"{name}, {rounds:,} rounds", curve))
        plots.benchmark(axes)
        axes.set(xlabel="share of classical agents $f_c$", yscale="log", title=f"{rounds:,} rounds")
    panels[0].set(ylabel=r"volatility $\psi$")
    plots.legend(panels[0], loc="lower right")
    return Report(figure, claims)


def judge(case, curve):
    alone, mixed, classical = (Estimate.mean(curve.sel(f_c=f_c)) for f_c in (0, MIX, 1))
    better_alone = min(alone, classical, key=lambda estimate: estimate.value)
    return Claim(
        f"A mix at f_c = {MIX} is calmer than either kind alone ({case})",
        (mixed - better_alone).below(0),
        {f"alone, {case}": alone, f"mixed, {case}": mixed},
    )


if __name__ == "__main__":
    main(__spec__.name)
