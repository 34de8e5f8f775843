"""Each architecture in plain torch, with its parameters in the same order."""

import pytest
import torch
from torch import nn

DEVICES = [
    "cpu",
    pytest.param("cuda", marks=pytest.mark.skipif(not torch.cuda.is_available(), reason="no GPU")),
]


class Recurrent(nn.Module):
    def __init__(self, cell, net):
        super().__init__()
        self.cell, self.out = cell(net.predictors, net.hidden, batch_first=True), nn.Linear(net.hidden, 1)

    def forward(self, x):
        return self.out(self.cell(x)[0][:, -1])


class Convolutional(nn.Module):
    def __init__(self, net):
        super().__init__()
        self.net = net
        self.conv = nn.Conv1d(net.predictors, net.hidden, net.kernel)
        self.out = nn.Linear(net.hidden * (net.steps // net.pool), 1)

    def forward(self, x):
        maps = self.conv(nn.functional.pad(x.mT, (self.net.kernel - 1, 0))).tanh()
        return self.out(nn.functional.avg_pool1d(maps.flip(2), self.net.pool).flip(2).flatten(1))


def twin(net, weights):
    """A module from [row, step, predictor] to [row, 1] that holds one member's weights."""
    module = {
        "MLP": lambda: nn.Sequential(
            nn.Flatten(),
            nn.Linear(net.steps * net.predictors, net.hidden),
            nn.Tanh(),
            nn.Linear(net.hidden, 1),
        ),
        "CNN": lambda: Convolutional(net),
        "GRU": lambda: Recurrent(nn.GRU, net),
        "LSTM": lambda: Recurrent(nn.LSTM, net),
    }[type(net).__name__]()
    nn.utils.vector_to_parameters(weights.detach().cpu().clone(), module.parameters())
    return module
