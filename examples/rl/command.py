"""The command line of these examples."""

import argparse
from pathlib import Path

import torch

from minority_env import plots


def main(experiment, plot, name: str) -> None:
    """Run `experiment(seed=)`, and save the figure that `plot` draws of its results."""
    parser = argparse.ArgumentParser(description=experiment.__doc__)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--out", type=Path, default=Path("results"), help="the figure's folder")
    arguments = parser.parse_args()
    arguments.out.mkdir(parents=True, exist_ok=True)
    torch.set_num_threads(1)  # the networks are too small to gain from more
    path = arguments.out / f"rl-{name}.png"
    plots.save(plot(experiment(seed=arguments.seed)), path)
    print(f"Saved {path}")
