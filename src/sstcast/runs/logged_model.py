"""A run's entry among MLflow's logged models, which the UI's Models column shows."""

import re
from pathlib import Path

from mlflow.entities import LoggedModelOutput, LoggedModelStatus
from mlflow.utils.mlflow_tags import MLFLOW_MODEL_IS_EXTERNAL

from sstcast.runs.record import RunRecord, flattened
from sstcast.runs.shown import description
from sstcast.runs.store import Store

_NOT_KEPT = "The places' fitted models were not stored. To load them, train with tracking.cell_models=true."


def log_model(store: Store, experiment_id: str, run_id: str, record: RunRecord, files: Path | None) -> None:
    """`files` is the model's folder. Without one, the entry has only its settings, and says so."""
    settings = record.config["model"]
    name = re.sub(r"""[/:.%"']""", "_", settings["name"])  # MLflow refuses these
    tags = {} if files else {MLFLOW_MODEL_IS_EXTERNAL: "true"} | description(_NOT_KEPT)
    client = store.client
    model_id = client.create_logged_model(experiment_id, name, run_id, tags, flattened({"model": settings})).model_id
    if files:
        client.log_model_artifacts(model_id, str(files))
    client.finalize_logged_model(model_id, LoggedModelStatus.READY)
    client.log_outputs(run_id, [LoggedModelOutput(model_id, step=0)])
