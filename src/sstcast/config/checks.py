"""Holding a training config against the declared settings, with one line for the first mistake."""

from collections.abc import Sequence
from typing import Any

from sstcast.config import GROUPS
from sstcast.errors import InputError
from sstcast.settings import commands
from sstcast.settings.base import Settings, unknown_key
from sstcast.settings.data import Input, Model
from sstcast.settings.declared import DECLARED
from sstcast.upgrade import upgraded_config

Config = dict[str, Any]

_SECTIONS = (*GROUPS, "tune", "compute")
_BY_MONTH = ("monthly", "enso", "pdo_forecast")  # the datasets that forecast from a window
_TUNE_METHODS: dict[str, type[Settings]] = {"none": commands.Nothing, "bayes": commands.Bayes, "grid": commands.Grid}
_NAMED_INPUTS: dict[str, type[Settings]] = {"more": Input, "models": Model}
_COMPUTE_NAMES: dict[str, type[Settings]] = {"local": commands.Nothing, "dask": commands.Dask}


def checked_training(config: Config, typed: Sequence[str] = ()) -> Config:
    """With the search spaces moved to `tune.space`. A setting among the `typed` overrides is not tuned."""
    config = upgraded_config(config)
    _check_top_level(config)
    _check_choice(config["compute"], "compute", "name", _COMPUTE_NAMES)

    space: dict[str, Any] = {}
    for group in ("extractor", "model"):
        config[group] = dict(config[group])
        space |= _flat_space(config[group].pop("space", None) or {}, group)
    space = _with_pretraining(config, space, typed)
    members = config["model"].get("members")
    if isinstance(members, dict):
        config["model"]["members"] = {name: _checked_member(name, member) for name, member in members.items()}
    for group in GROUPS:
        _check_part(group, config[group])
    if config["baseline"] == "flat" and config["protocol"]["name"] == "paper":
        raise InputError("baseline=flat needs protocol=strict; protocol=paper has the papers' own baselines")

    keys = [word.partition("=")[0].lstrip("+") for word in typed]
    after_tuned = keys[keys.index("tuned") :] if "tuned" in keys else keys  # the later of two overrides wins
    config["tuned"] = [tuned | {"settings": _without(tuned["settings"], after_tuned)} for tuned in config["tuned"]]

    tune = config["tune"] = _without(config["tune"], ["space"])
    if isinstance(tune.get("name"), int):
        tune["name"] = str(tune["name"])
    _check_choice(tune, "tune", "method", _TUNE_METHODS)
    if tune["method"] == "none":
        return config
    tune["space"] = _without(space, keys)
    if not tune["space"]:
        raise InputError("there is nothing to tune; give a space, as in +model.space.KEY=[1,2,3]")
    for key, values in tune["space"].items():
        _check_axis(config, key, values)
    return config


def _with_pretraining(config: Config, space: dict[str, Any], typed: Sequence[str]) -> dict[str, Any]:
    """Takes its space out of the config. A pre-trained network searches that, in place of the model's."""
    pretrain = config["pretrain"] = dict(config["pretrain"])
    own_space = _flat_space(pretrain.pop("space", None) or {}, "pretrain")
    target = pretrain.get("target", {})
    if not pretrain.get("path"):
        pretrain["path"] = None
        if target.get("path") or pretrain.get("amount", "auto") != "auto":
            raise InputError("the other keys of pretrain need pretrain.path: the simulations of the predictors' field")
        return space
    if not target.get("path") and any(target.values()):
        raise InputError("pretrain.target.variable and pretrain.target.box need pretrain.target.path")
    if not commands.pretrains(pretrain):
        return space
    if config["data"].get("name") in _BY_MONTH and config["extractor"].get("window", 0) is None:
        config["extractor"]["window"] = commands.PRETRAINED_WINDOW
    if config["model"].get("_target_") != "sstcast.models.nets.Net":
        return space
    if any(word.lstrip("+").startswith("model.space") for word in typed):
        raise InputError("a pre-trained network searches pretrain.space, and not model.space")
    return {key: values for key, values in space.items() if key.startswith("extractor.")} | own_space


def _check_top_level(config: Config) -> None:
    known = [*_SECTIONS, *commands.Train.config_keys(), "first_tested"]
    for key in config:
        if key not in known:
            raise unknown_key("", key, known)
    for key in _SECTIONS:
        if not isinstance(config.get(key), dict):
            raise InputError(f"{key} is missing, or is one value; choose it, as in {key}=NAME")
    commands.Train.from_config(_without(config, [*_SECTIONS, "first_tested"]))
    for tuned in config["tuned"]:
        commands.Tuned.from_config(tuned, "tuned.")


def _check_choice(section: Config, group: str, key: str, choices: dict[str, type[Settings]]) -> None:
    choice = section.get(key)
    if not isinstance(choice, str) or choice not in choices:
        raise InputError(f"{group}.{key}={choice} does not exist; choose from {', '.join(choices)}")
    if choices[choice] is commands.Nothing and (others := list(_without(section, [key]))):
        with_settings = " or ".join(f"{group}={name}" for name in choices if name != choice)
        raise InputError(f"{group}.{others[0]} needs {with_settings}")
    choices[choice].from_config(_without(section, [key]), f"{group}.")


def _checked_member(name: str, section: Any) -> Config:
    if not isinstance(section, dict):
        raise InputError(f"model.members.{name} must be a model; add one with +model@model.members.{name}={name}")
    member = _without(section, ["space"])
    _check_part(f"model.members.{name}", member)
    return member


def _check_part(group: str, section: Config) -> None:
    """A class that is not ours is checked against its own signature, when it is built."""
    target = section.get("_target_")
    if not isinstance(target, str):
        raise InputError(f"{group} needs a _target_: the import path of its class")
    if not isinstance(section.get("name"), str):
        raise InputError(f"{group}.name is missing, or is not text")
    if target not in DECLARED:
        return
    DECLARED[target].from_config(_without(section, ["name", "_target_"]), f"{group}.")
    for named, kind in _NAMED_INPUTS.items():
        for name, further in section.get(named, {}).items() if group == "data" else ():
            key = f"data.{named}.{name}"
            if not isinstance(further, dict):
                raise InputError(f"{key} is not one value; write +{key}.path={further}")
            kind.from_config(further, f"{key}.")


def _flat_space(space: Any, prefix: str) -> dict[str, Any]:
    """By the keys of the settings, such as `model.hidden`."""
    if space is None:
        return {}
    if not isinstance(space, dict) or space.keys() & commands.Range.config_keys():
        return {prefix: space}
    flat: dict[str, Any] = {}
    for name, inner in space.items():
        flat |= _flat_space(inner, f"{prefix}.{name}")
    return flat


def _check_axis(config: Config, key: str, values: Any) -> None:
    group, _, setting = key.partition(".")
    where = f"{group}.space.{setting}"
    if setting in ("box", "architecture", "name", "_target_"):
        raise InputError(f"{where} cannot be searched; compare its values in a multirun")
    if isinstance(values, dict):
        commands.Range.from_config(values, f"{where}.")
        values = [values["low"], values["high"]]
    if not (isinstance(values, list) and values) or any(isinstance(value, list | dict) for value in values):
        raise InputError(f"{where}={values} must be a list of values, {{low:1,high:9,log:true}}, or null")
    if group == "pretrain":
        if setting not in commands.OF_A_NETWORK:
            raise InputError(f"{where} cannot be searched; choose from {', '.join(commands.OF_A_NETWORK)}")
        for value in values:
            commands.Pretrain.from_config({setting: value}, "pretrain.")
    elif "." not in setting:
        for value in values:
            _check_part(group, config[group] | {setting: value})


def _without(section: Config, keys: Sequence[str]) -> Config:
    return {key: value for key, value in section.items() if key not in keys}
