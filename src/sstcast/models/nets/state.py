"""Everything that members carry from one step to the next, and the rules that change it."""

from dataclasses import dataclass
from typing import Self

import torch
from torch import Tensor

GRADIENT_BETA = 0.9
SQUARE_BETA = 0.999
EPSILON = 1e-8


@dataclass(frozen=True)
class State:
    """Every tensor is [member, ...] and is changed in place, so that a CUDA graph stays valid."""

    weights: Tensor
    learning_rate: Tensor
    weight_decay: Tensor
    mean_gradient: Tensor
    mean_square: Tensor
    steps: Tensor
    best_weights: Tensor
    best_loss: Tensor
    epochs_since_best: Tensor

    @classmethod
    def start(cls, weights: Tensor, learning_rate: Tensor, weight_decay: Tensor) -> Self:
        return cls(
            weights=weights,
            learning_rate=learning_rate[:, None],
            weight_decay=weight_decay[:, None],
            mean_gradient=torch.zeros_like(weights),
            mean_square=torch.zeros_like(weights),
            steps=weights.new_zeros(len(weights), 1),
            best_weights=weights.clone(),
            best_loss=weights.new_full((len(weights),), torch.inf),
            epochs_since_best=weights.new_zeros(len(weights)),
        )

    def take(self, members: Tensor) -> "State":
        return State(**{name: tensor[members] for name, tensor in vars(self).items()})

    def put(self, members: Tensor, other: "State") -> None:
        for name, tensor in vars(self).items():
            tensor[members] = getattr(other, name)

    def adam(self, gradient: Tensor, active: Tensor) -> None:
        """`torch.optim.Adam` with a rate and a decay for each member; `active` is 0 for those that sit out."""
        gradient = gradient.addcmul_(self.weights, self.weight_decay)
        self.steps.add_(active)
        self.mean_gradient.lerp_(gradient, (1 - GRADIENT_BETA) * active)
        self.mean_square.lerp_(gradient.square_(), (1 - SQUARE_BETA) * active)
        spread = (self.mean_square / (1 - SQUARE_BETA**self.steps)).sqrt_().add_(EPSILON)
        rate = self.learning_rate * active / (1 - GRADIENT_BETA**self.steps)
        self.weights.addcdiv_(self.mean_gradient * rate, spread, value=-1)

    def running(self, patience: int | None) -> Tensor:
        return self.epochs_since_best < (patience or torch.inf)

    def end_epoch(self, held_loss: Tensor, patience: int | None) -> None:
        """A stopped member may go on stepping until its chunk is rebuilt, but its best weights are final."""
        if patience is None:
            self.best_weights.copy_(self.weights)
            self.best_loss.copy_(held_loss)
            return
        improved = self.running(patience) & (held_loss < self.best_loss)
        torch.where(improved[:, None], self.weights, self.best_weights, out=self.best_weights)
        torch.where(improved, held_loss, self.best_loss, out=self.best_loss)
        self.epochs_since_best.add_(1).masked_fill_(improved, 0)
