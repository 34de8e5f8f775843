"""Reading what a run stored. Its scores are made anew, so that they mean the same whichever release stored it."""

import json
from functools import cached_property
from pathlib import Path
from typing import Any

import xarray as xr

from sstcast.data.task import Case
from sstcast.errors import InputError
from sstcast.hindcast.forecaster import Forecaster
from sstcast.runs.forecasters import load_cases, load_forecasters
from sstcast.runs.origin import origin_of
from sstcast.runs.result import Contents
from sstcast.runs.tables import read_maps, read_series
from sstcast.upgrade import FORMAT_VERSION, upgraded_manifest, without_observations
from sstcast.verify.cases import ByCase
from sstcast.verify.labelled import Places
from sstcast.verify.predictions import Scoring, with_one_reference


class StoredFiles(Contents):
    """In a run's output folder."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def file(self, name: str) -> Path:
        if not (path := self.folder / name).is_file():
            raise InputError(f"{self.folder} has no {name}, so it is not the whole folder of a run")
        return path

    @cached_property
    def manifest(self) -> dict[str, Any]:
        manifest = json.loads(self.file("run.json").read_text(encoding="utf-8"))
        if manifest["format_version"] > FORMAT_VERSION:
            raise InputError(f"{manifest['name']} was stored by a later sstcast; upgrade")
        manifest = upgraded_manifest(manifest)
        if not origin_of(manifest["config"], simulated=manifest["task"]["simulated"]):
            manifest["heading"] = without_observations(manifest["heading"])
        return manifest

    @property
    def by_case(self) -> ByCase:
        return self._predictions[0]

    @property
    def places(self) -> Places:
        return self._predictions[1]

    @cached_property
    def overview(self) -> xr.Dataset:
        return xr.load_dataset(self.file("overview.nc"))

    def models(self, case: Case) -> xr.Dataset | None:
        if self.manifest["config"]["data"]["name"] != "dynamical":
            return None
        return xr.load_dataset(
            self.file("models.nc"), decode_timedelta=False, group=str(self.manifest["task"]["cases"].index(case.labels))
        )

    @cached_property
    def modes(self) -> xr.DataTree | None:
        if not self.manifest["config"]["model"]["_target_"].endswith((".Cca", ".Pcr")):
            return None
        try:
            path = self.file("modes.nc")
        except InputError:  # an earlier release's run
            return None
        with xr.open_datatree(path) as stored:
            return stored.load()

    def forecasters(self, case: Case) -> list[Forecaster]:
        file = self.file("folds.npz")
        pairs = zip(load_forecasters(file), load_cases(file), strict=True)
        return [forecaster for forecaster, its_case in pairs if its_case == case]

    @cached_property
    def _predictions(self) -> tuple[ByCase, Places]:
        config, task = self.manifest["config"], self.manifest["task"]
        cases = [Case(**labels) for labels in task["cases"]]
        scoring = Scoring.of(config["data"]["name"], config["protocol"]["name"])
        places = None
        if task["gridded"]:
            found, places = read_maps(self.file("predictions.nc"), cases, scoring)
        else:
            found = read_series(self.file("predictions.csv"), self.file("references.csv"), cases, scoring)
        return dict(zip(cases, with_one_reference(found), strict=True)), places
