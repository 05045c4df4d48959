import pickle
import tracemalloc

import numpy as np
import pytest
import xarray
from scipy.stats import norm, t, trim_mean

from minority_env import benchmark
from minority_env.benchmark import aggregate, aggregates, mean_and_margin, summary


def result(values, seed=0):
    """What `evaluate` returns, with these scores over (scenario, run)."""
    values, axes = np.array(values, float), ("scenario", "run")
    labels = {
        "scenario": [f"s{each}" for each in range(len(values))],
        "run": range(values.shape[1]),
        "seed": (axes, seed + np.arange(values.size).reshape(values.shape)),
    }
    return xarray.Dataset({"score": (axes, values), "reward": (axes, values / 2)}, labels)


def test_the_margin_is_students():
    mean, margin = mean_and_margin(xarray.DataArray([1.0, 2.0, 3.0], dims="run"))
    assert (mean.item(), margin.item()) == pytest.approx((2, 4.3027 / 3**0.5), rel=1e-4)


def test_the_margin_covers_both_trainings_and_crowds():
    values = xarray.DataArray(np.add.outer([0, 3, 6], [0, 4, 8]), dims=["training", "run"])
    # Standard deviations of 3 and 4 make 5, and Student's t for three samples is 4.3027.
    found = [each.item() for each in mean_and_margin(values)]
    assert found == pytest.approx([7, 4.3027 * 5 / 3**0.5], rel=1e-4)
    # In a difference the crowds cancel, and the trainings of both count.
    found = [each.item() for each in mean_and_margin(values + 1, values)]
    assert found == pytest.approx([1, 4.3027 * 18**0.5 / 3**0.5], rel=1e-4)


def test_the_interquartile_mean_is_of_each_trainings_mean_in_each_scenario():
    values = np.random.default_rng(0).exponential(size=(4, 5, 7))
    found = aggregate([result(each) for each in values])
    assert found.iqm == pytest.approx(trim_mean(values.mean(axis=2).ravel(), 0.25))
    assert (found.low < found.iqm < found.high, found.scenarios) == (True, 5)


def test_a_quarter_need_not_be_a_whole_number_of_scenarios():
    scores = result(np.c_[[100, 0, 1, 2, 3, 10]].repeat(2, axis=1))
    expected = (0.5 * 1 + 2 + 3 + 0.5 * 10) / 3
    assert aggregate(scores) == pytest.approx((expected, expected, expected, 6))
    assert aggregate([scores] * 5) == pytest.approx(aggregate(scores))


def test_in_one_scenario_the_crowds_give_students_interval():
    found = aggregate(result([[1, 2, 3, 6]]))
    # The variance is 14/3. A standard error from 4,000 resamples is off by about 1.1%.
    assert found.high - 3 == pytest.approx(3.1824 * (14 / 3 / 4) ** 0.5, rel=4 * 0.011)


@pytest.mark.parametrize("scenarios", [1, 8])
def test_two_networks_that_play_every_scenario_count_as_two(scenarios):
    found = aggregate([result(np.full((scenarios, 2), quality)) for quality in (0, 1)])
    # The standard error is 1/2, and Student's t for two samples is 12.706.
    assert found[:3] == pytest.approx((0.5, 0.5 - 6.353, 0.5 + 6.353), rel=0.002)


LEVELS = np.array([0.8, 0.6, 0.0, 0.45, 0.65, 0.1, 0.85, 0.55])  # skewed, as real learners' are
EXPERIMENTS = 300


def experiment(rng, trainings, runs, shared, own):
    """Scores in which a training's luck is `shared` by all the scenarios, or each one's `own`."""
    luck = rng.normal(0, shared, (trainings, 1, 1)) + rng.normal(0, own, (trainings, 8, 1))
    values = LEVELS[:, None] + luck + rng.normal(0, 0.3, (8, runs))
    scores = result(values[0])
    return scores.assign(dict.fromkeys(scores, (("training", "scenario", "run"), values)))


def true_iqm(spread):
    """That of infinitely many trainings and crowds."""
    return trim_mean(
        np.add.outer(LEVELS, spread * norm.ppf(np.arange(0.5, 999) / 999)).ravel(), 0.25
    )


def assert_95_percent_hold(truth, found, samples):
    held = np.mean([each.low <= truth <= each.high for each in found])
    assert held > 0.95 - 3 * (0.95 * 0.05 / len(found)) ** 0.5
    # Nor are the intervals wider than Student's, for the spread that the estimates really have.
    margin = np.mean([each.high - each.iqm for each in found])
    students = t.ppf(0.975, samples - 1) * np.std([each.iqm for each in found], ddof=1)
    assert margin < students * (1 + 4 / (2 * len(found)) ** 0.5)


@pytest.fixture
def few_resamples(monkeypatch):
    monkeypatch.setattr(aggregates, "_RESAMPLES", 200)


@pytest.mark.slow
@pytest.mark.usefixtures("few_resamples")
@pytest.mark.parametrize("trainings", [2, 3, 5, 10])
@pytest.mark.parametrize(("shared", "own"), [(0.2, 0.05), (0, 0.2)], ids=["one network", "each"])
def test_the_interval_covers_the_trainings(trainings, shared, own):
    rng = np.random.default_rng(trainings)
    found = [aggregate(experiment(rng, trainings, 20, shared, own)) for _ in range(EXPERIMENTS)]
    assert_95_percent_hold(true_iqm(np.hypot(shared, own)), found, trainings)


@pytest.mark.slow
@pytest.mark.usefixtures("few_resamples")
@pytest.mark.parametrize("runs", [2, 5, 50])
def test_the_interval_of_a_single_result_covers_the_crowds(runs):
    rng = np.random.default_rng(runs)
    found = [aggregate(experiment(rng, 1, runs, 0, 0)) for _ in range(EXPERIMENTS)]
    assert_95_percent_hold(true_iqm(0), found, runs)


def test_a_lead_covers_the_trainings_of_both():
    networks = [result(np.full((8, 2), quality)) for quality in (0, 1)]
    untrained = result(np.zeros((8, 2)))
    assert aggregate(untrained, networks).high == pytest.approx(-0.5 + 6.353, rel=0.002)
    assert aggregate(networks, networks).high == pytest.approx(6.353 * 2**0.5, rel=0.002)


def test_memory_does_not_grow_with_the_resamples_of_each_run():
    def peak(runs):
        scores = result(np.random.default_rng(0).random((8, runs)))
        tracemalloc.start()
        aggregate(scores)
        _, most = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        return most

    assert peak(400) - peak(50) < 350 * 1000  # a kilobyte a run


def named(names):
    return result(np.ones((len(names), 2))).assign_coords(scenario=names)


@pytest.mark.parametrize(
    ("names", "remark"),
    [
        (benchmark.suite(), ""),
        (benchmark.suite("coordination"), ""),
        (
            benchmark.suite("coordination")[1:],
            ", in 4 of the suite's 5 scenarios (without everyone-v1)",
        ),
        (["mine"], ""),
        (benchmark.suite()[:6], ", in 6 of the suite's 8 scenarios (without village-v1, hubs-v1)"),
        ([*benchmark.suite(), "mine"], ", with mine from outside the suite"),
    ],
)
def test_an_aggregate_says_if_it_is_not_of_the_whole_suite(names, remark):
    found = pickle.loads(pickle.dumps(aggregate(named(names))))
    assert str(found) == f"+1.00 (+1.00 to +1.00){remark}"
    assert repr(found).endswith(f"scenarios={len(names)}){remark}")
    assert f"Interquartile mean of the score{remark}" in summary(named(names))


def test_a_lead_is_paired_by_crowd():
    noisy = result(np.random.default_rng(0).normal(size=(4, 20)))
    assert aggregate(noisy + 0.01, noisy) == pytest.approx((0.01, 0.01, 0.01, 4))


def test_the_summary_pairs_the_runs_of_a_larger_baseline():
    coins = result(np.random.default_rng(0).normal(size=(2, 4)))
    better = coins.isel(scenario=[1], run=[0, 1, 2]) + 0.5
    _, own, baseline, difference, *_, overall = summary(better, coins).splitlines()
    assert own.startswith("s1")
    assert f"{coins['reward'][1, :3].mean().item():+.3f} +- " in baseline
    assert difference.split()[:4] == ["difference", "+0.50", "+-", "0.00"]
    assert overall.split() == ["difference", "+0.50", "(+0.50", "to", "+0.50)"]


def test_the_summary_takes_several_trainings_and_needs_no_baseline():
    lines = summary([result([[each, each]]) for each in (1, 2, 3)]).splitlines()
    assert lines[1].split()[:6] == ["s0", "this", "policy", "+2.00", "+-", "2.48"]


def test_a_listed_learner_counts_only_the_runs_that_it_declares():
    scores = result([[1, 2, 3, 6]])
    listed = scores.where(scores["run"] < 3).assign_coords(runs=3)
    assert aggregate(listed) == aggregate(result([[1, 2, 3]]))
    with pytest.raises(ValueError, match=r"only 3 run.*scores\.isel\(run=slice\(3\)\)"):
        aggregate(scores, listed)
    assert aggregate(scores.isel(run=slice(3)), listed).iqm == 0


def test_one_run_has_no_interval():
    assert "nan" not in summary(result([[0.5]]))
    assert str(aggregate(result([[0.5]]))) == "+0.50"


ONES = result(np.ones((2, 3)))


@pytest.mark.parametrize("function", [aggregate, summary])
@pytest.mark.parametrize(
    ("arguments", "error", "message"),
    [
        ((ONES, result(np.ones((2, 3)), seed=1)), ValueError, "same crowds"),
        ((ONES, ONES.isel(run=[0])), ValueError, "same crowds"),
        ((ONES, ONES.isel(scenario=[0])), ValueError, "same crowds"),
        (([ONES.isel(scenario=[0]), ONES.isel(scenario=[1])],), ValueError, "xarray.concat"),
        ((ONES.expand_dims(learner=2),), ValueError, "one learner"),
        (([],), TypeError, "result of evaluate"),
        ((ONES["score"],), TypeError, "result of evaluate"),
    ],
)
def test_scores_that_do_not_go_together_are_refused(function, arguments, error, message):
    with pytest.raises(error, match=message):
        function(*arguments)


@pytest.mark.parametrize("scores", [ONES.drop_vars("score"), ONES.where(ONES["run"] > 0)])
def test_an_aggregate_needs_every_score(scores):
    with pytest.raises(ValueError, match="have a score"):
        benchmark.aggregate(scores)
