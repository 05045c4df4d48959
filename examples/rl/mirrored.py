"""A deep network that treats the two sides alike coordinates 301 agents. A plain one does not.

docs/training.md shows the same recipe, and explains it.
"""

import time

import numpy as np
import torch
from stable_baselines3 import PPO
from stable_baselines3.common.policies import ActorCriticPolicy
from torch import nn

import minority_env as mg
from examples.rl.command import main
from minority_agents import FromFunction
from minority_env import plots
from minority_env.sb3 import Trained, make_vec_env

OBSERVE = "last_action", "attendance", "capacity", "last_reward"
GAMES = 8
ROLLOUT = 2  # The rounds between updates.
PPO_UPDATES = 400
LOOP_UPDATES = 600
LEARNING_RATE = 0.003  # It falls to 0 during the training.
INERTIA = 3.0

FIRST_SEED = 2000  # The recipe was tuned on lower seeds.
PAPERS_BEST_MIX = 0.0024


class Plain(nn.Module):
    """This control gives the logits of the two sides from two hidden layers."""

    def __init__(self, n):
        super().__init__()
        self.n = n
        self.layers = nn.Sequential(
            nn.Linear(3, 32), nn.Tanh(), nn.Linear(32, 32), nn.Tanh(), nn.Linear(32, 1)
        )
        for parameter in self.layers[-1].parameters():
            nn.init.zeros_(parameter)  # A random lean could start a herd.

    def forward(self, rows):
        side, attendance, capacity, reward = rows.split(1, dim=1)
        excess = (attendance - capacity) * self.n**0.5  # Among coin-flippers its variance is 1.
        # A trained crowd rarely meets a large excess, and might answer one with a stampede.
        excess = excess.clamp(-0.5, 0.5)
        lean = self.lean(side, excess, reward)
        return torch.hstack([torch.zeros_like(lean), lean])

    def lean(self, side, excess, reward):
        """Return the log odds of side 1."""
        return self.layers(torch.hstack([side, excess, reward]))


class Mirrored(Plain):
    """Swapping the sides swaps this network's answer, and at first it tends to stay put."""

    def lean(self, side, excess, reward):
        as_seen = super().lean(side, excess, reward)
        swapped = super().lean(-side, -excess, reward)
        return as_seen - swapped + INERTIA * side


class ActorPolicy(ActorCriticPolicy):
    """This is Stable-Baselines3's policy, with `actor` from the observations to the logits."""

    def __init__(self, observation_space, action_space, schedule, actor, **options):
        layers = {"pi": [], "vf": [16]}
        super().__init__(observation_space, action_space, schedule, layers, **options)
        self.action_net = actor
        self.optimizer = torch.optim.Adam(self.parameters(), schedule(1))


def train_by_ppo(network, seed, updates=PPO_UPDATES, **settings):
    """Train a `Plain` or `Mirrored` network, and return its policy. `settings` go to the env."""
    torch.manual_seed(seed)
    env = make_vec_env(GAMES, observe=OBSERVE, **settings)
    batch = ROLLOUT * env.num_envs
    model = PPO(
        ActorPolicy,
        env,
        policy_kwargs={"actor": network(env.game.n)},
        n_steps=ROLLOUT,
        batch_size=batch,
        n_epochs=1,
        gamma=0.0,
        learning_rate=lambda remaining: LEARNING_RATE * remaining,
        seed=seed,
        device="cpu",
    )
    return Trained(env.seats, model.learn(updates * batch))


def train_by_loop(network, seed, updates=LOOP_UPDATES, **settings):
    """Do as `train_by_ppo` does, by REINFORCE on the vector env."""
    torch.manual_seed(seed)
    env = mg.vector_env(GAMES, observe=OBSERVE, max_cycles=None, **settings)
    actor = network(env.game.n)
    optimizer = torch.optim.Adam(actor.parameters(), LEARNING_RATE)
    schedule = torch.optim.lr_scheduler.LinearLR(optimizer, 1.0, 0.0, updates)
    observations, _ = env.reset(seed=seed)
    for _ in range(updates):
        optimizer.zero_grad()
        for _ in range(ROLLOUT):
            logits = actor(torch.from_numpy(observations))
            choice = torch.distributions.Bernoulli(logits=logits[:, 1])
            actions = choice.sample()
            observations, rewards, *_ = env.step(actions.bool().numpy())
            (-choice.log_prob(actions) * torch.from_numpy(rewards)).mean().backward()
        optimizer.step()
        schedule.step()
    return FromFunction(env.seats, nn.Sequential(actor, nn.Softmax(1)), OBSERVE, cache=True)


def waste_in_new_games(policy, first_seed):
    """Average five games, since a fault may show only after some starts."""
    wastes = []
    for seed in range(first_seed, first_seed + 5):
        simulation = mg.Simulation(policy, seed=seed)
        simulation.run(200)  # The seats start on random sides.
        wastes.append(simulation.run(2000).waste)
    return np.mean(wastes)


def experiment(seed, n=301, seeds=10, **options):
    """Train each network in both ways from ten seeds, and measure its waste in new games."""
    results = {}
    for method, train in ("PPO", train_by_ppo), ("REINFORCE", train_by_loop):
        for network in Mirrored, Plain:
            name = f"{network.__name__.lower()}, {method}"
            results[name] = []
            for training in range(FIRST_SEED + seed, FIRST_SEED + seed + seeds):
                start = time.process_time()
                policy = train(network, training, n=n, **options)
                seconds = time.process_time() - start
                waste = waste_in_new_games(policy, training + GAMES)
                print(f"{name}, seed {training}: {waste:.5f} after {seconds:.1f} s", flush=True)
                results[name].append(waste)
    return results


def plot(results):
    figure, (axes,) = plots.panels(size=(6.4, 3.4))
    for place, wastes in enumerate(results.values()):
        places = place + np.linspace(-0.2, 0.2, len(wastes))
        axes.plot(places, wastes, "o", color=plots.BLUE, markersize=4)
    plots.benchmark(axes)
    axes.axhline(PAPERS_BEST_MIX, color=plots.RED, linewidth=1, label="the paper's best mix")
    axes.set_xticks(range(len(results)), list(results))
    axes.set(yscale="log", ylabel="waste after each training")
    plots.legend(axes, loc="center right")
    return figure


if __name__ == "__main__":
    main(experiment, plot, "mirrored")
