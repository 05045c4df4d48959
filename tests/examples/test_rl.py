"""The examples at a small size: they learn what they claim to, and draw it."""

import sys
from functools import partial

import numpy as np
import pytest

pytest.importorskip("stable_baselines3")
pytest.importorskip("torchrl")

import torch

from examples.rl import beat_the_crowd, command, mappo, mirrored, recipe, shared_ppo
from minority_env.torchrl import make_env

pytestmark = pytest.mark.slow


@pytest.fixture
def run(tmp_path, monkeypatch):
    """Run an example as its command does, with smaller settings, and return its results."""

    def run_example(experiment, draw, **settings):
        results = {}

        def plot(found):
            results.update(found)
            return draw(found)

        monkeypatch.setattr(sys, "argv", ["example", "--out", str(tmp_path)])
        command.main(partial(experiment, **settings), plot, "small")
        assert (tmp_path / "rl-small.png").read_bytes().startswith(b"\x89PNG")
        return results

    return run_example


@pytest.mark.parametrize("example", [shared_ppo, mappo], ids=["PPO", "MAPPO"])
def test_the_recipe_coordinates_101_agents(run, example):
    curves, wastes = run(example.experiment, recipe.plot, sizes=[101], seeds=1)[101]
    assert wastes.item() < 0.06
    assert curves.shape == (1, 10)
    assert curves[0, -1] < curves[0, 0] / 2


def test_the_deep_recipe_reports_each_training_and_its_control(run):
    """That the full recipe reaches its target is tested on the manual's copy."""
    wastes = run(mirrored.experiment, mirrored.plot, n=31, seeds=1, updates=60)
    for method in "PPO", "REINFORCE":
        assert wastes[f"mirrored, {method}"][0] < wastes[f"plain, {method}"][0] / 2


def test_swapping_the_sides_swaps_only_the_mirrored_networks_answer():
    torch.manual_seed(0)
    rows = torch.rand(20, 4) - 0.5
    swapped = rows * torch.tensor([-1, -1, -1, 1])
    for network, is_symmetric in (mirrored.Mirrored(301), True), (mirrored.Plain(301), False):
        torch.nn.init.normal_(network.layers[-1].weight)
        chances, mirror_image = (network(each).softmax(1) for each in (rows, swapped))
        assert torch.allclose(chances, mirror_image.flip(1), atol=1e-6) == is_symmetric


def test_mappos_critic_reads_the_state_and_ippos_the_observation():
    env = make_env(2, 5, observe=recipe.OBSERVE)
    for central, key in (True, "state"), (False, mappo.OBSERVATION):
        assert mappo.make_critic(env, central)(env.reset().select(key))[mappo.VALUE].shape == (
            2,
            5,
            1,
        )


def test_dqn_does_better_than_a_coin_flipper_in_its_seat(run):
    rewards = run(beat_the_crowd.experiment, beat_the_crowd.plot, others=10, memory=5, steps=6000)[
        "rewards"
    ]
    (learned, error), (flipped, other_error) = rewards["DQN"], rewards["coin flipping"]
    assert learned - flipped > 4 * np.hypot(error, other_error)
    assert flipped < 0
