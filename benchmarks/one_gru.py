"""One GRU on the simulated PDO: sstcast against Darts and NeuralForecast, on one core.

All train 16 units on the same standardised windows, with the same loss, Adam, batch size and number of steps, and with
their loggers, bars and checkpoints off. The settings are those of `model=gru`, for a fixed number of epochs. Neither
peer may read the target's own past: Darts gets a module that drops it, and NeuralForecast the identity scaler, since
its default lets it back in. Only training is timed. Time is the median and skill the mean over the seeds.
"""

import argparse
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
import torch
from darts import TimeSeries
from darts.models import BlockRNNModel
from darts.models.forecasting.block_rnn_model import CustomBlockRNNModule
from darts.models.forecasting.pl_forecasting_module import PLModuleInput, PLModuleOutput, io_processor
from harness import Side, compare, one_core, require, timed
from neuralforecast import NeuralForecast
from neuralforecast.losses.pytorch import MSE
from neuralforecast.models import GRU
from plain_gru import PlainGRU
from pytorch_lightning.plugins.environments import LightningEnvironment

from sstcast.data.datasets import pdo
from sstcast.data.simulated import SimulatedOcean
from sstcast.extractors import Lags
from sstcast.hindcast import Holdout, Plan, Strict, plan
from sstcast.models import TrainingSet
from sstcast.models.nets import Net
from sstcast.models.scaling import Scaling

HIDDEN, EPOCHS, BATCH, RATE, DECAY = 16, 30, 128, 0.01, 0.1
TRAINER = {
    "accelerator": "cpu",
    "devices": 1,
    "logger": False,
    "enable_checkpointing": False,
    "enable_progress_bar": False,
    "enable_model_summary": False,
    "plugins": [LightningEnvironment()],
}

Predict = Callable[[np.ndarray], np.ndarray]  # [row, step, predictor] to [row, 1]
Fit = Callable[[TrainingSet, int, int], Predict]  # from a training set, epochs and a seed


def fit_stack(training: TrainingSet, epochs: int, seed: int) -> Predict:
    net = Net(
        "gru", hidden=HIDDEN, seeds=1, epochs=epochs, batch_size=BATCH, patience=None, learning_rate=RATE,
        weight_decay=DECAY, seed=seed, device="cpu", threads=1, linear_start=False,
    )  # fmt: skip
    return net.fit_folds([training])[0].predict


def as_series(training: TrainingSet) -> tuple[np.ndarray, np.ndarray]:
    """Predictors and target, the target a step late: the peers forecast the step after their window."""
    x, y = training.x, training.y
    require(np.allclose(x[1:, :-1], x[:-1, 1:]), "the windows are not those of one series")
    predictors = np.concatenate([x[0, :-1], x[:, -1], np.zeros_like(x[0, :1])], dtype=np.float32)
    return predictors, np.concatenate([np.zeros((x.shape[1], 1)), y], dtype=np.float32)


class CovariatesOnly(CustomBlockRNNModule):
    def __init__(self, **settings: Any) -> None:
        super().__init__(**settings)
        self.net = PlainGRU(self.input_size - self.target_size, self.hidden_dim)

    @io_processor
    def forward(self, x_in: PLModuleInput) -> PLModuleOutput:
        return PLModuleOutput(prediction=self.net(x_in.past_covariates)[..., None, None])


def fit_darts(training: TrainingSet, epochs: int, seed: int) -> Predict:
    predictors, target = map(TimeSeries.from_values, as_series(training))
    peer = BlockRNNModel(
        training.x.shape[1], 1, model=CovariatesOnly, hidden_dim=HIDDEN, n_epochs=epochs, batch_size=BATCH,
        optimizer_kwargs={"lr": RATE, "weight_decay": DECAY}, random_state=seed, pl_trainer_kwargs=dict(TRAINER),
    )  # fmt: skip
    return peer.fit(target, past_covariates=predictors).model.net.predict


def fit_neuralforecast(training: TrainingSet, epochs: int, seed: int) -> Predict:
    rows, steps, columns = training.x.shape
    names = [f"x{column}" for column in range(columns)]

    def table(predictors: np.ndarray, target: Any) -> pd.DataFrame:
        """From [series, step, predictor]."""
        series, step = np.indices(predictors.shape[:2]).reshape(2, -1)
        return pd.DataFrame(predictors.reshape(-1, columns), columns=names).assign(unique_id=series, ds=step, y=target)

    batches = -(-rows // BATCH)
    model = GRU(
        h=1, input_size=steps, hist_exog_list=names, exclude_insample_y=True, scaler_type="identity",
        encoder_n_layers=1, encoder_hidden_size=HIDDEN, decoder_layers=1, loss=MSE(), max_steps=epochs * batches,
        windows_batch_size=-(-rows // batches), learning_rate=RATE, optimizer=torch.optim.Adam,
        optimizer_kwargs={"weight_decay": DECAY}, val_check_steps=epochs * batches, random_seed=seed, **TRAINER,
    )  # fmt: skip
    predictors, target = as_series(training)
    peer = NeuralForecast([model], freq=1)
    peer.fit(table(predictors[None], target[:, 0]))
    return lambda x: peer.predict(table(x, 0.0)).sort_values("unique_id")[["GRU"]].to_numpy()


@dataclass
class Fitted:
    """What a `Forecaster` needs of a model."""

    predict: Predict
    reads_surroundings: bool = False


def side(name: str, fit: Fit, prepared: Plan, seeds: int) -> Side:
    (training,) = prepared.sets
    x, y = Scaling.standard(training.x), Scaling.standard(training.y)
    standard = replace(training, x=x.apply(training.x), y=y.apply(training.y))

    def trial(seed: int) -> tuple[float, float]:
        seconds, predict = timed(lambda: fit(standard, EPOCHS, seed))
        model = Fitted(lambda rows: y.undo(predict(x.apply(rows))))
        return seconds, prepared.forecast(prepared.forecasters([model])).predictions.scores()["msss"]

    fit(standard, 1, 0)  # warms up
    seconds, skill = zip(*map(trial, range(seeds)), strict=True)
    return Side(name, np.median(seconds), np.mean(skill))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=5)
    seeds = parser.parse_args().seeds
    prepared = plan(pdo(SimulatedOcean()), Lags(), Holdout(1982), Strict(), by_month=True)
    fits = {"sstcast": fit_stack, "Darts": fit_darts, "NeuralForecast": fit_neuralforecast}
    with one_core():
        ours, *peers = (side(name, fit, prepared, seeds) for name, fit in fits.items())
    compare(f"One GRU on the PDO, {EPOCHS} epochs", ours, peers, skill="msss", tolerance=0.03)


if __name__ == "__main__":
    main()
