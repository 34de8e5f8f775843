"""A job: checking it, and training it."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from typing import Any, Self

import xarray as xr

from sstcast.config.checks import Config
from sstcast.config.overrides import key_of
from sstcast.data.observed.versions import mixed_versions, version_read
from sstcast.data.task import Case
from sstcast.errors import InputError
from sstcast.explain.models import compare_models
from sstcast.explain.modes import modes_found
from sstcast.explain.overview import overview
from sstcast.hindcast import Hindcast, Pipeline
from sstcast.hindcast.added import shortfalls
from sstcast.hindcast.forecaster import Forecaster
from sstcast.hindcast.pipeline import checked_plans, run_cases
from sstcast.models.fitting import Fitter
from sstcast.runs.record import RunRecord
from sstcast.runs.result import Contents, Result
from sstcast.upgrade import baseline_of_study, has_plain_networks, upgraded_manifest, with_plain_networks
from sstcast.verify.cases import ByCase
from sstcast.verify.labelled import Places
from sstcast.workflows.building import Objects, build_pipeline, build_task, file_stamps, on_ersst
from sstcast.workflows.compute import check_compute, open_fitter


@dataclass(frozen=True)
class Job:
    """Everything has been read, prepared and checked; only the training is left."""

    record: RunRecord
    pipeline: Pipeline
    objects: Mapping[str, Any] = field(default_factory=dict)
    has_saved_inputs: bool = False  # in its output folder; they go to the store with the results


class Trained(Contents):
    """A run that is still in memory."""

    def __init__(self, job: Job, hindcasts: list[Hindcast]) -> None:
        """The job has the settings that a search chose, if there was one."""
        self.job = job
        self.hindcasts = {result.plan.task.case: result for result in hindcasts}
        self._compared: dict[Case, xr.Dataset] = {}

    @classmethod
    def of(cls, job: Job, fit: Fitter) -> Self:
        return cls(job, run_cases(job.pipeline, fit, "models" if job.record.keeps_models else "forecasts"))

    @cached_property
    def manifest(self) -> dict[str, Any]:
        return upgraded_manifest(self.job.record.manifest())

    @property
    def by_case(self) -> ByCase:
        return {case: result.predictions for case, result in self.hindcasts.items()}

    @property
    def places(self) -> Places:
        task = self.job.record.task
        return task.target.columns if task.gridded else None

    @cached_property
    def overview(self) -> xr.Dataset:
        return overview(self.job.record.task, next(iter(self.hindcasts.values())))

    def models(self, case: Case) -> xr.Dataset | None:
        pipeline = self.job.pipeline.by_case()[list(self.hindcasts).index(case)]
        if pipeline.task.models and case not in self._compared:
            self._compared[case] = compare_models(pipeline, self.hindcasts[case])
        return self._compared.get(case)

    @cached_property
    def modes(self) -> xr.DataTree | None:
        return modes_found(next(iter(self.hindcasts.values())))

    def forecasters(self, case: Case) -> list[Forecaster]:
        return self.hindcasts[case].forecasters


def build_job(config: Config, objects: Objects = None) -> Job:
    task, inputs = build_task(config, objects)
    pipeline = build_pipeline(on_ersst(config, version_read(inputs)), task, objects)  # for pre-training too
    for prepared in checked_plans(pipeline):
        first_tested = prepared.first_years[0]
        if not pipeline.tuned and first_tested < (pipeline.tuned_before or 0):
            raise InputError(
                f"these settings were tuned on the years before {pipeline.tuned_before}, so {first_tested} "
                "cannot be a test year; keep their split or, for another target, set tuned_before=null"
            )
        pipeline.model.check(prepared.sets)
        if pipeline.pretraining:
            pipeline.pretraining.check(prepared)
    check_compute(config, pipeline.model)
    record = RunRecord(config, task, inputs, [*_caveats(config, pipeline), *mixed_versions(inputs)])
    if record.searches:
        from sstcast.workflows.searching import check_search  # Optuna is slow to import

        check_search(config, pipeline)
    return Job(record, pipeline, objects or {})


def build_tracked_job(config: Config, typed: Sequence[str] = (), objects: Objects = None) -> Job:
    """Its search, if it has one, must agree with the stored study that it goes on with."""
    if config["tune"]["method"] == "none":
        return _job_of(config, objects)
    from sstcast.tuning.journal import check_same

    job = _job_of(_as_its_study_began(config, typed, objects), objects)
    check_same(job.record.study_folder, job.record.study_subject)
    return job


def _as_its_study_began(config: Config, typed: Sequence[str], objects: Objects) -> Config:
    """A study of an earlier format keeps the defaults of its day, unless the command states others."""
    from sstcast.tuning.journal import note_of

    task, inputs = build_task(config, objects)

    def note(candidate: Config) -> dict[str, Any] | None:
        return note_of(RunRecord(candidate, task, inputs, caveats=[]).study_folder)

    keys = [key_of(word) for word in typed]
    states_start = "model" in (objects or {}) or any(key.endswith(".linear_start") for key in keys)
    earlier = config if states_start else with_plain_networks(config)
    if "baseline" not in keys and (baseline := baseline_of_study(note(earlier | {"baseline": "trend"}))):
        return earlier | {"baseline": baseline}
    return earlier if has_plain_networks(note(earlier)) else config


def train(job: Job) -> Result:
    """Tune if asked to, and train. Nothing is written."""
    with open_fitter(job.record.config, job.pipeline.model) as fit:
        if job.record.searches:
            from sstcast.workflows.searching import searched

            job, _ = searched(job, fit)
        return Result(Trained.of(job, fit), job.record.name)


def _job_of(config: Config, objects: Objects) -> Job:
    """A command checks its job before it trains it, and so asks for it twice."""
    if objects is None:
        return _latest_job(json.dumps(config), file_stamps(config))
    return build_job(config, objects)


@lru_cache(maxsize=1)
def _latest_job(config: str, _stamps: str) -> Job:
    return build_job(json.loads(config))


def _caveats(config: Config, pipeline: Pipeline) -> list[str]:
    task, protocol = pipeline.task, pipeline.protocol
    caveats = []
    if task.simulated:
        caveats.append("The data are simulated, and say nothing about the real ocean.")
    if task.kind == "reconstruction":
        caveats.append(f"data={task.name} is a reconstruction from the same month's drivers, not a forecast.")
    if pipeline.split.trains_on_later_years:
        split = config["split"]["name"]
        caveats.append(f"split={split} also trains on later years, which a forecaster would not have had.")
    if protocol.sees_whole_record:
        caveats.append(f"protocol={protocol.name} prepares the whole record before it splits: test years leak in.")
    if pipeline.pretraining:
        caveats.append("Pre-training read no test year, but historical runs share the real world's forcing in them.")
    if idle := shortfalls(pipeline.by_case()[0].plan()):
        caveats += [*idle, "To test a short record, set split.first to 15 years or more after it begins."]
    return caveats
