"""Finding finished training runs, and reading what they stored."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import xarray as xr
from mlflow.entities import Run
from mlflow.exceptions import MlflowException

from sstcast.errors import InputError
from sstcast.runs import FORMAT_VERSION
from sstcast.runs.ranking import labels
from sstcast.runs.store import Store
from sstcast.runs.tables import MAPPED, places_of, read_maps, read_predictions
from sstcast.verify.leads import ByLead
from sstcast.verify.predictions import Predictions, Scoring, with_one_reference


@dataclass(frozen=True)
class StoredRun:
    """Its scores are made anew from its predictions, so that they mean the same whichever release stored it."""

    store: Store
    mlflow_run: Run
    label: str  # its name, with the settings that tell it from the others selected
    lead: int | None = None  # whose predictions it gives
    _read: ByLead = field(default_factory=dict, repr=False, compare=False)  # shared with its leads

    @property
    def leads(self) -> list[int]:
        return self.manifest["task"].get("leads", [])

    def by_lead(self) -> list["StoredRun"]:
        return [replace(self, lead=lead) for lead in self.leads] or [self]

    @cached_property
    def msss(self) -> float:
        """Of its lead; without one, the mean over all."""
        if self.lead:
            return self.predictions.msss()
        return float(np.mean([each.msss() for each in self.predictions_by_lead.values()]))

    @property
    def id(self) -> str:
        return str(self.mlflow_run.info.run_id)

    @property
    def tags(self) -> dict[str, str]:
        return self.mlflow_run.data.tags

    def file(self, name: str) -> Path:
        try:
            return Path(self.store.client.download_artifacts(self.id, name))
        except (MlflowException, OSError) as error:
            raise InputError(f"run {self.id} has lost {name} from {self.mlflow_run.info.artifact_uri}") from error

    @cached_property
    def manifest(self) -> dict[str, Any]:
        return json.loads(self.file("run.json").read_text(encoding="utf-8"))

    @property
    def config(self) -> dict[str, Any]:
        return self.manifest["config"]

    @property
    def units(self) -> str:
        return self.manifest["task"]["units"]

    @property
    def simulated(self) -> bool:
        return self.manifest["task"]["simulated"]

    @property
    def gridded(self) -> bool:
        return self.manifest["task"]["gridded"]

    @property
    def predictions_by_lead(self) -> ByLead:
        if not self._read:
            leads: list[int | None] = [*self.leads] or [None]
            scoring = Scoring.of(self.config["data"]["name"], self.config["protocol"]["name"])
            stored = [read_predictions(self.file, gridded=self.gridded, lead=lead, scoring=scoring) for lead in leads]
            self._read.update(zip(leads, with_one_reference(stored), strict=True))
        return self._read

    @property
    def predictions(self) -> Predictions:
        """Of its lead; without one, of the first."""
        by_lead = self.predictions_by_lead
        return by_lead[self.lead or next(iter(by_lead))]

    @property
    def place_count(self) -> int:
        return self.predictions.observed.shape[1]

    @cached_property
    def maps(self) -> xr.Dataset:
        """Of the scores."""
        maps = read_maps(self.file, self.lead or next(iter(self.leads), None), series=False)
        places, scores = places_of(maps), self.predictions.column_scores()
        for name in (name for name in MAPPED if name in scores):
            maps[name].values[places] = scores[name]
        return maps.assign(target=maps.cor.copy(data=places.astype(float)))

    @property
    def tuned_before(self) -> int | None:
        """Its latest settings were chosen on the years before this one, if any were."""
        if self.config.get("tuned_before"):
            return self.config["tuned_before"]
        if tuned := self.config.get("tuned"):
            return min(tuned[-1]["years"])
        return None if self.config["tune"]["method"] == "none" else int(self.predictions.time[0] // 12)

    @property
    def places(self) -> np.ndarray:
        """Which places of its maps are the columns of its predictions."""
        return places_of(self.maps)

    @cached_property
    def overview(self) -> xr.Dataset:
        return xr.load_dataset(self.file("overview.nc"))


def select(store: Store, wanted: Sequence[str], *, multirun: bool, experiment: str | None) -> list[StoredRun]:
    """Each of `wanted` is `latest`, `all`, a run's id, or its name. `multirun` adds the rest of their commands."""
    runs = [run for word in wanted for run in _find(store, word, experiment)]
    if multirun:
        commands = dict.fromkeys(run.data.tags.get("resumed_by", run.data.tags["command_id"]) for run in runs)
        runs = [run for each in commands for run in store.runs_of_command(each) if run.info.status == "FINISHED"]
    distinct = list({run.info.run_id: run for run in runs}.values())
    for run in distinct:
        if int(run.data.tags["format_version"]) > FORMAT_VERSION:
            raise InputError(f"run {run.info.run_id} was stored by a later sstcast; upgrade")
    names = labels(distinct)
    return [StoredRun(store, run, names[run.info.run_id]) for run in distinct]


def _find(store: Store, word: str, experiment: str | None) -> list[Run]:
    if re.fullmatch("[0-9a-f]{32}", word):
        return [_by_id(store, word)]
    finished = store.training_runs(experiment, status="FINISHED", limit=1 if word == "latest" else 50_000)
    if not finished:
        place = store.uri + (f", experiment {experiment}" if experiment else "")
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
