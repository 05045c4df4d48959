"""What the linear PPO examples share, so that the libraries compare on equal terms.

The actor is one linear layer. mirrored.py shows what hidden layers need in a large crowd.
"""

import time

import numpy as np

import minority_env as mg
from minority_env import plots

# Agents who share a network and see only the history can do no better than flip coins.
OBSERVE = "history", "last_action"
GAMES = 8
EPISODE = 160
ROLLOUT = 16  # rounds between updates
UPDATES = 100
EPOCHS = 2
LEARNING_RATE = 0.05  # at first: it falls to 0


def discount(game):
    """One agent barely steers the game, so only the reward for its action matters."""
    return 0.9 if game.delay else 0.0


def train_and_measure(train, sizes, seeds, updates):
    """For each size and seed: the waste while it trains, that in a new game, and the CPU time."""
    results = {}
    for n in sizes:
        runs = []
        for seed in seeds:
            start = time.process_time()
            policy, curve = train(seed, updates, n=n)
            seconds = time.process_time() - start
            waste = mg.Simulation(policy, seed=seed + GAMES).run(10_000).waste
            print(f"n = {n}, seed {seed}: a waste of {waste:.3f} after {seconds:.1f} s", flush=True)
            runs.append((curve, waste))
        results[n] = tuple(map(np.array, zip(*runs, strict=True)))
    return results


def plot(results):
    figure, panels = plots.panels(1, len(results), size=(3.4, 3.2), sharey=True)
    for axes, (n, (curves, wastes)) in zip(panels, results.items(), strict=True):
        rounds = EPISODE * np.arange(1, curves.shape[1] + 1)
        lines = axes.plot(rounds, curves.T, color=plots.BLUE, linewidth=0.7, alpha=0.6)
        lines[0].set_label("training, each seed")
        after = np.full(len(wastes), 1.08 * rounds[-1])
        axes.plot(after, wastes, "o", color=plots.RED, markersize=3, label="trained, in a new game")
        plots.benchmark(axes)
        axes.set(xlabel="rounds of each game", yscale="log", title=f"n = {n}")
    panels[0].set(ylabel="waste")
    figure.legend(
        *axes.get_legend_handles_labels(), loc="outside lower center", ncols=3, frameon=False
    )
    return figure
