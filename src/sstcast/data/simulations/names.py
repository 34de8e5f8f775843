"""Which run of which climate model a file holds."""

import re
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any

_MODEL_ATTRIBUTES = ("source_id", "model_id", "model")
_MEMBER = r"r\d+i\d+p\d+(?:f\d+)?"
_CMIP_NAME = re.compile(rf"[^_]+_[^_]+_(?P<model>[^_]+)_(?P<experiment>[^_]+)_(?P<member>{_MEMBER})(?:_.*)?")
_DATES = re.compile(r"[_.-]\d{4,8}(?:-\d{4,8})?$")
_LAST_MEMBER = re.compile(rf"[_.-](?:{_MEMBER}|(?:r|run|member|ens)[_-]?\d+)$", re.IGNORECASE)


def run_and_model(file: Path, attributes: Mapping[str, Any], variables: Collection[str]) -> tuple[str, str]:
    """A run's files, and those of its other variables, get one name. Attributes count before the file's name.

    A file that is named after its variable alone takes its folder's name.
    """
    stem = file.stem
    stated = next((str(attributes[key]) for key in _MODEL_ATTRIBUTES if key in attributes), None)
    parts = found.groupdict() if (found := _CMIP_NAME.fullmatch(stem)) else {}
    model = stated or parts.get("model")
    member = attributes.get("variant_label") or parts.get("member")
    if model and member:
        experiment = attributes.get("experiment_id") or parts.get("experiment") or "historical"
        return f"{model}_{member}" + ("" if experiment == "historical" else f"_{experiment}"), model
    name = "_".join(word for word in _DATES.sub("", stem).split("_") if word not in variables) or file.parent.name
    if stated and stated not in name:
        name = f"{stated}_{name}"
    return name, stated or model_of(name)


def model_of(run: str) -> str:
    """From a name such as CESM2_r1i1p1f1 or mine_run2."""
    return _LAST_MEMBER.sub("", run)
