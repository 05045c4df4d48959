import re
from pathlib import Path

import numpy as np
import pytest
import xarray

pytest.importorskip("stable_baselines3")
pytest.importorskip("torchrl")

import minority_env as mg
from examples.rl import leaderboard, leaderboard_page
from minority_agents import QLearning

pytestmark = pytest.mark.slow


def test_the_leaderboard_shows_each_learners_scores_and_trains_nothing_twice(tmp_path, monkeypatch):
    monkeypatch.setattr(leaderboard, "TRAINED_RUNS", 1)
    line = f"--out {tmp_path} --runs 2 --seeds 1 --updates 2 --scenarios all-seats-v0 "
    line += "uneven-resources-v0 --policies coin-flip q-learning evolving speculators"
    leaderboard.main(line.split())
    page = (tmp_path / "leaderboard.md").read_text("utf-8")
    _, two_sides, resources = page.split("\n## ")
    rows = [row.strip("| ").split(" | ") for row in two_sides.splitlines()[4:]]
    rewards = {name: float(reward.split()[0]) for name, reward, *_ in rows}
    assert rewards.keys() == {"**coin-flip**", "q-learning", "evolving", *leaderboard.TRAINERS}
    assert list(rewards.values()) == sorted(rewards.values(), reverse=True)
    scores = mg.evaluate(QLearning(1), "all-seats-v0", runs=2, progress=False)
    assert rewards["q-learning"] == round(scores["reward"].mean().item(), 3)
    assert "MAPPO" in resources
    assert "evolving" not in resources
    assert (tmp_path / leaderboard_page.PICTURE).exists()

    for name in leaderboard.TRAINERS:
        monkeypatch.setitem(leaderboard.TRAINERS, name, None)
    leaderboard.main(line.split())
    assert (tmp_path / "leaderboard.md").read_text("utf-8") == page


def test_a_trained_learners_interval_covers_both_trainings_and_crowds():
    values = xarray.DataArray(np.add.outer([0, 3, 6], [0, 4, 8]), dims=["training", "run"])
    # Standard deviations of 3 and 4 make 5, and Student's t for three samples is 4.3027.
    assert leaderboard_page.estimate(values) == pytest.approx((7, 4.3027 * 5 / 3**0.5), rel=1e-4)


def test_the_published_leaderboard_has_every_scenario_and_learner():
    page = (Path(__file__).parents[2] / "docs/leaderboard.md").read_text("utf-8")
    scenarios = mg.benchmark.scenario_names()
    assert re.findall(r"(?m)^## (.*)", page) == scenarios
    bundled = {
        name for name in mg.policy_names() if "minority_agents" in mg.policy_class(name).__module__
    }
    listed = set(re.findall(r"(?m)^\| \**([^|*]+)\** \| [+-]\d", page))
    assert listed == (bundled - {"speculators"}) | leaderboard.TRAINERS.keys()
