"""Stable-Baselines3's PPO, with one network for all agents, learns to coordinate them."""

from stable_baselines3 import PPO

from examples.rl import recipe
from examples.rl.command import main
from minority_env.sb3 import Trained, VolatilityCallback, make_vec_env


def train(seed, updates=recipe.UPDATES, games=recipe.GAMES, observe=recipe.OBSERVE, **settings):
    """The trained policy, and the waste of each episode. `settings` go to the environment."""
    env = make_vec_env(games, observe=observe, max_cycles=recipe.EPISODE, **settings)
    batch = recipe.ROLLOUT * env.num_envs
    model = PPO(
        "MlpPolicy",
        env,
        policy_kwargs={"net_arch": []},
        n_steps=recipe.ROLLOUT,
        batch_size=batch,
        n_epochs=recipe.EPOCHS,
        gamma=recipe.discount(env.game),
        learning_rate=lambda remaining: recipe.LEARNING_RATE * remaining,
        seed=seed,
        device="cpu",
    )
    callback = VolatilityCallback(every=recipe.EPISODE)
    model.learn(updates * batch, callback=callback)
    return Trained(env.seats, model), callback.history["waste"]


def experiment(seed, sizes=(31, 101, 301), seeds=5, updates=recipe.UPDATES):
    """Train shared PPO from five seeds at each of three sizes, and measure it in new games."""
    return recipe.train_and_measure(train, sizes, range(seed, seed + seeds), updates)


if __name__ == "__main__":
    main(experiment, recipe.plot, "shared-ppo")
