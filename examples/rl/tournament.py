"""A new learner, written from nothing, meets PPO and the bundled policies."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

import minority_env as mg
from examples.rl.command import main
from examples.rl.shared_ppo import train
from minority_agents import Classical, CoinFlip, DiverseBias, QLearning
from minority_env import plots
from minority_env.sb3 import Trained


@dataclass(frozen=True)
class RothErev(mg.Policy):
    """Roth and Erev's rule: play each side in proportion to its wins in this state, fading."""

    forgetting: float = 0.01

    def spawn(self, game, rng):
        return Propensities(np.ones((game.states, 2, self.n)), 1 - self.forgetting)


@mg.compiled
class Propensities(NamedTuple):
    values: np.ndarray  # (states, sides, agents)
    kept: float

    def act(self, state, rng):
        zero, one = self.values[state, 0], self.values[state, 1]
        return rng.random(len(one)) * (zero + one) < one

    def learn(self, outcome, actions):
        values = self.values[outcome.state]
        for agent, action in enumerate(actions):
            for side in range(2):
                values[side, agent] *= self.kept
            values[action, agent] += max(outcome.reward(action), 0.0)


def play(policies, rounds, seed):
    simulation = mg.Simulation(policies, seed=seed)
    simulation.run(rounds)
    return simulation.run(rounds)


def mean_and_error(samples):
    return np.mean(samples, axis=0), np.std(samples, axis=0, ddof=1) / np.sqrt(len(samples))


def experiment(seed, n=31, steps=800_000, games=8, rounds=20_000, runs=10):
    """Each policy plays alone for its volatility, and then all share a game for their rewards."""
    model = train(n, steps, seed, games)
    teams = {
        "Roth-Erev": RothErev(n),
        "PPO": Trained(n, model),
        "Q-learning": QLearning(n),
        "classical": Classical(n),
        "diverse bias": DiverseBias(n, diversity=10),
        "coin flipping": CoinFlip(n),
    }
    seeds = range(seed + games, seed + games + runs)
    alone = [[play(team, rounds, run).volatility for team in teams.values()] for run in seeds]
    # One more coin-flipper makes the number of agents odd.
    everyone = [*teams.values(), CoinFlip(1)]
    together = [play(everyone, rounds, run).cohort_reward[:-1] for run in seeds]
    volatility, reward = mean_and_error(alone), mean_and_error(together)
    print(f"{'':>14}  {'volatility alone':>16}  {'reward together':>16}")
    for row in zip(teams, *volatility, *reward, strict=True):
        print("{:>14}  {:7.3f} +- {:.3f}  {:+7.3f} +- {:.3f}".format(*row))
    return {"teams": list(teams), "volatility": volatility, "reward": reward}


def plot(results):
    figure, (alone, together) = plots.panels(1, 2, sharey=True)
    for axes, (means, errors) in (alone, results["volatility"]), (together, results["reward"]):
        axes.barh(results["teams"], means, xerr=errors, color=plots.COLORS)
    alone.axvline(0.25, color=plots.GREY, linestyle="--", linewidth=1)
    alone.set(xlabel="volatility, each team alone")
    alone.invert_yaxis()
    together.axvline(0, color=plots.BLACK, linewidth=0.8)
    together.set(xlabel="reward a round, all teams in one game")
    return figure


if __name__ == "__main__":
    main(experiment, plot, "tournament")
