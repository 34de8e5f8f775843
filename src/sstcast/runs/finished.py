"""Logging many small runs that are over already, such as a search's trials."""

import time
import uuid
from collections.abc import Mapping, Sequence
from math import isnan
from pathlib import Path
from typing import NamedTuple

import numpy as np

from sstcast.runs.database import connect
from sstcast.runs.store import Store

_METRIC_COLUMNS = "(run_uuid, key, value, is_nan, step, timestamp) VALUES (?, ?, ?, ?, ?, ?)"
_NEW_RUN = """
    INSERT INTO runs (
        run_uuid, name, status, start_time, end_time, experiment_id, artifact_uri,
        lifecycle_stage, user_id, source_type, source_name, entry_point_name, source_version
    )
    SELECT :id, :name, :status, :now, :now, experiment_id, rtrim(artifact_location, '/') || '/' || :id || '/artifacts',
        'active', 'unknown', 'UNKNOWN', '', '', ''
    FROM experiments WHERE experiment_id = :experiment
"""


class FinishedRun(NamedTuple):
    name: str
    status: str
    params: Mapping[str, str]
    series: Mapping[str, Sequence[float]]
    tags: Mapping[str, str]


def log_finished(store: Store, experiment_id: str, runs: Sequence[FinishedRun]) -> None:
    if store.database:
        _insert(store.database, experiment_id, runs)
        return
    for run in runs:
        run_id = store.client.create_run(experiment_id, tags=dict(run.tags), run_name=run.name).info.run_id
        store.log(run_id, series=run.series, params=run.params)
        store.client.set_terminated(run_id, run.status)


def _insert(database: Path, experiment_id: str, runs: Sequence[FinishedRun]) -> None:
    """The rows that MLflow's client would write, in one transaction where it takes seven for each run."""
    now = int(time.time() * 1000)
    with connect(database) as stored, stored:
        for run in runs:
            run_id = uuid.uuid4().hex
            values = {"id": run_id, "name": run.name, "status": run.status, "now": now, "experiment": experiment_id}
            stored.execute(_NEW_RUN, values)
            for table, pairs in (("params", run.params), ("tags", {**run.tags, "mlflow.runName": run.name})):
                rows = [(run_id, key, value) for key, value in pairs.items()]
                stored.executemany(f"INSERT INTO {table} (run_uuid, key, value) VALUES (?, ?, ?)", rows)
            for key, series in run.series.items():
                steps = [
                    (run_id, key, float(np.nan_to_num(value)), isnan(value), step, now)
                    for step, value in enumerate(series)
                ]
                stored.executemany(f"INSERT INTO metrics {_METRIC_COLUMNS}", steps)
                stored.executemany(f"INSERT INTO latest_metrics {_METRIC_COLUMNS}", steps[-1:])
