"""Finding finished training runs in the MLflow store."""

import json
import re
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from mlflow.entities import Run
from mlflow.exceptions import MlflowException

from sstcast.errors import InputError
from sstcast.runs.result import Result
from sstcast.runs.store import Store
from sstcast.runs.stored import StoredFiles
from sstcast.upgrade import FORMAT_VERSION

MOST_RUNS = 50_000


class TrackedRun(StoredFiles):
    """Its files are the artifacts of an MLflow run."""

    def __init__(self, store: Store, mlflow_run: Run) -> None:
        self.store = store
        self.mlflow_run = mlflow_run
        self.id = str(mlflow_run.info.run_id)

    def file(self, name: str) -> Path:
        try:
            return Path(self.store.client.download_artifacts(self.id, name))
        except (MlflowException, OSError) as error:
            raise InputError(f"run {self.id} has lost {name} from {self.mlflow_run.info.artifact_uri}") from error

    def stored_scores(self) -> dict[str, float]:
        """All of metrics.json, of which MLflow has only the main ones."""
        scores = json.loads(self.file("metrics.json").read_text(encoding="utf-8"))
        return {name: score for name, score in scores.items() if score is not None}


def select(store: Store, wanted: Sequence[str], *, multirun: bool, experiment: str | None) -> list[Result]:
    """Each of `wanted` is `latest`, `all`, a run's id, or its name. `multirun` adds the rest of their commands."""
    runs = [run for word in wanted for run in _find(store, word, experiment)]
    if multirun:
        commands = dict.fromkeys(run.data.tags.get("resumed_by", run.data.tags["command_id"]) for run in runs)
        runs = [run for command in commands for run in store.runs_of_command(command) if run.info.status == "FINISHED"]
    distinct = list({run.info.run_id: run for run in runs}.values())
    for run in distinct:
        if int(run.data.tags["format_version"]) > FORMAT_VERSION:
            raise InputError(f"run {run.info.run_id} was stored by a later sstcast; upgrade")
    names = labels(distinct)
    return [Result(TrackedRun(store, run), names[run.info.run_id]) for run in distinct]


def labels(runs: Sequence[Run]) -> dict[str, str]:
    """By id: each run's name, with the settings that tell it from others of that name."""
    namesakes = defaultdict(list)
    for run in runs:
        namesakes[run.info.run_name].append(run)
    result = {}
    for name, alike in namesakes.items():
        keys = _telling_keys([run.data.params for run in alike])
        for run in alike:
            settings = [f"{key}={run.data.params[key]}".replace(", ", ",") for key in keys if key in run.data.params]
            result[run.info.run_id] = " ".join([str(name), *settings])
    return result


def _telling_keys(params: list[dict[str, str]]) -> list[str]:
    """Those whose values differ. Of two that repeat each other, as data.field.box does extractor.box, the shorter."""
    kept: dict[tuple[str | None, ...], str] = {}
    for key in sorted({key for of_run in params for key in of_run}, key=lambda key: (len(key), key)):
        values = [of_run.get(key) for of_run in params]
        if len(set(values) - {None}) > 1 and not key.startswith("tune.space"):
            kept.setdefault((key.rpartition(".")[2], *values), key)
    return sorted(kept.values())


def _find(store: Store, word: str, experiment: str | None) -> list[Run]:
    if re.fullmatch("[0-9a-f]{32}", word):
        return [_by_id(store, word)]
    finished = store.training_runs(experiment, status="FINISHED", limit=1 if word == "latest" else MOST_RUNS)
    if not finished:
        place = f"{store.uri}, experiment {experiment}" if experiment else store.uri
        raise InputError(f"there is no finished training run in {place}; train one first")
    if word == "latest":
        return finished
    if word == "all":  # the newest of each that was run more than once
        return list({run.data.tags["fingerprint"]: run for run in reversed(finished)}.values())
    named = [run for run in finished if run.info.run_name == word]
    if not named:
        names = ", ".join(list(dict.fromkeys(run.info.run_name for run in finished))[:8])
        raise InputError(f"run={word} is no finished run's id or name; choose latest, all, an id, or a name: {names}")
    return named[:1]


def _by_id(store: Store, run_id: str) -> Run:
    try:
        run = store.client.get_run(run_id)
    except MlflowException as error:
        raise InputError(f"there is no run {run_id} in {store.uri}") from error
    if run.data.tags.get("job") != "train":
        raise InputError(f"run {run_id} ({run.info.run_name}) is not a training run of sstcast")
    if run.info.status != "FINISHED":
        reason = f" ({run.data.tags['error']})" if "error" in run.data.tags else ""
        raise InputError(f"run {run_id} ({run.info.run_name}) is {run.info.status}{reason}, and has no results")
    return run
