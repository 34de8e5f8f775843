"""From a checked config to objects. What several runs of a multirun share is made once."""

import inspect
import json
from dataclasses import dataclass
from functools import lru_cache
from math import prod
from pkgutil import resolve_name
from typing import Any

from sklearn.base import BaseEstimator, is_regressor

from sstcast.cli.checks import unknown_key
from sstcast.cli.compute import check_compute
from sstcast.cli.schema import MAX_TRIALS
from sstcast.data.task import Task
from sstcast.errors import InputError
from sstcast.extractors import Extractor
from sstcast.hindcast import Pipeline, Plan, plan
from sstcast.hindcast.pipeline import Tuned
from sstcast.hindcast.protocols import Protocol
from sstcast.hindcast.splits import Split
from sstcast.models import Estimator, Model
from sstcast.runs.record import RunRecord

Section = dict[str, Any]


@dataclass(frozen=True)
class Job:
    """Everything has been read, prepared and checked; only the training is left."""

    record: RunRecord
    pipeline: Pipeline
    plan: Plan


def build_job(config: Section) -> Job:
    task, inputs = build_task(config)
    pipeline = build_pipeline(config, task)
    if pipeline.tuned:
        prepared = pipeline.plan()
    else:
        keys = {group: json.dumps(config[group]) for group in ("data", "source", "extractor", "split", "protocol")}
        prepared = _plan(
            **keys, by_month=bool(task.season) and pipeline.model.reads_sequence, threads=config["threads"]
        )
    pipeline.model.check(prepared.sets)
    check_compute(config, pipeline.model)
    record = RunRecord(config, task, inputs, _caveats(config, pipeline))
    if record.searches:
        _check_search(record, pipeline)
    return Job(record, pipeline, prepared)


def build_pipeline(config: Section, task: Task) -> Pipeline:
    extractor, split, protocol = (build_part(group, config[group]) for group in ("extractor", "split", "protocol"))
    tuned = tuple(Tuned(**each) for each in config["tuned"])
    return Pipeline(task, extractor, build_model(config), split, protocol, tuned, config["threads"])


def _check_search(record: RunRecord, pipeline: Pipeline) -> None:
    from sstcast.runs.trials import search_of
    from sstcast.tuning.journal import check_same
    from sstcast.tuning.search import search_periods
    from sstcast.tuning.space import axes

    search = search_of(record.config)
    search_periods(pipeline, search)
    check_same(record.study_folder, record.study_subject)
    choices = axes(search.space, search.points)
    if search.method == "grid" and (size := prod(map(len, choices.values()))) > MAX_TRIALS:
        raise InputError(f"the grid has {size} points, and at most {MAX_TRIALS} can be run; use tune=bayes")
    for key, values in choices.items():
        try:
            pipeline.with_settings({key: values[0]})
        except ValueError as error:
            raise InputError(f"{key} cannot be searched: {error}") from error


def build_task(config: Section) -> tuple[Task, dict[str, dict[str, str]]]:
    """With the hashes of what it was read from."""
    return _task(json.dumps(config["data"]), json.dumps(config["source"]))


@lru_cache(maxsize=4)
def _task(data: str, source: str) -> tuple[Task, dict[str, dict[str, str]]]:
    ocean = build_part("source", json.loads(source))
    return build_part("data", json.loads(data), source=ocean), ocean.provenance()


@lru_cache(maxsize=4)
def _plan(data: str, source: str, by_month: bool, threads: int | None, **groups: str) -> Plan:
    parts = {group: build_part(group, json.loads(section)) for group, section in groups.items()}
    return plan(_task(data, source)[0], **parts, by_month=by_month, threads=threads)


def build_model(config: Section) -> Model:
    model = build_part("model", config["model"])
    if not isinstance(model, Model):
        if not is_regressor(model):
            raise InputError(f"model._target_={config['model']['_target_']} is not a scikit-learn regressor")
        model = Estimator(model)
    shared = {key: config[key] for key in ("seed", "device", "threads") if key in model.get_params(deep=False)}
    return model.set_params(**shared)


def build_part(group: str, section: Section, **given: Any) -> Any:
    """Like Hydra's `instantiate`, but a wrong setting gets the list of the right ones."""
    try:
        target = resolve_name(section["_target_"])
    except (ImportError, AttributeError, ValueError) as error:
        raise InputError(f"{group}._target_={section['_target_']} cannot be imported: {error}") from error
    if not _can_serve_as(group, target):
        raise InputError(f"{group}._target_={section['_target_']} cannot serve as a {group}; see docs/architecture.md")
    settings = {
        key: build_part(f"{group}.{key}", value) if isinstance(value, dict) and "_target_" in value else value
        for key, value in section.items()
        if key not in ("name", "_target_")
    }
    parameters = inspect.signature(target).parameters
    # XGBoost takes any keyword and ignores those that it does not know.
    known = list(target().get_params() if "kwargs" in parameters and hasattr(target, "get_params") else parameters)
    for key in settings:
        if key not in known:
            raise unknown_key(f"{group}.", key, known)
    try:
        return target(**settings, **given)
    except TypeError as error:
        if given:  # a dataset's own code, not its signature
            raise
        raise InputError(f"{group}: {error}") from error


def _can_serve_as(group: str, target: Any) -> bool:
    """A config comes with every stored run, so it must not be able to call just anything."""
    if group == "data":
        return inspect.isfunction(target) and inspect.signature(target).return_annotation in (Task, "Task")
    if group == "source":
        return inspect.isclass(target) and hasattr(target, "provenance")
    base = {"extractor": Extractor, "split": Split, "protocol": Protocol}.get(group, BaseEstimator)
    return inspect.isclass(target) and issubclass(target, base)


def _caveats(config: Section, pipeline: Pipeline) -> list[str]:
    task, split, protocol = pipeline.task, pipeline.split, pipeline.protocol
    caveats = {
        "The data are simulated, and say nothing about the real ocean.": task.simulated,
        f"data={task.name} is a reconstruction from the same month's drivers, not a forecast.": (
            task.kind == "reconstruction"
        ),
        f"split={config['split']['name']} also trains on later years, which a forecaster would not have had.": (
            split.trains_on_later_years
        ),
        f"protocol={protocol.name} prepares the whole record before it splits: test years leak in.": (
            protocol.sees_whole_record
        ),
    }
    return [caveat for caveat, applies in caveats.items() if applies]
