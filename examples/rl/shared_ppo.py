"""One PPO network, shared by all 31 agents, learns to coordinate them."""

from stable_baselines3 import PPO

import minority_env as mg
from examples.rl.command import main
from minority_env import plots
from minority_env.sb3 import Trained, VolatilityCallback, make_vec_env

# Agents who share a network and see only the history can do no better than flip coins.
OBSERVE = "history", "last_action", "last_reward"
# After a reset they all see the same, and tend to herd. Short episodes teach them to recover.
EPISODE = 64


def train(n, steps, seed, games=8, callback=None):
    """PPO for every seat. Its default hyperparameters are far too slow for this game."""
    env = make_vec_env(games, n, observe=OBSERVE, max_cycles=EPISODE)
    model = PPO(
        "MlpPolicy",
        env,
        n_steps=32,
        batch_size=32 * env.num_envs // 4,
        n_epochs=4,
        gamma=0.9,
        learning_rate=lambda remaining: 2e-3 * remaining,
        seed=seed,
        device="cpu",
    )
    return model.learn(steps, callback=callback)


def experiment(seed, n=31, steps=800_000, games=8):
    """Train a shared PPO network, then measure it in a new game."""
    callback = VolatilityCallback(every=EPISODE // 2)
    model = train(n, steps, seed, games, callback)
    # The games of training had the seeds before this one.
    volatility = mg.Simulation(Trained(n, model), seed=seed + games).run(10_000).volatility
    print(f"Volatility of {n} PPO agents: {volatility:.3f} (coin flipping: 0.25)")
    return {"history": callback.history, "volatility": volatility}


def plot(results):
    history = results["history"]
    thousands = [steps / 1000 for steps in history["timesteps"]]
    figure, (volatility, spread) = plots.panels(1, 2)
    for half, name in enumerate(["first", "second"]):
        for axes, measure in (volatility, "volatility"), (spread, "reward_spread"):
            label = f"{name} half of each episode"
            axes.plot(thousands[half::2], history[measure][half::2], label=label)
    volatility.plot(thousands[-1], results["volatility"], "o", label="trained, in a new game")
    plots.benchmark(volatility)
    volatility.set(ylabel="volatility")
    plots.benchmark(spread, (EPISODE // 2) ** -0.5)
    spread.set(ylabel="spread of rewards between agents")
    for axes in volatility, spread:
        axes.set(xlabel="agent steps (thousands)", ylim=(0, None))
        plots.legend(axes)
    return figure


if __name__ == "__main__":
    main(experiment, plot, "shared-ppo")
