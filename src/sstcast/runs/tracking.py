"""Running a hindcast as a tracked run."""

import logging
import shutil
import tempfile
from pathlib import Path

import numpy as np

from sstcast.climate.months import month_label
from sstcast.hindcast import Plan
from sstcast.models import Model
from sstcast.runs import FORMAT_VERSION
from sstcast.runs.outputs import mean_losses, write_outputs
from sstcast.runs.record import RunRecord
from sstcast.runs.store import Store

log = logging.getLogger(__name__)


def track(store: Store, record: RunRecord, plan: Plan, model: Model, folder: Path) -> None:
    """Train, and leave the results both in `folder` and in a new MLflow run."""
    time = np.concatenate([plan.samples.timing.time[fold.test] for fold in plan.folds])
    tested = f"{len(time)} samples, {month_label(time[0])} to {month_label(time[-1])}"
    log.info("%s: testing %s, in %d fold%s", record.name, tested, len(plan.folds), "s" * (len(plan.folds) > 1))
    tags = {
        "tested": tested,
        "format_version": str(FORMAT_VERSION),
        "command_id": record.command_id,
        "task": record.heading,
        "kind": record.task.kind,
        "caveats": "\n".join(record.caveats),
        "output_folder": str(folder),
        "mlflow.note.content": "\n\n".join([f"{record.heading}.", *record.caveats]),
    }
    with store.run(record.name, record.params(), tags) as run_id, tempfile.TemporaryDirectory() as staging:
        result = plan.run(model)
        scores = result.predictions.scores()
        # Staged, so that nothing else that lies in the folder reaches the store.
        write_outputs(Path(staging), record, result, scores)
        shutil.copytree(staging, folder, dirs_exist_ok=True)
        store.client.log_artifacts(run_id, staging)
        store.log_series(run_id, {name: [score] for name, score in scores.items()} | mean_losses(result))
