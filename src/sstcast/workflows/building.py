"""From a checked config to objects."""

import inspect
import json
import os
from collections.abc import Mapping
from copy import copy
from functools import cache, lru_cache
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

from sklearn.base import BaseEstimator, clone, is_regressor

from sstcast.config.checks import Config
from sstcast.config.files import with_paths
from sstcast.data.flags import Flags
from sstcast.data.grids import open_field
from sstcast.data.simulations import simulation_files
from sstcast.data.task import Task
from sstcast.errors import InputError
from sstcast.extractors import Extractor
from sstcast.hindcast import Pipeline
from sstcast.hindcast.pipeline import Tuned
from sstcast.hindcast.pretraining import Pretraining
from sstcast.hindcast.pretraining.observed import ReadField
from sstcast.hindcast.protocols import Protocol
from sstcast.hindcast.splits import Split
from sstcast.models import Estimator, Model
from sstcast.settings.base import unknown_key
from sstcast.settings.commands import Pretrain, pretrains

Inputs = dict[str, dict[str, str]]  # by name, each with its `sha256`
# What a caller in Python passed and a config cannot hold: data, by the `path` that stands for them, and parts, by
# their group. A command has None.
Objects = Mapping[str, Any] | None

OPAQUE = "_object_"  # in the section of a part that settings cannot describe: its repr
OBSERVED = "sstcast.data.observed.Observed"
PART_CLASSES = {"model": BaseEstimator, "extractor": Extractor, "split": Split, "protocol": Protocol}
RUN_WIDE = ("seed", "device", "threads")  # a model takes them from the run


def build_task(config: Config, objects: Objects = None, *, outlook: bool = False) -> tuple[Task, Inputs]:
    """With the hashes of what it was read from. `outlook` reads on to the latest observations.

    The runs of one command share what they read. A notebook reads anew, since its files may have changed.
    """
    data = config["data"] | {"outlook": True} if outlook else config["data"]
    if objects is None:
        task, inputs = _shared_task(json.dumps(data), json.dumps(config["source"]), file_stamps(config))
    else:
        task, inputs = _read_task(with_paths(data, lambda path: objects.get(path, path)), config["source"])
    return task, inputs | simulations_of(config)


def simulations_of(config: Config) -> Inputs:
    """The hashes of the files that it pre-trains on."""
    inputs: Inputs = {}
    for key, section in (("pretrain", config["pretrain"]), ("pretrain.target", config["pretrain"].get("target", {}))):
        if section.get("path") and pretrains(config["pretrain"]):
            inputs |= simulation_files(section["path"], key)
    return inputs


def on_ersst(config: Config, version: str | None) -> Config:
    """With that version, if the source is the real ocean."""
    if version is None or config["source"]["_target_"] != OBSERVED:
        return config
    return config | {"source": config["source"] | {"ersst": version}}


def build_pipeline(config: Config, task: Task, objects: Objects = None) -> Pipeline:
    objects = objects or {}
    extractor, split, protocol = (
        objects[group] if group in objects else build_part(group, config[group])
        for group in ("extractor", "split", "protocol")
    )
    return Pipeline(
        task,
        extractor,
        build_model(config, config["model"], "model", objects.get("model")),
        split,
        protocol,
        tuned=tuple(Tuned(**tuned) for tuned in config["tuned"]),
        threads=config["threads"],
        probabilities=config["probabilities"],
        baseline=config["baseline"],
        tuned_before=config["tuned_before"],
        pretraining=build_pretraining(config, objects),
    )


def build_pretraining(config: Config, objects: Mapping[str, Any]) -> Pretraining | None:
    """The simulations stand for the user's field if there is one, and else for the source's SST."""
    if not pretrains(config["pretrain"]):
        return None
    field = config["data"].get("field") or {}

    @cache
    def reader() -> ReadField:
        if not field.get("path"):
            return build_part("source", config["source"]).sst
        flags = Flags(field.get("missing") or (), field.get("real") or ())
        path = objects.get(field["path"], field["path"])
        return open_field(path, field.get("variable"), field.get("level"), flags=flags).read

    return Pretraining(Pretrain.from_config(config["pretrain"]), lambda months: reader()(months))


def build_model(config: Config, section: Config, key: str, given: Any = None) -> Model:
    """With the run's seed, device and threads."""
    if given is not None:
        model = clone(given)
    elif "members" in section:
        members = {
            name: build_model(config, member, f"{key}.members.{name}") for name, member in section["members"].items()
        }
        model = build_part(key, section | {"members": members})
    else:
        model = build_part(key, section)
    if not isinstance(model, Model):
        if not is_regressor(model):
            raise InputError(f"{key}: {section['_target_']} is not a scikit-learn regressor")
        model = Estimator(model)
    return with_run_wide(model, {name: config[name] for name in RUN_WIDE})


def with_run_wide(model: Model, settings: Mapping[str, Any]) -> Model:
    """A copy, with those of the settings that it takes."""
    taken = model.get_params(deep=False)
    return copy(model).set_params(**{name: value for name, value in settings.items() if name in taken})


def build_part(group: str, section: Config, **given: Any) -> Any:
    """Like Hydra's `instantiate`, but a wrong setting gets the list of the right ones."""
    if OPAQUE in section:
        raise InputError(f"the {group} was {section[OPAQUE]}, which settings cannot describe; train again from Python")
    try:
        target = resolve_name(section["_target_"])
    except (ImportError, AttributeError, ValueError) as error:
        raise InputError(f"{group}._target_={section['_target_']} cannot be imported: {error}") from error
    if not _can_serve_as(group, target):
        raise InputError(f"{group}._target_={section['_target_']} cannot serve as a {group}; see docs/architecture.md")

    settings = {
        key: _built(f"{group}.{key}", value) for key, value in section.items() if key not in ("name", "_target_")
    }
    known = list(inspect.signature(target).parameters)
    if "kwargs" in known and hasattr(target, "get_params"):  # XGBoost ignores the keywords that it does not know
        known = list(target().get_params())
    for key in settings:
        if key not in known:
            raise unknown_key(f"{group}.", key, known)
    try:
        return target(**settings, **given)
    except TypeError as error:
        if given:  # a dataset's own code, not its signature
            raise
        raise InputError(f"{group}: {error}") from error


def file_stamps(config: Config) -> str:
    """So that a file which has changed is read again."""

    def stamp(path: str) -> str:
        file = Path(path).expanduser().absolute()
        return f"{file} {os.path.exists(file) and file.stat().st_mtime_ns}"  # noqa: PTH110 (a name may be too long)

    return json.dumps(
        [with_paths(config["data"], stamp), with_paths(config["pretrain"], stamp), os.environ.get("SSTCAST_DATA")]
    )


def _read_task(data: Config, source: Config) -> tuple[Task, Inputs]:
    ocean = build_part("source", source)
    task = build_part("data", data, source=ocean)
    was_read = task.simulated or not ocean.simulated
    return task, (ocean.provenance() if was_read else {}) | task.inputs


@lru_cache(maxsize=4)
def _shared_task(data: str, source: str, _stamps: str) -> tuple[Task, Inputs]:
    return _read_task(json.loads(data), json.loads(source))


def _built(key: str, value: Any) -> Any:
    """A setting may be an estimator, or a list that holds some, like the steps of scikit-learn's `Pipeline`."""
    if isinstance(value, dict) and "_target_" in value:
        return build_part(key, value)
    if not isinstance(value, list):
        return value
    items = [_built(key, item) for item in value]
    return tuple(items) if any(isinstance(item, BaseEstimator) for item in items) else items


def _can_serve_as(group: str, target: Any) -> bool:
    """A config comes with every stored run, so it must not be able to call just anything."""
    if group == "data":
        return inspect.isfunction(target) and inspect.signature(target).return_annotation in (Task, "Task")
    if group == "source":
        return inspect.isclass(target) and hasattr(target, "provenance")
    base = PART_CLASSES.get(group, BaseEstimator)
    return inspect.isclass(target) and issubclass(target, base)
