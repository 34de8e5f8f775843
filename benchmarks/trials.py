"""The same 64 GRU trials: as stacks, and with Optuna running one Lightning `nn.GRU` trial after another.

Both train one network on each of the same three inner folds of the simulated PDO, for the same epochs and with
the same batch size, on one core or one GPU. Nothing is pruned or stopped early. The peer is timed on every
`--peer-stride`-th trial, and its time multiplied up.
"""

import argparse
from dataclasses import replace

import numpy as np
import optuna
import pytorch_lightning as pl
import torch
from harness import Side, compare, one_core, timed
from plain_gru import PlainGRU, floats, shuffled_batches
from pytorch_lightning.plugins.environments import LightningEnvironment
from torch import Tensor, nn
from torch.utils.data import DataLoader

from sstcast.data.datasets import pdo
from sstcast.data.simulated import SimulatedOcean
from sstcast.extractors import Lags
from sstcast.hindcast import Holdout, Pipeline, Plan, Strict
from sstcast.models.nets import Net
from sstcast.tuning.periods import periods
from sstcast.tuning.search import Search, tune
from sstcast.tuning.space import Range, grid, suggest

EPOCHS, BATCH = 20, 128
SPACE = {
    "model.hidden": [8, 16],
    "model.learning_rate": Range(0.002, 0.03, log=True).points(8),
    "model.weight_decay": Range(0.01, 0.3, log=True).points(4),
}


class Trial(pl.LightningModule):
    def __init__(self, x: Tensor, y: Tensor, hidden: int, learning_rate: float, weight_decay: float) -> None:
        super().__init__()
        self.net = PlainGRU(x.shape[2], hidden)
        self.learning_rate, self.weight_decay = learning_rate, weight_decay
        self.register_buffer("x", x)  # kept on the device, so that only row numbers are loaded
        self.register_buffer("y", y)

    def train_dataloader(self) -> DataLoader:
        return DataLoader(shuffled_batches(len(self.x), BATCH, self.device), batch_size=None)

    def training_step(self, rows: Tensor) -> Tensor:
        return nn.functional.mse_loss(self.net(self.x[rows]), self.y[rows])

    def configure_optimizers(self) -> torch.optim.Optimizer:
        return torch.optim.Adam(self.parameters(), self.learning_rate, weight_decay=self.weight_decay)


def peer_search(inner: Plan, points: list[dict[str, float]], device: str) -> list[float]:
    def objective(trial: optuna.Trial) -> float:
        settings = {key.removeprefix("model."): value for key, value in suggest(trial, SPACE).items()}
        models = []
        for training in inner.sets:
            module = Trial(floats(training.x), floats(training.y), **settings)
            pl.Trainer(
                accelerator=device, devices=1, max_epochs=EPOCHS, barebones=True,
                reload_dataloaders_every_n_epochs=1, plugins=[LightningEnvironment()],
            ).fit(module)  # fmt: skip
            models.append(module.net)
        return inner.forecast(inner.forecasters(models)).predictions.scores()["msss"]

    study = optuna.create_study(direction="maximize")
    for point in points:
        study.enqueue_trial(point)
    study.optimize(objective, len(points))
    return [trial.value for trial in study.trials]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--peer-stride", type=int, default=5)
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--one-shape", action="store_true", help="16 units in all trials, so that they are one stack")
    arguments = parser.parse_args()
    if arguments.one_shape:
        SPACE.update({"model.hidden": [16], "model.weight_decay": Range(0.01, 0.3, log=True).points(8)})
    wall = arguments.device != "cpu"

    net = Net(
        "gru", linear_start=False, seeds=1, epochs=EPOCHS, batch_size=BATCH, patience=None,
        device=arguments.device, threads=1,
    )  # fmt: skip
    pipeline = Pipeline(pdo(SimulatedOcean()), Lags(), net, Holdout(1982), Strict(), threads=1)
    search = Search(SPACE, "grid", trials=None, folds=3, batch=64, prune=False)
    inner, points = replace(pipeline, split=periods(pipeline.plan(), search.folds)[0]).plan(), grid(SPACE, 0)
    some = slice(None, None, arguments.peer_stride)
    torch.manual_seed(0)
    with one_core():
        tune(pipeline, replace(search, trials=1))  # both warm up once
        peer_search(inner, points[:1], arguments.device)
        ours, (_, (study,)) = timed(lambda: tune(pipeline, search), wall=wall)
        theirs, values = timed(lambda: peer_search(inner, points[some], arguments.device), wall=wall)
    compare(
        f"{len(points)} GRU trials x {search.folds} folds, {EPOCHS} epochs, {arguments.device}",
        Side("sstcast", ours, np.mean([trial.value for trial in study.trials[some]])),
        [Side(f"Optuna and Lightning, from {len(values)} trials", theirs * len(points) / len(values), np.mean(values))],
        skill="mean inner msss",
        tolerance=0.02,
    )


if __name__ == "__main__":
    main()
