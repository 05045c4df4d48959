from importlib.metadata import entry_points
from pathlib import Path

import numpy as np
import pytest
import xarray

pytest.importorskip("stable_baselines3")

import minority_env as mg
from examples.rl import entries, leaderboard, leaderboard_page, ppo, specialists, yardsticks
from minority_agents import CrowdAvoiding, Evolving, Speculators

pytestmark = pytest.mark.slow


def test_it_lists_each_learners_scores_and_plays_nothing_twice(tmp_path, monkeypatch):
    monkeypatch.setitem(entries.V1, "evolving", entries.online("evolving", 0))
    monkeypatch.setattr(leaderboard_page, "PAGE", "{tables[v1]}")
    monkeypatch.setattr(leaderboard, "ENTRIES", {"v1": entries.V1})
    line = (
        f"--out {tmp_path} --runs 2 --trainings 2 --steps 40000 --scenarios delay-v1 resources-v1"
    )
    line = [*line.split(), "--learners", "evolving", "MAPPO", "expert", "coin flipping"]
    leaderboard.main(line)
    data = xarray.load_dataset(tmp_path / "v1.nc")
    assert data["score"].count(["training", "run"]).values.tolist() == [
        [2, 2],
        [2, 0],
        [4, 4],
        [2, 2],
    ]
    scores = mg.evaluate(Evolving(1), "delay-v1", runs=2, progress=False)
    assert mg.benchmark.aggregate(scores, data.sel(learner="evolving")).iqm == pytest.approx(
        0, abs=1e-6
    )
    page = (tmp_path / "leaderboard.md").read_text("utf-8")
    rows = [row.split(" | ")[1] for row in page.splitlines() if row.startswith("|")]
    assert (rows[2], rows[-1]) == ("*expert*", "evolving")
    assert (tmp_path / leaderboard_page.PICTURES["v1"]).exists()

    monkeypatch.setattr(yardsticks, "evaluate", None)
    leaderboard.main(line)
    assert (tmp_path / "leaderboard.md").read_text("utf-8") == page


def test_a_new_entry_joins_the_runs_that_ship(tmp_path, monkeypatch):
    monkeypatch.setitem(entries.COORDINATION, "mine", entries.coordinating("q-learning", runs=2))
    monkeypatch.setattr(leaderboard_page, "write", lambda boards, folder: None)
    leaderboard.main(f"--suite coordination --learners mine --keep-others --out {tmp_path}".split())
    data = xarray.load_dataset(tmp_path / "coordination.nc")
    xarray.testing.assert_equal(
        data.drop_sel(learner="mine"), mg.benchmark.leaderboard("coordination")
    )
    same_policy = data.sel(learner="the paper's q-learning")
    assert mg.benchmark.aggregate(data.sel(learner="mine"), same_policy)[:3] == (0, 0, 0)


def test_every_bundled_learner_that_can_coordinate_is_listed():
    unlisted = {"coin-flip", "crowd-avoiding", "speculators"}  # The first has another name.
    registered = {each.name for each in entry_points(group="minority_env.policies")}
    assert registered - entries.COORDINATION.keys() == unlisted
    for policy in CrowdAvoiding(1), Speculators(1):
        assert not mg.benchmark.can_play(policy, "everyone-v1")


@pytest.mark.parametrize(
    ("crowd", "settings", "winners"),
    [
        ([0, 0, 0, 0, 1], {}, 3),  # One of the four places on side 1 is taken.
        ([0, 0, 0, 0, 0], {}, 4),
        ([0, 0, 0, 0, 1], {"capacity": mg.Schedule([5, 0])}, 4),
        ([0, 0, 0, 1, 2], {"resources": (2, 2, 3)}, 3),
    ],
)
def test_the_ladder_fills_the_room_that_a_fixed_crowd_leaves(crowd, settings, winners):
    seats = specialists.Specialist(4, specialists.Ladder)
    others = mg.benchmark.Script(len(crowd), [crowd])
    simulation = mg.Simulation([seats, others], memory=1, seed=0, **settings)
    simulation.run(20)
    assert simulation.run(20).cohort_reward[0] == pytest.approx((2 * winners - 4) / 4)


def test_the_tides_specialist_removes_the_excess_on_average():
    # Of 10 agents, 8 are on side 1 and the target is 6. So a quarter of those 8 move.
    rows = np.array([[1, 0.6, 0.2], [-1, 0.6, 0.2], [1, -0.6, -0.2], [-1, -0.6, -0.2]])
    assert specialists.remove_the_excess(rows) == pytest.approx([0.75, 0, 1, 0.25])


def test_the_published_page_shows_the_runs_that_ship(tmp_path):
    for suite, listed in entries.ENTRIES.items():
        shipped = mg.benchmark.leaderboard(suite)
        assert shipped["learner"].values.tolist() == list(listed)
        assert shipped["runs"].values.tolist() == [entry.runs for entry in listed.values()]
    leaderboard.main(["--page-only", "--out", str(tmp_path)])
    published = Path(__file__).parents[2] / "docs/leaderboard.md"
    assert (tmp_path / "leaderboard.md").read_text("utf-8") == published.read_text("utf-8")


@pytest.mark.parametrize("name", entries.PPO_KINDS)
def test_each_kind_of_ppo_learns_to_oppose_a_herd(name):
    policy, _ = ppo.train("herd-v1", ppo.Method(**entries.PPO_KINDS[name]), seed=0, steps=40_000)
    scores = mg.evaluate(policy, "herd-v1", runs=4, progress=False)["score"]
    assert scores.mean() - 4 * scores.std(ddof=1) / np.sqrt(4) > 0  # beyond any blind script


def test_the_best_script_is_found_where_it_is_known():
    assert (
        yardsticks.best_script(mg.Scenario("even", 4, rounds=20, resources=(2, 1, 1)), 1)
        == "fixed 0-0-1-2"
    )
