"""Running a hindcast as a tracked run."""

import hashlib
import logging
import re
from pathlib import Path

import numpy as np

from sstcast.climate.months import month_label
from sstcast.explain.attribution import attribute, evenly
from sstcast.hindcast import Pipeline
from sstcast.hindcast.pipeline import run_leads
from sstcast.models.fitting import Fitter
from sstcast.runs import FORMAT_VERSION
from sstcast.runs.outputs import mean_losses, write_outputs, write_shapley_sample
from sstcast.runs.record import RunRecord
from sstcast.runs.store import Store

log = logging.getLogger(__name__)

SHAP_SAMPLES = 80  # with the settings below, a second or two; explain.py does them all
SHAP_BACKGROUND = 12
SHAP_EXACT_PLAYERS = 7


def track(store: Store, record: RunRecord, pipeline: Pipeline, folder: Path, command_id: str, fit: Fitter) -> None:
    """Tune if asked to, train, and leave the results both in `folder` and in a new MLflow run."""
    config, experiment = record.config, record.config["tracking"]["experiment"]
    if config["resume"] and (
        done := store.training_runs(experiment, fingerprint=record.fingerprint, status="FINISHED")
    ):
        log.info("%s: finished already, as run %s", record.name, done[0].info.run_id)
        store.client.set_tag(done[0].info.run_id, "resumed_by", command_id)
        return
    tags = _tags(record, folder) | _tested(pipeline) | {"command_id": command_id}
    folds = len((plan := pipeline.by_lead()[0].plan()).folds)
    log.info("%s: testing %s, in %d fold%s", record.name, tags["tested"], folds, "s" * (folds > 1))
    for note in record.task.notes:
        log.info("  %s", note)
    if lost := plan.samples.lost(plan.task):
        log.info("  Gaps in the predictors cost %d samples, and leave %d", lost, len(plan.samples.rows))
    experiment_id, search = store.experiment_id(experiment), None
    with store.run(experiment_id, record.name, record.params(), tags) as run_id:
        if record.searches:
            from sstcast.runs.trials import TrackedSearch

            search = TrackedSearch(store, record, experiment_id, run_id)
            pipeline, record = search.run(pipeline, fit)
        results = run_leads(pipeline, fit)
        with store.staged(folder, run_id) as staging:
            scores = write_outputs(staging, record, results)
            if config["shap"] and not record.task.gridded:
                found = attribute(
                    results[0],
                    evenly(results[0].plan.tested, SHAP_SAMPLES),
                    background=SHAP_BACKGROUND,
                    exact_players=SHAP_EXACT_PLAYERS,
                    seed=config["seed"],
                    threads=config["threads"],
                )
                write_shapley_sample(staging, record, found)
            if search:
                search.write_outputs(staging, record.config)
        metrics = {name: [score] for name, score in scores.items() if np.isfinite(score)}
        store.log_series(run_id, metrics | mean_losses(results[0]))
        store.client.set_tag(run_id, "msss_reference", results[0].predictions.reference)
        if search:
            search.log_winner()
            for key, value in _tested(pipeline).items():  # another window has other first samples
                store.client.set_tag(run_id, key, value)


def _tested(pipeline: Pipeline) -> dict[str, str]:
    plan, leads = pipeline.by_lead()[0].plan(), pipeline.task.leads
    time, observed = plan.samples.timing.time[plan.tested], plan.samples.observed[plan.tested]
    ahead = f", at lead{'s' * (len(leads) > 1)} {', '.join(map(str, leads))}" * bool(leads)
    return {
        "tested": f"{len(time)} samples, {month_label(time[0])} to {month_label(time[-1])}{ahead}",
        "tested_hash": hashlib.sha256(time.tobytes() + np.round(observed, 4).tobytes()).hexdigest()[:16],
    }


def _tags(record: RunRecord, folder: Path) -> dict[str, str]:
    return {
        "job": "train",
        "format_version": str(FORMAT_VERSION),
        "fingerprint": record.fingerprint,
        "task": record.heading,
        "kind": record.task.kind,
        "caveats": "\n".join(record.caveats),
        "output_folder": str(folder),
        # The note is Markdown, and the heading may hold the user's names.
        "mlflow.note.content": "\n\n".join(
            [re.sub(r"([\\`*_<>\[\]])", r"\\\1", f"{record.heading}."), *record.caveats]
        ),
        "read": "\n".join(record.task.notes)[:5000],
    }
