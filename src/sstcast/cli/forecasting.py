"""Issuing one run's outlook."""

import logging
from dataclasses import replace
from datetime import date
from pathlib import Path
from typing import Any

from sstcast.cli.build import build_model, build_part, build_pipeline, build_task
from sstcast.cli.checks import checked_training
from sstcast.cli.options import ForecastConfig
from sstcast.cli.rebuild import stored_config
from sstcast.climate.months import month_index, month_label
from sstcast.data.task import Task
from sstcast.errors import InputError
from sstcast.explain.drivers import outlook_drivers
from sstcast.hindcast import Pipeline
from sstcast.hindcast.outlook import as_known_by, outlook
from sstcast.hindcast.splits import FromYear
from sstcast.reports.outlook import Bulletin
from sstcast.reports.track_record import TrackRecord
from sstcast.runs.same_target import places_in_run
from sstcast.runs.stored import StoredRun

log = logging.getLogger(__name__)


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
    pipeline = _as_trained(run, settings, task)
    log.info("Outlook from %s, run %s", run.label, run.id)
    for note in task.notes:
        log.info("  %s", note)

    wanted, today = config.forecast, date.today()
    as_of = month_index(*map(int, wanted.as_of.split("-")[:2])) if wanted.as_of else None
    places = places_in_run(run, as_known_by(pipeline, as_of)[0][-1].task, settings["data"])
    normal = (wanted.normal[0], wanted.normal[1]) if wanted.normal else None
    found = outlook(pipeline, as_of=as_of, normal=normal, accept_unusual=wanted.accept_unusual)
    drivers = outlook_drivers(found, seed=settings["seed"], threads=config.threads)
    record = TrackRecord.of(run, found, places)
    bulletin = Bulletin(run, found, record, month_index(today.year, today.month), backdated=as_of is not None)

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


def _as_trained(run: StoredRun, settings: dict[str, Any], task: Task) -> Pipeline:
    """With what the run's split and search made of the record as it was then."""
    pipeline = replace(build_pipeline(settings, task), tuned_before=run.tuned_before)
    if isinstance(split := pipeline.split, FromYear):
        pipeline = replace(pipeline, split=replace(split, first=split.first_year(run.overview.time.dt.year.values)))
    if "searched" in run.manifest:
        before = checked_training(
            run.manifest["searched"] | {name: settings[name] for name in ("tune", "device", "threads")}
        )
        pipeline = replace(pipeline, untuned=(build_part("extractor", before["extractor"]), build_model(before)))
    return pipeline
