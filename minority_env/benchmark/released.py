"""The released scenarios. None ever changes: a correction gets the next version in its name.

So they spell out every setting, and lean on no default. A crowd names registered policies.
"""

from typing import Any

from minority_env.game.schedule import Schedule

Members = tuple[str, int, dict[str, Any]]

_V0: dict[str, Any] = {
    "rounds": 5000,
    "memory": 3,
    "capacity": None,
    "payoff": "sign",
    "history": "real",
    "delay": 0,
    "state": None,
    "resources": None,
    "abstain": False,
}
_TABLES = {"strategies": 2, "inverse_temperature": None, "impact": 0.0}


def _classical(n: int) -> Members:
    return "classical", n, _TABLES


def _diverse(n: int) -> Members:
    return "diverse-bias", n, _TABLES | {"draws": 1601}


def _q_learning(n: int) -> Members:
    rates = {"alpha": 0.1, "gamma": 0.9, "epsilon": 0.01, "temperature": None, "target": "max"}
    return "q-learning", n, rates


def _v0(seats: int, *crowd: Members, **settings: Any) -> dict[str, Any]:
    return _V0 | {"seats": seats, "crowd": crowd, "burn_in": 30_000 if crowd else 0} | settings


RELEASED = {
    "one-in-classical-v0": _v0(1, _classical(14), capacity=7),
    "one-in-q-learning-v0": _v0(1, _q_learning(30), capacity=15),
    "one-in-calm-mix-v0": _v0(1, _classical(150), _q_learning(150), capacity=150, burn_in=300_000),
    "one-in-herding-mix-v0": _v0(
        1, _classical(270), _q_learning(30), capacity=150, burn_in=100_000
    ),
    "one-in-diverse-v0": _v0(1, _diverse(100), capacity=50),
    "few-in-classical-v0": _v0(10, _classical(91), capacity=50),
    "few-in-q-learning-v0": _v0(10, _q_learning(91), capacity=50),
    "few-in-calm-mix-v0": _v0(15, _classical(143), _q_learning(143), capacity=150, burn_in=300_000),
    "few-in-herding-mix-v0": _v0(
        15, _classical(257), _q_learning(29), capacity=150, burn_in=100_000
    ),
    "few-in-diverse-v0": _v0(10, _diverse(91), capacity=50),
    "all-seats-v0": _v0(101, capacity=50),
    "moving-capacity-v0": _v0(101, capacity=Schedule([40] * 50 + [60] * 50)),
    "delayed-reward-v0": _v0(10, _classical(91), capacity=50, delay=2),
    "three-resources-v0": _v0(10, _q_learning(91), resources=3, memory=2),
    "uneven-resources-v0": _v0(100, resources=(50, 30, 20), memory=2),
}
