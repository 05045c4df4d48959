"""Calls a user's function, which may be a network, so that it gives the same on any thread."""

import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from typing import TYPE_CHECKING, TypeVar

import numpy as np

if TYPE_CHECKING:
    import torch

Answer = TypeVar("Answer")

# Networks keep a call's work on themselves: SB3's their distribution, TorchRL's their weights.
_ONE_AT_A_TIME = threading.RLock()


def call(function: Callable[..., Answer], *arguments: object) -> Answer:
    """Call `function` without PyTorch's gradients, and without the caller's autocast.

    A PyTorch module gets tensors in place of arrays, and runs in evaluation mode.
    """
    with _ONE_AT_A_TIME:
        if "torch" not in sys.modules:
            return function(*arguments)

        import torch

        if not isinstance(function, torch.nn.Module):
            with torch.no_grad(), without_autocast("cpu"):
                return function(*arguments)

        weights = next(function.parameters(), None)
        device = "cpu" if weights is None else weights.device.type
        tensors = [_as_tensor(argument, weights) for argument in arguments]
        with torch.no_grad(), without_autocast(device), _in_evaluation_mode(function):
            answer: Answer = function(*tensors)
            return answer


def without_autocast(device: str) -> AbstractContextManager[object]:
    """Return a context in which PyTorch computes in full precision on this type of device."""
    import torch

    if torch.is_autocast_enabled(device):  # Asking is quicker than entering the context.
        return torch.autocast(device, enabled=False)
    return nullcontext()


def _as_tensor(argument: object, weights: "torch.Tensor | None") -> object:
    """Turn an array into a tensor of the type and device of `weights`, or else of float32."""
    import torch

    if not isinstance(argument, np.ndarray):
        return argument
    tensor = torch.from_numpy(argument)
    return tensor.float() if weights is None else tensor.to(weights)


@contextmanager
def _in_evaluation_mode(network: "torch.nn.Module") -> Iterator[None]:
    """Switch off training, and restore it afterwards in just those layers that had it on."""
    training = [module for module in network.modules() if module.training]
    try:
        for module in training:
            module.training = False
        yield
    finally:
        for module in training:
            module.training = True
