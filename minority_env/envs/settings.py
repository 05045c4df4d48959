"""The keywords of every environment, and how a scenario or a single seat fills them in."""

from typing import Any

from minority_env import checks
from minority_env.benchmark import Scenario, find_scenario
from minority_env.benchmark.env_settings import scenario_settings
from minority_env.envs.features import Observe
from minority_env.game.policy import Population, as_policies
from minority_env.game.registry import policy_class
from minority_env.game.rules import GameSettings

DEFAULT_N = 301
DEFAULT_CYCLES = 1000


class EnvSettings(GameSettings, total=False):
    """The keywords that every environment takes, beside those of `Game`.

    Attributes:
        scenario: A scenario of the benchmark, or its name. It sets `n`, the background, the burn-in
            and the rules.
        background: Policies whose cohorts fill the last seats and learn as they play. The seats
            left over are controlled.
        burn_in: The rounds that a new background first plays, with coin-flippers in the
            controlled seats.
        observe: One feature or several, "history" by default. See `Observer`.
        team_reward: If True, each controlled seat is paid the mean of their rewards.
        max_cycles: The rounds after which an episode is truncated: 1000, or None for never.
        keep_background: If True, the default, a reset without a seed lets the background play on
            with all that it has learned. Under a delay the new episode's first rewards then pay the
            last one's actions. If False the background is replaced, as it always is given a seed.
        threads: How many threads share the games. It changes no result.
        render_mode: None, "ansi", "rgb_array" or "human".
    """

    scenario: str | Scenario | None
    background: Population | None
    burn_in: int
    observe: Observe
    team_reward: bool
    max_cycles: int | None
    keep_background: bool
    threads: int
    render_mode: str | None


def resolve(n: int | None, settings: EnvSettings, one_seat: bool) -> tuple[int, EnvSettings]:
    """Return the number of seats and the settings to play by, given those that the user set."""
    if unknown := sorted(settings.keys() - EnvSettings.__optional_keys__):
        name = unknown[0]
        known = ", ".join(EnvSettings.__annotations__)
        # TorchRL's GymEnv tries keywords out, and looks for Python's own words in the error.
        raise TypeError(
            f"unexpected keyword argument {name!r}: there is no setting {name!r}, only {known}"
        )
    if (scenario := settings.get("scenario")) is not None:
        return _in_scenario(find_scenario(scenario), n, settings, one_seat)
    if one_seat:
        return _with_one_seat(n, settings)
    return DEFAULT_N if n is None else n, settings


def _in_scenario(
    scenario: Scenario, n: int | None, settings: EnvSettings, one_seat: bool
) -> tuple[int, EnvSettings]:
    if one_seat and scenario.seats > 1:
        raise ValueError(
            f"the scenario {scenario.name} has {scenario.seats} seats to control, and this "
            "environment one: use parallel_env or vector_env"
        )
    filled: Any = scenario_settings(scenario, settings if n is None else {**settings, "n": n})
    return filled.pop("n"), filled | {"scenario": scenario}


def _with_one_seat(n: int | None, settings: EnvSettings) -> tuple[int, EnvSettings]:
    """Fill in whichever of `n` and the background is missing."""
    if (given := settings.get("background")) is not None:
        background = as_policies(given)
    else:
        others = checks.whole("n", DEFAULT_N if n is None else n, 1, checks.MAX_AGENTS) - 1
        classical, q_learning = policy_class("classical"), policy_class("q-learning")
        background = classical(others // 2), q_learning(others - others // 2)
    total = 1 + sum(policy.n for policy in background)
    if n is not None and checks.whole("n", n) != total:
        raise ValueError(
            f"one agent and a background of {total - 1} make {total} seats, not n={n}: "
            "leave n out, or use vector_env to control several seats"
        )
    return total, {**settings, "background": background}
