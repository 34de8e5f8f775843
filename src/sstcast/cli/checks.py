"""Holding a config against its schema, with one line for the first mistake."""

from collections.abc import Sequence
from typing import Any, TypeVar

from pydantic import ValidationError

from sstcast.cli.options import Dask, Local, Range, TrainConfig, Tune, Untuned
from sstcast.cli.schema import GROUPS, SCHEMAS, Foreign, Input, Section
from sstcast.errors import InputError

Checked = TypeVar("Checked", bound=Section)

# Stored runs and their winner.yaml may lack these keys, and then mean these values.
BEFORE_THEY_EXISTED: dict[str, Any] = {"probabilities": False, "baseline": "trend", "tuned_before": None}


def checked_training(config: dict[str, Any], typed: Sequence[str] = ()) -> dict[str, Any]:
    """With the search spaces moved to `tune.space`. A setting among the `typed` overrides is not tuned."""
    checked(TrainConfig, config)
    checked(Dask if config["compute"].get("name") == "dask" else Local, config["compute"], "compute.")
    config = BEFORE_THEY_EXISTED | config
    space: dict[str, Any] = {}
    for group in ("extractor", "model"):
        config[group] = dict(config[group])
        space |= _flat_space(config[group].pop("space", None) or {}, group)
    if isinstance(members := config["model"].get("members"), dict):
        config["model"]["members"] = {name: _member(name, own) for name, own in members.items()}
    for group in GROUPS:
        _check_group(group, config[group])
    if config["baseline"] == "flat" and config["protocol"]["name"] == "paper":
        raise InputError("baseline=flat needs protocol=strict; protocol=paper has the papers' own baselines")

    fixed = {word.partition("=")[0].lstrip("+") for word in typed}
    config["tuned"] = [
        each | {"settings": {key: value for key, value in each["settings"].items() if key not in fixed}}
        for each in config["tuned"]
    ]
    tune = config["tune"] = dict(config["tune"])
    if tune.get("method") == "none":
        checked(Untuned, tune, "tune.")
        return config
    if isinstance(tune.get("name"), int):
        tune["name"] = str(tune["name"])
    checked(Tune, tune, "tune.")
    tune["space"] = {key: values for key, values in space.items() if key not in fixed}
    if not tune["space"]:
        raise InputError("there is nothing to tune; give a space, as in +model.space.KEY=[1,2,3]")
    for key, values in tune["space"].items():
        _check_axis(config, key, values)
    return config


def _member(name: str, section: Any) -> dict[str, Any]:
    if not isinstance(section, dict):
        raise InputError(f"model.members.{name} must be a model; add one with +model@model.members.{name}={name}")
    own = {key: value for key, value in section.items() if key != "space"}
    _check_group(f"model.members.{name}", own)
    return own


def _check_group(group: str, values: dict[str, Any]) -> None:
    section = dict(values)
    if not isinstance(target := section.pop("_target_", None), str):
        raise InputError(f"{group} needs a _target_: the import path of its class")
    checked(SCHEMAS.get(target, Foreign), section, f"{group}.")
    for name, own in section.get("more", {}).items() if target.startswith("sstcast.data.own.") else ():
        if not isinstance(own, dict):
            raise InputError(f"data.more.{name} is not one value; write +data.more.{name}.path={own}")
        checked(Input, own, f"data.more.{name}.")


def _flat_space(space: Any, prefix: str) -> dict[str, Any]:
    if not isinstance(space, dict) or space.keys() & Range.model_fields.keys():
        return {} if space is None else {prefix: space}
    return {
        key: values for name, inner in space.items() for key, values in _flat_space(inner, f"{prefix}.{name}").items()
    }


def _check_axis(config: dict[str, Any], key: str, values: Any) -> None:
    group, _, setting = key.partition(".")
    where = f"{group}.space.{setting}"
    if setting in ("box", "architecture", "name", "_target_"):
        raise InputError(f"{where} cannot be searched; compare its values in a multirun")
    if isinstance(values, dict):
        checked(Range, values, f"{where}.")
        values = [values["low"], values["high"]]
    if not (isinstance(values, list) and values) or any(isinstance(value, list | dict) for value in values):
        raise InputError(f"{where}={values} must be a list of values, {{low:1,high:9,log:true}}, or null")
    for value in values if "." not in setting else ():
        _check_group(group, config[group] | {setting: value})


def checked(schema: type[Checked], values: dict[str, Any], prefix: str = "") -> Checked:
    for key, field in schema.model_fields.items():
        inner = field.annotation
        if isinstance(inner, type) and issubclass(inner, Section) and key in values:
            if not isinstance(values[key], dict):
                raise InputError(f"{prefix}{key} is not one value; it has {', '.join(inner.model_fields)}")
            checked(inner, values[key], f"{prefix}{key}.")
    try:
        return schema.model_validate(values)
    except ValidationError as errors:
        error = errors.errors()[0]
        if not error["loc"]:
            raise InputError(f"{prefix}{error['ctx']['error']}") from None
        key = str(error["loc"][0])
        if error["type"] == "extra_forbidden":
            raise unknown_key(prefix, key, list(schema.model_fields)) from None
        if error["type"] == "missing":
            raise InputError(f"{prefix}{key} is missing") from None
        value = "null" if values[key] is None else values[key]
        cause = error["msg"].removeprefix("Value error, ")
        raise InputError(f"{prefix}{key}={value}: {cause[0].lower()}{cause[1:]}") from None


def unknown_key(prefix: str, key: str, known: list[str]) -> InputError:
    choices = ", ".join(name for name in known if name not in ("name", "_target_", "hydra"))
    owner = f"this {prefix[:-1]}" if prefix else "the config"
    return InputError(f"unknown key {prefix}{key}; {owner} has {choices or 'no settings'}")
