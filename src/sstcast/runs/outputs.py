"""The files that a training run leaves."""

import json
from math import isnan
from pathlib import Path

import pandas as pd

from sstcast.climate.months import month_label
from sstcast.explain.attribution import Attribution
from sstcast.explain.overview import overview
from sstcast.hindcast import Hindcast
from sstcast.models.base import flat
from sstcast.plots.hindcast import forecast_figure, loss_figure
from sstcast.plots.leads import leads_figure
from sstcast.plots.maps import skill_maps
from sstcast.plots.shapley import beeswarm_figure, importance_figure
from sstcast.plots.style import save
from sstcast.runs.forecasters import save_forecasters
from sstcast.runs.mlflow_model import save_model
from sstcast.runs.record import RunRecord
from sstcast.runs.tables import dated, with_leads, write_csv, write_netcdf, write_predictions
from sstcast.verify.leads import by_lead_scores, by_target_month


def write_outputs(folder: Path, record: RunRecord, results: list[Hindcast]) -> dict[str, float]:
    """From a hindcast for each lead. Returns the scores."""
    task, leads = record.task, {result.plan.task.lead: result for result in results}
    by_lead = {lead: result.predictions for lead, result in leads.items()}
    scores = by_lead_scores(by_lead)
    metrics = {name: None if isnan(value) else value for name, value in scores.items()}
    manifest = record.manifest() | {"msss_reference": results[0].predictions.reference}
    for name, content in (("metrics.json", metrics), ("run.json", manifest)):
        (folder / name).write_text(json.dumps(content, indent=2) + "\n", encoding="utf-8")
    write_predictions(folder, by_lead, task, record.heading)
    write_netcdf(overview(task, results[0]), folder / "overview.nc", record.heading)
    tables = {"folds.csv": with_leads({lead: _folds(result) for lead, result in leads.items()})}
    if task.leads:
        tables["skill_by_month.csv"] = by_target_month(by_lead)
    if not task.gridded or record.config["tracking"]["cell_models"]:
        tables["predictors.csv"] = with_leads({lead: _last_inputs(result) for lead, result in leads.items()})
        folds = [(lead, each) for lead, result in leads.items() for each in result.forecasters]
        save_forecasters(folder / "folds.npz", [each for _, each in folds], [lead for lead, _ in folds if lead])
        save_model(folder / "model", dict(folds))
    for name, table in tables.items():
        write_csv(table, folder / name, simulated=task.simulated)
    _draw(folder, record, results[0])
    if len(results) > 1:
        save(leads_figure({record.name: scores}, task.leads), record.heading, folder / "leads.png")
    return scores


def _draw(folder: Path, record: RunRecord, result: Hindcast) -> None:
    task, predictions, scores = result.plan.task, result.predictions, result.predictions.scores()
    name = record.name + f" at lead {task.lead}" * bool(task.lead)
    if task.gridded:
        by_place = predictions.column_scores()
        cor, rmse = (task.target.columns.placed(by_place[score]) for score in ("cor", "rmse"))
        figure = skill_maps({name: (cor, rmse)}, units=task.units, simulated=task.simulated)
    else:
        observed, forecast = predictions.departures
        figure = forecast_figure(predictions.time, observed[:, 0], forecast[:, 0], units=task.units, kind=task.kind)
    summary = f"{name}: msss {scores['msss']:.2f}, cor {scores['cor']:.2f}"
    save(figure, f"{record.heading}\n{summary}", folder / "forecast.png")
    if curves := result.forecasters[-1].model.loss_curves():
        which = "the first place's network" if task.gridded else "the networks kept"
        save(loss_figure(curves), f"{name}: {which} in the last fold", folder / "loss.png")


def write_shapley_tables(folder: Path, found: Attribution, *, simulated: bool) -> None:
    months = found.values.index.to_numpy()
    table = pd.concat([found.samples[["base", "prediction"]], found.values], axis=1)
    write_csv(dated(months, table), folder / "shap.csv", simulated=simulated)
    if found.errors.any(axis=None):
        write_csv(dated(months, found.errors), folder / "shap_error.csv", simulated=simulated)


def write_shapley_sample(folder: Path, record: RunRecord, found: Attribution) -> None:
    write_shapley_tables(folder, found, simulated=record.task.simulated)
    values, task = found.values[found.importance.index], record.task
    title = f"{record.name}: Shapley values of {len(values)} test samples" + f" at lead {task.lead}" * bool(task.lead)
    save(importance_figure(values, units=task.units), title, folder / "shap_importance.png")
    save(beeswarm_figure(values, found.predictors, units=task.units), title, folder / "shap_beeswarm.png")


def mean_losses(result: Hindcast) -> dict[str, list[float]]:
    """By epoch, over the last fold's members. One that has stopped counts with its last loss."""
    curves = result.forecasters[-1].model.loss_curves()
    tables = {name: pd.DataFrame(losses.T).dropna(how="all") for name, losses in curves.items()}
    return {name: table.ffill().mean(axis=1).tolist() for name, table in tables.items()}


def _last_inputs(result: Hindcast) -> pd.DataFrame:
    test = result.plan.folds[-1].test
    inputs = pd.DataFrame(flat(result.plan.preparations[-1].windows[test]), columns=result.forecasters[-1].columns)
    return dated(result.plan.samples.timing.time[test], inputs)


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
