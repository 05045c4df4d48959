"""The diversity paper's scripts at a tiny size, against its values and closed forms."""

import numpy as np
import pytest

from examples import harness
from examples.diversity import fig1, fig2, fig3
from examples.diversity.games import game, preferences, score_path
from intervals import agrees
from minority_env import theory


@pytest.fixture(scope="module")
def out(tmp_path_factory):
    return tmp_path_factory.mktemp("results")


def measured(script, out):
    report = harness.run(f"examples.diversity.{script}", "tiny", out, workers=1)[script]
    assert (out / "diversity" / "tiny" / f"{script}.png").stat().st_size > 1000
    return report.measured


@pytest.mark.slow
def test_fig1(out):
    values = measured("fig1", out)
    # The one point is at a diversity of 1, where kinetic sampling adds about 7 / Delta to the law.
    excess = 7 / theory.step_size(2047, 1)
    assert agrees(values["game / scaling law, N = 2047"], 1 + excess, precision=0.15)
    assert agrees(values["game / Eq. 8, N = 2047"], 1, precision=0.25)
    assert agrees(values["game / many waits, N = 2047"], 1, precision=0.15)
    assert agrees(values["N x variance, N = 127"], 0.43, precision=0.2)
    assert values["game / one wait, N = 127"].low > 1
    assert values["share of period 4"].value > 0.98
    assert values["samples left out for want of a cycle"] == 0


@pytest.mark.slow
def test_fig1_counts_the_samples_that_never_cycle(monkeypatch, tmp_path):
    monkeypatch.setitem(fig1.PLANS, "tiny", ((127,), 4, 16))
    monkeypatch.setattr(fig1, "game", lambda n, draws, seed: game(3, min(draws, 1023), seed))
    values = measured("fig1", tmp_path)
    assert 0.3 < values["samples left out for want of a cycle"] / values["samples"] < 0.8
    assert np.isfinite(values["N x variance, N = 127"].value)


@pytest.mark.slow
def test_fig2(out):
    values = measured("fig2", out)
    for way, published in fig2.WAYS.items():
        error = np.sqrt(published * (1 - published) / fig2.PLANS["tiny"][1])
        assert values[f"{way}, rho = 16"].value == pytest.approx(published, abs=4 * error)
    background = values["background, Delta / 8"]
    assert agrees(values["agents at its neighbours"], background, precision=0.3)
    assert values["agents at -1"].low > 2 * background


@pytest.mark.slow
def test_fig3(out):
    values, samples = measured("fig3", out), fig3.SAMPLES["tiny"]
    # The paper finds two fickle agents about ten times as often as one.
    for name, share in ("one fickle agent", 1 / 11), ("two fickle agents", 10 / 11):
        assert abs(values[name] - share * samples) < 4 * np.sqrt(share * (1 - share) * samples)
    assert values["share who wait"].low > 0.5
    assert values["share of lone agents who do"].value == 1


@pytest.mark.slow
def test_mixed_population(out):
    values = measured("mixed", out)
    assert values["jump, rho = 0"].value > 10 * values["jump, rho = 1"].value > 10
    assert 0.5 < values["jump, rho = 1e+06"].value < 2
    assert 0.7 <= values["transition, rho = 0"].value <= 0.9


def test_preferences_follow_from_the_score_path():
    start, sim = game(127, 1023, seed=0), game(127, 1023, seed=0)
    k = score_path(sim.record(50))[-1]
    scores = sim.cohorts[0].scores
    np.testing.assert_array_equal(preferences(start.cohorts[0], k), scores[:, 0] - scores[:, 1])
