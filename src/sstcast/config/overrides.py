"""Settings in a dictionary, from a user's file or from Python, as the overrides that a user would type."""

import re
from collections.abc import Mapping, Sequence
from os import PathLike
from typing import Any

from hydra.core.override_parser.types import Quote, QuotedString

from sstcast.config import CUSTOM, GROUPS
from sstcast.errors import InputError
from sstcast.settings.base import plain

# The key by which each group's section names its choice.
CHOICE_KEYS = dict.fromkeys((*GROUPS, "compute"), "name") | {"tune": "method"}
_PLAIN_CHOICES = ("size", "experiment")
_DEFAULT_MEMBERS = ("ridge", "lim")  # as in conf/model/blend.yaml


def flattened(settings: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    """By dotted keys. `model: lr` is `model.name`, a bare input is its `path`, and a searched range is one value."""
    flat: dict[str, Any] = {}
    for name, value in settings.items():
        key = f"{prefix}{name}"
        if key == "model.members" and isinstance(value, list | tuple):
            value = {member: member for member in value}
        is_range = ".space." in key and isinstance(value, Mapping) and "low" in value
        names_models = key.endswith(".modes")  # whose names may have dots
        if isinstance(value, Mapping) and not is_range and not names_models:
            flat |= flattened(value, f"{key}.")
        elif key in CHOICE_KEYS:
            flat[f"{key}.{CHOICE_KEYS[key]}"] = value
        elif re.fullmatch(r"data\.(target|field|indices|(more|models)\.[^.]+)|pretrain(\.target)?", key):
            flat[f"{key}.path"] = value
        elif re.fullmatch(r"model\.members\.\w+", key):
            flat[f"{key}.name"] = value
        else:
            flat[key] = value
    return flat


def overrides_of(settings: Mapping[str, Any]) -> list[str]:
    """Choices come first, and `tuned` last, since a later override wins."""
    values = flattened(settings)
    if "tune.method" not in values and values.get("tune.name") in ("none", "grid", "bayes"):  # as for other groups
        values["tune.method"] = values.pop("tune.name")
    if values.get("model._target_") == "sstcast.models.Auto":  # only by its name does it get its own extractor
        del values["model._target_"]
        values["model.name"] = "auto"
    words = [f"{key}={quoted(values.pop(key))}" for key in _PLAIN_CHOICES if key in values]
    for group, choice_key in CHOICE_KEYS.items():
        if f"{group}._target_" in values:
            words.append(f"{group}={CUSTOM}")
            values.setdefault(f"{group}.name", str(values[f"{group}._target_"]).rpartition(".")[2].lower())
        elif f"{group}.{choice_key}" in values:
            words.append(_choice(group, values.pop(f"{group}.{choice_key}")))
    if "model=blend" in words:
        words += _member_choices(values)

    for key in sorted(values, key=lambda key: key == "tuned"):
        if not re.fullmatch(r"[A-Za-z_][\w-]*(\.[\w-]+)*", key, re.ASCII):
            raise InputError(f"{key} cannot be a key; write keys and names with letters, digits and underscores")
        if ".space." in key:  # Hydra cannot put a list in the place of a range
            words += [f"++{key}=null", f"{key}={quoted(values[key], key)}"]
        else:
            words.append(f"++{key}={quoted(values[key], key)}")
    return words


def with_implied_choices(words: Sequence[str]) -> list[str]:
    """A monthly or dynamical task that is given a field reads it as a seasonal task would."""
    keys = {key_of(word) for word in words if not word.endswith("=null")}
    for dataset, of_auto in (("monthly", "oceans"), ("dynamical", "eoft")):
        if f"data={dataset}" in words and "data.field.path" in keys and "extractor" not in keys:
            return [f"extractor='${{sstcast.extractor:${{model}},eofp,{of_auto}}}'", *words]
    return list(words)


def key_of(word: str) -> str:
    return word.partition("=")[0].lstrip("+~")


def quoted(value: Any, key: str = "") -> str:
    """In Hydra's grammar. Text stays text, whatever it holds."""
    value = plain(value)
    if isinstance(value, str | PathLike):
        return QuotedString(str(value).replace("${", r"\${"), Quote.single).with_quotes()
    if isinstance(value, list):
        return f"[{','.join(quoted(item, key) for item in value)}]"
    if isinstance(value, dict):
        return f"{{{','.join(f'{name}:{quoted(item, key)}' for name, item in value.items())}}}"
    if value is None:
        return "null"
    if isinstance(value, bool | int | float):
        return repr(value).lower()
    raise InputError(f"{key} has the type {type(value).__name__}; a setting is text, a number, or a list of those")


def _choice(group: str, name: Any) -> str:
    if not isinstance(name, str) or not re.fullmatch(r"[\w.-]+", name, re.ASCII):
        shown = " ".join(str(name).split())[:80]
        raise InputError(f"{group}={shown} is not the name of a choice")
    return f"{group}={name}"


def _member_choices(values: dict[str, Any]) -> list[str]:
    """If a blend's members are named, it has those and no others. Their names are taken out of `values`."""
    keys = [key for key in values if re.fullmatch(r"model\.members\.\w+\.name", key)]
    named = {key.split(".")[2]: key for key in keys}
    words = [f"~model.members.{member}" for member in _DEFAULT_MEMBERS if named and member not in named]
    for member, key in named.items():
        if f"model.members.{member}._target_" in values:
            continue
        name = values.pop(key)
        if member not in _DEFAULT_MEMBERS:
            words.append("+" + _choice(f"model@model.members.{member}", name))
        elif name != member:
            raise InputError(f"model.members.{member}={name}: call a member that is no {member} by another name")
    return words
