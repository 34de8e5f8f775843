"""The MLflow store: opening it safely, and keeping each run's status true."""

import logging
import sqlite3
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext, suppress
from functools import partial
from pathlib import Path
from types import MappingProxyType
from typing import Any

import requests
from filelock import FileLock, Timeout
from mlflow import MlflowClient
from mlflow.entities import DatasetInput, Experiment, Metric, Param, Run, RunTag
from mlflow.exceptions import MlflowException, RestException
from mlflow.utils import get_results_from_paginated_fn
from sqlalchemy.exc import SQLAlchemyError

from sstcast.errors import InputError
from sstcast.runs.database import BESIDE, artifacts_folder, follow_move, make_ready
from sstcast.runs.faults import StorageError, as_storage_error, causes, check_room
from sstcast.runs.location import database_file, tracking_uri
from sstcast.runs.misplaced import gather, misplaced_database
from sstcast.runs.shown import description
from sstcast.runs.staging import staged_files

STORE_ERRORS = (MlflowException, requests.RequestException, SQLAlchemyError, sqlite3.Error)
PAGE = 1000  # results asked for at once; MLflow's default, which every server allows
_NONE: Mapping[str, Any] = MappingProxyType({})

# MLflow prints the traceback of a database error before it raises it.
logging.getLogger("mlflow.store.db.utils").addFilter(lambda record: not record.exc_info)


class Store:
    """`MLFLOW_TRACKING_URI`, or mlruns/mlflow.db under the working folder."""

    def __init__(self, *, create: bool = True) -> None:
        self.uri = tracking_uri()
        self.database = database = database_file()
        if database and not create and not database.exists() and not misplaced_database(database):
            raise InputError(f"there are no runs in {database}; train one first, or change to the folder where you did")
        self.folder = database.parent if database else None  # its artifacts and locks lie beside a database file
        self._artifacts = artifacts_folder(database) if database else None
        self._results: dict[str, Path] = {}  # the output folder of each run that has written it
        with self._one_line_errors("open"), self._exclusive():  # one process makes the database, and the rest wait
            if database:
                gather(database)
                make_ready(database)
            self.client = MlflowClient(self.uri)
            self.client.search_experiments(max_results=1)  # shows that a server answers
            if database:
                follow_move(database)
            self._mark_abandoned_runs()

    def experiment_id(self, name: str) -> str:
        """Makes the experiment if there is none of that name."""
        with self._one_line_errors("write to"), self._exclusive():
            experiment = self.client.get_experiment_by_name(name)
            if experiment is None:
                artifacts = self._artifacts.as_uri() if self._artifacts else None
                tags = {"mlflow.experimentKind": "custom_model_development"}
                if artifacts:
                    tags[BESIDE] = "true"
                with suppress(RestException):  # on a server, another process may have made it meanwhile
                    return self.client.create_experiment(name, artifacts, tags)
                experiment = self.client.get_experiment_by_name(name)
        if experiment is None:
            raise InputError(f"{self.uri} refuses to make the experiment {name!r}; set tracking.experiment")
        if experiment.lifecycle_stage != "active":
            raise InputError(f"the MLflow experiment {name!r} is deleted; restore it, or set tracking.experiment")
        return str(experiment.experiment_id)

    @contextmanager
    def run(self, experiment_id: str, name: str, params: Mapping[str, str], tags: Mapping[str, str]) -> Iterator[str]:
        """Yields the id of a new run, which ends as FINISHED, FAILED or, if interrupted, KILLED."""
        if self._artifacts:
            check_room(self._artifacts)  # before the work, and not after it
        run_id = None
        with ExitStack() as held:
            try:
                with self._one_line_errors("write to"):
                    with self._exclusive():
                        run_id = self.client.create_run(experiment_id, tags=dict(tags), run_name=name).info.run_id
                        if marker := self._running_marker(run_id):
                            marker.touch()
                            # The system frees this lock however the process dies.
                            held.enter_context(FileLock(marker.with_suffix(".lock")))
                    self.log(run_id, params=params)
                    yield run_id
                    self._end(run_id, "FINISHED")
            except BaseException as error:
                if run_id:
                    self._end_after(error, run_id)
                if isinstance(error, StorageError) and run_id in self._results:
                    raise StorageError(f"{error}; the results are in {self._results[run_id]}") from error
                raise

    def log(
        self,
        run_id: str,
        *,
        series: Mapping[str, Sequence[float]] = _NONE,
        params: Mapping[str, str] = _NONE,
        tags: Mapping[str, str] = _NONE,
    ) -> None:
        """Each of `series` is a metric, with a value for each step."""
        now = int(time.time() * 1000)
        self.client.log_batch(
            run_id,
            [Metric(key, value, now, step) for key, values in series.items() for step, value in enumerate(values)],
            [Param(key, value) for key, value in params.items()],
            [RunTag(key, value) for key, value in tags.items()],
        )

    def log_datasets(self, run_id: str, datasets: list[DatasetInput]) -> None:
        """MLflow looks for a dataset and then adds it, and fails if another run has added it in between.

        That happens once at most for each. A lock would not serve the machines that share a server.
        """
        for tries_left in range(len(datasets), -1, -1):
            try:
                self.client.log_inputs(run_id, datasets)
                return
            except MlflowException as error:
                if error.error_code != "BAD_REQUEST" or not tries_left:  # its code for a row that is there already
                    raise

    @contextmanager
    def staged(self, folder: Path, run_id: str) -> Iterator[Path]:
        """An empty folder whose files then go to `folder`, and to the run. Nothing else in `folder` is logged."""

        def log_file(file: Path, name: Path) -> None:
            # Unlike `log_artifacts`, this keeps an earlier file of that name until the new one is complete.
            with self._one_line_errors("write to"):
                self.client.log_artifact(run_id, str(file), name.parent.as_posix() if name.parent.name else None)

        with staged_files(folder, log_file, f"MLflow run {run_id}") as staging:
            yield staging
        self._results[run_id] = folder

    def experiments(self) -> list[Experiment]:
        return _all_pages(self.client.search_experiments)

    def training_runs(self, experiment: str | None = None, *, limit: int | None = None, **tags: str) -> list[Run]:
        return self.tagged_runs(experiment, limit=limit, job="train", **tags)

    def tagged_runs(self, experiment: str | None = None, *, limit: int | None = None, **tags: str) -> list[Run]:
        """Newest first. Tag values are ours, never the user's; `status` may stand among them."""
        terms = [f"{'attributes' if key == 'status' else 'tags'}.{key} = '{value}'" for key, value in tags.items()]
        with self._one_line_errors("search"):
            ids = [found.experiment_id for found in self.experiments() if experiment in (None, found.name)]
            runs = _all_pages(partial(self.client.search_runs, ids, " and ".join(terms)), limit) if ids else []
        # A run that begins between two pages pushes the last of one onto the next.
        return list({run.info.run_id: run for run in runs}.values())

    def runs_of_command(self, command_id: str) -> list[Run]:
        """Oldest first, with those that it found finished already."""
        runs = self.training_runs(command_id=command_id) + self.training_runs(resumed_by=command_id)
        return sorted({run.info.run_id: run for run in runs}.values(), key=lambda run: run.info.start_time)

    def _exclusive(self) -> AbstractContextManager[object]:
        if self.folder is None:
            return nullcontext()
        (self.folder / "locks").mkdir(parents=True, exist_ok=True)
        return FileLock(self.folder / "locks" / "store.lock")

    @contextmanager
    def _one_line_errors(self, action: str) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            if any(isinstance(cause, KeyboardInterrupt) for cause in causes(error)):
                raise KeyboardInterrupt from error  # Ctrl-C within a transaction comes out as SQLAlchemy's error
            folders = [folder for folder in (self._artifacts, self.folder) if folder]
            if fault := as_storage_error(error, *folders):
                raise fault from error
            if isinstance(error, STORE_ERRORS):
                if action != "open" and any(isinstance(cause, requests.ConnectionError) for cause in causes(error)):
                    raise StorageError(f"the MLflow store {self.uri} has stopped answering") from error
                cause = str(error).partition("\n")[0]
                raise StorageError(f"cannot {action} the MLflow store {self.uri}: {cause}") from error
            raise

    def _running_marker(self, run_id: str) -> Path | None:
        return self.folder / "locks" / f"{run_id}.running" if self.folder else None

    def _end(self, run_id: str, status: str) -> None:
        """If the database refuses, the marker stays, and the next command ends the run."""
        self.client.set_terminated(run_id, status)
        if marker := self._running_marker(run_id):
            marker.unlink(missing_ok=True)

    def _end_after(self, error: BaseException, run_id: str) -> None:
        with suppress(*STORE_ERRORS, OSError):  # the store itself may be what failed
            if isinstance(error, Exception):
                cause = f"{type(error).__name__}: {error}"[:1000]
                self.log(run_id, tags={"error": cause} | description(f"This run failed. {cause}"))
                self._end(run_id, "FAILED")
            else:
                self._end(run_id, "KILLED")

    def _mark_abandoned_runs(self) -> None:
        """A process that was killed outright, or found the disk full, could not mark its own run."""
        if self.folder is None:
            return
        for marker in self.folder.glob("locks/*.running"):
            with suppress(Timeout), FileLock(marker.with_suffix(".lock"), blocking=False):
                try:
                    if self.client.get_run(marker.stem).info.status == "RUNNING":
                        self.client.set_terminated(marker.stem, "KILLED")
                except MlflowException as error:  # the run may have been deleted since
                    if as_storage_error(error):
                        continue
                marker.unlink(missing_ok=True)


def _all_pages(search: Callable[..., Any], limit: int | None = None) -> list[Any]:
    return get_results_from_paginated_fn(lambda size, token: search(max_results=size, page_token=token), PAGE, limit)
