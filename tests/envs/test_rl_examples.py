"""The examples at a small size: they learn what they claim to, and draw it."""

import sys
from functools import partial

import numpy as np
import pytest

pytest.importorskip("stable_baselines3")

import minority_env as mg
from examples.rl import beat_the_crowd, command, shared_ppo, tournament
from minority_agents import CoinFlip


@pytest.fixture
def run(tmp_path, monkeypatch):
    """Run an example as its command does, with smaller settings, and return its results."""

    def run_example(example, **settings):
        results = {}

        def plot(found):
            results.update(found)
            return example.plot(found)

        monkeypatch.setattr(sys, "argv", ["example", "--out", str(tmp_path)])
        command.main(partial(example.experiment, **settings), plot, "small")
        assert (tmp_path / "rl-small.png").read_bytes().startswith(b"\x89PNG")
        return results

    return run_example


def test_shared_ppo_beats_coin_flipping(run):
    results = run(shared_ppo, n=11, steps=300_000)
    curve, coins = results["history"]["volatility"], 0.25 + 1 / 44
    # The first rollout is 32 rounds of 8 games, played by an unbiased network.
    assert curve[0] == pytest.approx(coins, rel=4 * np.sqrt(2 / 256))
    assert np.mean(curve[1::2][-5:]) < coins / 2
    assert results["volatility"] < coins / 2


def test_dqn_does_better_than_a_coin_flipper_in_its_seat(run):
    rewards = run(beat_the_crowd, others=10, memory=5, steps=6000)["rewards"]
    (learned, error), (flipped, other_error) = rewards["DQN"], rewards["coin flipping"]
    assert learned - flipped > 4 * np.hypot(error, other_error)
    assert flipped < 0


def test_the_tournament_ranks_roth_erev_above_coin_flipping(run):
    results = run(tournament, n=11, steps=3000, rounds=2000, runs=4)
    new, coins = (results["teams"].index(name) for name in ("Roth-Erev", "coin flipping"))
    (volatility, _), (reward, error) = results["volatility"], results["reward"]
    assert volatility[coins] == pytest.approx(0.25 + 1 / 44, rel=4 * np.sqrt(2 / 8000))
    assert volatility[new] < volatility[coins] / 2
    assert reward[new] - reward[coins] > 4 * np.hypot(error[new], error[coins])
    assert reward.mean() < 0


def test_roth_erev_keeps_the_policy_contract():
    mg.testing.check_policy(tournament.RothErev(11))


def test_roth_erev_learns_as_a_background_as_it_does_in_the_fused_loop():
    simulation = mg.Simulation([CoinFlip(1), tournament.RothErev(10)], seed=0)
    env = mg.vector_env(1, 11, background=tournament.RothErev(10))
    env.reset(seed=0)
    for actions in simulation.record(50).actions:
        env.step(actions[:1])
    np.testing.assert_array_equal(env.cohorts[0][0].values, simulation.cohorts[1].values)
