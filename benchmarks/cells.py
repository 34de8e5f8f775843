"""A GRU for each of 1,156 cells: one stack against a loop of `nn.GRU`, on one core.

The settings are those of `data=pdo_cells model=gru`. The loop is timed on `--peer-cells` cells spread over the map and
its time multiplied up; skill is compared on those cells. Runs on the simulated ocean.
"""

from dataclasses import replace

import numpy as np
import torch
from harness import Side, compare, network_options, one_core, timed
from plain_gru import PlainGRU, floats, shuffled_batches
from torch import Tensor, nn

from sstcast.data.datasets import pdo_cells
from sstcast.data.simulated import SimulatedOcean
from sstcast.extractors import Lags
from sstcast.hindcast import Holdout, Plan, Strict, plan
from sstcast.models.nets import Net
from sstcast.models.nets.architectures import GRU
from sstcast.models.scaling import Scaling

HIDDEN, MEMORY, EPOCHS, BATCH, RATE, DECAY = 16, 3, 15, 128, 0.003, 0.03


def train_one(x: Tensor, y: Tensor, offsets: Tensor, epochs: int) -> PlainGRU:
    peer = PlainGRU(x.shape[2], HIDDEN).to(x.device)
    bias, pull = peer.gru.bias_hh_l0, DECAY * offsets
    bias.data += offsets
    adam = torch.optim.Adam(peer.parameters(), RATE, weight_decay=DECAY)
    for _ in range(epochs):
        for rows in shuffled_batches(len(x), BATCH, x.device):
            adam.zero_grad()
            nn.functional.mse_loss(peer(x[rows]), y[rows]).backward()
            bias.grad -= pull  # the bias decays towards its offsets, not towards 0
            adam.step()
    return peer.cpu()


def loop(prepared: Plan, cells: np.ndarray, device: str, epochs: int) -> np.ndarray:
    """[row, cell] forecasts, scaled as the training set is."""
    (training,), (fold,), (preparation,) = prepared.sets, prepared.folds, prepared.preparations
    x_scaling, y_scaling = Scaling.standard(training.x), Scaling.standard(training.y[:, cells])
    x, y = floats(x_scaling.apply(training.x)).to(device), floats(y_scaling.apply(training.y[:, cells])).to(device)
    test = x_scaling.apply(preparation.predictor_scaling.apply(preparation.windows[fold.test]))
    offsets = GRU(*x.shape[1:], HIDDEN, MEMORY).bias_offsets(x)
    return y_scaling.undo(np.hstack([train_one(x, own, offsets, epochs).predict(test) for own in y.split(1, dim=1)]))


def main() -> None:
    parser = network_options(__doc__, EPOCHS)
    parser.add_argument("--cells", type=int, default=1156)
    parser.add_argument("--peer-cells", type=int, default=40)
    arguments = parser.parse_args()
    device, epochs, wall = arguments.device, arguments.epochs, arguments.device != "cpu"

    task = pdo_cells(SimulatedOcean())
    # As many as the observations have, whatever the simulated grid.
    columns = np.linspace(0, task.target.values.shape[1] - 1, arguments.cells).astype(int)
    task = replace(task, target=task.target.take_columns(columns))
    prepared = plan(task, Lags(), Holdout(1982), Strict(), by_month=True)
    some = np.linspace(0, arguments.cells - 1, arguments.peer_cells).astype(int)
    net = Net(
        "gru", hidden=HIDDEN, options={"memory": MEMORY}, seeds=1, epochs=1, batch_size=BATCH, patience=None,
        learning_rate=RATE, weight_decay=DECAY, device=device, threads=1, linear_start=False,
    )  # fmt: skip
    torch.manual_seed(0)
    with one_core():
        net.fit_folds([replace(prepared.sets[0], y=prepared.sets[0].y[:, :1])])  # both warm up once
        loop(prepared, some[:1], device, epochs=1)
        ours, result = timed(lambda: prepared.run(net.set_params(epochs=epochs)), wall=wall)
        theirs, scaled = timed(lambda: loop(prepared, some, device, epochs), wall=wall)

    found, scaling = result.predictions, prepared.preparations[0].target_scaling
    observed, baseline = found.observed[:, some], found.baseline[:, some]

    def skill(forecast: np.ndarray) -> float:
        return np.mean(1 - ((forecast - observed) ** 2).mean(axis=0) / ((baseline - observed) ** 2).mean(axis=0))

    looped = baseline + Scaling(scaling.centre[some], scaling.scale[some]).undo(scaled)
    compare(
        f"A GRU for each of {arguments.cells} cells, {epochs} epochs, {device}",
        Side("sstcast", ours, skill(found.forecast[:, some])),
        [Side(f"nn.GRU loop, from {len(some)} cells", theirs * arguments.cells / len(some), skill(looped))],
        skill="skill over the baseline",
        tolerance=arguments.tolerance,
        goal=arguments.goal,
    )


if __name__ == "__main__":
    main()
