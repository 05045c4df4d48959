"""The library's learners, against a plain loop for each, and DQN against separate networks."""

import copy

import numpy as np
import torch

import minority_agents as ma
import minority_env as mg
import plain_learners
from minority_agents.deep import IndependentDQN
from timing import by_turns, cases, peak_bytes, report, work

LEARNERS = (
    (ma.RothErev, plain_learners.roth_erev, "sign"),
    (ma.Exp3, plain_learners.exp3, "sign"),
    (ma.Hedge, plain_learners.hedge, "linear"),
    (ma.RegretMatching, plain_learners.regret_matching, "sign"),
    (ma.ExperienceWeighted, plain_learners.experience_weighted, "sign"),
    (ma.WinStayLoseShift, plain_learners.win_stay_lose_shift, "sign"),
    (ma.Evolving, plain_learners.evolving, "sign"),
    (ma.Forecasters, plain_learners.forecasters, "sign"),
)


def compare(policy, plain, payoff, turns=5):
    """Both play the first rounds of a new game. Neither time includes the setup."""
    rounds = work(1_500_000 // policy.n // (10 if isinstance(policy, ma.Forecasters) else 1))
    rng = np.random.Generator(np.random.SFC64(0))
    fresh = [mg.Simulation(policy, payoff=payoff, seed=seed) for seed in range(2 * turns)]
    ours, whole, setup = by_turns(
        lambda: fresh.pop().run(rounds),
        lambda: plain(policy.n, rounds, rng),
        lambda: plain(policy.n, 0, rng),
        turns=turns,
    )
    ours, baseline = ours / rounds, (whole - setup) / rounds
    peak = peak_bytes(lambda: mg.Simulation(policy, payoff=payoff).run(10))
    case = f"{type(policy).__name__}, n = {policy.n:,}, a round"
    report(case, ours, baseline, "plain numba", peak)


class SeparateDQNs:
    """`policy`'s agents as they are usually written: modules and an optimiser for each."""

    def __init__(self, policy, game):
        self.policy, self.rounds = policy, 0
        linear, hidden = torch.nn.Linear, policy.hidden
        self.networks = [
            torch.nn.Sequential(linear(game.memory, hidden), torch.nn.ReLU(), linear(hidden, 2))
            for _ in range(policy.n)
        ]
        self.targets = copy.deepcopy(self.networks)
        self.optimisers = [
            torch.optim.Adam(network.parameters(), policy.learning_rate, fused=True)
            for network in self.networks
        ]
        self.inputs = (
            2.0 * (torch.arange(game.states)[:, None] >> torch.arange(game.memory) & 1) - 1
        )
        self.memories = np.zeros((policy.n, policy.replay, 4), np.int64)

    def act(self, state, rng):
        seen = self.inputs[state]
        with torch.no_grad():
            greedy = np.array([int(network(seen).argmax()) for network in self.networks])
        return greedy ^ (rng.random(len(greedy)) < self.policy.epsilon / 2)

    def learn(self, outcome, actions, rng):
        policy = self.policy
        latest = np.broadcast_arrays(
            outcome.state, actions, outcome.reward(actions), outcome.next_state
        )
        self.memories[:, self.rounds % policy.replay] = np.transpose(latest)
        self.rounds += 1
        if self.rounds % policy.train_every:
            return
        for agent, (network, target) in enumerate(zip(self.networks, self.targets, strict=True)):
            picks = rng.integers(min(self.rounds, policy.replay), size=policy.batch)
            state, action, reward, after = torch.from_numpy(self.memories[agent, picks]).T
            with torch.no_grad():
                wanted = reward + policy.gamma * target(self.inputs[after]).amax(1)
            played = network(self.inputs[state]).gather(1, action[:, None])[:, 0]
            self.optimisers[agent].zero_grad()
            torch.nn.functional.mse_loss(played, wanted).backward()
            self.optimisers[agent].step()
            if self.rounds % (policy.train_every * policy.target_every) == 0:
                target.load_state_dict(network.state_dict())


class Looped(IndependentDQN):
    def spawn(self, game, rng):
        return SeparateDQNs(self, game)


def compare_networks(n, rounds=20):
    torch.set_num_threads(1)
    batched, looped = (mg.Simulation(kind(n), seed=0) for kind in (IndependentDQN, Looped))
    times = by_turns(lambda: batched.run(rounds), lambda: looped.run(rounds), turns=3)
    ours, baseline = np.divide(times, rounds)
    peak = peak_bytes(lambda: mg.Simulation(IndependentDQN(n)).run(rounds))
    report(f"IndependentDQN, n = {n}, a round", ours, baseline, "separate networks", peak)


def main(full=False):
    for learner, plain, payoff in LEARNERS:
        for n in cases(51, 301, 10_001):
            compare(learner(n), plain, payoff)
    for n in cases(11, 101):
        compare_networks(n)
