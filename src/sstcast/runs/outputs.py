"""The files that a training run leaves."""

import json
from pathlib import Path

import pandas as pd
import xarray as xr

from sstcast.climate.months import month_label
from sstcast.explain.attribution import Attribution
from sstcast.hindcast import Hindcast
from sstcast.models.base import flat
from sstcast.plots.hindcast import forecast_figure, loss_figure
from sstcast.plots.maps import skill_maps
from sstcast.plots.shapley import beeswarm_figure, importance_figure
from sstcast.plots.style import save
from sstcast.runs.forecasters import save_forecasters
from sstcast.runs.mlflow_model import save_model
from sstcast.runs.record import RunRecord
from sstcast.runs.tables import dated, write_csv, write_netcdf, write_predictions


def write_outputs(folder: Path, record: RunRecord, result: Hindcast, overview: xr.Dataset) -> None:
    predictions, task, last = result.predictions, record.task, result.forecasters[-1]
    scores = predictions.scores()
    for name, content in (("metrics.json", scores), ("run.json", record.manifest())):
        (folder / name).write_text(json.dumps(content, indent=2) + "\n", encoding="utf-8")
    write_predictions(folder, predictions, task, record.heading)
    write_netcdf(overview, folder / "overview.nc", record.heading)
    write_csv(_folds(result), folder / "folds.csv", simulated=task.simulated)
    if not record.gridded or record.config["tracking"]["cell_models"]:
        test = result.plan.folds[-1].test
        inputs = pd.DataFrame(flat(result.plan.preparations[-1].predictors[test]), columns=last.columns)
        write_csv(
            dated(result.plan.samples.timing.time[test], inputs), folder / "predictors.csv", simulated=task.simulated
        )
        save_forecasters(folder / "folds.npz", result.forecasters)
        save_model(folder / "model", last)

    if record.gridded:
        cor, rmse = (task.target.columns.on_grid(predictions.column_scores()[name]) for name in ("cor", "rmse"))
        figure = skill_maps({record.name: (cor, rmse)}, units=task.units, simulated=task.simulated)
    else:
        observed, forecast = predictions.anomalies
        figure = forecast_figure(predictions.time, observed[:, 0], forecast[:, 0], units=task.units, kind=task.kind)
    summary = f"{record.name}: msss {scores['msss']:.2f}, cor {scores['cor']:.2f}"
    save(figure, f"{record.heading}\n{summary}", folder / "forecast.png")
    if curves := last.model.loss_curves():
        which = "the first cell's network" if record.gridded else "the networks kept"
        save(loss_figure(curves), f"{record.name}: {which} in the last fold", folder / "loss.png")


def write_shapley_tables(folder: Path, found: Attribution, *, simulated: bool) -> None:
    months = found.values.index.to_numpy()
    table = pd.concat([found.samples[["base", "prediction"]], found.values], axis=1)
    write_csv(dated(months, table), folder / "shap.csv", simulated=simulated)
    if found.errors.any(axis=None):
        write_csv(dated(months, found.errors), folder / "shap_error.csv", simulated=simulated)


def write_shapley_sample(folder: Path, record: RunRecord, found: Attribution) -> None:
    write_shapley_tables(folder, found, simulated=record.task.simulated)
    values, units = found.values[found.importance.index], record.task.units
    title = f"{record.name}: Shapley values of {len(values)} test samples"
    save(importance_figure(values, units=units), title, folder / "shap_importance.png")
    save(beeswarm_figure(values, found.predictors, units=units), title, folder / "shap_beeswarm.png")


def mean_losses(result: Hindcast) -> dict[str, list[float]]:
    """By epoch, over the last fold's members. One that has stopped counts with its last loss."""
    curves = result.forecasters[-1].model.loss_curves()
    tables = {name: pd.DataFrame(losses.T).dropna(how="all") for name, losses in curves.items()}
    return {name: table.ffill().mean(axis=1).tolist() for name, table in tables.items()}


def _folds(result: Hindcast) -> pd.DataFrame:
    time = result.plan.samples.timing.time
    return pd.DataFrame(
        {
            "fold": number,
            "test_first": month_label(time[test[0]]),
            "test_last": month_label(time[test[-1]]),
            "train_first": month_label(time[train[0]]),
            "train_last": month_label(time[train[-1]]),
            "train_samples": len(train),
        }
        for number, (train, test) in enumerate(result.plan.folds)
    )
