"""Running a hindcast as a tracked run."""

import hashlib
import logging
from pathlib import Path

import numpy as np

from sstcast.climate.months import month_label
from sstcast.explain.attribution import attribute, evenly
from sstcast.explain.overview import overview
from sstcast.hindcast import Plan
from sstcast.models import Model
from sstcast.runs import FORMAT_VERSION
from sstcast.runs.outputs import mean_losses, write_outputs, write_shapley_sample
from sstcast.runs.record import RunRecord
from sstcast.runs.store import Store

log = logging.getLogger(__name__)

SHAP_SAMPLES = 80  # with the settings below, a second or two; explain.py does them all
SHAP_BACKGROUND = 12
SHAP_EXACT_PLAYERS = 7


def track(store: Store, record: RunRecord, plan: Plan, model: Model, folder: Path) -> None:
    """Train, and leave the results both in `folder` and in a new MLflow run."""
    config, experiment = record.config, record.config["tracking"]["experiment"]
    if config["resume"] and (
        done := store.training_runs(experiment, fingerprint=record.fingerprint, status="FINISHED")
    ):
        log.info("%s: finished already, as run %s", record.name, done[0].info.run_id)
        store.client.set_tag(done[0].info.run_id, "resumed_by", record.command_id)
        return
    tags = _tags(record, plan, folder)
    log.info("%s: testing %s, in %d fold%s", record.name, tags["tested"], len(plan.folds), "s" * (len(plan.folds) > 1))
    with store.run(store.experiment_id(experiment), record.name, record.params(), tags) as run_id:
        result = plan.run(model)
        with store.staged(folder, run_id) as staging:
            write_outputs(staging, record, result, overview(record.task, result))
            if config["shap"] and not record.gridded:
                found = attribute(
                    result,
                    evenly(plan.tested, SHAP_SAMPLES),
                    background=SHAP_BACKGROUND,
                    exact_players=SHAP_EXACT_PLAYERS,
                    seed=config["seed"],
                    threads=config["threads"],
                )
                write_shapley_sample(staging, record, found)
        scores = {name: [score] for name, score in result.predictions.scores().items()}
        store.log_series(run_id, scores | mean_losses(result))


def _tags(record: RunRecord, plan: Plan, folder: Path) -> dict[str, str]:
    time, observed = plan.samples.timing.time[plan.tested], plan.samples.observed[plan.tested]
    return {
        "job": "train",
        "format_version": str(FORMAT_VERSION),
        "command_id": record.command_id,
        "fingerprint": record.fingerprint,
        "task": record.heading,
        "kind": record.task.kind,
        "tested": f"{len(time)} samples, {month_label(time[0])} to {month_label(time[-1])}",
        "tested_hash": hashlib.sha256(time.tobytes() + np.round(observed, 4).tobytes()).hexdigest()[:16],
        "caveats": "\n".join(record.caveats),
        "output_folder": str(folder),
        "mlflow.note.content": "\n\n".join([f"{record.heading}.", *record.caveats]),
    }
