"""The scripts on games beyond the two papers, at a tiny size."""

import numpy as np
import pytest

from examples import harness
from examples.harness import Verdict
from examples.new_rules import delayed_momentum
from examples.new_rules.second_implementation import agreement
from intervals import agrees


def report_of(script, out):
    report = harness.run(f"examples.new_rules.{script}", "tiny", out, workers=1)[script]
    assert (out / "new_rules" / "tiny" / f"{script}.png").stat().st_size > 1000
    return report


@pytest.mark.parametrize(
    ("expected", "widest", "verdict"),
    [
        (11.9, 21, Verdict.HOLDS),
        (-27.9, 21, Verdict.HOLDS),
        (12.1, 21, Verdict.FAILS),
        (-28.1, 21, Verdict.FAILS),
        (-8, 19, Verdict.UNDECIDED),
    ],
)
def test_agreement_allows_four_combined_errors_if_they_are_small(expected, widest, verdict):
    runs = [-11, -5]  # a mean of -8 with an error of 3, which combines with 4 into 5
    assert agreement({"x": (runs, (expected, 4))}, widest=widest).verdict is verdict


@pytest.mark.slow
@pytest.mark.parametrize(
    ("script", "values"), [("mixed_memories", 9), ("majority", 21), ("dollar_game", 9)]
)
def test_the_second_implementation_agrees(script, values, tmp_path):
    claims = report_of(script, tmp_path).claims
    compared = [claim for claim in claims if "second implementation" in claim.statement]
    assert sum(len(claim.measured) for claim in compared) == values
    assert [str(claim) for claim in compared if claim.verdict is not Verdict.HOLDS] == []
    assert [str(claim) for claim in claims if claim.verdict is Verdict.FAILS] == []


@pytest.mark.slow
def test_hysteresis(tmp_path):
    values = report_of("hysteresis", tmp_path).measured
    # Zhang et al.'s new crowds at this share have a mean volatility of 1.57.
    for name in "down", "no scores":
        assert agrees(values[f"{name}, N = 301"], 1.57, precision=0.25)
    for name in "up", "up at 1", "new learners":
        assert values[f"{name}, N = 301"].high < 0.025
    assert values["share that lasts, N = 301"].low > 0.5


@pytest.mark.slow
def test_delayed_momentum(tmp_path):
    values = report_of("delayed_momentum", tmp_path).measured
    assert values["lead in momentum, delay 0"].low > 0.1
    assert values["lead in reward, delay 0"].high < 0
    # A herd that changes sides every round always wins, but for the epsilon / 2 who stray.
    stray = 0.01 / 2
    assert agrees(values["cluster's reward, delay 1"], 1 - 2 * stray, precision=0.001)
    assert agrees(values["agreement, delay 1"], 1 - 2 * stray * (1 - stray), precision=0.001)


@pytest.mark.slow
def test_the_pay_worked_out_for_the_games_own_delay_is_what_was_paid():
    run = delayed_momentum.experiment(delay=4, burn_in=10_000, seed=0)
    (_, (cluster, rest)), (_, leads) = run["reward"], run["lead_if_paid"]
    # The sums differ only in four rounds at one end, each of which adds at most 2.
    assert np.ptp(leads) > 0.01
    assert leads[4] == pytest.approx(cluster - rest, abs=2 * 4 * 2 / delayed_momentum.LATER)
