"""A model, an extractor or a split that was passed as an object, as the settings that would make it again."""

import inspect
from dataclasses import asdict, is_dataclass
from importlib import import_module
from math import isfinite
from typing import Any

from sklearn.base import BaseEstimator

from sstcast.errors import InputError
from sstcast.hindcast.protocols import Protocol
from sstcast.settings.base import Settings, plain
from sstcast.settings.declared import DECLARED
from sstcast.workflows.building import OPAQUE, PART_CLASSES

_WANTED = {"model": "a scikit-learn regressor", "extractor": "an extractor", "split": "a split", "protocol": "Strict()"}
# For the run's name, where that of the class would not do.
_NAMES = {
    "Stepwise": "lr",
    "MultipleRegression": "mlr",
    "Zones": "zone",
    "BoxMean": "box_mean",
    "TwoWay": "two_way",
    "LeaveOut": "leave_out",
}
_LONGEST_REPR = 200


class _IndescribableError(Exception):
    pass


def described(group: str, part: Any) -> dict[str, Any]:
    """Its section of the config. If settings cannot hold it, the run works all the same, but cannot be repeated."""
    if group not in PART_CLASSES:
        raise InputError(f"{group} has the type {type(part).__name__}; give a name, or a dictionary of settings")
    if inspect.isclass(part):
        raise InputError(f"{group}={part.__name__} is a class; call it, as in {group}={part.__name__}()")
    if not isinstance(part, PART_CLASSES[group]):
        raise InputError(f"{group} has the type {type(part).__name__}; give a name, or {_WANTED[group]}")
    section = {"name": _name_of(part), "_target_": _path_of(part)}
    try:
        return section | _settings_of(part)
    except _IndescribableError:
        return section | {OPAQUE: " ".join(repr(part).split())[:_LONGEST_REPR]}


def _name_of(part: Any) -> str:
    kind = type(part).__name__
    if isinstance(part, Protocol):
        if part != type(part)():  # scores and reports know a protocol by its name
            raise InputError("protocol must be Strict() or Paper() as they are; change their parts with `hindcast`")
        return part.name
    if _path_of(part) == "sstcast.models.nets.Net":
        return {"mlp": "ann"}.get(part.architecture, part.architecture.rpartition(".")[2].lower())
    return _NAMES.get(kind, kind.lower())


def _path_of(part: Any) -> str:
    """The shortest by which it can be imported."""
    kind = type(part)
    modules = kind.__module__.split(".")
    for count in range(1, len(modules)):
        package = import_module(".".join(modules[:count]))
        if getattr(package, kind.__name__, None) is kind:
            return f"{package.__name__}.{kind.__name__}"
    return f"{kind.__module__}.{kind.__qualname__}"


def _settings_of(part: Any) -> dict[str, Any]:
    if isinstance(part, Protocol):
        return {}
    if _path_of(part) in DECLARED and isinstance(part, Settings):
        settings = {key: getattr(part, key) for key in part.config_keys()}
        if "members" in settings:
            members = settings.pop("members") or {}
            settings["members"] = {name: described("model", member) for name, member in members.items()}
        stated = {key: value for key, value in settings.items() if value != {}}
        return {key: plain(value) if key == "modes" else _value_of(value) for key, value in stated.items()}
    if is_dataclass(part) and not isinstance(part, type | BaseEstimator):
        return {key: _value_of(value) for key, value in asdict(part).items()}
    if not isinstance(part, BaseEstimator):
        raise _IndescribableError
    parameters = inspect.signature(type(part)).parameters
    defaults = type(part)().get_params() if "kwargs" in parameters else {k: p.default for k, p in parameters.items()}
    changed = {
        key: value for key, value in part.get_params(deep=False).items() if repr(value) != repr(defaults.get(key))
    }
    return {key: _value_of(value) for key, value in changed.items()}


def _value_of(value: Any) -> Any:
    if isinstance(value, BaseEstimator):
        return {"_target_": _path_of(value), **_settings_of(value)}
    if isinstance(value, list | tuple):
        return [_value_of(item) for item in value]
    if isinstance(value, dict) and all(isinstance(key, str) and key.isidentifier() and key.isascii() for key in value):
        return {key: _value_of(item) for key, item in value.items()}
    if getattr(value, "ndim", 0):  # an array
        raise _IndescribableError
    value = plain(value)
    if value is None or isinstance(value, str | int) or (isinstance(value, float) and isfinite(value)):
        return value
    raise _IndescribableError
