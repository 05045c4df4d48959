"""Runs many small networks as one computation, each with its own weights and optimiser."""

import itertools
import math
from collections.abc import Callable

import numpy as np
import torch
from numpy.typing import NDArray

from minority_env import Parts
from minority_env.envs.calling import without_autocast

# These three are the defaults of `torch.optim.Adam`.
_MEAN_DECAY = 0.9
_SQUARE_DECAY = 0.999
_EPSILON = 1e-8
# Without this, a dead unit's moments would fade into subnormal numbers, which are slow.
_TINY = 1e-30


def parameter_shapes(widths: tuple[int, ...]) -> list[tuple[int, int]]:
    """Return the shapes of one network's weights and biases, layer by layer."""
    shapes = []
    for inputs, outputs in itertools.pairwise(widths):
        shapes += [(inputs, outputs), (1, outputs)]
    return shapes


@Parts(
    per_agent=["weights", "mean", "mean_square", "steps"], anew=["shapes", "sizes", "learning_rate"]
)
class Networks:
    """Holds a ReLU network for each agent, with layers of these `widths`, and trains it by Adam.

    All that lasts is in NumPy arrays with a row for each agent, so that it is copied, pickled and
    resized like any cohort. That is why Adam is written out: `torch.optim` has one learning rate
    and one step count for a whole tensor.
    """

    def __init__(
        self, widths: tuple[int, ...], learning_rate: NDArray[np.float32], rng: np.random.Generator
    ) -> None:
        """`learning_rate` is (agents, 1). Weights start as those of `torch.nn.Linear` do."""
        self.shapes = parameter_shapes(widths)
        self.sizes = [math.prod(shape) for shape in self.shapes]
        fan_ins = np.repeat(widths[:-1], 2)  # A layer's weights and its biases share one.
        bounds = np.repeat(fan_ins**-0.5, self.sizes).astype(np.float32)
        draws = rng.random((len(learning_rate), len(bounds)), np.float32)
        self.weights = bounds * (2 * draws - 1)
        self.mean = np.zeros_like(self.weights)
        self.mean_square = np.zeros_like(self.weights)
        self.steps = np.zeros(learning_rate.shape, np.int64)
        self.learning_rate = learning_rate

    def outputs(self, weights: torch.Tensor, inputs: torch.Tensor) -> torch.Tensor:
        """Map (agents, batch, inputs) to (agents, batch, outputs), with a row of weights each."""
        columns = weights.split_with_sizes(self.sizes, 1)
        parts = [part.view(-1, *shape) for part, shape in zip(columns, self.shapes, strict=True)]
        layers = zip(parts[::2], parts[1::2], strict=True)
        values = inputs
        with without_autocast("cpu"):
            for depth, (matrix, biases) in enumerate(layers):
                if depth > 0:
                    values = values.relu()
                values = torch.baddbmm(biases, values, matrix)
        return values

    def descend(self, losses: Callable[[torch.Tensor], torch.Tensor]) -> None:
        """Take one step of Adam. `losses` maps the weights to a loss for each agent."""
        # The caller may have switched gradients off, or lowered the precision.
        with torch.inference_mode(False), torch.enable_grad(), without_autocast("cpu"):
            weights = torch.from_numpy(self.weights).requires_grad_()
            gradient = torch.autograd.grad(losses(weights).sum(), weights)[0].numpy()
        self.steps += 1
        self.mean += (1 - _MEAN_DECAY) * (gradient - self.mean) + _TINY
        self.mean_square += (1 - _SQUARE_DECAY) * (gradient**2 - self.mean_square) + _TINY
        # Both moments start at 0, and dividing by these takes out that bias.
        mean_weight = (1 - _MEAN_DECAY**self.steps).astype(np.float32)
        square_weight = (1 - _SQUARE_DECAY**self.steps).astype(np.float32)
        spread = np.sqrt(self.mean_square / square_weight) + _EPSILON
        self.weights -= self.learning_rate / mean_weight * self.mean / spread
