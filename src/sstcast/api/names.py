"""Errors in the names of Python's arguments: `data.field.season` is `field_season`."""

import re
from collections.abc import Callable, Iterable
from difflib import get_close_matches
from functools import wraps
from typing import ParamSpec, TypeVar

from sstcast.config.names import INPUTS
from sstcast.config.overrides import CHOICE_KEYS
from sstcast.errors import InputError
from sstcast.runs.faults import storage_errors

Arguments = ParamSpec("Arguments")
Returned = TypeVar("Returned")

_SECTIONS = (*CHOICE_KEYS, "tracking", "pretrain", "shap", "force", "sensitivity", "selection", "map")
_KEY = re.compile(rf"(?<![\w./\\-])\+?(?:forecast|{'|'.join(_SECTIONS)})\.[\w.]*\w")
_OF_SHAPES = (".cpg", ".dbf", ".geojson", ".json", ".prj", ".shp", ".zip")
_FILE_ENDINGS = (".csv", ".dat", ".data", ".html", ".nc", ".nc4", ".npz", ".py", ".tsv", ".txt", ".xlsx", ".yaml")


def unknown_argument(name: str, known: Iterable[str]) -> InputError:
    known = sorted(known)
    alike = [other for other in known if other.endswith(f"_{name}")][:2] or get_close_matches(name, known, 2)
    advice = f"did you mean {' or '.join(alike)}?" if alike else "see the function's help"
    return InputError(f"unknown argument {name}; {advice}")


def in_callers_names(message: str) -> str:
    """The command line's message, with each key as the argument that sets it."""
    message = _KEY.sub(lambda match: _argument_of(match[0]), message)
    for word, value in (("true", "True"), ("false", "False"), ("null", "None")):
        message = re.sub(rf"(?<=\w=){word}\b", value, message)
    return " ".join(message.replace("unknown key", "unknown argument").split())


def with_plain_errors(function: Callable[Arguments, Returned]) -> Callable[Arguments, Returned]:
    """A user's mistake comes out as one line, with none of our own frames under it."""

    @wraps(function)
    def wrapper(*args: Arguments.args, **kwargs: Arguments.kwargs) -> Returned:
        try:
            with storage_errors():
                return function(*args, **kwargs)
        except InputError as error:
            raise type(error)(in_callers_names(str(error))) from None

    return wrapper


def _argument_of(key: str) -> str:
    if key.lower().endswith(_FILE_ENDINGS + _OF_SHAPES):  # such as model.csv
        return key
    match key.removeprefix("+").split("."):
        case ["data", "more" | "models" as named, name, "path"] | ["data", "more" | "models" as named, name]:
            return f"{named}[{name!r}]"
        case ["data", "more" | "models" as named, name, setting]:
            return f"{named}[{name!r}].{setting}"
        case ["data", given, "path"] if given in INPUTS:
            return given
        case ["data", "target", setting] | ["data", setting] | ["forecast", setting]:
            return setting
        case ["data", *rest]:
            return "_".join(rest)
        case ["pretrain", "target", setting]:
            return f"pretrain_target_{setting}"
        case [section, *rest]:
            return f"{section}_{'.'.join(rest)}"
    return key
