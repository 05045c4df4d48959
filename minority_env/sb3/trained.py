"""Plays a trained Stable-Baselines3 model as a cohort, beside any other policy."""

from dataclasses import dataclass, field

from gymnasium.spaces import Box, Discrete
from stable_baselines3.common import vec_env
from stable_baselines3.common.base_class import BaseAlgorithm

from minority_env.envs.features import Observe, as_features
from minority_env.envs.from_function import FromModel
from minority_env.sb3.snapshot import Snapshot, save_network, scaling_of
from minority_env.sb3.wrappers import why_observations_are_unknown


@dataclass(frozen=True, init=False)
class Trained(FromModel):
    """Each of `n` agents plays a copy of `model` as it is now, and learns no more.

    They see what the controlled seats of an environment would, through the model's `VecNormalize`
    if it has one, and draw their actions from the cohort's own random stream. As a background,
    the network is called once a step for all of an environment's games.

    Args:
        n: The number of agents. Their "agent_id" runs from -1 to 1.
        model: A model with `Discrete` actions, such as PPO, DQN, MaskablePPO or RecurrentPPO, whose
            agents each have their own memory. It may not be trained on stacked frames.
        observe: The features that it was trained on. Giving them declares that no wrapper
            changed them. They are required if the model has no env, if its envs are in other
            processes, or if it has any wrapper but those that are known to change nothing.
        deterministic: Take the best action rather than sample one, or explore as DQN last did.
            Agents who see the same thing then all do the same.
    """

    cache: bool = field(default=True, kw_only=True, repr=False)
    deterministic: bool = False

    def __init__(
        self,
        n: int,
        model: BaseAlgorithm,
        *,
        observe: Observe | None = None,
        deterministic: bool = False,
    ) -> None:
        width, actions = _sizes(model)
        features = _features(model, observe)
        snapshot = Snapshot(
            saved_network=save_network(model.policy),
            width=width,
            actions=actions,
            greedy=bool(deterministic),
            exploration=0.0 if deterministic else getattr(model, "exploration_rate", 0.0),
            scaling=scaling_of(model),
        )
        is_recurrent = hasattr(model.policy, "lstm_actor")
        hidden = snapshot.blank_memory if is_recurrent else None
        super().__init__(n, snapshot, features, hidden=hidden, rowwise=True, cache=not is_recurrent)
        self.store(deterministic=bool(deterministic))


def _features(model: BaseAlgorithm, observe: Observe | None) -> tuple[str, ...]:
    """Return the features that the model was trained on: as declared, or else as is certain."""
    recorded: tuple[str, ...] | None = getattr(model.observation_space, "features", None)
    if observe is not None:
        declared = as_features(observe)
        if recorded not in (None, declared):
            raise ValueError(
                f"the model observed {recorded}, not {declared}: leave observe out, or give those"
            )
        return declared

    doubt = why_observations_are_unknown(model.env)
    if doubt is None:
        if recorded is not None:
            return recorded
        doubt = "its observation space names no features"
    raise ValueError(
        f"Trained cannot tell what the model observed, because {doubt}. If no wrapper but a "
        f"VecNormalize in model.env changed the observations, pass observe={recorded or '(...)'}. "
        "Otherwise make the same change in a FromFunction"
    )


def _sizes(model: BaseAlgorithm) -> tuple[int, int]:
    """Return the width of the model's observations and its number of actions, or refuse it."""
    if not isinstance(model, BaseAlgorithm):
        raise TypeError(f"model must be a Stable-Baselines3 model, such as PPO, not {model!r}")
    seen, chosen = model.observation_space, model.action_space
    if not (isinstance(chosen, Discrete) and isinstance(seen, Box) and len(seen.shape) == 1):
        raise ValueError(
            f"the model must observe a 1-D Box and choose from a Discrete, not {seen} and {chosen}"
        )
    if model.env is not None and vec_env.is_vecenv_wrapped(model.env, vec_env.VecFrameStack):
        raise ValueError(
            "a model of stacked frames cannot be played: train one on a long history, such as "
            "observe='history:10'"
        )
    return seen.shape[0], int(chosen.n)
