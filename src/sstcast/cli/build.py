"""From a checked config to objects. What several runs of a multirun share is made once."""

import inspect
import json
import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from math import prod
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

from sklearn.base import BaseEstimator, is_regressor

from sstcast.cli.checks import unknown_key
from sstcast.cli.compute import check_compute
from sstcast.cli.options import MAX_TRIALS
from sstcast.data.task import Task
from sstcast.errors import InputError
from sstcast.extractors import Extractor
from sstcast.hindcast import Pipeline
from sstcast.hindcast.pipeline import Tuned, checked_plans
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


def build_job(config: Section, typed: Sequence[str] = ()) -> Job:
    """A study of format 1 goes on with the baseline that it had, unless one is among the `typed` overrides."""
    if config["tune"]["method"] != "none" and not any(word.lstrip("+").startswith("baseline=") for word in typed):
        from sstcast.tuning.journal import had_no_choice_of_baseline

        as_begun = config | {"baseline": "trend"}
        if had_no_choice_of_baseline(RunRecord(as_begun, *build_task(config), []).study_folder):
            config = as_begun
    return _job(json.dumps(config), _file_stamps(config))


@lru_cache(maxsize=1)
def _job(text: str, _stamps: str) -> Job:
    config = json.loads(text)
    task, inputs = build_task(config)
    pipeline = build_pipeline(config, task)
    for prepared in checked_plans(pipeline):
        if not pipeline.tuned and prepared.first_years[0] < (pipeline.tuned_before or 0):
            raise InputError(
                f"these settings were tuned on the years before {pipeline.tuned_before}, so {prepared.first_years[0]} "
                "cannot be a test year; keep their split or, for another target, set tuned_before=null"
            )
        pipeline.model.check(prepared.sets)
    check_compute(config, pipeline.model)
    record = RunRecord(config, task, inputs, _caveats(config, pipeline))
    if record.searches:
        _check_search(record, pipeline)
    return Job(record, pipeline)


def build_pipeline(config: Section, task: Task) -> Pipeline:
    extractor, split, protocol = (build_part(group, config[group]) for group in ("extractor", "split", "protocol"))
    tuned, options = tuple(Tuned(**each) for each in config["tuned"]), (config["threads"], config["probabilities"])
    return Pipeline(
        task,
        extractor,
        build_model(config),
        split,
        protocol,
        tuned,
        *options,
        baseline=config["baseline"],
        tuned_before=config["tuned_before"],
    )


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


def build_task(config: Section, *, outlook: bool = False) -> tuple[Task, dict[str, dict[str, str]]]:
    """With the hashes of what it was read from. `outlook` reads on to the latest observations."""
    data = config["data"] | ({"outlook": True} if outlook else {})
    return _task(json.dumps(data), json.dumps(config["source"]), _file_stamps(config))


@lru_cache(maxsize=4)
def _task(data: str, source: str, _stamps: str) -> tuple[Task, dict[str, dict[str, str]]]:
    ocean = build_part("source", json.loads(source))
    task = build_part("data", json.loads(data), source=ocean)
    return task, (ocean.provenance() if task.simulated or not ocean.simulated else {}) | task.inputs


def with_paths(section: Section, change: Callable[[str], str]) -> Section:
    """With each local `path` in it changed."""
    return {
        key: with_paths(value, change)
        if isinstance(value, dict)
        else change(value)
        if key == "path" and isinstance(value, str) and "://" not in value
        else value
        for key, value in section.items()
    }


def _file_stamps(config: Section) -> str:
    """So that a file which has changed is read again."""

    def stamp(path: str) -> str:
        file = Path(path).expanduser().absolute()
        return f"{file} {os.path.exists(file) and file.stat().st_mtime_ns}"  # noqa: PTH110 (a name may be too long)

    return json.dumps([with_paths(config["data"], stamp), os.environ.get("SSTCAST_DATA")])


def build_model(config: Section, section: Section | None = None, key: str = "model") -> Model:
    section = section or config["model"]
    members = {
        name: build_model(config, own, f"{key}.members.{name}") for name, own in section.get("members", {}).items()
    }
    model = build_part(key, section | ({"members": members} if members else {}))
    if not isinstance(model, Model):
        if not is_regressor(model):
            raise InputError(f"{key}._target_={section['_target_']} is not a scikit-learn regressor")
        model = Estimator(model)
    shared = {name: config[name] for name in ("seed", "device", "threads") if name in model.get_params(deep=False)}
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
