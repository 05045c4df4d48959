"""The bundled policies plug into `minority_env` by the same protocol as a user's own."""

from minority_agents.learners.coin_flip import CoinFlip
from minority_agents.learners.crowd_avoiding import CrowdAvoiding
from minority_agents.learners.evolving import Evolving
from minority_agents.learners.exp3 import Exp3
from minority_agents.learners.experience_weighted import ExperienceWeighted
from minority_agents.learners.forecasters import Forecasters
from minority_agents.learners.hedge import Hedge
from minority_agents.learners.regret_matching import RegretMatching
from minority_agents.learners.roth_erev import RothErev
from minority_agents.learners.speculators import Speculators
from minority_agents.learners.win_stay_lose_shift import WinStayLoseShift
from minority_agents.papers.classical.policy import Classical
from minority_agents.papers.diverse_bias import DiverseBias
from minority_agents.papers.populations import mixed_population
from minority_agents.papers.q_learning.policy import QLearning
from minority_agents.tabular.choices import EpsilonGreedy, Proportional, Softmax
from minority_agents.tabular.policy import Tabular
from minority_agents.tabular.seen import Seen
from minority_agents.wrappers.frozen import Frozen
from minority_agents.wrappers.own_states import WithMemory, WithState
from minority_agents.wrappers.with_payoff import WithPayoff
from minority_agents.wrappers.with_stakes import WithStakes
from minority_agents.wrappers.with_wealth import WithWealth
from minority_env.envs import FromFunction

__all__ = [
    "Classical",
    "CoinFlip",
    "CrowdAvoiding",
    "DiverseBias",
    "EpsilonGreedy",
    "Evolving",
    "Exp3",
    "ExperienceWeighted",
    "Forecasters",
    "FromFunction",
    "Frozen",
    "Hedge",
    "Proportional",
    "QLearning",
    "RegretMatching",
    "RothErev",
    "Seen",
    "Softmax",
    "Speculators",
    "Tabular",
    "WinStayLoseShift",
    "WithMemory",
    "WithPayoff",
    "WithStakes",
    "WithState",
    "WithWealth",
    "mixed_population",
]
