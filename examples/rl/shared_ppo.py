"""One PPO network, shared by all 31 agents, learns to coordinate them."""

from stable_baselines3 import PPO

import minority_env as mg
from examples.rl.command import main
from minority_env import plots
from minority_env.sb3 import Trained, VolatilityCallback, make_vec_env

# Agents who share a network and see only the history can do no better than flip coins.
OBSERVE = "history", "last_action", "last_reward"


def train(n, steps, seed, games=8, callback=None):
    """PPO for every seat. Its default hyperparameters are far too slow for this game."""
    env = make_vec_env(games, n, observe=OBSERVE)
    model = PPO(
        "MlpPolicy",
        env,
        n_steps=32,
        batch_size=32 * env.num_envs // 4,
        n_epochs=4,
        gamma=0.9,
        learning_rate=1e-3,
        seed=seed,
        device="cpu",
    )
    return model.learn(steps, callback=callback)


def experiment(seed, n=31, steps=800_000, games=8):
    """Train a shared PPO network, then measure it in a new game."""
    callback = VolatilityCallback(every=32)
    model = train(n, steps, seed, games, callback)
    # The games of training had the seeds before this one.
    volatility = mg.Simulation(Trained(n, model), seed=seed + games).run(10_000).volatility
    print(f"Volatility of {n} PPO agents: {volatility:.3f} (coin flipping: 0.25)")
    return {"history": callback.history, "volatility": volatility, "every": callback.every}


def plot(results):
    history = results["history"]
    thousands = [steps / 1000 for steps in history["timesteps"]]
    figure, (volatility, spread) = plots.panels(1, 2)
    volatility.plot(thousands, history["volatility"], label="PPO, while training")
    volatility.plot(thousands[-1], results["volatility"], "o", label="trained, in a new game")
    plots.benchmark(volatility)
    volatility.set(ylabel="volatility")
    spread.plot(thousands, history["reward_spread"], label="PPO, while training")
    plots.benchmark(spread, results["every"] ** -0.5)
    spread.set(ylabel=f"reward spread ({results['every']} rounds)")
    for axes in volatility, spread:
        axes.set(xlabel="agent steps (thousands)", ylim=(0, None))
        plots.legend(axes)
    return figure


if __name__ == "__main__":
    main(experiment, plot, "shared-ppo")
