"""The bundled policies plug into `minority_env` by the same protocol as a user's own."""

from minority_agents.learners.coin_flip import CoinFlip
from minority_agents.learners.crowd_avoiding import CrowdAvoiding
from minority_agents.learners.evolving import Evolving
from minority_agents.learners.exp3 import Exp3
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
    "Evolving",
    "Exp3",
    "Forecasters",
    "FromFunction",
    "Frozen",
    "Hedge",
    "QLearning",
    "RegretMatching",
    "RothErev",
    "Speculators",
    "WinStayLoseShift",
    "WithMemory",
    "WithPayoff",
    "WithStakes",
    "WithState",
    "WithWealth",
    "mixed_population",
]
