"""The GRU as anyone would write it in torch, for the peers."""

import numpy as np
import torch
from torch import Tensor, nn


class PlainGRU(nn.Module):
    reads_surroundings = False  # a `Forecaster` asks this of its model

    def __init__(self, predictors: int, hidden: int) -> None:
        super().__init__()
        self.gru, self.out = nn.GRU(predictors, hidden, batch_first=True), nn.Linear(hidden, 1)

    def forward(self, x: Tensor) -> Tensor:
        return self.out(self.gru(x)[1][0])

    @torch.inference_mode()
    def predict(self, x: np.ndarray) -> np.ndarray:
        return self(floats(x)).numpy()


def floats(values: np.ndarray) -> Tensor:
    return torch.tensor(values, dtype=torch.float32).contiguous()


def shuffled_batches(rows: int, batch_size: int, device: torch.device | None = None) -> tuple[Tensor, ...]:
    """As many as a stack's epoch has, and as large."""
    return torch.randperm(rows, device=device).tensor_split(-(-rows // batch_size))
