"""The files that a training run leaves."""

import json
from pathlib import Path

import numpy as np
import pandas as pd

from sstcast.climate.months import month_label, to_dates
from sstcast.hindcast import Hindcast
from sstcast.models.base import flat
from sstcast.plots.hindcast import forecast_figure
from sstcast.plots.losses import loss_figure
from sstcast.runs.forecasters import save_forecasters
from sstcast.runs.mlflow_model import save_model
from sstcast.runs.record import RunRecord


def write_outputs(folder: Path, record: RunRecord, result: Hindcast, scores: dict[str, float]) -> None:
    for name, content in (("metrics.json", scores), ("run.json", record.manifest())):
        (folder / name).write_text(json.dumps(content, indent=2) + "\n", encoding="utf-8")
    for name, table in _tables(result).items():
        (table.assign(source="simulated") if record.task.simulated else table).to_csv(folder / name, index=False)
    save_forecasters(folder / "folds.npz", result.forecasters)
    save_model(folder / "model", result.forecasters[-1])

    predictions, task = result.predictions, record.task
    forecast_figure(
        predictions.time,
        (predictions.observed - predictions.baseline)[:, 0],
        (predictions.forecast - predictions.baseline)[:, 0],
        title=f"{record.heading}\n{record.name}: msss {scores['msss']:.2f}, cor {scores['cor']:.2f}",
        units=task.units,
        kind=task.kind,
    ).savefig(folder / "forecast.png")
    if curves := result.forecasters[-1].model.loss_curves():
        loss_figure(curves, title=f"{record.name}: the networks kept in the last fold").savefig(folder / "loss.png")


def mean_losses(result: Hindcast) -> dict[str, list[float]]:
    """By epoch, over the last fold's members. One that has stopped counts with its last loss."""
    curves = result.forecasters[-1].model.loss_curves()
    tables = {name: pd.DataFrame(losses.T).dropna(how="all") for name, losses in curves.items()}
    return {name: table.ffill().mean(axis=1).tolist() for name, table in tables.items()}


def _tables(result: Hindcast) -> dict[str, pd.DataFrame]:
    predictions, time = result.predictions, result.samples.timing.time
    series = {name: getattr(predictions, name) for name in ("observed", "forecast", "baseline")}
    last_test = result.folds[-1].test
    last_predictors = flat(result.preparations[-1].predictors[last_test])
    return {
        "predictions.csv": _dated(predictions.time, {name: values[:, 0] for name, values in series.items()}),
        "references.csv": _dated(predictions.time, {name: r[:, 0] for name, r in predictions.references.items()}),
        "predictors.csv": _dated(
            time[last_test], dict(zip(result.forecasters[-1].columns, last_predictors.T, strict=True))
        ),
        "folds.csv": pd.DataFrame(
            {
                "fold": number,
                "test_first": month_label(time[test[0]]),
                "test_last": month_label(time[test[-1]]),
                "train_first": month_label(time[train[0]]),
                "train_last": month_label(time[train[-1]]),
                "train_samples": len(train),
            }
            for number, (train, test) in enumerate(result.folds)
        ),
    }


def _dated(months: np.ndarray, columns: dict[str, np.ndarray]) -> pd.DataFrame:
    return pd.DataFrame({"time": to_dates(months), **columns})
