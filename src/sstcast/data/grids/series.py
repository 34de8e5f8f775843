"""netCDF files and xarray objects that hold indices or stations, and no map."""

from collections.abc import Hashable
from pathlib import Path

import numpy as np
import xarray as xr

from sstcast.climate.months import to_dates
from sstcast.climate.steps import MODEL_CALENDARS, first_days
from sstcast.data.flags import Flags, doubtful_value, mask_flags
from sstcast.data.grids.accumulations import hours_between, in_their_own_hours, refuse_running_totals
from sstcast.data.grids.axes import Axes, role_of
from sstcast.data.grids.gaps import Gaps
from sstcast.data.grids.schedule import Schedule
from sstcast.data.grids.stations import names_for_an_object, on_one_time_axis, station_names
from sstcast.data.grids.stepping import Stepping
from sstcast.data.grids.stores import Store, stores_of
from sstcast.data.grids.times import Steps, steps_of
from sstcast.data.grids.units import stated_units
from sstcast.data.grids.variables import each_step_of, running_mean_of
from sstcast.errors import InputError


def read_series(path: str | Path, flags: Flags | None = None, *, among_others: bool = False) -> xr.Dataset | None:
    """As `read_with_doubts` gives a table. None for several files, or one with a map or without a time axis.

    `among_others` keeps a lone station as one, if the file names it.
    """
    store, *others = stores_of(path)
    with store.opened() as stored:
        if others or any(each.squeeze().ndim > 2 for each in stored.data_vars.values() if _is_measured(each)):
            return None
        dataset = on_one_time_axis(stored, store.label)
        if (time := _time_of(dataset)) is None:
            return None
        dim = dataset[time].dims[0]
        places = _places_in(dataset, dim)
        names = [name for name in _series_along(dataset, dim) if name != time]
        axes = {dataset[name].dims for name in places if dataset[name].size > 1 or among_others}
        if not names or len(axes) > 1 or any(Axes.of(dataset, str(name)).scattered for name in names):
            return None
        steps = steps_of(dataset, time, f"{store.label}: {time}")
        table = dataset.set_coords(list(places))[names].drop_vars(time, errors="ignore").rename(places).load()
        site = {role: dataset[name].item() for name, role in places.items() if dataset[name].size == 1}
        table = table.squeeze([other for other in table.dims if other != dim and table.sizes[other] == 1], drop=True)
        if len(station_dims := sorted(map(str, set(table.dims) - {dim}))) > 1:
            raise InputError(f"{store.label} has series along {' and '.join(station_dims)}; keep those of one")
        if station_dims:
            table = _by_station(table, station_dims[0], station_names(dataset, station_dims[0]))
            table = table.assign_coords(station=table.station.astype(str))
        elif among_others:
            table = table.reset_coords(drop=True)
            if (lone := station_names(dataset, None)) is not None:
                position = {role: ("station", [degrees]) for role, degrees in site.items()}
                table = table.expand_dims(station=lone).assign_coords(position)
    for name in names:
        refuse_running_totals(table.variables[name], str(dim), steps, f"{store.label}: {name}")
        steps = in_their_own_hours(steps, table.variables[name])
    table = _dated(_without_flags(table, flags or Flags(), store.label, steps), dim, steps, store.label)
    table.encoding = {"site": site}
    return table.transpose("time", ...)


def as_table(data: xr.DataArray | xr.Dataset, flags: Flags, key: str) -> xr.Dataset:
    """The same for an object, whose time is a dimension of dates or of `year`s."""
    given = data.to_dataset(name=data.name or "value") if isinstance(data, xr.DataArray) else data
    given = on_one_time_axis(given, key)
    dated = [
        dim for dim in given.dims if dim in given.coords and given[dim].dtype.kind in "MO" and hasattr(given[dim], "dt")
    ]
    if "year" not in given.dims and len(dated) != 1:
        raise InputError(f"{key} needs one dimension of dates, or one called `year`; it has {list(given.dims)}")
    with Store(key, given).opened() as dataset:
        dim = "year" if "year" in dataset.dims else dated[0]
        steps = None if dim == "year" else steps_of(dataset, str(dim), f"{key}: {dim}")
        table = dataset.set_coords(list(_places_in(dataset, dim)))[_series_along(dataset, dim)].load()
        table = table.rename({long: long[:3] for long in ("latitude", "longitude") if long in table.coords})
        if others := [other for other in table.dims if other != dim]:
            table = _by_station(table, others[0], names_for_an_object(dataset, others[0]))
    table = _without_flags(table, flags, key, steps).drop_attrs(deep=False)
    table = table if steps is None else _dated(table, dim, steps, key)
    return table.assign_attrs(
        {"span": 1} | table.attrs | {name: given.attrs[name] for name in given.attrs if name != "step"}
    )


def _time_of(dataset: xr.Dataset) -> str | None:
    times = [
        str(name) for name, axis in dataset.variables.items() if axis.ndim == 1 and role_of(str(name), axis) == "time"
    ]
    # Each station's first day is a time too.
    return max(times, key=lambda name: (name in dataset.dims, name == "time"), default=None)


def _places_in(dataset: xr.Dataset, dim: Hashable) -> dict[str, str]:
    """Its latitude and its longitude, each with its role."""
    found: dict[str, str] = {}
    for name, variable in dataset.variables.items():
        role = role_of(str(name), variable)
        if role in ("lat", "lon") and variable.ndim <= 1 and dim not in variable.dims and role not in found.values():
            found[str(name)] = str(role)
    return found


def _by_station(table: xr.Dataset, dim: Hashable, names: np.ndarray | None) -> xr.Dataset:
    if names is not None or dim != "station":
        table = table.drop_vars("station", errors="ignore")
    table = table if dim == "station" else table.rename({dim: "station"})
    return table if names is None else table.assign_coords(station=names)


def _series_along(dataset: xr.Dataset, dim: Hashable) -> list[Hashable]:
    return [name for name, variable in dataset.data_vars.items() if dim in variable.dims and _is_measured(variable)]


def _is_measured(variable: xr.DataArray) -> bool:
    """Numbers that are not bounds, and not marks of quality."""
    return (
        variable.dtype.kind in "iufb"
        and not str(variable.name).endswith(("bnds", "bounds"))
        and "flag_meanings" not in variable.attrs
    )


def _dated(table: xr.Dataset, dim: Hashable, steps: Steps, label: str) -> xr.Dataset:
    """Hours become days. Days, pentads and dekads stay as they are, for `stepped.by_month`."""
    table = table.drop_attrs(deep=False).rename({dim: "time"})
    table = table.drop_vars([name for name, coord in table.coords.items() if "time" in coord.dims])
    schedule = Schedule.of([steps], [label])
    table = table.isel(time=schedule.places)
    if schedule.name == "monthly":
        return table.assign_coords(time=to_dates(schedule.steps.months)).assign_attrs(span=steps.span)
    if schedule.step is None:
        raise InputError(f"{label} has {schedule.name} values; give hours, days, pentads, dekads or months")
    attrs: dict[str, int | str] = {"span": 1, "step": schedule.step}
    if schedule.step != "daily":
        firsts = first_days(schedule.steps.dates, schedule.step)
        return table.assign_coords(time=firsts.astype("datetime64[s]")).assign_attrs(attrs)
    attrs |= {"calendar": steps.calendar} if steps.calendar in MODEL_CALENDARS else {}
    days, columns = np.array([], "datetime64[D]"), {}
    for name in table.data_vars:
        variable = table.variables[name].transpose("time", ...)
        days, values, has_hours = Stepping(schedule).as_days(variable.to_numpy().reshape(len(variable), -1))
        attrs |= {"hourly": 1} if has_hours else {}
        columns[name] = xr.Variable(variable.dims, values.reshape(-1, *variable.shape[1:]), variable.attrs)
    return xr.Dataset(columns, {**table.coords, "time": days.astype("datetime64[s]")}, attrs)


def _without_flags(table: xr.Dataset, flags: Flags, label: str, steps: Steps | None) -> xr.Dataset:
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
            "units": stated_units(variable, hours_between(steps) if steps else np.inf) or None,
            "each_step": each_step_of(variable),
            "doubtful": doubtful_value(values, flags),
            "running_mean": running_mean_of(str(name), variable),
        }
        attrs = {key: value for key, value in attrs.items() if value is not None}
        variables[name] = xr.Variable(variable.dims, values, attrs)
    return table.assign(variables)
