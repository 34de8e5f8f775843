"""Which of a dataset's variables are fields, and which one is meant."""

import re

import xarray as xr

from sstcast.data.grids.axes import Axes, attribute
from sstcast.data.smoothing import RunningMean, running_mean_in
from sstcast.errors import InputError

_SST_NAMES = ("sst", "tos", "sstk", "analysed_sst", "sea_surface_temperature")


def fields_of(dataset: xr.Dataset) -> list[str]:
    fields = []
    for name, variable in dataset.data_vars.items():
        if variable.ndim >= 2 and variable.dtype.kind in "iuf":
            axes = Axes.of(dataset, str(name))
            if axes.is_map and "time" in axes.coordinates:
                fields.append(str(name))
    return fields


def choose(dataset: xr.Dataset, wanted: str | None, label: str, key: str) -> str:
    fields = fields_of(dataset)
    if not fields:
        held = [f"{name}({', '.join(map(str, variable.dims))})" for name, variable in dataset.data_vars.items()]
        raise InputError(
            f"{label} has no variable with coordinates of time, latitude and longitude; "
            f"it holds {', '.join(held) or 'nothing'}"
        )
    if wanted is not None:
        found = [wanted] if wanted in fields else [name for name in fields if name.lower() == str(wanted).lower()]
    elif len(fields) == 1:
        found = fields
    else:
        named = [name for name in fields if name.lower() in _SST_NAMES]
        found = named or [name for name in fields if is_sst(name, dataset.variables[name])]
    if len(found) != 1:
        cause = "has several fields" if wanted is None or found else f"has no field {wanted!r}"
        raise InputError(f"{label} {cause}; set {key}.variable to one of {', '.join(fields)}")
    return found[0]


def description_of(name: str, variable: xr.Variable) -> str:
    """Everything that says what a variable is, as lower-case words."""
    words = [name, *(attribute(variable, key) for key in ("standard_name", "long_name"))]
    return " ".join(words).lower().replace("_", " ")


def running_mean_of(name: str, variable: xr.Variable) -> RunningMean | None:
    return running_mean_in([name, *(attribute(variable, key) for key in ("long_name", "description", "comment"))])


def each_step_of(variable: xr.Variable) -> str | None:
    """`total` or `mean`, if it says which each step is."""
    if attribute(variable, "GRIB_stepType") == "accum":
        return "total"
    method = re.search(
        r"\b(?:time|t)\w*: *(?:\w+: *)*(sum|mean)\b(?! within)", attribute(variable, "cell_methods"), re.I
    )
    return {"sum": "total", "mean": "mean"}[method[1].lower()] if method else None


def is_difference(name: str, variable: xr.Variable) -> bool:
    """An anomaly, an error or the like: it has a quantity's units, but not its zero."""
    words = r"anom|\b(ssta|tosa|err|errors?|std|stdev|sd|deviation|bias|uncertainty|difference|tendency|trend)\b"
    return bool(re.search(words, description_of(name, variable)))


def is_sst(name: str, variable: xr.Variable) -> bool:
    said = re.search(r"\bsst\b|sea.surface.(\w+ )?temp", description_of(name, variable))
    return (name.lower() in _SST_NAMES or bool(said)) and not is_difference(name, variable)
