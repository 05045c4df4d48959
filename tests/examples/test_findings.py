"""The experiments beyond the first paper, at a tiny size."""

import numpy as np
import pytest
import xarray as xr

from examples import harness
from examples.findings import discount_curve, settling, transition
from examples.harness import Verdict
from intervals import agrees


def report_of(script, out):
    report = harness.run(f"examples.findings.{script}", "tiny", out, workers=1)[script]
    assert all(axes.has_data() for axes in report.figure.axes)
    return report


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
def test_a_delay_makes_a_herd_with_or_without_classical_agents(tmp_path):
    values = report_of("delay", tmp_path).measured
    for f_c in 0, 0.55:
        # A herd that changes sides every round always wins, but for the epsilon / 2 who stray.
        assert agrees(values[f"reward, delay 1, f_c = {f_c}"], 0.99, precision=0.001)
        assert values[f"streaks, delay 1, f_c = {f_c}"].high < 0.001
    assert values["lead if paid 0 late"].high < 0


@pytest.mark.slow
def test_a_large_mix_orders_sooner_with_a_discount_or_with_frozen_agents(tmp_path):
    values = report_of("discount", tmp_path).measured
    assert values["gamma 0.9, with classical agents"].high < values["gamma 0.9, alone"].low
    assert values["gamma 0, with classical agents"].low > values["gamma 0, alone"].high
    assert (
        values["gamma 0, with one-table agents"].high < values["gamma 0, with classical agents"].low
    )
    assert values["gamma 0, streak bias"].high < values["gamma 0.9, streak bias"].low


@pytest.mark.slow
@pytest.mark.parametrize("script", ["three_resources", "transition", "discount_curve"])
def test_short_runs_get_no_verdict(script, tmp_path):
    claims = report_of(script, tmp_path).claims
    assert {claim.verdict for claim in claims[:3]} == {Verdict.UNDECIDED}


@pytest.mark.parametrize(
    ("bias", "strategies", "excess"),
    [([1, 0, 0, -1], 2, 3 / 8), ([1, 0, 0, -1], 3, 9 / 16), ([1, 1, -1, -1], 2, 35 / 128)],
)
def test_the_predicted_point_in_cases_solved_by_hand(bias, strategies, excess):
    # The excess is a mean of 100,000 signs, so its standard error is at most 0.0032.
    point = transition.predicted_point(np.array(bias), strategies)
    assert 1 / point - 1 == pytest.approx(excess, abs=4 * 0.0032)


def test_the_limit_of_two_sizes_solved_by_hand():
    # With N and 2N, a shift as 1 / N gives the limit 2 f(2N) - f(N).
    found = {100: harness.Estimate(0.8, 0.77, 0.83), 200: harness.Estimate(0.78, 0.76, 0.8)}
    limit = transition.limit(found, 1)
    assert (limit.low, limit.value, limit.high) == pytest.approx((0.71, 0.76, 0.81))


def test_pinning_stops_as_many_agents_either_way_and_keeps_each_ones_best_gain():
    tied, others = (settling.pinned_tables(1000, which, seed=0) for which in ("tied", "others"))
    gains = [tables[..., 0] - tables[..., -1] for tables in (tied, others)]
    was_tied = gains[0][:, 0] == gains[0][:, 1]
    pinned = [(tables[:, 0] == tables[:, 1]).all(axis=1) for tables in (tied, others)]
    assert (pinned[0] == was_tied).all()
    assert pinned[1][~was_tied].sum() == was_tied.sum()
    assert (gains[0].max(axis=1) == gains[1].max(axis=1)).all()


def test_a_run_that_stopped_early_stays_ordered_but_was_not_so_before():
    runs = xr.DataArray([[2, 0.003, np.nan], [2, 0.003, 1]], dims=("run", "window"))
    assert transition.after(runs, 1).values.tolist() == [2, 2]
    assert transition.after(runs, 3).values.tolist() == [0.003, 1]


def test_only_a_run_that_was_ordered_can_relapse():
    runs = xr.DataArray([[2, 2, 2], [2, 0.003, 0.003], [2, 0.003, 2]], dims=("run", "window"))
    assert discount_curve.relapses(runs).tolist() == [False, True]


@pytest.mark.slow
def test_frozen_agents_build_up_the_excess_that_the_bias_predicts():
    runs = [settling.end_state(0.5, 1001, 2, 3, "", 100_000, 10, seed) for seed in range(12)]
    bias, load = (np.array([run[name][1] for run in runs]) for name in ("bias", "load"))
    excess = 1 / transition.predicted_point(bias.mean(axis=0), 2) - 1
    # With as many Q-learners as classical agents, the load is the excess.
    assert agrees(harness.Estimate.mean(load[:, [0, -1]].mean(axis=1)), excess, precision=0.1)
