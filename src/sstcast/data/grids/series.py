"""netCDF files and xarray objects that hold indices or stations, and no map."""

from collections.abc import Hashable
from pathlib import Path

import numpy as np
import xarray as xr

from sstcast.climate.months import month_label, to_dates
from sstcast.climate.steps import first_days, step_of
from sstcast.data.flags import Flags, doubtful_value, mask_flags
from sstcast.data.grids.axes import role_of
from sstcast.data.grids.gaps import Gaps
from sstcast.data.grids.stores import Store, stores_of
from sstcast.data.grids.times import Steps, steps_of
from sstcast.data.grids.units import stated_units
from sstcast.data.grids.variables import running_mean_of
from sstcast.errors import InputError


def read_series(path: str | Path, flags: Flags | None = None) -> xr.Dataset | None:
    """As `read_with_doubts` gives a table. None for several files, or one with a map or without a time axis."""
    store, *others = stores_of(path)
    with store.opened() as dataset:
        roles = {
            str(name): role_of(str(name), variable)
            for name, variable in dataset.variables.items()
            if variable.ndim == 1
        }
        time = next((name for name, role in roles.items() if role == "time"), None)
        if others or time is None or any(variable.squeeze().ndim > 2 for variable in dataset.data_vars.values()):
            return None
        dim = dataset[time].dims[0]
        is_a_series = {name for name in dataset.data_vars if name in ("x", "y") and dataset[name].dims == (dim,)}
        places = {name: role for name, role in roles.items() if role in ("lat", "lon") and name not in is_a_series}
        names = [name for name in _series_along(dataset, dim) if name != time]
        if not names or len({dataset[name].dims[0] for name in places if dataset[name].size > 1}) > 1:
            return None
        steps = steps_of(dataset, time, f"{store.label}: {time}")
        table = dataset.set_coords(list(places))[names].rename(places).drop_vars(time, errors="ignore").load()
    table = _by_month(table.squeeze(drop=True), dim, steps, store.label)
    table = table.rename(dict.fromkeys(set(table.dims) - {"time"}, "station"))
    if "station" in table.dims:
        table = table.assign_coords(station=table.station.astype(str))
    return _without_flags(table, flags or Flags(), store.label).transpose("time", ...)


def as_table(data: xr.DataArray | xr.Dataset, flags: Flags, key: str) -> xr.Dataset:
    """The same for an object, whose time is a dimension of dates or of `year`s."""
    given = data.to_dataset(name=data.name or "value") if isinstance(data, xr.DataArray) else data
    dated = [
        dim for dim in given.dims if dim in given.coords and given[dim].dtype.kind in "MO" and hasattr(given[dim], "dt")
    ]
    if "year" not in given.dims and len(dated) != 1:
        raise InputError(f"{key} needs one dimension of dates, or one called `year`; it has {list(given.dims)}")
    with Store(key, given).opened() as dataset:
        if "year" in dataset.dims:
            table = dataset[_series_along(dataset, "year")].load()
            table.attrs.pop("step", None)
        else:
            steps = steps_of(dataset, str(dated[0]), f"{key}: {dated[0]}")
            table = _by_month(dataset[_series_along(dataset, dated[0])].load(), dated[0], steps, key)
    others = [dim for dim in table.dims if dim not in ("time", "year")]
    if others:
        table = table.rename({others[0]: "station"})
    table = table.rename({long: long[:3] for long in ("latitude", "longitude") if long in table.coords})
    attrs = {"span": table.attrs.get("span", 1)} | {name: given.attrs[name] for name in given.attrs if name != "step"}
    return _without_flags(table, flags, key).assign_attrs(attrs)


def _series_along(dataset: xr.Dataset, dim: Hashable) -> list[Hashable]:
    return [
        name
        for name, variable in dataset.data_vars.items()
        if dim in variable.dims and variable.dtype.kind in "iufb" and not str(name).endswith(("bnds", "bounds"))
    ]


def _by_month(table: xr.Dataset, dim: Hashable, steps: Steps, label: str) -> xr.Dataset:
    """Days, pentads and dekads stay as they are, for `stepped.by_month`."""
    days = to_dates(steps.months).astype("datetime64[D]") + steps.days.astype(int)
    if (step := step_of(days)) and len(np.unique(days)) == len(days):
        table = table.rename({dim: "time"}).assign_coords(time=first_days(days, step).astype("datetime64[s]"))
        return table.sortby("time").drop_attrs(deep=False).assign_attrs(span=1, step=step)
    months, counts = np.unique(steps.months, return_counts=True)
    if (counts > 1).any():
        raise InputError(f"{label}: {month_label(months[counts.argmax()])} appears more than once; make it monthly")
    table = table.rename({dim: "time"}).assign_coords(time=to_dates(steps.months)).sortby("time")
    return table.drop_attrs(deep=False).assign_attrs(span=steps.span)


def _without_flags(table: xr.Dataset, flags: Flags, label: str) -> xr.Dataset:
    """With the attributes that a table's columns have."""
    variables = {}
    for name in table.data_vars:
        variable = table.variables[name]
        stored = variable.to_numpy()
        if stored.dtype.kind != "f":
            stored = stored.astype(float)
        values = Gaps(variable, flags, f"{label}: {name}", stored.ravel).declared(stored)
        values = mask_flags(values.reshape(-1, 1), flags).reshape(stored.shape).astype(stored.dtype)
        attrs = {
            "units": stated_units(variable) or None,
            "doubtful": doubtful_value(values, flags),
            "running_mean": running_mean_of(str(name), variable),
        }
        attrs = {key: value for key, value in attrs.items() if value is not None}
        variables[name] = xr.Variable(variable.dims, values, attrs)
    return table.assign(variables)
