"""MAPPO in TorchRL: each agent acts on its own observation, and the critic sees the whole game."""

import torch
from tensordict.nn import TensorDictModule
from torch import nn
from torchrl.collectors import Collector
from torchrl.modules import MLP, ProbabilisticActor
from torchrl.objectives import ClipPPOLoss, ValueEstimators

from examples.rl import recipe
from examples.rl.command import main
from minority_env.torchrl import Trained, make_env

OBSERVATION, LOGITS, ACTION, VALUE, REWARD, DONE, TERMINATED = (
    ("agents", name)
    for name in ("observation", "logits", "action", "value", "reward", "done", "terminated")
)


def make_actor(env):
    """One layer, which all the agents share."""
    layer = nn.Linear(env.observation_spec[OBSERVATION].shape[-1], env.game.actions)
    for parameter in layer.parameters():
        nn.init.zeros_(parameter)  # fair coins: any bias would start a herd
    return ProbabilisticActor(
        TensorDictModule(layer, [OBSERVATION], [LOGITS]),
        in_keys=[LOGITS],
        out_keys=[ACTION],
        distribution_class=torch.distributions.Categorical,
        return_log_prob=True,
    )


def make_critic(env, central):
    """A value for each agent: from the game's state, or as in IPPO from its own observation."""
    key, outputs = ("state", (env.seats, 1)) if central else (OBSERVATION, 1)
    network = MLP(env.observation_spec[key].shape[-1], outputs, num_cells=[16])
    return TensorDictModule(network, [key], [VALUE])


def train(
    seed,
    updates=recipe.UPDATES,
    games=recipe.GAMES,
    observe=recipe.OBSERVE,
    central_critic=True,
    **settings,
):
    """The trained policy, and the waste of each episode. `settings` go to the environment."""
    torch.manual_seed(seed)
    env = make_env(games, observe=observe, max_cycles=recipe.EPISODE, seed=seed, **settings)
    actor, critic = make_actor(env), make_critic(env, central_critic)
    loss = ClipPPOLoss(
        actor,
        critic,
        entropy_bonus=False,
        normalize_advantage=True,
        normalize_advantage_exclude_dims=(-2,),
    )
    loss.set_keys(action=ACTION, value=VALUE, reward=REWARD, done=DONE, terminated=TERMINATED)
    loss.make_value_estimator(ValueEstimators.GAE, gamma=recipe.discount(env.game), lmbda=0.95)
    optimizer = torch.optim.Adam(loss.parameters(), recipe.LEARNING_RATE)
    schedule = torch.optim.lr_scheduler.LinearLR(optimizer, 1.0, 0.0, updates)
    frames, curve = recipe.ROLLOUT * games, []
    sizes = {"frames_per_batch": frames, "total_frames": updates * frames}
    for batch in Collector(env, actor, **sizes, auto_register_policy_transforms=False):
        after = batch["next"]
        curve += after["waste"][after["done"]].reshape(games, -1).mean(0).tolist()
        for key in DONE, TERMINATED:  # the estimator wants them for each agent
            after[key] = after[key[-1]].unsqueeze(-1).expand_as(after[REWARD])
        with torch.no_grad():
            loss.value_estimator(batch, params=loss.critic_network_params)
        for _ in range(recipe.EPOCHS):
            losses = loss(batch)
            optimizer.zero_grad()
            (losses["loss_objective"] + losses["loss_critic"]).backward()
            optimizer.step()
        schedule.step()
    return Trained(env.seats, actor, env, cache=True), curve


def experiment(seed, sizes=(31, 101, 301), seeds=5, updates=recipe.UPDATES):
    """Train MAPPO from five seeds at each of three sizes, and measure it in new games."""
    return recipe.train_and_measure(train, sizes, range(seed, seed + seeds), updates)


if __name__ == "__main__":
    main(experiment, recipe.plot, "mappo")
