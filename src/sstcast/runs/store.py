"""The MLflow store: opening it safely, and keeping each run's status true."""

import shutil
import tempfile
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext, suppress
from pathlib import Path

from filelock import FileLock, Timeout
from mlflow import MlflowClient
from mlflow.entities import Metric, Param, Run, ViewType
from mlflow.exceptions import MlflowException, RestException
from requests import RequestException

from sstcast.errors import InputError
from sstcast.runs.location import BESIDE, database_file, follow_move, tracking_uri

STORE_ERRORS = (MlflowException, RequestException)


class Store:
    """`MLFLOW_TRACKING_URI`, or mlruns/mlflow.db under the working folder."""

    def __init__(self, *, create: bool = True) -> None:
        self.uri, database = tracking_uri(), database_file()
        if database and not create and not database.exists():
            raise InputError(f"there are no runs in {database}; train one first, or change to the folder where you did")
        self.folder = database.parent if database else None  # its artifacts and locks lie beside a database file
        try:
            with self._exclusive():  # processes that create the database together can break it
                self.client = MlflowClient(self.uri)
                experiments = self.client.search_experiments(ViewType.ALL)
                if database:
                    follow_move(database, experiments)
                self._mark_abandoned_runs()
        except MlflowException as error:
            raise InputError(f"cannot open the MLflow store {self.uri}: {error.message.splitlines()[0]}") from error

    def experiment_id(self, name: str) -> str:
        """Makes the experiment if there is none of that name."""
        with self._exclusive():
            experiment = self.client.get_experiment_by_name(name)
            if experiment is None:
                artifacts = (self.folder / "artifacts").as_uri() if self.folder else None
                tags = {"mlflow.experimentKind": "custom_model_development"} | ({BESIDE: "true"} if artifacts else {})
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
        with ExitStack() as held:
            with self._exclusive():
                run_id = self.client.create_run(experiment_id, tags=dict(tags), run_name=name).info.run_id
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
                with suppress(*STORE_ERRORS):  # the store itself may be what failed
                    if failed:
                        self.client.set_tag(run_id, "error", f"{type(error).__name__}: {error}"[:1000])
                    self.client.set_terminated(run_id, "FAILED" if failed else "KILLED")
                raise
            self.client.set_terminated(run_id)

    def log_series(self, run_id: str, series: Mapping[str, Sequence[float]], params: Sequence[Param] = ()) -> None:
        now = int(time.time() * 1000)
        metrics = [Metric(key, value, now, step) for key, values in series.items() for step, value in enumerate(values)]
        self.client.log_batch(run_id, metrics=metrics, params=params)

    @contextmanager
    def staged(self, folder: Path, run_id: str) -> Iterator[Path]:
        """An empty folder whose files then go to `folder`, and to the run. Nothing else in `folder` is logged."""
        with tempfile.TemporaryDirectory() as scratch:
            (staging := Path(scratch, "files")).mkdir()  # with the usual permissions, which are copied too
            yield staging
            shutil.copytree(staging, folder, dirs_exist_ok=True)
            try:
                self.client.log_artifacts(run_id, str(staging))
            except STORE_ERRORS as error:
                raise InputError(
                    f"the MLflow store {self.uri} has stopped answering; the results are in {folder}"
                ) from error

    def training_runs(self, experiment: str | None = None, *, limit: int = 50_000, **tags: str) -> list[Run]:
        return self.tagged_runs(experiment, limit=limit, job="train", **tags)

    def tagged_runs(self, experiment: str | None = None, *, limit: int = 50_000, **tags: str) -> list[Run]:
        """Newest first. Tag values are ours, never the user's; `status` may stand among them."""
        ids = [each.experiment_id for each in self.client.search_experiments() if experiment in (None, each.name)]
        terms = [f"{'attributes' if key == 'status' else 'tags'}.{key} = '{value}'" for key, value in tags.items()]
        return list(self.client.search_runs(ids, " and ".join(terms), max_results=limit)) if ids else []

    def runs_of_command(self, command_id: str) -> list[Run]:
        """Oldest first, with those that it found finished already."""
        runs = self.training_runs(command_id=command_id) + self.training_runs(resumed_by=command_id)
        return sorted({run.info.run_id: run for run in runs}.values(), key=lambda run: run.info.start_time)

    def _exclusive(self) -> AbstractContextManager[object]:
        if self.folder is None:
            return nullcontext()
        (self.folder / "locks").mkdir(parents=True, exist_ok=True)
        return FileLock(self.folder / "locks" / "store.lock")

    def _mark_abandoned_runs(self) -> None:
        """A process that was killed outright could not mark its own run."""
        for alive in self.folder.glob("locks/*.running") if self.folder else ():
            with suppress(Timeout), FileLock(alive.with_suffix(".lock"), blocking=False):
                with suppress(MlflowException):  # the run may have been deleted since
                    if self.client.get_run(alive.stem).info.status == "RUNNING":
                        self.client.set_terminated(alive.stem, "KILLED")
                alive.unlink(missing_ok=True)
