"""The MLflow store: opening it safely, and keeping each run's status true."""

import os
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext, suppress
from pathlib import Path

from filelock import FileLock, Timeout
from mlflow import MlflowClient
from mlflow.entities import Metric, Param, Run
from mlflow.exceptions import MlflowException

from sstcast.errors import InputError

_SQLITE = "sqlite:///"


def tracking_uri() -> str:
    return os.environ.get("MLFLOW_TRACKING_URI") or f"{_SQLITE}{Path('mlruns/mlflow.db').absolute().as_posix()}"


class Store:
    def __init__(self, experiment: str) -> None:
        self.uri = tracking_uri()
        # Set for a database file, which has its artifacts and locks beside it.
        self.folder = Path(self.uri.removeprefix(_SQLITE)).absolute().parent if self.uri.startswith(_SQLITE) else None
        try:
            with self._exclusive():  # processes that create the database together can break it
                self.client = MlflowClient(self.uri)
                self.experiment_id = self._experiment_id(experiment)
                self._mark_abandoned_runs()
        except MlflowException as error:
            raise InputError(f"cannot open the MLflow store {self.uri}: {error.message.splitlines()[0]}") from error

    @contextmanager
    def run(self, name: str, params: Mapping[str, str], tags: Mapping[str, str]) -> Iterator[str]:
        """Yields the id of a new run, which ends as FINISHED, FAILED or, if interrupted, KILLED."""
        with ExitStack() as held:
            with self._exclusive():
                run_id = self.client.create_run(self.experiment_id, tags=dict(tags), run_name=name).info.run_id
                if self.folder:  # the system frees this lock however the process dies
                    alive = self.folder / "locks" / f"{run_id}.running"
                    alive.touch()
                    held.callback(alive.unlink, missing_ok=True)
                    held.enter_context(FileLock(alive.with_suffix(".lock")))
            try:
                self.client.log_batch(run_id, params=[Param(key, value) for key, value in params.items()])
                yield run_id
            except BaseException as error:
                failed = isinstance(error, Exception)
                if failed:
                    self.client.set_tag(run_id, "error", f"{type(error).__name__}: {error}"[:1000])
                self.client.set_terminated(run_id, "FAILED" if failed else "KILLED")
                raise
            self.client.set_terminated(run_id)

    def log_series(self, run_id: str, series: Mapping[str, Sequence[float]]) -> None:
        now = int(time.time() * 1000)
        metrics = [Metric(key, value, now, step) for key, values in series.items() for step, value in enumerate(values)]
        self.client.log_batch(run_id, metrics=metrics)

    def runs_of(self, command_id: str) -> list[Run]:
        query = f"tags.command_id = '{command_id}'"
        return list(self.client.search_runs([self.experiment_id], query, max_results=50_000, order_by=["start_time"]))

    def _exclusive(self) -> AbstractContextManager[object]:
        if self.folder is None:
            return nullcontext()
        (self.folder / "locks").mkdir(parents=True, exist_ok=True)
        return FileLock(self.folder / "locks" / "store.lock")

    def _experiment_id(self, name: str) -> str:
        experiment = self.client.get_experiment_by_name(name)
        if experiment is None:
            artifacts = (self.folder / "artifacts").as_uri() if self.folder else None
            return self.client.create_experiment(name, artifacts, {"mlflow.experimentKind": "custom_model_development"})
        if experiment.lifecycle_stage != "active":
            raise InputError(f"the MLflow experiment {name!r} is deleted; restore it, or set tracking.experiment")
        return str(experiment.experiment_id)

    def _mark_abandoned_runs(self) -> None:
        """A process that was killed outright could not mark its own run."""
        for alive in self.folder.glob("locks/*.running") if self.folder else ():
            with suppress(Timeout), FileLock(alive.with_suffix(".lock"), blocking=False):
                with suppress(MlflowException):  # the run may have been deleted since
                    if self.client.get_run(alive.stem).info.status == "RUNNING":
                        self.client.set_terminated(alive.stem, "KILLED")
                alive.unlink(missing_ok=True)
