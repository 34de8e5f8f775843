"""The files that a training run leaves."""

import json
import warnings
from math import isnan
from pathlib import Path
from typing import TYPE_CHECKING

import pandas as pd
import xarray as xr
import yaml

from sstcast.climate.months import month_label
from sstcast.config.files import with_paths, write_settings
from sstcast.data.own.objects import SAVED_INPUTS
from sstcast.explain.attribution import attribute, evenly
from sstcast.hindcast import Hindcast
from sstcast.models.base import flat
from sstcast.plots.hindcast import loss_figure
from sstcast.plots.shapley import beeswarm_figure, importance_figure
from sstcast.plots.style import save
from sstcast.plots.tuning import history_figure, settings_importance_figure
from sstcast.reports.explanation import write_shapley_tables
from sstcast.reports.figures import cases_figure, main_figure
from sstcast.reports.model_table import models_table
from sstcast.runs.forecasters import save_forecasters
from sstcast.runs.mlflow_model import save_model
from sstcast.runs.record import RunRecord
from sstcast.runs.result import Result
from sstcast.runs.tables import dated, one_below_another, write_csv, write_netcdf, write_predictions
from sstcast.verify.cases import by_target_month, flat_scores, score_table
from sstcast.workflows.training import Trained

if TYPE_CHECKING:
    from optuna import Study

# With these, the Shapley values take a second or two. explain.py does them all.
SHAP_SAMPLES, SHAP_BACKGROUND, SHAP_EXACT_PLAYERS = 80, 12, 7


def write_outputs(folder: Path, trained: Trained, destination: Path) -> dict[str, float]:
    """Returns the scores. `destination` is where the files will be moved to."""
    record = trained.job.record
    run = Result(trained, record.name)
    scores = flat_scores(trained.by_case)
    _write_json({name: None if isnan(value) else value for name, value in scores.items()}, folder / "metrics.json")
    _write_json(record.manifest() | {"msss_reference": run.predictions.reference}, folder / "run.json")
    # Inputs that were saved with the run are named from its folder, so that the folder can move.
    saved = f"{destination / SAVED_INPUTS}"
    data = with_paths(record.config["data"], lambda path: path.replace(saved, SAVED_INPUTS))
    write_settings(record.config | {"data": data}, folder / "settings.yaml")

    write_predictions(folder, run)
    write_netcdf(trained.overview, folder / "overview.nc", record.heading)
    tables = {"folds.csv": one_below_another({case: _folds(result) for case, result in trained.hindcasts.items()})}
    if run.case.labels:
        tables["skill_by_case.csv"] = score_table(trained.by_case)
    if record.task.models:
        compared = {str(number): trained.models(case) for number, case in enumerate(run.cases)}
        xr.DataTree.from_dict(compared).to_netcdf(folder / "models.nc")
        tables["models.csv"] = models_table(run)
    if trained.modes is not None:
        trained.modes.to_netcdf(folder / "modes.nc")
    if run.has_monthly_leads:
        tables["skill_by_month.csv"] = by_target_month(trained.by_case)
    if record.keeps_models:
        inputs = {case: _last_inputs(result) for case, result in trained.hindcasts.items()}
        tables["predictors.csv"] = one_below_another(inputs)
        folds = [(case, forecaster) for case in run.cases for forecaster in trained.forecasters(case)]
        save_forecasters(folder / "folds.npz", [forecaster for _, forecaster in folds], [case for case, _ in folds])
        save_model(folder / "model", dict(folds))  # which keeps the last fold of each case
    for name, table in tables.items():
        write_csv(table, folder / name, simulated=run.simulated)

    first = trained.hindcasts[run.case]
    save(*main_figure(run), folder / "forecast.png")
    if len(run.cases) > 1:
        save(*cases_figure(run), folder / ("seasons.png" if run.case.season else "leads.png"))
    if curves := first.forecasters[-1].model.loss_curves():
        which = "the first place's network" if run.gridded else "the networks kept"
        which = "pre-training" if trained.job.pipeline.pretraining else f"{which} in the last fold"
        save(loss_figure(curves), f"{run.label}{run.case.words}: {which}", folder / "loss.png")
    if record.config["shap"] and not run.gridded:
        _write_shapley_sample(folder, run, first)
    return scores


def write_search(folder: Path, record: RunRecord, studies: list["Study"]) -> None:
    """`record` has the chosen settings."""
    from optuna.importance import get_param_importances

    from sstcast.runs.trials import trials_table

    table = trials_table(studies)
    write_csv(table, folder / "trials.csv", simulated=record.task.simulated)
    winner = {"defaults": ["command", "_self_"], **record.config, "tune": {"method": "none"}}
    (folder / "winner.yaml").write_text(yaml.safe_dump(winner, sort_keys=False, allow_unicode=True), encoding="utf-8")
    save(history_figure(table), f"{record.name}: the search", folder / "tuning_history.png")
    complete = table[table.state == "COMPLETE"]
    varied = [study for study in studies if complete.value[complete.period == study.study_name].nunique() > 1]
    if varied:
        with warnings.catch_warnings(action="ignore"):
            shares = pd.DataFrame(get_param_importances(study) for study in varied).mean()
        title = f"{record.name}: which settings matter"
        save(settings_importance_figure(shares), title, folder / "tuning_importance.png")


def mean_losses(result: Hindcast) -> dict[str, list[float]]:
    """By epoch, over the last fold's members. One that has stopped counts with its last loss."""
    curves = result.forecasters[-1].model.loss_curves()
    tables = {name: pd.DataFrame(losses.T).dropna(how="all") for name, losses in curves.items()}
    return {name: table.ffill().mean(axis=1).tolist() for name, table in tables.items()}


def _write_json(content: object, path: Path) -> None:
    path.write_text(json.dumps(content, indent=2) + "\n", encoding="utf-8")


def _write_shapley_sample(folder: Path, run: Result, result: Hindcast) -> None:
    found = attribute(
        result,
        evenly(result.plan.tested, SHAP_SAMPLES),
        background=SHAP_BACKGROUND,
        exact_players=SHAP_EXACT_PLAYERS,
        seed=run.config["seed"],
        threads=run.config["threads"],
    )
    write_shapley_tables(folder, found, simulated=run.simulated)
    values = found.values[found.importance.index]
    title = f"{run.label}: Shapley values of {len(values)} test samples{run.case.words}"
    save(importance_figure(values, units=run.units), title, folder / "shap_importance.png")
    save(beeswarm_figure(values, found.predictors, units=run.units), title, folder / "shap_beeswarm.png")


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
