from pathlib import Path

import numpy as np
import pytest
import xarray

pytest.importorskip("torch")

import minority_env as mg
from examples.rl import entries, leaderboard, leaderboard_page, ppo, yardsticks
from minority_agents import Evolving

pytestmark = pytest.mark.slow


def test_it_lists_each_learners_scores_and_plays_nothing_twice(tmp_path, monkeypatch):
    monkeypatch.setitem(entries.ONLINE, "evolving", {"threshold": [-4]})
    line = (
        f"--out {tmp_path} --runs 2 --trainings 2 --steps 40000 --scenarios delay-v1 resources-v1"
    )
    line = [*line.split(), "--learners", "evolving", "MAPPO", "expert", "coin flipping"]
    leaderboard.main(line)
    data = xarray.load_dataset(tmp_path / "leaderboard.nc")
    assert data["score"].count(["training", "run"]).values.tolist() == [
        [2, 0],
        [4, 4],
        [2, 2],
        [2, 2],
    ]
    scores = mg.evaluate(Evolving(1), "delay-v1", runs=2, progress=False)
    assert mg.benchmark.aggregate(scores, data.sel(learner="evolving")).iqm == pytest.approx(
        0, abs=1e-6
    )
    page = (tmp_path / "leaderboard.md").read_text("utf-8")
    rows = [row.split(" | ")[1] for row in page.splitlines() if row.startswith("|")]
    assert (rows[2], rows[-1]) == ("*expert*", "evolving")
    assert (tmp_path / leaderboard_page.PICTURE).exists()

    monkeypatch.setattr(entries, "entry", None)
    leaderboard.main(line)
    assert (tmp_path / "leaderboard.md").read_text("utf-8") == page


def test_the_published_page_shows_the_runs_that_ship(tmp_path):
    assert mg.benchmark.leaderboard()["learner"].values.tolist() == list(entries.LEARNING)
    leaderboard.main(["--page-only", "--out", str(tmp_path)])
    published = Path(__file__).parents[2] / "docs/leaderboard.md"
    assert (tmp_path / "leaderboard.md").read_text("utf-8") == published.read_text("utf-8")


@pytest.mark.parametrize("name", entries.TRAINED)
def test_each_kind_of_ppo_learns_to_oppose_a_herd(name):
    policy, _ = ppo.train("herd-v1", ppo.Method(**entries.TRAINED[name]), seed=0, steps=40_000)
    scores = mg.evaluate(policy, "herd-v1", runs=4, progress=False)["score"]
    assert scores.mean() - 4 * scores.std(ddof=1) / np.sqrt(4) > 0  # beyond any blind script


def test_the_best_script_is_found_where_it_is_known():
    assert (
        yardsticks.best_script(mg.Scenario("even", 4, rounds=20, resources=(2, 1, 1)), 1)
        == "fixed 0-0-1-2"
    )
