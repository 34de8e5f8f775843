"""The networks, each written once for a whole stack."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cached_property
from math import log, prod
from typing import ClassVar, NamedTuple

import numpy as np
import torch
from torch import Tensor

from sstcast.models.nets import layers


class Weight(NamedTuple):
    shape: tuple[int, ...]
    fan_in: int  # it starts uniform within ±1 / sqrt(fan_in), as in torch


def dense(inputs: int, outputs: int) -> list[Weight]:
    """The weights of a fully connected layer, in the order that `layers.linear` takes them.

    Parameters
    ----------
    inputs, outputs : int
        How many values the layer reads, and how many it gives.

    Returns
    -------
    list of Weight
        The matrix and the bias. Join the lists of several layers with `+`.

    Examples
    --------
    >>> [weight.shape for weight in dense(3, 8) + dense(8, 1)]
    [(8, 3), (8,), (1, 8), (1,)]
    """
    return [Weight((outputs, inputs), fan_in=inputs), Weight((outputs,), fan_in=inputs)]


@dataclass(frozen=True)
class Architecture(ABC):
    """A kind of network. A subclass lists its `weights` and writes its `forward` pass, for many members at once.

    It holds sizes only. Each member's weights are one row of a [member, weight] tensor.

    Parameters
    ----------
    steps : int
        The length of the window of predictors.
    predictors : int
        How many there are at each step.
    hidden : int
        The units of the hidden layer.

    Examples
    --------
    >>> class LatestMonth(Architecture):
    ...     def weights(self):
    ...         return dense(self.predictors, self.hidden) + dense(self.hidden, 1)
    ...
    ...     def forward(self, x, *weights):
    ...         units = layers.linear(x[:, -1], *weights[:2]).relu()
    ...         return layers.linear(units, *weights[2:])
    >>> net = LatestMonth(steps=6, predictors=3, hidden=8)
    >>> five_members = torch.tensor(np.stack([net.initial_weights(seed) for seed in range(5)]))
    >>> x = torch.zeros(1, 6, 3, 40)  # one input that the members share, of 40 rows
    >>> net(five_members, x).shape
    torch.Size([5, 40])
    """

    steps: int
    predictors: int
    hidden: int

    reads_sequence: ClassVar[bool] = True

    @abstractmethod
    def weights(self) -> list[Weight]:
        """What `forward` takes after x, in order."""

    @abstractmethod
    def forward(self, x: Tensor, *weights: Tensor) -> Tensor:
        """[input, step, predictor, row] to [member, 1, row]."""

    def width(self) -> int:
        """Floats for each member and row in the widest layer. It sizes the chunks."""
        return self.hidden

    def depth(self) -> int:
        """About how many tensors of that width are alive in the backward pass."""
        return 8

    @cached_property
    def sizes(self) -> list[int]:
        return [prod(shape) for shape in self._shapes]

    def __call__(self, flat_weights: Tensor, x: Tensor) -> Tensor:
        """[member, weight] and [input, step, predictor, row] to [member, row]."""
        parts = zip(flat_weights.split_with_sizes(self.sizes, dim=1), self._shapes, strict=True)
        weights = (part if len(shape) == 1 else part.view(-1, *shape) for part, shape in parts)
        return self.forward(x, *weights).squeeze(1)

    def initial_weights(self, seed: int) -> np.ndarray:
        uniform = 2 * np.random.default_rng(seed).random(len(self._bounds)) - 1
        return (self._bounds * uniform).astype(np.float32)

    @cached_property
    def _shapes(self) -> list[tuple[int, ...]]:
        return [weight.shape for weight in self.weights()]

    @cached_property
    def _bounds(self) -> np.ndarray:
        return np.repeat([weight.fan_in**-0.5 for weight in self.weights()], self.sizes)


class MLP(Architecture):
    """One tanh layer over the whole window."""

    reads_sequence = False

    def weights(self) -> list[Weight]:
        return dense(self.steps * self.predictors, self.hidden) + dense(self.hidden, 1)

    def forward(self, x: Tensor, *weights: Tensor) -> Tensor:
        return layers.tanh_network(x.flatten(1, 2), *weights)


@dataclass(frozen=True)
class CNN(Architecture):
    """`hidden` filters along time, tanh, average pooling, and a dense output."""

    kernel: int = 3
    pool: int = 2

    def __post_init__(self) -> None:
        if not all(isinstance(size, int) and size > 0 for size in (self.kernel, self.pool)):
            raise ValueError(f"kernel={self.kernel} and pool={self.pool} must be whole numbers above 0")

    def weights(self) -> list[Weight]:
        fan_in = self.predictors * self.kernel
        filters = [
            Weight((self.hidden, self.predictors, self.kernel), fan_in),
            Weight((self.hidden,), fan_in),
        ]
        return filters + dense(self.hidden * max(self.steps // self.pool, 1), 1)

    def forward(self, x: Tensor, *weights: Tensor) -> Tensor:
        filters, bias, *output = weights
        pool = min(self.pool, self.steps)
        # What does not fill a pool is dropped at the old end of the window.
        maps = layers.tanh(layers.conv1d(x, filters, bias))[:, :, self.steps % pool :]
        pooled = maps.unflatten(2, (-1, pool)).mean(dim=3)
        return layers.linear(pooled.flatten(1, 2), *output)

    def width(self) -> int:
        return self.hidden * self.steps


@dataclass(frozen=True)
class _Recurrent(Architecture):
    """Weight decay pulls every gate towards one half, where a unit forgets in two steps. So fixed offsets to the
    biases spread the units' memories at rest from two steps to `memory` windows; 0 leaves the offsets out."""

    memory: float = 0.0

    gate_signs: ClassVar[tuple[int, ...]]  # in torch's order of the gates: 1 keeps the past, -1 admits the new
    last_state: ClassVar[staticmethod]

    def __post_init__(self) -> None:
        if not (isinstance(self.memory, int | float) and 0 <= self.memory <= 100):
            raise ValueError(f"memory={self.memory} must be a number of windows from 0 to 100")

    def bias_offsets(self, like: Tensor) -> Tensor:
        longest = log(max(self.memory * self.steps - 1, 1))
        offsets = torch.linspace(0, longest, self.hidden, dtype=like.dtype, device=like.device)
        return torch.cat([sign * offsets for sign in self.gate_signs])

    def weights(self) -> list[Weight]:
        rows = len(self.gate_signs) * self.hidden
        shapes = [(rows, self.predictors), (rows, self.hidden), (rows,), (rows,)]
        return [Weight(shape, self.hidden) for shape in shapes] + dense(self.hidden, 1)

    def forward(self, x: Tensor, *weights: Tensor) -> Tensor:
        weight_ih, weight_hh, bias_ih, bias_hh, *output = weights
        if self.memory:
            bias_hh = bias_hh + self.bias_offsets(x)
        return layers.linear(self.last_state(x, weight_ih, weight_hh, bias_ih, bias_hh), *output)

    def width(self) -> int:
        return 4 * self.hidden + self.predictors

    def depth(self) -> int:
        return 8 + 3 * self.steps


class GRU(_Recurrent):
    gate_signs = (0, 1, 0)
    last_state = staticmethod(layers.gru)

    def depth(self) -> int:
        """Overstated: its steps lie in one block, and one of over 32 MiB is fetched from the system at each step."""
        return 8 + 6 * self.steps


class LSTM(_Recurrent):
    gate_signs = (-1, 1, 0, 0)
    last_state = staticmethod(layers.lstm)


ARCHITECTURES: dict[str, type[Architecture]] = {"mlp": MLP, "cnn": CNN, "gru": GRU, "lstm": LSTM}
