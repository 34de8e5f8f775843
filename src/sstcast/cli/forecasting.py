"""Issuing one run's outlook."""

import logging
from dataclasses import replace
from pathlib import Path

import pandas as pd

from sstcast.cli.build import build_pipeline, build_task
from sstcast.cli.options import ForecastConfig
from sstcast.cli.rebuild import stored_config
from sstcast.climate.months import month_index, month_label
from sstcast.errors import InputError
from sstcast.explain.attribution import attribute
from sstcast.hindcast import Forward, TwoWay
from sstcast.hindcast.outlook import outlook
from sstcast.reports.outlook import Bulletin
from sstcast.runs.stored import StoredRun

log = logging.getLogger(__name__)

SHAP_BACKGROUND = 32


def issue(run: StoredRun, config: ForecastConfig, folder: Path) -> None:
    if run.tags["kind"] != "forecast":
        raise InputError(
            f"{run.label} reconstructs its target from the same month, and so cannot look ahead; "
            "train data=pdo_forecast, or set data.leads"
        )
    if run.config["protocol"]["name"] != "strict":
        raise InputError(
            f"{run.label} has seen its test years, so it cannot vouch for an outlook; train it under protocol=strict"
        )
    settings = stored_config(run, config, refresh=config.refresh)
    task, inputs = build_task(settings, outlook=True)
    pipeline = build_pipeline(settings, task)
    if isinstance(split := pipeline.split, Forward | TwoWay) and not split.first:  # chosen by the record's length then
        pipeline = replace(pipeline, split=Forward(split.first_year(run.overview.time.dt.year.values)))
    log.info("Outlook from %s, run %s", run.label, run.id)
    for note in task.notes:
        log.info("  %s", note)

    as_of, normal = config.forecast.as_of, config.forecast.normal
    found = outlook(
        pipeline,
        as_of=month_index(*map(int, as_of.split("-")[:2])) if as_of else None,
        normal=(normal[0], normal[1]) if normal else None,
    )
    options = {"background": SHAP_BACKGROUND, "seed": settings["seed"], "threads": config.threads}
    drivers = pd.concat([attribute(own, own.plan.tested[-1:], **options).values for own in found.results]).fillna(0)
    bulletin = Bulletin(run, found)

    params = {
        "run": run.id,
        "forecast.as_of": month_label(found.as_of),
        "forecast.normal": str(list(found.normal_years)),
    }
    tags = {"job": "forecast", "inputs": "\n".join(f"{name} {entry['sha256']}" for name, entry in inputs.items())}
    experiment, name = run.mlflow_run.info.experiment_id, f"outlook-{run.mlflow_run.info.run_name}"
    with run.store.run(experiment, name, params, tags) as run_id, run.store.staged(folder, run_id) as staging:
        bulletin.write(staging, drivers)
    print(f"\n{bulletin.title}\n{bulletin.summary()}\nOutlook: {folder / 'forecast.html'}, also in MLflow run {run_id}")
