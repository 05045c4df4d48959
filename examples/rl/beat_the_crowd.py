"""One DQN agent learns to profit from a classical crowd.

With many more states than agents (2 ** memory / n above 0.34), a classical crowd leans to the same
side whenever a state comes back. An agent who learns those leanings can join the other side.
"""

import gymnasium
import numpy as np
from stable_baselines3 import DQN
from stable_baselines3.common.monitor import Monitor

import minority_env as mg
from examples.rl.command import main
from minority_agents import Classical, CoinFlip
from minority_env import plots
from minority_env.sb3 import Trained

EPISODE = 250
BURN_IN, BLOCKS, BLOCK = 2000, 20, 500


def reward_in_the_seat(policy, crowd, memory, seed):
    """The mean reward and its standard error. A seed gives the same crowd as it does in the env."""
    simulation = mg.Simulation([policy, crowd], memory=memory, seed=seed)
    simulation.run(BURN_IN)
    blocks = [simulation.run(BLOCK).cohort_reward[0] for _ in range(BLOCKS)]
    return np.mean(blocks), np.std(blocks, ddof=1) / np.sqrt(BLOCKS)


def experiment(seed, others=20, memory=5, steps=30_000):
    """Train DQN against one crowd, then seat it and a coin-flipper in turn in that crowd."""
    crowd = Classical(others)
    env = Monitor(
        gymnasium.make("MinorityGame-v0", background=crowd, memory=memory, max_cycles=EPISODE)
    )
    model = DQN(
        "MlpPolicy",
        env,
        gamma=0.0,  # one agent barely steers the game, so only the next reward matters
        learning_rate=3e-3,
        batch_size=128,
        train_freq=8,
        exploration_fraction=0.5,
        exploration_final_eps=0.02,
        seed=seed,
        device="cpu",
    )
    model.learn(steps)
    players = {
        "DQN": Trained(1, model, deterministic=True),
        "classical": Classical(1),
        "coin flipping": CoinFlip(1),
    }
    rewards = {
        name: reward_in_the_seat(policy, crowd, memory, seed) for name, policy in players.items()
    }
    for name, (mean, error) in rewards.items():
        print(f"{name:>14}: {mean:+.3f} +- {error:.3f} a round")
    return {"curve": np.divide(env.get_episode_rewards(), EPISODE), "rewards": rewards}


def plot(results):
    curve, rewards = results["curve"], results["rewards"]
    figure, (learning, seat) = plots.panels(1, 2, sharey=True)
    learning.plot(np.arange(1, len(curve) + 1) * EPISODE / 1000, curve, label="DQN, exploring")
    plots.benchmark(learning, rewards["coin flipping"][0])
    learning.set(xlabel="steps (thousands)", ylabel="reward a round")
    plots.legend(learning)
    means, errors = zip(*rewards.values(), strict=True)
    seat.bar(list(rewards), means, yerr=errors, color=[plots.BLUE, plots.GREEN, plots.GREY])
    seat.axhline(0, color=plots.BLACK, linewidth=0.8)
    seat.set(xlabel="the player in the seat")
    return figure


if __name__ == "__main__":
    main(experiment, plot, "beat-the-crowd")
