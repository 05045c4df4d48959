"""Camerer and Ho's experience-weighted attraction joins reinforcement and belief learning."""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from minority_agents.aliases import Actions, AnyOutcome, State
from minority_agents.learners.rewards import none_if_zero, reckoned_reward, require_switches
from minority_agents.tabular.choices import Softmax
from minority_agents.tabular.policy import Tabular
from minority_agents.tabular.rules import OneAgent
from minority_agents.tabular.seen import Seen
from minority_env import Cohort, Game, Parts, checks, cohorts, compiled, lanes


@dataclass(frozen=True)
class ExperienceWeighted(Tabular):
    """Each agent picks by softmax of attractions A, which weigh its payoffs by its experience N.

        N' = experience_decay N + 1
        A' = (decay N A + w payoff) / N'

    Here w is 1 for the action played, and `forgone` for any other. With `forgone=0` this is
    reinforcement learning. With `forgone=1` and equal decays it is weighted fictitious play.
    The cohort shows A as `attractions`.

    Attributes:
        sensitivity: The inverse temperature, lambda in the paper. 0 picks at random.
        forgone: The weight of a payoff that the agent did not get, delta, in [0, 1].
        decay: The share of an attraction that is kept in a round, phi, in [0, 1].
        experience_decay: The share of the experience that is kept in a round, rho, in [0, 1].
        experience: N at first, which is how many rounds the `initial` attractions count for.
        impact: How far the agent allows for its own effect on another action's payoff, in [0, 1].
            The paper's agents do so fully.
    """

    sensitivity: checks.PerAgent = 1.0
    forgone: checks.PerAgent = 0.5
    decay: checks.PerAgent = 0.9
    experience_decay: checks.PerAgent = 0.9
    experience: checks.PerAgent = 1.0
    impact: checks.PerAgent = 1.0

    _values_name = "attractions"

    def __post_init__(self) -> None:
        super().__post_init__()
        for name in "forgone", "decay", "experience_decay", "impact":
            self.store(**{name: checks.per_agent(name, getattr(self, name), "[0, 1]", self.n)})
        for name in "sensitivity", "experience":
            self.store(**{name: checks.per_agent(name, getattr(self, name), "[0, 1e100]", self.n)})

    @property
    def impact_or_none(self) -> checks.PerAgent | None:
        return none_if_zero(self.impact)

    def updated(self: OneAgent, value: float, seen: Seen) -> float:
        # `Experienced` keeps `self.experience` up to date.
        weight = 1.0 if seen.played else self.forgone
        payoff = reckoned_reward(seen, self.impact_or_none)
        kept = self.decay * self.experience * value
        attraction: float = (kept + weight * payoff) / (self.experience_decay * self.experience + 1)
        return attraction

    def choice(self) -> Softmax:
        return Softmax(self.sensitivity)

    def spawn(self, game: Game, rng: np.random.Generator) -> Cohort:
        require_switches(game, self.impact)
        each_their_own = replace(self, experience=np.full(self.n, self.experience))
        first = np.broadcast_to(self.experience, (self.tables(game), 1, self.n))
        return Experienced(
            inner=Tabular.spawn(each_their_own, game, rng),
            experience=lanes.to_blocks(first),
            experience_decay=lanes.setting(self.experience_decay),
            spare=lanes.zeros((1, lanes.blocks_for(self.n)), np.float64),
        )

    def footprint(self, game: Game) -> int:
        return super().footprint(game) + 8 * (self.tables(game) + 2) * (self.n + lanes.LANES)


@compiled(cache=True)
@Parts(per_agent=["inner", "experience"], anew=["experience_decay", "spare"])
@cohorts.wrapping
class Experienced(NamedTuple):
    """Keeps N for each agent and table, and hands it to the rule before each update."""

    inner: Any  # It is either of `Tabular`'s cohorts.
    experience: lanes.Blocks  # (tables, 1, blocks).
    experience_decay: lanes.Setting
    spare: lanes.Blocks

    def act(self, state: State, rng: np.random.Generator) -> Actions:
        actions: Actions = self.inner.act(state, rng)
        return actions

    def after_round(self, outcome: AnyOutcome, actions: Actions) -> None:
        self.inner.after_round(outcome, actions)

    def learn(self, outcome: AnyOutcome, actions: Actions) -> None:
        experience = lanes.rows(self.experience, outcome.state, self.spare)
        current = lanes.flat(experience)[0]
        in_rule = self.inner.rule.experience
        for agent in range(len(current)):
            in_rule[agent] = current[agent]
        self.inner.learn(outcome, actions)
        for block in range(experience.shape[1]):
            kept = lanes.at(self.experience_decay, block) * experience[0, block]
            experience[0, block] = kept + 1
        lanes.put_rows(self.experience, outcome.state, experience)
