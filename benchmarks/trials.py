"""The same 64 GRU trials: as stacks, and with Optuna running one Lightning `nn.GRU` trial after another.

Both train one network on each of the same three inner folds of the simulated PDO, for the same epochs and with
the same batch size, on one core or one GPU. Nothing is pruned or stopped early. The peer is timed on every
`--peer-stride`-th trial, and its time multiplied up. With `--without-optuna`, for a machine that lacks it, both sides
fit and score the same trials and keep no study.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from itertools import product

import numpy as np
import pytorch_lightning as pl
import torch
from harness import Side, compare, network_options, one_core, timed
from plain_gru import PlainGRU, floats, shuffled_batches
from pytorch_lightning.plugins.environments import LightningEnvironment
from torch import Tensor, nn
from torch.utils.data import DataLoader

from sstcast.data.datasets import pdo
from sstcast.data.simulated import SimulatedOcean
from sstcast.extractors import Lags
from sstcast.hindcast import Holdout, Pipeline, Plan, Strict
from sstcast.models.base import FitJob
from sstcast.models.fitting import fit_here, fitted
from sstcast.models.nets import Net
from sstcast.tuning.periods import periods

EPOCHS, BATCH, FOLDS = 20, 128, 3

Point = dict[str, float]
Space = dict[str, list[float]]


def space_of(sizes: list[int], rates: int, decays: int) -> Space:
    def spread(low: float, high: float, count: int) -> list[float]:
        return [float(f"{value:.3g}") for value in np.geomspace(low, high, count)]

    return {"hidden": sizes, "learning_rate": spread(0.002, 0.03, rates), "weight_decay": spread(0.01, 0.3, decays)}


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


def msss(inner: Plan, models: list) -> float:
    return inner.forecast(inner.forecasters(models)).predictions.scores()["msss"]


def peer_trial(inner: Plan, device: str, epochs: int, point: Point) -> float:
    models = []
    for training in inner.sets:
        module = Trial(floats(training.x), floats(training.y), **point)
        pl.Trainer(
            accelerator=device, devices=1, max_epochs=epochs, barebones=True,
            reload_dataloaders_every_n_epochs=1, plugins=[LightningEnvironment()],
        ).fit(module)  # fmt: skip
        models.append(module.net)
    return msss(inner, models)


def peer_search(score: Callable[[Point], float], space: Space, points: list[Point]) -> list[float]:
    import optuna

    study = optuna.create_study(direction="maximize")
    for point in points:
        study.enqueue_trial(point)
    study.optimize(
        lambda trial: score({key: trial.suggest_categorical(key, values) for key, values in space.items()}), len(points)
    )
    return [trial.value for trial in study.trials]


def our_search(pipeline: Pipeline, space: Space, points: list[Point]) -> list[float]:
    """The points are the first of the space's grid."""
    from sstcast.tuning.search import Search, tune

    space = {f"model.{key}": values for key, values in space.items()}
    _, (study,) = tune(pipeline, Search(space, "grid", trials=len(points), folds=FOLDS, batch=64, prune=False))
    return [trial.value for trial in study.trials]


def our_trials(inner: Plan, net: Net, points: list[Point]) -> list[float]:
    outcomes = fit_here([FitJob(net.with_settings(point), inner.sets) for point in points])
    return [msss(inner, fitted(outcome)) for outcome in outcomes]


def main() -> None:
    parser = network_options(__doc__, EPOCHS)
    parser.add_argument("--peer-stride", type=int, default=5)
    parser.add_argument("--rates", type=int, default=8, help="learning rates; each makes eight trials")
    parser.add_argument("--one-shape", action="store_true", help="16 units in all trials, so that they are one stack")
    parser.add_argument("--without-optuna", action="store_true")
    arguments = parser.parse_args()
    epochs, wall = arguments.epochs, arguments.device != "cpu"
    space = space_of([16], arguments.rates, 8) if arguments.one_shape else space_of([8, 16], arguments.rates, 4)
    points = [dict(zip(space, values, strict=True)) for values in product(*space.values())]

    net = Net(
        "gru", linear_start=False, seeds=1, epochs=epochs, batch_size=BATCH, patience=None,
        device=arguments.device, threads=1,
    )  # fmt: skip
    pipeline = Pipeline(pdo(SimulatedOcean()), Lags(), net, Holdout(1982), Strict(), threads=1)
    inner = replace(pipeline, split=periods(pipeline.plan(), FOLDS)[0]).plan()
    score = partial(peer_trial, inner, arguments.device, epochs)
    if arguments.without_optuna:
        peer, stacked, looped = "Lightning", partial(our_trials, inner, net), lambda some: list(map(score, some))
    else:
        peer = "Optuna and Lightning"
        stacked, looped = partial(our_search, pipeline, space), partial(peer_search, score, space)
    some = slice(None, None, arguments.peer_stride)
    torch.manual_seed(0)
    with one_core():
        stacked(points[:1])  # both warm up once
        looped(points[:1])
        ours, our_values = timed(lambda: stacked(points), wall=wall)
        theirs, values = timed(lambda: looped(points[some]), wall=wall)
    compare(
        f"{len(points)} GRU trials x {FOLDS} folds, {epochs} epochs, {arguments.device}",
        Side("sstcast", ours, np.mean(our_values[some])),
        [Side(f"{peer}, from {len(values)} trials", theirs * len(points) / len(values), np.mean(values))],
        skill="mean inner msss",
        tolerance=arguments.tolerance,
        goal=arguments.goal,
    )


if __name__ == "__main__":
    main()
